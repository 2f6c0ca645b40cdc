package screen

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/confirm"
)

// Stack holds the open screens, bottom first. The bottom screen must be a Page, and is never removed.
type Stack struct {
	screens        []Screen
	typingDetector confirm.TypingDetector
	// idleTimeout is the idle period that a new dialog requires because the last key was part of typed text, or 0.
	idleTimeout time.Duration
}

// closer is implemented by screens that release resources when they are removed.
type closer interface{ Close() }

// Push adds screen to the top.
func (s *Stack) Push(screen Screen) { s.screens = append(s.screens, screen) }

// Remove removes screen from any position, and calls its Close method if it has one.
func (s *Stack) Remove(screen Screen) {
	index := slices.Index(s.screens, screen)
	if index < 0 {
		return
	}
	// Broadcast can be iterating over the old slice.
	s.screens = slices.Concat(s.screens[:index], s.screens[index+1:])
	if closable, ok := screen.(closer); ok {
		closable.Close()
	}
}

// Reset removes all screens except the bottom one.
func (s *Stack) Reset() {
	for len(s.screens) > 1 {
		s.Remove(s.Top())
	}
}

// ClosePage removes the topmost Page, unless it is the bottom screen.
func (s *Stack) ClosePage() {
	if index := s.findPageIndex(); index > 0 {
		s.Remove(s.screens[index])
	}
}

// Top returns the topmost screen.
func (s *Stack) Top() Screen { return s.screens[len(s.screens)-1] }

// FindPage returns the topmost Page.
func (s *Stack) FindPage() Page { return s.screens[s.findPageIndex()].(Page) }

func (s *Stack) findPageIndex() int {
	for i, screen := range slices.Backward(s.screens) {
		if _, isPage := screen.(Page); isPage {
			return i
		}
	}
	return -1
}

// ListBindings returns the bindings of the topmost Page and of the screens above it, in order of precedence.
func (s *Stack) ListBindings() (bindings []Binding) {
	for _, screen := range slices.Backward(s.screens[s.findPageIndex():]) {
		bindings = append(bindings, screen.ListBindings()...)
	}
	return bindings
}

// BroadcastMessage sends msg to every screen, bottom first.
func (s *Stack) BroadcastMessage(msg tea.Msg) tea.Cmd {
	var cmds []tea.Cmd
	for _, screen := range s.screens {
		cmds = append(cmds, screen.Update(msg))
	}
	return tea.Batch(cmds...)
}

// RecordKey tracks typing, so that a dialog opened by a letter of a word is not confirmed by the rest of the word.
// command is the key's command in keys.InList.
func (s *Stack) RecordKey(msg tea.KeyPressMsg, command keys.Command) {
	s.idleTimeout = s.typingDetector.RecordKey(msg, command)
}
