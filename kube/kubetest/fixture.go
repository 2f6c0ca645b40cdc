package kubetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Incident identifies the release of a fixture and its expected finding.
type Incident struct {
	Namespace string `json:"namespace"`
	Release   string `json:"release"`
	// Code is the code of the first finding, or empty for a healthy release.
	Code string `json:"code"`
	// WithoutSecrets is true if Code is reported only to a user who cannot read Secrets.
	WithoutSecrets bool `json:"withoutSecrets"`
}

// fixture is the content of a file from make fixtures.
type fixture struct {
	RecordedAt time.Time                    `json:"recordedAt"`
	Incident   Incident                     `json:"incident"`
	Items      []*unstructured.Unstructured `json:"items"`
}

// FindFixtureDirectory returns testdata/incidents of the module that contains the working directory.
func FindFixtureDirectory(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	requireNoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "testdata", "incidents")
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// ListFixtures returns the names that Start accepts.
func ListFixtures(t testing.TB) (names []string) {
	t.Helper()
	files, err := os.ReadDir(FindFixtureDirectory(t))
	requireNoError(t, err)
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		t.Fatal("there are no fixtures; run make fixtures")
	}
	return names
}

// ReadObjects returns the objects of a fixture without starting a server.
func ReadObjects(t testing.TB, name string) []*unstructured.Unstructured {
	t.Helper()
	return readFixture(t, name).Items
}

func readFixture(t testing.TB, name string) (f fixture) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(FindFixtureDirectory(t), name+".json"))
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(data, &f))
	return f
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
