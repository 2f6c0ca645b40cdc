// Package text builds styled lines for the screen and for reports. All text enters through Role.Render, which escapes
// control characters, so that cluster data cannot inject terminal escape sequences.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Role is the semantic style of a span. A Theme maps it to colors and attributes.
type Role uint8

// The roles.
const (
	Plain Role = iota
	Dim
	Bold
	Border
	Frame
	Accent
	Badge
	Hotkey
	Success
	Info
	Warning
	Critical
	Mismatch
	Match
	Added
	Removed
	SyntaxKey
	SyntaxString
	SyntaxLiteral
	roleCount
)

// Span is escaped text with one Role.
type Span struct {
	text string
	role Role
}

// Line is one line of spans.
type Line []Span

// Render returns text, escaped, as a line with this role.
func (r Role) Render(text string) Line {
	if text == "" {
		return nil
	}
	return Line{{text: Escape(text), role: r}}
}

// Escape replaces control characters, line breaks, bidirectional overrides and invalid UTF-8 with escape sequences.
func Escape(text string) string {
	if !strings.ContainsFunc(text, isUnsafeRune) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			out.WriteString("    ")
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case r != utf8.RuneError && isUnsafeRune(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func isUnsafeRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == unicode.MaxASCII
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Join concatenates parts into one line.
func Join(parts ...Line) Line {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	line := make(Line, 0, size)
	for _, part := range parts {
		line = append(line, part...)
	}
	return line
}

// NewPadding returns a line of count spaces.
func NewPadding(count int) Line { return Plain.Render(strings.Repeat(" ", max(0, count))) }

// String returns the line without styles.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].text
	}
	var out strings.Builder
	for _, span := range l {
		out.WriteString(span.text)
	}
	return out.String()
}

// Width returns the display width in terminal cells.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += ansi.StringWidth(span.text)
	}
	return width
}

// Slice returns the part of the line between two byte offsets of its String.
func (l Line) Slice(from, to int) Line {
	var out Line
	for _, span := range l {
		if start, end := max(from, 0), min(to, len(span.text)); start < end {
			out = append(out, Span{text: span.text[start:end], role: span.role})
		}
		from = from - len(span.text)
		to = to - len(span.text)
	}
	return out
}

// SetRole returns the line with role applied between two byte offsets of its String.
func (l Line) SetRole(from, to int, role Role) Line {
	content := l.String()
	to = min(to, len(content))
	if from >= to {
		return l
	}
	return Join(l.Slice(0, from), Line{{text: content[from:to], role: role}}, l.Slice(to, len(content)))
}
