package objectfile

import (
	"encoding/json/jsontext"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestConvertFragment_MatchesKubernetes(t *testing.T) {
	for _, text := range []string{
		"{a: yes, b: 'yes', c: Off, d: ~, e: 1.5, f: 0x10, g: 0755, " +
			"h: 2027-01-01T00:00:00Z, i: !!binary aGk=, j: '1', 3: x}",
		"a: &a {b: 1, c: 2}\nd:\n  <<: *a\n  c: 3\ne:\n  <<: [*a, {b: 5, f: 6}]\ng: |\n  two\n  lines\n",
	} {
		actual, err := (&converter{remainingAliasBytes: maxAliasBytes}).convertFragment(fragment{[]byte(text), 1})
		expectedJSON, expectedErr := yaml.YAMLToJSON([]byte(text))
		expected := jsontext.Value(expectedJSON)
		if err != nil || expectedErr != nil || actual.Canonicalize() != nil || expected.Canonicalize() != nil ||
			string(actual) != string(expected) {
			t.Errorf("got %s, %v; expected %s, %v", actual, err, expected, expectedErr)
		}
	}
}

func TestSplitList_ExtractsItemsInEachLayout(t *testing.T) {
	const blockList = "items:\n# One.\n- a: |\n    - x\n\n    items:\n-\n  b:\n  - 1\nkind: List\n"
	for layout, text := range map[string]string{
		"kubectl": blockList,
		"CRLF":    strings.ReplaceAll(blockList, "\n", "\r\n"),
		"yq":      "kind: List\nitems:\n  - a: |\n      - x\n\n      items:\n  - b:\n      - 1\n",
		"kyaml":   "{\n  items: [{\n    a: \"- x\\n\\nitems:\\n\",\n  }, {\n    b: [1],\n  }],\n  kind: \"List\",\n}\n",
	} {
		yamlConverter := &converter{}
		remainder, items := splitList(fragment{[]byte(text), 1})
		actual, err := yamlConverter.convertFragment(remainder)
		if err != nil || !strings.Contains(string(actual), `"kind":"List"`) ||
			strings.Count(string(remainder.text), "\n") != strings.Count(text, "\n") {
			t.Errorf("%s: the rest is %q, %v", layout, remainder.text, err)
		}
		var joinedItems string
		for _, item := range items {
			raw, err := yamlConverter.convertFragment(item.convertToDocument())
			if err != nil {
				t.Errorf("%s: %v", layout, err)
			}
			joinedItems += string(raw)
		}
		if expected := `{"a":"- x\n\nitems:\n"}{"b":[1]}`; joinedItems != expected {
			t.Errorf("%s: got %s, expected %s", layout, joinedItems, expected)
		}
	}
}
