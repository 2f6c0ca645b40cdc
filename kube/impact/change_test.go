package impact_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/proptest"
)

const keepPolicy = "annotations: {helm.sh/resource-policy: keep}"

// formatStatefulSet omits spec.replicas if replicas is negative.
func formatStatefulSet(replicas int, retention, metadata string) string {
	spec := "volumeClaimTemplates: [{metadata: {name: data}}], " +
		"persistentVolumeClaimRetentionPolicy: {" + retention + "}"
	if replicas >= 0 {
		spec += fmt.Sprintf(", replicas: %d", replicas)
	}
	return formatObject("StatefulSet", "db", metadata, "spec: {"+spec+"}")
}

var ordinalClaims = formatClaim("data-db-0") + formatClaim("data-db-1") + formatClaim("data-db-2")

func TestAnalyzeChange_FindsDataLoss(t *testing.T) {
	const unsetReplicas = -1
	claim := formatClaim("data")
	keptClaim := formatObject("PersistentVolumeClaim", "data", keepPolicy, "")
	deployment := formatObject("Deployment", "api", "", "")
	database := formatObject("Database", "main", "", "")
	formatSet := func(replicas int) string { return formatStatefulSet(replicas, "whenScaled: Delete", "") }
	deleted := formatStatefulSet(2, "whenDeleted: Delete", "")
	manuallyScaledSet := formatStatefulSet(3, "whenScaled: Delete",
		`managedFields: [{manager: kubectl, subresource: scale, fieldsV1: {"f:spec": {"f:replicas": {}}}}]`)
	child := formatObject("HelmRelease", "child", "", "spec: {}")
	childRecords := formatRecord(t, "child", 1, formatClaim("old")) + formatRecord(t, "child", 2, claim)
	formatKustomization := func(spec string) string {
		const status = "status: {inventory: {entries: [{id: shop_data__PersistentVolumeClaim, v: v1}]}}"
		return formatObject("Kustomization", "apps", "", "spec: {"+spec+"}, "+status)
	}
	crd := formatObject("CustomResourceDefinition", "databases.example.com", "", "")
	for name, test := range map[string]struct {
		live, from, to, hooks string
		options               impact.Change
		expected              string
	}{
		"dropped claim":             {live: claim, from: claim, expected: "data"},
		"dropped claim is absent":   {from: claim},
		"unchanged claim":           {live: claim, from: claim, to: claim},
		"upgrade reads live policy": {live: keptClaim, from: claim},
		"live policy was removed":   {live: claim, from: keptClaim, expected: "data"},
		"uninstall reads the manifest's policy": {
			live: keptClaim, from: claim, to: claim, options: impact.Change{Uninstall: true}, expected: "data",
		},
		"dropped namespace": {
			live: formatObject("Namespace", "team", "", ""), from: formatObject("Namespace", "team", "", ""),
			expected: "team",
		},
		"hook claim":     {live: keptClaim, hooks: keptClaim, expected: "data"},
		"new hook claim": {hooks: claim},
		"hook CRD":       {live: crd, hooks: crd},

		"retained claims": {live: formatSet(3) + ordinalClaims, from: formatSet(3)},
		"whenDeleted":     {live: deleted + ordinalClaims, from: deleted, expected: "data-db-0 data-db-1"},
		"scale down": {
			live: formatSet(3) + ordinalClaims, from: formatSet(3), to: formatSet(2), expected: "data-db-2",
		},
		"scale up": {live: formatSet(2) + ordinalClaims, from: formatSet(2), to: formatSet(3)},
		"replicas removed": {
			live: formatSet(3) + ordinalClaims, from: formatSet(3), to: formatSet(unsetReplicas),
			expected: "data-db-1 data-db-2",
		},
		"live count reset": {
			live: formatSet(3) + ordinalClaims, from: formatSet(1), to: formatSet(1),
			expected: "data-db-1 data-db-2",
		},
		"replicas never set": {
			live: formatSet(3) + ordinalClaims, from: formatSet(unsetReplicas), to: formatSet(unsetReplicas),
		},
		"replaced without replicas": {
			live: formatSet(3) + ordinalClaims, from: formatSet(unsetReplicas), to: formatSet(unsetReplicas),
			options: impact.Change{Replace: true}, expected: "data-db-1 data-db-2",
		},
		"another manager keeps replicas": {
			live: manuallyScaledSet + ordinalClaims, from: formatSet(2), to: formatSet(unsetReplicas),
			options: impact.Change{ServerSide: true},
		},
		"policy only on the live object": {
			live: formatSet(3) + ordinalClaims,
			from: formatStatefulSet(3, "", ""), to: formatStatefulSet(2, "", ""),
			expected: "data-db-2",
		},
		"policy removed with the scale-down": {
			live: formatSet(3) + ordinalClaims, from: formatSet(3), to: formatStatefulSet(1, "", ""),
		},

		"owned Secret": {
			live: deployment + formatObject("Secret", "token", formatOwners("Deployment/api"), ""), from: deployment,
			expected: "token",
		},
		"second owner survives": {
			live: deployment + database +
				formatObject("Secret", "token", formatOwners("Deployment/api", "Database/main"), ""),
			from: deployment,
		},
		"chain of owners": {
			live: database + formatObject("Shard", "a", formatOwners("Database/main"), "") +
				formatObject("PersistentVolumeClaim", "shard-a", formatOwners("Shard/a"), ""),
			from: database, expected: "shard-a",
		},
		"cycle of owners": {
			live: database + formatObject("Shard", "a", formatOwners("Shard/a"), "") +
				formatObject("Secret", "key", formatOwners("Shard/a"), ""),
			from: database,
		},
		"nested release": {
			live: child + childRecords + claim + formatClaim("old"), from: child, expected: "data",
		},
		"suspended nested release": {
			live: formatObject("HelmRelease", "child", "", "spec: {suspend: true}") + childRecords + claim, from: child,
		},
		"pruning Kustomization": {
			live: formatKustomization("prune: true") + claim, from: formatKustomization(""), expected: "data",
		},
		"orphaning Kustomization": {
			live: formatKustomization("prune: true, deletionPolicy: Orphan") + claim, from: formatKustomization(""),
		},
	} {
		t.Run(name, func(t *testing.T) {
			change := test.options
			change.From = parseManifest(test.from)
			change.To = parseManifest(test.to)
			change.Hooks = parseManifest(test.hooks)
			result := impact.New(newFakeCluster(t, test.live)).AnalyzeChange(t.Context(), change)
			if actual := joinNames(result.ListDataLosses()); actual != test.expected || len(result.ReadErrors) > 0 {
				t.Errorf("it loses %q with the read errors %v, expected %q", actual, result.ReadErrors, test.expected)
			}
		})
	}
}

func TestAnalyzeChange_FailsClosedWithoutAccess(t *testing.T) {
	service := formatObject("Service", "api", "", "")
	deployment := formatObject("Deployment", "api", "", "")
	child := formatObject("HelmRelease", "child", "", "spec: {}")
	for name, test := range map[string]struct {
		removedManifest, forbiddenKind, expected string
		hasReadError                             bool
	}{
		"claim":          {formatClaim("data"), "PersistentVolumeClaim", "data", false},
		"workload":       {deployment, "PersistentVolumeClaim", "", true},
		"nested release": {child, "Secret", "", true},
		"Service":        {service, "PersistentVolumeClaim", "", false},
	} {
		cluster := newFakeCluster(t, test.removedManifest)
		cluster.forbiddenKinds = []string{test.forbiddenKind}
		result := impact.New(cluster).
			AnalyzeChange(t.Context(), impact.Change{From: parseManifest(test.removedManifest)})
		if joinNames(result.ListDataLosses()) != test.expected || (len(result.ReadErrors) > 0) != test.hasReadError {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestAnalyzeRemediation_DeletesAdoptedObjects(t *testing.T) {
	existingClaims := formatClaim("adopted") + formatClaim("kept") + formatClaim("old")
	change := impact.Change{
		From: parseManifest(formatClaim("old")),
		To: parseManifest(formatClaim("old"), formatClaim("adopted"), formatClaim("new"),
			formatObject("PersistentVolumeClaim", "kept", keepPolicy, "")),
	}
	result := impact.New(newFakeCluster(t, existingClaims)).AnalyzeRemediation(t.Context(), change, nil)
	if actual := joinNames(result.Deletions); actual != "adopted" {
		t.Errorf("it deletes %q", actual)
	}
}

func TestAnalyzeWorstCase_CoversEveryChange(t *testing.T) {
	lossCount := 0
	proptest.Check(t, func(t *rapid.T) {
		generateManifest := func() (manifest string) {
			retentions := []string{"", "whenScaled: Delete", "whenDeleted: Delete"}
			retention := rapid.SampledFrom(retentions).Draw(t, "retention")
			metadata := rapid.SampledFrom([]string{"", keepPolicy}).Draw(t, "metadata")
			for _, document := range []string{
				formatStatefulSet(rapid.IntRange(-1, 3).Draw(t, "replicas"), retention, metadata),
				formatObject("PersistentVolumeClaim", "data", metadata, ""), formatObject("Deployment", "api", "", ""),
			} {
				if rapid.Bool().Draw(t, "included") {
					manifest += document
				}
			}
			return manifest
		}
		from := generateManifest()
		cluster := newFakeCluster(
			t,
			from,
			ordinalClaims,
			formatObject("Secret", "token", formatOwners("Deployment/api"), ""),
		)
		change := impact.Change{
			From:    parseManifest(from),
			To:      parseManifest(generateManifest()),
			Replace: rapid.Bool().Draw(t, "replace"),
		}
		worstCase := impact.New(cluster).AnalyzeWorstCase(t.Context(), change.From, nil)
		dataLosses := impact.New(cluster).AnalyzeChange(t.Context(), change).ListDataLosses()
		lossCount += len(dataLosses)
		if slices.ContainsFunc(dataLosses, func(loss model.Deletion) bool { return !worstCase.Contains(loss.Ref) }) {
			t.Fatalf(
				"the change loses %q, and the worst case only %q",
				joinNames(dataLosses),
				joinNames(worstCase.Deletions),
			)
		}
	})
	if lossCount == 0 {
		t.Error("no change lost data")
	}
}
