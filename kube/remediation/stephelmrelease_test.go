package remediation

import (
	"testing"

	"hrtop/model/modeltest"
)

func TestIsSuspendWaitComplete_RequiresAcknowledgement(t *testing.T) {
	const generation = 2
	for name, test := range map[string]struct {
		fixture  *modeltest.Fixture
		expected bool
	}{
		"cache lacks the suspension": {modeltest.NewHealthyFixture("api"), false},
		"not acknowledged":           {modeltest.NewHealthyFixture("api").WithSuspend(false), false},
		"acknowledged":               {modeltest.NewHealthyFixture("api").WithSuspend(true), true},
	} {
		release := *test.fixture.DiagnoseRelease()
		release.Findings = nil // The fixture has no controller, which would end the wait.
		if actual := isSuspendWaitComplete(&release, generation); actual != test.expected {
			t.Errorf("%s: isSuspendWaitOver = %t, expected %t", name, actual, test.expected)
		}
	}
}
