//go:build unix

package process

import (
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// shutdownTimeout bounds the wait of StopSupervisors.
const shutdownTimeout = 2 * time.Second

// parentSocket is a socket pair. Supervisors inherit childDescriptor, and read EOF when hrtop closes parentDescriptor
// or exits.
var parentSocket struct {
	sync.Mutex
	isOpen                            bool
	parentDescriptor, childDescriptor int
}

func getParentHandle() (string, error) {
	parentSocket.Lock()
	defer parentSocket.Unlock()
	if !parentSocket.isOpen {
		// ForkLock prevents a concurrent fork from inheriting parentDescriptor.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		if err != nil {
			return "", os.NewSyscallError("socketpair", err)
		}
		syscall.CloseOnExec(pair[0])
		parentSocket.isOpen = true
		parentSocket.parentDescriptor = pair[0]
		parentSocket.childDescriptor = pair[1]
	}
	return strconv.Itoa(parentSocket.childDescriptor), nil
}

// StopSupervisors kills every supervised program, and waits for the supervisors. Call it just before hrtop exits.
func StopSupervisors() {
	parentSocket.Lock()
	defer parentSocket.Unlock()
	if !parentSocket.isOpen {
		return
	}
	_ = syscall.Shutdown(parentSocket.parentDescriptor, syscall.SHUT_WR)
	_ = syscall.Close(parentSocket.childDescriptor)
	select {
	case <-waitForEOF(parentSocket.parentDescriptor):
	case <-time.After(shutdownTimeout):
	}
}

func watchParent(handle string) (exited <-chan struct{}, err error) {
	descriptor, err := strconv.Atoi(handle)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(descriptor)
	return waitForEOF(descriptor), nil
}

func waitForEOF(descriptor int) <-chan struct{} {
	eofSignal := make(chan struct{})
	go func() {
		defer close(eofSignal)
		_, _ = io.Copy(io.Discard, descriptorReader(descriptor))
	}()
	return eofSignal
}

// descriptorReader never closes its descriptor, unlike an os.File that is garbage collected.
type descriptorReader int

func (d descriptorReader) Read(buffer []byte) (int, error) {
	count, err := syscall.Read(int(d), buffer)
	switch {
	case err == syscall.EINTR:
		return 0, nil
	case count <= 0:
		return 0, io.EOF
	}
	return count, nil
}

func startProgram(program *exec.Cmd) error {
	adoptOrphans()
	if err := program.Start(); err != nil {
		return err
	}
	// The program stays in hrtop's process group. The supervisor leaves it, to survive a SIGKILL of the whole group.
	_ = syscall.Setpgid(0, 0)
	return nil
}

func stopSupervisor(supervisor *os.Process) error { return supervisor.Signal(syscall.SIGTERM) }

// killDescendants suspends every descendant before killing any, so that none can fork or be reparented in between.
func killDescendants(program *os.Process) {
	descendants := map[int]bool{}
	for previousCount := -1; previousCount != len(descendants); {
		previousCount = len(descendants)
		for id, parentID := range listParentIDs() {
			if !descendants[id] && (parentID == os.Getpid() || descendants[parentID]) {
				descendants[id] = true
				_ = syscall.Kill(id, syscall.SIGSTOP)
			}
		}
	}
	for id := range descendants {
		_ = syscall.Kill(id, syscall.SIGKILL)
	}
	_ = program.Kill() // The process table may be unreadable.
}
