package overview

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"hrtop/keys"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// RenderTitle renders the namespaces and the release counts.
func (p *Page) RenderTitle() text.Line {
	namespaces := "all namespaces"
	status := p.Clusters.GetStatus(p.Clusters.Clusters()[0].Name())
	// The fallback namespace applies only to the first cluster, so omit it if several clusters are open.
	if len(status.Namespaces) > 0 && (!p.Clusters.IsMultiCluster() || !status.UsesFallback) {
		namespaces = strings.Join(status.Namespaces, ",")
	}
	counts := p.list.Counts()
	line := text.Plain.Render(namespaces).Truncate(max(16, p.width/4))
	if p.Clusters.IsAnyLoaded() {
		line = text.Join(line, text.Dim.Render("  "+report.FormatCount(counts.Releases, "release")))
	}
	appendCount := func(symbol text.Line, count int) {
		if count > 0 {
			line = text.Join(line, text.NewPadding(2), symbol, text.Plain.Render(fmt.Sprint(" ", count)))
		}
	}
	appendCount(report.FormatSeveritySymbol(model.Critical), counts.Critical)
	appendCount(report.FormatSeveritySymbol(model.Warning), counts.Warning)
	appendCount(text.Info.Render("‖"), counts.Suspended)
	return line
}

// RenderFooterPrefix renders the filter and the number of marks.
func (p *Page) RenderFooterPrefix() (prefix text.Line) {
	if p.filter.Focused() || p.filter.Value() != "" {
		prefix = text.Join(text.Hotkey.Render("/"), p.filter.RenderLine(), text.NewPadding(2))
	}
	if p.HasMarks() {
		prefix = text.Join(prefix, text.Accent.Render(fmt.Sprintf("■ %d marked  ", p.list.CountMarks())))
	}
	return prefix
}

// ListHints returns the keys that are relevant to the selected release.
func (p *Page) ListHints() []key.Help {
	release := p.list.Selected()
	if release == nil && p.filter.Value() != "" {
		return []key.Help{{Key: p.KeyMap.GetKey(keys.Back), Desc: "clear the filter"}}
	}
	if release == nil {
		return p.KeyMap.ListHints(keys.Namespace, keys.Context, keys.Unmanaged, keys.Quit)
	}
	var hints []key.Help
	if p.HasMarks() {
		hints = p.KeyMap.ListHints(keys.Fix)
	} else if effect := p.DescribeFix(release); effect != "" {
		hints = []key.Help{{Key: p.KeyMap.GetKey(keys.Fix), Desc: effect}}
	}
	tabs := suggestTabs(release)
	generalCommands := []keys.Command{keys.Search, keys.Diff, keys.Problems, keys.Mark, keys.Quit}
	generalCommands = slices.DeleteFunc(generalCommands, func(command keys.Command) bool {
		return slices.Contains(tabs, command)
	})
	commands := slices.Concat(tabs, []keys.Command{keys.Open}, p.suggestActions(release), generalCommands)
	return append(hints, p.KeyMap.ListHints(commands...)...)
}

// suggestActions returns the actions that apply to release, except the one that the fix key already runs.
func (p *Page) suggestActions(release *model.Release) []keys.Command {
	hr := release.HelmRelease
	actions := []keys.Command{keys.Suspend, keys.Reconcile, keys.WithSource}
	if release.IsSuspended() {
		actions = []keys.Command{keys.Resume}
	} else if hr != nil && hr.GetCondition(model.Stalled).IsTrue() {
		actions = []keys.Command{keys.WithSource, keys.Suspend} // Flux ignores a plain reconcile while Stalled.
	}
	if release.Operation.State != model.Idle {
		actions = append(actions, keys.Unlock)
	}
	if hr != nil && hr.Status.Failures > 0 && !release.IsSuspended() {
		actions = append(actions, keys.Reset)
	}
	if !p.HasMarks() && len(release.Findings) > 0 {
		remedy := keys.Command(plan.GetDefinition(release.Findings[0].Remedy.Action).Key)
		actions = slices.DeleteFunc(actions, func(action keys.Command) bool { return action == remedy })
	}
	if p.Clusters.IsMultiCluster() {
		actions = append(actions, keys.Compare)
	}
	return actions
}

// suggestTabs returns the tabs that contain evidence for the first finding of release.
func suggestTabs(release *model.Release) []keys.Command {
	if len(release.Findings) == 0 {
		return nil
	}
	switch code, failure := release.Findings[0].Code, &release.Findings[0].Failure; {
	case code == model.WorkloadDown || code == model.ObjectDrift || failure.Kind == model.FailedHook:
		return []keys.Command{keys.Resources}
	case failure.Kind == model.TimedOut:
		return []keys.Command{keys.Resources, keys.Diff}
	case code == model.StorageAhead || (len(release.Records) > 1 && failure.Reason != ""):
		return []keys.Command{keys.Diff}
	case code == model.SourceNotReady || code == model.SpecBlocked || code == model.DependencyCycle:
		return []keys.Command{keys.Chain}
	default:
		return nil
	}
}

// DescribeFix returns the effect of the fix key on release, or "".
func (p *Page) DescribeFix(release *model.Release) string {
	switch {
	case len(release.Findings) == 0:
		return ""
	case len(release.Findings[0].Remedy.Choices) > 0:
		return "choose a remedy"
	case p.findRootCause(release) != nil:
		return "go to the root"
	case release.Findings[0].Code == model.StorageRemote && p.Clusters.FindCluster(release.ID.Context).IsLive():
		return "pick its context"
	default:
		return string(release.Findings[0].Remedy.Action)
	}
}
