package clusterset_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
)

func TestOpen_MatchesContexts(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	options := newOptions(t, server, server, server)

	options.Contexts = []string{"c", "a"}
	if names := openSet(t, options).ListNames(); !slices.Equal(names, []string{"c", "a"}) {
		t.Errorf("names = %q, expected the order of Contexts", names)
	}
	options.Contexts = []string{"a", "absent"}
	_, err := clusterset.Open(t.Context(), options)
	expectError(t, err, "has no context absent")

	options.DefaultContexts, options.Contexts = options.Contexts, nil
	if names := openSet(t, options).ListNames(); !slices.Equal(names, []string{"a"}) {
		t.Errorf("names = %q, expected the unmatched default to be ignored", names)
	}
	options.Kube.Overrides.CurrentContext = "b"
	if names := openSet(t, options).ListNames(); !slices.Equal(names, []string{"b"}) {
		t.Errorf("names = %q, expected --context to override DefaultContexts", names)
	}
	options.Contexts = []string{"a", "c"}
	_, err = clusterset.Open(t.Context(), options)
	expectError(t, err, "excludes --context")
}

func TestOpen_CancelsBlockedRead(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	requireNoError(t, err)
	defer func() { _ = errors.Join(writer.Close(), reader.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		// This exceeds the pipe's buffer, so the read has started when Write returns.
		_, _ = writer.Write(bytes.Repeat([]byte("\n"), 2<<20))
		cancel()
	}()
	_, err = clusterset.Open(ctx, clusterset.Options{Paths: []string{"-"}, Stdin: reader})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, expected %v", err, context.Canceled)
	}
}

func TestWriteSnapshot_RoundTripsUnreachableCluster(t *testing.T) {
	t.Parallel()
	set, _ := resolveQuery(t, newOptions(t, kubetest.Start(t, fixtureName), nil), clusterset.Query{})
	var content bytes.Buffer
	requireNoError(t, set.WriteSnapshot(&content))
	path := filepath.Join(t.TempDir(), "snapshot.json")
	requireNoError(t, os.WriteFile(path, content.Bytes(), 0o600))

	replayedSet, ids := resolveQuery(t, clusterset.Options{Paths: []string{path}}, clusterset.Query{})
	if len(ids) != 1 || ids[0].Context != "a" {
		t.Errorf("ids = %+v, expected one in context a", ids)
	}
	recordedConnection := replayedSet.FindCluster("a").DescribeConnection()
	if recordedConnection.Origin != clusterset.OriginFile || !slices.Equal(recordedConnection.Paths, []string{path}) {
		t.Errorf("connection of a = %+v, expected the file", recordedConnection)
	}
	failedCluster := replayedSet.FindCluster("b")
	if failedCluster.Err() == nil || failedCluster.DescribeConnection().Origin != clusterset.OriginUnreachable {
		t.Errorf("cluster b has error %v and connection %+v, expected unreachable",
			failedCluster.Err(), failedCluster.DescribeConnection())
	}
}
