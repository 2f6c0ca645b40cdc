// Package yamldoc splits a YAML stream into its documents without parsing or copying it.
//
// apimachinery's YAMLReader copies each document, loses line numbers, and rejects content after a separator.
package yamldoc

import (
	"bytes"
	"iter"
	"strings"

	"hrtop/model/yamlline"
)

const marker = "---"

// Syntax selects which of the lines that start with "---" separate documents.
type Syntax int

const (
	// Standard requires white space after the dashes, as the YAML specification does. The rest of the line starts the
	// next document, so the documents contain every newline of the stream.
	Standard Syntax = iota
	// Template accepts any text after the dashes, as Helm 4 does: a template action can trim the newline there.
	Template
	// Manifest accepts only a comment after the dashes, and drops the whole line.
	Manifest
)

// Split yields the text before, between and after the separators of stream, including empty text.
func Split[T string | []byte](stream T, syntax Syntax) iter.Seq[T] {
	return func(yield func(T) bool) {
		start := 0
		for offset := 0; offset < len(stream); {
			line := stream[offset : offset+measureLine(stream[offset:])]
			if length := measureSeparator(line, syntax); length > 0 {
				if !yield(stream[start:offset]) {
					return
				}
				start = offset + length
			}
			offset += len(line)
		}
		yield(stream[start:])
	}
}

// measureLine returns the length of the first line of text, including its newline.
func measureLine[T string | []byte](text T) int {
	var index int
	switch text := any(text).(type) {
	case string:
		index = strings.IndexByte(text, '\n')
	case []byte:
		index = bytes.IndexByte(text, '\n')
	}
	if index < 0 {
		return len(text)
	}
	return index + 1
}

// measureSeparator returns the length of the separator at the start of line, or 0 if there is none.
func measureSeparator[T string | []byte](line T, syntax Syntax) int {
	if len(line) < len(marker) || line[0] != '-' || string(line[:len(marker)]) != marker {
		return 0
	}
	rest := line[len(marker):]
	switch {
	case syntax == Manifest && !yamlline.HasContent(string(rest)):
		return len(line)
	case syntax == Template, syntax == Standard && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0):
		return len(marker)
	default:
		return 0
	}
}
