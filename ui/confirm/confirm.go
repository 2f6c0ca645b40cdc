// Package confirm is the dialog that displays plans and prompts for confirmation.
package confirm

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/kube/clusterset"
	"hrtop/kube/remediation"
	"hrtop/model"
	"hrtop/model/plan"
	"hrtop/model/policy"
	"hrtop/ui/notice"
	"hrtop/ui/page"
	"hrtop/ui/pager"
	"hrtop/ui/textinput"
)

// Variant is one of the requests that the dialog offers. The option key cycles through them.
type Variant struct {
	// Request has an empty Action to select each release's unattended remedy.
	Request plan.Request
	// Hint describes the variant in the footer of the preceding variant.
	Hint string
	// TitleSuffix follows the name of the action in the title.
	TitleSuffix string
}

// RunMsg carries the plans that the user has confirmed.
type RunMsg struct{ Plans []*plan.Plan }

// Model is the state of the dialog.
type Model struct {
	ctx          context.Context
	cancel       context.CancelFunc
	clusters     *clusterset.Set
	keyMap       *keys.Map
	ids          []model.ID
	variants     []Variant
	variantIndex int

	// progress identifies the current planning request, so that the results of earlier ones are discarded.
	progress *progress
	// decisions is nil until the first planning request completes.
	decisions []policy.Decision
	gate      Gate
	// hasUnexpectedText means that the gate was disarmed by input other than Enter.
	hasUnexpectedText bool

	nameInput   textinput.ConfirmationInput
	reasonInput textinput.Model
	pager       pager.Model
	// diff replaces the plan while non-nil.
	diff *page.Preview
	// layoutWidth is the width of the pager's content, or 0 if the content must be reformatted.
	layoutWidth int
	lineCount   int
}

type plansMsg struct {
	progress *progress
	plans    []*plan.Plan
	err      error
}

// New returns a dialog for ids, and the command that plans its first variant.
func New(
	ctx context.Context, clusters *clusterset.Set, keyMap *keys.Map, ids []model.ID, variants []Variant,
) (*Model, tea.Cmd) {
	m := &Model{
		clusters:    clusters,
		keyMap:      keyMap,
		ids:         ids,
		variants:    variants,
		gate:        NewGate(),
		reasonInput: textinput.New(),
	}
	m.ctx, m.cancel = context.WithCancel(ctx)
	return m, m.startPlanning()
}

func (m *Model) startPlanning() tea.Cmd {
	current := &progress{}
	m.progress = current
	m.nameInput = textinput.NewConfirmationInput()
	m.diff = nil
	m.gate.Deactivate()
	options := remediation.PlanOptions{
		Request:   m.variants[m.variantIndex].Request,
		OnPlanned: func() { current.plannedCount.Add(1) },
	}
	options.Request.Reason = m.reasonInput.Value()
	return current.trackCommand(func() tea.Msg {
		plans, err := remediation.NewExecutor(m.clusters).PreparePlans(m.ctx, m.ids, options)
		return plansMsg{progress: current, plans: plans, err: err}
	})
}

// Update handles a message, and reports whether the dialog has closed.
func (m *Model) Update(msg tea.Msg) (cmd tea.Cmd, isClosed bool) {
	switch msg := msg.(type) {
	case plansMsg:
		if msg.progress == m.progress {
			m.progress.isFinished = true
			cmd, isClosed = m.showPlans(msg)
		}
	case ProgressMsg:
		if msg.progress == m.progress {
			m.progress.isVisible = true
			cmd = msg.Next
		}
	case tea.KeyPressMsg:
		cmd, isClosed = m.handleKey(msg)
	case tea.PasteMsg:
		m.handlePaste(msg)
	case pager.ScrollMsg:
		m.pager.ScrollBy(int(msg))
	default:
		cmd, isClosed = m.gate.Update(msg)
		if isClosed {
			cmd = m.submitPlans()
		} else if m.gate.IsArmed() && m.requiresName() {
			m.nameInput.Focus()
		}
	}
	if isClosed {
		m.cancel()
	}
	return cmd, isClosed
}

func (m *Model) showPlans(msg plansMsg) (cmd tea.Cmd, isClosed bool) {
	emitNotice := func(message string) tea.Cmd { return func() tea.Msg { return notice.Msg(message) } }
	if msg.err != nil {
		return emitNotice(msg.err.Error()), true
	}
	if first := msg.plans[0]; len(msg.plans) == 1 && m.decisions == nil {
		if first.NoOpReason != "" {
			return emitNotice(first.NoOpReason), true
		}
		if first.Alternative != "" {
			alternative := Variant{
				Request: plan.Request{Action: first.Alternative}, Hint: string(first.Alternative) + " instead",
			}
			m.variants = []Variant{m.variants[0], alternative}
		}
	}
	m.decisions = remediation.NewExecutor(m.clusters).EvaluatePlans(msg.plans, policy.Policy{Mode: policy.Interactive})
	m.layoutWidth = 0
	m.pager.Reset(false)
	return m.gate.StartTimer(), false
}

// requiresName reports whether the user must confirm by typing the release's name.
func (m *Model) requiresName() bool {
	return slices.ContainsFunc(m.decisions, policy.Decision.RequiresName)
}

// acceptsConfirmKey reports whether the confirm key would run at least one plan.
func (m *Model) acceptsConfirmKey() bool {
	return !m.requiresName() && len(policy.SelectPlans(m.decisions, policy.Confirm)) > 0
}

func (m *Model) acceptsReason() bool {
	return !m.hasUnexpectedText && slices.ContainsFunc(m.decisions, func(decision policy.Decision) bool {
		return decision.IsEligible() && plan.GetDefinition(decision.Plan.Request.Action).Options.Has(plan.OptionReason)
	})
}

func (m *Model) submitPlans() tea.Cmd {
	plans := policy.SelectPlans(m.decisions, policy.Confirm)
	return func() tea.Msg { return RunMsg{Plans: plans} }
}
