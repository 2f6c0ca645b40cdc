package remediation

import (
	"cmp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/plan"
	"hrtop/model/repair"
)

func (c *collector) analyzeFailure() *model.FailureAnalysis {
	if !c.cluster.IsLive() {
		return cmp.Or(c.release.FailureAnalysis, &model.FailureAnalysis{})
	}
	return c.access.Objects.AnalyzeFailure(c.ctx, c.release, c.access.Records)
}

// reproducibleFailures are the failure kinds that a dry run by any user reproduces.
var reproducibleFailures = []model.FailureKind{
	model.WebhookUnavailable, model.DeniedByPolicy, model.QuotaExceeded, model.Forbidden, model.AddressInUse,
}

func (c *collector) dryRunRejectedObjects(repairs []model.Repair) (result plan.DryRunResult) {
	client := c.access.API
	failedRecord := c.release.FindFailedRecord()
	if client.IsReadOnly() || failedRecord == nil {
		return plan.DryRunResult{IsInconclusive: true}
	}
	payload, _ := c.access.Records.ReadPayload(c.ctx, *failedRecord) // A nil payload gives Unknown below.
	for _, part := range failure.Parse(c.release.HelmRelease.FindOriginalFailure().Message) {
		isReplaced := slices.ContainsFunc(repairs, func(plannedRepair model.Repair) bool {
			return repair.GetOperation(plannedRepair) != repair.PatchField &&
				plannedRepair.Object.Name == part.Object.Name
		})
		desired := inspect.FindDesiredObject(payload, part)
		var err error
		switch {
		case !isReplaced && !slices.Contains(reproducibleFailures, part.Kind):
			continue
		case desired == nil:
			result.IsInconclusive = true
			continue
		case isReplaced:
			// AlreadyExists is returned after validation and admission, so it counts as success.
			err = client.DryRunCreate(c.ctx, desired)
			if apierrors.IsAlreadyExists(err) || (err != nil && strings.Contains(err.Error(), "already allocated")) {
				continue
			}
		default:
			err = client.DryRunApply(c.ctx, desired)
		}
		if err == nil {
			continue
		}
		// Other errors are inconclusive: the old object still counts against quotas, and the user's RBAC differs from
		// Flux's.
		kind := failure.Parse(err.Error())[0].Kind
		isRejected := kind == part.Kind
		if isReplaced {
			isRejected = apierrors.IsInvalid(err) || kind == model.DeniedByPolicy
		}
		if isRejected {
			masker := c.access.Records.BuildMasker(c.ctx, c.release, []model.Record{*failedRecord})
			return plan.DryRunResult{Rejection: masker.MaskText(err.Error())}
		}
		result.IsInconclusive = true
	}
	return result
}
