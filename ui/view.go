package ui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/clusterstate"
	"hrtop/ui/report"
	"hrtop/ui/screen"
	"hrtop/ui/text"
)

const minWidth, minHeight = 50, 10

func (a *app) View() tea.View {
	view := tea.NewView(a.theme.Render(a.renderLines()...))
	view.AltScreen = true
	if a.options.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

func (a *app) renderLines() []text.Line {
	if a.width < minWidth || a.height < minHeight {
		lines := text.Warning.Render(fmt.Sprintf("Too small: hrtop needs %d×%d.", minWidth, minHeight)).Wrap(a.width)
		for i := range lines {
			lines[i] = lines[i].Truncate(a.width)
		}
		return text.FitHeight(lines, a.height)
	}
	page := a.stack.FindPage()
	summary := a.clusters.SummarizeContext(page.GetSelection().Context)
	body := a.overlayNotices(page.View(), summary)
	if dialog := a.stack.FindDialog(); dialog != nil {
		if box := dialog.View(a.width, len(body)); box != nil {
			body = text.DrawOverlay(body, box, a.width)
		} else {
			body[len(body)-1] = text.Dim.Render(" Making a plan…")
		}
	}
	return slices.Concat([]text.Line{a.renderHeader(page, summary)}, body, []text.Line{a.renderFooter(page)})
}

func (a *app) renderHeader(page screen.Page, summary clusterstate.Summary) text.Line {
	clusterName := text.Bold.Render(summary.FormatName()).Truncate(max(16, a.width/4))
	left := text.Join(
		text.Badge.Render(" hrtop "), text.NewPadding(1), clusterName, text.Dim.Render(" · "), page.RenderTitle(),
	)
	return text.JustifyEnds(left, summary.FormatState(), a.width)
}

func (a *app) renderFooter(page screen.Page) text.Line {
	prefix := page.RenderFooterPrefix()
	helpHint := report.FormatHints(a.options.KeyMap.ListHints(keys.Help), a.width)
	hints := report.FormatHints(a.stack.Top().ListHints(), a.width-prefix.Width()-helpHint.Width()-4)
	return text.JustifyEnds(
		text.Join(text.NewPadding(1), prefix, hints), text.Join(helpHint, text.NewPadding(1)), a.width,
	)
}

// overlayNotices replaces at most the lower half of body with the connection error, the notice and the progress.
func (a *app) overlayNotices(body []text.Line, summary clusterstate.Summary) []text.Line {
	width := a.width - 2
	lines := append(summary.FormatErrorNotice(width), a.notice.View(width)...)
	if progress := a.actionLog.RenderProgress(); progress != nil {
		lines = append(lines, progress.Truncate(width))
	}
	if len(lines) == 0 {
		return body
	}
	lines = lines[max(0, len(lines)-len(body)/2):]
	body = append(body[:len(body)-len(lines)-1], text.DrawRule(nil, a.width))
	for _, line := range lines {
		body = append(body, text.Join(text.NewPadding(1), line))
	}
	return body
}
