package record

import (
	"encoding/json/v2"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
)

// volatileInputPattern matches template identifiers that depend on the cluster, the revision, the clock or randomness.
var volatileInputPattern = regexp.MustCompile(
	`\b(lookup|IsInstall|IsUpgrade|Revision|Capabilities|getHostByName|now|shuffle|uuidv4|rand[A-Z]\w*)\b`,
)

// IsDeterministic reports whether the chart in a record always renders the same objects from the same values. data is
// the value of the storage Secret's release key. It returns false for a chart with subcharts, which Helm does not
// store.
func IsDeterministic(data []byte) bool {
	raw, err := decompressPayload(data)
	var stored helm4Release
	if err != nil || json.Unmarshal(raw, &stored, lenientOptions) != nil || stored.Chart == nil ||
		stored.Chart.Metadata == nil {
		return false
	}
	// The tpl function can evaluate values and files as templates.
	values, err := json.Marshal([]map[string]any{stored.Config, stored.Chart.Values}, lenientOptions)
	if err != nil || len(stored.Chart.Metadata.Dependencies) > 0 || hasSubchartSource(stored.Manifest) {
		return false
	}
	files := slices.Concat(stored.Chart.Templates, stored.Chart.Files, []*chart.File{{Data: values}})
	return !slices.ContainsFunc(files, func(file *chart.File) bool {
		return file != nil &&
			slices.ContainsFunc(templateActionPattern.FindAll(file.Data, -1), volatileInputPattern.Match)
	})
}

var (
	templateActionPattern = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	subchartSourcePattern = regexp.MustCompile(`(?m)^# Source: [^/]+/charts/`)
)

// hasSubchartSource finds a subchart that Chart.yaml does not declare.
func hasSubchartSource(manifest string) bool { return subchartSourcePattern.MatchString(manifest) }
