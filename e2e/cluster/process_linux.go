package cluster

import "syscall"

// newChildAttributes gives a child its own process group, so that Ctrl-C reaches only the parent, which shuts down in
// order. Pdeathsig kills the child if the parent dies.
func newChildAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
