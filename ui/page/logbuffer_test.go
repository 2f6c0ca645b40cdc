package page

import (
	"fmt"
	"strings"
	"testing"

	"hrtop/kube/inspect"
	"hrtop/model/secret"
)

func newLogMasker() *secret.Masker {
	builder := secret.NewMaskerBuilder(nil, nil)
	builder.AddText("password=planted-Zq81")
	return builder.Build()
}

func TestLogBuffer_MasksPrivateKeyAtAnyOffset(t *testing.T) {
	masker := newLogMasker()
	// The body lines match no secret pattern, so only the markers identify the key.
	key := strings.Split(
		"-----BEGIN RSA PRIVATE KEY-----\n"+strings.Repeat("planted body\n", 60)+"-----END RSA PRIVATE KEY-----",
		"\n",
	)
	for offset := -5; offset < 2*blockLines; offset++ {
		var buffer LogBuffer
		appendLine := func(line string) string {
			buffer.AddLine(line)
			lines, _ := buffer.maskLines(masker, false)
			return joinLines(lines)
		}
		for range offset {
			buffer.AddLine("ordinary")
		}
		for _, line := range key[max(0, -offset):] {
			if output := appendLine(line); offset >= 0 && strings.Contains(output, "planted") {
				t.Fatalf("incorrect masking with the key at offset %d:\n%s", offset, output)
			}
		}
		for range 2 * blockLines {
			buffer.AddLine("later")
		}
		output := appendLine("end")
		if strings.Contains(output, "planted") || strings.Count(output, "later") != 2*blockLines ||
			strings.Count(output, "ordinary") != max(0, offset) {
			t.Fatalf("incorrect masking with the key at offset %d:\n%s", offset, output)
		}
	}
}

func TestLogBuffer_MasksWithholdsAndEscapes(t *testing.T) {
	var buffer LogBuffer
	buffer.AddLine(`{"level":"error","msg":"no login as planted-Zq81, so the server gives up","attempt":3}`)
	buffer.AddLine("\x1b[2J\xff" + strings.Repeat("long ", maxLineBytes))
	renderLog := func(masker *secret.Masker, isRevealed bool) string {
		lines, _ := buffer.maskLines(masker, isRevealed)
		return joinLines(lines)
	}
	if actual := renderLog(nil, false); actual != "" {
		t.Errorf("output without a masker is %.200q, expected none", actual)
	}
	actual := renderLog(newLogMasker(), false)
	if strings.Contains(actual, "planted") || !strings.Contains(actual, "the server gives up") ||
		!strings.Contains(actual, `\x1b[2J\xff`) ||
		len(actual) > 2*maxLineBytes {
		t.Errorf("unexpected masked output %.200q", actual)
	}
	revealedText, maskedText := renderLog(nil, true), renderLog(nil, false)
	if !strings.Contains(revealedText, "planted") || maskedText != "" {
		t.Errorf("revealed output is %.200q, and withheld output is %.200q", revealedText, maskedText)
	}
}

func TestLogBuffer_BoundsSizeAndMasksIncrementally(t *testing.T) {
	var buffer LogBuffer
	masker := newLogMasker()
	total := 2 * inspect.PodLogTail
	visibleCount := 0
	for n := range total {
		buffer.AddLine(fmt.Sprint("line ", n))
		if unsealedCount := len(buffer.rawLines) - buffer.sealedCount; unsealedCount > blockLines+lookaheadLines {
			t.Fatalf("line %d requires masking %d lines again", n, unsealedCount)
		}
		lines, _ := buffer.maskLines(masker, false)
		visibleCount = len(lines)
	}
	evictedCount := buffer.TakeEvictedCount()
	if visibleCount > inspect.PodLogTail+blockLines || visibleCount+evictedCount != total {
		t.Errorf("visibleCount = %d and droppedCount = %d", visibleCount, evictedCount)
	}
}
