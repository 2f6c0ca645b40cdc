package yamlline_test

import (
	"testing"

	"hrtop/model/yamlline"
)

func TestSkipPrefix_MeasuresIndentAndDashes(t *testing.T) {
	type linePrefix struct {
		indent, dashes, column, depth int
		item, content                 bool
	}
	for line, expected := range map[string]linePrefix{
		"":          {},
		"  a: b":    {2, 0, 2, 2, false, true},
		"  - - a":   {2, 4, 6, 6, true, true},
		"-   a: b":  {0, 2, 4, 4, true, true},
		"\t a = b":  {0, 0, 2, 0, false, true},
		"- --flag":  {0, 2, 2, 4, true, true},
		"---":       {0, 0, 0, 3, false, true},
		" # a: b\n": {1, 0, 1, 1, false, false},
		" \r\n":     {1, 0, 1, 1, false, false},
	} {
		actual := linePrefix{
			indent: yamlline.CountIndent(line), depth: yamlline.MeasureDepth(line), content: yamlline.HasContent(line),
		}
		actual.dashes = yamlline.MeasureDashes(line[actual.indent:])
		actual.column, actual.item = yamlline.SkipPrefix(line)
		if actual != expected {
			t.Errorf("%q: prefix = %+v, expected %+v", line, actual, expected)
		}
	}
}

func TestCutComment_SplitsKeyValueAndComment(t *testing.T) {
	for text, expected := range map[string][3]string{
		"a: b: c":          {"a:", " b: c", ""},
		"a:":               {"a:", "", ""},
		"a: # b":           {"a:", "", " # b"},
		"http://a#b":       {"", "http://a#b", ""},
		"a # b: c":         {"", "a", " # b: c"},
		`"a: b": c`:        {`"a: b":`, " c", ""},
		`a: "b \" # c" #d`: {"a:", ` "b \" # c"`, " #d"},
		`a: 'b\' # c`:      {"a:", ` 'b\'`, " # c"},
		`"a: b # c\`:       {"", `"a: b # c\`, ""},
	} {
		end := yamlline.FindKeyEnd(text)
		value, comment := yamlline.CutComment(text[end:])
		if actual := [3]string{text[:end], value, comment}; actual != expected {
			t.Errorf("%q: key, value and comment = %q, expected %q", text, actual, expected)
		}
	}
}

func TestParseBlockKey_RequiresEmptyValue(t *testing.T) {
	for line, expected := range map[string]string{
		"spec:": "spec", "  - env: ": "env", "run: |-": "run", "a: b": "", "---": "",
	} {
		if actual, ok := yamlline.ParseBlockKey(line); actual != expected || ok != (expected != "") {
			t.Errorf("ParseBlockKey(%q) = %q, %t, expected %q", line, actual, ok, expected)
		}
	}
}

func TestFindValueStart_RequiresSeparator(t *testing.T) {
	for line, expected := range map[string]int{
		"a: b": 3, "a:   b": 5, "a  = b": 5, "a= b": 3, "a=b": 0, "a:b": 0, "a : b": 0, "a": 0,
	} {
		if actual, ok := yamlline.FindValueStart(line, 1); actual != expected || ok != (expected > 0) {
			t.Errorf("FindValueStart(%q) = %d, %t, expected %d", line, actual, ok, expected)
		}
	}
}

func TestLineParsing_DoesNotAllocate(t *testing.T) {
	const line = `  - "key": "value" # note`
	if n := testing.AllocsPerRun(10, func() {
		column, _ := yamlline.SkipPrefix(line)
		end := column + yamlline.FindKeyEnd(line[column:])
		_, hasValue := yamlline.FindValueStart(line, end-1)
		_, comment := yamlline.CutComment(line[end:])
		_, isBlockKey := yamlline.ParseBlockKey(line)
		if !hasValue || comment == "" || isBlockKey || !yamlline.HasContent(line) {
			t.Fatalf("line %q was parsed incorrectly", line)
		}
	}); n > 0 {
		t.Errorf("allocations = %v, expected 0", n)
	}
}
