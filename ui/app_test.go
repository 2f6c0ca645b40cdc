package ui_test

import (
	"fmt"
	"image/color"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/kube/clusterset"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/plan"
	"hrtop/ui/clusterstate"
	"hrtop/ui/confirm"
	"hrtop/ui/uitest"
)

func TestView_IdentifiesDemoAndSelectsWorstRelease(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.AssertText("recording", "times shifted", "make sandbox")
	h.AssertSelectedRow("›✖ ")
	h.PressKeys("/locked\r")
	h.AssertText("payments/api", "pending-upgrade", "≠", "Locked.", "f unlock and resume")
}

func TestView_FitsEverySize(t *testing.T) {
	for _, size := range [][2]int{{20, 3}, {50, 10}, {79, 19}, {80, 24}, {101, 30}, {120, 40}, {200, 60}} {
		width, height := size[0], size[1]
		h := uitest.NewDemo(t, width, height)
		for _, key := range strings.Repeat("j\t\t", 36) + "?\x1ba\x1bn\x1b" {
			h.PressKeys(string(key))
			frame := h.RenderText()
			lines := strings.Split(frame, "\n")
			isTooWide := func(line string) bool { return len([]rune(line)) > width }
			if len(lines) != height || slices.ContainsFunc(lines, isTooWide) {
				t.Fatalf("frame of %d lines does not fit %d×%d:\n%s", len(lines), width, height, frame)
			}
		}
	}
}

func TestRouteKey_ShowsDisabledReason(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.PressKeys("Gf")
	h.AssertText("There is nothing to fix.")
	h.PressKeys("C")
	h.AssertText("A recording has no contexts.")
	h.AssertNoText("There is nothing to fix.")
	h.PressKeys("/zzzz\rU")
	h.AssertText("No release matches.", "No release is selected.", "esc clear the filter")
}

func TestRouteKey_BackClosesOneScreen(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	var frames []string
	for _, key := range "\t\r?" {
		frames = append(frames, h.RenderText())
		h.PressKeys(string(key))
	}
	h.AssertText("─ Keys ")
	for i, expected := range slices.Backward(frames) {
		h.PressKeys("\x1b")
		if actual := h.RenderText(); actual != expected {
			t.Fatalf("frame at depth %d is:\n%s\nexpected:\n%s", i, actual, expected)
		}
	}
}

func TestRouteKey_PassesFindingsPaneButNotReleasePage(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	firstName := strings.Fields(h.FindSelectedRow())[1]
	h.PressKeys("\tj ")
	h.AssertText("■ 1 marked", "■ ✖ "+firstName+" ")
	h.PressKeys("\t\x1b\r \x1b\x1b")
	h.AssertNoText("marked", "[History]")
}

func TestRouteKey_IgnoresUnboundKeys(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	expected := h.RenderText()
	h.PressKeys("zZ~")
	if actual := h.RenderText(); actual != expected {
		t.Errorf("an unbound key changed the frame to:\n%s", actual)
	}
}

func TestRouteMessage_ScrollsWithMouseWheel(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.SendMessage(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	h.SendMessage(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	h.AssertText(" 7/")
	h.SendMessage(tea.MouseWheelMsg{Button: tea.MouseWheelUp})
	h.AssertText(" 4/")
}

func TestRouteMessage_ShowsPluginOutput(t *testing.T) {
	h := uitest.NewDemo(t, 120, 40)
	h.PluginOutput.AttachProgram(h.SendMessage)
	_, _ = fmt.Fprintln(h.PluginOutput.NewWriter("prod"), "Open /device")
	h.AssertText("Login to prod: Open /device\n")
}

func TestRouteEvent_QuitsAfterCrash(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.SendMessage(clusterstate.EventMsg{Err: fmt.Errorf("loader: %w", clusterset.ErrCrashed)})
	h.WaitUntil("tea.Quit", func() bool { return h.HasQuit })
}

func newLargeRecording(releaseCount int) *watch.Recording {
	now := time.Unix(1_800_000_000, 0)
	visibilities := map[model.WatchKey]model.Visibility{{Kind: model.KindSecret}: {State: model.Listed}}
	recording := &watch.Recording{Name: "fleet", Reader: emptyReader{}, Now: now, Visibilities: visibilities}
	for i := range releaseCount {
		// The prime factors make the sort orders by name and by time independent.
		key := model.Key{Namespace: fmt.Sprintf("team-%03d", i*7919%500), Name: fmt.Sprintf("service-%05d", i)}
		changeTime := now.Add(-time.Duration(i*104729%86400) * time.Second)
		hr := &model.HelmRelease{Meta: model.Meta{Namespace: key.Namespace, Name: key.Name}}
		hr.Status.Conditions = model.Conditions{{Type: model.Ready, Status: "True", Since: changeTime}}
		hr.Status.History = []model.Snapshot{{Revision: 1, Status: model.Deployed, Chart: "app", ChartVersion: "1.0.0"}}
		record := &model.Record{
			Storage: key, Secret: key.Name, Revision: 1, Label: model.Deployed, WriteTime: changeTime,
		}
		recording.Objects = append(recording.Objects, diagnose.Object{HelmRelease: hr}, diagnose.Object{Record: record})
	}
	return recording
}

// BenchmarkKeyToFrame measures one key press and its frame with 10,000 releases. The target is 16 ms.
func BenchmarkKeyToFrame(b *testing.B) {
	for name, keystrokes := range map[string]string{"move": "jjjk", "sort": "o", "filter": "/team4service12\x1b"} {
		b.Run(name, func(b *testing.B) {
			cluster := clusterset.NewRecordedCluster(b.Context(), newLargeRecording(10_000), watch.Scope{})
			h := uitest.New(b, uitest.LoadSet(b, clusterset.Options{}, cluster), 120, 40)
			var maxLatency time.Duration
			for i := 0; b.Loop(); i++ {
				start := time.Now()
				h.PressKeys(string(keystrokes[i%len(keystrokes)]))
				h.RenderFrame()
				maxLatency = max(maxLatency, time.Since(start))
			}
			b.ReportMetric(maxLatency.Seconds()*1000, "worst-ms")
		})
	}
}

func TestRouteMessage_AppliesBackgroundColor(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	darkFrame := h.RenderFrame()
	h.SendMessage(tea.BackgroundColorMsg{Color: color.White})
	if h.RenderFrame() == darkFrame {
		t.Error("a white background did not change the theme")
	}
	h.SendMessage(tea.BackgroundColorMsg{Color: color.Black})
	if h.RenderFrame() != darkFrame {
		t.Error("a black background did not restore the dark theme")
	}
}

func TestRouteKey_RequiresSecondQuitWhileActionsRun(t *testing.T) {
	h := uitest.NewDemo(t, 80, 24)
	h.SendMessage(confirm.RunMsg{Plans: []*plan.Plan{{Release: h.Clusters.Clusters()[0].ListReleases()[0]}}})
	const warning = "1 action still running. Press q again"
	h.PressKeys("qjq")
	h.AssertText(warning)
	h.PressKeys("q")
	h.AssertNoText(warning)
	h.WaitUntil("tea.Quit", func() bool { return h.HasQuit })
}

func TestRouteMessage_CopiesTabContent(t *testing.T) {
	t.Setenv("TMUX", "")
	h := uitest.NewDemo(t, 120, 40)
	h.SelectRelease("web/cdn")
	h.PressKeys("\rc")
	h.WaitForText("Copied History of web/cdn.")
	h.PressKeys("o")
	h.WaitForText("History has only this view.")
}
