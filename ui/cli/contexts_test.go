package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hrtop/kube/snapshot"
	"hrtop/kube/watch"
)

// writeMultiClusterSnapshot writes a snapshot in which staging and prod are the demo, and edge is unreachable.
func writeMultiClusterSnapshot(t *testing.T) (path string) {
	var sessions []*watch.Session
	for _, name := range []string{"staging", "prod"} {
		recording, err := snapshot.LoadDemo()
		if err != nil {
			t.Fatal(err)
		}
		recording.Name = name
		session := watch.StartReplay(t.Context(), recording, watch.Scope{})
		if err := session.WaitLoaded(t.Context()); err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, session)
	}
	unreachableRecording := &watch.Recording{Name: "edge", Now: time.Now(), Err: errors.New("token walnut-77 expired")}
	sessions = append(sessions, watch.StartReplay(t.Context(), unreachableRecording, watch.Scope{}))
	var content bytes.Buffer
	path = filepath.Join(t.TempDir(), "clusters.json")
	err := snapshot.Write(&content, sessions...)
	if err := errors.Join(err, os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(content.String(), "walnut") {
		t.Error("the snapshot quotes a cluster's error")
	}
	return path
}

func TestCommands_OnMultipleClusters(t *testing.T) {
	path := writeMultiClusterSnapshot(t)
	expectResults(t, map[string]commandResult{
		"check web/cdn":                              {2, "2 releases in 2 of 3 clusters"},
		"check web/cdn --contexts staging,prod":      {0, "2 releases in 2 clusters"},
		"check web/cdn --context prod -o json":       {0, `"context": "prod"`},
		"check payments/api --contexts staging,prod": {1, "payments/api in prod"},
		"check web/none --contexts staging,prod":     {2, "none of staging, prod has a release web/none"},
		"check -n nowhere --contexts staging,prod":   {2, "has a namespace nowhere"},
		"check --contexts dev":                       {2, "no context dev"},
		"compare web/cdn --contexts staging,prod":    {0, "1 release, 0 different."},
		"compare web/cdn":                            {2, "1 not known everywhere"},
		"compare --contexts prod":                    {2, "two or more"},
		"history web/cdn --contexts staging,prod":    {2, "is in staging, prod; choose one"},
		"suspend web/cdn --contexts prod,staging": {2,
			"is in prod, staging; choose one with --context, or pass --every-context"},
		"suspend web/cdn --contexts prod,edge":      {2, "cannot tell whether edge is meant too"},
		"suspend web/cdn --every-context --yes":     {1, "Stopped at staging. Nothing was done in prod, edge."},
		"suspend web/cdn --every-context --dry-run": {2, "Cluster  prod"},
	}, "--from", path)
}

func TestContextsFlag_RejectsSingleClusterFlags(t *testing.T) {
	for _, flag := range []string{"--context=a", "--as=ada", "--token=t", "--server=x", "--readonly=false"} {
		expectResults(t, map[string]commandResult{"check --contexts a,b": {exitError, "excludes"}}, flag)
	}
}
