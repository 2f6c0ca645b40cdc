package ui

import (
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
	"hrtop/ui/clusterstate"
	"hrtop/ui/confirm"
	"hrtop/ui/detail"
	"hrtop/ui/notice"
	"hrtop/ui/pager"
	"hrtop/ui/prefetch"
	"hrtop/ui/switcher"
)

const (
	// redrawInterval refreshes the displayed ages, which change at most once a minute.
	redrawInterval = 15 * time.Second
	// wheelRows is the scroll distance of one mouse wheel step.
	wheelRows = 3
)

type redrawMsg struct{}

func (a *app) Init() tea.Cmd {
	cmds := []tea.Cmd{a.readFirstEvent, scheduleRedraw()}
	if a.options.Theme == "auto" {
		cmds = append(cmds, tea.RequestBackgroundColor)
	}
	return tea.Batch(cmds...)
}

func scheduleRedraw() tea.Cmd {
	return tea.Tick(redrawInterval, func(time.Time) tea.Msg { return redrawMsg{} })
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := a.routeMessage(msg)
	page := a.stack.FindPage()
	page.Resize(a.width, a.height)
	return a, tea.Batch(cmd, a.prefetcher.TrackSelection(page.GetSelection()))
}

func (a *app) routeMessage(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return a.routeKey(msg)
	case tea.PasteMsg, tea.MouseClickMsg:
		return a.stack.Top().Update(msg)
	case tea.MouseWheelMsg:
		return a.stack.Top().Update(convertWheel(msg))
	case tea.WindowSizeMsg:
		a.width, a.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		a.setTheme(map[bool]string{true: "dark", false: "light"}[msg.IsDark()])
	case redrawMsg:
		return scheduleRedraw()
	case clusterstate.EventMsg:
		return a.routeEvent(msg)
	case prefetch.TimerMsg:
		a.prefetcher.HandleTimer(msg)
	case switcher.ConnectedMsg:
		return a.switcher.HandleConnected(msg)
	case confirm.RunMsg:
		a.overview.ClearMarks()
		return a.actionLog.StartPlans(a.ctx, msg.Plans)
	case detail.CopyMsg:
		return a.clipboard.CopyText(a.ctx, msg.Description, msg.Text)
	case notice.Msg:
		a.notice.ShowMessage(string(msg))
	case notice.PluginMsg:
		a.notice.AppendPluginOutput(msg)
	default:
		// Each receiver ignores the results of commands that it did not start.
		return tea.Batch(a.actionLog.Update(msg), a.stack.BroadcastMessage(msg))
	}
	return nil
}

func convertWheel(msg tea.MouseWheelMsg) pager.ScrollMsg {
	switch msg.Button {
	case tea.MouseWheelUp:
		return -wheelRows
	case tea.MouseWheelDown:
		return wheelRows
	default:
		return 0
	}
}

func (a *app) routeEvent(msg clusterstate.EventMsg) tea.Cmd {
	if errors.Is(msg.Err, clusterset.ErrCrashed) {
		a.crashErr = msg.Err
		return tea.Quit
	}
	readNextEvent := a.clusters.ApplyEvent(msg)
	if readNextEvent == nil {
		return nil
	}
	return tea.Batch(readNextEvent, a.stack.BroadcastMessage(msg))
}
