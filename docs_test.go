package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"hrtop/ui/cli"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestDocs_CoverEveryFinding(t *testing.T) {
	referenceText := readFile(t, "docs/findings.md")
	codes := regexp.MustCompile(`Code = "([a-z-]+)"`).FindAllStringSubmatch(readFile(t, "model/finding.go"), -1)
	for _, code := range codes {
		if !strings.Contains(referenceText, "\n### "+code[1]+"\n") {
			t.Errorf("docs/findings.md has no section for %s", code[1])
		}
	}
	if sectionCount := strings.Count(referenceText, "\n### "); sectionCount != len(codes) {
		t.Errorf("%d sections for %d codes", sectionCount, len(codes))
	}
}

func TestDocs_CoverEveryCommandAndFlag(t *testing.T) {
	referenceText := readFile(t, "docs/commands.md")
	root := cli.NewRoot("test")
	for _, command := range append(root.Commands(), root) {
		if !command.Hidden && !strings.Contains(referenceText, command.CommandPath()) {
			t.Errorf("docs/commands.md lacks %s", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(referenceText, "--"+flag.Name) &&
				(flag.Shorthand == "" || !strings.Contains(referenceText, "-"+flag.Shorthand+" ")) {
				t.Errorf("docs/commands.md lacks --%s of %s", flag.Name, command.CommandPath())
			}
		})
	}
}

// listAnchors returns the link fragment of each Markdown heading.
func listAnchors(page string) (names []string) {
	punctuationPattern := regexp.MustCompile(`[^a-z0-9 -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		names = append(names,
			strings.ReplaceAll(punctuationPattern.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestDocs_HaveNoBrokenLinks(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	linkPattern := regexp.MustCompile(`\]\(([^#):]*)(?:#([^)]+))?\)`)
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, link := range linkPattern.FindAllStringSubmatch(readFile(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.Contains(listAnchors(readFile(t, target)), link[2]) {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}
