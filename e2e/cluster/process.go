package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Process is a child process that can be killed and restarted.
type Process struct {
	// LogFile collects the output of every run.
	LogFile string

	program string
	args    []string
	env     []string

	mu         sync.Mutex
	currentRun *processRun
}

type processRun struct {
	process *os.Process
	exited  chan struct{}
	err     error
}

func (c *Cluster) spawnProcess(program string, args ...string) (*Process, error) {
	log, err := os.CreateTemp(c.Dir, filepath.Base(program)+"-*.log")
	if err != nil {
		return nil, err
	}
	if err := log.Close(); err != nil {
		return nil, err
	}
	p := &Process{LogFile: log.Name(), program: c.Tools.ProgramPath(program), args: args, env: c.buildEnvironment()}
	if err := p.Restart(); err != nil {
		return nil, err
	}
	c.addCleanup(p.Kill)
	return p, nil
}

// Restart kills the process if it is running, and starts a new one.
func (p *Process) Restart() error {
	if err := p.Kill(); err != nil {
		return err
	}
	log, err := os.OpenFile(p.LogFile, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	cmd := exec.Command(p.program, p.args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, log, log
	cmd.SysProcAttr = newChildAttributes()
	if err := cmd.Start(); err != nil {
		return errors.Join(err, log.Close())
	}
	r := &processRun{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		r.err = errors.Join(cmd.Wait(), log.Close())
		close(r.exited)
	}()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.currentRun = r
	return nil
}

// Kill sends SIGKILL and waits for the process to exit.
func (p *Process) Kill() error {
	r := p.getLatestRun()
	if r == nil {
		return nil
	}
	if err := r.process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-r.exited
	return nil
}

// Wait blocks until the process exits. An error includes the tail of the log.
func (p *Process) Wait() error {
	r := p.getLatestRun()
	<-r.exited
	if r.err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(p.program), r.err, p.readLogTail())
	}
	return nil
}

// IsRunning reports whether the process has not exited.
func (p *Process) IsRunning() bool {
	select {
	case <-p.getLatestRun().exited:
		return false
	default:
		return true
	}
}

func (p *Process) getLatestRun() *processRun {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.currentRun
}

func (p *Process) readLogTail() string {
	const tailBytes = 2000
	log, err := os.ReadFile(p.LogFile)
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-tailBytes):])
}
