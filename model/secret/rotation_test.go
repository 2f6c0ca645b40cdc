package secret

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hrtop/model/proptest"
	"hrtop/model/record"
)

func TestAddLookupResults_HidesValueFromBeforeRotation(t *testing.T) {
	formats := []string{
		"greeting: %s", "dsn: app/%s@db", "args: [--mode=public-setting, --greeting=%s]",
		"env: [{name: MODE, value: public-setting}, {name: GREETING, value: %s}]",
		"file: |\n    mode = public-setting\n    greeting = %s",
	}
	passwords := rapid.StringMatching(`[A-Z][a-z]{4,7}-[a-z]{4,7}-\d{4}`)
	proptest.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom(formats).Draw(t, "format")
		previous, current := passwords.Draw(t, "previous"), passwords.Draw(t, "current")
		dataFormat := rapid.SampledFrom([]string{"%s", `{"db":{"x":"%s"}}`, "A=1\nB=%s\n"}).Draw(t, "dataFormat")
		data := fmt.Sprintf(dataFormat, current)
		render := func(password, version string) []record.Document {
			manifest := "kind: Widget\nmetadata: {name: app}\nspec:\n  build: " + version + "\n  " + format + "\n"
			return record.SplitManifest(fmt.Sprintf(manifest, password), "shop")
		}
		before, after := render(previous, "old-build"), render(current, "new-build")

		builder := NewMaskerBuilder(nil, nil)
		builder.AddRendered(after, nil)
		builder.AddLookupResults(
			record.SplitManifest("kind: Secret\ndata: {x: "+encodeBase64(data)+"}", "shop"), before,
		)
		masker := builder.Build()
		output := masker.MaskDocument(before[0]) + masker.MaskDocument(after[0])
		if strings.Contains(output, previous) || strings.Contains(output, current) {
			t.Fatalf("masked output contains a password:\n%s", output)
		}
		if strings.Count(output, "(hidden:") != 2 {
			t.Fatalf("expected only the two passwords to be hidden in\n%s", output)
		}
	})
}

func TestAddLookupResults_KeepsChangeBesideUnchangedSecret(t *testing.T) {
	render := func(message string) []record.Document {
		return record.SplitManifest(
			"kind: ConfigMap\nmetadata: {name: app}\ndata:\n  a: "+message+" "+testPassword+"\n", "shop",
		)
	}
	before, after := render("old-message"), render("new-message")
	builder := NewMaskerBuilder(nil, nil)
	builder.AddRendered(after, nil)
	builder.AddLookupResults(record.SplitManifest("kind: Secret\nstringData: {x: "+testPassword+"}", "shop"), before)
	masker := builder.Build()
	output := normalizeTags(masker.MaskDocument(before[0]) + masker.MaskDocument(after[0]))
	if !strings.Contains(output, "a: old-message X") || !strings.Contains(output, "a: new-message X") {
		t.Errorf("masked output lacks the old or the new message:\n%s", output)
	}
}
