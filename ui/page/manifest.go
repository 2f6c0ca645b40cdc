package page

import (
	"strings"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/model/values"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// FormatManifest formats the objects that a revision rendered.
func FormatManifest(_ Input, revision inspect.Revision) (Page, error) {
	var source strings.Builder
	documents := revision.ListDocuments()
	for _, document := range documents {
		source.WriteString("---\n" + strings.TrimRight(revision.Masker.MaskDocument(document), "\n") + "\n")
	}
	p := Page{Title: report.FormatRevision(revision.Number) + " · " + report.FormatCount(len(documents), "object")}
	p.addYAML(source.String(), "The manifest is empty.")
	return p, nil
}

// FormatNotes formats a revision's rendered NOTES.txt.
func FormatNotes(_ Input, revision inspect.Revision) (Page, error) {
	p := Page{Title: report.FormatRevision(revision.Number)}
	for line := range strings.Lines(revision.Masker.MaskConfig(revision.Notes())) {
		p.addLines(text.Plain.Render(strings.TrimRight(line, "\r\n")))
	}
	if len(p.Lines) == 0 {
		p.addLines(text.Dim.Render("The chart has no notes."))
	}
	return p, nil
}

// FormatHooks formats a revision's hooks, each with the result of its last run.
func FormatHooks(input Input, revision inspect.Revision) (Page, error) {
	hooks := revision.ListHooks()
	p := Page{Title: report.FormatRevision(revision.Number) + " · " + report.FormatCount(len(hooks), "hook")}
	for _, hook := range hooks {
		lastRun := text.Dim.Render("○ has not run")
		switch started := "started " + model.FormatRelativeTime(hook.StartTime, input.Now); {
		case hook.StartTime.IsZero():
		case hook.Phase == "Succeeded":
			lastRun = text.Success.Render("✔ succeeded, " + started)
		case hook.Phase == "Failed":
			lastRun = text.Critical.Render("✖ failed, " + started)
		default:
			lastRun = text.Warning.Render("● not finished, " + started)
		}
		events := text.Plain.Render("  " + strings.Join(hook.Events, ", ") + "  ")
		p.addLines(text.Join(text.Bold.Render(hook.Kind+" "+hook.Name), events, lastRun))
		p.addLines(highlightYAML(revision.Masker.MaskDocument(hook.Document))...)
		p.addLines(nil)
	}
	if len(hooks) == 0 {
		p.addLines(text.Dim.Render("The chart has no hooks."))
	}
	return p, nil
}

// FormatHelmRelease formats a masked HelmRelease object as YAML.
func FormatHelmRelease(id model.ID, object values.Tree) (Page, error) {
	source, err := values.EncodeTree(object, nil)
	p := Page{Title: "HelmRelease " + id.String()}
	p.addYAML(source, "")
	return p, err
}
