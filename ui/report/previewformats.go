package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/textdiff"
	"hrtop/model/verdict"
	"hrtop/ui/text"
)

// The JSON names in this file are part of the public interface.

type previewJSON struct {
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Verdict   string `json:"verdict"`
	// IsPending is false if Flux has no upgrade to run.
	IsPending      bool                  `json:"pending"`
	From           *previewSideJSON      `json:"from"`
	To             *previewSideJSON      `json:"to"`
	Objects        []previewObjectJSON   `json:"objects"`
	Hooks          []previewHookJSON     `json:"hooks"`
	SkippedCRDs    []string              `json:"skippedCRDs"`
	Failures       []string              `json:"failures"`
	UnknownReasons []string              `json:"unknown"`
	Notes          []string              `json:"notes"`
	DryRun         bool                  `json:"dryRun"`
	DataLosses     []previewDataLossJSON `json:"losses"`
	Checks         []previewCheckJSON    `json:"checks"`
}

type previewDataLossJSON struct {
	model.Ref
	LostData string    `json:"loses"`
	Cause    model.Ref `json:"cause,omitzero"`
}

type previewCheckJSON struct {
	Name   verdict.Name `json:"name"`
	State  string       `json:"state"`
	Reason string       `json:"reason,omitzero"`
}

type previewSideJSON struct {
	Revision     int    `json:"revision"`
	Chart        string `json:"chart"`
	ChartVersion string `json:"chartVersion"`
	AppVersion   string `json:"appVersion,omitzero"`
}

type previewObjectJSON struct {
	model.Ref
	Change        string   `json:"change"`
	Restarts      bool     `json:"restarts"`
	IsRandom      bool     `json:"random"`
	RandomFields  []string `json:"randomFields,omitempty"`
	LostData      string   `json:"loses,omitzero"`
	IsRetained    bool     `json:"kept,omitzero"`
	PreviousOwner string   `json:"takenFrom,omitzero"`
	DryRunError   string   `json:"refusal,omitzero"`
}

type previewHookJSON struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Event string `json:"event"`
}

// ChangeLabels names each operation in the text and JSON output.
var ChangeLabels = [...]string{textdiff.Both: "changed", textdiff.Removed: "removed", textdiff.Added: "added"}

// WritePreviewJSON writes the output of preview -o json.
func WritePreviewJSON(out io.Writer, id model.ID, p *changeset.Preview) error {
	convertSide := func(s changeset.Side) *previewSideJSON {
		if s.Revision == 0 {
			return nil
		}
		return &previewSideJSON{s.Revision, s.Chart, s.Version, s.AppVersion}
	}
	document := previewJSON{
		Context:        id.Context,
		Namespace:      id.Namespace,
		Name:           id.Name,
		IsPending:      !p.UpToDate,
		From:           convertSide(p.From),
		To:             convertSide(p.To),
		Verdict:        string(p.ComputeResult()),
		Failures:       p.Failures,
		Notes:          listNotes(p),
		DryRun:         p.DryRunComplete,
		UnknownReasons: slices.Concat(p.UnappliedInputs, p.UnknownReasons, p.Impact.ReadErrors),
	}
	for _, dataLoss := range p.Impact.ListDataLosses() {
		document.DataLosses = append(document.DataLosses, previewDataLossJSON{
			dataLoss.Ref, dataLoss.DataDescription, dataLoss.Cause,
		})
	}
	for _, check := range p.ComputeVerdict() {
		document.Checks = append(document.Checks, previewCheckJSON{check.Name, check.State.String(), check.Reason})
	}
	for _, o := range p.Objects {
		object := previewObjectJSON{
			Ref: o.Ref, Change: ChangeLabels[o.Op], Restarts: o.RestartsPods, IsRandom: len(o.RandomFields) > 0,
			LostData: p.DescribeDataLoss(o.Ref), IsRetained: o.IsRetained, PreviousOwner: o.CurrentOwner,
			DryRunError: o.Rejection,
		}
		for _, field := range o.RandomFields {
			object.RandomFields = append(object.RandomFields, p.Masker.MaskText(field))
		}
		document.Objects = append(document.Objects, object)
	}
	for _, hook := range p.Hooks {
		document.Hooks = append(document.Hooks, previewHookJSON{hook.Kind, hook.Name, hook.Events[0]})
	}
	for _, crd := range p.SkippedCRDs {
		document.SkippedCRDs = append(document.SkippedCRDs, crd.Name)
	}
	return writeJSON(out, document)
}

// FormatPreviewMarkdown returns the text of a pull-request comment.
func FormatPreviewMarkdown(id model.ID, summary []text.Line, unifiedDiff string) string {
	lines := make([]string, len(summary))
	for i, line := range summary {
		lines[i] = strings.TrimRight(line.String(), " ")
	}
	return fmt.Sprintf("# Preview of %s in %s\n", formatCodeSpan(id.String()), formatCodeSpan(id.Context)) +
		formatCodeBlock("text", lines...) +
		"\n## Diff\n" + formatCodeBlock("diff", strings.Split(strings.TrimSuffix(unifiedDiff, "\n"), "\n")...)
}
