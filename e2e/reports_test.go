package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestCheck_WritesCompleteMarkdownReport(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("failed-immutable-field")
	b.connectAsAdmin().runExpectingExit(1, "check", app.Key(), "-o", "markdown").assertContains(
		t,
		"# HelmReleases in `sandbox`",
		" UTC. Checked 1 release",
		"## `"+app.Key()+"`",
		"Controller status",
		"Helm storage",
		"v2 failed",
		"v1 deployed",
		"### action-failed (critical)",
		"field is immutable",
		"Remedy:",
		"Take the change back in Git",
	)
}

func TestHistory_ShowsManualRollback(t *testing.T) {
	b := newTestBed(t)
	app := b.stageIncident("rolled-back")
	h := b.connectAsAdmin()
	h.runExpectingExit(0, "history", app.Key()).
		assertContains(
			t,
			"— ≠ v4 deployed",
			"by Helm CLI",
			"≠ v3 superseded",
			"= v2 superseded",
		)

	type historySide struct{ Status, Description string }
	var history struct {
		Revisions []struct {
			Revision            int
			Differs             []string
			Controller, Storage *historySide
		}
	}
	r := h.runExpectingExit(0, "history", app.Key(), "-o", "json")
	requireNoError(t, json.Unmarshal([]byte(r.stdout), &history))
	if rows := history.Revisions; len(rows) != 4 ||
		rows[0].Revision != 4 || rows[0].Controller != nil ||
		*rows[0].Storage != (historySide{"deployed", "Rollback to 2"}) ||
		!slices.Equal(rows[1].Differs, []string{"status"}) || len(rows[2].Differs) > 0 {
		t.Errorf("wrong history: %s", r)
	}

	h.runExpectingExit(0, "diff", app.Key()).
		assertContains(
			t,
			"v3 superseded → v4 deployed",
			"- msg: redesign",
			"+ msg: stable",
			"ConfigMap",
		)
	if r := h.runExpectingExit(
		0,
		"diff",
		app.Key(),
		"1",
		"2",
	); !strings.Contains(r.stdout, "version:") ||
		strings.Contains(r.stdout, "redesign") {
		t.Errorf("wrong diff: %s", r)
	}
	h.runExpectingExit(2, "diff", app.Key(), "9").assertContains(t, "v9")
}
