package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

const (
	// idleThreshold exceeds the controller's first two retry delays, of 0.75 and 1.5 seconds.
	idleThreshold = 2 * time.Second
	// maxOperationCount limits the wait for a controller that retries indefinitely. It is large enough to observe each
	// distinct operation.
	maxOperationCount = 8
)

// operationLog reads the operations on some HelmReleases from their controller's log.
type operationLog struct {
	path, namespace string
	names           []string
	offset          int64
}

// newOperationLog starts at the current end of the log.
func newOperationLog(path, namespace string, names []string) (*operationLog, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &operationLog{path: path, namespace: namespace, names: names, offset: info.Size()}, nil
}

// operationsByLogPrefix maps the controller's log messages to the terms of a plan.
var operationsByLogPrefix = map[string]string{
	"running 'install'":                    "install",
	"running 'upgrade'":                    "upgrade",
	"running 'test'":                       "test",
	"running 'rollback'":                   "roll back",
	"running 'uninstall'":                  "uninstall",
	"running 'unlock'":                     "unlock",
	"running 'correct cluster drift'":      "correct drift",
	"release target configuration changed": "uninstall",
}

// readNewOperations returns the operations that have started since the last call.
func (l *operationLog) readNewOperations() (operations []string, err error) {
	file, err := os.Open(l.path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return operations, nil // The next call reads a partial line again.
		}
		l.offset += int64(len(line))
		if operation := l.parseOperation(line); operation != "" {
			operations = append(operations, operation)
		}
	}
}

func (l *operationLog) parseOperation(line []byte) string {
	var entry struct{ Msg, Namespace, Name string }
	if !bytes.Contains(line, []byte(l.namespace)) || json.Unmarshal(line, &entry) != nil {
		return ""
	}
	if entry.Namespace != l.namespace || !slices.Contains(l.names, entry.Name) {
		return ""
	}
	for prefix, operation := range operationsByLogPrefix {
		if strings.HasPrefix(entry.Msg, prefix) {
			return operation
		}
	}
	return ""
}

func (r *conformanceRun) readOperations() []string {
	operations, err := r.log.readNewOperations()
	r.requireNoError(err)
	return operations
}

// waitUntilIdle returns the operations that start before the controller has been idle for idleThreshold.
func (r *conformanceRun) waitUntilIdle() (operations []string) {
	lastActivityTime := time.Now()
	r.waitUntil(func() error {
		newOperations := r.readOperations()
		operations = append(operations, newOperations...)
		isActive := slices.ContainsFunc(r.releases, func(release *stagedRelease) bool {
			object, err := r.cluster.GetCached[cluster.FluxObject](r.ctx, release.Ref())
			return err != nil || r.isReconciling(object)
		})
		if isActive || len(newOperations) > 0 {
			lastActivityTime = time.Now()
		}
		if time.Since(lastActivityTime) < idleThreshold && len(operations) < maxOperationCount*len(r.releases) {
			return fmt.Errorf("the controller is not idle after %q", operations)
		}
		return nil
	})
	return operations
}

// isReconciling reports whether a reconcile is running, or is about to start.
func (r *conformanceRun) isReconciling(release cluster.FluxObject) bool {
	if release.Spec.Suspend {
		return !release.IsObserved()
	}
	ready := release.GetCondition("Ready")
	request := release.Annotations["reconcile.fluxcd.io/requestedAt"]
	isRequested := request != "" && request != release.Status.LastHandledReconcileAt
	// The reconcile after a cancelled one leaves Ready unchanged if the retries are exhausted.
	isCancelled := ready.Reason == "HealthCheckCanceled" && !release.IsStalled()
	// An install or upgrade that fails before writing a record keeps the Reconciling message, together with
	// Ready=False.
	message := release.GetCondition("Reconciling").Message
	isReleasing := strings.HasPrefix(message, "Running 'install'") || strings.HasPrefix(message, "Running 'upgrade'")
	isRunning := strings.HasPrefix(message, "Running '") && (!isReleasing || ready.Status != "False")
	// A blocked or failed reconcile updates the conditions' observedGeneration, but not status.observedGeneration.
	isSpecNew := !release.IsObserved() && ready.ObservedGeneration != release.Generation
	isChartPending := slices.Contains([]string{"SourceNotReady", "HelmChartNotReady"}, ready.Reason)
	return isRequested || isCancelled || isRunning || isSpecNew || (isChartPending && !r.IsSourceFailing)
}
