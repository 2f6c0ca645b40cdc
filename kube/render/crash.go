package render

import (
	"fmt"
	"os"
	"strings"
)

const (
	stderrLimit      = 4 << 10
	quotedLinesLimit = 4
)

// stderrHead keeps the first stderrLimit bytes. A crash report starts with its reason.
type stderrHead []byte

func (h *stderrHead) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), stderrLimit-len(*h))]...)
	return len(data), nil
}

// newExitError describes a renderer process that exited without a result. The error can contain secrets.
func newExitError(state *os.ProcessState, stderr string) error {
	// The goroutine dump follows the first empty line.
	reason, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n\n")
	// Go's runtime uses one exit code for every fatal error, so only the message identifies an allocation failure.
	allocationFailed := strings.Contains(reason, "out of memory") || strings.Contains(reason, "cannot allocate memory")
	if state.ExitCode() == exitMemoryLimit || allocationFailed {
		return errTooLarge
	}
	if reason == "" {
		return fmt.Errorf("the renderer process crashed (%s) with nothing on stderr", state)
	}
	lines := strings.Split(reason, "\n")
	quoted := strings.Join(lines[:min(len(lines), quotedLinesLimit)], "; ")
	return fmt.Errorf("the renderer process crashed (%s): %s", state, quoted)
}
