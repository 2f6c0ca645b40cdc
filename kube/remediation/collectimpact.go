package remediation

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/record"
)

// newAnalyzer returns an analyzer for the cluster that has a release's objects.
func newAnalyzer(api kube.API, release *model.Release) *impact.Analyzer {
	if release.Visibility.State == model.Remote {
		return impact.New(impact.OfflineCluster{})
	}
	return impact.New(api)
}

// omitRecordingReadErrors clears the read errors of result for a recording. A recording executes no plan, and its read
// errors would add a guard to every plan.
func (c *collector) omitRecordingReadErrors(result model.Impact) model.Impact {
	if !c.cluster.IsLive() {
		result.ReadErrors = nil
	}
	return result
}

func (c *collector) buildUnreadableRecordImpact(err error) model.Impact {
	return c.omitRecordingReadErrors(model.Impact{
		ReadErrors: []string{"a record of the release cannot be read: " + err.Error()},
	})
}

func (c *collector) analyzeTransition(transition plan.Transition) model.Impact {
	from, err := c.access.Records.ReadPayload(c.ctx, *c.release.FindRevision(transition.From))
	if err != nil {
		return c.buildUnreadableRecordImpact(err)
	}
	to, err := c.access.Records.ReadPayload(c.ctx, *c.release.FindRevision(transition.To))
	if err != nil {
		return c.buildUnreadableRecordImpact(err)
	}
	change := impact.NewChange(from, to, transition.Operation)
	spec := &c.release.HelmRelease.Spec
	change.Replace = (transition.Operation == "upgrade" && spec.Upgrade.Force) ||
		(transition.Operation == "rollback" && spec.Rollback.Force)
	return c.analyzer.AnalyzeChange(c.ctx, change)
}

func (c *collector) analyzeUninstall(objects []model.Object) model.Impact {
	var owners []impact.Object
	for _, object := range objects {
		if !object.Hook && object.Exists() {
			owners = append(owners, impact.Object{APIVersion: object.APIVersion, Ref: object.Ref})
		}
	}
	// Read errors are discarded, since an uninstall always has a guard.
	return model.Impact{Deletions: c.analyzer.AnalyzeDeletion(c.ctx, owners...).Deletions}
}

// recreatedKinds are the kinds that built-in controllers recreate for a new owner.
var recreatedKinds = []string{"Pod", "ReplicaSet", "ControllerRevision", "Endpoints", "EndpointSlice", "Event", "Lease"}

// analyzeRepair searches every listable kind for dependents, since repairs are rare and hrtop issues the deletion.
func (c *collector) analyzeRepair(repair model.Repair) model.Impact {
	resources, _ := c.access.API.ListDeletableKinds(c.ctx) // The analyzer searches the data kinds without discovery.
	var kinds []schema.GroupVersionKind
	for kind, resource := range resources {
		if !resource.ClusterScoped && !slices.Contains(recreatedKinds, kind.Kind) {
			kinds = append(kinds, kind.WithVersion(resource.Version))
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int { return cmp.Compare(a.String(), b.String()) })
	object := impact.Object{APIVersion: repair.APIVersion, Ref: repair.Object}
	return impact.New(c.access.API).WithDependentKinds(kinds...).AnalyzeDeletion(c.ctx, object)
}

func (c *collector) estimateUpgrade(hasSameInputs bool) plan.Estimate {
	current := c.release.FindCurrentRecord()
	if !c.release.Visibility.IsListed() {
		return plan.Estimate{Impact: c.estimateWithoutRecords()}
	}
	if current == nil || current.IsCorrupt() {
		return plan.Estimate{} // An install removes nothing. guardUninstall covers its remediation.
	}
	if attempt := c.findLastAttempt(); hasSameInputs && attempt != nil && c.isDeterministic(attempt) {
		transition := plan.Transition{From: current.Revision, To: attempt.Revision, Operation: "upgrade"}
		return plan.Estimate{Impact: c.analyzeTransition(transition), IsExact: true}
	}
	payload, err := c.access.Records.ReadPayload(c.ctx, *current)
	if err != nil {
		return plan.Estimate{Impact: c.buildUnreadableRecordImpact(err)}
	}
	hooks := impact.SelectHooks(payload, impact.AnyOperation)
	worstCase := c.analyzer.AnalyzeWorstCase(c.ctx, payload.ListDocuments(), hooks)
	return plan.Estimate{Impact: c.omitRecordingReadErrors(worstCase)}
}

// estimateWithoutRecords returns the worst case for status.inventory, with a read error, since only a record lists the
// hooks.
func (c *collector) estimateWithoutRecords() model.Impact {
	hr := c.release.HelmRelease
	releaseAPI := c.cluster.API()
	var inventoryImpact model.Impact
	releaseInventory, err := kube.GetObject[inventory](c.ctx, releaseAPI, hr.APIVersion, newHelmReleaseRef(hr))
	if err == nil {
		inventoryImpact = c.analyzer.AnalyzeWorstCase(c.ctx, releaseInventory.listObjects(), nil)
	}
	inventoryImpact.ReadErrors = []string{"the release's manifest and hooks cannot be read"}
	return c.omitRecordingReadErrors(inventoryImpact)
}

// ordinalSuffixPattern matches the name of a StatefulSet's claim.
var ordinalSuffixPattern = regexp.MustCompile(`-\d+$`)

func (c *collector) analyzeUnownedClaims() model.Impact {
	return c.analyzer.AnalyzeClaims(c.ctx, c.release.GetTargetNamespace(), func(claim *metav1.ObjectMeta) bool {
		return len(claim.OwnerReferences) == 0 && claim.Annotations["meta.helm.sh/release-name"] == "" &&
			!ordinalSuffixPattern.MatchString(claim.Name)
	})
}

// findLastAttempt returns a recent record with the chart version and the values of Flux's last attempt, or nil.
func (c *collector) findLastAttempt() *model.Record {
	const maxRecords = 3
	status := &c.release.HelmRelease.Status
	for i, storedRecord := range c.release.Records[:min(len(c.release.Records), maxRecords)] {
		summary := c.access.Records.ReadSummary(c.ctx, storedRecord)
		if !storedRecord.IsManual() && summary != nil && summary.ConfigDigest != "" &&
			summary.ConfigDigest == status.LastAttemptedConfigDigest &&
			model.IsSameVersion(summary.ChartVersion, status.LastAttemptedRevision) {
			return &c.release.Records[i]
		}
	}
	return nil
}

func (c *collector) isDeterministic(storedRecord *model.Record) bool {
	secret, err := kube.GetObject[corev1.Secret](c.ctx, c.access.API, "v1", newSecretRef(storedRecord.Key()))
	return err == nil && record.IsDeterministic(secret.Data["release"])
}
