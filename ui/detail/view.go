package detail

import (
	"time"

	"charm.land/bubbles/v2/key"

	"hrtop/keys"
	"hrtop/kube/inspect"
	"hrtop/ui/text"
)

// View returns exactly m.height lines.
func (m *Model) View() []text.Line {
	state := m.state
	// Ages and other releases change without a tea.Msg, so redraw periodically.
	if state.getView().draw != nil && m.options.Now().Sub(state.drawTime) > time.Second {
		m.redrawPage()
	}
	lines := []text.Line{m.renderTabBar(), m.renderRule()}
	if state.isWaiting() {
		return text.FitHeight(append(lines, text.Dim.Render(" Reading…").Truncate(m.width)), m.height)
	}
	if len(state.page.Heading) > 0 {
		lines = append(
			lines,
			text.Join(text.NewPadding(1), state.page.Heading.SkipCells(m.pager.HorizontalOffset())).Truncate(m.width),
		)
	}
	return text.FitHeight(append(lines, m.pager.View()...), m.height)
}

// getBodyWidth excludes the pager's cursor column.
func (m *Model) getBodyWidth() int { return max(1, m.width-1) }

func (m *Model) getBodyHeight() int {
	headerHeight := 2
	if len(m.state.page.Heading) > 0 {
		headerHeight++
	}
	return max(0, m.height-headerHeight)
}

// renderTabBar scrolls the bar horizontally until the open tab is visible.
func (m *Model) renderTabBar() text.Line {
	var bar text.Line
	var end int
	for i := range tabs {
		if t := &tabs[i]; t.command == m.state.tab.command {
			bar = text.Join(bar, text.Badge.Render("["+t.title+"]"))
			end = bar.Width()
		} else {
			bar = text.Join(bar, text.Dim.Render(" "+t.title+" "))
		}
	}
	return text.Join(text.NewPadding(1), bar).SkipCells(max(0, end+2-m.width)).Truncate(m.width)
}

// renderRule renders the view's variants and title, or the search input, and the scroll position.
func (m *Model) renderRule() text.Line {
	state := m.state
	var title text.Line
	if len(state.tab.views) > 1 {
		for i := range state.tab.views {
			if name := state.tab.views[i].name; i == state.variantIndex {
				title = text.Join(title, text.Accent.Render("● "+name+"  "))
			} else {
				title = text.Join(title, text.Dim.Render("○ "+name+"  "))
			}
		}
	}
	title = text.Join(title, text.Bold.Render(state.page.Title))
	if m.IsTyping() || m.pager.Query() != "" {
		title = m.renderSearchLine()
	}
	var status text.Line
	if state.isRevealed {
		status = text.Critical.Render(" SECRETS SHOWN")
	}
	if position := m.pager.FormatPosition(); position != "" {
		status = text.Join(status, text.Dim.Render(" "+position))
	}
	if len(status) > 0 {
		status = text.Join(status, text.Border.Render(" ─"))
	}
	return text.Join(text.DrawRule(title, m.width-status.Width()), status).Truncate(m.width)
}

// ListHints returns the key hints for the footer, in order of priority.
func (m *Model) ListHints() []key.Help {
	if m.IsTyping() {
		return []key.Help{{Key: "enter", Desc: "done"}, {Key: "esc", Desc: "cancel"}}
	}
	state, bindings := m.state, m.options.Keys
	var hints []key.Help
	addHint := func(command keys.Command, description string) {
		hints = append(hints, key.Help{Key: bindings.GetKey(command), Desc: description})
	}
	stepKeys := bindings.GetKey(keys.Older) + " " + bindings.GetKey(keys.Newer)
	if m.pager.Query() != "" {
		hints = append(hints, bindings.GetHint(keys.NextMatch), bindings.GetHint(keys.PrevMatch))
	}
	switch state.tab.command {
	case keys.Open:
		addHint(keys.Open, "diff")
		hints = append(hints, bindings.GetHint(keys.Mark), bindings.GetHint(keys.RollBack))
	case keys.Chain:
		addHint(keys.Open, "go to")
	case keys.Diff:
		if state.diffPager != nil {
			addHint(keys.Open, "go to")
		} else if len(state.page.Index) > 1 {
			addHint(keys.Open, "index")
		}
	case keys.Resources:
		if row, ok := m.getSelectedRow(); ok && inspect.HasPods(row.Object.Kind) {
			addHint(keys.Open, "log")
		}
	}
	if views := state.tab.views; len(views) > 1 {
		addHint(keys.Variant, views[(state.variantIndex+1)%len(views)].name)
	}
	if state.getView().isPerRevision {
		hints = append(hints, key.Help{Key: stepKeys, Desc: "revision"})
	}
	if state.log == nil {
		hints = append(hints, bindings.GetHint(keys.NextPane))
	}
	hints = append(hints, bindings.GetHint(keys.Search), bindings.GetHint(keys.Copy))
	if state.isRevealed {
		addHint(keys.Reveal, "hide")
	} else {
		hints = append(hints, bindings.GetHint(keys.Reveal))
	}
	if m.pager.IsWrapping() {
		addHint(keys.Wrap, "unwrap")
	} else {
		hints = append(hints, bindings.GetHint(keys.Wrap))
	}
	if state.log != nil && len(state.log.Targets) > 1 {
		hints = append(hints, key.Help{Key: stepKeys, Desc: "container"})
	}
	return hints
}
