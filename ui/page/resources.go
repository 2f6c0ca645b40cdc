package page

import (
	"cmp"
	"fmt"
	"slices"

	"hrtop/kube/inspect"
	"hrtop/model"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// healthStyle is the symbol, role and sort order of a health state. The worst state sorts first.
type healthStyle struct {
	order  int
	symbol string
	role   text.Role
}

var healthStyles = map[model.Health]healthStyle{
	model.HealthFailed:     {0, "✖", text.Critical},
	model.Missing:          {1, "✖", text.Critical},
	model.Progressing:      {2, "●", text.Warning},
	model.Terminating:      {3, "●", text.Warning},
	healthDrifted:          {4, "≠", text.Mismatch},
	model.HealthUnreadable: {5, "◌", text.Dim},
	healthAbsent:           {5, "•", text.Dim},
	model.Healthy:          {6, "✔", text.Success},
	healthSucceeded:        {7, "✔", text.Success},
}

const (
	healthDrifted model.Health = "drifted"
	// healthAbsent marks an optional object that is missing: an expired Job, or an object that drift detection ignores.
	healthAbsent model.Health = "absent"
	// healthSucceeded marks a hook that completed.
	healthSucceeded model.Health = "succeeded"
)

func getDisplayHealth(object model.Object) model.Health {
	if object.Health == model.Healthy && len(object.Drift) > 0 {
		return healthDrifted
	}
	if object.Health == model.Missing && !object.IsUnexpectedlyMissing() {
		return healthAbsent
	}
	return object.Health
}

// FormatResources formats the release's objects, worst health first, each followed by its pods.
func FormatResources(input Input, pods inspect.PodListing) ResourcesPage {
	live := input.Release.Live
	if live == nil || live.Partial {
		if _, err := inspect.FindRecord(input.Release, 0); err != nil {
			return ResourcesPage{Page: FormatError(err, input.Width)}
		}
		var p ResourcesPage
		p.addNote("Checking the objects…", input.Width)
		return p
	}
	objects := slices.Concat(live.Objects, listCompletedHooks(input.Release))
	slices.SortStableFunc(objects, func(a, b model.Object) int {
		healthOrder := cmp.Compare(healthStyles[getDisplayHealth(a)].order, healthStyles[getDisplayHealth(b)].order)
		return cmp.Or(healthOrder, report.CompareWorkloadsFirst(a.Ref, b.Ref))
	})
	table := [][]text.Line{formatHeaderCells("  HEALTH", "KIND", "NAME")}
	healthyCount := 0
	for _, object := range objects {
		state := getDisplayHealth(object)
		if state == model.Healthy {
			healthyCount++
		}
		name := text.Bold.Render(formatShortName(object.Key, input.Release.GetTargetNamespace()))
		if object.Hook {
			name = text.Join(name, text.Dim.Render(" (hook)"))
		}
		style := healthStyles[state]
		table = append(
			table,
			[]text.Line{style.role.Render(style.symbol + " " + string(state)), text.Plain.Render(object.Kind), name},
		)
	}

	p := ResourcesPage{Rows: map[string]ResourceRow{}}
	p.Title = fmt.Sprintf("v%d · %d of %d healthy", live.Revision, healthyCount, len(live.Objects))
	if live.FieldsCompared {
		p.Title += " · fields compared"
	}
	if live.Limitation != "" {
		p.addWarning(live.Limitation, input.Width)
	}
	if len(objects) == 0 {
		p.Title = report.FormatRevision(live.Revision)
		if live.Limitation == "" {
			p.addNote("The manifest has no objects.", input.Width)
		}
		return p
	}
	p.addListErrors(input, pods)
	lines := text.AlignColumns(table)
	p.addLines(lines[0])
	const indent = 4
	for i, object := range objects {
		p.addRow(ResourceRow{Object: object}, lines[i+1])
		p.addDetail(indent, text.Dim, input.Release.Redact(object.Message), input.Width)
		p.addDetail(indent, text.Warning, input.Release.Redact(object.RootCause), input.Width)
		for _, path := range object.Drift {
			p.addDetail(indent, text.Plain, "differs at "+path, input.Width)
		}
		p.addPods(object, pods.Groups[object.Ref], indent, input.Width)
	}
	return p
}
