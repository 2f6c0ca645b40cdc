package values

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"hrtop/model"
	"hrtop/model/proptest"
)

func parseTree(t *testing.T, source string) Tree {
	t.Helper()
	var tree Tree
	if err := yaml.Unmarshal([]byte(source), &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestCompose_MatchesFluxMergeOrder(t *testing.T) {
	newTargetSource := func(path, data string, literal bool) Source {
		return Source{Kind: "Secret", Name: "one", TargetPath: path, Literal: literal, Data: data}
	}
	desired := Compose([]byte(`{"replicas":3,"db":{"user":"inline"},"top":"inline"}`), []Source{
		newTargetSource("db.user", "target", false),
		{Kind: "ConfigMap", Name: "base", Data: "replicas: 1\nimage: {name: web, tag: old}"},
		{Kind: "ConfigMap", Name: "env", ValuesKey: "prod", Data: "image: {tag: new}"},
		{Kind: "ConfigMap", Name: "extra", Optional: true, Absent: true},
		newTargetSource("top", "target", false), newTargetSource("number", "5", false),
		newTargetSource("quoted", `"5"`, false), newTargetSource("literal", "{a,b}", true),
	})
	comments := map[Path]string{}
	for path, leaf := range WalkLeaves(desired.Values) {
		comments[path] = desired.FindOrigin(path, leaf)
	}
	expected := `db:
  user: target # Secret one
image:
  name: web # ConfigMap base
  tag: new # ConfigMap env (prod)
literal: '{a,b}' # Secret one
number: 5 # Secret one
quoted: "5" # Secret one
replicas: 3 # inline
top: inline # inline
`
	actual, err := EncodeTree(desired.Values, comments)
	if actual != expected || err != nil || len(desired.SourceErrors) > 0 {
		t.Errorf("values:\n%serror = %v, read errors = %v, expected:\n%s", actual, err, desired.SourceErrors, expected)
	}
}

func TestCompose_ReportsSourceErrorsWithoutContent(t *testing.T) {
	ref := model.ValuesRef{Kind: "Secret", Name: "db"}
	sourceErrors := strings.Join(
		Compose(nil, []Source{
			{ValuesRef: ref, Absent: true}, {ValuesRef: ref, ReadError: "forbidden"}, {ValuesRef: ref, Data: "hunter2"},
		}).SourceErrors,
		" ",
	)
	expected := "Secret db does not exist or lacks the key values.yaml. Secret db cannot be read: forbidden. Secret " +
		"db does not parse."
	if sourceErrors != expected {
		t.Errorf("read errors = %q, expected %q", sourceErrors, expected)
	}
}

func TestCoalesce_DropsNullDefault(t *testing.T) {
	actual := Coalesce(parseTree(t, "{a: {b: 1, c: 2}, list: [1, 2]}"), parseTree(t, "{a: {b: null, d: 3}, list: [3]}"))
	if expected := parseTree(t, "{a: {c: 2, d: 3}, list: [3]}"); !reflect.DeepEqual(actual, expected) {
		t.Errorf("values = %v, expected %v", actual, expected)
	}
}

func TestEncodeTree_RoundTrips(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		word := rapid.OneOf(
			rapid.StringMatching(`[a-z0-9:#'"\-{][a-z0-9 :#'"\n]{0,8}`),
			rapid.SampledFrom([]string{"on", "No", "null", "1.0", ""}),
		)
		tree := Tree{
			"k" + word.Draw(t, "key"): []any{
				word.Draw(t, "item"), float64(rapid.Int32().Draw(t, "number")), nil, Tree{"on": true},
			},
		}
		source, err := EncodeTree(tree, nil)
		var decoded Tree
		if err != nil || yaml.Unmarshal([]byte(source), &decoded) != nil || !reflect.DeepEqual(tree, decoded) {
			t.Fatalf("%v does not round-trip through\n%s(error: %v)", tree, source, err)
		}
	})
}
