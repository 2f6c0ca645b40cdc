package keys

import (
	"fmt"
	"regexp"
	"slices"
)

var keyNamePattern = regexp.MustCompile(`^(ctrl\+)?(alt\+)?(\S|(shift\+)?` +
	`(up|down|left|right|home|end|pgup|pgdown|tab|enter|esc|space|backspace|delete|insert|f[1-9]|f1[0-2]))$`)

// Rebind replaces a command's keys. Call CheckConflict after all changes, because two commands can swap keys.
func (m *Map) Rebind(command Command, keys []string) error {
	binding := m.findBinding(command)
	if binding == nil {
		return fmt.Errorf("unknown command %q", command)
	}
	if len(keys) == 0 {
		return fmt.Errorf("command %s requires at least one key", command)
	}
	for _, name := range keys {
		switch {
		case !keyNamePattern.MatchString(name):
			return fmt.Errorf("invalid key %q: must be a character, or a name such as ctrl+r, pgdown or f5", name)
		case name == "ctrl+c" || name == "ctrl+z":
			return fmt.Errorf("key %s cannot be rebound", name)
		case name == "enter" && command == Confirm:
			return fmt.Errorf("key enter cannot be bound to %s: a repeated key press would confirm", command)
		}
	}
	// A config that binds "=" to another command overrides the default key of Compare.
	compare := m.findBinding(Compare)
	sharesScope := command != Compare && binding.Scope&compare.Scope != 0
	if sharesScope && slices.Contains(keys, "=") && slices.Equal(compare.Keys, []string{"="}) {
		compare.Keys = []string{"alt+="}
	}
	binding.Keys = keys
	return nil
}

// CheckConflict returns an error if a key of command is bound to another command in the same scope.
func (m *Map) CheckConflict(command Command) error {
	binding := m.findBinding(command)
	for other := range m.iterateBindings {
		if other == binding || other.Scope&binding.Scope == 0 {
			continue
		}
		for _, name := range binding.Keys {
			if slices.Contains(other.Keys, name) {
				return fmt.Errorf("%q is bound to both %s and %s", name, command, other.Command)
			}
		}
	}
	return nil
}
