package term

import (
	"fmt"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
)

// Cell is one position of the screen, with its colours and attributes.
type Cell = uv.Cell

// Screen returns the visible text, without trailing spaces.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Cells returns a copy of the screen, by row and then column. The second half
// of a wide character is a cell of width zero.
func (t *Terminal) Cells() [][]Cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]Cell, t.emulator.Height())
	for y := range rows {
		rows[y] = make([]Cell, t.emulator.Width())
		for x := range rows[y] {
			if cell := t.emulator.CellAt(x, y); cell != nil {
				rows[y][x] = *cell
			}
		}
	}
	return rows
}

// FindText returns the cells of the first occurrence of text, or nil.
func (t *Terminal) FindText(text string) []Cell {
	for _, row := range t.Cells() {
		for start := range row {
			rest := text
			for end := start; end < len(row) && strings.HasPrefix(rest, row[end].Content); end++ {
				rest = rest[len(row[end].Content):]
				if rest == "" {
					return row[start : end+1]
				}
			}
		}
	}
	return nil
}

// WaitForText waits until one frame contains every string in texts.
func (t *Terminal) WaitForText(texts ...string) error {
	return t.WaitUntil(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// WaitForTextRemoval waits until text is not on the screen.
func (t *Terminal) WaitForTextRemoval(text string) error {
	return t.WaitUntil(fmt.Sprintf("%q to disappear", text), func(screen string) bool {
		return !strings.Contains(screen, text)
	})
}

// WaitUntil waits until the screen satisfies condition. The error contains description and the screen.
func (t *Terminal) WaitUntil(description string, condition func(screen string) bool) error {
	deadline := time.Now().Add(t.timeout)
	for {
		hasExited := t.HasExited()
		switch {
		case condition(t.Screen()):
			return nil
		case hasExited:
			return fmt.Errorf("process exited (%s) while waiting for %s:\n%s",
				t.cmd.ProcessState, description, t.formatScreen())
		case time.Now().After(deadline):
			return fmt.Errorf("timed out after %s waiting for %s:\n%s", t.timeout, description, t.formatScreen())
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (t *Terminal) formatScreen() string {
	return "│" + strings.ReplaceAll(t.Screen(), "\n", "\n│")
}
