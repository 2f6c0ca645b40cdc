package process

import (
	"os"
	"os/exec"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

func getParentHandle() (string, error) { return strconv.Itoa(os.Getpid()), nil }

// StopSupervisors does nothing on Windows, where each supervisor waits for hrtop's process handle.
func StopSupervisors() {}

func watchParent(handle string) (<-chan struct{}, error) {
	id, err := strconv.Atoi(handle)
	if err != nil {
		return nil, err
	}
	parent, err := os.FindProcess(id)
	if err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_, _ = parent.Wait()
	}()
	return exited, nil
}

func startProgram(program *exec.Cmd) error { return program.Start() }

// stopSupervisor kills the supervisor's children, because Windows has no SIGTERM. The supervisor then removes its file.
func stopSupervisor(supervisor *os.Process) error {
	table, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(table) }()
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(table, &entry); err == nil; err = windows.Process32Next(table, &entry) {
		if int(entry.ParentProcessID) == supervisor.Pid {
			killProcessTree(int(entry.ProcessID))
		}
	}
	return nil
}

func killProcessTree(id int) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(id)).Run()
}

func killDescendants(program *os.Process) {
	// The ID of a process that has been waited for may have been reused.
	_ = program.WithHandle(func(uintptr) { killProcessTree(program.Pid) })
	_ = program.Kill()
}
