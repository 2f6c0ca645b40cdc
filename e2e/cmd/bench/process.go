package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// readMemory reads a field of /proc/PID/status: VmHWM is the peak RSS, and VmRSS the current one.
func readMemory(pid int, field string) (byteSize, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), field+":")
	var kib byteSize
	_, err = fmt.Sscan(rest, &kib)
	return kib << 10, err
}

// readCPUTime returns the total CPU time of a process's threads.
func readCPUTime(pid int) (total time.Duration, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		var threadTime time.Duration
		// A thread can exit between the glob and the read.
		if stat, err := os.ReadFile(path); err == nil {
			if _, err := fmt.Sscan(string(stat), &threadTime); err != nil {
				return 0, err
			}
		}
		total += threadTime
	}
	return total, err
}
