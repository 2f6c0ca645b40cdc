package rollout_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/modeltest"
	"hrtop/model/rollout"
)

var secondCommit = rollout.Goal{Commit: "2222222"}

func newAppliedFixture() *modeltest.Fixture {
	return newGitFixture(2, modeltest.NewKustomization("apps", 2))
}

func evaluateFixture(fixture *modeltest.Fixture) rollout.Progress {
	return rollout.NewTracker(secondCommit).EvaluateRelease(fixture.DiagnoseRelease(), time.Minute)
}

func TestEvaluate_RequiresPassedVerdict(t *testing.T) {
	deleted := newAppliedFixture().WithDeployment(nil)
	missing := model.Object{Ref: deleted.DeploymentRef(), Health: model.Missing}
	deleted.Live = &model.LiveState{Revision: 1, Objects: []model.Object{missing}}
	for name, test := range map[string]struct {
		fixture  *modeltest.Fixture
		expected rollout.State
	}{
		"healthy": {
			newAppliedFixture().WithDeployment(&model.PodCounts{Ready: 1, Desired: 1}), rollout.Completed,
		},
		"pods not ready": {newAppliedFixture().WithDeployment(&model.PodCounts{Desired: 1}), rollout.InProgress},
		"Ready=False":    {newAppliedFixture().WithWidget(model.HealthFailed, time.Hour), rollout.InProgress},
		"deleted":        {deleted, rollout.Failed},
	} {
		if progress := evaluateFixture(test.fixture); progress.State != test.expected {
			t.Errorf("%s: %+v, expected %d", name, progress, test.expected)
		}
	}
	forbidden := newAppliedFixture().WithDeployment(nil).DiagnoseRelease()
	forbidden.TrackedObjects[0].Visibility = model.Visibility{State: model.Unreadable, Reason: "no permission"}
	if progress := rollout.NewTracker(secondCommit).
		EvaluateRelease(
			forbidden,
			time.Minute,
		); progress.State != rollout.Unknown {
		t.Errorf("without the permission to list: %+v", progress)
	}
}

func TestEvaluate_RejectsObjectThatKustomizationDoesNotUpdate(t *testing.T) {
	for _, policy := range []string{"ssa=IfNotPresent", "ssa=ifnotpresent", "ssa=IGNORE", "reconcile=Disabled"} {
		key, value, _ := strings.Cut(policy, "=")
		labelledFixture, annotatedFixture := newAppliedFixture(), newAppliedFixture()
		labelledFixture.HelmRelease.Meta.Labels["kustomize.toolkit.fluxcd.io/"+key] = value
		if annotations := &annotatedFixture.HelmRelease.Meta.Annotations; key == "ssa" {
			annotations.KustomizeSSA = value
		} else {
			annotations.KustomizeReconcile = value
		}
		child := modeltest.NewKustomization("apps", 2).WithParent("root")
		child.Meta.Labels["kustomize.toolkit.fluxcd.io/"+key] = value
		nestedFixture := newGitFixture(2, child, modeltest.NewKustomization("root", 2))
		for _, fixture := range []*modeltest.Fixture{labelledFixture, annotatedFixture, nestedFixture} {
			progress := evaluateFixture(fixture)
			if progress.State != rollout.Unknown || !strings.Contains(progress.Message, "does not update") {
				t.Errorf("%s: %+v", policy, progress)
			}
		}
	}
	createdFixture := newAppliedFixture()
	createdFixture.HelmRelease.Meta.Annotations.KustomizeSSA = "IfNotPresent"
	createdFixture.HelmRelease.Meta.CreationTimestamp = modeltest.Now.Add(-time.Hour)
	if progress := evaluateFixture(createdFixture); progress.State != rollout.Completed {
		t.Errorf("created by the commit: %+v", progress)
	}
}

func TestEvaluate_WaitsForEverySourceOfOneBranch(t *testing.T) {
	const oldCommit = "@sha1:1111111111111111111111111111111111111111"
	newGitRepository := func(url, branch string) *model.Source {
		source := modeltest.NewGitRepository(1, 3*time.Hour)
		source.Spec.URL, source.Status.Artifact.Revision = url, branch+oldCommit
		return source
	}
	newExternalArtifact := func(origin string) *model.Source {
		source := modeltest.NewGitRepository(1, 3*time.Hour)
		source.Kind, source.Status.Artifact.Revision = model.KindExternalArtifact, "latest@sha256:abc"
		source.Status.Artifact.Meta.Commit = origin
		return source
	}
	for name, test := range map[string]struct {
		source   *model.Source
		expected rollout.State
	}{
		"full ref name": {
			newGitRepository("https://example.com/team/fleet", "refs/heads/main"), rollout.InProgress,
		},
		"ssh":                {newGitRepository("ssh://git@Example.com:22/team/fleet.git", "main"), rollout.InProgress},
		"ExternalArtifact":   {newExternalArtifact("main" + oldCommit), rollout.InProgress},
		"no origin revision": {newExternalArtifact(""), rollout.InProgress},
		"another branch":     {newGitRepository("https://example.com/team/fleet", "stable"), rollout.Completed},
		"another repository": {newGitRepository("https://example.com/team/other", "main"), rollout.Completed},
	} {
		test.source.Meta.Name = "second"
		child := modeltest.NewKustomization("apps", 1).WithParent("root")
		child.Spec.SourceRef, child.Status.LastAppliedRevision = test.source.Ref(), test.source.Status.Artifact.Revision
		root := modeltest.NewGitRepository(2, 2*time.Hour)
		root.Spec.URL = "https://example.com/team/fleet"
		fixture := modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").
			WithGitSource(root, child, modeltest.NewKustomization("root", 2))
		fixture.RelatedObjects = append(fixture.RelatedObjects, diagnose.Object{Source: test.source})
		if progress := evaluateFixture(fixture); progress.State != test.expected {
			t.Errorf("%s: %+v, expected %d", name, progress, test.expected)
		}
	}
}

func TestEvaluate_WaitsForKustomizationOfValues(t *testing.T) {
	for commit, expected := range map[int]rollout.State{1: rollout.InProgress, 2: rollout.Completed} {
		tracker := rollout.NewTracker(secondCommit)
		tracker.SetInputKustomizations(
			newGitFixture(2, modeltest.NewKustomization("config", commit)).DiagnoseRelease().ParentKustomizations,
		)
		progress := tracker.EvaluateRelease(newAppliedFixture().DiagnoseRelease(), time.Minute)
		if progress.State != expected {
			t.Errorf("with commit %d applied: %+v, expected %d", commit, progress, expected)
		}
	}
}

func TestEvaluate_ComparesChartWhoseVersionDidNotChange(t *testing.T) {
	fixture := newAppliedFixture()
	chart := fixture.RelatedObjects[1].Source
	chart.Spec.SourceRef = model.Ref{Kind: model.KindGitRepository, Name: "fleet"}
	chart.Status.SourceRevision = modeltest.FormatRevision(2)
	fixture.HelmRelease.Spec.Chart.Spec = chart.Spec
	diagnosedRelease := fixture.DiagnoseRelease()
	for expected, comparison := range map[rollout.State]rollout.ChartComparison{
		rollout.Completed: {},
		rollout.Failed:    {ChangedFile: "chart/templates/app.yaml"},
		rollout.Unknown:   {Err: errors.New("forbidden")},
	} {
		tracker := rollout.NewTracker(secondCommit)
		if progress := tracker.EvaluateRelease(diagnosedRelease, time.Minute); !progress.NeedsChartComparison {
			t.Fatalf("no comparison was requested: %+v", progress)
		}
		tracker.RecordChartComparison(diagnosedRelease, comparison)
		if progress := tracker.EvaluateRelease(diagnosedRelease, time.Minute); progress.State != expected {
			t.Errorf("%+v: %+v, expected %d", comparison, progress, expected)
		}
	}
}

// buildArchive omits the files whose content is "".
func buildArchive(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var buffer bytes.Buffer
	compressor := gzip.NewWriter(&buffer)
	writer := tar.NewWriter(compressor)
	var err error
	for name, content := range files {
		if content != "" {
			headerErr := writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
			_, writeErr := writer.Write([]byte(content))
			err = errors.Join(err, headerErr, writeErr)
		}
	}
	if err := errors.Join(err, writer.Close(), compressor.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func TestFindChangedChartFile_NamesFileThatDiffers(t *testing.T) {
	const metadata = "name: app\ndependencies: [{name: lib, repository: 'file://../lib'}]\n"
	repository := map[string]string{
		"charts/app/Chart.yaml": "# comment\n" + metadata, "charts/app/.helmignore": "ci/",
		"charts/app/templates/a.yaml": "a",
		"charts/app/values.yaml":      "a: 1", "charts/lib/Chart.yaml": "name: lib", "charts/lib/templates/_b.tpl": "b",
		"env/prod.yaml": "b: 2",
	}
	packaged := buildArchive(t, map[string]string{
		"app/Chart.yaml": metadata, "app/.helmignore": "ci/", "app/templates/a.yaml": "a",
		"app/values.yaml":           "{b: 2, a: 1}",
		"app/charts/lib/Chart.yaml": "name: lib", "app/charts/lib/templates/_b.tpl": "b",
	})
	spec := model.SourceSpec{Chart: "./charts/app", ValuesFiles: []string{"./charts/app/values.yaml", "env/prod.yaml"}}
	for _, test := range []struct {
		path, content string
		isChange      bool
	}{
		{"README.md", "text", false},
		{"charts/app/ci/values.yaml", "ignored", false},
		{"charts/app/templates/a.yaml", "edited", true},
		{"charts/app/templates/a.yaml", "", true},
		{"charts/app/templates/new.yaml", "added", true},
		{"charts/app/Chart.yaml", metadata + "appVersion: v2", true},
		{"charts/lib/templates/_b.tpl", "edited", true},
		{"env/prod.yaml", "b: 3", true},
	} {
		editedFiles := maps.Clone(repository)
		editedFiles[test.path] = test.content
		changed, err := rollout.FindChangedChartFile(buildArchive(t, editedFiles), packaged, spec)
		if err != nil || (changed != "") != test.isChange || (test.isChange && !strings.Contains(changed, test.path)) {
			t.Errorf("%s = %q: got %q, %v", test.path, test.content, changed, err)
		}
	}
	if _, err := rollout.FindChangedChartFile([]byte("not gzip"), packaged, spec); err == nil {
		t.Error("a damaged artifact returned no error")
	}
}
