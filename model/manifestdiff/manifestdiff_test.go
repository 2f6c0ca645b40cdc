package manifestdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hrtop/model/record"
	"hrtop/model/textdiff"
)

func getText(document record.Document) string { return document.Text }

func listChangedLines(change Change) (lines []string) {
	for _, hunk := range change.Hunks {
		for _, line := range hunk.Lines {
			if line.Op != textdiff.Both {
				prefixes := [...]string{textdiff.Removed: "-", textdiff.Added: "+"}
				lines = append(lines, prefixes[line.Op]+strings.TrimSpace(line.Text))
			}
		}
	}
	return lines
}

func TestCompare_ExtractsOnlyVersionLabels(t *testing.T) {
	const header = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: api\n"
	for name, test := range map[string]struct {
		// text has @ for the version, which goes from 1 to 2.
		text                 string
		expectedLabelChanges []LabelChange
		remainingLines       []string
	}{
		"the chart's": {
			"  labels:\n    helm.sh/chart: api-@\n", []LabelChange{{"helm.sh/chart", "api-1", "api-2"}}, nil,
		},
		"quoted": {"  labels:\n    version: \"@\"\n", []LabelChange{{"version", "1", "2"}}, nil},
		"also on the pod": {
			"  labels:\n    chart: v@\nspec:\n  template:\n    metadata:\n      labels:\n        chart: v@\n",
			[]LabelChange{{"chart", "v1", "v2"}}, nil,
		},
		"beside another": {
			"  labels:\n    chart: v@\n    tier: t@\n", []LabelChange{{"chart", "v1", "v2"}},
			[]string{"-tier: t1", "+tier: t2"},
		},
		"a selector": {
			"spec:\n  selector:\n    matchLabels:\n      version: v@\n", nil, []string{"-version: v1", "+version: v2"},
		},
		"after labels": {
			"  labels:\n    app: api\nspec:\n  version: v@\n", nil, []string{"-version: v1", "+version: v2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			renderVersion := func(version string) []record.Document {
				return record.SplitManifest(header+strings.ReplaceAll(test.text, "@", version), "")
			}
			change := PairObjects(renderVersion("1"), renderVersion("2"))[0].Compare(getText)
			remainingLines := listChangedLines(change)
			if !slices.Equal(change.LabelChanges, test.expectedLabelChanges) ||
				!slices.Equal(remainingLines, test.remainingLines) {
				t.Errorf("folded %v, and left %q", change.LabelChanges, remainingLines)
			}
		})
	}
}

func TestCompare_KeepsRemovedVersionLabel(t *testing.T) {
	const manifestPrefix = "kind: Thing\nmetadata:\n  name: api\n  labels:\n    app: api\n"
	change := PairObjects(
		record.SplitManifest(manifestPrefix+"    version: v1\n", ""), record.SplitManifest(manifestPrefix, ""),
	)[0].Compare(
		getText,
	)
	if remainingLines := listChangedLines(change); !slices.Equal(remainingLines, []string{"-version: v1"}) {
		t.Errorf("got %q", remainingLines)
	}
}

func TestPairGeneratedNames_MatchesSameKindAndPrefix(t *testing.T) {
	hook := func(kind, name, image string) string {
		return fmt.Sprintf("---\nkind: %s\nmetadata:\n  name: %s\nimage: %s\n\n", kind, name, image)
	}
	before := hook("Pod", "test-a1b2c", "v1") + hook("Job", "migrate-7", "v1") + hook("Job", "seed-x8k2p", "v1")
	after := hook("Pod", "test-z9y8x", "v1") + hook("Job", "migrate-8", "v2") + hook("Pod", "seed-q4w5e", "v1")
	var actual []string
	for _, pair := range PairGeneratedNames(
		PairObjects(record.SplitManifest(before, ""), record.SplitManifest(after, "")),
	) {
		change := pair.Compare(getText)
		actual = append(actual, fmt.Sprint(change.Ref.Name, " ", change.Renamed, " ", listChangedLines(change)))
	}
	expected := []string{
		"test-z9y8x true []",
		"migrate-8 true [-image: v1 +image: v2]",
		"seed-q4w5e false [+kind: Pod +metadata: +name: seed-q4w5e +image: v1]",
		"seed-x8k2p false [-kind: Job -metadata: -name: seed-x8k2p -image: v1]",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
}

func TestPairObjects_IgnoresAPIVersion(t *testing.T) {
	object := func(version, name string) string {
		return fmt.Sprintf("---\napiVersion: policy/%s\nkind: Budget\nmetadata:\n  name: %s\n", version, name)
	}
	before := record.SplitManifest(object("v1", "gone")+object("v1beta1", "moved")+object("v1", "same"), "")
	after := record.SplitManifest(object("v1", "same")+object("v1", "moved")+object("v1", "new"), "")
	var actual []textdiff.Line
	for _, pair := range PairObjects(before, after) {
		change := pair.Compare(func(d record.Document) string { return d.Text })
		actual = append(actual, textdiff.Line{Op: change.Op, Text: change.Ref.Name})
	}
	expected := []textdiff.Line{
		{Op: textdiff.Both, Text: "moved"}, {Op: textdiff.Added, Text: "new"}, {Op: textdiff.Removed, Text: "gone"},
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
