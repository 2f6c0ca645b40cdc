// Package clipboard copies text to the clipboard of the user's terminal, with OSC 52 and through tmux.
package clipboard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/notice"
	"hrtop/ui/screen"
	"hrtop/ui/text"
	"hrtop/ui/textdialog"
)

// maxBytes is the largest text whose base64 encoding stays below 100,000 bytes, the OSC 52 limit of many terminals.
const maxBytes = 74_000

// Clipboard copies text, and reports the result as a notice.
type Clipboard struct {
	KeyMap  *keys.Map
	Dialogs interface{ ShowDialog(screen.Dialog) tea.Cmd }
	Notice  interface{ ShowMessage(string) }
}

// CopyText copies content, or offers to save it to a file if it exceeds maxBytes. description names it in messages.
func (c Clipboard) CopyText(ctx context.Context, description, content string) tea.Cmd {
	if len(content) > maxBytes {
		return c.offerFile(description, content)
	}
	c.Notice.ShowMessage("Copied " + description + ".")
	return tea.Batch(tea.SetClipboard(content), func() tea.Msg { return loadTmuxBuffer(ctx, content) })
}

func (c Clipboard) offerFile(description, content string) tea.Cmd {
	const format = "At %d KiB, this is more than terminals take into the clipboard. " +
		"Save %s to a file that only you can read?"
	prompt := text.Plain.Render(fmt.Sprintf(format, len(content)>>10, description))
	dialog := textdialog.New("Too large to copy", c.KeyMap, prompt.Wrap)
	startTimer := dialog.RequestConfirmation(func() tea.Msg { return saveFile(content) })
	return tea.Batch(startTimer, c.Dialogs.ShowDialog(dialog))
}

// loadTmuxBuffer is required because tmux by default discards a program's OSC 52, but forwards its own buffers.
func loadTmuxBuffer(ctx context.Context, content string) tea.Msg {
	if os.Getenv("TMUX") == "" {
		return nil
	}
	command := exec.CommandContext(ctx, "tmux", "load-buffer", "-w", "-")
	command.Stdin = strings.NewReader(content)
	if command.Run() != nil {
		return notice.Msg("tmux did not take the copy; it needs version 3.2, or set-clipboard on.")
	}
	return nil
}

func saveFile(content string) notice.Msg {
	file, err := os.CreateTemp("", "hrtop-*.txt")
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return notice.Msg("Cannot save it: " + err.Error())
	}
	return notice.Msg("Saved to " + file.Name())
}
