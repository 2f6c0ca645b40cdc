package textdialog

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/pager"
	"hrtop/ui/text"
)

func newDialog() *Model {
	return New("Log", keys.NewDefaultMap(), func(int) (lines []text.Line) {
		for i := range 20 {
			lines = append(lines, text.Plain.Render(fmt.Sprint("line ", i)))
		}
		return lines
	})
}

func newKeyPress(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Text: string(r)} }

func assertTextVisible(t *testing.T, m *Model, height int, substring string) {
	t.Helper()
	if frame := new(text.Theme).Render(m.View(80, height)...); !strings.Contains(frame, substring) {
		t.Errorf("frame does not contain %q:\n%s", substring, frame)
	}
}

func TestUpdate_ScrollsWithKeysAndWheel(t *testing.T) {
	m := newDialog()
	assertTextVisible(t, m, 9, "↓↑ 1-5/20")
	m.Update(newKeyPress('j'))
	m.Update(pager.ScrollMsg(3))
	assertTextVisible(t, m, 9, "↓↑ 5-9/20")
}

func TestUpdate_ClosesOnCancelAndToggleKeys(t *testing.T) {
	for r, expected := range map[rune]bool{'q': true, 'n': true, '?': true, 'a': true, 'y': false, 'x': false} {
		if cmd, isClosed := newDialog().Update(newKeyPress(r)); isClosed != expected || cmd != nil {
			t.Errorf("key %q: isClosed = %t, expected %t and no command", r, isClosed, expected)
		}
	}
}

func TestRequestConfirmation_RunsOnlyAfterIsolatedConfirmKey(t *testing.T) {
	for name, testCase := range map[string]struct{ before, after tea.Msg }{
		"confirmed":     {},
		"letter before": {before: newKeyPress('o')},
		"paste before":  {before: tea.PasteMsg{Content: "y"}},
		"letter after":  {after: newKeyPress('n')},
	} {
		synctest.Test(t, func(t *testing.T) {
			m := newDialog()
			m.Update(m.RequestConfirmation(func() tea.Msg { return "saved" })())
			assertTextVisible(t, m, 40, "y confirm")
			m.Update(testCase.before)
			timer, _ := m.Update(newKeyPress('y'))
			m.Update(testCase.after)
			var cmd tea.Cmd
			if timer != nil {
				cmd, _ = m.Update(timer())
			}
			if name != "confirmed" {
				assertTextVisible(t, m, 40, "A stray key or a paste came")
			}
			if isSaved := cmd != nil && cmd() == "saved"; isSaved != (name == "confirmed") {
				t.Errorf("%s: isSaved = %t", name, isSaved)
			}
		})
	}
}
