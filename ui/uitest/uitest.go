// Package uitest runs the screen without a terminal, for tests.
package uitest

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"hrtop/keys"
	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/ui"
	"hrtop/ui/clusterstate"
	"hrtop/ui/notice"
)

const waitTimeout = time.Minute

// Harness runs the commands of a ui model concurrently, as Bubble Tea does. It delivers their results only during
// WaitUntil, so the frame is stable between two calls.
type Harness struct {
	testing.TB
	Clusters     *clusterset.Set
	PluginOutput *notice.PluginOutput
	// HasQuit is set when a tea.QuitMsg is delivered.
	HasQuit bool

	model     tea.Model
	results   chan tea.Msg
	lastEvent *clusterstate.EventMsg
}

// New displays clusters at the given size, and waits for the first event.
func New(tb testing.TB, clusters *clusterset.Set, width, height int) *Harness {
	tb.Helper()
	h := &Harness{TB: tb, Clusters: clusters, results: make(chan tea.Msg)}
	h.PluginOutput = notice.NewPluginOutput(io.Discard)
	h.model = ui.NewModel(tb.Context(), ui.Options{
		Clusters:     clusters,
		PluginOutput: h.PluginOutput,
		KeyMap:       keys.NewDefaultMap(),
		Theme:        "dark",
	})
	h.startCommand(h.model.Init())
	h.SendMessage(tea.WindowSizeMsg{Width: width, Height: height})
	h.WaitUntil("the first event", func() bool { return h.lastEvent != nil })
	return h
}

// NewDemo displays the demo recording, or one copy of it for each of contexts.
func NewDemo(tb testing.TB, width, height int, contexts ...string) *Harness {
	tb.Helper()
	var clusters []*clusterset.Cluster
	for i := range max(1, len(contexts)) {
		recording, err := snapshot.LoadDemo()
		if err != nil {
			tb.Fatal(err)
		}
		if len(contexts) > 0 {
			recording.Name = contexts[i]
		}
		clusters = append(clusters, clusterset.NewRecordedCluster(tb.Context(), recording, watch.Scope{}))
	}
	return New(tb, LoadSet(tb, clusterset.Options{}, clusters...), width, height)
}

// NewLive displays a server at 120×40, and uses only its kubeconfig.
func NewLive(tb testing.TB, server *kubetest.Server) *Harness {
	tb.Helper()
	options := clusterset.Options{Kube: kube.Options{Kubeconfig: server.Kubeconfig}}
	return New(
		tb, LoadSet(tb, options, clusterset.NewCluster(tb.Context(), server.NewClient(), watch.Scope{})), 120, 40,
	)
}

// LoadSet returns a Set of clusters, after all their releases have been diagnosed.
func LoadSet(tb testing.TB, options clusterset.Options, clusters ...*clusterset.Cluster) *clusterset.Set {
	tb.Helper()
	for _, cluster := range clusters {
		if err := cluster.WaitLoaded(tb.Context()); err != nil {
			tb.Fatal(err)
		}
		var ids []model.ID
		for _, release := range cluster.ListReleases() {
			ids = append(ids, release.ID)
		}
		if _, err := cluster.GetReleases(tb.Context(), ids, clusterset.DetailFindings); err != nil {
			tb.Fatal(err)
		}
	}
	return clusterset.NewSet(tb.Context(), options, clusters...)
}

func (h *Harness) startCommand(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	ctx := h.Context()
	go func() {
		select {
		case h.results <- cmd():
		case <-ctx.Done():
		}
	}()
}

// SendMessage delivers msg, and starts the resulting command.
func (h *Harness) SendMessage(msg tea.Msg) {
	switch msg := msg.(type) {
	case nil:
		return
	case tea.BatchMsg:
		for _, cmd := range msg {
			h.startCommand(cmd)
		}
		return
	case tea.QuitMsg:
		h.HasQuit = true
	case clusterstate.EventMsg:
		h.lastEvent = &msg
	}
	_, cmd := h.model.Update(msg)
	h.startCommand(cmd)
}

// InjectEvent delivers an event that has the last statuses, after passing it to mutate.
func (h *Harness) InjectEvent(mutate func(*clusterset.Event)) {
	msg := *h.lastEvent
	msg.IsInitial = false
	msg.Event = clusterset.Event{Statuses: slices.Clone(msg.Statuses)}
	mutate(&msg.Event)
	// The returned command is discarded, because another command is already reading the stream.
	h.model.Update(msg)
}

// PressKeys sends one key for each rune: \r is Enter, \t is Tab and \x1b is Escape.
func (h *Harness) PressKeys(runes string) {
	for _, r := range runes {
		msg := tea.KeyPressMsg{Code: r}
		if r >= ' ' {
			msg.Text = string(r)
		}
		h.SendMessage(msg)
	}
}

// SelectRelease moves the cursor to the release with the given namespace/name.
func (h *Harness) SelectRelease(name string) {
	h.PressKeys("/" + name + "\r\x1b")
	if strings.Contains(h.FindSelectedRow(), "releases are held up by") {
		h.PressKeys("\r/" + name + "\r\x1b")
	}
}

// RenderFrame returns the current frame with its styles.
func (h *Harness) RenderFrame() string { return h.model.View().Content }

// RenderText returns the current frame without styles.
func (h *Harness) RenderText() string { return ansi.Strip(h.RenderFrame()) }

// FindSelectedRow returns the first line that has the cursor, from the cursor on.
func (h *Harness) FindSelectedRow() string {
	return regexp.MustCompile("›.*").FindString(h.RenderText())
}

// WaitUntil delivers the results of commands until condition is true.
func (h *Harness) WaitUntil(description string, condition func() bool) {
	h.Helper()
	timeout := time.After(waitTimeout)
	for !condition() {
		select {
		case msg := <-h.results:
			h.SendMessage(msg)
		case <-timeout:
			h.Fatalf("timed out after %s waiting for %s:\n%s", waitTimeout, description, h.RenderText())
		}
	}
}

// WaitForText delivers the results of commands until the frame contains all substrings.
func (h *Harness) WaitForText(substrings ...string) {
	h.Helper()
	h.WaitUntil(fmt.Sprintf("%q", substrings), func() bool {
		frame := h.RenderText()
		return !slices.ContainsFunc(
			substrings,
			func(substring string) bool { return !strings.Contains(frame, substring) },
		)
	})
}

// AssertText fails the test unless the frame contains all substrings.
func (h *Harness) AssertText(substrings ...string) {
	h.Helper()
	for _, substring := range substrings {
		if frame := h.RenderText(); !strings.Contains(frame, substring) {
			h.Errorf("frame does not contain %q:\n%s", substring, frame)
		}
	}
}

// AssertNoText fails the test if the frame contains any of substrings.
func (h *Harness) AssertNoText(substrings ...string) {
	h.Helper()
	for _, substring := range substrings {
		if frame := h.RenderText(); strings.Contains(frame, substring) {
			h.Errorf("frame contains %q:\n%s", substring, frame)
		}
	}
}

// AssertSelectedRow fails the test unless the row under the cursor contains substring.
func (h *Harness) AssertSelectedRow(substring string) {
	h.Helper()
	if row := h.FindSelectedRow(); !strings.Contains(row, substring) {
		h.Errorf("selected row is %q, expected it to contain %q", row, substring)
	}
}
