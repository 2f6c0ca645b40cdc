// Package gctuning raises GOGC for commands, in which most allocations live until the exit. It has no other imports, so
// that it initializes before the Kubernetes packages allocate their tables.
package gctuning

import "runtime/debug"

const commandGCPercent = 300

var defaultGCPercent = debug.SetGCPercent(commandGCPercent)

// RestoreDefault restores the original GOGC, for the long-running TUI.
func RestoreDefault() { debug.SetGCPercent(defaultGCPercent) }
