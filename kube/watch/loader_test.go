package watch_test

import (
	"slices"
	"strings"
	"testing"

	"hrtop/kube/watch"
	"hrtop/model"
)

func countLoadedPayloads(release *model.Release) (count int) {
	for i := range release.Records {
		if release.Records[i].IsReadable() {
			count++
		}
	}
	return count
}

func TestGetReleases_LoadsOnlyRequestedLevel(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "short-history")
	recordCount := len(h.getRelease(watch.DetailFindings).Records)
	if recordCount < 2 {
		t.Fatalf("the fixture has %d records, expected at least 2", recordCount)
	}
	type details struct {
		payloadCount        int
		hasMask, hasObjects bool
	}
	for _, testCase := range []struct {
		level    watch.DetailLevel
		expected details
	}{
		{watch.DetailFindings, details{}},
		{watch.DetailNewest, details{payloadCount: 1, hasMask: true}},
		{watch.DetailRecords, details{payloadCount: recordCount, hasMask: true}},
		{watch.DetailAll, details{payloadCount: recordCount, hasMask: true, hasObjects: true}},
	} {
		release := h.getRelease(testCase.level)
		actual := details{countLoadedPayloads(release), release.Masker != nil, release.Live != nil}
		if actual != testCase.expected {
			t.Errorf("level %d loaded %+v, expected %+v", testCase.level, actual, testCase.expected)
		}
	}
}

func TestGetReleases_LoadsMaskOfFailedRelease(t *testing.T) {
	t.Parallel()
	release := startFixture(t, "failed-template").getRelease(watch.DetailFindings)
	finding := release.Findings[0]
	hasPlaceholder := strings.Contains(finding.Evidence[0], model.PendingPlaceholder)
	if release.Masker == nil || finding.Failure.Kind != model.TemplateError || hasPlaceholder {
		t.Errorf("finding = %+v, expected a template error with its evidence", finding)
	}
}

func TestGetReleases_WaitsForFindingsOfDependency(t *testing.T) {
	t.Parallel()
	finding := startFixture(t, "dependency-blocked").getRelease(watch.DetailFindings).
		GetFinding(model.DependencyBlocked)
	if finding == nil || finding.CauseSeverity <= model.Info {
		t.Errorf("finding = %+v, expected a cause above info", finding)
	}
}

func TestLoader_ReloadsObjectsAfterSpecChange(t *testing.T) {
	t.Parallel()
	h := startFixture(t, "short-history")
	defer h.RetainDetails(watch.DetailObjects, h.id)()
	ref := h.getRelease(watch.DetailObjects).Live.Objects[0].Ref
	h.server.Delete(ref)
	h.patchRelease("spec: {interval: 1h}")
	h.waitForRelease("a missing object", func(release *model.Release) bool {
		return release.Live != nil && slices.ContainsFunc(release.Live.Objects, func(object model.Object) bool {
			return object.Ref == ref && object.Health == model.Missing
		})
	})
}

func TestLoader_RebuildsMaskAfterSourceURLChange(t *testing.T) {
	t.Parallel()
	const password = "kx81-quartz-lantern"
	h := startFixture(t, "git-push")
	defer h.RetainDetails(watch.DetailNewest, h.id)()
	origin := h.getRelease(watch.DetailNewest).Chain.Origin().Ref
	h.server.Patch("flux", origin, "spec: {url: 'https://deploy:"+password+"@git.example.com/charts'}")
	h.waitForRelease("the new URL", func(release *model.Release) bool {
		return strings.Contains(release.Chain.Origin().Source.Spec.URL, password)
	})
	redactedText := h.getRelease(watch.DetailNewest).Redact("refused " + password)
	if strings.Contains(redactedText, password) {
		t.Errorf("Redact() = %q, which contains the password", redactedText)
	}
}
