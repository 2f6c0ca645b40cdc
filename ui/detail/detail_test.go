package detail

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"helm.sh/helm/v3/pkg/release"

	"hrtop/keys"
	"hrtop/kube/inspect"
	"hrtop/kube/inspect/inspecttest"
	"hrtop/model"
)

// buildSecrets returns the secrets of a revision. Each contains "planted" and the revision number.
func buildSecrets(revision int) (inlineSecret, referencedSecret, renderedSecret string) {
	return fmt.Sprint(
			"inline-planted-",
			revision,
		), fmt.Sprint(
			"source-planted-",
			revision,
		), fmt.Sprint(
			"render-planted-",
			revision,
		)
}

func encodeBase64(plain string) string { return base64.StdEncoding.EncodeToString([]byte(plain)) }

// quoteSecrets returns a message that contains a revision's secrets, in plain text and in base64.
func quoteSecrets(revision int) string {
	a, b, c := buildSecrets(revision)
	return strings.Join([]string{"saw", a, b, c, encodeBase64(a), encodeBase64(b), encodeBase64(c)}, " ")
}

func buildEventYAML(name, message string) string {
	return fmt.Sprintf(`{kind: Event, metadata: {name: %s}, involvedObject: {kind: HelmRelease, name: app},
reason: UpgradeFailed, message: %q}`, name, message)
}

func newFixture(t *testing.T) (*inspecttest.Cluster, *model.Release) {
	cluster := inspecttest.New(t, buildEventYAML("one", quoteSecrets(2)))
	var records []model.Record
	for revision := 3; revision > 0; revision-- {
		inlineSecret, referencedSecret, renderedSecret := buildSecrets(revision)
		manifest := fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  a: %s\n---\n"+
			"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  note: %s\n",
			encodeBase64(renderedSecret), quoteSecrets(revision))
		rec := cluster.PutRecord(
			revision,
			model.Superseded,
			fmt.Sprintf("{password: %s, db: {login: %s}, replicas: %d}", inlineSecret, referencedSecret, revision),
			release.Release{
				Manifest: manifest,
				Info:     &release.Info{Description: quoteSecrets(revision), Notes: quoteSecrets(revision) + "\x1b[2J"},
				Hooks:    []*release.Hook{{Kind: "Job", Name: "migrate", Manifest: "args: " + quoteSecrets(revision)}},
			},
		)
		rec.Summary = inspect.New(cluster).ReadSummary(t.Context(), rec)
		records = append(records, rec)
	}
	inlineSecret, referencedSecret, _ := buildSecrets(4)
	cluster.PutSecret("db", "values.yaml", "db: {login: "+referencedSecret+"}")
	app := cluster.PutRelease(
		fmt.Sprintf(`  annotations: {kubectl.kubernetes.io/last-applied-configuration: long-gone-planted}
spec: {values: {password: %s, replicas: 3}, valuesFrom: [{kind: Secret, name: db}]}
status: {conditions: [{type: Ready, status: "False", message: %s}]}`, inlineSecret, quoteSecrets(3)),
		records...)
	app.Live = &model.LiveState{
		Revision: 3,
		Objects:  []model.Object{{Health: model.HealthFailed, Message: quoteSecrets(3), RootCause: quoteSecrets(3)}},
	}
	app.Masker = inspect.New(cluster).BuildMasker(t.Context(), app, records)
	return cluster, app
}

// forEachView opens every variant of every tab and calls check.
func (h *harness) forEachView(check func()) {
	for range tabs {
		for range h.state.tab.views {
			check()
			h.pressKeys("o")
		}
		h.pressKeys("\t")
	}
}

func TestModel_MasksSecretsInEveryViewAndCopy(t *testing.T) {
	for _, isReadable := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			cluster, app := newFixture(t)
			if !isReadable {
				cluster.FailReads("Secret", "db", errors.New("forbidden"))
				app.Masker = nil
				app.Masker = inspect.New(cluster).BuildMasker(t.Context(), app, app.Records)
			}
			h := newHarness(t, cluster, app, keys.Open)
			h.Resize(250, 200)
			h.forEachView(func() {
				for _, input := range []string{"c", "[c", "]c"} {
					h.pressKeys(input).assertTextHidden("planted")
					h.assertTextHidden(encodeBase64("e-planted")[:8])
					h.assertTextHidden(encodeBase64("planted")[:8])
					h.assertTextHidden(encodeBase64("-planted")[:8])
					h.assertTextHidden("\x1b")
				}
				if command := h.state.tab.command; command != keys.Logs && command != keys.Chain {
					h.assertTextVisible("hidden")
					h.pressKeys("*").assertTextVisible("planted", "SECRETS SHOWN")
				}
			})
		})
	}
}

func TestView_FitsAnySize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		for _, release := range []*model.Release{app, {Visibility: model.Visibility{State: model.Unreadable}}} {
			h := newHarness(t, cluster, release, keys.Open)
			h.forEachView(func() {
				for _, size := range [][2]int{{1, 1}, {2, 3}, {9, 5}, {80, 24}} {
					h.Resize(size[0], size[1])
					view := h.pressKeys("jwG/a\rn ").View()
					for _, line := range view {
						if len(view) != size[1] || line.Width() > size[0] {
							t.Fatalf("view %s does not fit size %v:\n%s", h.state.getView().name, size, h.renderText())
						}
					}
				}
			})
		}
	})
}

func TestHistoryTab_SelectsRevisionsToCompare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		h := newHarness(t, cluster, app, keys.Open)
		newest, second := h.GetRollbackRevision(), h.pressKeys("j").GetRollbackRevision()
		if newest != 0 || second != 2 {
			t.Errorf("rollback revisions are %d and %d, expected 0 and 2", newest, second)
		}
		h.pressKeys("j k").assertTextVisible("■ v1")
		h.pressKeys("\r").assertTextVisible("v1 superseded → v2 superseded", "- replicas: 1")
		h.pressKeys("]").assertTextVisible("v1 superseded → v3 superseded")
		h.pressKeys("]")
		if h.notice != "There is no newer revision." {
			t.Errorf("unexpected notice %q", h.notice)
		}
	})
}

func TestValuesTab_ShowsOrigins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		h := newHarness(t, cluster, app, keys.Values)
		h.assertTextVisible("replicas: 3 # inline", ") # not in the spec now")
		h.pressKeys("o").assertTextVisible("port: 8080\n")
		h.pressKeys("o").assertTextVisible(") # Secret db")
		h.pressKeys("/port\r").assertTextVisible("no match")
		if !h.NavigateBack() || h.NavigateBack() {
			t.Error("NavigateBack must return true for the search, and then false")
		}
	})
}

func TestModel_ReloadsOnPollAndOnChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		h := newHarness(t, cluster, app, keys.Events)
		cluster.Put(buildEventYAML("two", "something new"))
		time.Sleep(pollInterval)
		h.runUntilIdle(nil)
		h.assertTextVisible("something new")

		readCount := h.pressKeys("v").countReads(cluster, app)
		next := *app
		next.Records = append(
			[]model.Record{cluster.PutRecord(4, model.Deployed, "replicas: 44", release.Release{})},
			app.Records...)
		h.runUntilIdle(h.SetRelease(&next))
		h.assertTextVisible("v4", "replicas: 44")
		if readCount != 0 {
			t.Errorf("an unchanged release caused %d reads, expected 0", readCount)
		}
	})
}

func (h *harness) countReads(cluster *inspecttest.Cluster, release *model.Release) int {
	before := cluster.CountReads()
	h.runUntilIdle(h.SetRelease(release))
	return cluster.CountReads() - before
}

func TestToggleReveal_DiscardsLateResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		h := newHarness(t, cluster, app, keys.Values)
		delayedRead := h.Update(newKeyPress('*'))
		h.pressKeys("*").runUntilIdle(delayedRead)
		h.assertTextHidden("planted")
	})
}

func TestMergeLogs_RemovesDuplicates(t *testing.T) {
	newLine := func(second int64) inspect.LogLine { return inspect.LogLine{Time: time.Unix(second, 0)} }
	actual := mergeLogs(
		[]inspect.LogLine{newLine(1), newLine(3)},
		[]inspect.LogLine{newLine(1), newLine(2), newLine(3)},
	)
	if len(actual) != 3 || actual[1] != newLine(2) {
		t.Errorf("unexpected result %v", actual)
	}
}
