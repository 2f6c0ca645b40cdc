package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/textdiff"
	"hrtop/ui/text"
)

// FormatPreviewVerdict returns the one-line result of p.
func FormatPreviewVerdict(p *changeset.Preview) text.Line {
	switch result := p.ComputeResult(); {
	case result == changeset.ResultSuccess:
		return text.Success.Render("✔ It should work.")
	case result == changeset.ResultFailure:
		return text.Critical.Render("✖ It would fail.")
	case result == changeset.ResultDataLoss:
		return text.Critical.Render("✖ It would lose data.")
	case !p.Rendered || len(p.UnknownReasons)+len(p.UnappliedInputs)+len(p.Impact.ReadErrors) > 0:
		return text.Warning.Render("◌ hrtop cannot tell.")
	case p.DryRunSkipReason == "":
		return text.Dim.Render("◌ It renders. Asking the API server…")
	default:
		return text.Warning.Render("◌ It renders, but hrtop cannot tell whether the API server accepts it.")
	}
}

func describeUnknownVerdict(p *changeset.Preview, reason string) string {
	if p.Rendered {
		return "It may not work: " + reason + "."
	}
	return "No full preview: " + reason + "."
}

// describeDataLosses formats each deletion in dataLosses with its object, data and cause.
func describeDataLosses(dataLosses []model.Deletion, namespace string) (lines []string) {
	for _, dataLoss := range dataLosses {
		line := formatShortRef(dataLoss.Ref, namespace)
		if dataLoss.Cause.Name != "" {
			line += ", through " + formatShortRef(dataLoss.Cause, namespace)
		}
		lines = append(lines, line+": "+dataLoss.DataDescription)
	}
	return lines
}

// listNotes returns a preview's notes, with the reason for a skipped dry run.
func listNotes(p *changeset.Preview) []string {
	if p.DryRunSkipReason == "" {
		return p.Notes
	}
	return append(slices.Clone(p.Notes), "The API server has not checked it: "+p.DryRunSkipReason+".")
}

// heading is the label of a group of consequences.
type heading string

// The headings that formatBriefConsequences summarizes in one line, or omits.
const (
	chartHeading    heading = "Chart"
	objectsHeading  heading = "Objects"
	addsHeading     heading = "Adds"
	keepsHeading    heading = "Keeps"
	restartsHeading heading = "Restarts"
	hooksHeading    heading = "Hooks"
	crdsHeading     heading = "CRDs"
)

type consequence struct {
	heading heading
	items   []text.Line
}

// FormatConsequences lists the effects of p, most severe first. maxItems bounds each list of names.
func FormatConsequences(p *changeset.Preview, width, maxItems int) (lines []text.Line) {
	for _, c := range listConsequences(p, maxItems) {
		label := string(c.heading)
		for _, item := range c.items {
			lines = append(lines, FormatField(label, item, width)...)
			label = ""
		}
	}
	return lines
}

// formatBriefConsequences formats p for a batch: one line summarizes the routine effects, and the other effects follow
// in full.
func formatBriefConsequences(p *changeset.Preview, maxItems int) (paragraphs []text.Line) {
	var routine []string
	for _, c := range listConsequences(p, maxItems) {
		switch c.heading {
		case chartHeading, objectsHeading:
			routine = append(routine, c.items[0].String())
		case restartsHeading:
			routine = append(routine, "restarts pods")
		case hooksHeading:
			routine = append(routine, "runs hooks")
		case addsHeading, keepsHeading:
		case crdsHeading:
			if slices.ContainsFunc(p.SkippedCRDs, func(crd changeset.CRD) bool { return !crd.Installed }) {
				routine = append(routine, "skips CRDs that are not installed")
			}
		default:
			for _, item := range c.items {
				paragraphs = append(paragraphs, text.Join(text.Dim.Render(string(c.heading)+": "), item))
			}
		}
	}
	if len(routine) == 0 {
		return paragraphs
	}
	return slices.Insert(paragraphs, 0, text.Dim.Render(strings.Join(routine, "; ")))
}

func listConsequences(p *changeset.Preview, maxItems int) (groups []consequence) {
	addGroup := func(label heading, role text.Role, items ...string) {
		if len(items) > maxItems {
			items = append(slices.Clone(items[:maxItems]), fmt.Sprintf("and %d more", len(items)-maxItems))
		}
		c := consequence{heading: label}
		for _, item := range items {
			c.items = append(c.items, role.Render(item))
		}
		if len(items) > 0 {
			groups = append(groups, c)
		}
	}
	addDescriptions := func(label heading, role text.Role, name func(changeset.Object) string) {
		var names []string
		for _, object := range p.Objects {
			if description := name(object); description != "" {
				names = append(names, description)
			}
		}
		if len(names) > 0 {
			addGroup(label, role, joinTruncatedNames(names, maxItems))
		}
	}
	addMatching := func(label heading, role text.Role, matches func(changeset.Object) bool) {
		var refs []model.Ref
		for _, object := range p.Objects {
			if matches(object) {
				refs = append(refs, object.Ref)
			}
		}
		if len(refs) > 0 {
			addGroup(label, role, joinTruncatedNames(formatRefsByKind(refs, p.Namespace), maxItems))
		}
	}
	addGroup("Fails", text.Critical, p.Failures...)
	addGroup("Loses", text.Critical, describeDataLosses(p.Impact.ListDataLosses(), p.Namespace)...)
	for _, dataLoss := range p.Remediation.ListDataLosses() {
		name := formatShortRef(dataLoss.Ref, p.Namespace)
		addGroup("At risk", text.Warning, name+": if this fails, Flux's remediation deletes it")
	}
	for _, input := range p.UnappliedInputs {
		addGroup("Unknown", text.Warning, "Not applied: "+input+".")
	}
	for _, readError := range p.Impact.ReadErrors {
		addGroup("Unknown", text.Warning, "It may delete more: "+readError+".")
	}
	for _, reason := range p.UnknownReasons {
		addGroup("Unknown", text.Warning, describeUnknownVerdict(p, reason))
	}
	if p.To.Chart != "" {
		addGroup(chartHeading, text.Plain, formatChartChange(p))
	}
	if !p.Rendered {
		return groups
	}
	if p.Reinstalls {
		addGroup(objectsHeading, text.Warning, formatObjectCounts(p))
	} else {
		addGroup(objectsHeading, text.Plain, formatObjectCounts(p))
	}
	addMatching(addsHeading, text.Added, func(o changeset.Object) bool {
		return o.Op == textdiff.Added && p.From.Revision > 0 && !p.Reinstalls
	})
	addMatching("Removes", text.Removed, func(o changeset.Object) bool {
		return o.Op == textdiff.Removed && !o.IsRetained && !p.Reinstalls
	})
	addMatching(keepsHeading, text.Plain, func(o changeset.Object) bool { return o.IsRetained })
	addMatching(restartsHeading, text.Warning, func(o changeset.Object) bool { return o.RestartsPods })
	addDescriptions("Takes", text.Warning, func(o changeset.Object) string {
		if o.CurrentOwner == "" {
			return ""
		}
		return formatShortRef(o.Ref, p.Namespace) + ", which exists and belongs to " + o.CurrentOwner
	})
	addDescriptions("Random", text.Warning, func(o changeset.Object) string {
		if len(o.RandomFields) == 0 {
			return ""
		}
		return fmt.Sprintf("%s (%s)",
			formatShortRef(o.Ref, p.Namespace), p.Masker.MaskText(joinTruncatedNames(o.RandomFields, 3)))
	})
	addGroup(hooksHeading, text.Plain, formatHooks(p.Hooks, maxItems)...)
	if len(p.SkippedCRDs) > 0 {
		// By default Flux skips every installed CRD, so only the missing CRDs are listed in full.
		const maxInstalledCRDs = 2
		var names []string
		missingCount := 0
		for _, crd := range p.SkippedCRDs {
			if crd.Installed {
				names = append(names, crd.Name)
			} else {
				names = slices.Insert(names, missingCount, crd.Name+" (not installed)")
				missingCount = missingCount + 1
			}
		}
		limit := min(maxItems, max(missingCount, maxInstalledCRDs))
		addGroup(crdsHeading, text.Plain, "Flux skips "+joinTruncatedNames(names, limit))
	}
	addGroup("Note", text.Dim, listNotes(p)...)
	return groups
}

func joinTruncatedNames(names []string, maxItems int) string {
	if len(names) > maxItems+1 {
		names = append(slices.Clone(names[:maxItems]), fmt.Sprintf("and %d more", len(names)-maxItems))
	}
	return strings.Join(names, ", ")
}

// CompareWorkloadsFirst orders workloads before other objects, since a large chart has many Roles and ServiceAccounts.
func CompareWorkloadsFirst(a, b model.Ref) int {
	getRank := func(ref model.Ref) int {
		if slices.Contains(model.WorkloadKinds, ref.Kind) {
			return 0
		}
		return 1
	}
	return getRank(a) - getRank(b)
}

// formatRefsByKind sorts refs with workloads first, since a long list is truncated, and names each kind once.
func formatRefsByKind(refs []model.Ref, defaultNamespace string) (names []string) {
	slices.SortStableFunc(refs, func(a, b model.Ref) int {
		return cmp.Or(CompareWorkloadsFirst(a, b), cmp.Compare(a.Kind, b.Kind))
	})
	for i, ref := range refs {
		name := formatShortRef(ref, defaultNamespace)
		if i > 0 && refs[i-1].Kind == ref.Kind {
			name = strings.TrimPrefix(name, ref.Kind+" ")
		}
		names = append(names, name)
	}
	return names
}

func formatShortRef(ref model.Ref, defaultNamespace string) string {
	if ref.Namespace == defaultNamespace {
		ref.Namespace = ""
	}
	return ref.String()
}

func formatChartChange(p *changeset.Preview) string {
	from := strings.TrimSpace(p.From.Chart + " " + p.From.Version)
	to := strings.TrimSpace(p.To.Chart + " " + p.To.Version)
	switch {
	case p.From.Chart == "":
		return to + ", installed afresh"
	case from == to && p.UnfinishedRevision > 0:
		return to + ", as in " + FormatRevision(p.From.Revision)
	case from == to:
		return to + ", as before"
	case p.From.Chart == p.To.Chart:
		to = cmp.Or(p.To.Version, "the newest")
	}
	if p.From.AppVersion != p.To.AppVersion && p.To.AppVersion != "" {
		to += fmt.Sprintf(" (app %s → %s)", p.From.AppVersion, p.To.AppVersion)
	}
	return from + " → " + to
}

func formatObjectCounts(p *changeset.Preview) string {
	var counts [3]int
	for _, object := range p.Objects {
		counts[object.Op]++
	}
	if p.Reinstalls {
		return fmt.Sprintf("Flux uninstalls all %d, then installs %d", counts[textdiff.Removed], counts[textdiff.Added])
	}
	summary := fmt.Sprintf("%d added, %d changed, %d removed",
		counts[textdiff.Added], counts[textdiff.Both], counts[textdiff.Removed])
	if len(p.Objects) == 0 {
		summary = fmt.Sprintf("no change in %d", len(p.To.Documents))
	}
	if p.UnfinishedRevision > 0 {
		summary += fmt.Sprintf(" against v%d; it also overwrites what v%d has applied",
			p.From.Revision, p.UnfinishedRevision)
	}
	return summary
}

// formatHooks returns a line for each event, which names its Jobs and Pods and counts its other objects.
func formatHooks(hooks []model.Hook, maxItems int) (lines []string) {
	for len(hooks) > 0 {
		event, otherCount := hooks[0].Events[0], 0
		var names []string
		for ; len(hooks) > 0 && hooks[0].Events[0] == event; hooks = hooks[1:] {
			if hooks[0].Kind == "Job" || hooks[0].Kind == "Pod" {
				names = append(names, hooks[0].Kind+" "+hooks[0].Name)
			} else {
				otherCount++
			}
		}
		if otherCount > 0 {
			names = append(names, FormatCount(otherCount, "other object"))
		}
		lines = append(lines, event+": "+joinTruncatedNames(names, maxItems))
	}
	return lines
}
