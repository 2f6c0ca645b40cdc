package textinput

import tea "charm.land/bubbletea/v2"

// ConfirmationInput is an input whose value must be typed: a paste neither sets nor submits the value. Timing is not
// used to detect a paste, because a slow connection also delivers keys in bursts.
type ConfirmationInput struct {
	Model
	// WasPasted means that the last input was rejected as a paste.
	WasPasted bool
}

// NewConfirmationInput returns an empty input without focus.
func NewConfirmationInput() ConfirmationInput { return ConfirmationInput{Model: New()} }

// HandleInput processes a key or a paste, and reports whether it submits the value.
func (a *ConfirmationInput) HandleInput(msg tea.Msg) (isSubmitted bool) {
	keyPress, isKey := msg.(tea.KeyPressMsg)
	switch {
	case !isKey:
		a.Reset()
		a.WasPasted = true
	case keyPress.Code == tea.KeyEnter:
		return !a.WasPasted
	default:
		a.WasPasted = false
		a.Model.HandleInput(keyPress)
	}
	return false
}
