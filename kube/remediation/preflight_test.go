package remediation_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"hrtop/model"
	"hrtop/model/plan"
)

func TestRunPreflight_RejectsUnlockFromStaleCache(t *testing.T) {
	t.Parallel()
	h := startServer(t, "in-progress")
	runningStatus, err := json.Marshal(h.Get(h.GetReleaseRef()).Object["status"])
	h.requireNoError(err)

	// The cache has the pending record, but not the preceding status update.
	h.Patch(
		model.WriterFlux,
		h.GetReleaseRef(),
		`status: {conditions: [{type: Ready, status: "True", reason: InstallSucceeded, observedGeneration: 1}]}`,
	)
	h.PauseWatchCache()
	h.Patch(model.WriterFlux, h.GetReleaseRef(), fmt.Sprintf("status: %s", runningStatus))
	h.startCluster()

	p := h.prepareRunnablePlan(plan.Request{Action: model.Unlock})
	if len(p.Guards) > 0 {
		t.Fatalf("guards = %v, expected none from the stale cache", p.Guards)
	}
	h.assertNothingChanged(p, "may still be running")
}
