package page

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/release"
	"pgregory.net/rapid"

	"hrtop/kube/inspect"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
	"hrtop/model/proptest"
)

func assertContains(t *testing.T, actual string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(actual, substring) {
			t.Errorf("output does not contain %q:\n%s", substring, actual)
		}
	}
}

func readDiff(ctx context.Context, inspector *inspect.Inspector, query inspect.RevisionQuery, width int) (Page, error) {
	pair, err := inspector.ReadRevisionPair(ctx, query)
	if err != nil {
		return Page{}, err
	}
	return FormatRevisionDiff(pair, width)
}

func readManifest(
	ctx context.Context,
	inspector *inspect.Inspector,
	query inspect.RevisionQuery,
	width int,
) (Page, error) {
	revision, err := inspector.ReadRevision(ctx, query)
	if err != nil {
		return Page{}, err
	}
	return FormatManifest(Input{Width: width}, revision)
}

func TestFormatRevisionDiff_DefaultsToLastSuccessfulRevision(t *testing.T) {
	cluster := inspecttest.New(t)
	newRecord := func(n int, status model.Status) model.Record {
		manifest := fmt.Sprintf(
			"apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  login: hunter%d\n",
			n,
		)
		return cluster.PutRecord(n, status, fmt.Sprintf("image: {tag: t%d}", n), release.Release{Manifest: manifest})
	}
	app := cluster.PutRelease("", newRecord(3, model.Failed), newRecord(2, model.Failed), newRecord(1, model.Deployed))
	renderDiff := func(from, width int, isRevealed bool) string {
		query := inspect.RevisionQuery{Release: app, Base: from, Reveal: isRevealed}
		diff, err := readDiff(t.Context(), inspect.New(cluster), query, width)
		if err != nil {
			return err.Error()
		}
		return joinLines(diff.FormatReport(app.ID))
	}
	assertContains(
		t,
		renderDiff(0, 0, false),
		"v1 deployed → v3 failed",
		"web 1.0.1 → web 1.0.3",
		"-   tag: t1\n+   tag: t3",
		"Secret db changed",
		"+   login: (hidden:",
	)
	assertContains(t, renderDiff(2, 160, true), "v2 failed → v3 failed", " │ +   login: hunter3")
	assertContains(t, renderDiff(9, 80, false), "storage has no v9")
}

func TestFormatChain_ExpandsCycleOnce(t *testing.T) {
	app := inspecttest.New(t).PutRelease("spec: {dependsOn: [{name: db}, {name: gone}]}")
	db := &model.Release{
		ID:          model.ID{Key: model.Key{Namespace: "shop", Name: "db"}},
		HelmRelease: &model.HelmRelease{},
		Visibility:  app.Visibility,
	}
	db.HelmRelease.Spec.DependsOn = []model.Dependency{{Key: inspecttest.App}}
	chain := FormatChain(Input{Release: app, Width: 80}, ReleaseLookup{
		FindRelease:    func(key model.Key) *model.Release { return map[model.Key]*model.Release{db.ID.Key: db}[key] },
		ListDependents: func(model.Key) []*model.Release { return nil },
	})
	assertContains(t, chain.FormatPlainText(), "├─ ◌ shop/db  New\n│  └─ ◌ shop/app  New  (cycle)\n└─ ◌ shop/gone")
}

func TestFormatChain_ShowsLoadingReleaseAsUnknown(t *testing.T) {
	app := inspecttest.New(t).PutRelease("spec: {dependsOn: [{name: db}]}")
	db := &model.Release{ID: model.ID{Key: model.Key{Namespace: "shop", Name: "db"}}, HelmRelease: &model.HelmRelease{}}
	chain := FormatChain(Input{Release: app, Width: 80}, ReleaseLookup{
		FindRelease:    func(model.Key) *model.Release { return db },
		ListDependents: func(model.Key) []*model.Release { return nil },
	})
	assertContains(t, chain.FormatPlainText(), "└─ ◌ shop/db  New · loading…")
}

func TestHighlightYAML_PreservesText(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		source := rapid.StringMatching(`[a1 :#|"'\\\n-]{0,40}\n`).Draw(t, "source")
		if actual := joinLines(highlightYAML(source)); actual != source {
			t.Fatalf("unexpected result %q", actual)
		}
	})
}

// buildLargeManifest returns 2 MB of objects whose chart label and image differ for each revision.
func buildLargeManifest(revision int) string {
	var out strings.Builder
	for n := 0; out.Len() < 2<<20; n++ {
		fmt.Fprintf(&out, "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n"+
			"  labels:\n    helm.sh/chart: web-1.0.%d\n  name: web-%d\n"+
			"spec:\n  template:\n    spec:\n      containers:\n"+
			"      - image: registry.example.com/web:%[1]d\n        env:\n", revision, n)
		for i := range 40 {
			fmt.Fprintf(
				&out,
				"        - name: SETTING_%d\n          value: \"https://service-%d.example.com/path\"\n",
				i,
				i,
			)
		}
	}
	return out.String()
}

func BenchmarkOpenTwoMegabytes(b *testing.B) {
	cluster := inspecttest.New(b)
	newRecord := func(n int) model.Record {
		return cluster.PutRecord(
			n,
			model.Deployed,
			"password: planted-password",
			release.Release{Manifest: buildLargeManifest(n)},
		)
	}
	query := inspect.RevisionQuery{Release: cluster.PutRelease("", newRecord(2), newRecord(1))}
	for _, view := range []struct {
		name  string
		read  func(context.Context, *inspect.Inspector, inspect.RevisionQuery, int) (Page, error)
		width int
	}{{"unified diff", readDiff, 80}, {"side by side", readDiff, 200}, {"manifest", readManifest, 80}} {
		b.Run(view.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := view.read(b.Context(), inspect.New(cluster), query, view.width); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
