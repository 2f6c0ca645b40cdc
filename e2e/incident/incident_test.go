package incident

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

// This module does not import hrtop, so the codes are read from its source.
func TestListAll_CoversEveryFindingCode(t *testing.T) {
	source, err := os.ReadFile("../../model/finding.go")
	if err != nil {
		t.Fatal(err)
	}
	codes := regexp.MustCompile(`Code = "([^"]+)"`).FindAllStringSubmatch(string(source), -1)
	if len(codes) == 0 {
		t.Fatal("model/finding.go contains no finding codes")
	}
	for _, code := range codes {
		if !slices.ContainsFunc(ListAll(), func(i Incident) bool { return i.Code == code[1] }) {
			t.Errorf("no incident stages %s", code[1])
		}
	}
}
