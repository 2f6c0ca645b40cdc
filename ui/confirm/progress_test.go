package confirm

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/model"
)

func TestView_ShowsProgressWhilePlanning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dialog := &Model{
			keyMap:   keys.NewDefaultMap(),
			ids:      make([]model.ID, 3),
			variants: []Variant{{}},
			progress: &progress{},
		}
		resultCmd := make(chan tea.Msg)
		next, _ := dialog.Update(dialog.progress.trackCommand(func() tea.Msg {
			dialog.progress.plannedCount.Add(2)
			return <-resultCmd
		})())
		if view := fmt.Sprint(dialog.View(80, 24)); !strings.Contains(view, "Planning, 2 of 3 done") {
			t.Errorf("unexpected result %s", view)
		}
		resultCmd <- "result"
		if msg := next(); msg != "result" {
			t.Errorf("unexpected result %v", msg)
		}
	})
}
