package render

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"hrtop/model/values"
)

// ValuesFiles are the files that replace a chart's default values.
type ValuesFiles struct {
	// Paths are relative to the root of the source. ChartPath is the chart's directory in the source, or empty if the
	// source is the chart.
	Paths     []string
	ChartPath string
	// IgnoreMissing is the spec's ignoreMissingValuesFiles.
	IgnoreMissing bool
}

// mergeIntoChart replaces the values of loadedChart, which was loaded from localPath, as source-controller does.
func (f ValuesFiles) mergeIntoChart(loadedChart *chart.Chart, localPath string) error {
	merged := values.Tree{}
	prefix := strings.TrimSuffix(path.Join("/", f.ChartPath), "/") + "/"
	for _, name := range f.Paths {
		relativePath, inChart := strings.CutPrefix(path.Join("/", name), prefix)
		if !inChart {
			return fmt.Errorf("valuesFiles names %s, which is outside the chart that --chart gives", name)
		}
		data, err := readChartFile(loadedChart, localPath, relativePath)
		if errors.Is(err, fs.ErrNotExist) && f.IgnoreMissing {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot read %s, which valuesFiles names: %w", name, err)
		}
		tree, err := chartutil.ReadValues(data)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		merged = values.Merge(merged, tree)
	}
	if len(merged) > 0 {
		loadedChart.Values = merged
	}
	return nil
}

func readChartFile(loadedChart *chart.Chart, localPath, name string) ([]byte, error) {
	// In a directory, source-controller also reads the files that .helmignore excludes.
	if root, err := os.OpenRoot(localPath); err == nil {
		defer func() { _ = root.Close() }()
		return root.ReadFile(name)
	}
	for _, file := range loadedChart.Raw {
		if file.Name == name {
			return file.Data, nil
		}
	}
	return nil, fs.ErrNotExist
}
