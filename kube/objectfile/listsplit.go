package objectfile

import (
	"bytes"
	"regexp"
	"slices"
)

var blockListStartPattern = regexp.MustCompile(`^items:\s*(#.*)?\s*$`)

// The lines that delimit the items of a List in the output of kubectl -o kyaml.
const (
	flowListStart     = "  items: [{"
	flowItemSeparator = "  }, {"
	flowListEnd       = "  }],"
)

// listItem is the text of one item of a List.
type listItem struct {
	fragment
	// isFlowStyle is true if text lacks its braces. Otherwise text starts with the item's dash.
	isFlowStyle bool
}

// convertToDocument returns the item as a standalone YAML document.
func (i listItem) convertToDocument() fragment {
	if i.isFlowStyle {
		return fragment{slices.Concat([]byte("{"), i.text, []byte("}")), i.line}
	}
	return fragment{bytes.Replace(i.text, []byte("-"), []byte(" "), 1), i.line}
}

// splitList extracts the items of a List by indentation, so that they can be parsed one at a time. remainder keeps its
// line numbers. A wrong split leaves a quote or a bracket unclosed, which the parser rejects.
func splitList(list fragment) (remainder fragment, items []listItem) {
	remainder.line = list.line
	var inBlockList, inFlowList, inItem bool
	var itemStart, offset, dashIndent int
	lineNumber := list.line
	startItem := func(startOffset, startLine int) {
		items = append(items, listItem{fragment{line: startLine}, inFlowList})
		itemStart = startOffset
		inItem = true
	}
	for line := range bytes.Lines(list.text) {
		content := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		trimmedLine := line[:indent+len(content)]
		hasDash := bytes.HasPrefix(content, []byte("- ")) || string(content) == "-"
		isBlankOrComment := len(content) == 0 || content[0] == '#'
		replacement := []byte("\n")
		isItemLine := false
		switch {
		case inFlowList && string(trimmedLine) == flowItemSeparator:
			startItem(offset+len(line), lineNumber+1)
		case inFlowList && string(trimmedLine) == flowListEnd:
			inFlowList, inItem = false, false
			replacement = []byte("  ],\n")
		case inBlockList && hasDash && (!inItem || indent == dashIndent):
			startItem(offset, lineNumber)
			dashIndent = indent
			isItemLine = true
		case inFlowList, inBlockList && inItem && (indent > dashIndent || isBlankOrComment):
			isItemLine = true
		case inBlockList && isBlankOrComment:
		case string(trimmedLine) == flowListStart:
			inFlowList = true
			replacement = []byte("  items: [\n")
			startItem(offset+len(line), lineNumber+1)
		default:
			inBlockList = line[0] == 'i' && blockListStartPattern.Match(line)
			inItem = false
			replacement = line
		}
		offset += len(line)
		lineNumber++
		if isItemLine {
			items[len(items)-1].text = list.text[itemStart:offset]
		}
		remainder.text = append(remainder.text, replacement...)
		if len(remainder.text) > maxDocumentBytes {
			break // convertFragment rejects the invalid line.
		}
	}
	return remainder, items
}
