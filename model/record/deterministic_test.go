package record

import (
	"encoding/base64"
	"encoding/json"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"hrtop/model/values"
)

func TestIsDeterministic_RejectsVolatileInputs(t *testing.T) {
	for name, test := range map[string]struct {
		template, value, manifest string
		dependencies              []*chart.Dependency
		expected                  bool
	}{
		"values only":            {template: "size: {{ .Values.size }}", expected: true},
		"word outside an action": {template: "# no lookup for now\nsize: {{ .Values.size }}", expected: true},
		"lookup":                 {template: "{{- if not (\n lookup \"v1\" \"Secret\" \"\" \"a\") }}{{ end }}"},
		"first install":          {template: "{{ if .Release.IsInstall }}{{ end }}"},
		"random name":            {template: "name: {{ randAlphaNum 5 }}"},
		"template in a value":    {value: "{{ .Release.Revision }}"},
		"declared subchart":      {dependencies: []*chart.Dependency{{Name: "redis"}}},
		"undeclared subchart":    {manifest: "---\n# Source: app/charts/redis/templates/claim.yaml\n"},
	} {
		encoded, err := json.Marshal(release.Release{
			Manifest: test.manifest, Config: values.Tree{"key": test.value},
			Chart: &chart.Chart{
				Metadata:  &chart.Metadata{Dependencies: test.dependencies},
				Templates: []*chart.File{{Data: []byte(test.template)}},
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if actual := IsDeterministic(base64.StdEncoding.AppendEncode(nil, encoded)); actual != test.expected {
			t.Errorf("%s: IsDeterministic = %t, expected %t", name, actual, test.expected)
		}
	}
	if IsDeterministic([]byte("corrupt")) {
		t.Error("IsDeterministic = true for a corrupt record")
	}
}
