package fielddiff

import (
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"hrtop/model/values"
)

func parseTree(t *testing.T, source string) values.Tree {
	t.Helper()
	var parsed values.Tree
	if err := yaml.Unmarshal([]byte(source), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestFindChanges_ReportsOwnedFields(t *testing.T) {
	for _, test := range []struct {
		name, desired, live, ownedFields string
		expected                         []Change
	}{
		{
			"a scalar", "spec: {replicas: 2}", "spec: {replicas: 9}", `{"f:spec":{"f:replicas":{}}}`,
			[]Change{{"/spec/replicas", "replicas", "9", "2"}},
		},
		{"another manager's field", "{a: 1, b: 1}", "{a: 2, b: 1}", `{"f:b":{}}`, nil},
		{"a field that the manifest lacks", "a: 1", "{a: 1, b: 2}", `{"f:b":{}}`, nil},
		{"a key to escape", "a/b~: old", "a/b~: new", `{"f:a/b~":{}}`, []Change{{"/a~1b~0", "a/b~", "new", "old"}}},
		{
			"an item that moved", "c: [{name: main, image: old}]", "c: [{name: sidecar}, {name: main, image: new}]",
			`{"f:c":{"k:{\"name\":\"main\"}":{".":{},"f:image":{}}}}`, []Change{{"/c/1/image", "image", "new", "old"}},
		},
		{
			"an item with a defaulted key", "ports: [{port: 80, targetPort: 80}]",
			"ports: [{port: 80, protocol: TCP, targetPort: 81}]",
			`{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{"f:targetPort":{}}}}`,
			[]Change{{"/ports/0/targetPort", "targetPort", "81", "80"}},
		},
		{
			"an item that was added", "c: [{name: main, image: old}]",
			"c: [{name: main, image: old}, {name: debug, image: new}]",
			`{"f:c":{"k:{\"name\":\"debug\"}":{"f:image":{}}}}`, nil,
		},
		{
			"a variable", "env: [{name: TOKEN, value: old}]", "env: [{name: TOKEN, value: new}]",
			`{"f:env":{"k:{\"name\":\"TOKEN\"}":{"f:value":{}}}}`, []Change{{"/env/0/value", "TOKEN", "new", "old"}},
		},
		{
			"an atomic list", "args: [a]", "args: [a, b]", `{"f:args":{}}`,
			[]Change{{"/args", "args", `["a","b"]`, `["a"]`}},
		},
		{"defaults in an atomic value", "rules: [{a: 1}]", "rules: [{a: 1, b: 2}]", `{"f:rules":{}}`, nil},
		{"a respelt quantity", "limits: {cpu: 0.5}", "limits: {cpu: 500m}", `{"f:limits":{"f:cpu":{}}}`, nil},
		{
			"a version that looks like a quantity", `data: {version: "1.1"}`, `data: {version: "1.10"}`,
			`{"f:data":{"f:version":{}}}`, []Change{{"/data/version", "version", "1.10", "1.1"}},
		},
		{"no fields", "a: 1", "a: 2", `{}`, nil},
		{"broken fields", "a: 1", "a: 2", `{`, nil},
	} {
		actual := FindChanges(parseTree(t, test.desired), parseTree(t, test.live), []byte(test.ownedFields))
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
		}
	}
}

func TestListExtraFields_PairsItemsByName(t *testing.T) {
	for _, test := range []struct {
		name, object, other string
		expected            []string
	}{
		{"a key", "data: {a: 1, debug: true}", "data: {a: 2}", []string{"/data/debug"}},
		{"a whole tree", "data: {a: 1, b: 2}", "{}", []string{"/data"}},
		{"a null", "a: null", "{}", nil},
		{
			"named items", "env: [{name: a, value: x}, {name: b}]", "env: [{name: c}, {name: a}]",
			[]string{"/env/0/value", "/env/1"},
		},
		{"items without names", "args: [a, b]", "args: [a]", nil},
	} {
		actual := ListExtraFields(parseTree(t, test.object), parseTree(t, test.other))
		if !slices.Equal(actual, test.expected) {
			t.Errorf("%s: got %q, expected %q", test.name, actual, test.expected)
		}
	}
}
