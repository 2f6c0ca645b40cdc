package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/help"
	"hrtop/ui/report"
	"hrtop/ui/screen"
)

// routeKey runs the binding with the highest precedence for a key, or sends the key to the page if there is none.
func (a *app) routeKey(msg tea.KeyPressMsg) tea.Cmd {
	switch msg.String() {
	case "ctrl+c":
		return tea.Quit
	case "ctrl+z":
		return tea.Suspend
	}
	wasQuitPending := a.isQuitPending
	a.isQuitPending = false
	a.stack.RecordKey(msg, a.options.KeyMap.Lookup(msg, keys.InList))
	a.notice.ClearMessage()
	a.overview.UnpinCursor()
	if top := a.stack.Top(); top.CapturesKeys() {
		return top.Update(msg)
	}
	page := a.stack.FindPage()
	command := a.options.KeyMap.Lookup(msg, page.GetKeyScope())
	bindings := a.listBindings(wasQuitPending)
	index := slices.IndexFunc(bindings, func(binding screen.Binding) bool { return binding.Command == command })
	if index < 0 {
		return page.Update(msg)
	}
	binding := bindings[index]
	if binding.GetDisabledReason != nil {
		if reason := binding.GetDisabledReason(); reason != "" {
			a.notice.ShowMessage(reason)
			return nil
		}
	}
	return binding.Run()
}

// listBindings returns the bindings of the visible screens, followed by the global ones.
func (a *app) listBindings(wasQuitPending bool) []screen.Binding {
	return slices.Concat(a.stack.ListBindings(), a.actions.ListBindings(), a.switcher.ListBindings(), []screen.Binding{
		{Command: keys.Quit, Run: func() tea.Cmd { return a.requestQuit(wasQuitPending) }},
		{Command: keys.Help, Run: func() tea.Cmd { return a.stack.ShowDialog(help.NewDialog(a.options.KeyMap)) }},
		{Command: keys.ActionLog, Run: func() tea.Cmd { return a.stack.ShowDialog(a.actionLog.NewDialog()) }},
	})
}

// requestQuit requires a second, consecutive key press while actions are running.
func (a *app) requestQuit(wasQuitPending bool) tea.Cmd {
	if a.actionLog.RunningCount() == 0 || wasQuitPending {
		return tea.Quit
	}
	a.isQuitPending = true
	actions := report.FormatCount(a.actionLog.RunningCount(), "action")
	quitKey := a.options.KeyMap.GetKey(keys.Quit)
	a.notice.ShowMessage(actions + " still running. Press " + quitKey + " again to quit anyway.")
	return nil
}
