// Package notice holds the message above the footer, which is displayed until the next key press.
package notice

import (
	"slices"
	"strings"

	"hrtop/model/plan"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// maxLoginTextBytes is the length above which new plugin output replaces the previous output instead of being appended.
const maxLoginTextBytes = 1000

// Msg requests that its text be displayed as the notice.
type Msg string

// Model is the current notice: a message, the outcome of an action, or the output of credential plugins.
type Model struct {
	message string
	// releaseName is the release that outcome belongs to.
	releaseName    string
	outcome        *plan.Outcome
	pluginMessages []PluginMsg
}

// ClearMessage removes the notice.
func (m *Model) ClearMessage() { *m = Model{} }

// ShowMessage replaces the notice with message.
func (m *Model) ShowMessage(message string) { *m = Model{message: message} }

// ShowOutcome replaces the notice with the outcome of an action on a release.
func (m *Model) ShowOutcome(releaseName string, outcome *plan.Outcome) {
	*m = Model{releaseName: releaseName, outcome: outcome}
}

// AppendPluginOutput appends to the output of a context's credential plugin, because a plugin can write its
// instructions and its login URL separately.
func (m *Model) AppendPluginOutput(msg PluginMsg) {
	pluginMessages := m.pluginMessages
	index := slices.IndexFunc(pluginMessages, func(entry PluginMsg) bool {
		return entry.contextName == msg.contextName
	})
	switch {
	case index < 0:
		pluginMessages = append(pluginMessages, msg)
	case len(pluginMessages[index].output) > maxLoginTextBytes:
		pluginMessages[index] = msg
	case !strings.Contains(pluginMessages[index].output, msg.output):
		pluginMessages[index].output += " " + msg.output
	}
	*m = Model{pluginMessages: pluginMessages}
}

// View renders the notice, wrapped to width.
func (m *Model) View(width int) (lines []text.Line) {
	formatBullet := func(message string) []text.Line {
		return text.WrapWithPrefix(text.Accent.Render("• "), text.Bold.Render(message), width)
	}
	switch {
	case m.outcome != nil:
		return report.FormatNamedOutcome(m.releaseName, *m.outcome, width)
	case m.message != "":
		return formatBullet(m.message)
	}
	for _, entry := range m.pluginMessages {
		lines = append(lines, formatBullet("Login to "+entry.contextName+": "+entry.output)...)
	}
	return lines
}
