package prefetch

import (
	"slices"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
	"hrtop/model"
	"hrtop/ui/screen"
)

func TestPrefetcher_RetainsOnlyDebouncedSelection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []string
		prefetcher := Prefetcher{RetainDetails: func(id model.ID, _ clusterset.DetailLevel) func() {
			calls = append(calls, "retain "+id.Name)
			return func() { calls = append(calls, "release "+id.Name) }
		}}
		selectRelease := func(name string) tea.Cmd {
			return prefetcher.TrackSelection(screen.Selection{Release: &model.Release{ID: model.ID{Name: name}}})
		}
		fireTimer := func(cmd tea.Cmd) { prefetcher.HandleTimer(cmd().(TimerMsg)) }

		supersededTimer := selectRelease("a")
		latestTimer := selectRelease("b")
		fireTimer(supersededTimer)
		fireTimer(latestTimer)
		if selectRelease("b") != nil {
			t.Error("an unchanged selection started a timer")
		}
		fireTimer(selectRelease("c"))
		prefetcher.Reset()
		fireTimer(selectRelease("c"))
		fireTimer(prefetcher.TrackSelection(screen.Selection{}))

		expected := []string{"retain b", "retain c", "release b", "retain c", "release c", "release c"}
		if !slices.Equal(calls, expected) {
			t.Errorf("calls are %q, expected %q", calls, expected)
		}
	})
}
