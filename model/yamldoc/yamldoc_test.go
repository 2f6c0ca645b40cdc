package yamldoc

import (
	"slices"
	"testing"
)

func TestSplit_AppliesSyntax(t *testing.T) {
	const stream = "a: 1\n--- # comment\r\nb: |\n  ---\n--- {c: 3}\n---d: 4\n---"
	for syntax, expected := range map[Syntax][]string{
		Standard: {"a: 1\n", " # comment\r\nb: |\n  ---\n", " {c: 3}\n---d: 4\n", ""},
		Template: {"a: 1\n", " # comment\r\nb: |\n  ---\n", " {c: 3}\n", "d: 4\n", ""},
		Manifest: {"a: 1\n", "b: |\n  ---\n--- {c: 3}\n---d: 4\n", ""},
	} {
		if actual := slices.Collect(Split(stream, syntax)); !slices.Equal(actual, expected) {
			t.Errorf("syntax %d, string: got %q, expected %q", syntax, actual, expected)
		}
		var actual []string
		for document := range Split([]byte(stream), syntax) {
			actual = append(actual, string(document))
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("syntax %d, []byte: got %q, expected %q", syntax, actual, expected)
		}
	}
}

func TestSplit_DoesNotAllocate(t *testing.T) {
	stream := "a: 1\n---\nb: 2\n"
	documentCount := 0
	allocationCount := testing.AllocsPerRun(1, func() {
		documentCount = 0
		for range Split(stream, Manifest) {
			documentCount++
		}
	})
	if allocationCount > 0 || documentCount != 2 {
		t.Errorf("got %v allocations for %d documents, expected 0 for 2", allocationCount, documentCount)
	}
}
