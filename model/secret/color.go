package secret

import (
	"regexp"
	"strings"
	"sync"
)

// colorCodePattern matches an SGR sequence, raw or as JSON, Go and C escape it.
var colorCodePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[0-9;:]*[mK]`)
})

// stripColorCodes returns text without color codes, and the offset in text of each remaining byte.
// offsets is nil if text has no color code.
func stripColorCodes(text string) (plain string, offsets []int) {
	mayHaveCode := strings.Contains(text, "\x1b") || (strings.Contains(text, `\`) && strings.Contains(text, "["))
	if !mayHaveCode {
		return text, nil
	}
	codes := colorCodePattern().FindAllStringIndex(text, -1)
	if codes == nil {
		return text, nil
	}
	var stripped strings.Builder
	offsets, start := make([]int, 0, len(text)), 0
	for _, code := range append(codes, []int{len(text), len(text)}) {
		stripped.WriteString(text[start:code[0]])
		for offset := start; offset < code[0]; offset++ {
			offsets = append(offsets, offset)
		}
		start = code[1]
	}
	return stripped.String(), offsets
}
