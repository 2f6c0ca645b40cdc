package pager

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hrtop/keys"
	"hrtop/model/proptest"
	"hrtop/ui/text"
)

func buildNumberedLines(n int) []text.Line {
	lines := make([]text.Line, n)
	for i := range lines {
		lines[i] = text.Plain.Render(fmt.Sprintf("line %d", i))
	}
	return lines
}

func newPager(content Content, width, height int) *Model {
	m := &Model{}
	m.Resize(width, height)
	m.Reset(false)
	m.SetContent(content)
	return m
}

func assertVisibleText(t *testing.T, m *Model, expected string) {
	t.Helper()
	if actual := (&text.Theme{}).Render(m.View()...); !strings.Contains(actual, expected) {
		t.Errorf("output does not contain %q:\n%s", expected, actual)
	}
}

func TestFollow_StopsAfterScrollingUp(t *testing.T) {
	m := newPager(Content{Lines: buildNumberedLines(10), Follow: true}, 20, 2)
	m.SetContent(Content{Lines: buildNumberedLines(20), Follow: true})
	assertVisibleText(t, m, "line 19")
	m.HandleMovement(keys.Up)
	m.SetContent(Content{Lines: buildNumberedLines(30), Follow: true})
	assertVisibleText(t, m, "line 17\n line 18")
}

func TestSetContent_KeepsSelectedAnchor(t *testing.T) {
	m := newPager(Content{Lines: buildNumberedLines(2), Anchors: []Anchor{{0, "a"}, {1, "b"}}}, 20, 5)
	m.HandleMovement(keys.Down)
	m.SetContent(Content{Lines: buildNumberedLines(3), Anchors: []Anchor{{0, "new"}, {1, "a"}, {2, "b"}}})
	assertVisibleText(t, m, "›line 2")
}

func TestSetQuery_ScrollsToMatch(t *testing.T) {
	longLine := text.Plain.Render(strings.Repeat("word ", 100) + "Needle")
	for _, wrap := range []bool{false, true} {
		m := newPager(Content{Lines: append(buildNumberedLines(50), longLine, text.Plain.Render("needle two"))}, 20, 3)
		if wrap {
			m.ToggleWrap()
		}
		m.SetQuery("needle")
		assertVisibleText(t, m, "Needle")
		m.MoveMatch(1)
		assertVisibleText(t, m, "•needle two")
	}
}

func TestView_FitsViewport(t *testing.T) {
	moves := []keys.Command{
		keys.Up,
		keys.Down,
		keys.PageUp,
		keys.PageDown,
		keys.Top,
		keys.Bottom,
		keys.Left,
		keys.Right,
	}
	proptest.Check(t, func(t *rapid.T) {
		m := newPager(Content{}, 10, 3)
		t.Repeat(map[string]func(*rapid.T){
			"content": func(t *rapid.T) {
				content := Content{
					HangingIndent: rapid.IntRange(0, 9).Draw(t, "hang"),
					Follow:        rapid.Bool().Draw(t, "follow"),
				}
				for i, line := range rapid.SliceOfN(rapid.StringMatching("[ab 世\x1b]{0,30}"), 0, 9).Draw(t, "lines") {
					content.Lines = append(content.Lines, text.Plain.Render(line))
					if strings.HasPrefix(line, "a") {
						content.Anchors = append(content.Anchors, Anchor{i, line})
					}
				}
				m.SetContent(content)
			},
			"resize": func(t *rapid.T) {
				m.Resize(rapid.IntRange(0, 20).Draw(t, "width"), rapid.IntRange(0, 6).Draw(t, "height"))
			},
			"move":   func(t *rapid.T) { m.HandleMovement(rapid.SampledFrom(moves).Draw(t, "move")) },
			"wrap":   func(*rapid.T) { m.ToggleWrap() },
			"search": func(t *rapid.T) { m.SetQuery(rapid.StringMatching("[ab世]{0,2}").Draw(t, "query")) },
			"next":   func(*rapid.T) { m.MoveMatch(-1) },
			"": func(t *rapid.T) {
				view := m.View()
				for _, line := range view {
					if line.Width() > m.width || len(view) != m.height {
						t.Fatalf(
							"view of %d lines at %s exceeds the viewport in line %q",
							len(view),
							m.FormatPosition(),
							line,
						)
					}
				}
			},
		})
	})
}

func BenchmarkScrollLongText(b *testing.B) {
	m := newPager(Content{Lines: buildNumberedLines(200_000)}, 120, 40)
	for b.Loop() {
		m.HandleMovement(keys.Down)
		m.View()
	}
}
