package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/record"
	"hrtop/model/repair"
)

// analyzeRejections detects repairs for the parts of a failure whose cause persists.
// An interrupted repair can have removed some or all of the causes without resetting the release.
func (a *failureAnalyzer) analyzeRejections(parts []failure.Part) {
	remaining := slices.DeleteFunc(slices.Clone(parts), func(part failure.Part) bool {
		if part.Kind != model.InvalidField || part.Hook != "" {
			return false
		}
		rejection, err := a.loadRejection(part)
		return err == nil && rejection != nil && repair.IsFieldReset(rejection)
	})
	if len(remaining) > 0 {
		a.detectRepairs(remaining)
	} else {
		a.result.CauseResolved = true
	}
	if len(remaining) == 0 || remaining[0].Object != parts[0].Object || remaining[0].Field != parts[0].Field {
		a.result.Kind = model.StaleField
	}
}

// detectRepairs sets result.Repairs only if every part has a repair, since Helm would otherwise fail again.
func (a *failureAnalyzer) detectRepairs(parts []failure.Part) {
	var repairs []model.Repair
	for i, part := range parts {
		rejection, err := a.loadRejection(part)
		if rejection == nil {
			return
		}
		isImmutable := part.Kind == model.ImmutableField
		isExistingHook := part.Kind == model.AlreadyExists && part.Hook != ""
		isRecreated := err == nil && rejection.Live.GetCreationTimestamp().After(a.release.GetLastChangeTime())
		switch {
		case isImmutable && (apierrors.IsNotFound(err) || isRecreated):
			continue
		case err != nil && !apierrors.IsNotFound(err) && (isImmutable || isExistingHook):
			// An unreadable object is assumed to exist, so that fix does not add a failed revision.
			a.result.CausePersists = true
			a.result.NoRepairReason = fmt.Sprintf("hrtop cannot look for a repair: %s.", formatError(err))
			return
		case err != nil:
			return
		}
		detection := repair.DetectRepair(rejection)
		if i == 0 {
			a.result.Kind = detection.FailureKind
		}
		a.result.Field = cmp.Or(detection.Field, a.result.Field)
		a.result.ConflictingManager = cmp.Or(detection.ConflictingManager, a.result.ConflictingManager)
		if detection.Repair == nil {
			a.result.NoRepairReason = detection.NoRepairReason
			a.result.CausePersists = detection.CausePersists
			return
		}
		repairs = append(repairs, *detection.Repair)
	}
	if len(repairs) > 0 {
		repairs[0].Effect = strings.TrimSpace(repairs[0].Effect + a.describeDataLoss(repairs))
	}
	a.result.Repairs = repairs
	a.result.CauseResolved = len(repairs) == 0
}

// loadRejection reads the object that part names. It returns nil if part identifies no object, and otherwise a
// Rejection even with an error, in which case Live is nil.
func (a *failureAnalyzer) loadRejection(part failure.Part) (r *repair.Rejection, err error) {
	r = &repair.Rejection{
		Part:    part,
		Release: a.release,
		Payload: a.payload,
		Desired: FindDesiredObject(a.payload, part),
	}
	switch {
	case r.Desired != nil:
		r.APIVersion = r.Desired.GetAPIVersion()
		r.Object.Namespace = r.Desired.GetNamespace()
	case part.Hook != "" && part.Object.Kind == "Job" && part.Object.Name != "":
		// An uninstall deletes the records, but not the hooks.
		r.APIVersion = "batch/v1"
		r.Object.Namespace = cmp.Or(part.Object.Namespace, a.release.GetTargetNamespace())
	default:
		return nil, nil
	}
	r.Live, err = a.getLiveObject(r.APIVersion, r.Object)
	if err != nil {
		return r, err
	}
	r.Object.Namespace = r.Live.GetNamespace()
	r.IsRunning = !hasTerminated(r.Live)
	r.DataDescription = impact.DescribeData(r.APIVersion, r.Object.Kind)
	r.HasAutoscaler = func() bool { return a.hasAutoscaler(a.ctx, r.Object) }
	return r, nil
}

// FindDesiredObject returns the object or hook in payload that part names, or nil.
func FindDesiredObject(payload *record.Payload, part failure.Part) *unstructured.Unstructured {
	if payload == nil {
		return nil
	}
	documents := payload.ListDocuments()
	for _, hook := range payload.ListHooks() {
		documents = append(documents, hook.Document)
	}
	for _, document := range documents {
		isNamespaceMatch := part.Object.Namespace == "" || document.Namespace == part.Object.Namespace
		if document.Kind != part.Object.Kind || document.Name != part.Object.Name || !isNamespaceMatch {
			continue
		}
		if objects, err := utils.ReadObjects(strings.NewReader(document.Text)); err == nil && len(objects) == 1 {
			objects[0].SetNamespace(document.Namespace)
			return objects[0]
		}
	}
	return nil
}

// describeDataLoss describes the data that repairs and the subsequent upgrade delete. Each sentence starts with a
// space.
func (a *failureAnalyzer) describeDataLoss(repairs []model.Repair) string {
	analyzer := impact.New(a.api)
	var deleted []impact.Object
	for _, plannedRepair := range repairs {
		if repair.GetOperation(plannedRepair) == repair.DeleteCascading {
			deleted = append(deleted, impact.Object{APIVersion: plannedRepair.APIVersion, Ref: plannedRepair.Object})
		}
	}
	description := formatDataLosses("What it owns is deleted too", analyzer.AnalyzeDeletion(a.ctx, deleted...))
	if current := a.release.FindCurrentRecord(); current != nil && a.payload != nil {
		if from, err := a.ReadPayload(a.ctx, *current); err == nil {
			upgrade := analyzer.AnalyzeChange(a.ctx, impact.NewChange(from, a.payload, "upgrade"))
			description += formatDataLosses("The upgrade then deletes data", upgrade)
		}
	}
	return description
}

func formatDataLosses(prefix string, result model.Impact) string {
	var names []string
	for _, loss := range result.ListDataLosses() {
		names = append(names, loss.String())
	}
	if len(names) == 0 {
		return ""
	}
	return " " + prefix + ": " + strings.Join(names, ", ") + "."
}
