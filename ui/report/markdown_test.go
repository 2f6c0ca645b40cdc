package report_test

import (
	"strings"
	"testing"
)

// splitCodeBlocks returns the lines outside and inside fenced code blocks.
func splitCodeBlocks(t *testing.T, markdown string) (proseText, codeText string) {
	t.Helper()
	fenceLength := 0
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		switch backtickCount := len(trimmed) - len(strings.TrimLeft(trimmed, "`")); {
		case fenceLength == 0 && backtickCount >= 3:
			fenceLength = backtickCount
		case fenceLength > 0 && backtickCount >= fenceLength && backtickCount == len(trimmed):
			fenceLength = 0
		case fenceLength > 0:
			codeText += line
		case trimmed != "":
			proseText += line
		}
	}
	if fenceLength > 0 {
		t.Errorf("unterminated code block in:\n%s", markdown)
	}
	return proseText, codeText
}

func TestFormatMarkdown_WritesSectionPerCause(t *testing.T) {
	proseText, codeText := splitCodeBlocks(
		t, newCheck(newLockedRelease("db"), newBlockedRelease("api", "db"), newHealthyRelease("web")).FormatMarkdown(),
	)
	assertTextEqual(t, proseText, "# HelmReleases in `prod`\n2027-01-03 12:00:00 UTC. Checked 3 releases.\n"+
		"## `shop/db`\n### locked (critical)\nEvidence:\nRemedy:\n")
	if expected := `
It is locked.
Flux waits.
v2 is pending.
unlock and resume: Unlock it.
spec:
  timeout: 10m
hrtop unlock --resume shop/db --from c.json
The same cause holds up 1 other release: shop/api.
`; !strings.HasSuffix(codeText, expected) || !strings.Contains(codeText, "pending-upgrade") {
		t.Errorf("unexpected output:\n%s", codeText)
	}
}

func TestFormatMarkdown_QuotesClusterData(t *testing.T) {
	renderMarkdown := func(message string) string {
		check := newCheck(newQuotingRelease(message))
		check.UnverifiedChecks = []string{message}
		return check.FormatMarkdown()
	}
	expected, _ := splitCodeBlocks(t, renderMarkdown("tame"))
	for _, message := range []string{unsafeText, "```", "``````", "~~~"} {
		actual, _ := splitCodeBlocks(t, renderMarkdown(message))
		assertTextEqual(t, actual, expected)
	}
	assertNoControlCharacters(t, renderMarkdown(unsafeText))
}

func TestFormatMarkdown_ListsReadErrorsWithoutFindings(t *testing.T) {
	check := newCheck(newHealthyRelease("web"))
	check.Context = "`a`\n"
	check.UnverifiedChecks = []string{"no secrets"}
	proseText, codeText := splitCodeBlocks(t, check.FormatMarkdown())
	assertTextEqual(t, proseText, "# HelmReleases in `` `a`\\n ``\n2027-01-03 12:00:00 UTC. Checked 1 release.\n"+
		"Not everything could be seen:\nNo warnings.\n")
	assertTextEqual(t, codeText, "no secrets\n")
}
