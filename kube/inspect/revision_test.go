package inspect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"

	"hrtop/kube/inspect"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
	"hrtop/model/values"
)

func TestFindRecord_ExplainsMissingRecord(t *testing.T) {
	for _, testCase := range []struct {
		visibility model.Visibility
		revision   int
		expected   string
	}{
		{model.Visibility{State: model.Loading}, 0, "the records are still being read"},
		{model.Visibility{State: model.Unreadable, Reason: "forbidden"}, 0, "the records cannot be seen: forbidden"},
		{model.Visibility{State: model.Listed}, 0, "storage has no record of shop/app"},
		{model.Visibility{State: model.Listed}, 3, "storage has no v3 of shop/app"},
	} {
		app := &model.Release{Storage: inspecttest.App, Visibility: testCase.visibility}
		if _, err := inspect.FindRecord(app, testCase.revision); fmt.Sprint(err) != testCase.expected {
			t.Errorf("FindRecord() returned error %v, expected %q", err, testCase.expected)
		}
	}
}

func TestReadRevisionPair_DefaultsToLastSuccessfulBase(t *testing.T) {
	cluster := inspecttest.New(t)
	var records []model.Record
	for i, status := range []model.Status{model.Failed, model.Failed, model.Deployed, model.Superseded} {
		records = append(records, cluster.PutRecord(4-i, status, "", release.Release{}))
	}
	app := cluster.PutRelease("", records...)
	// Each key holds RevisionQuery.Base and RevisionQuery.Revision.
	for requestedRevisions, expected := range map[[2]int][2]int{{0, 0}: {2, 4}, {3, 0}: {3, 4}, {0, 2}: {1, 2}} {
		query := inspect.RevisionQuery{Release: app, Base: requestedRevisions[0], Revision: requestedRevisions[1]}
		pair, err := inspect.New(cluster).ReadRevisionPair(t.Context(), query)
		if actual := [2]int{pair.From.Revision, pair.To.Revision}; err != nil || actual != expected {
			t.Errorf("query %v returned revisions %v and error %v, expected %v",
				requestedRevisions, actual, err, expected)
		}
	}
	query := inspect.RevisionQuery{Release: app, Revision: 1}
	if _, err := inspect.New(cluster).ReadRevisionPair(t.Context(), query); err == nil {
		t.Error("ReadRevisionPair() returned no error for the first revision")
	}
}

func TestRevisionQuery_MasksSecretsUnlessRevealed(t *testing.T) {
	const password = "Autumn-harbour-2026"
	cluster := inspecttest.New(t)
	storedRecord := cluster.PutRecord(1, model.Deployed, "password: "+password, release.Release{})
	app := cluster.PutRelease("spec: {values: {password: "+password+"}}\n"+
		`status: {conditions: [{type: Ready, status: "False", message: rejected `+password+`}]}`, storedRecord)
	inspector := inspect.New(cluster)
	target := inspect.Target{Inspector: inspector, Release: app}
	for _, reveal := range []bool{false, true} {
		query := inspect.RevisionQuery{Release: app, Reveal: reveal}
		object, objectErr := inspector.ReadMaskedObject(t.Context(), query)
		revision, revisionErr := inspector.ReadRevision(t.Context(), query)
		pair, pairErr := inspect.ReadDeployedPair(t.Context(), target, target, reveal)
		if err := errors.Join(objectErr, revisionErr, pairErr); err != nil {
			t.Fatal(err)
		}
		for name, tree := range map[string]values.Tree{
			"object":   object,
			"revision": revision.Masker.MaskValues(revision.Values()),
			"pair":     pair.Masker.MaskValues(pair.From.Values),
		} {
			if strings.Contains(fmt.Sprint(tree), password) != reveal {
				t.Errorf("%s with Reveal = %t is %v", name, reveal, tree)
			}
		}
	}
}
