//go:build !race

package render

import (
	"errors"
	"syscall"
	"testing"
)

func TestRun_EnforcesMemoryLimit(t *testing.T) {
	for name, template := range map[string]string{
		"single allocation": `{{ $text := repeat 3000000000 "x" }}`,
		"incremental": `{{ $kept := dict }}` +
			`{{ range until 3000 }}{{ $_ := set $kept (toString .) (repeat 1000000 "x") }}{{ end }}`,
	} {
		if _, err := Run(t.Context(), newJob(t, template), returnNotFound); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
		var childUsage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &childUsage); err != nil {
			t.Fatal(err)
		}
		if peakBytes := childUsage.Maxrss << 10; peakBytes > 2*memoryLimit {
			t.Errorf("%s: peak RSS is %d MiB", name, peakBytes>>20)
		}
	}
}
