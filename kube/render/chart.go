package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"

	"hrtop/model/record"
)

// maxChartSize limits the decompressed size of a chart.
const maxChartSize = 100 << 20

// The limit is a global, so it is set once: the two passes of a job load their charts concurrently.
func init() { loader.MaxDecompressedChartSize = maxChartSize }

func loadChart(job *Job) (loadedChart *chart.Chart, err error) {
	if len(job.Archive) > 0 {
		loadedChart, err = loader.LoadArchive(bytes.NewReader(job.Archive))
	} else if loadedChart, err = loader.Load(job.ChartPath); err == nil {
		err = buildLocalChart(loadedChart, job)
	}
	if err != nil || job.BuildMetadata == "" {
		return loadedChart, err
	}
	version, err := semver.NewVersion(loadedChart.Metadata.Version)
	if err == nil {
		*version, err = version.SetMetadata(job.BuildMetadata)
		loadedChart.Metadata.Version = version.String()
	}
	return loadedChart, err
}

// buildLocalChart applies the steps of source-controller's chart build that require no download.
func buildLocalChart(loadedChart *chart.Chart, job *Job) error {
	for _, dependency := range loadedChart.Metadata.Dependencies {
		isDependency := func(subchart *chart.Chart) bool { return subchart.Name() == dependency.Name }
		if !slices.ContainsFunc(loadedChart.Dependencies(), isDependency) {
			return fmt.Errorf("dependency %s is missing; run helm dependency build", dependency.Name)
		}
	}
	return job.ValuesFiles.mergeIntoChart(loadedChart, job.ChartPath)
}

// walkCharts calls visit for root and, recursively, for its subcharts.
func walkCharts(root *chart.Chart, visit func(*chart.Chart)) {
	visit(root)
	for _, subchart := range root.Dependencies() {
		walkCharts(subchart, visit)
	}
}

// helm4FunctionReplacer maps template functions of Helm 4 to those of Helm 3 that differ only in error reporting.
var helm4FunctionReplacer = strings.NewReplacer("mustToYaml", "toYaml", "mustToToml", "toToml")

// replaceHelm4Functions applies helm4FunctionReplacer to the templates of c.
func replaceHelm4Functions(c *chart.Chart) {
	for _, template := range c.Templates {
		if bytes.Contains(template.Data, []byte("mustTo")) {
			template.Data = []byte(helm4FunctionReplacer.Replace(string(template.Data)))
		}
	}
}

// nowCallPattern matches a call of now inside a template action and outside any string.
var nowCallPattern = regexp.MustCompile(`(\{\{(?:[^"}]|"[^"]*")*?[\s(]|\{\{)now\b`)

// advanceClock shifts now in the templates of c, so that time-dependent output differs between the two passes.
func advanceClock(c *chart.Chart) {
	for _, template := range c.Templates {
		if bytes.Contains(template.Data, []byte("now")) {
			template.Data = nowCallPattern.ReplaceAll(template.Data, []byte(`${1}(dateModify "25h1m1s" now)`))
		}
	}
}

func listCRDs(loadedChart *chart.Chart) (crds []CRD) {
	for _, file := range loadedChart.CRDObjects() {
		for _, document := range record.SplitManifest(string(file.File.Data), "") {
			if _, group, hasGroup := strings.Cut(document.Name, "."); hasGroup {
				crds = append(crds, CRD{Name: document.Name, Group: group, text: document.Text})
			}
		}
	}
	return crds
}

// listCRDVersions returns the entries that crds add to .Capabilities.APIVersions.
func listCRDVersions(crds []CRD) (apis []string) {
	for _, crd := range crds {
		var definition struct {
			Spec struct {
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Served bool
				}
			}
		}
		_ = yaml.Unmarshal([]byte(crd.text), &definition) // An invalid CRD adds no version.
		for _, version := range definition.Spec.Versions {
			if api := crd.Group + "/" + version.Name; version.Served {
				apis = append(apis, api, api+"/"+definition.Spec.Names.Kind)
			}
		}
	}
	return apis
}
