package actionlog

import (
	"fmt"
	"slices"
	"time"

	"hrtop/ui/report"
	"hrtop/ui/text"
	"hrtop/ui/textdialog"
)

// RenderProgress renders the first running job, or returns nil if there is none.
func (l *Log) RenderProgress() text.Line {
	if l.runningCount == 0 {
		return nil
	}
	activeJobs := l.jobs[l.firstActiveIndex:]
	current := activeJobs[slices.IndexFunc(activeJobs, (*job).isRunning)]
	line := text.Accent.Render(l.spinner.View() + " ")
	if len(activeJobs) > 1 {
		line = text.Join(
			line, text.Bold.Render(fmt.Sprintf("%d of %d done · ", len(activeJobs)-l.runningCount, len(activeJobs))),
		)
	}
	return text.Join(line, text.Bold.Render(current.releaseName+": "), text.Plain.Render(current.message))
}

// NewDialog returns a dialog that lists all jobs, newest first.
func (l *Log) NewDialog() *textdialog.Model {
	return textdialog.New("Action log", l.keyMap, func(width int) (lines []text.Line) {
		if len(l.jobs) == 0 {
			return []text.Line{text.Dim.Render("Nothing has been done yet.")}
		}
		for _, j := range slices.Backward(l.jobs) {
			lines = append(lines, j.formatEntry(width)...)
		}
		return lines
	})
}

func (j *job) formatEntry(width int) []text.Line {
	lines := []text.Line{text.Join(
		text.Dim.Render(j.startTime.UTC().Format(time.TimeOnly)+" UTC  "),
		text.Accent.Render(string(j.plan.Request.Action)),
		text.Dim.Render("  in "+j.cluster.DisplayName()),
	)}
	if j.isRunning() {
		progress := text.Plain.Render(j.plan.Release.ID.String() + ": " + j.message)
		return append(lines, text.WrapWithPrefix(text.Info.Render("… "), progress, width)...)
	}
	return append(lines, report.FormatOutcome(j.plan, *j.outcome, width)...)
}
