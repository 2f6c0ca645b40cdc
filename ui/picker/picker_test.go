package picker

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"hrtop/ui/text"
)

func sendKeys(m *Model, runes string) (isClosed bool) {
	for _, r := range runes {
		msg := tea.KeyPressMsg{Code: r, Text: string(r)}
		if code, isSpecial := map[rune]rune{'↓': tea.KeyDown, '↑': tea.KeyUp}[r]; isSpecial || r < ' ' {
			msg = tea.KeyPressMsg{Code: cmp.Or(code, r)}
		}
		_, isClosed = m.Update(msg)
	}
	return isClosed
}

func TestUpdate_SelectsItems(t *testing.T) {
	for typed, expected := range map[string][]string{
		"\r":            {"staging"},
		"↓↓↓↓\r":        {"late"},
		"↑↑\r":          {"dev"},
		"prd\r":         {"prod"},
		"prod dev \r":   {"prod", "dev"},
		"dev dev ↓\r":   {"prod"},
		"custom dev \r": {"custom", "dev"},
		"INVALID\r\x1b": nil,
	} {
		var actual []string
		isLowercase := func(item string) bool { return item == strings.ToLower(item) }
		m := NewMultiSelect("Context", []string{"dev", "staging", "prod"}, []string{"staging"}, isLowercase,
			func(items []string) tea.Cmd {
				actual = items
				return nil
			})
		m.Update(AddItemsMsg{"dev", "late"})
		if isClosed := sendKeys(m, typed); !isClosed || !slices.Equal(actual, expected) {
			t.Errorf("keys %q: selected %q and isClosed is %t, expected %q", typed, actual, isClosed, expected)
		}
	}
}

func TestView_IgnoresMarkKeyInSingleSelect(t *testing.T) {
	m := New("Context", []string{"dev", "prod"}, "prod", nil)
	sendKeys(m, " ")
	frame := new(text.Theme).Render(m.View(80, 24)...)
	if !strings.Contains(frame, "› prod  (current)") || strings.Contains(frame, "mark several") {
		t.Errorf("expected an unmarked current item and no mark hint:\n%s", frame)
	}
}
