package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metainternalscheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/model"
)

// Options configure the connection to a cluster. They mirror kubectl's flags.
type Options struct {
	Kubeconfig string
	Overrides  clientcmd.ConfigOverrides
	// ReadOnly reports whether writes to a context are rejected.
	ReadOnly func(context string) bool
	// OverrideReadOnly disables ReadOnly for this connection, but not for other contexts.
	OverrideReadOnly bool
	// PluginOutput returns the writer for the standard error of a context's credential plugin. Nil keeps os.Stderr.
	PluginOutput func(context string) io.Writer
	// isReconnect is set by Reconnect.
	isReconnect bool
}

// ErrNoKubeconfig means that neither a kubeconfig nor flags specify a cluster.
var ErrNoKubeconfig = errors.New("no kubeconfig found; set KUBECONFIG or pass --kubeconfig, or try hrtop --demo")

// WithContextName returns the options for another context of the same kubeconfig. It drops the cluster and user
// overrides, so that a token is never sent to another server.
func (o Options) WithContextName(name string) Options {
	o.Overrides = clientcmd.ConfigOverrides{CurrentContext: name, Timeout: o.Overrides.Timeout}
	o.OverrideReadOnly = false
	return o
}

// HasClusterOverrides reports whether an option is set that WithContextName drops.
func (o Options) HasClusterOverrides() bool {
	o.Overrides.Timeout = ""
	return o.OverrideReadOnly || !equality.Semantic.DeepEqual(o.Overrides, clientcmd.ConfigOverrides{})
}

func (o Options) newConfigLoader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	rules.MigrationRules = nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &o.Overrides)
}

// ListContexts returns the sorted names of the kubeconfig's contexts.
func (o Options) ListContexts() ([]string, error) {
	raw, err := o.newConfigLoader().RawConfig()
	return slices.Sorted(maps.Keys(raw.Contexts)), err
}

// Connect creates a client. It sends no request.
func Connect(options Options) (*Client, error) {
	loader := options.newConfigLoader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, newEmptyConfigError(options)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	rawConfig, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	client := &Client{
		Context:         cmp.Or(options.Overrides.CurrentContext, rawConfig.CurrentContext, StripUserInfo(config.Host)),
		Server:          config.Host,
		Namespace:       namespace,
		options:         options,
		rawConfig:       rawConfig,
		config:          config,
		resourcesByKind: map[schema.GroupVersionKind]Resource{},
	}
	if err := client.initTransport(); err != nil {
		return nil, fmt.Errorf("cannot use context %s: %w", client.Context, err)
	}
	return client, nil
}

// Reconnect reloads the kubeconfig, for new credentials, and creates a client with the same context and options. It
// fails if the context's server has changed, since the overrides and OverrideReadOnly were given for the old one.
func (c *Client) Reconnect() (*Client, error) {
	options := c.options
	options.isReconnect = true
	if c.HasContext() {
		options.Overrides.CurrentContext = c.Context
	}
	client, err := Connect(options)
	switch {
	case err != nil:
		return nil, err
	case normalizeServerURL(client.Server) != normalizeServerURL(c.Server):
		return nil, fmt.Errorf("context %s now points at %s instead of %s; start hrtop again to go there",
			c.Context, StripUserInfo(client.Server), StripUserInfo(c.Server))
	case client.Context != c.Context:
		return nil, fmt.Errorf("the kubeconfig now has the current context %s; start hrtop again to use it",
			client.Context)
	}
	return client, nil
}

func newEmptyConfigError(options Options) error {
	if contexts, _ := options.ListContexts(); len(contexts) > 0 {
		return fmt.Errorf("the kubeconfig has no usable current context; pass --context, such as --context %s",
			contexts[0])
	}
	return ErrNoKubeconfig
}

func (c *Client) initTransport() error {
	configurePings(c.config)
	c.transport = &transport{
		readOnly:        c.isReadOnlyConfigured(),
		connected:       make(chan struct{}),
		responseTimeout: cmp.Or(c.config.Timeout, defaultResponseTimeout),
	}
	c.config.Timeout = 0 // A client timeout would also end watches.
	c.config.QPS = -1    // Callers bound their own concurrency.
	c.config.UserAgent = model.WriterHrtop
	c.config.WarningHandler = rest.NoWarnings{}
	c.config.ContentType = "application/json"
	c.config.NegotiatedSerializer = metainternalscheme.Codecs.WithoutConversion()

	err := shareOIDCLogin(c.config)
	if err != nil {
		return err
	}
	c.transport.next, err = c.newAuthenticatedTransport()
	if err != nil {
		return err
	}
	c.http = &http.Client{Transport: c.transport}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http)
	if err != nil {
		return err
	}
	c.rest, err = rest.UnversionedRESTClientForConfigAndClient(c.config, c.http)
	return err
}

// ExportKubeconfig returns a kubeconfig with only this context and its overrides, for an external program. It returns
// ErrReadOnly for a read-only client, since the program could send writes.
func (c *Client) ExportKubeconfig() ([]byte, error) {
	if c.IsReadOnly() {
		return nil, ErrReadOnly
	}
	merged, err := clientcmd.NewDefaultClientConfig(c.rawConfig, &c.options.Overrides).MergedRawConfig()
	if err != nil {
		return nil, err
	}
	if err := clientcmdapi.MinifyConfig(&merged); err != nil {
		return nil, err
	}
	for _, user := range merged.AuthInfos {
		if login, isOIDC := c.config.AuthConfigPersister.(*oidcLogin); isOIDC && user.AuthProvider != nil {
			// The refresh token in rawConfig may have been used since.
			user.AuthProvider = &clientcmdapi.AuthProviderConfig{
				Name:   user.AuthProvider.Name,
				Config: login.getSettings(),
			}
		}
	}
	return clientcmd.Write(merged)
}

// ConnectContext creates a client for another context of the same kubeconfig, with credential plugin input disabled.
func (c *Client) ConnectContext(context string) (*Client, error) {
	options := c.options.WithContextName(context)
	options.ReadOnly = func(name string) bool {
		return c.IsReadOnly() || (c.options.ReadOnly != nil && c.options.ReadOnly(name))
	}
	client, err := Connect(options)
	if err == nil {
		client.DisablePluginInput()
	}
	return client, err
}
