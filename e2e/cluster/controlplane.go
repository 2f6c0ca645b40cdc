package cluster

import (
	"context"
	"errors"
	"os"
	"strconv"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func (c *Cluster) startControlPlane(ctx context.Context, opts Options) error {
	ports, err := allocatePorts(3)
	if err != nil {
		return err
	}
	etcdURL := "http://" + loopbackHost + ":" + ports[0]
	peerURL := "http://" + loopbackHost + ":" + ports[1]
	apiPort := ports[2]
	c.Server = "https://" + loopbackHost + ":" + apiPort
	if err := c.writeCredentials(); err != nil {
		return err
	}
	if c.Client, err = dynamic.NewForConfig(c.newAdminConfig()); err != nil {
		return err
	}

	if _, err := c.spawnProcess("etcd",
		"--data-dir="+c.joinPath("etcd"),
		"--listen-client-urls="+etcdURL,
		"--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
		"--log-level=warn",
	); err != nil {
		return err
	}
	disabledPlugins := ""
	if opts.NoControllerManager {
		disabledPlugins = "ServiceAccount" // Without kube-controller-manager, no default ServiceAccount exists.
	}
	if c.APIServer, err = c.spawnProcess("kube-apiserver",
		"--etcd-servers="+etcdURL,
		"--bind-address="+loopbackHost,
		"--advertise-address="+loopbackHost,
		"--secure-port="+apiPort,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.joinPath("tls.crt"),
		"--tls-private-key-file="+c.joinPath("tls.key"),
		"--token-auth-file="+c.joinPath("tokens.csv"),
		"--authorization-mode=RBAC",
		"--enable-priority-and-fairness="+strconv.FormatBool(!opts.NoFlowControl),
		"--service-account-issuer="+c.Server,
		"--service-account-key-file="+c.joinPath("tls.key"),
		"--service-account-signing-key-file="+c.joinPath("tls.key"),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--disable-admission-plugins="+disabledPlugins,
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-certificate-authority="+c.joinPath("tls.crt"),
		// Resolve webhook Services through their endpoints, which do not exist, instead of dialling a cluster IP.
		"--enable-aggregator-routing",
	); err != nil {
		return err
	}
	return c.waitForAPIServer(ctx)
}

// startControllerManager omits the endpoints controllers, so that the API server dials only loopback addresses.
func (c *Cluster) startControllerManager() (err error) {
	c.ControllerManager, err = c.spawnProcess("kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--secure-port=0",
		"--leader-elect=false",
		"--controllers=deployment,replicaset,daemonset,statefulset,job",
		"--controllers=garbagecollector,ttl-after-finished,serviceaccount",
		// Without these two controllers, a deleted claim or namespace keeps its finalizer and is never removed.
		"--controllers=persistentvolumeclaim-protection-controller,namespace-controller",
		// The default of 20 requests per second would throttle concurrent tests.
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
	return err
}

func (c *Cluster) writeCredentials() (err error) {
	if c.Certificate, err = newCertificate(); err != nil {
		return err
	}
	c.Kubeconfig = c.joinPath("kubeconfig")
	return errors.Join(
		os.WriteFile(c.joinPath("tls.crt"), c.Certificate.Cert, 0o600),
		os.WriteFile(c.joinPath("tls.key"), c.Certificate.Key, 0o600),
		os.WriteFile(c.joinPath("tokens.csv"), c.createUsers(), 0o600),
		c.WriteKubeconfig(c.Kubeconfig, Access{}),
	)
}

func (c *Cluster) newAdminConfig() *rest.Config {
	return &rest.Config{
		Host:           c.Server,
		BearerToken:    c.Admin.Token,
		CAData:         c.Certificate.Cert,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
}

// RestartAPIServer restarts the API server with the same address and data, and waits for readiness. Call APIServer.Kill
// to stop the server.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	if err := c.APIServer.Restart(); err != nil {
		return err
	}
	return c.waitForAPIServer(ctx)
}

func (c *Cluster) waitForAPIServer(ctx context.Context) error {
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.newAdminConfig()))
	if err != nil {
		return err
	}
	err = WaitUntil(ctx, func() error {
		if !c.APIServer.IsRunning() {
			return nil
		}
		return client.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	if !c.APIServer.IsRunning() {
		return errors.Join(errors.New("kube-apiserver exited before /readyz succeeded"), c.APIServer.Wait())
	}
	return err
}
