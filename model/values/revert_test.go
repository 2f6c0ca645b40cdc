package values

import (
	"strings"
	"testing"
)

func TestFormatRevert_ListsChangedValues(t *testing.T) {
	for _, c := range []struct{ name, previousValues, failedValues, errorMessage, expected string }{
		{"nothing", "a: 1", "a: 1", "", ""},
		{
			"one parent", "image: {name: web, tag: v1, pull: a}", "image: {name: web, tag: v2, pull: b}", "",
			"image:\n  pull: a  # now b\n  tag: v1  # now v2",
		},
		{"added and removed", "a: 1", "b: 2", "", "a: 1  # now unset\nb: 2  # correct or remove"},
		{
			"the quoted one alone", "{tag: good, size: small}", "{tag: typo, size: large}", "web:typo not found",
			"tag: good  # now typo",
		},
		{
			"a boolean is no quotation", "{a: false, b: 1}", "{a: true, b: 2}", "true",
			"a: false  # now true\nb: 1  # now 2",
		},
		{"a list", "env: [{value: x}]", "env: [{value: z}]", "", "env[0]:\n  value: x  # now z"},
		{"a first install", "", "{tag: typo, size: large}", "web:typo", "tag: typo  # correct or remove"},
		{"one that quotes nothing", "", "tag: typo", "", ""},
		{"several lines", `a: "x\nz"`, "a: b", "", "a: x z…  # now b"},
		{
			"too many", "{a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1, h: 1}", "{}", "",
			"a: 1  # now unset\nb: 1  # now unset\nc: 1  # now unset\nd: 1  # now unset\ne: 1  # now unset\nf: 1  # " +
				"now unset\n# and 2 more, which the diff shows",
		},
	} {
		actual := strings.Join(
			FormatRevert(parseTree(t, c.previousValues), parseTree(t, c.failedValues), c.errorMessage), "\n",
		)
		if actual != c.expected {
			t.Errorf("%s: lines:\n%s\nexpected:\n%s", c.name, actual, c.expected)
		}
	}
}
