// Package screen defines the layers of the terminal UI, their key bindings, and the stack that orders them.
package screen

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/text"
)

// Screen is one layer of the UI. It owns its state and its key bindings.
type Screen interface {
	// CapturesKeys reports whether all keys go to Update, bypassing every binding.
	CapturesKeys() bool
	ListBindings() []Binding
	// ListHints returns the key hints for the footer, in order of priority.
	ListHints() []key.Help
	Update(tea.Msg) tea.Cmd
}

// Page is a Screen that fills the terminal. It disables the bindings of the screens below it.
type Page interface {
	Screen
	GetKeyScope() keys.Scope
	GetSelection() Selection
	// Resize takes the size of the terminal, including the header and the footer.
	Resize(width, height int)
	// RenderTitle returns the part of the header that follows the cluster name.
	RenderTitle() text.Line
	// RenderFooterPrefix returns the part of the footer that precedes the key hints.
	RenderFooterPrefix() text.Line
	View() []text.Line
}

// NoSelectionMessage is the reason why a binding that requires a release is unavailable.
const NoSelectionMessage = "No release is selected."

// Selection identifies the releases that a Page displays and that actions apply to.
type Selection struct {
	// Context is the only cluster that the page displays, or "" for all.
	Context string
	// Release is the open or selected release, or nil. DetailLevel specifies which of its details the page displays.
	Release     *model.Release
	DetailLevel clusterset.DetailLevel
	// Revision is the selected rollback target, or 0.
	Revision int
	// ListTargets returns the releases that an action applies to.
	ListTargets func() []model.ID
}

// Binding is the handler of one command on one screen.
type Binding struct {
	Command keys.Command
	Run     func() tea.Cmd
	// GetDisabledReason, if not nil, returns the reason why the command is unavailable, or "".
	GetDisabledReason func() string
}

// NewBinding returns a Binding that is always available and starts no tea.Cmd.
func NewBinding(command keys.Command, run func()) Binding {
	return Binding{Command: command, Run: func() tea.Cmd {
		run()
		return nil
	}}
}
