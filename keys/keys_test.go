package keys

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/keys.md")

type keyPress string

func (p keyPress) String() string { return string(p) }

func TestFormatMarkdown_MatchesManual(t *testing.T) {
	const path = "../docs/keys.md"
	expected := NewDefaultMap().FormatMarkdown()
	if *update {
		if err := os.WriteFile(path, []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if actual, err := os.ReadFile(path); err != nil || string(actual) != expected {
		t.Errorf("docs/keys.md is stale (%v); run make docs", err)
	}
}

func TestDefaultMap_IsValidAndHasNoConflicts(t *testing.T) {
	m := NewDefaultMap()
	for binding := range m.iterateBindings {
		if err := m.Rebind(binding.Command, binding.Keys); err != nil {
			t.Error(err)
		}
		if err := m.CheckConflict(binding.Command); err != nil {
			t.Error(err)
		}
	}
}

func TestRebind_UpdatesLookupAndHints(t *testing.T) {
	m := NewDefaultMap()
	if err := m.Rebind(Unlock, []string{"ctrl+u"}); err != nil {
		t.Fatal(err)
	}
	if m.Lookup(keyPress("ctrl+u"), InList) != Unlock || m.Lookup(keyPress("U"), InList) != "" ||
		m.GetKey(Unlock) != "ctrl+u" {
		t.Errorf("key of Unlock is %q, expected only ctrl+u", m.GetKey(Unlock))
	}
	if NewDefaultMap().GetKey(Unlock) != "U" {
		t.Error("Rebind modified the default map")
	}
}

func TestRebind_RejectsEnterForConfirm(t *testing.T) {
	err := NewDefaultMap().Rebind(Confirm, []string{"enter"})
	if err == nil || !strings.Contains(err.Error(), "enter") {
		t.Errorf("unexpected result %v", err)
	}
}
