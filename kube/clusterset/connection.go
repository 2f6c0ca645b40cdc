package clusterset

import (
	"k8s.io/client-go/tools/clientcmd"

	"hrtop/kube"
	"hrtop/kube/snapshot"
	"hrtop/model"
)

// Origin is the source of a cluster's objects.
type Origin int

// The values of Origin.
const (
	// OriginDemo is the built-in recording.
	OriginDemo Origin = iota
	// OriginFile is a recording from --from.
	OriginFile
	// OriginLive is an API server.
	OriginLive
	// OriginUnreachable is a context that cannot be opened, or that was unreachable when a snapshot was saved.
	OriginUnreachable
)

// DemoStagingContext is the second context of the demo, which --demo opens only with --context or --contexts.
const DemoStagingContext = snapshot.DemoStaging

// Connection describes how a cluster is reached, for headers and suggested commands. It does no I/O.
type Connection struct {
	Origin               Origin
	Context, DisplayName string
	// Paths are the --from arguments of a recording.
	Paths []string

	// The remaining fields are set only for OriginLive. Server and ProxyURL have no user information.
	Server, ProxyURL string
	ReadOnly         bool
	// HasContext is false if the connection comes from flags alone, or from the in-cluster configuration.
	HasContext bool
	// EquivalentContext is a context with the cluster and user that --cluster and --user select, or "".
	EquivalentContext string
	Kubeconfig        string
	Overrides         clientcmd.ConfigOverrides
}

// DescribeConnection returns the Connection of the cluster.
func (c *Cluster) DescribeConnection() Connection {
	if c.IsLive() {
		return describeClient(c.client)
	}
	connection := Connection{Origin: OriginFile, Context: c.Name(), DisplayName: c.Name(), Paths: c.paths}
	switch {
	case c.recording.Err != nil:
		connection.Origin = OriginUnreachable
	case c.recording.Demo:
		connection.Origin = OriginDemo
	}
	return connection
}

// DescribeStorageConnection returns the Connection of the cluster that holds a release's records.
func (c *Cluster) DescribeStorageConnection(release *model.Release) Connection {
	if client, isLive := c.GetAccess(release).API.(*kube.Client); isLive {
		return describeClient(client)
	}
	return c.DescribeConnection()
}

func describeClient(client *kube.Client) Connection {
	options := client.Options()
	return Connection{
		Origin:            OriginLive,
		Context:           client.Context,
		DisplayName:       client.DisplayName(),
		Server:            kube.StripUserInfo(client.Server),
		ProxyURL:          kube.StripUserInfo(options.Overrides.ClusterInfo.ProxyURL),
		ReadOnly:          client.IsReadOnly(),
		HasContext:        client.HasContext(),
		EquivalentContext: client.FindEquivalentContext(),
		Kubeconfig:        options.Kubeconfig,
		Overrides:         options.Overrides,
	}
}
