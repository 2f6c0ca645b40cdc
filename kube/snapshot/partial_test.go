package snapshot_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
)

// newTimestampObject returns an object whose only effect is to set the time of a file.
func newTimestampObject(timestamp time.Time) (object unstructured.Unstructured) {
	object.SetAPIVersion("v1")
	object.SetKind("Namespace")
	object.SetName("clock")
	object.SetCreationTimestamp(metav1.NewTime(timestamp))
	return object
}

func readIncident(t *testing.T, name string) []unstructured.Unstructured {
	return readObjects(t, "../../testdata/incidents/"+name+".json")
}

func isRecord(object unstructured.Unstructured) bool {
	return strings.HasPrefix(object.GetName(), kube.RecordPrefix)
}

func listCriticalReleases(session *watch.Session) (criticalReleases []string) {
	for _, release := range session.ListReleases() {
		if release.GetSeverity() == model.Critical {
			criticalReleases = append(criticalReleases, release.ID.String())
		}
	}
	return criticalReleases
}

func TestRead_OmittedObjectIsNeverCritical(t *testing.T) {
	allObjects := readObjects(t, "demo.json")
	for _, namespace := range []string{"web", "orders", "identity"} {
		objects := slices.DeleteFunc(slices.Clone(allObjects), func(object unstructured.Unstructured) bool {
			return object.GetNamespace() != namespace && object.GetNamespace() != "flux-system"
		})
		// The time must stay the same when the newest object is removed.
		timestampObject := newTimestampObject(referenceTime)
		before := listCriticalReleases(
			diagnoseData(t, encodeJSONList(t, append(slices.Clone(objects), timestampObject))),
		)
		for i, object := range objects {
			objectWithoutStatus := *object.DeepCopy()
			delete(objectWithoutStatus.Object, "status")
			variants := [][]unstructured.Unstructured{{timestampObject}, {timestampObject, objectWithoutStatus}}
			for _, replacements := range variants {
				partialObjects := slices.Concat(objects[:i], objects[i+1:], replacements)
				for _, id := range listCriticalReleases(diagnoseData(t, encodeJSONList(t, partialObjects))) {
					if !slices.Contains(before, id) {
						t.Errorf("without %s %s or its status, %s is critical", object.GetKind(), object.GetName(), id)
					}
				}
			}
		}
	}
}

func TestRead_IgnoresOtherSecretsAsStorage(t *testing.T) {
	objects := slices.DeleteFunc(readObjects(t, "demo.json"), isRecord)
	for _, release := range diagnoseData(t, encodeJSONList(t, objects)).ListReleases() {
		if release.Visibility.State != model.NotIncluded {
			t.Errorf("the storage of %s is %q", release.ID, release.Visibility.State)
		}
	}
}

func TestWrite_PreservesPartialVisibility(t *testing.T) {
	session := diagnoseData(t, encodeJSONList(t, readObjects(t, "demo.json")))
	var snapshotData bytes.Buffer
	requireNoError(t, snapshot.Write(&snapshotData, session))
	actual := formatFindings(diagnoseData(t, snapshotData.Bytes()))
	if actual != formatFindings(session) || !strings.Contains(actual, "messaging/mailer: storage-missing (warning)") {
		t.Errorf("got\n%s", actual)
	}
}

func TestRead_DistinguishesRedactedFromCorrupt(t *testing.T) {
	for _, data := range []map[string]any{
		nil, {"release": ""}, {"release": "***"}, {"release": "REDACTED"},
		{"release": "UkVEQUNURUQ="}, {"release": "eHh4"},
	} {
		objects := readIncident(t, "record-corrupt")
		for _, object := range objects {
			if isRecord(object) {
				object.Object["data"] = data
			}
		}
		findings := diagnoseData(t, encodeJSONList(t, objects)).ListReleases()[0].Findings
		if len(findings) != 1 || findings[0].Label != "payload not included" {
			t.Errorf("%v gives %v", data, findings)
		}
	}
	actual := formatFindings(diagnoseData(t, encodeJSONList(t, readIncident(t, "record-corrupt"))))
	if !strings.Contains(actual, "record-corrupt (critical)") {
		t.Errorf("a record that is corrupt in the cluster gives %s", actual)
	}
}

func TestRead_UsesNewestTimestamp(t *testing.T) {
	recording, err := snapshot.Read(
		bytes.NewReader(encodeJSONList(t, readObjects(t, "demo.json"))),
		referenceTime.AddDate(1, 0, 0),
	)
	requireNoError(t, err)
	if actual := formatFindings(
		diagnoseRecording(t, recording),
	); !strings.Contains(
		actual,
		"ml/recommender: in-progress (info)\n",
	) {
		t.Errorf("got\n%s", actual)
	}
}

func TestRead_ExpiresLeaseOnlyWithinItsList(t *testing.T) {
	objects := readIncident(t, "record-corrupt")
	laterObjects := []unstructured.Unstructured{newTimestampObject(referenceTime.AddDate(0, 0, 1))}
	objects = append(objects, unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "coordination.k8s.io/v1", "kind": model.KindLease,
		"metadata": map[string]any{"namespace": "flux-system", "name": model.LeaderLeaseName},
		"spec":     map[string]any{"renewTime": referenceTime.Format(time.RFC3339)},
	}})
	for data, isDown := range map[string]bool{
		string(encodeJSONList(t, objects)):                                           false,
		string(encodeJSONList(t, objects)) + string(encodeJSONList(t, laterObjects)): false,
		string(encodeJSONList(t, slices.Concat(objects, laterObjects))):              true,
	} {
		recording, err := snapshot.Read(strings.NewReader(data), referenceTime.AddDate(1, 0, 0))
		requireNoError(t, err)
		if actual := formatFindings(
			diagnoseRecording(t, recording),
		); strings.Contains(
			actual,
			string(model.ControllerDown),
		) != isDown {
			t.Errorf("expected controller-down to be %v, got %s", isDown, actual)
		}
	}
}

func TestRead_ReportsMissingStatus(t *testing.T) {
	for text, id := range map[string]string{manifest: "default/api", manifest + "  namespace: web\n": "web/api"} {
		release := diagnoseData(t, []byte("---\n"+text)).ListReleases()[0]
		if release.ID.String() != id || release.Findings[0].Label != "no status" {
			t.Errorf("%s has %v", release.ID, release.Findings)
		}
	}
}

func TestOpen_MergesFiles(t *testing.T) {
	objects := readObjects(t, "demo.json")
	directory := t.TempDir()
	records := filepath.Join(directory, "below", "records.json")
	otherObjectsPath := filepath.Join(directory, "others.YML")
	requireNoError(t, os.Mkdir(filepath.Dir(records), 0o700))
	isNotRecord := func(object unstructured.Unstructured) bool { return !isRecord(object) }
	const kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
	for path, data := range map[string][]byte{
		records:          encodeJSONList(t, slices.DeleteFunc(slices.Clone(objects), isNotRecord)),
		otherObjectsPath: encodeYAMLList(t, slices.DeleteFunc(slices.Clone(objects), isRecord)),

		filepath.Join(directory, "README.md"):          []byte("Notes"),
		filepath.Join(directory, "._others.yaml"):      {0, 5},
		filepath.Join(directory, "kustomization.yaml"): []byte(kustomization),
	} {
		requireNoError(t, os.WriteFile(path, data, 0o600))
	}
	expected := formatFindings(diagnoseData(t, encodeJSONList(t, objects)))
	for _, paths := range [][]string{{directory}, {records, otherObjectsPath}, {otherObjectsPath, directory}} {
		recording, err := snapshot.Open(paths, nil, referenceTime)
		requireNoError(t, err)
		if actual := formatFindings(diagnoseRecording(t, recording)); actual != expected {
			t.Errorf("%v gives\n%swant\n%s", paths, actual, expected)
		}
	}
	_, err := snapshot.Open([]string{otherObjectsPath, "testdata/format-1.json"}, nil, referenceTime)
	if err == nil || !strings.Contains(err.Error(), "alone") {
		t.Errorf("a snapshot beside a dump gives %v", err)
	}
}
