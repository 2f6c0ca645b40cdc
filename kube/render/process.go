package render

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"hrtop/kube/process"
)

// The limits of one rendering.
const (
	renderTimeout = 15 * time.Second
	memoryLimit   = 768 << 20
	outputLimit   = 32 << 20
	lookupLimit   = 500
)

const (
	// childEnvVar is set in the environment of the renderer process.
	childEnvVar = "HRTOP_RENDER"
	// exitMemoryLimit is the renderer's exit code when its heap exceeds memoryLimit. Go's runtime uses 2.
	exitMemoryLimit = 3
)

var (
	errTimeout  = fmt.Errorf("rendering timed out after %s; the chart's templates may loop", renderTimeout)
	errTooLarge = fmt.Errorf(
		"rendering exceeded %d MiB of memory or %d MiB of output; the chart's templates may grow without bound",
		memoryLimit>>20, outputLimit>>20)
)

// Run renders job in a child process. resolveLookup returns nil for an object that does not exist.
func Run(ctx context.Context, job *Job, resolveLookup func(Lookup) ([]byte, error)) (*Result, error) {
	executable, err := process.GetExecutable()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, renderTimeout, errTimeout)
	defer cancel()
	child := exec.CommandContext(ctx, executable)
	child.Env = []string{childEnvVar + "=1", "TZ=UTC", "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	var stderr stderrHead
	child.Stderr = &stderr
	input, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the renderer process: %w", err)
	}
	result, err := exchangeMessages(json.NewEncoder(input), json.NewDecoder(output), job, resolveLookup)
	// A closed pipe means that the renderer is exiting. Killing the renderer would overwrite its exit status.
	isDisconnected := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.As(err, new(*fs.PathError))
	if !isDisconnected {
		_ = child.Process.Kill()
	}
	_ = child.Wait()
	switch cause := context.Cause(ctx); {
	case err == nil:
		return result, nil
	case cause != nil:
		return nil, cause
	case isDisconnected:
		return nil, newExitError(child.ProcessState, string(stderr))
	default:
		return nil, err
	}
}

func exchangeMessages(
	encoder *json.Encoder,
	decoder *json.Decoder,
	job *Job,
	resolveLookup func(Lookup) ([]byte, error),
) (*Result, error) {
	if err := encoder.Encode(job); err != nil {
		return nil, err
	}
	for range lookupLimit {
		var message childMessage
		if err := decoder.Decode(&message); err != nil || message.Result != nil {
			return message.Result, err
		}
		object, err := resolveLookup(*message.Lookup)
		response := lookupResponse{Object: object}
		if err != nil {
			response = lookupResponse{Error: err.Error()}
		}
		if err := encoder.Encode(response); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("rendering exceeded the limit of %d lookups", lookupLimit)
}

// ServeIfChild renders one job and exits if this process was started by Run. Otherwise it returns.
func ServeIfChild() {
	if os.Getenv(childEnvVar) == "" {
		return
	}
	log.SetOutput(io.Discard)
	// The process is short-lived and most allocations are temporary, so it collects garbage less often.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memoryLimit / 2)
	setMemoryRlimit()
	go monitorHeap()
	input := json.NewDecoder(readInputUntilParentExits())
	parent := &parentConnection{
		encoder:   json.NewEncoder(os.Stdout),
		decoder:   input,
		responses: map[Lookup]lookupResponse{},
	}
	var job Job
	err := parent.decoder.Decode(&job)
	if err == nil {
		err = parent.encoder.Encode(childMessage{Result: renderJob(&job, parent)})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// readInputUntilParentExits returns a reader of standard input, and exits the process at EOF, which occurs only when
// the parent exits.
func readInputUntilParentExits() io.Reader {
	reader, writer := io.Pipe()
	go func() {
		lines := bufio.NewReader(os.Stdin)
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				os.Exit(1)
			}
			// A decoder can leave a message's newline unread, which would block the write and hide the EOF.
			_, _ = writer.Write(bytes.TrimSpace(line))
		}
	}()
	return reader
}

func monitorHeap() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > memoryLimit {
			os.Exit(exitMemoryLimit)
		}
	}
}
