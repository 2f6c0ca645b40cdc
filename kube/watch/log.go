package watch

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// findingsLog maps each release to its last logged findings, so that only changes are logged.
type findingsLog map[model.ID]string

// logChanges logs only codes and kinds, because --show-secrets leaves the text of a finding unmasked.
func (l findingsLog) logChanges(ctx context.Context, changes diagnose.Changes, duration time.Duration) {
	for _, id := range changes.Removed {
		delete(l, id)
	}
	if len(changes.Changed) == 0 || !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return
	}
	slog.Debug("diagnosed", "releases", len(changes.Changed), "took", duration)
	for _, release := range changes.Changed {
		var descriptions []string
		for _, finding := range release.Findings {
			failure := finding.Failure
			description := fmt.Sprintln(finding.Severity, finding.Code, failure.Reason, failure.Kind, failure.Field)
			descriptions = append(descriptions, strings.Join(strings.Fields(description), " "))
		}
		if findings := strings.Join(descriptions, "; "); findings != l[release.ID] {
			l[release.ID] = findings
			slog.Debug("findings", "context", release.ID.Context, "release", release.ID,
				"storage", release.Visibility.State, "now", findings)
		}
	}
}
