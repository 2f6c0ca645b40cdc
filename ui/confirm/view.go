package confirm

import (
	"slices"

	"charm.land/bubbles/v2/key"

	"hrtop/keys"
	"hrtop/model/policy"
	"hrtop/ui/pager"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

const maxWidth = 100

// View renders the dialog within width and height. It returns nil until there is a plan or progress to display.
func (m *Model) View(width, height int) []text.Line {
	width = min(width, maxWidth)
	if m.progress.isVisible && !m.progress.isFinished {
		return m.renderProgress(width)
	}
	if m.decisions == nil {
		return nil
	}
	innerWidth := width - text.BoxHorizontalOverhead
	if m.layoutWidth != innerWidth {
		lines := m.formatContent(innerWidth - pager.GutterWidth)
		m.layoutWidth = innerWidth
		m.lineCount = len(lines)
		m.pager.SetContent(pager.Content{Lines: lines})
	}
	prompt := m.renderPrompt(innerWidth)
	m.pager.Resize(innerWidth, max(1, min(m.lineCount, height-text.BoxVerticalOverhead-len(prompt))))
	variant := m.variants[m.variantIndex]
	if len(m.decisions) == 1 {
		variant.Request = m.decisions[0].Plan.Request
	}
	title := text.Accent.Render(report.FormatTitle(variant.Request) + variant.TitleSuffix)
	var position text.Line
	if visibleRange := m.pager.FormatPosition(); visibleRange != "" {
		position = text.Warning.Render("↓↑ " + visibleRange)
	}
	hints := report.FormatHints(m.listHints(), innerWidth-position.Width()-2)
	footer := text.JustifyEnds(text.Join(text.NewPadding(pager.GutterWidth), hints), position, innerWidth)
	return text.DrawBox(title, slices.Concat(m.pager.View(), prompt), footer, width)
}

func (m *Model) formatContent(width int) []text.Line {
	if m.diff != nil {
		return m.diff.FormatPage(m.decisions[0].Plan.Preview, false, width).Lines
	}
	return report.FormatDecisions(m.clusters, m.decisions, width)
}

// renderPrompt renders the lines below the plan, which do not scroll.
func (m *Model) renderPrompt(width int) []text.Line {
	var line text.Line
	isWritable := slices.ContainsFunc(m.decisions, func(decision policy.Decision) bool {
		return decision.Access == policy.ReadWrite
	})
	switch gateStatus := m.gate.FormatStatus(m.keyMap); {
	case m.reasonInput.Focused():
		line = text.Join(text.Accent.Render("Reason: "), m.reasonInput.RenderLine())
	case gateStatus != nil && (m.acceptsConfirmKey() || (m.requiresName() && m.gate.IsDisarmed())):
		line = gateStatus
	case m.requiresName():
		line = text.Join(
			text.Critical.Render("To accept the danger, type "),
			text.Bold.Render(m.ids[0].Name),
			text.Critical.Render(": "),
			m.nameInput.RenderLine(),
		)
		if m.nameInput.WasPasted {
			line = text.Join(line, text.Warning.Render(" A paste does not count."))
		}
	case !isWritable && m.decisions[0].Plan.Refusal == "":
		line = text.Info.Render(report.FormatAccess(m.decisions[0].Access))
	default:
		return nil
	}
	return append([]text.Line{nil}, text.WrapWithPrefix(text.NewPadding(pager.GutterWidth), line, width)...)
}

func (m *Model) listHints() (hints []key.Help) {
	switch {
	case m.reasonInput.Focused():
		return []key.Help{{Key: "enter", Desc: "done"}}
	case m.gate.IsConfirming():
		return nil
	case !m.gate.IsArmed():
	case m.requiresName():
		hints = []key.Help{{Key: "enter", Desc: "confirm"}}
	case m.acceptsConfirmKey():
		hints = m.keyMap.ListHints(keys.Confirm)
	}
	if m.hasDiff() {
		hints = append(hints, m.getDiffHint())
	}
	if len(m.variants) > 1 {
		next := m.variants[(m.variantIndex+1)%len(m.variants)]
		hints = append(hints, key.Help{Key: m.keyMap.GetKey(keys.Option), Desc: next.Hint})
	}
	if m.acceptsReason() {
		hints = append(hints, m.keyMap.GetHint(keys.Reason))
	}
	return append(hints, key.Help{Key: m.keyMap.GetKey(keys.Back), Desc: "cancel"})
}
