package kubetest_test

import (
	"encoding/json"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/kube/kubetest"
	"hrtop/model"
)

const helmV2 = "helm.toolkit.fluxcd.io/v2"

func TestServer_EnforcesPreconditions(t *testing.T) {
	server := kubetest.Start(t, "suspended")
	client := server.NewClient()
	ref := server.GetReleaseRef()
	storedObject := server.Get(ref)
	for _, stalePrecondition := range [][2]string{
		{"another", storedObject.GetResourceVersion()}, {string(storedObject.GetUID()), "1"},
	} {
		const format = `{"metadata":{"uid":%q,"resourceVersion":%q},"spec":{"suspend":null}}`
		patch := json.RawMessage(fmt.Sprintf(format, stalePrecondition[0], stalePrecondition[1]))
		if _, err := client.Patch(t.Context(), helmV2, ref, patch); !apierrors.IsConflict(err) {
			t.Errorf("a patch of %v: %v", stalePrecondition, err)
		}
		err := client.Delete(
			t.Context(), helmV2, ref, stalePrecondition[0], stalePrecondition[1], metav1.DeletePropagationBackground,
		)
		if !apierrors.IsConflict(err) {
			t.Errorf("a deletion of %v: %v", stalePrecondition, err)
		}
	}
	if writes := server.Writes(); len(writes) > 0 {
		t.Errorf("accepted %v", writes)
	}
}

func TestPatch_IncrementsGenerationOnlyForSpec(t *testing.T) {
	server := kubetest.Start(t, "suspended")
	increments := map[string]int64{
		"spec: {interval: 3m}":       1,
		"status: {failures: 9}":      0,
		"metadata: {labels: {a: b}}": 0,
	}
	for patch, expected := range increments {
		before := server.Get(server.GetReleaseRef())
		server.Patch("test", server.GetReleaseRef(), patch)
		after := server.Get(server.GetReleaseRef())
		increment := after.GetGeneration() - before.GetGeneration()
		if increment != expected || after.GetResourceVersion() == before.GetResourceVersion() {
			t.Errorf("%s: generation increased by %d at version %s", patch, increment, after.GetResourceVersion())
		}
	}
}

func TestList_AppliesSelectorsAndWatchCache(t *testing.T) {
	server := kubetest.Start(t, "suspended")
	client := server.NewClient()
	assertCount := func(options metav1.ListOptions, expected int) {
		t.Helper()
		items, err := client.List(t.Context(), "v1", model.WatchKey{Kind: "Pod"}, options)
		if err != nil || len(items) != expected {
			t.Errorf("%+v: got %d, expected %d: %v", options, len(items), expected, err)
		}
	}
	server.Put("test", "{apiVersion: v1, kind: Pod, metadata: {name: old, labels: {app: a}}}")
	resume := server.PauseWatchCache()
	server.Put("test", "{apiVersion: v1, kind: Pod, metadata: {name: new}}")
	assertCount(metav1.ListOptions{}, 2)
	assertCount(metav1.ListOptions{LabelSelector: "app=a"}, 1)
	assertCount(metav1.ListOptions{FieldSelector: "metadata.name=new"}, 1)
	assertCount(metav1.ListOptions{ResourceVersion: "0"}, 1)
	resume()
	assertCount(metav1.ListOptions{ResourceVersion: "0"}, 2)
}
