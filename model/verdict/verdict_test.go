package verdict

import "testing"

func TestState_RequiresEveryCheckToPass(t *testing.T) {
	tests := map[string]struct {
		verdict  Verdict
		expected State
		complete bool
	}{
		"no checks":          {nil, Skipped, false},
		"zero check":         {Verdict{Pass("a"), {}}, Skipped, false},
		"pending":            {Verdict{Pass("a"), SkipPending("b", "reason")}, Skipped, false},
		"optional":           {Verdict{Pass("a"), SkipOptional("b", "reason")}, Passed, true},
		"only optional":      {Verdict{SkipOptional("a", "reason")}, Skipped, false},
		"all passed":         {Verdict{Pass("a"), Pass("b")}, Passed, true},
		"one failed":         {Verdict{Pass("a"), Fail("b", "reason")}, Failed, true},
		"failed and skipped": {Verdict{Skip("a", "reason"), Fail("b", "reason")}, Failed, false},
	}
	for name, test := range tests {
		if state, complete := test.verdict.State(), test.verdict.IsComplete(); state != test.expected ||
			complete != test.complete {
			t.Errorf("%s: state %s, complete %t; expected %s, %t", name, state, complete, test.expected, test.complete)
		}
	}
}
