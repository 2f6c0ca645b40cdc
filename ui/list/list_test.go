package list

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hrtop/keys"
	"hrtop/model"
	"hrtop/model/proptest"
)

func newRelease(name string, severity model.Severity, cause string) *model.Release {
	r := &model.Release{
		ID:          model.ID{Key: model.Key{Namespace: "ns", Name: name}},
		HelmRelease: &model.HelmRelease{},
		Visibility:  model.Visibility{State: model.Listed},
	}
	if severity > model.SeverityNone {
		r.Findings = []model.Finding{{Code: model.ActionFailed, Severity: severity, Label: "failed"}}
		if cause != "" {
			r.Findings[0].Cause = model.Ref{Kind: model.KindGitRepository, Namespace: "ns", Name: cause}
		}
	}
	return r
}

func (m *Model) renderText() string {
	var out strings.Builder
	for _, line := range m.View(100, time.Time{}) {
		out.WriteString(line.String() + "\n")
	}
	return out.String()
}

func (m *Model) listVisibleIDs() (ids []model.ID) {
	for _, e := range m.entries {
		ids = append(ids, e.listIDs()...)
	}
	return ids
}

func TestApplyChanges_MatchesRebuildAndKeepsSelection(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		m := New()
		all := map[model.ID]*model.Release{}
		m.Resize(6)
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			m.MoveCursor(rapid.IntRange(-3, 3).Draw(t, "move"))
			before := m.Selected()
			r := newRelease(
				rapid.StringMatching("[abc]{2}").Draw(t, "name"),
				model.Severity(rapid.IntRange(0, 3).Draw(t, "severity")),
				rapid.SampledFrom([]string{"", "git"}).Draw(t, "cause"),
			)
			r.HelmRelease.Meta.CreationTimestamp = time.Unix(rapid.Int64Range(0, 3).Draw(t, "changed"), 0)
			if rapid.IntRange(0, 4).Draw(t, "remove") == 0 {
				delete(all, r.ID)
				m.ApplyChanges(nil, []model.ID{r.ID})
			} else {
				all[r.ID] = r
				m.ApplyChanges([]*model.Release{r}, nil)
			}
			if before != nil && slices.Contains(m.listVisibleIDs(), before.ID) &&
				!slices.Contains(m.ListTargets(), before.ID) {
				t.Fatalf("the selection changed from %s to %v", before.ID, m.ListTargets())
			}
			m.SetFilter(rapid.SampledFrom([]string{"", "a", "ab", "failed"}).Draw(t, "query"))

			if rapid.Bool().Draw(t, "sort") {
				m.CycleOrder()
			}

			rebuiltList := New()
			rebuiltList.order = m.order
			rebuiltList.ApplyChanges(slices.Collect(maps.Values(all)), nil)
			rebuiltList.SetFilter(m.query)
			if !slices.Equal(m.listVisibleIDs(), rebuiltList.listVisibleIDs()) || m.Counts() != rebuiltList.Counts() {
				t.Fatalf(
					"rows and counts are %v %v, expected %v %v",
					m.listVisibleIDs(),
					m.Counts(),
					rebuiltList.listVisibleIDs(),
					rebuiltList.Counts(),
				)
			}
		}
	})
}

func TestExpandGroup_ExpandsReleasesWithOneCause(t *testing.T) {
	m := New()
	m.Resize(50)
	for i := range 40 {
		m.ApplyChanges([]*model.Release{newRelease(fmt.Sprint("app-", i), model.Critical, "apps")}, nil)
	}
	if !strings.Contains(m.renderText(), "40 releases are held up by GitRepository ns/apps") ||
		strings.Contains(m.renderText(), "app-1") ||
		len(m.ListTargets()) != 40 {
		t.Fatalf("expected one collapsed row with 40 targets:\n%s", m.renderText())
	}
	if !m.ExpandGroup() || !strings.Contains(m.renderText(), "app-39") || len(m.ListTargets()) != 1 {
		t.Errorf("expected an expanded group with 1 target:\n%s", m.renderText())
	}
}

func TestLayoutColumns_DropsOptionalColumnsForNames(t *testing.T) {
	for _, testCase := range []struct {
		name   string
		width  int
		source bool
	}{
		{"api", 80, true},
		{"kube-prometheus-stack-for-tenants", 80, false},
		{"kube-prometheus-stack-for-tenants", 120, true},
	} {
		m := New()
		fixture := newRelease(testCase.name, model.SeverityNone, "")
		fixture.Chain = model.SourceChain{{Ref: model.Ref{Kind: "HelmRepository", Key: model.Key{Name: "charts"}}}}
		m.Resize(10)
		m.ApplyChanges([]*model.Release{fixture}, nil)
		view := m.View(testCase.width, time.Time{})
		heading := view[0].String()
		row := view[1].String()
		if !strings.Contains(row, "ns/"+testCase.name) || strings.Contains(heading, "SOURCE") != testCase.source ||
			strings.Contains(heading, "PODS") {
			t.Errorf("unexpected columns at width %d:\n%s\n%s", testCase.width, heading, row)
		}
	}
}

func TestLayoutColumns_ShrinksStorageBeforeFinding(t *testing.T) {
	for width, expected := range map[int]string{
		100: "monitoring/kube-prometheus-stack no rollback target New ≠ v12 pending-upgrade",
		76:  "mon…/kube-prometheus-stack no rollback target New ≠ v12 pending",
		75:  "monitoring/kube-prometheus-stack no rollback target New ≠ v12",
	} {
		m := New()
		fixture := newRelease("kube-prometheus-stack", model.Critical, "")
		fixture.ID.Namespace = "monitoring"
		fixture.Findings[0].Label = "no rollback target"
		fixture.Records = []model.Record{{Revision: 12, Label: model.PendingUpgrade}}
		m.Resize(10)
		m.ApplyChanges([]*model.Release{fixture}, nil)
		if heading := m.View(width, time.Time{})[0].String(); !strings.Contains(heading, "CONTROLLER   HELM") {
			t.Errorf("unexpected header at width %d: %q", width, heading)
		}
		if row := strings.Join(strings.Fields(m.View(width, time.Time{})[1].String()), " "); row != "›✖ "+expected {
			t.Errorf("unexpected row at width %d: %s", width, row)
		}
	}
}

func TestListTargets_IncludesFilteredMarks(t *testing.T) {
	m := New()
	m.Resize(10)
	m.ApplyChanges(
		[]*model.Release{newRelease("api", model.SeverityNone, ""), newRelease("web", model.SeverityNone, "")}, nil,
	)
	m.HandleMovement(keys.Top)
	m.ToggleMark()
	m.SetFilter("web")
	m.ToggleMark()
	if actual := fmt.Sprint(m.ListTargets()); actual != "[ns/api ns/web]" {
		t.Errorf("unexpected result %s", actual)
	}
}

func TestApplyChanges_SortsLargeBatchWithoutDuplicates(t *testing.T) {
	buildReleases := func(severity func(int) model.Severity) (releases []*model.Release) {
		for i := range 3 * insertLimit {
			releases = append(releases, newRelease(fmt.Sprintf("app-%03d", i), severity(i), ""))
		}
		return releases
	}
	changedReleases := buildReleases(func(i int) model.Severity { return model.Severity(i % 4) })
	m, rebuiltList := New(), New()
	m.ApplyChanges(buildReleases(func(int) model.Severity { return model.SeverityNone }), nil)
	m.ApplyChanges(changedReleases, nil)
	for _, r := range changedReleases {
		rebuiltList.ApplyChanges([]*model.Release{r}, nil)
	}
	if !slices.Equal(m.listVisibleIDs(), rebuiltList.listVisibleIDs()) ||
		len(m.listVisibleIDs()) != len(changedReleases) {
		t.Errorf("rows are %v, expected %v", m.listVisibleIDs(), rebuiltList.listVisibleIDs())
	}
}

func TestListBlockedReleases_StaysWithinCluster(t *testing.T) {
	var releases []*model.Release
	for _, contextName := range []string{"prod", "staging"} {
		for _, name := range []string{"api", "web"} {
			release := newRelease(name, model.Critical, "apps")
			release.ID.Context = contextName
			releases = append(releases, release)
		}
	}
	m := New()
	m.ApplyChanges(releases, nil)
	if actual := m.ListBlockedReleases(releases[0]); !slices.Equal(actual, []model.ID{releases[1].ID}) {
		t.Errorf("ListBlocked() = %#v, expected only web in prod", actual)
	}
}

func TestReplaceReleases_RemovesOmittedRows(t *testing.T) {
	m := New()
	m.ApplyChanges(
		[]*model.Release{newRelease("api", model.SeverityNone, ""), newRelease("web", model.SeverityNone, "")}, nil,
	)
	m.MarkAll()
	m.ReplaceReleases([]*model.Release{
		newRelease("db", model.SeverityNone, ""), newRelease("web", model.SeverityNone, ""),
	})
	if actual := fmt.Sprint(m.listVisibleIDs(), m.ListTargets()); actual != "[ns/db ns/web] [ns/web]" {
		t.Errorf("rows and marks are %s, expected [ns/db ns/web] [ns/web]", actual)
	}
}

func TestSelectRelease_ClearsFiltersThatHideIt(t *testing.T) {
	healthy := newRelease("web", model.SeverityNone, "")
	m := New()
	m.ApplyChanges([]*model.Release{newRelease("api", model.Critical, ""), healthy}, nil)
	m.ToggleProblems()
	m.SetFilter("api")
	if modes := m.DescribeModes(); !slices.Equal(modes, []string{"problems only"}) {
		t.Errorf("DescribeModes() = %q, expected problems only", modes)
	}
	if !m.SelectRelease(healthy.ID) || m.Selected() != healthy || len(m.listVisibleIDs()) != 2 {
		t.Errorf("selected %s among %v, expected ns/web among both", m.Selected().ID, m.listVisibleIDs())
	}
	if m.SelectRelease(model.ID{Name: "absent"}) {
		t.Error("SelectRelease() = true for an unknown ID")
	}
}

func TestSetClusters_KeepsOnlyRowsOfKeptContexts(t *testing.T) {
	prod := newRelease("api", model.SeverityNone, "")
	staging := newRelease("web", model.SeverityNone, "")
	prod.ID.Context, staging.ID.Context = "prod", "staging"
	m := New()
	m.Resize(10)
	m.ApplyChanges([]*model.Release{prod, staging}, nil)
	m.MarkAll()
	m.SetStale("prod", true)
	m.SetClusters([]string{"prod", "staging"}, func(contextName string) bool { return contextName == "prod" })
	if !slices.Equal(m.ListTargets(), []model.ID{prod.ID}) || m.FindRelease(staging.ID) != nil {
		t.Errorf("ListTargets() = %v, expected only the release in prod", m.ListTargets())
	}
	if words := strings.Join(strings.Fields(m.renderText()), " "); !strings.Contains(words, "? ns/api prod stale") {
		t.Errorf("view is %q, expected a stale row with its cluster", words)
	}
}
