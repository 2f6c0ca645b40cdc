package clipboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/notice"
	"hrtop/ui/screen"
)

type fakeHost struct {
	dialog  screen.Dialog
	message string
}

func (f *fakeHost) ShowMessage(message string) { f.message = message }

func (f *fakeHost) ShowDialog(dialog screen.Dialog) tea.Cmd {
	f.dialog = dialog
	return nil
}

func copyText(t *testing.T, content string) (*fakeHost, tea.Cmd) {
	host := &fakeHost{}
	clipboard := Clipboard{KeyMap: keys.NewDefaultMap(), Dialogs: host, Notice: host}
	return host, clipboard.CopyText(t.Context(), "the manifest", content)
}

func TestCopyText_SendsOSC52(t *testing.T) {
	t.Setenv("TMUX", "")
	content := strings.Repeat("x", maxBytes)
	host, cmd := copyText(t, content)
	batch := cmd().(tea.BatchMsg)
	if batch[0]() != tea.SetClipboard(content)() || batch[1]() != nil || host.message != "Copied the manifest." {
		t.Errorf("notice is %q, expected only a clipboard message and its confirmation", host.message)
	}
}

func TestCopyText_SavesLargeTextToPrivateFile(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		content := strings.Repeat("x", maxBytes+1)
		host, startTimer := copyText(t, content)
		host.dialog.Update(startTimer())
		timer, _ := host.dialog.Update(tea.KeyPressMsg{Code: 'y', Text: "y"})
		save, _ := host.dialog.Update(timer())
		path := strings.TrimPrefix(string(save().(notice.Msg)), "Saved to ")
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if info.Size() != int64(len(content)) || info.Mode().Perm() != 0o600 {
			t.Errorf("file has %d bytes and mode %s, expected %d and 0600", info.Size(), info.Mode(), len(content))
		}
	})
}

func TestSaveFile_ReportsError(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if actual := saveFile("x"); !strings.HasPrefix(string(actual), "Cannot save it: ") {
		t.Errorf("saveFile() = %q, expected an error notice", actual)
	}
}

func TestLoadTmuxBuffer_ReportsMissingTmux(t *testing.T) {
	t.Setenv("TMUX", filepath.Join(t.TempDir(), "socket"))
	t.Setenv("PATH", t.TempDir())
	if actual := fmt.Sprint(loadTmuxBuffer(t.Context(), "x")); !strings.Contains(actual, "tmux did not take the copy") {
		t.Errorf("loadTmuxBuffer() = %q, expected an error notice", actual)
	}
}
