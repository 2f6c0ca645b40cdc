package inspect

import (
	"slices"
	"testing"
	"time"

	"hrtop/kube/kubetest"
)

func TestVersionWatches_TrackChangesAndRelistAfterClosedWatch(t *testing.T) {
	server := kubetest.Start(t, "short-history")
	client := server.NewClient()
	ref := server.NewRef("ConfigMap", "watched")
	server.Put("kubectl", "{apiVersion: v1, kind: ConfigMap, metadata: {name: watched}}")
	watches := &New(client).versionWatches
	waitForVersion := func(description, expected string) {
		t.Helper()
		var actual []string
		for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); {
			key := collection{"v1", ref.Kind, ref.Namespace}
			actual = watches.getVersions(t.Context(), client, key, []string{ref.Name, "absent"})
			if slices.Equal(actual, []string{expected, ""}) {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
		t.Fatalf("%s: versions = %q, expected %q", description, actual, expected)
	}
	waitForVersion("initially", server.Get(ref).GetResourceVersion())
	server.Patch("kubectl", ref, "data: {a: b}")
	waitForVersion("after a patch", server.Get(ref).GetResourceVersion())
	server.CloseWatches()
	server.Patch("kubectl", ref, "data: {a: c}")
	waitForVersion("after a closed watch", server.Get(ref).GetResourceVersion())
	server.Delete(ref)
	waitForVersion("after deletion", "")
}
