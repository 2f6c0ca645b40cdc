package report_test

import (
	"bytes"
	"errors"
	"testing"

	"hrtop/model/fleet"
	"hrtop/ui/report"
)

func TestFormatComparison_MarksDifferentAndUnknownRows(t *testing.T) {
	newCell := func(chart, version string) fleet.Cell {
		cell := fleet.Cell{State: fleet.Deployed}
		cell.Chart.Name, cell.Chart.Version = chart, version
		return cell
	}
	failing := newCell("app", "2.0.0")
	failing.Release = newLockedRelease("db")
	rows := []fleet.Row{
		{Namespace: "shop", Name: "api", Cells: []fleet.Cell{newCell("app", "1.0.0"), newCell("app", "1.0.0")}},
		{Namespace: "shop", Name: "db", HasDifference: true, Cells: []fleet.Cell{newCell("old", "1.0.0"), failing}},
		{Namespace: "shop", Name: "web", HasUnknown: true, Cells: []fleet.Cell{newCell("app", "1.0.0"), {State: "?"}}},
	}
	assertTextEqual(t, joinLines(report.FormatComparison([]string{"dev", "prod"}, rows)), `
  RELEASE   dev        prod
  shop/api  1.0.0      1.0.0
≠ shop/db   old 1.0.0  app 2.0.0 ✖
? shop/web  1.0.0      ?
`)
	assertTextEqual(t, report.FormatComparisonSummary(rows), "3 releases, 1 different, 1 not known everywhere")

	check := report.Check{
		ClusterChecks: []*report.Check{{Context: "dev"}, {Context: "prod", Err: errors.New("no route")}},
	}
	var out bytes.Buffer
	requireNoError(t, check.WriteComparisonJSON(&out, rows[1:2]))
	assertJSONEqual(
		t,
		out.Bytes(),
		`{"contexts": [{"name": "dev"}, {"name": "prod", "problem": "no route"}], "gaps": [],
"releases": [{"namespace": "shop", "name": "db", "differs": true, "clusters": [
  {"context": "dev", "state": "deployed", "chart": "old", "chartVersion": "1.0.0"},
  {"context": "prod", "state": "deployed", "chart": "app", "chartVersion": "2.0.0"}]}]}`,
	)
}
