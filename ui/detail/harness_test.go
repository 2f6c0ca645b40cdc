package detail

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/inspect"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
	"hrtop/ui/notice"
	"hrtop/ui/text"
)

// harness runs a Model's commands as Bubble Tea does. It requires a synctest bubble to detect when they are idle.
type harness struct {
	*Model
	t          *testing.T
	previewer  *fakePreviewer
	results    chan tea.Msg
	copiedText string
	notice     notice.Msg
}

func newHarness(t *testing.T, cluster *inspecttest.Cluster, release *model.Release, tab keys.Command) *harness {
	previewer := &fakePreviewer{Inspector: inspect.New(cluster)}
	m, cmd := New(t.Context(), Options{
		Inspector:          inspect.New(cluster),
		Previewer:          previewer,
		Keys:               keys.NewDefaultMap(),
		Now:                time.Now,
		GetObjectInspector: func(*model.Release) *inspect.Inspector { return inspect.New(cluster) },
		FindRelease:        func(model.Key) *model.Release { return nil },
		ListDependents:     func(model.Key) []*model.Release { return nil },
	}, release, tab)
	t.Cleanup(m.Close)
	h := &harness{Model: m, t: t, previewer: previewer, results: make(chan tea.Msg, 1000)}
	h.runUntilIdle(cmd)
	return h
}

func (h *harness) startCommand(cmd tea.Cmd) {
	if cmd != nil {
		go func() { h.results <- cmd() }()
	}
}

func (h *harness) runUntilIdle(cmd tea.Cmd) {
	h.startCommand(cmd)
	for synctest.Wait(); len(h.results) > 0; synctest.Wait() {
		switch msg := (<-h.results).(type) {
		case tea.BatchMsg:
			for _, cmd := range msg {
				h.startCommand(cmd)
			}
		case CopyMsg:
			h.copiedText = msg.Text
		case notice.Msg:
			h.notice = msg
		default:
			h.startCommand(h.Update(msg))
		}
	}
}

func newKeyPress(r rune) tea.KeyPressMsg {
	if r <= ' ' {
		return tea.KeyPressMsg{Code: r}
	}
	return tea.KeyPressMsg{Code: r, Text: string(r)}
}

// pressKeys sends one key for each rune; \r is Enter and \t is Tab.
func (h *harness) pressKeys(input string) *harness {
	for _, r := range input {
		h.runUntilIdle(h.Update(newKeyPress(r)))
	}
	return h
}

func (h *harness) renderText() string { return (&text.Theme{}).Render(h.View()...) }

func (h *harness) assertTextVisible(substrings ...string) {
	h.t.Helper()
	for _, expected := range substrings {
		if !strings.Contains(h.renderText(), expected) {
			h.t.Errorf("output does not contain %q:\n%s", expected, h.renderText())
		}
	}
}

func (h *harness) assertTextHidden(substring string) {
	h.t.Helper()
	if strings.Contains(h.renderText()+h.copiedText, substring) {
		h.t.Errorf("view or clipboard contains %q:\n%s\nclipboard:\n%s", substring, h.renderText(), h.copiedText)
	}
}
