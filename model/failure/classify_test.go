package failure

import (
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

// requiresSubstring reports whether every match of pattern contains substring.
func requiresSubstring(pattern *syntax.Regexp, substring string) bool {
	switch pattern.Op {
	case syntax.OpLiteral:
		return strings.Contains(string(pattern.Rune), substring)
	case syntax.OpCapture, syntax.OpConcat:
		return slices.ContainsFunc(pattern.Sub, func(part *syntax.Regexp) bool {
			return requiresSubstring(part, substring)
		})
	case syntax.OpAlternate:
		return !slices.ContainsFunc(pattern.Sub, func(branch *syntax.Regexp) bool {
			return !requiresSubstring(branch, substring)
		})
	default:
		return false
	}
}

func TestMatchers_SubstringOccursInEveryMatch(t *testing.T) {
	for _, candidate := range matchers {
		pattern, err := syntax.Parse(candidate.pattern().String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		if candidate.substring != "" && !requiresSubstring(pattern, candidate.substring) {
			t.Errorf("%s can match without %q", candidate.pattern(), candidate.substring)
		}
	}
}

func BenchmarkParse_Timeout(b *testing.B) {
	for b.Loop() {
		Parse(
			"Helm upgrade failed for release shop/api with chart api@1.1.0: timeout waiting for: " +
				"[Deployment/shop/api status: 'InProgress']",
		)
	}
}
