// Package ui is the full-screen program. It routes messages and draws the header and the footer. Each screen is a
// package that owns its state, and performs I/O only in commands.
package ui

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/ui/notice"
)

// framesPerSecond bounds the delay between a key press and its frame.
const framesPerSecond = 120

// Options configures Run.
type Options struct {
	// Clusters must be started. The first of its Keys, if any, is selected initially.
	Clusters     *clusterset.Set
	PluginOutput *notice.PluginOutput
	KeyMap       *keys.Map
	Theme        string
	ASCII, Mouse bool
}

// Run displays the screen until the user quits or ctx is canceled.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a := newApp(ctx, options)
	program := tea.NewProgram(a, tea.WithContext(ctx), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	options.PluginOutput.AttachProgram(program.Send)
	_, err := program.Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil // A signal canceled ctx.
	}
	return errors.Join(err, a.crashErr)
}
