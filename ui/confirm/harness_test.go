package confirm_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/ui/confirm"
	"hrtop/ui/notice"
)

// scenario specifies the releases and variants of a dialog.
type scenario struct {
	incident string
	// releases defaults to the incident's release.
	releases []string
	variants []confirm.Variant
	readOnly bool
	// extraObject is the YAML of an object to add to the incident, or "".
	extraObject string
}

func newVariants(actions ...model.Action) (variants []confirm.Variant) {
	for _, action := range actions {
		variants = append(variants, confirm.Variant{Request: plan.Request{Action: action}, Hint: string(action)})
	}
	return variants
}

// harness drives a dialog on a fake clock. Commands are queued until the test calls deliverPlan or expireTimers.
type harness struct {
	t               *testing.T
	dialog          *confirm.Model
	user            string
	pendingCommands []tea.Cmd
	// Planning performs network I/O, so it runs in a goroutine outside the synctest bubble.
	planRequests chan tea.Cmd
	planResults  chan tea.Msg

	isClosed       bool
	confirmedPlans []*plan.Plan
	noOpReason     string
}

// runScenario calls test with a dialog whose first plan has not been delivered yet.
func runScenario(t *testing.T, s scenario, test func(*harness)) {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	server := kubetest.Start(t, s.incident)
	if s.extraObject != "" {
		server.Put("kubectl", s.extraObject)
	}
	client, err := kube.Connect(
		kube.Options{Kubeconfig: server.Kubeconfig, ReadOnly: func(string) bool { return s.readOnly }},
	)
	if err != nil {
		t.Fatal(err)
	}
	cluster := clusterset.NewCluster(ctx, client, watch.Scope{})
	if err := cluster.WaitLoaded(ctx); err != nil {
		t.Fatal(err)
	}
	if s.releases == nil {
		s.releases = []string{server.Incident.Release}
	}
	var ids []model.ID
	for _, name := range s.releases {
		ids = append(ids, cluster.BuildID(server.NewRef(model.KindHelmRelease, name).Key))
	}

	h := &harness{user: cluster.GetUser(), planRequests: make(chan tea.Cmd), planResults: make(chan tea.Msg)}
	defer close(h.planRequests)
	go func() {
		for cmd := range h.planRequests {
			msg := cmd()
			for progress, ok := msg.(confirm.ProgressMsg); ok; progress, ok = msg.(confirm.ProgressMsg) {
				msg = progress.Next()
			}
			h.planResults <- msg
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		dialog, cmd := confirm.New(
			ctx,
			clusterset.NewSet(ctx, clusterset.Options{}, cluster),
			keys.NewDefaultMap(),
			ids,
			s.variants,
		)
		h.t = t
		h.dialog = dialog
		h.pendingCommands = []tea.Cmd{cmd}
		test(h)
	})
	if writes := server.Writes(); len(writes) > 0 {
		t.Errorf("the dialog sent write requests %v, expected none", writes)
	}
}

// sendMessage discards messages after the dialog has closed, as screen.Stack does.
func (h *harness) sendMessage(msg tea.Msg) {
	if h.isClosed {
		return
	}
	var cmd tea.Cmd
	cmd, h.isClosed = h.dialog.Update(msg)
	switch {
	case cmd == nil:
	case !h.isClosed:
		h.pendingCommands = append(h.pendingCommands, cmd)
	default:
		h.receiveMessage(cmd())
	}
}

func (h *harness) receiveMessage(msg tea.Msg) {
	switch msg := msg.(type) {
	case confirm.RunMsg:
		h.confirmedPlans = msg.Plans
	case notice.Msg:
		h.noOpReason = string(msg)
	default:
		h.sendMessage(msg)
	}
}

// computePlan runs the most recent planning command, and returns its message without delivering it.
func (h *harness) computePlan() tea.Msg {
	last := len(h.pendingCommands) - 1
	h.planRequests <- h.pendingCommands[last]
	h.pendingCommands = h.pendingCommands[:last]
	return <-h.planResults
}

func (h *harness) deliverPlan() { h.sendMessage(h.computePlan()) }

// expireTimers runs all queued commands, which advances the fake clock.
func (h *harness) expireTimers() {
	for len(h.pendingCommands) > 0 {
		cmd := h.pendingCommands[0]
		h.pendingCommands = h.pendingCommands[1:]
		h.receiveMessage(cmd())
	}
}

// armDialog delivers the plan and waits until the gate is armed.
func (h *harness) armDialog() {
	h.deliverPlan()
	h.expireTimers()
}

// pressKeys sends one key for each rune without delay: \r is Enter, \t is Tab and \x1b is Escape.
func (h *harness) pressKeys(input string) {
	for _, r := range input {
		keyPress := tea.KeyPressMsg{Code: r}
		if r >= ' ' {
			keyPress.Text = string(r)
		}
		h.sendMessage(keyPress)
	}
}

func (h *harness) renderText(width, height int) string {
	var rows []string
	for _, line := range h.dialog.View(width, height) {
		rows = append(rows, line.String())
	}
	return strings.Join(rows, "\n")
}

func (h *harness) assertTextVisible(substrings ...string) {
	h.t.Helper()
	for _, expected := range substrings {
		if view := h.renderText(100, 60); !strings.Contains(view, expected) {
			h.t.Errorf("output does not contain %q:\n%s", expected, view)
		}
	}
}

func (h *harness) assertTextHidden(substrings string) {
	h.t.Helper()
	if view := h.renderText(100, 60); strings.Contains(view, substrings) {
		h.t.Errorf("output contains %q:\n%s", substrings, view)
	}
}

// assertConfirmedPlans expires all timers, and compares the confirmed plans, formatted as "action release", with
// expected.
func (h *harness) assertConfirmedPlans(expected ...string) {
	h.t.Helper()
	h.expireTimers()
	var actual []string
	for _, p := range h.confirmedPlans {
		actual = append(actual, string(p.Request.Action)+" "+p.Release.ID.Name)
	}
	if !slices.Equal(actual, expected) || (len(expected) > 0 && !h.isClosed) {
		h.t.Fatalf("confirmed plans are %q, expected %q; isClosed = %t", actual, expected, h.isClosed)
	}
}

func (h *harness) assertDialogOpenAndIdle() {
	h.t.Helper()
	h.assertConfirmedPlans()
	if h.isClosed {
		h.t.Fatal("isClosed = true, expected false")
	}
}
