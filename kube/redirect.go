package kube

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// IsRedirected reports whether --cluster or --server selects another server than the context's.
func (c *Client) IsRedirected() bool {
	context := c.rawConfig.Contexts[c.Context]
	return context != nil && !c.hasServerOfCluster(context.Cluster)
}

// DisplayName returns the context name, preceded by the actual cluster if IsRedirected.
func (c *Client) DisplayName() string {
	if !c.IsRedirected() {
		return c.Context
	}
	clusters := slices.Concat([]string{c.options.Overrides.Context.Cluster},
		slices.Sorted(maps.Keys(c.rawConfig.Clusters)))
	cluster := normalizeServerURL(c.Server)
	if i := slices.IndexFunc(clusters, c.hasServerOfCluster); i >= 0 {
		cluster = clusters[i]
	}
	return cluster + " (via " + c.Context + ")"
}

// isReadOnlyConfigured reports whether the context is read-only, or is redirected to the cluster of a read-only
// context.
func (c *Client) isReadOnlyConfigured() bool {
	readOnly := c.options.ReadOnly
	if readOnly == nil || c.options.OverrideReadOnly {
		return false
	}
	if readOnly(c.Context) {
		return true
	}
	// A read-only and a writable context may share a cluster intentionally.
	if c.HasContext() && !c.IsRedirected() {
		return false
	}
	for name, context := range c.rawConfig.Contexts {
		isOverride := context.Cluster != "" && context.Cluster == c.options.Overrides.Context.Cluster
		if readOnly(name) && (isOverride || c.hasServerOfCluster(context.Cluster)) {
			return true
		}
	}
	return false
}

// HasContext is false if the connection comes from flags alone, or from the in-cluster configuration.
func (c *Client) HasContext() bool { return c.rawConfig.Contexts[c.Context] != nil }

// FindEquivalentContext returns a context with the cluster and user that --cluster and --user select, or "".
func (c *Client) FindEquivalentContext() string {
	cluster := c.options.Overrides.Context.Cluster
	user := c.options.Overrides.Context.AuthInfo
	if current := c.rawConfig.Contexts[c.Context]; current != nil {
		cluster = cmp.Or(cluster, current.Cluster)
		user = cmp.Or(user, current.AuthInfo)
	}
	for _, name := range slices.Concat([]string{c.Context}, slices.Sorted(maps.Keys(c.rawConfig.Contexts))) {
		if context := c.rawConfig.Contexts[name]; context != nil && context.Cluster == cluster &&
			context.AuthInfo == user {
			return name
		}
	}
	return ""
}

// hasServerOfCluster reports whether the named kubeconfig cluster has the client's server.
func (c *Client) hasServerOfCluster(cluster string) bool {
	entry := c.rawConfig.Clusters[cluster]
	return entry != nil && normalizeServerURL(entry.Server) == normalizeServerURL(c.Server)
}

// normalizeServerURL returns a canonical form of server. It keeps the path, since a gateway can serve many clusters.
func normalizeServerURL(server string) string {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	parsed, err := url.Parse(server)
	if err != nil {
		return server
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	if host == "localhost" || host == "::1" {
		host = "127.0.0.1"
	}
	port := "443"
	if parsed.Scheme == "http" {
		port = "80"
	}
	return host + ":" + cmp.Or(parsed.Port(), port) + strings.TrimRight(parsed.Path, "/")
}

// StripUserInfo removes the user name and password from a URL.
func StripUserInfo(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil || parsed.Host == "" {
		return rawURL[strings.LastIndex(rawURL, "@")+1:]
	}
	if parsed.User == nil {
		return rawURL
	}
	parsed.User = nil
	return parsed.String()
}
