package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"hrtop/e2e/cluster"
)

// flattenPayload returns the raw JSON of each payload field. The fields of info have the prefix "info.".
func flattenPayload(t *testing.T, record cluster.Record) map[string]string {
	t.Helper()
	payload, err := record.DecodeJSON()
	requireNoError(t, err)
	var topLevelFields, info map[string]json.RawMessage
	requireNoError(t, json.Unmarshal(payload, &topLevelFields))
	requireNoError(t, json.Unmarshal(topLevelFields["info"], &info))
	fields := map[string]string{}
	for name, value := range topLevelFields {
		fields[name] = string(value)
	}
	delete(fields, "info")
	for name, value := range info {
		fields["info."+name] = string(value)
	}
	return fields
}

func TestUnlock_ChangesOnlyStatusAndDescription(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("helm-just-killed")
	b.requireNoError(
		b.cluster.Patch(
			b.ctx,
			app.RecordRef(2),
			"metadata: {labels: {team: payments}, annotations: {backup.example.com/id: '17'}}",
		),
	)
	archive, err := b.cluster.PackageChart(app.Chart())
	b.requireNoError(err)
	upgrade := []string{
		"upgrade",
		"--namespace",
		b.namespace,
		app.Name,
		archive,
		cluster.Values{Msg: "after"}.FormatFlag(),
		"--force-conflicts",
	}
	if _, err := b.cluster.RunHelm(b.ctx, upgrade...); err == nil ||
		!strings.Contains(err.Error(), "another operation") {
		t.Fatalf("expected Helm to refuse, got %v", err)
	}
	before := b.listRecords(app)

	b.connectAsAdmin().runExpectingExit(0, "unlock", app.Key(), "--yes", "--even-if-running").
		assertContains(
			t,
			"It stays suspended",
		)

	after := b.listRecords(app)
	if len(after) != 2 || after[0].ResourceVersion != before[0].ResourceVersion {
		t.Fatal("another record was modified")
	}
	expected := flattenPayload(t, before[1])
	if expected["apply_method"] == "" {
		t.Fatal("the record has none of Helm 4's fields")
	}
	expected["info.status"] = `"failed"`
	expected["info.description"] = `"Unlocked by hrtop from pending-upgrade"`
	if actual := flattenPayload(t, after[1]); !maps.Equal(actual, expected) {
		t.Errorf("payload:\n got %v\nexpected %v", actual, expected)
	}
	before[1].Labels["status"] = "failed"
	if after[1].UID != before[1].UID || !maps.Equal(after[1].Labels, before[1].Labels) ||
		!maps.Equal(after[1].Annotations, before[1].Annotations) {
		t.Errorf("metadata:\n got %v\nexpected %v", after[1].ObjectMeta, before[1].ObjectMeta)
	}

	if missing := findMissingSubstrings(
		b.runHelm("status", app.Name),
		[]string{"STATUS: failed", "REVISION: 2"},
	); len(
		missing,
	) > 0 {
		t.Errorf("helm status lacks %q", missing)
	}
	b.runHelm(upgrade...)
	if actual := b.getLiveMessage(app); actual != "after" {
		t.Errorf("after helm upgrade the message is %q", actual)
	}
}

func TestQuarantine_CreatesRestorableCopies(t *testing.T) {
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	app.Values.Msg = "second"
	b.deployApp(app)
	b.suspendAndWait(app)
	b.runHelm("uninstall", app.Name, "--keep-history")
	originals := b.listRecords(app)
	history := b.runHelm("history", app.Name)

	b.connectAsAdmin().runExpectingExit(1, "fix", app.Key(), "--yes").
		assertContains(
			t,
			"Set aside",
			"It stays suspended",
		)

	if remaining := b.listRecords(app); len(remaining) > 0 {
		t.Fatalf("%d Helm records remain", len(remaining))
	}
	copies, err := b.cluster.List[cluster.Record](b.ctx, cluster.Secret, b.namespace, "owner=hrtop,name="+app.Name)
	b.requireNoError(err)
	for _, backup := range copies {
		backup.Labels["owner"] = "helm"
		labels, err := json.Marshal(backup.Labels)
		b.requireNoError(err)
		data, err := json.Marshal(backup.Data)
		b.requireNoError(err)
		b.requireNoError(b.cluster.Apply(b.ctx, fmt.Sprintf(`
apiVersion: v1
kind: Secret
type: helm.sh/release.v1
metadata: {namespace: %s, name: %s, labels: %s}
data: %s`, b.namespace, backup.Annotations["hrtop/original-name"], labels, data)))
	}

	restoredRecords := b.listRecords(app)
	if len(restoredRecords) != len(originals) {
		t.Fatalf("restored %d of %d records", len(restoredRecords), len(originals))
	}
	for i, original := range originals {
		if actual := restoredRecords[i]; actual.Name != original.Name ||
			!bytes.Equal(actual.Data.Release, original.Data.Release) ||
			!reflect.DeepEqual(actual.Labels, original.Labels) {
			t.Errorf("restored record %s differs from the original", original.Name)
		}
	}
	if actual := b.runHelm("history", app.Name); actual != history {
		t.Errorf("helm history was\n%s\nand is\n%s", history, actual)
	}
	b.runHelm("rollback", app.Name, "1", "--force-conflicts")
	if actual := b.getLiveMessage(app); actual != "stable" {
		t.Errorf("after helm rollback the message is %q", actual)
	}
}

func TestUnlock_ListsOrphanedObjects(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("locked-by-helm")
	orphan := app.ObjectRef(cluster.Deployment)
	b.connectAsAdmin().runExpectingExit(0, "unlock", app.Key(), "--resume", "--yes").
		assertContains(
			t,
			"owned by no revision: "+orphan.String(),
			"forgets its rollback target",
		)
	b.waitUntilRecovered(app)
	if _, exists := b.listHelmObjectUIDs()[orphan]; !exists {
		t.Errorf("%s was deleted", orphan)
	}
}

func TestUnlock_ListsSkippedInstallHooks(t *testing.T) {
	b := newTestBed(t)
	app := b.newApp("api")
	app.Values.Hook = "post-install"
	b.unblockHooks(app)
	b.deployApp(app)
	hook := cluster.Job.Ref(b.namespace, "api-hook")
	originalUID := b.getObject[cluster.Object](hook).UID
	b.runHelm("uninstall", app.Name, "--keep-history")

	b.connectAsAdmin().runExpectingExit(0, "unlock", app.Key(), "--yes").
		assertContains(
			t,
			"these install hooks do not run: Job api-hook",
		)
	b.waitUntilRecovered(app)
	if b.getObject[cluster.Object](hook).UID != originalUID {
		t.Error("the hook ran again")
	}
}
