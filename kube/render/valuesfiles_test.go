package render

import (
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"

	"hrtop/model/values"
)

func TestMergeIntoChart_ResolvesExactPaths(t *testing.T) {
	for name, test := range map[string]struct {
		files                   ValuesFiles
		expected, expectedError string
	}{
		"in an archive": {files: ValuesFiles{Paths: []string{"values.yaml", "./env/prod.yaml"}}, expected: "prod"},
		"in a Git checkout": {
			files:    ValuesFiles{Paths: []string{"./charts/api/env/prod.yaml"}, ChartPath: "./charts/api"},
			expected: "prod",
		},
		"same suffix outside the chart": {
			files: ValuesFiles{
				Paths: []string{"./env/prod/values.yaml"}, ChartPath: "charts/api", IgnoreMissing: true,
			},
			expectedError: "outside the chart",
		},
		"same suffix inside the chart": {
			files:         ValuesFiles{Paths: []string{"./env/prod/values.yaml"}},
			expectedError: "cannot read ./env/prod/values.yaml",
		},
		"missing and ignored": {
			files: ValuesFiles{Paths: []string{"absent.yaml"}, IgnoreMissing: true}, expected: "default",
		},
	} {
		loadedChart := &chart.Chart{Values: values.Tree{"tier": "default"}, Raw: []*chart.File{
			{Name: "values.yaml", Data: []byte("tier: default")}, {Name: "env/prod.yaml", Data: []byte("tier: prod")},
		}}
		err := test.files.mergeIntoChart(loadedChart, "")
		switch {
		case test.expectedError != "" && (err == nil || !strings.Contains(err.Error(), test.expectedError)):
			t.Errorf("%s: got the error %v, expected %q", name, err, test.expectedError)
		case test.expectedError == "" && (err != nil || loadedChart.Values["tier"] != test.expected):
			t.Errorf("%s: got %v and the error %v, expected %q", name, loadedChart.Values, err, test.expected)
		}
	}
}
