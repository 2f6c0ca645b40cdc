// Package fleet compares the deployed chart of each release across clusters.
package fleet

import (
	"cmp"
	"slices"

	"hrtop/model"
)

// Cluster is the observed state of one cluster.
type Cluster struct {
	Context  string
	Releases []*model.Release
	// IsCurrent is true if Releases is loaded and not stale.
	IsCurrent bool
	// CoversNamespace reports whether the HelmReleases of namespace are listed.
	CoversNamespace func(namespace string) bool
}

// State is the deployment state of a Cell.
type State string

// The values of State, which appear in the JSON output.
const (
	Deployed    State = "deployed"
	NotDeployed State = "not-deployed"
	Absent      State = "absent"
	Unknown     State = "unknown"
)

// Cell is one release in one cluster.
type Cell struct {
	State State
	Chart model.ChartVersion
	// Release is nil if the release is absent or the cluster is not current.
	Release *model.Release
}

// Row is one release name, with a cell for each cluster.
type Row struct {
	model.Key
	Cells []Cell
	// HasDifference is true if two known cells differ, and HasUnknown if a cell is Unknown.
	HasDifference, HasUnknown bool
}

// CompareClusters returns a row for each HelmRelease name. Rows with a difference come first, then those with an
// unknown cell.
func CompareClusters(clusters []Cluster) []Row {
	byKey := map[model.Key][]*model.Release{}
	for i, cluster := range clusters {
		for _, release := range cluster.Releases {
			if key := release.ID.Key; release.HelmRelease != nil {
				if byKey[key] == nil {
					byKey[key] = make([]*model.Release, len(clusters))
				}
				byKey[key][i] = release
			}
		}
	}
	rows := make([]Row, 0, len(byKey))
	for key, releases := range byKey {
		row := Row{Key: key, Cells: make([]Cell, len(clusters))}
		var firstKnownCell *Cell
		for i, release := range releases {
			cell := &row.Cells[i]
			*cell = newCell(clusters[i], key, release)
			if cell.State == Unknown {
				row.HasUnknown = true
				continue
			}
			firstKnownCell = cmp.Or(firstKnownCell, cell)
			isSameChart := firstKnownCell.Chart.Name == cell.Chart.Name &&
				firstKnownCell.Chart.Version == cell.Chart.Version
			row.HasDifference = row.HasDifference || firstKnownCell.State != cell.State || !isSameChart
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(a.getSortRank()-b.getSortRank(), a.Compare(b.Key)) })
	return rows
}

func (r Row) getSortRank() int {
	return slices.Index([]bool{r.HasDifference, r.HasUnknown, true}, true)
}

func newCell(cluster Cluster, key model.Key, release *model.Release) Cell {
	switch {
	case !cluster.IsCurrent || (release == nil && !cluster.CoversNamespace(key.Namespace)):
		return Cell{State: Unknown}
	case release == nil:
		return Cell{State: Absent}
	}
	chart, deployed := release.FindDeployedChart()
	switch {
	case chart.Version != "":
		return Cell{Deployed, chart, release}
	case deployed || !release.Visibility.IsListed():
		return Cell{State: Unknown, Release: release}
	default:
		return Cell{State: NotDeployed, Release: release}
	}
}
