package textinput

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestConfirmationInput_SubmitsOnlyTypedValue(t *testing.T) {
	// P represents a paste.
	for input, expected := range map[string]string{
		"api\r": "api", "P\r": "", "aP\r": "", "Papi\r": "api", "x\rapi\r": "xapi",
	} {
		confirmation, actual := NewConfirmationInput(), ""
		confirmation.Focus()
		for _, r := range input {
			switch r {
			case 'P':
				confirmation.HandleInput(tea.PasteMsg{Content: "api"})
			case '\r':
				if confirmation.HandleInput(tea.KeyPressMsg{Code: tea.KeyEnter}) {
					actual = confirmation.Value()
				}
			default:
				confirmation.HandleInput(tea.KeyPressMsg{Code: r, Text: string(r)})
			}
		}
		if actual != expected {
			t.Errorf("input %q submitted %q, expected %q", input, actual, expected)
		}
	}
}
