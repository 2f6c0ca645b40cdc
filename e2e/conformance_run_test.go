package e2e

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

// conformanceRun is the execution of one seed.
type conformanceRun struct {
	*testBed
	conformanceCase
	stats  *conformanceStats
	log    *operationLog
	client *conformanceClient

	// primaryRelease has the case's State, and is releases[0].
	primaryRelease *stagedRelease
	releases       []*stagedRelease

	extraSpecFields []string
	declaredVersion string
	failureMode     failureMode
	// runningRevision is the revision of a staged operation that still runs, or 0.
	runningRevision int
	// helmProcess is the Helm CLI that runs that operation, if any.
	helmProcess *cluster.Process
	// predictedOperations is the union over the executed plans, since Flux's retries can outlast a command.
	predictedOperations []string
	// killedResult is the result of the command that received SIGKILL. Flux can still be retrying that plan when the
	// next command starts.
	killedResult actionResult
}

func newConformanceRun(t *testing.T, clusters *conformanceClusters, seed uint64, s *conformanceStats) *conformanceRun {
	r := &conformanceRun{conformanceCase: generateCase(seed), stats: s}
	t.Logf("replay with -seed-list=%d: %+v", seed, r.conformanceCase)
	c, controller := clusters.getController(t, r.Controller)
	r.testBed = newTestBedInCluster(t, c)
	// Create the client before staging, so that the authorizer has cached the role bindings when the action runs.
	r.client = r.newClient()

	r.primaryRelease = r.addRelease("api", r.Fixture)
	r.primaryRelease.Source = r.Source
	names := []string{r.primaryRelease.Name}
	for index, fixture := range r.BatchFixtures {
		names = append(names, r.addRelease(batchReleaseNames[index], fixture).Name)
	}
	var err error
	r.log, err = newOperationLog(controller.LogFile, r.namespace, names)
	r.requireNoError(err)
	return r
}

var ineffectiveRequestPattern = regexp.MustCompile(`Flux would (acknowledge it and do nothing|ignore the request)`)

func (r *conformanceRun) runCase() {
	defer r.stopReconciling()
	r.stageCase()
	if r.State.isFluxRunning() {
		r.readOperations()
	} else {
		for len(r.waitUntilIdle()) >= maxOperationCount*len(r.releases) {
			r.t.Log("The staging reached maxOperationCount.")
		}
	}
	r.stats.incrementCounter("cases")
	r.stats.incrementCounter("cases of profile: " + string(r.Profile))

	lastResult := r.runAction(r.Failure, r.buildArgs(r.Action))
	if r.Profile == imageBumpProfile {
		r.assertRoutineSuccess(lastResult)
	}
	guardFlags := findGuardFlags(lastResult.stdout)
	switch {
	case lastResult.exitCode == killedExitCode:
	case len(guardFlags) > 0:
		r.stats.incrementCounter("cases with a guard")
		lastResult = r.runAction(r.selectFailureMode(lastResult.stdout), append(r.buildArgs(r.Action), guardFlags...))
		r.countTruePositives(guardFlags, lastResult)
	case len(r.releases) == 1 && ineffectiveRequestPattern.MatchString(lastResult.stdout):
		r.assertRequestIsIneffective(lastResult)
	}
	if lastResult.exitCode == killedExitCode {
		r.stats.incrementCounter("kills")
		r.killedResult = lastResult
		r.runAction(r.failureMode, r.buildArgs("fix"))
	}
}

// stopReconciling prevents unlimited retries and unfinished waits from consuming the CPU time of other seeds.
func (r *conformanceRun) stopReconciling() {
	r.cluster.SetNamespaceBehaviour(r.namespace, cluster.Run)
	r.requireNoError(r.cluster.DeactivateNamespace(r.ctx, r.namespace))
}

func (r *conformanceRun) buildArgs(action string) []string {
	args := strings.Fields(action)
	if r.UsesSelector {
		args = append(args, "-n", r.namespace, "-l", batchLabel)
	} else {
		for _, release := range r.releases {
			args = append(args, release.Key())
		}
	}
	if action == "rollback" {
		args = append(args, "1")
	}
	if r.runningRevision > 0 {
		return append(args, "--yes", "--timeout=8s") // The operation ends only after the action.
	}
	if r.Profile == imageBumpProfile {
		return append(args, "--yes", "--timeout=150s") // The action must succeed, even under load.
	}
	return append(args, "--yes", "--timeout=60s")
}

// conditionalGuardPattern matches a guard whose risk is conditional on a failed Helm operation.
var conditionalGuardPattern = regexp.MustCompile(`\b[Ii]f [^.]*\bfails?\b|\bremediation\b`)

// selectFailureMode returns the mode that satisfies the precondition of the guards in output.
func (r *conformanceRun) selectFailureMode(output string) failureMode {
	guards := collapseWhitespace(extractFields(output, "Danger") + " " + extractFields(output, "Skipped"))
	switch {
	case conditionalGuardPattern.MatchString(guards):
		return failAllOperations
	case strings.Contains(output, "--allow-uninstall") || strings.Contains(output, "--allow-delete"):
		return noFailure
	default:
		return r.Failure
	}
}

var guardFlagPattern = regexp.MustCompile(`--(even-if-running|allow-uninstall|allow-overwrite|allow-delete)`)

func findGuardFlags(output string) []string {
	return slices.Compact(slices.Sorted(slices.Values(guardFlagPattern.FindAllString(output, -1))))
}

// actionResult is one hrtop command, with its effects on the cluster.
type actionResult struct {
	commandResult
	before, after inventory
	operations    []string
	deletedRefs   []cluster.Ref
	// isInterrupted means that the staged operation was aborted.
	isInterrupted   bool
	hasNewRevisions bool
}

func (a actionResult) isExecuted() bool { return strings.Contains(a.stdout, "\n… ") }

func (a actionResult) hasFlag(flag string) bool { return slices.Contains(a.args, flag) }

// runAction runs hrtop, waits until the controller is idle, and asserts the invariants.
func (r *conformanceRun) runAction(mode failureMode, args []string) actionResult {
	r.setFailureMode(mode)
	records := r.listRecords(r.primaryRelease.App)
	a := actionResult{before: r.waitForStableInventory()}
	a.commandResult = r.client.runKillableCommand(args...)
	r.t.Log(a.commandResult)
	r.assertReportedSuccess(a)

	if !a.isExecuted() && (r.runningRevision > 0 || guardFlagPattern.MatchString(a.stdout)) {
		// The state must persist for the command that accepts the guard.
		a.operations = r.readOperations()
	} else {
		if r.runningRevision > 0 {
			a.operations, a.isInterrupted = r.finishOperation()
		}
		a.operations = append(a.operations, r.waitUntilIdle()...)
	}
	a.after = r.waitForStableInventory()
	a.deletedRefs = a.before.findDeletedObjects(a.after)
	a.hasNewRevisions = !slices.EqualFunc(records, r.listRecords(r.primaryRelease.App), func(a, b cluster.Record) bool {
		return a.UID == b.UID
	})
	r.t.Logf("Flux ran %q, deleted %v, and is at %s", a.operations, a.deletedRefs, r.getRelease(r.primaryRelease.App))
	if a.isExecuted() {
		r.stats.incrementCounter("commands that executed a plan")
		r.predictedOperations = append(r.predictedOperations, parsePredictedOperations(a.stdout)...)
	}
	r.assertInvariants(a)
	return a
}

// finishOperation makes the running operation's pods ready, and reports whether the operation was already interrupted.
func (r *conformanceRun) finishOperation() (operations []string, isInterrupted bool) {
	deadline := time.Now().Add(idleThreshold)
	r.waitUntil(func() error {
		operations = append(operations, r.readOperations()...)
		records := r.listRecords(r.primaryRelease.App)
		// A retry after an uninstall creates a pending record with the same revision.
		isInterrupted = !isPendingAt(records, r.runningRevision) || slices.Contains(operations, "uninstall")
		if !isInterrupted && time.Now().Before(deadline) {
			return errors.New("an interruption may still follow")
		}
		return nil
	})
	r.unblockPods(r.primaryRelease.App)
	if r.helmProcess != nil && !isInterrupted {
		r.requireNoError(r.helmProcess.Wait())
	}
	r.runningRevision = 0
	return operations, isInterrupted
}

func isPendingAt(records []cluster.Record, revision int) bool {
	if len(records) == 0 {
		return false
	}
	newestRecord := records[len(records)-1]
	return newestRecord.Revision() == revision && strings.HasPrefix(newestRecord.Status(), "pending-")
}

// partialVisibilityPattern matches the plan's lines for read errors and incomplete previews.
var partialVisibilityPattern = regexp.MustCompile(`(?m)^(Unseen|Unknown|Not checked) |No full preview`)

// countTruePositives counts each accepted guard, and whether its predicted risk occurred.
func (r *conformanceRun) countTruePositives(flags []string, a actionResult) {
	if !a.isExecuted() || a.exitCode == killedExitCode {
		return
	}
	counter := fullVisibilityGuards
	if partialVisibilityPattern.MatchString(a.stdout) {
		counter = partialVisibilityGuards
	}
	isTruePositive := map[string]bool{
		"--allow-uninstall": len(a.deletedRefs) > 0,
		"--allow-delete":    len(a.deletedRefs) > 0,
		"--even-if-running": a.isInterrupted,
		"--allow-overwrite": a.hasNewRevisions,
	}
	for _, flag := range flags {
		r.stats.incrementCounter(counter)
		if isTruePositive[flag] {
			r.stats.incrementCounter(counter + truePositiveSuffix)
		} else {
			r.t.Logf("false positive among %s: %s", counter, flag)
		}
	}
}
