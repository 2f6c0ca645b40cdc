package page

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// FormatEvents formats events, newest first. A non-nil err marks the list as incomplete.
func FormatEvents(input Input, events []inspect.Event, err error) Page {
	p := Page{Title: report.FormatCount(len(events), "event") + ", newest first"}
	if err != nil {
		p.addWarning(formatSentence(fmt.Errorf("not all events could be read: %w", err)), input.Width)
	} else if len(events) == 0 {
		p.addNote("No events. A cluster usually keeps them for an hour.", input.Width)
	}
	table := make([][]text.Line, len(events))
	for i, event := range events {
		reason := text.Success.Render("• " + event.Reason)
		if event.IsWarning {
			reason = text.Warning.Render("▲ " + event.Reason)
		}
		if event.Count > 1 {
			reason = text.Join(reason, text.Dim.Render(fmt.Sprintf(" ×%d", event.Count)))
		}
		object := event.Object.Kind + " " + formatShortName(event.Object.Key, input.Release.ID.Namespace)
		table[i] = []text.Line{
			text.Dim.Render(fmt.Sprintf("%4s", model.FormatAge(event.LastSeen, input.Now))),
			reason,
			text.Dim.Render(object),
		}
	}
	const indent = 8
	for i, line := range text.AlignColumns(table) {
		p.addLines(line)
		event := events[i]
		if event.IsWarning && event.Object.Kind == model.KindHelmRelease {
			message := input.Release.RedactError(event.Message, event.LastSeen, event.ValuesDigest)
			p.addParagraph(text.NewPadding(indent), text.Plain, collapseHelmLog(message))
		} else {
			p.addParagraph(text.NewPadding(indent), text.Plain, input.Release.Redact(event.Message))
		}
	}
	return p
}

// collapseHelmLog merges consecutive Helm log lines that differ only in their timestamp. Helm logs one such line for
// each object.
func collapseHelmLog(message string) string {
	var lines []string
	var first, previousMessage string
	repeatCount := 0
	for line := range strings.SplitSeq(message, "\n") {
		timestamp, rest, _ := strings.Cut(line, ": ")
		if _, err := time.Parse(time.RFC3339, timestamp); err != nil {
			rest = ""
		}
		if rest != "" && rest == previousMessage {
			repeatCount++
			lines[len(lines)-1] = fmt.Sprintf("%s ×%d", first, repeatCount)
			continue
		}
		lines = append(lines, line)
		first = line
		previousMessage = rest
		repeatCount = 1
	}
	return strings.Join(lines, "\n")
}

// FormatControllerLog formats helm-controller's log, oldest line first. A non-nil err means that the stream has ended.
func FormatControllerLog(input Input, lines []inspect.LogLine, err error) Page {
	p := Page{Title: "helm-controller · UTC · following"}
	p.Follow = true
	p.HangingIndent = len("15:04:05 error ")
	currentDate := ""
	for _, line := range lines {
		if date := line.Time.Format(time.DateOnly); date != currentDate && !line.Time.IsZero() {
			currentDate = date
			p.addLines(text.Dim.Render(date))
		}
		role := text.Dim
		switch line.Level {
		case "info":
			role = text.Info
		case "error":
			role = text.Critical
		}
		prefix := text.Join(
			text.Dim.Render(line.Time.Format(time.TimeOnly)+" "), role.Render(fmt.Sprintf("%-5s ", line.Level)),
		)
		message := input.Release.Redact(line.Message)
		if line.Level != "info" {
			// At other levels the message can contain Helm's error text.
			message = input.Release.RedactError(line.Message, line.Time, "")
		}
		p.addParagraph(prefix, text.Plain, cmp.Or(message, "(no message)"))
		p.addParagraph(
			text.NewPadding(p.HangingIndent), text.Critical, input.Release.RedactError(line.Error, line.Time, ""),
		)
	}
	if err != nil {
		p.Title = "helm-controller · UTC · not following"
		p.addWarning(formatSentence(err), input.Width)
	} else if len(lines) == 0 {
		p.addNote("No lines about this release yet.", input.Width)
	}
	return p
}
