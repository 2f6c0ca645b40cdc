package term

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/charmbracelet/x/termios"
	"golang.org/x/sys/unix"
)

const oscClipboard = 52

// Output returns every byte that the program has written.
func (t *Terminal) Output() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.output)
}

// IsAltScreen reports whether the alternate screen is active.
func (t *Terminal) IsAltScreen() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.IsAltScreen()
}

// IsCursorHidden reports whether the program has hidden the cursor.
func (t *Terminal) IsCursorHidden() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.CursorHidden()
}

// GetTermios returns the terminal's modes, also after the program has exited.
func (t *Terminal) GetTermios() (*unix.Termios, error) {
	return termios.GetTermios(int(t.pty.Fd()))
}

// IsCookedMode reports whether the terminal is in cooked mode: ECHO, ICANON and ISIG are set.
func (t *Terminal) IsCookedMode() (bool, error) {
	const cooked = unix.ECHO | unix.ICANON | unix.ISIG
	modes, err := t.GetTermios()
	return err == nil && modes.Lflag&cooked == cooked, err
}

// Clipboard returns the text of the program's last OSC 52 sequence.
func (t *Terminal) Clipboard() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clipboard
}

// setClipboard handles "52;SELECTION;BASE64". The emulator calls it with t.mu held.
func (t *Terminal) setClipboard(sequence []byte) bool {
	text, err := base64.StdEncoding.DecodeString(string(sequence[bytes.LastIndexByte(sequence, ';')+1:]))
	if err == nil {
		t.clipboard = string(text)
	}
	return true
}
