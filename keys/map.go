package keys

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
)

// Map is the binding table with the user's overrides applied.
type Map struct {
	Groups []Group
}

// NewDefaultMap returns the default bindings.
func NewDefaultMap() *Map { return &Map{Groups: buildDefaultGroups()} }

func (m *Map) iterateBindings(yield func(*Binding) bool) {
	for g := range m.Groups {
		for b := range m.Groups[g].Bindings {
			if !yield(&m.Groups[g].Bindings[b]) {
				return
			}
		}
	}
}

func (m *Map) findBinding(command Command) *Binding {
	for binding := range m.iterateBindings {
		if binding.Command == command {
			return binding
		}
	}
	return nil
}

// Lookup returns the command bound to a key in scope, or "".
func (m *Map) Lookup(pressedKey fmt.Stringer, scope Scope) Command {
	name := pressedKey.String()
	for binding := range m.iterateBindings {
		if binding.Scope&scope != 0 && slices.Contains(binding.Keys, name) {
			return binding.Command
		}
	}
	return ""
}

// GetHint returns a command's first key and short description, for the footer.
func (m *Map) GetHint(command Command) key.Help {
	binding := m.findBinding(command)
	return key.Help{Key: binding.Keys[0], Desc: binding.ShortHelp}
}

// GetKey returns a command's first key.
func (m *Map) GetKey(command Command) string { return m.GetHint(command).Key }

// FormatMarkdown returns the content of docs/keys.md.
func (m *Map) FormatMarkdown() string {
	var out strings.Builder
	out.WriteString("# Keys\n\n<!-- Generated from keys/table.go by `make docs`. -->\n\n" +
		"`ctrl+c` always quits and `ctrl+z` always stops hrtop as a job. " +
		"Any other key can be changed by its name in the\n" +
		"[config file](configuration.md). A key that cannot be used at the moment says why when pressed.\n")
	for _, group := range m.Groups {
		fmt.Fprintf(&out, "\n## %s\n\n| Keys | Does | Name |\n|---|---|---|\n", group.Title)
		for _, binding := range group.Bindings {
			keyNames := strings.Join(binding.Keys, "` `")
			fmt.Fprintf(&out, "| `%s` | %s | `%s` |\n", keyNames, binding.LongHelp, binding.Command)
		}
	}
	return out.String()
}

// ListHints returns the result of GetHint for each of commands.
func (m *Map) ListHints(commands ...Command) []key.Help {
	hints := make([]key.Help, len(commands))
	for i, command := range commands {
		hints[i] = m.GetHint(command)
	}
	return hints
}
