package plan_test

import (
	"slices"
	"testing"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/model/plan"
)

func TestListDefinitions_HasUniqueCommands(t *testing.T) {
	var commandNames []string
	for _, action := range plan.ListDefinitions() {
		name := action.Command + " --" + action.Flag
		if action.Command == "" || (action.Command != plan.FixCommand && slices.Contains(commandNames, name)) {
			t.Errorf("%s has the missing or duplicate command %q", action.Action, name)
		}
		if action.Flag != "" && !slices.Contains(commandNames, action.Command+" --") {
			t.Errorf("%s is a variant of a command that no earlier action has", action.Action)
		}
		commandNames = append(commandNames, name)
	}
}

func TestMake_RefusesUnknownAction(t *testing.T) {
	p := makePlan(plan.Request{Action: "delete"}, planInput{
		release: modeltest.NewHealthyFixture("api").DiagnoseRelease(),
	})
	if p.IsRunnable() || len(p.Steps) > 0 {
		t.Errorf("unexpected result %+v", p)
	}
}

func TestStep_RequiresWritePermission(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").DiagnoseRelease()
	record := *release.GetNewestRecord()
	source := &model.Source{Kind: model.KindGitRepository, Meta: model.Meta{Name: "charts"}}
	helmRelease := model.Ref{Kind: model.KindHelmRelease, Key: release.ID.Key}
	secret := model.Ref{Kind: model.KindSecret, Key: record.Key()}
	anySecret := model.Ref{Kind: model.KindSecret, Namespace: release.Storage.Namespace}
	for _, test := range []struct {
		step              plan.Step
		object            model.Ref
		verb              string
		triggersReconcile bool
	}{
		{plan.SetSuspended{}, helmRelease, "patch", false},
		{plan.ClearSuspended{}, helmRelease, "patch", true},
		{plan.RequestReconcile{}, helmRelease, "patch", true},
		{plan.FetchSource{Link: model.SourceLink{Ref: source.Ref()}}, source.Ref(), "patch", true},
		{
			plan.ApplyKustomization{Kustomization: &model.ParentKustomization{}, RequestsReconcile: true},
			model.Ref{Kind: model.KindKustomization},
			"patch", true,
		},
		{plan.MarkFailed{Record: record}, secret, "patch", false},
		{plan.CopyRecord{Record: record}, anySecret, "create", false},
		{plan.DeleteRecord{Record: record}, secret, "delete", false},
		{plan.HelmRollback{}, anySecret, "update", false},
	} {
		actual := test.step.GetPermission(release)
		if actual.Object != test.object || !slices.Contains(actual.Verbs, test.verb) ||
			plan.TriggersReconcile(test.step) != test.triggersReconcile {
			t.Errorf("%s: permission = %+v, triggersReconcile = %v",
				test.step, actual, plan.TriggersReconcile(test.step))
		}
	}
}
