// Package page formats the views of one release for the screen's tabs and for hrtop diff. It performs no I/O.
package page

import (
	"strconv"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/ui/pager"
	"hrtop/ui/report"
	"hrtop/ui/text"
)

// Page is the content of one view.
type Page struct {
	pager.Content
	Title string
	// Heading is the table header, which does not scroll vertically.
	Heading text.Line
	// Index lists the jump targets.
	Index []IndexEntry
	// getClipboardText is set if the clipboard text differs from the displayed lines.
	getClipboardText func() string
	// relayout formats the page at another width. It is nil if the layout does not depend on the width.
	relayout func(width int) Page
	width    int
}

// IndexEntry is a jump target in a page.
type IndexEntry struct {
	Name text.Line
	Line int
}

// BuildIndexPage lists the page's jump targets. Each anchor is named by its position in Index.
func (p *Page) BuildIndexPage() Page {
	index := Page{Title: p.Title + " · " + report.FormatCount(len(p.Index), "object")}
	for i, entry := range p.Index {
		index.addAnchor(strconv.Itoa(i))
		index.addLines(entry.Name)
	}
	return index
}

// Input holds the release and the parameters with which a page is formatted.
type Input struct {
	Release *model.Release
	Now     time.Time
	Width   int
}

// ReflowToWidth returns the page laid out for width.
func (p *Page) ReflowToWidth(width int) Page {
	if p.relayout == nil || width == p.width {
		return *p
	}
	return p.relayout(width)
}

// FormatPlainText returns the clipboard text of the page.
func (p *Page) FormatPlainText() string {
	if p.getClipboardText != nil {
		return p.getClipboardText()
	}
	if len(p.Heading) > 0 {
		return joinLines([]text.Line{p.Heading}) + joinLines(p.Lines)
	}
	return joinLines(p.Lines)
}

func joinLines(lines []text.Line) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line.String())
		out.WriteByte('\n')
	}
	return out.String()
}

func (p *Page) addLines(lines ...text.Line) { p.Lines = append(p.Lines, lines...) }

// addAnchor makes the next line selectable.
func (p *Page) addAnchor(name string) {
	p.Anchors = append(p.Anchors, pager.Anchor{Line: len(p.Lines), Name: name})
}

func (p *Page) addNote(message string, width int) {
	p.addLines(text.Dim.Render(message).Wrap(width)...)
}

func (p *Page) addWarning(message string, width int) {
	p.addLines(text.WrapWithPrefix(text.Warning.Render("▲ "), text.Warning.Render(message), width)...)
}

// addParagraph adds a multi-line message, with prefix before its first line and the other lines aligned below.
func (p *Page) addParagraph(prefix text.Line, role text.Role, message string) {
	for line := range strings.Lines(strings.TrimRight(message, "\n")) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" {
			p.addLines(text.Join(prefix, role.Render(line)))
			prefix = text.NewPadding(prefix.Width())
		}
	}
}

// addDetail adds an indented, wrapped message below a row.
func (p *Page) addDetail(indent int, role text.Role, message string, width int) {
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		if line != "" {
			p.addLines(text.WrapWithPrefix(text.NewPadding(indent), role.Render(line), width)...)
		}
	}
}

// addYAML adds highlighted YAML, or placeholder if source is empty. source becomes the clipboard text.
func (p *Page) addYAML(source, placeholder string) {
	p.getClipboardText = func() string { return source }
	if source == "" {
		p.addLines(text.Dim.Render(placeholder))
	}
	p.addLines(highlightYAML(source)...)
}

// formatShortName omits the namespace if it equals defaultNamespace.
func formatShortName(key model.Key, defaultNamespace string) string {
	if key.Namespace == defaultNamespace {
		return key.Name
	}
	return key.String()
}

// FormatError returns a page that displays err as a warning.
func FormatError(err error, width int) Page {
	p := Page{width: width, relayout: func(width int) Page { return FormatError(err, width) }}
	p.addWarning(formatSentence(err), width)
	return p
}

func formatSentence(err error) string {
	message := strings.TrimSuffix(err.Error(), ".") + "."
	// A revision name such as v3 keeps its lowercase v.
	if message[0] >= 'a' && message[0] <= 'z' && message[0] != 'v' {
		return strings.ToUpper(message[:1]) + message[1:]
	}
	return message
}
