package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

var (
	sequenceCount = flag.Uint64("sequences", 8, "the number of random sequences")
	firstSeed     = flag.Uint64("first-seed", 1, "the first seed of the generated tests")
)

const (
	maxSequenceWorkers = 32
	actionsPerSequence = 3
)

// Each sequence corrupts a release's storage, then runs actions with a fault injected at one write. No controller
// reconciles the release, so a sequence is fast and its seed is reproducible.
func TestRandomSequences_PreserveRecordsAndConcurrentWrites(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	var startedCount, writes, faults atomic.Uint64
	t.Cleanup(func() {
		t.Logf("measured: %d sequences, %d writes, %d faults injected", *sequenceCount, writes.Load(), faults.Load())
		if writes.Load() == 0 {
			t.Error("no action sent a write")
		}
	})
	for worker := range min(maxSequenceWorkers, max(1, *sequenceCount/2)) {
		t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
			b := newTestBed(t)
			h, p := b.connectThroughProxy()
			release := newScriptedRelease(b)
			for n := startedCount.Add(1); n <= *sequenceCount; n = startedCount.Add(1) {
				seed := *firstSeed + n - 1
				s := &sequence{
					scriptedRelease: release,
					hrtop:           h,
					proxy:           p,
					seed:            seed,
					random:          rand.New(rand.NewPCG(seed, 0)),
					faultCount:      &faults,
				}
				s.runSteps()
			}
			writes.Add(uint64(len(p.ListRequests(isStepWrite))))
		})
	}
}

type sequence struct {
	*scriptedRelease
	hrtop      *hrtop
	proxy      *proxy.HTTP
	seed       uint64
	random     *rand.Rand
	faultCount *atomic.Uint64
	log        []string
}

func chooseRandom[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

func (s *sequence) appendLog(description string) { s.log = append(s.log, description) }

func (s *sequence) reportFailure(reason string) {
	s.t.Errorf("%s; replay with -sequences=1 -first-seed=%d\n%s", reason, s.seed, strings.Join(s.log, "\n"))
}

func (s *sequence) runSteps() {
	isFinished := false
	defer func() {
		if !isFinished {
			s.reportFailure("a test bed error aborted the sequence")
		}
	}()
	s.restoreHealthyState()
	for i := range actionsPerSequence {
		if i == 0 || s.random.IntN(2) == 0 {
			s.corruptStorage()
		}
		s.runAction()
	}
	s.assertStorageMismatchReported()
	isFinished = true
}

func (s *sequence) corruptStorage() {
	corruption := chooseRandom(
		s.random,
		"pending-upgrade",
		"pending-rollback",
		"uninstalling",
		"uninstalled",
		"corrupt newest",
		"corrupt oldest",
	)
	s.appendLog("damage: " + corruption)
	records := s.listRecords(s.targetApp)
	switch {
	case len(records) == 0:
		s.writeRecord(1, "pending-install")
	case corruption == "corrupt newest":
		s.corruptRecord(records[len(records)-1].Revision())
	case corruption == "corrupt oldest":
		s.corruptRecord(records[0].Revision())
	case strings.HasPrefix(corruption, "pending"):
		s.writeRecord(records[len(records)-1].Revision()+1, corruption)
	default:
		s.writeRecord(records[len(records)-1].Revision(), corruption)
	}
	if s.random.IntN(3) == 0 {
		s.appendLog("damage: suspended")
		s.requireNoError(s.cluster.Suspend(s.ctx, s.targetApp.Ref()))
	}
}

// interceptedWrite is a write request that is blocked until the test goroutine handles it.
type interceptedWrite struct {
	writer   http.ResponseWriter
	request  *http.Request
	upstream http.Handler
	// dropResponse receives whether to abort the response stream.
	dropResponse chan bool
}

func (s *sequence) runAction() {
	action := chooseRandom(
		s.random,
		"fix",
		"fix",
		"fix",
		"fix",
		"unlock",
		"unlock --resume",
		"unlock --resume",
		"suspend",
		"resume",
		"reset",
		"reconcile --force",
	)
	fault := chooseRandom(
		s.random,
		"none",
		"refuse",
		"conflict",
		"lose the answer",
		"kill",
		"rewrite the record",
		"rewrite the record",
		"add a record",
		"edit the spec",
		"recreate",
	)
	writeIndex := chooseRandom(s.random, 1, 1, 1, 2, 2, 3, 4, 5)
	s.appendLog(fmt.Sprintf("hrtop %s; at write %d: %s", action, writeIndex, fault))

	interceptedWrites := make(chan interceptedWrite)
	s.proxy.SetHook(proxy.ApplyIf(isStepWrite, func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		write := interceptedWrite{w, r, upstream, make(chan bool, 1)}
		select {
		case interceptedWrites <- write:
			if <-write.dropResponse {
				panic(http.ErrAbortHandler)
			}
		case <-r.Context().Done():
		}
	}))
	process, ended := s.startAction(action)

	var modifiedObject string
	for n := 1; ; n++ {
		select {
		case output := <-ended:
			s.appendLog(output)
			if strings.Contains(output, "internal error") || strings.Contains(output, "panic") {
				s.reportFailure("hrtop crashed")
			}
			return
		case write := <-interceptedWrites:
			injectedFault := "none"
			if n == writeIndex && fault != "none" {
				s.faultCount.Add(1)
				injectedFault = fault
				modifiedObject = s.injectConcurrentWrite(fault, path.Base(write.request.URL.Path))
			}
			s.forwardWrite(write, injectedFault, modifiedObject, process)
			if action == "fix" {
				modifiedObject = "" // fix creates a new plan in its next iteration.
			}
		}
	}
}

// injectConcurrentWrite modifies the cluster before hrtop's write to target, and returns the modified object's name.
func (s *sequence) injectConcurrentWrite(fault, target string) string {
	records := s.listRecords(s.targetApp)
	switch {
	case fault == "edit the spec":
		s.editSpec()
		return s.targetApp.Name
	case fault == "recreate":
		s.recreateRelease()
		return s.targetApp.Name
	case fault == "add a record" && len(records) > 0:
		s.writeRecord(records[len(records)-1].Revision()+1, "pending-upgrade")
	case fault == "rewrite the record" && len(records) > 0:
		record := records[len(records)-1]
		if i := slices.IndexFunc(records, func(r cluster.Record) bool { return r.Name == target }); i >= 0 {
			record = records[i]
		}
		s.writeRecord(record.Revision(), "deployed")
		return record.Name
	}
	return ""
}

// forwardWrite applies fault to one write, and checks that no record is lost and no concurrent write is overwritten.
func (s *sequence) forwardWrite(write interceptedWrite, fault, modifiedObject string, process *os.Process) {
	defer func() { write.dropResponse <- fault == "lose the answer" }()
	code, isRefused := map[string]int{"refuse": http.StatusInternalServerError, "conflict": http.StatusConflict}[fault]
	if isRefused {
		proxy.RespondWithStatus(code)(write.writer, write.request, write.upstream)
		return
	}
	before := s.listRecords(s.targetApp)
	response := proxy.RecordResponse(write.request, write.upstream)
	s.appendLog(fmt.Sprint(write.request.Method, " ", write.request.URL.Path, ": ", response.Code))
	if path.Base(write.request.URL.Path) == modifiedObject && response.Code < http.StatusMultipleChoices {
		s.reportFailure("hrtop wrote over a change to " + modifiedObject)
	}
	if lost := s.findLostRecords(before); len(lost) > 0 {
		s.reportFailure(fmt.Sprint("hrtop lost ", lost))
	}
	switch fault {
	case "kill":
		s.requireNoError(process.Kill())
	case "lose the answer":
	default:
		response.ServeHTTP(write.writer, write.request)
	}
}

// startAction starts hrtop, and sends SIGINT once it waits for the absent controller.
func (s *sequence) startAction(action string) (process *os.Process, output <-chan string) {
	cmd := s.hrtop.newCommand(
		append(strings.Fields(action), s.targetApp.Key(), "--yes", "--even-if-running", "--allow-uninstall")...)
	stdout, err := cmd.StdoutPipe()
	s.requireNoError(err)
	cmd.Stderr = cmd.Stdout
	s.requireNoError(cmd.Start())
	ended := make(chan string, 1)
	interrupt := sync.OnceFunc(func() { _ = cmd.Process.Signal(os.Interrupt) }) // The process may have exited.
	go func() {
		var transcript strings.Builder
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			transcript.WriteString("  " + lines.Text() + "\n")
			if strings.Contains(lines.Text(), "Waiting for Flux") {
				interrupt()
			}
		}
		ended <- fmt.Sprint(transcript.String(), "  ", cmd.Wait())
	}()
	return cmd.Process, ended
}

// assertStorageMismatchReported requires a storage finding unless the records match the status.
func (s *sequence) assertStorageMismatchReported() {
	records := s.listRecords(s.targetApp)
	isConsistent := len(records) > 0 && records[len(records)-1].Revision() == scriptedRevisionCount &&
		records[len(records)-1].Status() == "deployed"
	for _, record := range records {
		_, err := record.DecodePayload()
		isConsistent = isConsistent && err == nil
	}
	report := s.hrtop.runCheck(s.targetApp.Key())
	release, _ := report.findRelease(s.targetApp)
	hasFinding := func(codes ...string) bool {
		return slices.ContainsFunc(release.Findings, func(f finding) bool { return slices.Contains(codes, f.Code) })
	}
	if !isConsistent &&
		!hasFinding(
			"locked",
			"in-progress",
			"uninstall-stuck",
			"uninstalled",
			"half-applied",
			"record-corrupt",
			"record-mismatch",
			"storage-missing",
			"storage-ahead",
			"storage-behind",
		) {
		s.reportFailure(fmt.Sprint("no finding explains the storage: ", report))
	}
	if s.getRelease(s.targetApp).Spec.Suspend && !hasFinding("suspended") {
		s.reportFailure(fmt.Sprint("no finding explains the suspension: ", report))
	}
}
