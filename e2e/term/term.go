// Package term runs a program in a pseudo-terminal and exposes its screen through a terminal emulator.
package term

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"
)

// Options describe the program and its terminal.
type Options struct {
	Path string
	Args []string
	// Env is the whole environment, apart from defaults for TERM and LANG.
	Env []string
	Dir string
	// Width and Height default to 80 and 24.
	Width, Height int
	// Background is the response to a background color query. It defaults to black.
	Background color.Color
	// Timeout limits each wait. It defaults to a minute.
	Timeout time.Duration
}

// Terminal is a running program. Its methods are safe for concurrent use.
type Terminal struct {
	cmd     *exec.Cmd
	pty     *os.File
	timeout time.Duration
	// done is closed once the program has exited and its output is drawn.
	done    chan struct{}
	waitErr error

	mu        sync.Mutex
	emulator  *cvt.Emulator
	output    []byte
	clipboard string
}

// Start runs the program. The caller must Close the terminal.
func Start(opts Options) (*Terminal, error) {
	width, height := cmp.Or(opts.Width, 80), cmp.Or(opts.Height, 24)
	cmd := exec.Command(opts.Path, opts.Args...)
	cmd.Dir = opts.Dir
	cmd.Env = append([]string{"TERM=xterm-256color", "LANG=C.UTF-8"}, opts.Env...)
	device, err := pty.StartWithSize(cmd, newWindowSize(width, height))
	if err != nil {
		return nil, err
	}
	t := &Terminal{
		cmd:      cmd,
		pty:      device,
		timeout:  cmp.Or(opts.Timeout, time.Minute),
		done:     make(chan struct{}),
		emulator: cvt.NewEmulator(width, height),
	}
	if opts.Background != nil {
		t.emulator.SetDefaultBackgroundColor(opts.Background)
	}
	t.emulator.RegisterOscHandler(oscClipboard, t.setClipboard)
	go t.forwardInput()
	go func() {
		t.drawOutput()
		t.waitErr = cmd.Wait()
		close(t.done)
	}()
	return t, nil
}

func newWindowSize(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

// forwardInput copies keys and the emulator's query responses to the program. The emulator blocks unless its output is
// read, even after the program exits.
func (t *Terminal) forwardInput() {
	if _, err := io.Copy(t.pty, t.emulator); err != nil {
		_, _ = io.Copy(io.Discard, t.emulator)
	}
}

// drawOutput returns on a read error, which occurs when the program has closed the pseudo-terminal.
func (t *Terminal) drawOutput() {
	chunk := make([]byte, 64<<10)
	for {
		n, readErr := t.pty.Read(chunk)
		t.mu.Lock()
		t.output = append(t.output, chunk[:n]...)
		_, drawErr := t.emulator.Write(chunk[:n])
		t.mu.Unlock()
		if readErr != nil || drawErr != nil {
			return
		}
	}
}

// Resize sets the window size, which sends SIGWINCH to the program.
func (t *Terminal) Resize(width, height int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	return pty.Setsize(t.pty, newWindowSize(width, height))
}

// Signal sends signal to the program.
func (t *Terminal) Signal(signal os.Signal) error { return t.cmd.Process.Signal(signal) }

// PID is the program's process ID.
func (t *Terminal) PID() int { return t.cmd.Process.Pid }

// HasExited reports whether the process has terminated.
func (t *Terminal) HasExited() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Wait returns the program's exit code, or -1 if a signal killed it.
func (t *Terminal) Wait() (int, error) {
	select {
	case <-t.done:
	case <-time.After(t.timeout):
		return 0, fmt.Errorf("the program is still running after %s:\n%s", t.timeout, t.formatScreen())
	}
	if t.cmd.ProcessState == nil {
		return 0, t.waitErr
	}
	return t.cmd.ProcessState.ExitCode(), nil
}

// Close kills the program's process group if it is still running, and closes the terminal.
func (t *Terminal) Close() error {
	var killErr error
	if !t.HasExited() {
		// The program is a session leader, so its PID is also its process group ID.
		if err := syscall.Kill(-t.PID(), syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
			killErr = err
		}
	}
	_, waitErr := t.Wait()
	return errors.Join(killErr, waitErr, t.emulator.Close(), t.pty.Close())
}
