//go:build !race

package render

import "syscall"

// setMemoryRlimit makes an oversized allocation fail immediately. Writing to such an allocation can block monitorHeap
// for seconds.
func setMemoryRlimit() {
	// RLIMIT_DATA also counts memory that the heap has released, so it is twice memoryLimit.
	limit := syscall.Rlimit{Cur: 2 * memoryLimit, Max: 2 * memoryLimit}
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &limit) // Setrlimit fails only if the hard limit is lower.
}
