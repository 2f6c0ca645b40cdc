package screen

import (
	"slices"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
)

// fakeScreen records its messages. Its only binding has its name as the command.
type fakeScreen struct {
	Screen
	name     keys.Command
	messages []tea.Msg
	isClosed bool
}

func (f *fakeScreen) ListBindings() []Binding { return []Binding{NewBinding(f.name, f.Close)} }
func (f *fakeScreen) Close()                  { f.isClosed = true }

func (f *fakeScreen) Update(msg tea.Msg) tea.Cmd {
	f.messages = append(f.messages, msg)
	return nil
}

type fakePage struct {
	Page
	name keys.Command
}

func (f *fakePage) ListBindings() []Binding { return []Binding{{Command: f.name}} }
func (*fakePage) Update(tea.Msg) tea.Cmd    { return nil }

// fakeDialog closes on the message "close".
type fakeDialog struct {
	Dialog
	messages []tea.Msg
}

func (f *fakeDialog) Update(msg tea.Msg) (tea.Cmd, bool) {
	f.messages = append(f.messages, msg)
	return nil, msg == "close"
}

func newStack(screens ...Screen) *Stack {
	stack := &Stack{}
	for _, screen := range screens {
		stack.Push(screen)
	}
	return stack
}

func assertCommands(t *testing.T, stack *Stack, expected ...keys.Command) {
	t.Helper()
	var actual []keys.Command
	for _, binding := range stack.ListBindings() {
		actual = append(actual, binding.Command)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("ListBindings() has commands %q, expected %q", actual, expected)
	}
}

func TestListBindings_StopsAtTopmostPage(t *testing.T) {
	stack := newStack(&fakePage{name: "list"}, &fakeScreen{name: "pane"}, &fakePage{name: "release"})
	assertCommands(t, stack, "release")
	stack.ClosePage()
	assertCommands(t, stack, "pane", "list")
	stack.ClosePage()
	assertCommands(t, stack, "pane", "list")
}

func TestReset_ClosesAllButBottomScreen(t *testing.T) {
	bottomPage := &fakePage{name: "list"}
	pane := &fakeScreen{}
	stack := newStack(bottomPage, pane, &fakePage{})
	stack.Reset()
	if stack.Top() != bottomPage || stack.FindPage() != bottomPage || !pane.isClosed {
		t.Errorf("top is %v and pane.isClosed is %t, expected the bottom page and true", stack.Top(), pane.isClosed)
	}
}

func TestBroadcast_ReachesScreensAboveClosingDialog(t *testing.T) {
	stack := newStack(&fakePage{})
	pane := &fakeScreen{}
	stack.ShowDialog(&fakeDialog{})
	stack.Push(pane)
	stack.BroadcastMessage("close")
	if len(pane.messages) != 1 {
		t.Errorf("pane received %v, expected one message", pane.messages)
	}
	stack.Remove(pane)
	if dialog := stack.FindDialog(); dialog != nil {
		t.Errorf("FindDialog() = %v, expected nil", dialog)
	}
}

func TestShowDialog_ReportsTypingOnlyWithinText(t *testing.T) {
	for input, expectedCount := range map[string]int{"s": 0, "jjs": 0, "bus": 1} {
		synctest.Test(t, func(t *testing.T) {
			stack := newStack(&fakePage{})
			dialog := &fakeDialog{}
			for _, r := range input {
				msg := tea.KeyPressMsg{Code: r, Text: string(r)}
				stack.RecordKey(msg, keys.NewDefaultMap().Lookup(msg, keys.InList))
			}
			stack.ShowDialog(dialog)
			if len(dialog.messages) != expectedCount || stack.FindDialog() != dialog || !stack.Top().CapturesKeys() {
				t.Errorf("after %q the dialog received %v, expected %d messages", input, dialog.messages, expectedCount)
			}
		})
	}
}
