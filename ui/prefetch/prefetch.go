// Package prefetch keeps the details of the selected release loaded.
package prefetch

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/screen"
)

// debounceDelay is the time for which a release must stay selected before its details are read.
const debounceDelay = 60 * time.Millisecond

// Prefetcher retains the details of at most one release.
type Prefetcher struct {
	// RetainDetails keeps the details of id loaded until the returned function is called.
	RetainDetails func(id model.ID, level clusterset.DetailLevel) (release func())

	target         target
	releaseDetails func()
}

type target struct {
	id    model.ID
	level clusterset.DetailLevel
}

// TimerMsg reports that debounceDelay has elapsed since a release was selected.
type TimerMsg struct{ target target }

// TrackSelection starts the debounce timer if the selected release or its detail level has changed.
func (p *Prefetcher) TrackSelection(selection screen.Selection) tea.Cmd {
	var selected target
	if selection.Release != nil {
		selected = target{id: selection.Release.ID, level: selection.DetailLevel}
	}
	if selected == p.target {
		return nil
	}
	p.target = selected
	return tea.Tick(debounceDelay, func(time.Time) tea.Msg { return TimerMsg{target: selected} })
}

// HandleTimer retains msg.target if it is still selected, and then releases the previous target.
func (p *Prefetcher) HandleTimer(msg TimerMsg) {
	if msg.target != p.target {
		return
	}
	releasePrevious := p.releaseDetails
	p.releaseDetails = nil
	if msg.target != (target{}) {
		p.releaseDetails = p.RetainDetails(msg.target.id, msg.target.level)
	}
	if releasePrevious != nil {
		releasePrevious()
	}
}

// Reset clears target, so that the same release is retained again in a reconnected cluster.
func (p *Prefetcher) Reset() { p.target = target{} }
