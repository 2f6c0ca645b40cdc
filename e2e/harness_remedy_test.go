package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// collapseWhitespace replaces each run of whitespace with one space, so that matching ignores line wrapping.
func collapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

func findMissingSubstrings(text string, expectedTexts []string) []string {
	text = collapseWhitespace(text)
	return slices.DeleteFunc(
		slices.Clone(expectedTexts),
		func(substring string) bool { return strings.Contains(text, substring) },
	)
}

// assertContains fails the test unless the output contains every string in expectedTexts.
func (r commandResult) assertContains(t *testing.T, expectedTexts ...string) {
	t.Helper()
	if missing := findMissingSubstrings(r.stdout+r.stderr, expectedTexts); len(missing) > 0 {
		t.Errorf("expected %q, but %s", missing, r)
	}
}

// waitForWrappedText is waitForText for text that may wrap, inside or outside a dialog.
func (s *screen) waitForWrappedText(expectedTexts ...string) {
	s.t.Helper()
	requireNoError(s.t, s.WaitUntil(fmt.Sprintf("%q", expectedTexts), func(screen string) bool {
		var dialogText strings.Builder
		for line := range strings.Lines(screen) {
			if parts := strings.Split(line, "│"); len(parts) == 3 {
				dialogText.WriteString(parts[1])
			}
		}
		return len(findMissingSubstrings(screen+dialogText.String(), expectedTexts)) == 0
	}))
}

// confirmPlan waits until the dialog displays expectedTexts, and presses y.
func (s *screen) confirmPlan(expectedTexts ...string) {
	s.t.Helper()
	s.waitForWrappedText(append(expectedTexts, "y confirm")...)
	s.pressKeys("y")
	// Any key before the dialog closes would cancel the confirmation.
	requireNoError(s.t, s.WaitUntil("the dialog to close", func(screen string) bool {
		return !strings.Contains(screen, "y confirm") && !strings.Contains(screen, "╭")
	}))
}

func (s *screen) submitText(text string) {
	s.t.Helper()
	s.TypeText(text)
	s.pressKeys("enter")
}

// auditedHrtop is hrtop behind a proxy that records its requests.
type auditedHrtop struct {
	*hrtop
	proxy *proxy.HTTP
}

func (b *testBed) connectWithAudit() auditedHrtop {
	b.t.Helper()
	p := b.startHTTPProxy()
	return auditedHrtop{b.connectWithAccess(cluster.Access{Server: p.URL()}), p}
}

func (h auditedHrtop) assertNoWrites() {
	h.t.Helper()
	if writes := h.proxy.ListRequests(
		func(r proxy.Request) bool { return proxy.IsWrite(r) && !r.Query.Has("dryRun") },
	); len(
		writes,
	) > 0 {
		h.t.Fatalf("expected no writes, got %v", writes)
	}
}

// listHelmObjectUIDs returns the UIDs of the Helm-managed objects in the test namespace.
func (b *testBed) listHelmObjectUIDs() map[cluster.Ref]types.UID {
	b.t.Helper()
	const selector = "app.kubernetes.io/managed-by=Helm"
	return b.listUIDs(selector, cluster.ConfigMap, cluster.Secret, cluster.Service, cluster.Deployment)
}

func (b *testBed) listUIDs(selector string, kinds ...cluster.Kind) map[cluster.Ref]types.UID {
	b.t.Helper()
	uids := map[cluster.Ref]types.UID{}
	for _, kind := range kinds {
		objects, err := b.cluster.List[cluster.Object](b.ctx, kind, b.namespace, selector)
		b.requireNoError(err)
		for _, object := range objects {
			uids[kind.Ref(b.namespace, object.Name)] = object.UID
		}
	}
	return uids
}

// assertNotRecreated fails the test if an object in before now has a different UID.
func (b *testBed) assertNotRecreated(before map[cluster.Ref]types.UID) {
	b.t.Helper()
	after := b.listHelmObjectUIDs()
	for ref := range maps.Keys(before) {
		if uid, exists := after[ref]; exists && uid != before[ref] {
			b.t.Errorf("%s was recreated", ref)
		}
	}
}

func (b *testBed) getLiveMessage(app cluster.App) string {
	b.t.Helper()
	return b.getObject[cluster.ConfigMapObject](app.ObjectRef(cluster.ConfigMap)).Data["msg"]
}

func (b *testBed) unblockPods(app cluster.App) {
	b.t.Helper()
	b.requireNoError(b.cluster.CompleteRollout(b.ctx, app.ObjectRef(cluster.Deployment)))
}

// suspendAndWait suspends as the flux CLI does, and waits until the controller has observed the generation.
func (b *testBed) suspendAndWait(app cluster.App) {
	b.t.Helper()
	b.requireNoError(b.cluster.Suspend(b.ctx, app.Ref()))
	b.waitForRelease(app, cluster.FluxObject.IsObserved)
}

// unblockHooks makes app's hook Job succeed, on this and every later run.
func (b *testBed) unblockHooks(app cluster.App) {
	b.cluster.SetWorkloadBehaviour(getHookJobRef(app), cluster.Run)
}
