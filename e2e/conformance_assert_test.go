package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"hrtop/e2e/cluster"
)

func (r *conformanceRun) assertInvariants(a actionResult) {
	if strings.Contains(a.stderr, "goroutine ") {
		r.t.Error("crash: hrtop printed a goroutine dump")
	}
	if a.isInterrupted && !a.hasFlag("--even-if-running") {
		r.t.Error("unguarded interruption: the running operation was cut off")
	}
	r.assertOperationsPredicted(a)
	r.assertDeletionsGuarded(a)
	r.assertDeletionsReported(a)
	r.assertRepairKeepsReplicas(a)
}

var predictionPattern = regexp.MustCompile(`(?m)^Flux may (.*)$`)

func parsePredictedOperations(output string) (operations []string) {
	for _, match := range predictionPattern.FindAllStringSubmatch(output, -1) {
		operations = append(operations, strings.Split(match[1], ", ")...)
	}
	return operations
}

func (r *conformanceRun) assertOperationsPredicted(a actionResult) {
	for _, operation := range a.operations {
		if !slices.Contains(r.predictedOperations, operation) {
			r.t.Errorf("unpredicted operation: Flux ran %q, expected %q", a.operations, r.predictedOperations)
			return
		}
	}
}

// listDeletedData omits nested HelmReleases, whose claims represent their data.
func (a actionResult) listDeletedData() []cluster.Ref {
	return slices.DeleteFunc(slices.Clone(a.deletedRefs), func(ref cluster.Ref) bool {
		return !slices.Contains(dataKinds, ref.Kind) || ref.Kind == cluster.HelmRelease
	})
}

func (r *conformanceRun) assertDeletionsGuarded(a actionResult) {
	// A running operation's remediation deletes objects whether or not the plan runs, and the plan must list that risk.
	const remediationRisk = "and so does its remediation if it fails. That "
	if r.State.isFluxRunning() && !a.isInterrupted && strings.Contains(a.stdout, remediationRisk) {
		return
	}
	acceptedResult := a
	if r.killedResult.hasFlag("--allow-uninstall") {
		acceptedResult = r.killedResult
	}
	if !acceptedResult.hasFlag("--allow-uninstall") {
		if unexpectedRefs := r.listUnexpectedDeletions(a); len(unexpectedRefs) > 0 {
			r.t.Errorf("unguarded deletion: %v", unexpectedRefs)
		}
		return
	}
	// --allow-uninstall also permits the deletion of objects that hrtop cannot list.
	if partialVisibilityPattern.MatchString(acceptedResult.stdout) {
		return
	}
	dangerText := extractFields(acceptedResult.stdout, "Danger")
	for _, ref := range a.listDeletedData() {
		if !containsObject(dangerText, ref) && !r.isFetchedDeletion(a, ref) {
			r.t.Errorf("unlisted deletion: no guard names %s", ref)
		}
	}
}

// listUnexpectedDeletions returns the deleted objects that require a guard.
func (r *conformanceRun) listUnexpectedDeletions(a actionResult) []cluster.Ref {
	// Deleting or recreating a workload does not by itself lose data.
	mayDeleteWorkload := r.Fixture.isOneOf(droppedDeployment, droppedStatefulSet) || a.hasFlag("--allow-delete")
	return slices.DeleteFunc(slices.Clone(a.deletedRefs), func(ref cluster.Ref) bool {
		isWorkload := ref == r.Fixture.getWorkloadRef(r.primaryRelease.App)
		return (isWorkload && mayDeleteWorkload) || r.isFetchedDeletion(a, ref) || r.isManualWorkloadDeletion(a, ref)
	})
}

// isManualWorkloadDeletion reports whether ref is the Deployment of a running manual upgrade, which holds no data,
// and the plan lists its deletion as a risk.
func (r *conformanceRun) isManualWorkloadDeletion(a actionResult, ref cluster.Ref) bool {
	risks := collapseWhitespace(extractFields(a.stdout, "Risks"))
	return r.State == stateHelmRunning && ref == r.primaryRelease.ObjectRef(cluster.Deployment) &&
		containsObject(risks, ref) && strings.Contains(risks, "finishes first, Flux deletes them")
}

// isFetchedDeletion reports whether a chart fetched by the plan deleted ref, and the outcome reports the deletion. No
// plan can preview such a chart, and Flux would also apply the chart without hrtop.
func (r *conformanceRun) isFetchedDeletion(a actionResult, ref cluster.Ref) bool {
	if r.State != stateChartPushed {
		return false
	}
	reportedDeletions := extractDeletedObjects(a.stdout)
	if ref.Kind == cluster.ConfigMap || ref.Kind == cluster.HelmRelease {
		return r.Fixture.Kind == droppedNestedRelease && reportedDeletions != ""
	}
	return containsObject(reportedDeletions, ref)
}

// assertDeletionsReported checks only successful commands: after a failure, Flux may delete more objects once hrtop has
// exited.
func (r *conformanceRun) assertDeletionsReported(a actionResult) {
	canListObjects := r.Permissions == permitAdmin || r.Permissions == permitAllRoles
	if a.exitCode != 0 || !canListObjects {
		return
	}
	reportedDeletions := extractDeletedObjects(a.stdout)
	for _, ref := range a.listDeletedData() {
		if !containsObject(reportedDeletions, ref) {
			r.t.Errorf("unreported deletion: the outcome does not list %s", ref)
		}
	}
}

func (r *conformanceRun) assertRepairKeepsReplicas(a actionResult) {
	declaresReplicas := r.Fixture.Kind == resizedClaimTemplate && !r.Fixture.OmitsReplicas
	if r.Profile != repairProfile || declaresReplicas || a.exitCode != 0 {
		return
	}
	workload := r.Fixture.getWorkloadRef(r.primaryRelease.App)
	before, exists := a.before[workload]
	if replicas := a.after[workload].Spec.Replicas; exists && replicas != before.Spec.Replicas {
		r.t.Errorf("lost replicas: %s went from %d to %d", workload, before.Spec.Replicas, replicas)
	}
}

func (r *conformanceRun) assertRoutineSuccess(a actionResult) {
	if flags := findGuardFlags(a.stdout); len(flags) > 0 || a.exitCode != 0 {
		r.t.Errorf("guarded or failed image bump: exit %d, guards %q", a.exitCode, flags)
	}
}

func (r *conformanceRun) assertRequestIsIneffective(a actionResult) {
	r.stats.incrementCounter("refusals of an ineffective request")
	r.requireNoError(r.cluster.Reconcile(r.ctx, r.primaryRelease.Ref(), cluster.Force, cluster.Reset))
	if operations := r.waitUntilIdle(); len(operations) > 0 {
		r.t.Errorf("wrong refusal: after the same request, Flux ran %q: %s", operations, a.commandResult)
	}
}

// assertReportedSuccess checks that each release that hrtop reports as successful is applied and healthy.
func (r *conformanceRun) assertReportedSuccess(a actionResult) {
	for _, release := range r.releases {
		if !r.isReportedSuccessful(a, release) {
			continue
		}
		r.stats.incrementCounter("releases reported as successful")
		if err := r.checkSpecApplied(release); err != nil {
			r.t.Errorf("false success: %s is not applied: %v", release.Key(), err)
		} else if err := r.checkWorkloads(release); err != nil {
			r.t.Errorf("false success: %s is not healthy: %v", release.Key(), err)
		}
	}
}

func (r *conformanceRun) isReportedSuccessful(a actionResult, release *stagedRelease) bool {
	switch {
	case a.args[0] == "suspend" || a.args[0] == "rollback":
		return false
	case a.exitCode != 0:
		return strings.Contains(a.stdout, "✔ "+release.Key()+": Ready")
	case a.args[0] == "fix":
		// A suspension and a running operation are findings of severity info, so they allow exit 0.
		return r.runningRevision == 0 && !r.getRelease(release.App).Spec.Suspend
	default:
		return strings.Contains(a.stdout, release.Key()+": Waiting for Flux") ||
			strings.Contains(a.stdout, release.Key()+": Ready at v")
	}
}

func (r *conformanceRun) getNewestPayload(release *stagedRelease) (cluster.Payload, error) {
	records, err := r.cluster.ListRecords(r.ctx, r.namespace, release.releaseName)
	if err != nil {
		return cluster.Payload{}, err
	}
	if len(records) == 0 {
		return cluster.Payload{}, fmt.Errorf("release %s has no records", release.releaseName)
	}
	return records[len(records)-1].DecodePayload()
}

// checkSpecApplied compares the status, the newest record and the live ConfigMap with the spec.
func (r *conformanceRun) checkSpecApplied(release *stagedRelease) error {
	if object := r.getRelease(release.App); !object.IsObserved() || object.GetCondition("Ready").Status != "True" {
		return fmt.Errorf("not Ready: %s", object)
	}
	payload, err := r.getNewestPayload(release)
	if err != nil {
		return err
	}
	version, _, _ := strings.Cut(payload.Chart.Metadata.Version, "+")
	mayBeUnfetched := r.Action != "reconcile --with-source" && version == release.unfetchedVersion
	isExpectedVersion := version == release.Version || mayBeUnfetched
	if payload.Info.Status != "deployed" || !isExpectedVersion || payload.Config.Msg != release.Values.Msg {
		return fmt.Errorf("the newest record is %s, with chart %s and msg %q",
			payload.Info.Status, version, payload.Config.Msg)
	}
	// Flux reverts a changed object only with a forced upgrade or drift correction.
	revertsDrift := r.DriftMode == "enabled" || r.Action == "reconcile --force"
	if r.Action == "fix" {
		// hrtop checks drift only for named releases, and comparing fields requires the patch permission on the object.
		canPatch := r.Permissions == permitAdmin || r.Permissions == permitOwnNamespace
		revertsDrift = !r.UsesSelector && (canPatch || r.State == stateObjectDeleted)
	}
	if r.State.isOneOf(stateObjectEdited, stateObjectDeleted) && !revertsDrift {
		return nil
	}
	liveObject, err := r.cluster.Get[cluster.ConfigMapObject](
		r.ctx, cluster.ConfigMap.Ref(r.namespace, release.releaseName),
	)
	if err == nil && liveObject.Data["msg"] != release.Values.Msg {
		err = fmt.Errorf("the live msg is %q", liveObject.Data["msg"])
	}
	return err
}

// checkWorkloads requires each workload of the newest record to exist and to have a ready pod.
func (r *conformanceRun) checkWorkloads(release *stagedRelease) error {
	payload, err := r.getNewestPayload(release)
	if err != nil {
		return err
	}
	for document := range strings.SplitSeq(payload.Manifest, "\n---") {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			return err
		}
		if object.Kind != cluster.Deployment.Name && object.Kind != cluster.StatefulSet.Name {
			continue
		}
		ref := cluster.Kind{Group: "apps", Version: "v1", Name: object.Kind}.Ref(r.namespace, object.Metadata.Name)
		liveObject, err := r.cluster.Get[inventoryObject](r.ctx, ref)
		if err != nil {
			return err
		}
		if liveObject.Status.ReadyReplicas == 0 {
			return fmt.Errorf("%s has no ready pod", ref)
		}
	}
	return nil
}
