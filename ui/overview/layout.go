package overview

import (
	"hrtop/model"
	"hrtop/ui/pager"
	"hrtop/ui/report"
)

const (
	headerHeight, ruleHeight, footerHeight = 1, 1, 1
	// minHeightForHistories is the terminal height below which the histories are hidden.
	minHeightForHistories = 20
	// minListHeight also applies if the list has fewer rows, and while the findings have focus.
	minListHeight = 4
	// preferredListHeight is the height below which the list shrinks only for a finding's summary and remedy.
	preferredListHeight = 12
)

// layout holds the height of each section of the overview. historyHeight includes revisionRows and two header lines.
type layout struct{ errorHeight, listHeight, revisionRows, historyHeight, sourceHeight, findingsHeight int }

func (p *Page) computeLayout() layout {
	l := layout{
		errorHeight:    len(p.Clusters.SummarizeAll().FormatErrorList(p.width)),
		findingsHeight: max(3, min(9, p.height/5)),
	}
	if p.height >= minHeightForHistories {
		l.revisionRows = max(3, min(8, (p.height-12)/4))
		l.historyHeight = 2 + l.revisionRows
		l.sourceHeight = 1
		if p.list.Counts().ExternallyOwned > 0 {
			l.sourceHeight++
		}
	}
	l.listHeight = p.height - headerHeight - l.errorHeight - l.historyHeight - l.sourceHeight - ruleHeight - l.findingsHeight - footerHeight
	maxListHeight := max(p.list.GetContentHeight(), minListHeight)
	if p.findingsPane != nil {
		maxListHeight = minListHeight
	}
	if l.listHeight > maxListHeight {
		l.findingsHeight += l.listHeight - maxListHeight
		l.listHeight = maxListHeight
	}
	if release := p.list.Selected(); release != nil && len(release.Findings) > 0 {
		p.expandFindings(&l, release)
	}
	return l
}

// expandFindings increases l.findingsHeight to fit the most detailed variant possible. It reallocates the blank rows of
// the sources and the histories first, and then rows of the list.
func (p *Page) expandFindings(l *layout, release *model.Release) {
	blankRevisionRows := max(0, l.revisionRows-len(release.BuildHistory()))
	blankSourceRows := max(0, l.sourceHeight-len(report.FormatSources(release, p.Clusters.Now())))
	var missingRows, freeListRows int
	variants := p.formatFindingVariants(release)
	for i, variant := range variants {
		missingRows = len(variant) - l.findingsHeight
		freeListRows = max(0, l.listHeight-preferredListHeight)
		if i == len(variants)-1 {
			freeListRows = max(0, l.listHeight-minListHeight)
		}
		if missingRows <= blankSourceRows+blankRevisionRows+freeListRows {
			break
		}
	}
	allocateRows := func(availableRows int) int {
		rowCount := max(0, min(missingRows, availableRows))
		missingRows -= rowCount
		l.findingsHeight += rowCount
		return rowCount
	}
	l.sourceHeight -= allocateRows(blankSourceRows)
	revisionRows := allocateRows(blankRevisionRows)
	l.revisionRows -= revisionRows
	l.historyHeight -= revisionRows
	l.listHeight -= allocateRows(freeListRows)
}

// Resize implements screen.Page.
func (p *Page) Resize(width, height int) {
	p.width, p.height = width, height
	l := p.computeLayout()
	p.list.Resize(l.listHeight)
	if p.findingsPane != nil {
		p.findingsPane.pager.Resize(width, l.findingsHeight)
		p.findingsPane.pager.SetContent(pager.Content{Lines: p.formatAllFindings()})
	}
}
