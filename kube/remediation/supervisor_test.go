package remediation_test

import (
	"testing"

	"hrtop/kube/process"
)

// TestMain lets the test binary act as helm's supervisor.
func TestMain(m *testing.M) {
	process.SuperviseIfRequested()
	m.Run()
}
