//go:build !linux

package cluster

import "syscall"

// newChildAttributes returns nil, because only Linux has Pdeathsig. The child stays in the parent's process group and
// receives the terminal's signals.
func newChildAttributes() *syscall.SysProcAttr { return nil }
