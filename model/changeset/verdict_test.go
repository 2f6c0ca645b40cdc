package changeset

import (
	"testing"

	"hrtop/model"
)

func TestComputeResult_RequiresEveryCheck(t *testing.T) {
	claim := model.Deletion{Kind: "PersistentVolumeClaim", Name: "data", DataDescription: "its volume"}
	addClaimDeletion := func(p *Preview) { p.Impact.Deletions = []model.Deletion{claim} }
	rejectService := func(p *Preview) { p.RejectObject(model.Ref{Kind: "Service"}, "denied") }
	failLookup := func(p *Preview) { p.UnknownReasons = []string{"a lookup failed"} }
	ignoreInput := func(p *Preview) { p.UnappliedInputs = []string{"Secret values"} }
	tests := map[string]struct {
		edits    []func(*Preview)
		expected Result
	}{
		"every check passed":   {nil, ResultSuccess},
		"zero value":           {[]func(*Preview){func(p *Preview) { *p = Preview{} }}, ResultUnknown},
		"no dry run":           {[]func(*Preview){func(p *Preview) { p.DryRunComplete = false }}, ResultUnknown},
		"no deletion analysis": {[]func(*Preview){func(p *Preview) { p.Analyzed = false }}, ResultUnknown},
		"gap in the analysis": {
			[]func(*Preview){func(p *Preview) { p.Impact.ReadErrors = []string{"forbidden"} }},
			ResultUnknown,
		},
		"unknown":                         {[]func(*Preview){failLookup}, ResultUnknown},
		"refusal beside unknown":          {[]func(*Preview){failLookup, rejectService}, ResultFailure},
		"loss beside unknown":             {[]func(*Preview){failLookup, addClaimDeletion}, ResultDataLoss},
		"refusal with an unapplied input": {[]func(*Preview){ignoreInput, rejectService}, ResultUnknown},
	}
	for name, test := range tests {
		preview := &Preview{Rendered: true, DryRunComplete: true, Analyzed: true}
		for _, edit := range test.edits {
			edit(preview)
		}
		if result := preview.ComputeResult(); result != test.expected {
			t.Errorf("%s: got %s, expected %s; checks %v", name, result, test.expected, preview.ComputeVerdict())
		}
	}
}

func TestClone_LeavesOriginalUnchanged(t *testing.T) {
	original := &Preview{Objects: []Object{{Kind: "Service"}}}
	rejectedPreview := original.Clone()
	rejectedPreview.RejectObject(original.Objects[0].Ref, "denied")
	if rejectedPreview.Objects[0].Rejection != "denied" || original.Objects[0].Rejection != "" ||
		len(original.Failures) > 0 {
		t.Errorf("the copy has %+v, and the original %+v", rejectedPreview.Objects, original.Objects)
	}
}
