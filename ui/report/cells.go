// Package report formats releases, findings and plans for the screen and the commands.
package report

import (
	"fmt"
	"time"

	"hrtop/model"
	"hrtop/model/verdict"
	"hrtop/ui/text"
)

// GetSeverityRole returns the text role of a severity.
func GetSeverityRole(severity model.Severity) text.Role {
	return [...]text.Role{text.Success, text.Info, text.Warning, text.Critical}[severity]
}

// FormatSeveritySymbol returns the symbol of a severity.
func FormatSeveritySymbol(severity model.Severity) text.Line {
	return GetSeverityRole(severity).Render([...]string{"✔", "•", "▲", "✖"}[severity])
}

// FormatVerdictSymbol returns the symbol of a release's verdict. Only a passed verdict gets ✔.
func FormatVerdictSymbol(release *model.Release) text.Line {
	switch checks, severity := release.ComputeVerdict(), release.GetSeverity(); {
	case checks.State() == verdict.Failed:
		return FormatSeveritySymbol(severity)
	case checks.HasUnverifiedCheck() || release.IsLoading() || release.InGracePeriod:
		return text.Dim.Render("◌")
	case release.IsSuspended():
		return text.Info.Render("‖")
	case release.IsUnmanaged() && severity == model.SeverityNone && release.GetNewestRecord().Label != model.Deployed:
		return text.Dim.Render("•")
	case checks.State() != verdict.Passed && severity == model.SeverityNone:
		return text.Dim.Render("◌")
	default:
		return FormatSeveritySymbol(severity)
	}
}

// FormatFindingLabel returns the label of a release's first finding, with its age if that fits in width cells.
func FormatFindingLabel(release *model.Release, now time.Time, width int) text.Line {
	if len(release.Findings) == 0 {
		return formatSkippedLabel(release)
	}
	finding := &release.Findings[0]
	label := GetSeverityRole(finding.Severity).Render(finding.Label)
	if finding.Code == model.DependencyBlocked && label.Width() > width {
		return GetSeverityRole(finding.Severity).Render("held up") // A truncated dependency name adds no information.
	}
	if !finding.Since.IsZero() && now.Sub(finding.Since) >= time.Minute {
		labelWithAge := text.Join(label, text.Dim.Render(" "+model.FormatAge(finding.Since, now)))
		if labelWithAge.Width() <= width {
			return labelWithAge
		}
	}
	return label
}

// FormatControllerStatus formats the HelmRelease's revision and state, such as "v12 Ready".
func FormatControllerStatus(release *model.Release) text.Line {
	hr := release.HelmRelease
	if hr == nil {
		return text.Dim.Render("—")
	}
	line := FormatState(hr)
	if latest := hr.GetLatestSnapshot(); latest.Revision > 0 {
		line = text.Join(text.Plain.Render(FormatRevision(latest.Revision)+" "), line)
	}
	if hr.Spec.Suspend {
		line = text.Join(line, text.Info.Render(" ‖"))
	}
	return line
}

// FormatState formats the state derived from a HelmRelease's conditions.
func FormatState(hr *model.HelmRelease) text.Line {
	switch state := hr.SummarizeState(); state {
	case "Ready":
		return text.Plain.Render(state)
	case "Stalled", "Failed":
		return text.Critical.Render(state)
	default:
		return text.Info.Render(state)
	}
}

// FormatStorageStatus formats the newest record's revision and status, such as "v13 pending-upgrade".
func FormatStorageStatus(release *model.Release) text.Line {
	newest, role := release.GetNewestRecord(), text.Plain
	if release.HasRevisionMismatch() {
		role = text.Mismatch
	}
	switch {
	case !release.Visibility.IsListed():
		return text.Dim.Render(FormatVisibility(release.Visibility))
	case newest == nil && role == text.Plain:
		return text.Dim.Render("no records")
	case newest == nil:
		return role.Render("no records")
	case newest.IsCorrupt():
		return text.Critical.Render(FormatRevision(newest.Revision) + " corrupt")
	default:
		return role.Render(FormatRevision(newest.Revision) + " " + string(newest.Status()))
	}
}

// FitStorageStatus is FormatStorageStatus for width cells. It shortens a pending status to "pending" if necessary.
func FitStorageStatus(release *model.Release, width int) text.Line {
	line := FormatStorageStatus(release)
	if newest := release.GetNewestRecord(); line.Width() > width && release.Visibility.IsListed() &&
		newest != nil && newest.Status().IsPending() {
		return line.Slice(0, len(FormatRevision(newest.Revision)+" pending"))
	}
	return line
}

// FormatStorageRevision is FormatStorageStatus without the status.
func FormatStorageRevision(release *model.Release) text.Line {
	switch newest := release.GetNewestRecord(); {
	case !release.Visibility.IsListed():
		return text.Dim.Render("?")
	case newest == nil:
		return text.Dim.Render("none")
	default:
		return FormatStorageStatus(release).Slice(0, len(FormatRevision(newest.Revision)))
	}
}

// FormatVisibility returns the label for objects that are not listed.
func FormatVisibility(visibility model.Visibility) string {
	switch visibility.State {
	case model.Loading:
		return "loading…"
	case model.NotIncluded:
		return "not included"
	default:
		return string(visibility.State)
	}
}

// FormatDriftSymbol returns ≠ if the controller's status and Helm's storage differ, or else one space.
func FormatDriftSymbol(release *model.Release) text.Line {
	if release.HasRevisionMismatch() {
		return text.Mismatch.Render("≠")
	}
	return text.NewPadding(1)
}

// FormatRevision formats a revision number, such as "v3".
func FormatRevision(revision int) string { return fmt.Sprintf("v%d", revision) }

// FormatCount formats a count followed by the singular or plural of noun.
func FormatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// FormatSourceName formats the kind and name of a release's chart source.
func FormatSourceName(release *model.Release) text.Line {
	if len(release.Chain) == 0 {
		return nil
	}
	origin := release.Chain.Origin().Ref
	return text.Dim.Render(origin.Kind + "/" + origin.Name)
}
