package fleet_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/fleet"
	"hrtop/model/modeltest"
)

func newCluster(releases ...*model.Release) fleet.Cluster {
	return fleet.Cluster{Releases: releases, IsCurrent: true, CoversNamespace: func(string) bool { return true }}
}

func newDeployedRelease(name, version string) *model.Release {
	release := modeltest.NewHealthyFixture(name).DiagnoseRelease()
	release.Records[0].Summary = &model.Summary{Chart: "app", ChartVersion: version}
	return release
}

func formatRows(rows []fleet.Row) (lines []string) {
	for _, row := range rows {
		line := fmt.Sprint(row.Name, " ", row.HasDifference)
		for _, cell := range row.Cells {
			line += " " + string(cell.State) + cell.Chart.Version
		}
		lines = append(lines, line)
	}
	return lines
}

func TestCompareClusters_SortsDifferencesFirst(t *testing.T) {
	actual := formatRows(fleet.CompareClusters([]fleet.Cluster{
		newCluster(
			newDeployedRelease("api", "1"),
			newDeployedRelease("db", "1"),
			newDeployedRelease("web", "1"),
		),
		newCluster(newDeployedRelease("api", "1"), newDeployedRelease("db", "2")),
	}))
	expected := []string{"db true deployed1 deployed2", "web true deployed1 absent", "api false deployed1 deployed1"}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
}

func TestCompareClusters_ReportsUnlistedAsUnknown(t *testing.T) {
	staleCluster := newCluster(newDeployedRelease("api", "1"))
	restrictedCluster := newCluster()
	staleCluster.IsCurrent = false
	restrictedCluster.CoversNamespace = func(string) bool { return false }
	rows := fleet.CompareClusters([]fleet.Cluster{
		newCluster(newDeployedRelease("api", "1")), staleCluster, restrictedCluster,
	})
	actual := formatRows(rows)
	if !slices.Equal(actual, []string{"api false deployed1 unknown unknown"}) || !rows[0].HasUnknown {
		t.Errorf("got %q", actual)
	}
}

func TestCompareClusters_IgnoresFailedUpgrade(t *testing.T) {
	release := modeltest.NewHealthyFixture("api").WithRecord(2, model.Failed, "helm", time.Hour).DiagnoseRelease()
	release.Records[0].Summary = &model.Summary{Chart: "app", ChartVersion: "9.9.9"}
	actual := formatRows(fleet.CompareClusters([]fleet.Cluster{newCluster(release)}))
	if !slices.Equal(actual, []string{"api false deployed1.0.0"}) {
		t.Errorf("got %q", actual)
	}
}
