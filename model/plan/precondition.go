package plan

import (
	"fmt"
	"strings"

	"hrtop/model"
)

// StalePlanError means that a write was skipped because the cluster changed after the plan was made.
type StalePlanError struct {
	Change string
	// Detail is an optional sentence about the current state.
	Detail string
}

func (e *StalePlanError) Error() string {
	return strings.TrimSuffix(strings.TrimSpace(e.Change+" since the plan was made. "+e.Detail), ".")
}

// CheckHelmRelease compares fresh, an uncached read, with the plan's HelmRelease, ignoring status. generation is the
// expected metadata.generation, including the plan's own writes.
func (p *Plan) CheckHelmRelease(fresh *model.HelmRelease, generation int64) error {
	planned := p.Release.HelmRelease
	switch {
	case fresh.Meta.UID != planned.Meta.UID:
		return &StalePlanError{Change: "the HelmRelease was deleted and created again"}
	case fresh.Meta.IsTerminating() && !planned.Meta.IsTerminating():
		return &StalePlanError{Change: "the HelmRelease was deleted"}
	case fresh.Meta.Generation != generation:
		return &StalePlanError{Change: "the HelmRelease's spec has changed"}
	default:
		return nil
	}
}

// NeedsRecords reports whether the plan depends on the Helm records.
func (p *Plan) NeedsRecords() bool {
	return p.Release.Visibility.IsListed() && GetDefinition(p.Request.Action).Requirement != NeedsHelmReleaseOnly
}

// CheckRecords compares fresh, an uncached read of the newest record or nil, with the plan's before the first step.
func (p *Plan) CheckRecords(fresh *model.Record) error {
	planned := p.Release.GetNewestRecord()
	switch {
	case fresh == nil && planned == nil:
		return nil
	case fresh == nil:
		return &StalePlanError{Change: "Helm's records were deleted"}
	case planned != nil && fresh.UID == planned.UID && fresh.ResourceVersion == planned.ResourceVersion:
		return nil
	case !p.modifiesRecords() && fresh.Writer == model.WriterFlux && fresh.Label != model.Failed &&
		(planned == nil || fresh.Revision >= planned.Revision):
		return nil // A write by Flux does not invalidate a reconcile request.
	default:
		return newExternalWriteError(fresh)
	}
}

// CheckNoExternalWrite is CheckRecords for later steps. It also accepts any record that Flux or hrtop wrote.
func (p *Plan) CheckNoExternalWrite(fresh *model.Record) error {
	if fresh == nil || fresh.Writer == model.WriterFlux || fresh.Writer == model.WriterHrtop {
		return nil
	}
	planned := p.Release.FindRevision(fresh.Revision)
	if planned != nil && fresh.UID == planned.UID && fresh.ResourceVersion == planned.ResourceVersion {
		return nil
	}
	return newExternalWriteError(fresh)
}

func newExternalWriteError(fresh *model.Record) error {
	return &StalePlanError{
		Change: fmt.Sprintf("%s has written v%d %s", model.FormatWriterName(fresh.Writer), fresh.Revision, fresh.Label),
	}
}
