package e2e

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hrtop/e2e/cluster"
)

// stagedRelease is one HelmRelease that the action selects.
type stagedRelease struct {
	cluster.App
	releaseName string
	// unfetchedVersion is the chart version that the cluster has until a push is fetched.
	unfetchedVersion string
}

var batchReleaseNames = []string{"cache", "queue"}

const batchLabel = "batch"

func (r *conformanceRun) addRelease(name string, fixture dataFixture) *stagedRelease {
	app := r.newApp(name)
	// source-controller reconciles a HelmChart whenever a source of the same name changes in any namespace.
	app.SourceName = r.namespace + "-" + name
	app.Shard = featureGateShards[r.Controller].shard
	app.Version = "1.0.0"
	app.ChartFiles = buildGatedChart(fixture.buildTemplate(r.testBed), r.HasHooks)
	app.Labels = map[string]string{batchLabel: "true"}
	app.Spec = formatSpec("{}", "{}")
	release := &stagedRelease{App: app, releaseName: name}
	r.releases = append(r.releases, release)
	return release
}

// formatSpec disables OpenAPI validation in the install and upgrade mappings, since validation dominates the
// controller's CPU time.
func formatSpec(install, upgrade string) string {
	const prefix = "{disableOpenAPIValidation: true, "
	return fmt.Sprintf("timeout: 10m\ninstall: %s\nupgrade: %s\n", prefix+install[1:], prefix+upgrade[1:])
}

// declarePrimaryRelease applies the primary release with the case's settings, and with temporaryFields in its spec.
func (r *conformanceRun) declarePrimaryRelease(temporaryFields ...string) {
	fields := []string{"test: " + r.Test, "driftDetection: {mode: " + r.DriftMode + "}"}
	isVersioned := r.Source == cluster.FromHelmRepository || r.Source == cluster.FromOCIHelmRepository
	if r.State == stateChartPushed && isVersioned {
		fields = append(fields, "chart: {spec: {version: '*'}}")
	}
	fields = append(append(fields, r.extraSpecFields...), temporaryFields...)
	r.primaryRelease.Spec = formatSpec(r.Install, r.Upgrade) + strings.Join(fields, "\n")
	if r.declaredVersion != r.primaryRelease.Version {
		r.requireNoError(r.cluster.ApplySource(r.ctx, r.primaryRelease.App))
		r.declaredVersion = r.primaryRelease.Version
	}
	r.applyRelease(r.primaryRelease.App)
}

func (r *conformanceRun) deployPrimaryRelease() {
	r.declarePrimaryRelease()
	r.waitUntil(func() error { return r.checkSpecApplied(r.primaryRelease) })
	r.drainQueue(r.primaryRelease.App)
}

// drainQueue requests a reconcile, which replaces any that is still queued.
func (r *conformanceRun) drainQueue(app cluster.App) {
	r.requireNoError(r.cluster.Reconcile(r.ctx, app.Ref()))
}

// missingValuesField blocks a release at the step that follows the controller's check of the chart.
const missingValuesField = "valuesFrom: [{kind: Secret, name: absent}]"

// waitForPrefetch waits until the controller has observed the chart of a release with missingValuesField.
// Under CancelHealthCheckOnNewRevision, a later event for that chart would cancel the first install.
func (r *conformanceRun) waitForPrefetch(app cluster.App) {
	r.waitForRelease(app, cluster.HasReason("Ready", "ValuesError"))
	if app.Source != cluster.FromOCIRepository {
		// A reconcile that source-controller still has queued could make the HelmChart Ready a second time.
		r.requireNoError(r.cluster.Reconcile(r.ctx, app.HelmChartRef()))
	}
	// Suspend to stop the retries. A retry could start the install before the spec's watch event, which would cancel
	// the install.
	app.Spec += "\nsuspend: true"
	r.applyRelease(app)
	r.waitForRelease(app, cluster.FluxObject.IsObserved)
}

// deploySecondaryRelease deploys a release other than primaryRelease.
func (r *conformanceRun) deploySecondaryRelease(app cluster.App) {
	r.requireNoError(r.cluster.ApplySource(r.ctx, app))
	if r.Controller == cancellingController {
		blockedApp := app
		blockedApp.Spec += "\n" + missingValuesField
		r.applyRelease(blockedApp)
		r.waitForPrefetch(blockedApp)
	}
	r.applyRelease(app)
	r.requireNoError(r.cluster.WaitUntilDeployed(r.ctx, app))
}

func (r *conformanceRun) stageCase() {
	r.stageBatch()
	if r.HasValuesFrom {
		r.createObjectManually(fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {namespace: %s, name: values}
data: {values.yaml: 'track: blue'}`, r.namespace))
		r.extraSpecFields = append(r.extraSpecFields, "valuesFrom: [{kind: ConfigMap, name: values}]")
	}
	if r.Controller == cancellingController && !r.State.isOneOf(stateNotInstalled, stateObjectExists, stateFluxKilled) {
		r.declarePrimaryRelease(missingValuesField)
		r.waitForPrefetch(r.primaryRelease.App)
	}
	r.stageState()
	if r.IsSuspended {
		r.suspendAndWait(r.primaryRelease.App)
		r.stagePendingChange()
	}
	if r.IsSourceFailing {
		r.stageSourceFailure()
	}
	if r.HasLegacyHistory {
		r.stageLegacyHistory()
	}
	if r.Fixture.Kind != "" && r.runningRevision == 0 {
		r.waitForStableInventory()
		r.Fixture.applyManualChanges(r.testBed, r.primaryRelease.App)
	}
}

// stageBatch deploys the other releases. For a resume, each is then suspended with changed values.
func (r *conformanceRun) stageBatch() {
	for _, release := range r.releases[1:] {
		r.deploySecondaryRelease(release.App)
		if r.Action == "resume" {
			release.Values.Msg = "pending"
			r.applyWhileSuspended(release.App)
		}
	}
}

func (r *conformanceRun) stagePendingChange() {
	app := &r.primaryRelease.App
	switch r.PendingChange {
	case pendingNone:
		return
	case pendingValues:
		app.Values.Msg = "pending"
	case pendingChart:
		app.Version = "2.0.0"
	case pendingAdoption:
		r.createService()
		app.Values.Service = true
	case pendingTests:
		r.Test = "{enable: true}"
	case pendingReleaseName:
		r.primaryRelease.releaseName = "renamed"
		r.extraSpecFields = append(r.extraSpecFields, "releaseName: renamed")
	}
	r.declarePrimaryRelease()
	r.waitForRelease(*app, cluster.FluxObject.IsObserved)
	if r.PendingChange == pendingChart && (r.Source == cluster.FromGit || r.Source == cluster.FromBucket) {
		r.waitForObject(app.HelmChartRef(), func(chart cluster.FluxObject) bool {
			return chart.Status.Artifact.Revision == app.Version
		})
	}
}

// createService creates the Service that Values.Service renders, unless it exists.
func (r *conformanceRun) createService() {
	if r.hasObject(r.primaryRelease.ObjectRef(cluster.Service)) {
		return
	}
	r.createObjectManually(fmt.Sprintf(
		"{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, spec: {ports: [{port: 8080}]}}",
		r.namespace, r.primaryRelease.Name))
}

func (r *conformanceRun) stageSourceFailure() {
	source := r.primaryRelease.SourceRef()
	url := r.getObject[struct{ Spec struct{ URL string } }](source).Spec.URL
	r.requireNoError(r.cluster.Patch(r.ctx, source, fmt.Sprintf("spec: {url: %s-gone}", url)))
	r.waitForObject(source, isNotReady)
}

func isNotReady(object cluster.FluxObject) bool {
	return object.GetCondition("Ready").Status == "False"
}

// stageLegacyHistory gives status.history the format of controllers before 1.5.
func (r *conformanceRun) stageLegacyHistory() {
	client := r.cluster.GetResourceClient(cluster.HelmRelease, r.namespace)
	options := metav1.PatchOptions{FieldManager: "helm-controller"}
	for index := range r.getRelease(r.primaryRelease.App).Status.History {
		patch := fmt.Appendf(nil, `[{"op": "remove", "path": "/status/history/%d/apiVersion"}]`, index)
		_, err := client.Patch(r.ctx, r.primaryRelease.Name, types.JSONPatchType, patch, options, "status")
		r.requireNoError(err)
	}
}
