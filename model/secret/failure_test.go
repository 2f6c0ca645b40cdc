package secret

import (
	"strings"
	"testing"

	"hrtop/model/record"
	"hrtop/model/values"
)

func TestMaskFailure_OutlinesUnlessValuesAreKnown(t *testing.T) {
	const message = `Helm upgrade failed for release postgres: execution error at (app/templates/db.yaml:7:4): no ` +
		`login as "tulip"`
	const outline = `Helm upgrade failed for release postgres: execution error at (app/templates/db.yaml:7:4): no ` +
		`... as "..." ` + OmissionNotice
	read := values.Source{ValuesRef: secretRef, Data: "a: b"}
	unread := values.Source{ValuesRef: secretRef, ReadError: "forbidden"}
	digest := record.ComputeDigest(values.Tree{"a": "b"})
	for name, c := range map[string]struct {
		masker           *Masker
		digest, expected string
	}{
		"the same values":                    {buildMasker("", read), digest, message},
		"corrected since":                    {buildMasker("", read), "sha256:other", outline},
		"unreadable":                         {buildMasker("", unread), record.ComputeDigest(values.Tree{}), outline},
		"an unknown attempt":                 {buildMasker("", read), "", outline},
		"an unknown attempt without secrets": {buildMasker(`{"a":"b"}`), "", message},
		"revealed":                           {NewPassthroughMasker(), "sha256:other", message},
	} {
		if actual := c.masker.MaskFailure(message, c.digest); actual != c.expected {
			t.Errorf("%s: message = %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestMaskText_ElidesObjectDumps(t *testing.T) {
	longDump := strings.Repeat(`Env:[]core.EnvVar{core.EnvVar{Name:"A", Value:"tu}lip"}}, `, 3)
	for _, testCase := range []struct{ text, expected string }{
		{`spec.template: Invalid value: core.PodTemplateSpec{` + longDump + `}: field is immutable`, `spec.template: ` +
			`Invalid value: core.PodTemplateSpec{...}: field is immutable`},
		{`cut off: {"spec":{` + longDump, `cut off: {...`},
		{`wrong type: map[` + strings.Repeat("name:tulip ", 9) + `] here`, `wrong type: map[...] here`},
		{`Invalid value: {"app":"api"}: field is immutable`, `Invalid value: {"app":"api"}: field is ` +
			`immutable`},
	} {
		if actual := buildMasker("").MaskText(testCase.text); actual != testCase.expected {
			t.Errorf("masked text = %q, expected %q", actual, testCase.expected)
		}
	}
}
