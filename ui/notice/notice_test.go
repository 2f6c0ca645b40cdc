package notice

import (
	"fmt"
	"io"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"hrtop/model/plan"
	"hrtop/ui/text"
)

func assertView(t *testing.T, m *Model, expected string) {
	t.Helper()
	if actual := new(text.Theme).Render(m.View(2000)...); actual != expected {
		t.Errorf("View() = %q, expected %q", actual, expected)
	}
}

func TestAppendPluginOutput_GroupsWritesByContext(t *testing.T) {
	var m Model
	output := NewPluginOutput(io.Discard)
	output.AttachProgram(func(msg tea.Msg) { m.AppendPluginOutput(msg.(PluginMsg)) })
	for _, write := range [][2]string{
		{"prod", "Open this page:\n"},
		{"staging", "Open this page:\n"},
		{"prod", "/device?code=A\n"},
		{"staging", "/device?code=B\n"},
		{"prod", "/device?code=A\n"},
	} {
		_, _ = fmt.Fprint(output.NewWriter(write[0]), write[1])
	}
	assertView(t, &m, "• Login to prod: Open this page: /device?code=A\n"+
		"• Login to staging: Open this page: /device?code=B")
}

func TestAppendPluginOutput_LimitsLength(t *testing.T) {
	var m Model
	m.AppendPluginOutput(PluginMsg{"prod", strings.Repeat("x", maxLoginTextBytes+1)})
	m.AppendPluginOutput(PluginMsg{"prod", "retry"})
	assertView(t, &m, "• Login to prod: retry")
}

func TestModel_ShowsOnlyLatestNotice(t *testing.T) {
	var m Model
	m.ShowMessage("Copied.")
	m.ShowOutcome("shop/web", &plan.Outcome{Result: plan.Succeeded, Text: "Suspended."})
	assertView(t, &m, "✔ shop/web: Suspended.")
	m.ShowMessage("Saved.")
	assertView(t, &m, "• Saved.")
	m.ClearMessage()
	assertView(t, &m, "")
}

func TestPluginOutput_WritesToTerminalUnlessAttached(t *testing.T) {
	var terminal strings.Builder
	output := NewPluginOutput(&terminal)
	writer := output.NewWriter("prod")
	_, _ = fmt.Fprint(writer, "a")
	output.AttachProgram(func(tea.Msg) {})
	_, _ = fmt.Fprint(writer, "b")
	output.SetPassthrough(true)
	_, _ = fmt.Fprint(writer, "c")
	output.SetPassthrough(false)
	_, _ = fmt.Fprint(writer, "d")
	if terminal.String() != "ac" {
		t.Errorf("terminal received %q, expected %q", terminal.String(), "ac")
	}
}
