package report

import (
	"strings"
	"testing"

	"hrtop/model/changeset"
	"hrtop/model/textdiff"
)

func TestFormatConsequences_TruncatesLeastImportantItems(t *testing.T) {
	p := &changeset.Preview{Rendered: true, Namespace: "shop"}
	for _, reference := range []string{
		"Role dex", "Service dex", "Service metrics", "Deployment dex", "Deployment cache",
	} {
		kind, name, _ := strings.Cut(reference, " ")
		p.Objects = append(p.Objects, changeset.Object{Kind: kind, Namespace: "shop", Name: name, Op: textdiff.Removed})
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		p.SkippedCRDs = append(p.SkippedCRDs, changeset.CRD{Name: name, Installed: name != "d"})
	}
	var actual string
	for _, line := range FormatConsequences(p, 100, 3) {
		actual += line.String() + "\n"
	}
	for _, expected := range []string{
		"Deployment dex, cache, Role dex, and 2 more", "Flux skips d (not installed), a, and 2 more",
	} {
		if !strings.Contains(actual, expected) {
			t.Errorf("expected %q in:\n%s", expected, actual)
		}
	}
}

func TestFormatConsequences_NamesUnfinishedRevision(t *testing.T) {
	side := changeset.Side{Revision: 3, Chart: "api", Version: "2.4.1"}
	var lines []string
	for _, line := range FormatConsequences(
		&changeset.Preview{From: side, To: side, UnfinishedRevision: 4, Rendered: true}, 200, 5,
	) {
		lines = append(lines, line.String())
	}
	output := strings.Join(lines, "\n")
	if !strings.Contains(output, "as in v3") || !strings.Contains(output, "overwrites what v4 has applied") {
		t.Errorf("got:\n%s", output)
	}
}
