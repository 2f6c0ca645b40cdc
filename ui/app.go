package ui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/action"
	"hrtop/ui/actionlog"
	"hrtop/ui/clipboard"
	"hrtop/ui/clusterstate"
	"hrtop/ui/compare"
	"hrtop/ui/notice"
	"hrtop/ui/overview"
	"hrtop/ui/prefetch"
	"hrtop/ui/releasepage"
	"hrtop/ui/screen"
	"hrtop/ui/switcher"
	"hrtop/ui/text"
)

// app is the root tea.Model. It constructs the screens and routes messages to them.
type app struct {
	ctx           context.Context
	options       Options
	theme         text.Theme
	width, height int

	clusters      *clusterstate.Model
	stack         screen.Stack
	notice        notice.Model
	overview      *overview.Page
	releaseOpener *releasepage.Opener
	actions       *action.Controller
	actionLog     *actionlog.Log
	switcher      *switcher.Switcher
	clipboard     clipboard.Clipboard
	prefetcher    prefetch.Prefetcher

	readFirstEvent tea.Cmd
	// isQuitPending means that the last key was the quit key, pressed while actions were running.
	isQuitPending bool
	crashErr      error
}

// NewModel returns the root model, for a caller that runs its own message loop.
func NewModel(ctx context.Context, options Options) tea.Model { return newApp(ctx, options) }

func newApp(ctx context.Context, options Options) *app {
	keyMap := options.KeyMap
	a := &app{ctx: ctx, options: options, clusters: clusterstate.New(ctx, keyMap)}
	a.clipboard = clipboard.Clipboard{KeyMap: keyMap, Dialogs: &a.stack, Notice: &a.notice}
	a.actionLog = actionlog.New(a.clusters, &a.notice, keyMap, options.ASCII)
	a.overview = overview.New(overview.Options{
		Clusters:  a.clusters,
		KeyMap:    keyMap,
		Stack:     &a.stack,
		Navigator: a,
		Clipboard: a.clipboard,
		Notice:    &a.notice,
	})
	if requestedKeys := options.Clusters.Keys(); len(requestedKeys) > 0 {
		a.overview.InitialRelease = requestedKeys[0]
	}
	a.releaseOpener = &releasepage.Opener{
		Clusters: a.clusters,
		KeyMap:   keyMap,
		Stack:    &a.stack,
		List:     a.overview,
		Notice:   &a.notice,
	}
	a.switcher = &switcher.Switcher{
		LoginContext:   ctx,
		Clusters:       a.clusters,
		SwitchClusters: a.switchClusters,
		List:           a.overview,
		Dialogs:        &a.stack,
		Notice:         &a.notice,
		PluginOutput:   options.PluginOutput,
	}
	a.actions = &action.Controller{
		Clusters: a.clusters,
		KeyMap:   keyMap,
		Stack:    &a.stack,
		List:     a.overview,
		Notice:   &a.notice,
		History:  a.actionLog,
		Switcher: a.switcher,
	}
	a.prefetcher.RetainDetails = func(id model.ID, level clusterset.DetailLevel) func() {
		return a.clusters.FindCluster(id.Context).RetainDetails(level, id)
	}
	a.setTheme(options.Theme)
	a.stack.Push(a.overview)
	a.readFirstEvent = a.switchClusters(options.Clusters)
	return a
}

// switchClusters displays set, and closes all screens above the overview.
func (a *app) switchClusters(set *clusterset.Set) tea.Cmd {
	keptContexts, readEvent := a.clusters.SwitchTo(set)
	a.stack.Reset()
	a.prefetcher.Reset()
	a.overview.ResetClusters(keptContexts)
	return readEvent
}

// OpenRelease implements overview.Navigator.
func (a *app) OpenRelease(release *model.Release, tab keys.Command) tea.Cmd {
	return a.releaseOpener.OpenRelease(release, tab)
}

// OpenComparison implements overview.Navigator.
func (a *app) OpenComparison() {
	a.stack.Push(compare.New(a.clusters, a.options.KeyMap, &a.stack, &a.notice))
}

func (a *app) setTheme(name string) {
	a.theme = text.NewTheme(name)
	a.theme.ASCII = a.options.ASCII
}
