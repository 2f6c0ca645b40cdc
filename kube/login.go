package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/charmbracelet/x/term"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"hrtop/kube/process"
)

// stderrMutex serializes the temporary replacement of os.Stderr.
var stderrMutex sync.Mutex

// newAuthenticatedTransport builds client-go's transport, and redirects a credential plugin's output to
// Options.PluginOutput.
func (c *Client) newAuthenticatedTransport() (http.RoundTripper, error) {
	config, output := c.config, c.options.PluginOutput
	if config.ExecProvider == nil {
		return rest.TransportFor(config)
	}
	plugin := config.ExecProvider.DeepCopy() // ExportKubeconfig needs the unmodified config.
	config.ExecProvider = plugin
	if err := c.supervisePlugin(plugin); err != nil {
		return nil, err
	}
	config = new(*config) // Only this transport gets the limiter.
	config.Wrap(newRefreshLimiter)
	if output != nil || c.options.isReconnect {
		// client-go shares one authenticator between equal configs. A unique environment variable forces a separate
		// authenticator, so that this client inherits neither a hung plugin nor a disabled standard input.
		plugin.Env = append(plugin.Env, clientcmdapi.ExecEnvVar{Name: "HRTOP_LOGIN", Value: rand.Text()})
	}
	if output == nil {
		return rest.TransportFor(config)
	}

	// The authenticator captures os.Stderr when it is created.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() { _, _ = io.Copy(output(c.Context), reader) }()
	stderrMutex.Lock()
	defer stderrMutex.Unlock()
	stderr := os.Stderr
	os.Stderr = writer
	defer func() { os.Stderr = stderr }()
	return rest.TransportFor(config)
}

// supervisePlugin wraps the plugin's command in a supervisor, since client-go cannot stop a plugin.
func (c *Client) supervisePlugin(plugin *clientcmdapi.ExecConfig) error {
	if _, err := exec.LookPath(plugin.Command); err != nil {
		return nil // client-go reports the missing executable, with the kubeconfig's installHint.
	}
	command, err := process.WrapCommand(append([]string{plugin.Command}, plugin.Args...))
	if err != nil {
		return err
	}
	c.transport.pluginNames = strings.NewReplacer("executable "+command[0], "executable "+plugin.Command)
	plugin.Command, plugin.Args = command[0], command[1:]
	return nil
}

// restorePluginName replaces the supervisor's path with the plugin's path in the message of err, since client-go's
// error is untyped.
func (t *transport) restorePluginName(err error) error {
	if t.pluginNames == nil {
		return err
	}
	if message := t.pluginNames.Replace(err.Error()); message != err.Error() {
		return errors.New(message)
	}
	return err
}

// UsesPlugin reports whether the client authenticates with an exec credential plugin.
func (c *Client) UsesPlugin() bool { return c.config.ExecProvider != nil }

// Login runs the credential plugin with access to the terminal, for up to loginTimeout, and then calls
// DisablePluginInput. Call Login before any other request.
func (c *Client) Login(ctx context.Context) error {
	if !c.UsesPlugin() {
		return nil
	}
	// The longer timeout is only for interactive prompts and login URLs, which require a terminal.
	if term.IsTerminal(os.Stdin.Fd()) || term.IsTerminal(os.Stderr.Fd()) {
		c.transport.pluginTimeout = loginTimeout
	}
	_, err := readBody(c.rest.Get().AbsPath("/version").MaxRetries(0).Do(ctx))
	if err != nil {
		return c.ExplainError(err)
	}
	c.transport.pluginTimeout = 0
	c.DisablePluginInput()
	return nil
}

// DisablePluginInput stops the credential plugin from reading standard input. Call it before any request.
func (c *Client) DisablePluginInput() {
	if c.UsesPlugin() {
		c.config.ExecProvider.StdinUnavailable = true
		c.config.ExecProvider.StdinUnavailableMessage = "hrtop is using the terminal"
	}
}
