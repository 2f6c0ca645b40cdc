package cluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed testchart
var testChart embed.FS

// Chart is the test chart with a given name and version. It always renders a ConfigMap, named after the release, with
// the keys msg and version.
type Chart struct {
	Name, Version string
	// Files adds or replaces files, by their path in the chart.
	Files map[string]string
}

// Values are the test chart's values. Objects are named after the release.
type Values struct {
	Msg string `json:"msg,omitempty"`
	// Deploy adds a Deployment, whose pods hang unless Tag, SetNamespaceBehaviour or CompleteRollout overrides that.
	Deploy bool `json:"deploy,omitempty"`
	// Tag is the Deployment's image tag, which selects a Behaviour. It defaults to VERSION-hang.
	Tag string `json:"tag,omitempty"`
	// Replicas defaults to 2.
	Replicas int `json:"replicas,omitempty"`
	// InitTag adds an init container, whose image has this tag.
	InitTag string `json:"initTag,omitempty"`
	// Track is part of the Deployment's selector, which is immutable.
	Track string `json:"track,omitempty"`
	// Component and Image make the Deployment appear to be another program, such as helm-controller.
	Component string `json:"component,omitempty"`
	Image     string `json:"image,omitempty"`
	// Hook adds a Job, RELEASE-hook, that runs at this Helm event.
	Hook string `json:"hook,omitempty"`
	// HookTag is the image tag of the hook Job. By default the Job hangs.
	HookTag string `json:"hookTag,omitempty"`
	// Password adds a Secret, and appears in the notes.
	Password string `json:"password,omitempty"`
	// Service adds a Service.
	Service bool `json:"service,omitempty"`
	// FailRender makes rendering fail.
	FailRender bool `json:"broken,omitempty"`
	// RemovedAPI adds an object of an API version that is no longer served.
	RemovedAPI bool `json:"removedAPI,omitempty"`
	// Padding adds this many random bytes to the ConfigMap.
	Padding int `json:"padding,omitempty"`
}

// FormatFlag returns the Helm CLI flag that sets the values.
func (v Values) FormatFlag() string { return "--set-json=" + toInlineJSON(v) }

func (ch Chart) renderFiles() (map[string]string, error) {
	files := map[string]string{
		"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %q\nversion: %q\nappVersion: %[2]q\n", ch.Name, ch.Version),
	}
	err := fs.WalkDir(testChart, "testchart", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := testChart.ReadFile(name)
		files[strings.TrimPrefix(name, "testchart/")] = string(content)
		return err
	})
	maps.Copy(files, ch.Files)
	return files, err
}

func (ch Chart) formatArchiveName() string { return ch.Name + "-" + ch.Version + ".tgz" }

func (ch Chart) buildArchive() ([]byte, error) {
	files, err := ch.renderFiles()
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(ch.Name, name), Mode: 0o644, Size: int64(len(files[name]))}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write([]byte(files[name])); err != nil {
			return nil, err
		}
	}
	err = errors.Join(writer.Close(), compressor.Close())
	return archive.Bytes(), err
}

// PackageChart writes the chart as an archive for the Helm CLI and returns its path.
func (c *Cluster) PackageChart(chart Chart) (string, error) {
	archive, err := chart.buildArchive()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(c.Dir, "chart-")
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, chart.formatArchiveName())
	return file, os.WriteFile(file, archive, 0o600)
}
