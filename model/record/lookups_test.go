package record

import (
	"slices"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
)

func TestFindLookups_ReportsCallsAndOutputs(t *testing.T) {
	const helpers = `{{ define "read" }}{{ (lookup "v1" "Secret" "vault" "shared").data.x | b64dec }}{{ end }}`
	sharedCall := LookupCall{Namespace: "vault", Name: "shared"}
	for name, test := range map[string]struct {
		template string
		calls    []LookupCall
		outputs  []LookupOutput
	}{
		"variable": {
			"{{ $s := lookup `v1` `Secret` .Release.Namespace `db` }}\nkind: ConfigMap\n" +
				"data:\n  greeting: {{ $s.data.x }}\n  other: {{ .Values.x }}",
			[]LookupCall{{Name: "db"}, sharedCall}, []LookupOutput{{"ConfigMap", "greeting"}},
		},
		"with block and computed arguments": {
			"{{ with lookup `v1` `Secret` .Values.ns .Values.name }}\n- name: A\n  value: '{{ .data.x }}'{{ end }}",
			[]LookupCall{{NamespaceComputed: true}, sharedCall}, []LookupOutput{{"", "A"}},
		},
		"included helper": {
			"kind: Pod\nargs: [--phrase={{ include `read` . }}]",
			[]LookupCall{sharedCall}, []LookupOutput{{"Pod", "--phrase"}},
		},
		"output to a Secret": {"kind: Secret\ndata:\n  x: {{ include `read` . }}", []LookupCall{sharedCall}, nil},
		"another kind":       {"x: {{ lookup `v1` `Service` `a` `b` }}", []LookupCall{sharedCall}, nil},
		"syntax error":       {"{{ lookup", []LookupCall{{NamespaceComputed: true}, sharedCall}, nil},
	} {
		actual := FindLookups([]*chart.File{
			{Name: "templates/a.yaml", Data: []byte(test.template)}, nil,
			{Name: "templates/_helpers.tpl", Data: []byte(helpers)},
		})
		if !slices.Equal(actual.Calls, test.calls) || !slices.Equal(actual.Outputs, test.outputs) {
			t.Errorf("%s: lookups = %+v, expected %+v and %+v", name, actual, test.calls, test.outputs)
		}
	}
}
