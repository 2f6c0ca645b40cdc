package report_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/modeltest"
	"hrtop/ui/report"
)

func assertJSONEqual(t *testing.T, actual []byte, expected string) {
	t.Helper()
	var actualTree, expectedTree any
	requireNoError(t, json.Unmarshal(actual, &actualTree))
	requireNoError(t, json.Unmarshal([]byte(expected), &expectedTree))
	if !reflect.DeepEqual(actualTree, expectedTree) {
		t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestCheckJSON_KeepsPublicNames(t *testing.T) {
	check := newCheck(newLockedRelease("db"), mutateRelease(newBlockedRelease("api", "db"), func(r *model.Release) {
		r.HelmRelease.Spec.Suspend = true
		r.HelmRelease.Status.Conditions = nil
		r.Records = nil
		r.Visibility.State = model.Unreadable
		r.Storage = model.Key{Namespace: "helm", Name: "shop-api"}
	}), mutateRelease(newHealthyRelease("web"), func(r *model.Release) { r.HelmRelease = nil }))
	check.Time = modeltest.Now.Add(time.Millisecond).In(time.FixedZone("", 3600))
	check.UnverifiedChecks = []string{"no secrets"}
	var out bytes.Buffer
	requireNoError(t, check.WriteJSON(&out))
	// TestCheckJSON_ListsChecks covers the two fields that are removed here.
	strippedJSON := regexp.MustCompile(`(?s),\s+"verdict": "\w+",\s+"checks": \[.*?\]`).ReplaceAll(out.Bytes(), nil)
	assertJSONEqual(
		t,
		strippedJSON,
		`{"context": "prod", "time": "2027-01-03T12:00:00Z", "gaps": ["no secrets"], "releases": [
{"namespace": "shop", "name": "db", "release": "db", "storageNamespace": "shop", "context": "",
 "chart": "app", "chartVersion": "1.0.0", "appVersion": "", "managed": true, "ready": true, "suspended": false,
 "statusRevision": 1, "storageRevision": 2, "storageStatus": "pending-upgrade", "storage": "seen", "findings": [
  {"code": "locked", "severity": "critical", "summary": "It is locked.",
   "evidence": ["v2 is pending."], "outlook": "Flux waits.",
   "remedy": "unlock and resume: Unlock it.", "action": "unlock and resume", "edit": ["spec:", "  timeout: 10m"]}]},
{"namespace": "shop", "name": "api", "release": "shop-api", "storageNamespace": "helm", "context": "",
 "chart": "app", "chartVersion": "1.0.0", "appVersion": "", "managed": true, "ready": false, "suspended": true,
 "statusRevision": 1, "storageRevision": 0, "storage": "unreadable", "findings": [
  {"code": "dependency-blocked", "severity": "warning", "summary": "It waits for db.",
   "evidence": [], "remedy": "Repair that.",
   "cause": {"kind": "HelmRelease", "namespace": "shop", "name": "db"}}]},
{"namespace": "shop", "name": "web", "release": "web", "storageNamespace": "shop", "context": "",
 "chart": "app", "chartVersion": "1.0.0", "appVersion": "", "managed": false, "ready": false, "suspended": false,
 "statusRevision": 0, "storageRevision": 1, "storageStatus": "deployed", "storage": "seen", "findings": []}]}`,
	)
}

func TestCheckJSON_ListsChecks(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").WithChartVersion("1.0.0").
		WithDeployment(&model.PodCounts{Desired: 1}).DiagnoseRelease()
	release.Chain[0].Visibility = model.Visibility{State: model.Unreadable, Reason: "forbidden"}
	var out bytes.Buffer
	requireNoError(t, newCheck(release).WriteJSON(&out))
	var document struct {
		Releases []struct{ Verdict, Checks json.RawMessage }
	}
	requireNoError(t, json.Unmarshal(out.Bytes(), &document))
	assertJSONEqual(t, document.Releases[0].Verdict, `"skipped"`)
	assertJSONEqual(t, document.Releases[0].Checks, `[
{"name": "spec", "state": "skipped", "optional": true, "reason": "no Kustomization applies the release"},
{"name": "source", "state": "skipped", "reason": "forbidden"},
{"name": "values", "state": "passed"}, {"name": "release", "state": "passed"}, {"name": "storage", "state": "passed"},
{"name": "drift", "state": "skipped", "optional": true, "reason": "not read: requires a release name or --deep"},
{"name": "workloads", "state": "skipped", "pending": true, "reason": "Deployment shop/api has 0 of 1 pods ready"},
{"name": "resources", "state": "passed"}]`)
}

func TestCheckJSON_EncodesEmptyLists(t *testing.T) {
	var out bytes.Buffer
	requireNoError(t, newCheck().WriteJSON(&out))
	assertJSONEqual(t, out.Bytes(), `{"context": "prod", "time": "2027-01-03T12:00:00Z", "gaps": [], "releases": []}`)
}

type fakeMasker string

func (h fakeMasker) MaskText(text string) string {
	return strings.ReplaceAll(text, string(h), "(hidden)")
}
func (h fakeMasker) MaskFailure(text, _ string) string { return h.MaskText(text) }

func TestHistoryJSON_ListsDifferencesAndMasksDescriptions(t *testing.T) {
	release := mutateRelease(newLockedRelease("db"), func(r *model.Release) {
		r.Masker = fakeMasker("hunter2")
		r.Records[0].Summary.Description = "login hunter2 failed"
		r.Records[0].Summary.AppVersion = "9"
		r.Records[1].Summary.ChartVersion = "0.9.0"
	})
	var out bytes.Buffer
	requireNoError(t, report.WriteHistoryJSON(&out, release))
	var actual struct{ Revisions json.RawMessage }
	requireNoError(t, json.Unmarshal(out.Bytes(), &actual))
	assertJSONEqual(t, actual.Revisions, `[
{"revision": 2, "differs": ["presence"], "controller": null,
 "storage": {"status": "pending-upgrade", "chart": "app", "chartVersion": "1.0.0",
 "appVersion": "9", "time": "2027-01-03T04:00:00Z", "writer": "helm", "description": "login (hidden) failed"}},
{"revision": 1, "differs": ["chart"], "controller": {"status": "deployed", "chart": "app", "chartVersion": "1.0.0"},
 "storage": {"status": "deployed", "chart": "app", "chartVersion": "0.9.0",
 "time": "2027-01-02T12:00:00Z", "writer": "helm-controller"}}]`)
}

func TestHistoryJSON_EscapesControlCharacters(t *testing.T) {
	var out bytes.Buffer
	requireNoError(t, report.WriteHistoryJSON(&out, newQuotingRelease(unsafeText)))
	var decoded []string
	for decoder := json.NewDecoder(&out); ; {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		if value, ok := token.(string); ok {
			decoded = append(decoded, value)
		}
	}
	assertNoControlCharacters(t, strings.Join(decoded, " "))
}
