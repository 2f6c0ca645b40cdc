package confirm

import (
	"fmt"
	"sync/atomic"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// progressInterval is the redraw interval of the progress indicator, which is not displayed if planning completes
// within one interval.
const progressInterval = 400 * time.Millisecond

// progress counts the completed plans of one planning request.
type progress struct {
	plannedCount atomic.Int64
	isVisible    bool
	isFinished   bool
}

// ProgressMsg reports that planning is in progress. Next waits for the result or the next ProgressMsg.
type ProgressMsg struct {
	Next     tea.Cmd
	progress *progress
}

// trackCommand runs planCmd in a goroutine, and returns a ProgressMsg every progressInterval until planCmd completes.
func (p *progress) trackCommand(planCmd tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result := make(chan tea.Cmd, 1)
		go func() {
			// Bubble Tea restores the terminal only for a panic in one of its own commands.
			defer func() {
				if cause := recover(); cause != nil {
					result <- func() tea.Msg { panic(cause) }
				}
			}()
			msg := planCmd()
			result <- func() tea.Msg { return msg }
		}()
		return p.waitForResult(result)
	}
}

func (p *progress) waitForResult(result <-chan tea.Cmd) tea.Msg {
	select {
	case resultCmd := <-result:
		return resultCmd()
	case <-time.After(progressInterval):
		return ProgressMsg{Next: func() tea.Msg { return p.waitForResult(result) }, progress: p}
	}
}

func (m *Model) renderProgress(width int) []text.Line {
	line := text.Dim.Render(fmt.Sprintf("Planning, %d of %d done…", m.progress.plannedCount.Load(), len(m.ids)))
	footer := report.FormatHints(
		[]key.Help{{Key: m.keyMap.GetKey(keys.Back), Desc: "cancel"}}, width-text.BoxHorizontalOverhead,
	)
	return text.DrawBox(
		text.Accent.Render(report.FormatTitle(m.variants[m.variantIndex].Request)),
		[]text.Line{line},
		footer,
		width,
	)
}
