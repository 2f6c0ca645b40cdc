package notice

import (
	"io"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// PluginOutput receives the stderr of credential plugins. While the screen is active it converts the output to
// PluginMsg, so that a login URL neither corrupts the screen nor is lost.
type PluginOutput struct {
	terminal io.Writer

	mu   sync.Mutex
	send func(tea.Msg)
	// isPassthrough means that output is written directly to terminal, because a plugin is running interactively.
	isPassthrough bool
}

// PluginMsg is one write of the credential plugin of a context.
type PluginMsg struct{ contextName, output string }

// NewPluginOutput returns a PluginOutput that writes to terminal until Attach is called.
func NewPluginOutput(terminal io.Writer) *PluginOutput { return &PluginOutput{terminal: terminal} }

// NewWriter returns the writer for the plugin of one context.
func (p *PluginOutput) NewWriter(contextName string) io.Writer { return pluginWriter{p, contextName} }

// AttachProgram redirects the output to send.
func (p *PluginOutput) AttachProgram(send func(tea.Msg)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send = send
}

// SetPassthrough sets whether the output goes to the terminal even after Attach.
func (p *PluginOutput) SetPassthrough(isPassthrough bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isPassthrough = isPassthrough
}

type pluginWriter struct {
	output      *PluginOutput
	contextName string
}

func (w pluginWriter) Write(data []byte) (int, error) {
	p := w.output
	p.mu.Lock()
	send, isPassthrough := p.send, p.isPassthrough
	p.mu.Unlock()
	if send == nil || isPassthrough {
		return p.terminal.Write(data)
	}
	if output := strings.Join(strings.Fields(string(data)), " "); output != "" {
		send(PluginMsg{contextName: w.contextName, output: output})
	}
	return len(data), nil
}
