package page

import (
	"fmt"

	"hrtop/model/changeset"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// maxPreviewNames limits each list of object names in the summary. The diff below lists all objects.
const maxPreviewNames = 20

// Preview formats the previews of one upgrade. The diff is computed once, because the dry run changes only the summary.
type Preview struct{ diff comparison }

// NewPreview computes the diff between p.From and p.To.
func NewPreview(p *changeset.Preview) (*Preview, error) {
	from, to := p.From, p.To
	if !p.Rendered {
		from.Documents = nil
		from.HookDocuments = nil
		to.Documents = nil
		to.HookDocuments = nil
	}
	if to.Revision == 0 {
		return &Preview{}, nil
	}
	diff, err := compareSides(p.Masker, from, to, p.Namespace)
	return &Preview{diff}, err
}

// FormatPreviewSummary formats the verdict and the consequences.
func FormatPreviewSummary(p *changeset.Preview, width int) []text.Line {
	lines := report.FormatPreviewVerdict(p).Wrap(width)
	if p.UpToDate {
		lines = append(
			text.Plain.Render("Flux has nothing to upgrade. A forced upgrade would do the following.").Wrap(width),
			lines...)
	}
	return append(lines, report.FormatConsequences(p, width, maxPreviewNames)...)
}

// FormatPage formats the diff, preceded by the summary if withSummary is set.
func (p *Preview) FormatPage(preview *changeset.Preview, withSummary bool, width int) Page {
	title := "the spec now"
	if preview.From.Revision > 0 {
		title = fmt.Sprintf("v%d → v%d", preview.From.Revision, preview.To.Revision)
	}
	return newDiffPage(title, width, func(d *diffLayout) {
		if withSummary {
			d.addLines(FormatPreviewSummary(preview, d.width)...)
		}
		if preview.Rendered {
			p.diff.drawSections(d)
		} else if preview.To.Revision > 0 {
			d.addSection("Values", p.diff.values)
		}
	})
}
