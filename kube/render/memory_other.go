//go:build !linux || race

package render

// setMemoryRlimit is a no-op: only Linux can limit a Go heap, and the race detector's shadow memory would exceed the
// limit.
func setMemoryRlimit() {}
