// Package action binds the action keys to the confirmation dialog, for the selection of the current page.
package action

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/clusterstate"
	"hrtop/ui/confirm"
	"hrtop/ui/screen"
)

// Stack is the subset of screen.Stack that a Controller uses.
type Stack interface {
	FindPage() screen.Page
	ClosePage()
	ShowDialog(screen.Dialog) tea.Cmd
}

// ReleaseList is the subset of the overview that the fix key uses.
type ReleaseList interface {
	HasMarks() bool
	// SelectRootCause selects the release that blocks release, and reports whether there is one.
	SelectRootCause(release *model.Release) bool
}

// Controller handles the action keys.
type Controller struct {
	Clusters *clusterstate.Model
	KeyMap   *keys.Map
	Stack    Stack
	List     ReleaseList
	Notice   interface{ ShowMessage(string) }
	History  interface {
		FindLastAttempt(model.ID) *remediation.Attempt
	}
	Switcher interface{ SelectStorageContext(model.ID) tea.Cmd }
}

// ListBindings returns the binding of the fix key, and one for each action that has a key.
func (c *Controller) ListBindings() []screen.Binding {
	bindings := []screen.Binding{{Command: keys.Fix, Run: c.fixSelection, GetDisabledReason: c.getDisabledReason}}
	for _, definition := range plan.ListDefinitions() {
		if definition.Key != "" {
			bindings = append(bindings, screen.Binding{
				Command:           keys.Command(definition.Key),
				Run:               func() tea.Cmd { return c.startAction(definition.Key) },
				GetDisabledReason: c.getDisabledReason,
			})
		}
	}
	return bindings
}

func (c *Controller) getDisabledReason() string {
	ids := c.Stack.FindPage().GetSelection().ListTargets()
	for _, contextName := range c.Clusters.ListFailedContexts() {
		if !c.Clusters.IsMultiCluster() {
			return "Actions wait until the view is live again."
		}
		if slices.ContainsFunc(ids, func(id model.ID) bool { return id.Context == contextName }) {
			return "Actions in " + contextName + " wait until it is live again."
		}
	}
	if len(ids) == 0 {
		return screen.NoSelectionMessage
	}
	return ""
}

func (c *Controller) showConfirmation(ids []model.ID, variants ...confirm.Variant) tea.Cmd {
	dialog, cmd := confirm.New(c.Clusters.Context(), c.Clusters.Set, c.KeyMap, ids, variants)
	return tea.Batch(cmd, c.Stack.ShowDialog(dialog))
}

// startAction offers each action that is bound to command, with the options that apply to the selection.
func (c *Controller) startAction(command string) tea.Cmd {
	selection := c.Stack.FindPage().GetSelection()
	ids := selection.ListTargets()
	var variants []confirm.Variant
	for _, definition := range plan.ListDefinitions() {
		action, options := definition.Action, definition.Options
		if definition.Key != command ||
			(options.Has(plan.OptionRequiresSuspended) && !slices.ContainsFunc(ids, c.isSuspended)) {
			continue
		}
		request := plan.Request{Action: action}
		if options.Has(plan.OptionRevision) {
			request.Revision = selection.Revision
		}
		variants = append(variants, confirm.Variant{Request: request, Hint: definition.Hint})
		if options.Has(plan.OptionForce) {
			request := plan.Request{Action: action, Force: true}
			variants = append(variants, confirm.Variant{Request: request, Hint: "force"})
		}
		if options.Has(plan.OptionOnlyOwn) && len(ids) > 1 {
			request := plan.Request{Action: action, OnlyOwn: true}
			variants = append(variants, confirm.Variant{Request: request, Hint: "only mine"})
		}
	}
	return c.showConfirmation(ids, variants...)
}

func (c *Controller) isSuspended(id model.ID) bool {
	release := c.Clusters.GetCachedRelease(id)
	return release != nil && release.IsSuspended()
}

// fixSelection plans the remedy of the first finding. If there is no remedy, it prompts for a remote release's context
// or selects the root cause.
func (c *Controller) fixSelection() tea.Cmd {
	selection := c.Stack.FindPage().GetSelection()
	ids := selection.ListTargets()
	if len(ids) > 1 {
		if !c.List.HasMarks() && c.List.SelectRootCause(selection.Release) {
			return nil
		}
		// An empty Request selects each release's unattended remedy.
		return c.showConfirmation(ids, confirm.Variant{})
	}
	release := c.Clusters.GetCachedRelease(ids[0])
	if release == nil || len(release.Findings) == 0 {
		c.Notice.ShowMessage("There is nothing to fix.")
		return nil
	}
	remedies := remediation.ListRemedies(release, c.History.FindLastAttempt(release.ID))
	switch finding := release.Findings[0]; {
	case len(remedies) > 0:
		return c.showConfirmation(ids, convertRemedies(remedies)...)
	case finding.Code == model.StorageRemote:
		return c.Switcher.SelectStorageContext(release.ID)
	case c.List.SelectRootCause(release):
		c.Stack.ClosePage()
	default:
		c.Notice.ShowMessage("No key repairs this. " + finding.Remedy.Advice)
	}
	return nil
}

func convertRemedies(remedies []remediation.RemedyOption) []confirm.Variant {
	variants := make([]confirm.Variant, len(remedies))
	for i, remedy := range remedies {
		action := remedy.Request.Action
		variants[i] = confirm.Variant{Request: remedy.Request, Hint: string(action)}
		if remedy.Effect != "" {
			variants[i].TitleSuffix = " to " + remedy.Effect
			variants[i].Hint += variants[i].TitleSuffix
		} else if len(remedies) > 1 {
			variants[i].Hint = plan.GetDefinition(action).Hint
		}
	}
	return variants
}
