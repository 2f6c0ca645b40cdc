package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"hrtop/model/proptest"
)

func TestLine_EscapesControlsAndFitsWidth(t *testing.T) {
	fragments := rapid.SampledFrom(
		[]string{
			"a",
			"word",
			" ",
			"世界",
			"é",
			"🙂",
			"\x1b[2J",
			"\x1b]52;c;eA==\a",
			"\u009b",
			"\u202e",
			"\r\n",
			"\t",
			"\xff",
		},
	)
	proptest.Check(t, func(t *rapid.T) {
		line := Join(
			Bold.Render(strings.Join(rapid.SliceOf(fragments).Draw(t, "first"), "")),
			Dim.Render(strings.Join(rapid.SliceOf(fragments).Draw(t, "second"), "")),
		)
		width := rapid.IntRange(2, 30).Draw(t, "width")
		out := new(Theme).Render(line)
		if !utf8.ValidString(out) ||
			strings.ContainsFunc(out, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("output %q contains a control character or invalid UTF-8", out)
		}
		if actual := line.FitWidth(width).Width(); actual != width {
			t.Fatalf("width is %d, expected %d", actual, width)
		}
		joined := ""
		for _, row := range line.Wrap(width) {
			joined += row.String()
			if row.Width() > width {
				t.Fatalf("%q is wider than %d", row.String(), width)
			}
		}
		if strings.ReplaceAll(joined, " ", "") != strings.ReplaceAll(line.String(), " ", "") {
			t.Fatalf("wrapping changed %q to %q", line.String(), joined)
		}
	})
}

func TestWrap_SplitsOnlyOverlongWords(t *testing.T) {
	for line, expected := range map[string]string{
		"in ingress-controller now":   "in|ingress-controller|now",
		"in ingress-nginx-controller": "in ingress-nginx-con|troller",
		"    blackbox-exporters":      "    blackbox-exporte|rs",
	} {
		var rows []string
		for _, row := range Plain.Render(line).Wrap(20) {
			rows = append(rows, row.String())
		}
		if actual := strings.Join(rows, "|"); actual != expected {
			t.Errorf("actual %q, expected %q", actual, expected)
		}
	}
}
