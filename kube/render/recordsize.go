package render

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
)

// MaxRecordSize is the API server's limit on the data of a Secret.
const MaxRecordSize = 1 << 20

// computeRecordSize encodes a release as Helm's storage driver does. It skips compression if the uncompressed size is
// within MaxRecordSize.
func computeRecordSize(loadedChart *chart.Chart, result *Result) (int, error) {
	storedRelease := release.Release{Chart: loadedChart, Config: result.Values, Manifest: result.Manifest}
	for _, hook := range result.Hooks {
		storedRelease.Hooks = append(storedRelease.Hooks, &release.Hook{
			Name: hook.Name, Kind: hook.Kind, Manifest: hook.Manifest,
		})
	}
	encoded, err := json.Marshal(storedRelease)
	if size := base64.StdEncoding.EncodedLen(len(encoded)); err != nil || size < MaxRecordSize {
		return size, err
	}
	var compressed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	if err != nil {
		return 0, err
	}
	if _, err := writer.Write(encoded); err != nil {
		return 0, err
	}
	err = writer.Close()
	return base64.StdEncoding.EncodedLen(compressed.Len()), err
}
