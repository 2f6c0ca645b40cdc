package report

import (
	"fmt"

	"hrtop/model"
	"hrtop/model/verdict"
	"hrtop/ui/text"
)

// formatSkippedLabel returns the label of a release that has no findings and has not passed, or nil.
func formatSkippedLabel(release *model.Release) text.Line {
	switch worstCheck := release.ComputeVerdict().FindWorstCheck(); {
	case release.IsLoading() || release.IsLoadingObjects() || release.InventoryVisibility.State == model.Loading:
		return text.Dim.Render("loading…")
	case release.InGracePeriod:
		return text.Dim.Render("checking…")
	case !release.Visibility.IsListed():
		return nil // The storage column displays the reason.
	case worstCheck.IsUnverified():
		return text.Dim.Render("not checked")
	case worstCheck.IsPending() && !release.IsUnmanaged():
		return text.Dim.Render("not ready yet")
	default:
		return nil
	}
}

// DescribeSkippedCheck formats the reason why a required check was skipped.
func DescribeSkippedCheck(check verdict.Check) string {
	if check.Pending {
		return "Not ready yet: " + check.Reason
	}
	return "Not checked (" + string(check.Name) + "): " + check.Reason
}

type verdictCheckJSON struct {
	Name     string `json:"name"`
	State    string `json:"state"`
	Reason   string `json:"reason,omitzero"`
	Pending  bool   `json:"pending,omitzero"`
	Optional bool   `json:"optional,omitzero"`
}

func convertChecksToJSON(checks verdict.Verdict) []verdictCheckJSON {
	checksJSON := make([]verdictCheckJSON, len(checks))
	for i, check := range checks {
		checksJSON[i] = verdictCheckJSON{
			string(check.Name), check.State.String(), check.Reason, check.Pending, check.Optional,
		}
	}
	return checksJSON
}

// FormatNoFindings formats the verdict of a release without findings. isStale means that its cluster is unreachable.
func FormatNoFindings(release *model.Release, isStale bool) text.Line {
	switch newest, worstCheck := release.GetNewestRecord(), release.ComputeVerdict().FindWorstCheck(); {
	case isStale:
		return text.Warning.Render("? Its cluster does not answer, so this is as it was last seen.")
	case release.IsLoading() || release.IsLoadingObjects():
		return text.Dim.Render("◌ Still loading.")
	case release.InGracePeriod:
		return text.Dim.Render("◌ Something has just changed. It counts if it lasts two seconds.")
	case release.HelmRelease == nil:
		return text.Dim.Render("Flux does not manage this release.")
	case worstCheck.IsUnverified() || worstCheck.IsPending():
		return text.Dim.Render("◌ " + DescribeSkippedCheck(worstCheck))
	case newest == nil || release.HasRevisionMismatch():
		return text.Dim.Render("No findings.")
	default:
		message := fmt.Sprintf(" Both sides agree: v%d is %s.", newest.Revision, newest.Status())
		return text.Join(FormatSeveritySymbol(model.SeverityNone), text.Dim.Render(message))
	}
}
