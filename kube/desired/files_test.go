package desired_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hrtop/kube/desired"
	"hrtop/model"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// formatRelease returns a HelmRelease. metadata and spec are entries of a flow mapping.
func formatRelease(metadata, spec string) string {
	const format = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {%s}, spec: {%s}}"
	return fmt.Sprintf(format, metadata, spec)
}

// writeFiles writes each of documents to a separate file.
func writeFiles(t *testing.T, documents ...string) (paths []string) {
	t.Helper()
	directory := t.TempDir()
	for i, document := range documents {
		path := filepath.Join(directory, fmt.Sprintf("%d.yaml", i))
		requireNoError(t, os.WriteFile(path, []byte(document), 0o600))
		paths = append(paths, path)
	}
	return paths
}

func TestReadFiles_SelectsOneRelease(t *testing.T) {
	api := formatRelease("name: api, namespace: default", "")
	web := formatRelease("name: web", "")
	for name, test := range map[string]struct {
		documents []string
		selector  model.Key
		expected  string
	}{
		"namespace in the file":     {[]string{api}, model.Key{}, "default/api"},
		"namespace in the selector": {[]string{api, web}, model.Key{Namespace: "shop", Name: "web"}, "shop/web"},
		"no namespace":              {[]string{api + "\n---\n" + web}, model.Key{Name: "web"}, "web"},
		"item of a List":            {[]string{"{kind: List, items: [" + api + "]}"}, model.Key{}, "default/api"},
	} {
		files, err := desired.ReadFiles(writeFiles(t, test.documents...), nil, test.selector)
		if err != nil || files.Key().String() != test.expected {
			t.Errorf("%s: got %+v, %v; expected %s", name, files, err, test.expected)
		}
	}
}

func TestReadFiles_RejectsInvalidInput(t *testing.T) {
	const usage = "; -f takes a HelmRelease as YAML or JSON"
	api := formatRelease("name: api, namespace: default", "")
	web := formatRelease("name: web", "")
	for name, test := range map[string]struct {
		documents []string
		selector  model.Key
		expected  string
	}{
		"several releases":  {[]string{api, web}, model.Key{}, "several HelmReleases"},
		"base and patch":    {[]string{web, web}, model.Key{}, "more than once"},
		"another namespace": {[]string{api}, model.Key{Namespace: "shop"}, "which -n names"},
		"another name":      {[]string{api}, model.Key{Name: "web"}, "no HelmRelease web"},
		"no release":        {[]string{"{kind: Secret, stringData: {a: hunter2}}"}, model.Key{}, "no HelmRelease"},
		"no kind":           {[]string{api, "a: hunter2"}, model.Key{}, "it has no kind" + usage},
		"invalid YAML":      {[]string{api, "a: *hunter2"}, model.Key{}, "neither YAML nor JSON" + usage},
		"empty file":        {[]string{api, ""}, model.Key{}, "1.yaml: input is empty" + usage},
		"snapshot":          {[]string{`{"kind": "HrtopSnapshot"}`}, model.Key{}, "a snapshot contains no specs"},
	} {
		_, err := desired.ReadFiles(writeFiles(t, test.documents...), nil, test.selector)
		if err == nil || !strings.Contains(err.Error(), test.expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, expected %q", name, err, test.expected)
		}
	}
}
