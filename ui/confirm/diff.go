package confirm

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"hrtop/keys"
	"hrtop/ui/page"
)

// nameInputDiffKey toggles the diff while letters are sent to the name input.
const nameInputDiffKey = "ctrl+d"

func (m *Model) hasDiff() bool {
	return len(m.decisions) == 1 && m.decisions[0].Plan.Preview != nil && m.decisions[0].Plan.Preview.To.Revision > 0
}

// isDiffKey gives the dialog's own bindings precedence, because the config can bind a dialog command to the diff key.
func (m *Model) isDiffKey(keyPress tea.KeyPressMsg, dialogCommand keys.Command) bool {
	if dialogCommand != "" {
		return false
	}
	return keyPress.String() == nameInputDiffKey ||
		(!m.requiresName() && m.keyMap.Lookup(keyPress, keys.InList) == keys.Diff)
}

func (m *Model) toggleDiff() {
	if m.diff == nil {
		// An encoding error leaves only the values section empty.
		m.diff, _ = page.NewPreview(m.decisions[0].Plan.Preview)
	} else {
		m.diff = nil
	}
	m.layoutWidth = 0
	m.pager.Reset(m.diff != nil)
}

func (m *Model) getDiffHint() key.Help {
	hint := key.Help{Key: m.keyMap.GetKey(keys.Diff), Desc: "diff"}
	if m.requiresName() {
		hint.Key = nameInputDiffKey
	}
	if m.diff != nil {
		hint.Desc = "plan"
	}
	return hint
}
