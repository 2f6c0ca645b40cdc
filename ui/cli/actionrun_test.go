package cli

import (
	"testing"

	"hrtop/kube/kubetest"
)

func TestActionCommands_ExplainSkippedPlans(t *testing.T) {
	for _, test := range []struct {
		incident, line string
		code           int
		message        string
	}{
		{"locked", "unlock NAME", exitFailure, "there is no terminal to ask on"},
		{"locked", "unlock NAME --dry-run", exitSuccess, "Dry run: nothing was changed."},
		{"locked", "unlock NAME --yes --readonly", exitFailure, "hrtop is read-only here"},
		{"locked", "reset NAME --yes", exitFailure, "You can resume instead."},
		{"locked", "suspend NAME --yes", exitSuccess, "It is already suspended."},
		{"locked", "resume --mine --yes", exitSuccess, "Nothing is suspended by"},
		{"helm-just-killed", "unlock NAME --yes", exitFailure, "To accept the danger, pass --even-if-running."},
		{"rolled-back", "reconcile --all -A --yes", exitFailure, "To decide, name the release"},
	} {
		t.Run(test.line, func(t *testing.T) {
			server := kubetest.Start(t, test.incident)
			expectCommand(t, server, test.line, test.code, test.message)
			if writes := server.Writes(); len(writes) > 0 {
				t.Errorf("writes = %v, expected none", writes)
			}
		})
	}
}

func TestFixCommand_UnlocksAndLeavesResumeToUser(t *testing.T) {
	server := kubetest.Start(t, "locked")
	expectCommand(t, server, "fix NAME --yes", exitFailure, "only you can decide:\n  $ hrtop resume locked/api")
	expectCommand(t, server, "unlock NAME --yes", exitFailure, "It is not locked: v4 is failed.")
}
