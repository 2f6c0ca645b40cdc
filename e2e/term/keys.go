package term

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"charm.land/cvt"
)

const (
	// escapeKey is Esc in the kitty protocol. A busy program could read a bare ESC byte and the next key as Alt plus
	// that key.
	escapeKey = "\x1b[27u"
	// escapeDelay gives the program time to redraw after Esc, so that the next wait does not match the closed view.
	escapeDelay = 150 * time.Millisecond
)

var namedKeys = map[string]rune{
	"enter": cvt.KeyEnter, "tab": cvt.KeyTab, "space": cvt.KeySpace,
	"backspace": cvt.KeyBackspace, "delete": cvt.KeyDelete,
	"up": cvt.KeyUp, "down": cvt.KeyDown, "left": cvt.KeyLeft, "right": cvt.KeyRight,
	"home": cvt.KeyHome, "end": cvt.KeyEnd, "pgup": cvt.KeyPgUp, "pgdown": cvt.KeyPgDown,
}

var modifiers = map[string]cvt.KeyMod{"ctrl": cvt.ModCtrl, "alt": cvt.ModAlt, "shift": cvt.ModShift}

// PressKeys sends keys, with Bubble Tea's names: "j", "R", "enter", "ctrl+f", "shift+tab".
func (t *Terminal) PressKeys(keys ...string) error {
	for _, name := range keys {
		if utf8.RuneCountInString(name) == 1 {
			t.TypeText(name)
			continue
		}
		if name == "esc" {
			t.TypeText(escapeKey)
			time.Sleep(escapeDelay)
			continue
		}
		key, err := parseKey(name)
		if err != nil {
			return err
		}
		t.mu.Lock()
		t.emulator.SendKey(key)
		t.mu.Unlock()
	}
	return nil
}

func parseKey(name string) (cvt.KeyPressEvent, error) {
	if prefix, rest, found := strings.Cut(name, "+"); found && modifiers[prefix] != 0 {
		key, err := parseKey(rest)
		key.Mod |= modifiers[prefix]
		return key, err
	}
	if code, found := namedKeys[name]; found {
		return cvt.KeyPressEvent{Code: code}, nil
	}
	if runes := []rune(name); len(runes) == 1 {
		return cvt.KeyPressEvent{Code: runes[0]}, nil
	}
	return cvt.KeyPressEvent{}, fmt.Errorf("unknown key name %q", name)
}

// TypeText sends text verbatim.
func (t *Terminal) TypeText(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.SendText(text)
}

// PasteText sends text as a paste, bracketed if the program has enabled bracketed paste.
func (t *Terminal) PasteText(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Paste(text)
}
