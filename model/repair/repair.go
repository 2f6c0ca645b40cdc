// Package repair defines the writes that remove the cause of a Helm failure from the cluster. Each repair is one file,
// which registers a Definition with the detector, the formatters and the Operation. kube/inspect reads the inputs,
// model/plan adds the guards, and kube/remediation executes the Operation.
package repair

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/record"
)

// Definition is one kind of repair.
type Definition struct {
	Kind      model.RepairKind
	Operation Operation
	// detect returns the zero Detection unless this repair handles the Rejection. At most one Definition may match.
	// detect is nil for a repair that has no rejected object.
	detect func(*Rejection) Detection
	// FormatAdvice returns the sentence for a finding, and FormatStep the line for a plan.
	FormatAdvice, FormatStep func(model.Repair) string
}

// Operation is the write that applies a model.Repair.
type Operation int

// The values of Operation.
const (
	// DeleteCascading deletes Repair.Object and its dependents.
	DeleteCascading Operation = iota + 1
	// DeleteOrphaning deletes Repair.Object and keeps its dependents.
	DeleteOrphaning
	// PatchField sets the field at Repair.Pointer in Repair.Object to Repair.Value.
	PatchField
	// MigrateRecord backs up the record of Repair.Revision, then applies Repair.Migrations to its manifest.
	MigrateRecord
)

var definitions []Definition

func registerDefinition(definition Definition) { definitions = append(definitions, definition) }

// LookupDefinition returns the Definition of kind. For an unknown kind, as in a later version's snapshot, ok is false.
func LookupDefinition(kind model.RepairKind) (definition Definition, ok bool) {
	for _, definition := range definitions {
		if definition.Kind == kind {
			return definition, true
		}
	}
	return Definition{}, false
}

// GetOperation returns the Operation of a repair, or 0 if its kind is unknown.
func GetOperation(repair model.Repair) Operation {
	definition, _ := LookupDefinition(repair.Kind)
	return definition.Operation
}

// Rejection is an existing object that Helm failed to apply.
type Rejection struct {
	failure.Part
	Release *model.Release
	// Payload is the failed revision, and Desired the object in its manifest. Both are nil if the record is missing.
	Payload       *record.Payload
	Desired, Live *unstructured.Unstructured
	// IsRunning is true for a Job or a Pod that has not finished.
	IsRunning bool
	// DataDescription describes the data that an object of this kind stores, or is empty.
	DataDescription string
	// HasAutoscaler reports whether a HorizontalPodAutoscaler targets the object. Each call makes an API request.
	HasAutoscaler func() bool
}

// isOwned reports whether the live object has the Helm ownership annotations of r.Release.
func (r *Rejection) isOwned() bool {
	annotations := r.Live.GetAnnotations()
	return annotations["meta.helm.sh/release-name"] == r.Release.Storage.Name &&
		annotations["meta.helm.sh/release-namespace"] == r.Release.GetTargetNamespace()
}

// Detection is the result of Detect. The fields after Repair correspond to those of model.FailureAnalysis.
type Detection struct {
	// Repair is nil if the rejection has no safe repair.
	Repair             *model.Repair
	NoRepairReason     string
	CausePersists      bool
	FailureKind        model.FailureKind
	Field              string
	ConflictingManager string
}

// DetectRepair returns the repair for a rejection, bound to the UID and the content version of the live object.
func DetectRepair(r *Rejection) Detection {
	if r.Live.GetDeletionTimestamp() != nil {
		return Detection{NoRepairReason: "It is being deleted already."}
	}
	for _, definition := range definitions {
		if definition.detect == nil {
			continue
		}
		detection := definition.detect(r)
		if repair := detection.Repair; repair != nil {
			repair.Kind = definition.Kind
			repair.APIVersion, repair.Object = r.APIVersion, r.Object
			repair.UID = string(r.Live.GetUID())
			repair.Version = GetContentVersion(r.Live)
		}
		if detection != (Detection{}) {
			return detection
		}
	}
	return Detection{}
}

// GetContentVersion returns the generation of object, which status writes do not change, or else its resourceVersion.
func GetContentVersion(object *unstructured.Unstructured) string {
	if generation := object.GetGeneration(); generation > 0 {
		return strconv.FormatInt(generation, 10)
	}
	return object.GetResourceVersion()
}
