package page

import (
	"fmt"
	"slices"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// maxPodRows limits the pod rows below one workload.
const maxPodRows = 6

// ResourceRow is a selectable row of the Resources tab: an object, or one of its pods.
type ResourceRow struct {
	Object model.Object
	Pod    string
}

// ResourcesPage is the Resources tab. Rows maps anchor names to rows.
type ResourcesPage struct {
	Page
	Rows map[string]ResourceRow
}

func (p *ResourcesPage) addRow(row ResourceRow, line text.Line) {
	name := row.Object.APIVersion + " " + row.Object.String() + " " + row.Pod
	p.Rows[name] = row
	p.addAnchor(name)
	p.addLines(line)
}

// ListPodOwners returns the objects whose pods the Resources tab lists.
func ListPodOwners(release *model.Release) (owners []model.Ref) {
	if release.Live == nil || release.Live.Partial {
		return nil
	}
	for _, object := range slices.Concat(release.Live.Objects, listCompletedHooks(release)) {
		if inspect.HasPods(object.Kind) && !slices.Contains(owners, object.Ref) {
			owners = append(owners, object.Ref)
		}
	}
	return owners
}

// listCompletedHooks returns the hooks that Release.Live omits but whose logs can still exist: those that succeeded,
// and those that failed in the revision before a rollback.
func listCompletedHooks(release *model.Release) (hooks []model.Object) {
	addHooks := func(record *model.Record, phase string, health model.Health, message string) {
		if record == nil || !record.IsReadable() {
			return
		}
		for _, hook := range record.Summary.Hooks {
			ref := model.Ref{Kind: hook.Kind, Namespace: release.GetTargetNamespace(), Name: hook.Name}
			isSameHook := func(object model.Object) bool { return object.Kind == ref.Kind && object.Name == ref.Name }
			isListed := slices.ContainsFunc(hooks, isSameHook) || slices.ContainsFunc(release.Live.Objects, isSameHook)
			if hook.Phase == phase && inspect.HasPods(hook.Kind) && !isListed {
				hooks = append(hooks, model.Object{Ref: ref, Hook: true, Health: health, Message: message})
			}
		}
	}
	newest := release.GetNewestRecord()
	if newest != nil && newest.IsRollback() {
		message := "the hook failed in " + report.FormatRevision(newest.Revision-1)
		addHooks(release.FindRevision(newest.Revision-1), model.HookFailed, model.HealthFailed, message)
	}
	addHooks(newest, model.HookSucceeded, healthSucceeded, "")
	return hooks
}

// addListErrors adds each distinct error once, because the owners in a namespace share one list request.
func (p *ResourcesPage) addListErrors(input Input, pods inspect.PodListing) {
	var reported []error
	for _, owner := range ListPodOwners(input.Release) {
		if group := pods.Groups[owner]; group.HasListError() && !slices.Contains(reported, group.Err) {
			reported = append(reported, group.Err)
			p.addWarning(formatSentence(group.Err), input.Width)
		}
	}
}

func (p *ResourcesPage) addPods(owner model.Object, group inspect.PodGroup, indent, width int) {
	pods := group.Pods[:min(len(group.Pods), maxPodRows)]
	table := make([][]text.Line, len(pods))
	for i, pod := range pods {
		style := healthStyles[pod.Health]
		table[i] = []text.Line{
			style.role.Render(style.symbol + " " + pod.State),
			text.Plain.Render(fmt.Sprintf("%d/%d", pod.ReadyCount, pod.ContainerCount)),
			nil,
			text.Plain.Render(pod.Name),
		}
		if pod.RestartCount > 0 {
			table[i][2] = text.Warning.Render(report.FormatCount(pod.RestartCount, "restart"))
		}
	}
	for i, line := range text.AlignColumns(table) {
		p.addRow(ResourceRow{Object: owner, Pod: pods[i].Name}, text.Join(text.NewPadding(indent), line))
	}
	if hiddenCount := group.Total - len(pods); hiddenCount > 0 {
		p.addDetail(indent, text.Dim, "and "+report.FormatCount(hiddenCount, "more pod"), width)
	}
}
