package e2e

import (
	"cmp"
	"fmt"
	"strings"

	"hrtop/e2e/cluster"
)

// changeCondition is a template expression that is false for an app's first revision, and true once .Values.msg or
// .Chart.Version differs.
const changeCondition = `(or (ne .Values.msg "stable") (not (hasPrefix "1.0.0" .Chart.Version)))`

// switchOnChange returns a template that renders after if changeCondition is true, and before otherwise.
func switchOnChange(before, after string) string {
	return "{{ if " + changeCondition + " }}" + after + "{{ else }}" + before + "{{ end }}"
}

func buildChartFiles(documents ...string) map[string]string {
	return map[string]string{"templates/data.yaml": strings.Join(documents, "\n---\n") + "\n"}
}

func formatClaimSpec(size string) string {
	return fmt.Sprintf("{accessModes: [ReadWriteOnce], storageClassName: %s, resources: {requests: {storage: %s }}}",
		cluster.AutoBindStorageClass, size)
}

// formatClaim returns a PersistentVolumeClaim. metadata is the content of a flow mapping.
func formatClaim(metadata string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { %s }\nspec: %s\n",
		metadata, formatClaimSpec("1Gi"))
}

// releaseClaimName is the metadata of the claim that getClaimRef names.
const releaseClaimName = `name: "{{ .Release.Name }}-data"`

func getClaimRef(app cluster.App) cluster.Ref {
	return cluster.Claim.Ref(app.Namespace, app.Name+"-data")
}

// formatLookupClaim returns a claim template that renders only while the claim does not exist, so any upgrade deletes
// the claim.
func formatLookupClaim() string {
	const lookup = `(lookup "v1" "PersistentVolumeClaim" .Release.Namespace (print .Release.Name "-data"))`
	return "{{ if not " + lookup + " }}" + formatClaim(releaseClaimName) + "{{ end }}"
}

// hookAnnotations makes Helm delete and recreate an object at each upgrade: before-hook-creation is the default policy.
const hookAnnotations = `annotations: {helm.sh/hook: "pre-install,pre-upgrade"}`

// ownerNamespaceLabel on a chart's Namespace holds the namespace of the release.
const ownerNamespaceLabel = "example.com/owner-namespace"

// formatNamespace returns the Namespace that getDataNamespaceRef names. metadata is appended to its flow mapping.
func formatNamespace(metadata string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Namespace
metadata: {name: "{{ .Release.Namespace }}-{{ .Release.Name }}", labels: {%s: "{{ .Release.Namespace }}"}, %s}
`, ownerNamespaceLabel, metadata)
}

func getDataNamespaceRef(app cluster.App) cluster.Ref {
	return cluster.Namespace.Ref("", app.Namespace+"-"+app.Name)
}

// statefulSetTemplate describes the StatefulSet that getStatefulSetRef names. Each field may hold template actions.
type statefulSetTemplate struct {
	// Replicas is the whole line, so that it can be omitted.
	Replicas string
	// WhenScaled and WhenDeleted default to Retain, and ClaimSize to 1Gi.
	WhenScaled, WhenDeleted, ClaimSize string
}

// String returns the template. The image tag depends on changeCondition.
func (s statefulSetTemplate) String() string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: StatefulSet
metadata: {name: "{{ .Release.Name }}-db"}
spec:
  %s
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenScaled: %s, whenDeleted: %s}
  selector: {matchLabels: {app: "{{ .Release.Name }}-db"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}-db"}}
    spec: {containers: [{name: main, image: "registry.example.com/database:%s"}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: %s}]
`, s.Replicas, cmp.Or(s.WhenScaled, "Retain"), cmp.Or(s.WhenDeleted, "Retain"),
		switchOnChange("16", "17"), formatClaimSpec(cmp.Or(s.ClaimSize, "1Gi")))
}

func getStatefulSetRef(app cluster.App) cluster.Ref {
	return cluster.StatefulSet.Ref(app.Namespace, app.Name+"-db")
}

func getReplicaClaimRef(app cluster.App, ordinal int) cluster.Ref {
	return cluster.Claim.Ref(app.Namespace, fmt.Sprintf("data-%s-db-%d", app.Name, ordinal))
}

// formatDeployment returns a Deployment without spec.replicas, whose immutable selector includes track.
func formatDeployment(track string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}-web"}
spec:
  selector: {matchLabels: {app: "{{ .Release.Name }}-web", track: "%[1]s"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}-web", track: "%[1]s"}}
    spec: {containers: [{name: main, image: "registry.example.com/web:%[2]s"}]}
`, track, switchOnChange("1", "2"))
}

func getDeploymentRef(app cluster.App) cluster.Ref {
	return cluster.Deployment.Ref(app.Namespace, app.Name+"-web")
}

// declareNestedRelease publishes the chart of a release with a claim, and returns its HelmRelease for a parent's chart.
func (b *testBed) declareNestedRelease(name string) (nestedApp cluster.App, manifest string) {
	b.t.Helper()
	nestedApp = b.newApp(name)
	nestedApp.SourceName = b.namespace + "-" + name
	nestedApp.ChartFiles = buildChartFiles(formatClaim(releaseClaimName))
	b.requireNoError(b.cluster.ApplySource(b.ctx, nestedApp))
	manifest = b.renderManifest(nestedApp)
	if b.cluster.Flux22 {
		manifest = strings.Replace(manifest, "helm.toolkit.fluxcd.io/v2", "helm.toolkit.fluxcd.io/v2beta2", 1)
	}
	return nestedApp, manifest
}
