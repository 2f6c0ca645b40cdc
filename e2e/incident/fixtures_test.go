package incident

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const fixtureDir = "../../testdata/incidents"

func TestFixtures_CoverEveryIncident(t *testing.T) {
	for _, i := range ListAll() {
		var fixture struct {
			Incident struct {
				Release, Code  string
				WithoutSecrets bool
			}
		}
		data, err := os.ReadFile(filepath.Join(fixtureDir, i.Name+".json"))
		if err == nil {
			err = json.Unmarshal(data, &fixture)
		}
		if err != nil {
			t.Errorf("%v; run make fixtures INCIDENTS=%s", err, i.Name)
		} else if actual := fixture.Incident; actual.Release != i.Release || actual.Code != i.Code ||
			actual.WithoutSecrets != i.WithoutSecrets {
			t.Errorf("fixture metadata %+v is outdated; run make fixtures INCIDENTS=%s", actual, i.Name)
		}
	}
}

func TestFixtures_BelongToKnownIncidents(t *testing.T) {
	files, err := os.ReadDir(fixtureDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if _, err := FindByName(strings.TrimSuffix(file.Name(), filepath.Ext(file.Name()))); err != nil {
			t.Errorf("%v; delete %s", err, file.Name())
		}
	}
}
