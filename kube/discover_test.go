package kube_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube/kubetest"
)

func TestListDeletableKinds_SharesCacheWithDiscoverAPIs(t *testing.T) {
	server := kubetest.Start(t, "short-history")
	client := server.NewClient()
	discovered, err := client.DiscoverAPIs(t.Context())
	if err != nil || discovered.Version.GitVersion == "" || len(discovered.Resources) == 0 {
		t.Fatalf("discovery = %+v, error = %v", discovered, err)
	}
	kinds, err := client.ListDeletableKinds(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if count := server.CountRequests("/apis"); count != 1 {
		t.Errorf("%d requests for /apis, expected 1", count)
	}
	if resource := kinds[schema.GroupKind{Kind: "Namespace"}]; !resource.ClusterScoped {
		t.Errorf("resource of Namespace = %+v, expected it cluster-scoped", resource)
	}
	if resource := kinds[schema.GroupKind{Group: "batch", Kind: "Job"}]; resource.Resource != "jobs" {
		t.Errorf("resource of Job = %+v, expected jobs", resource)
	}
	if resource, ok := kinds[schema.GroupKind{Group: "authentication.k8s.io", Kind: "SelfSubjectReview"}]; ok {
		t.Errorf("%+v is listed although it supports only create", resource)
	}
}

func TestResolveResource_CachesOnlyServedKinds(t *testing.T) {
	server := kubetest.Start(t, "short-history")
	client := server.NewClient()
	for range 2 {
		if resource, err := client.ResolveResource(t.Context(), "batch/v1", "Job"); err != nil ||
			resource.Resource != "jobs" {
			t.Errorf("resource of Job = %+v, error = %v", resource, err)
		}
	}
	if _, err := client.ResolveResource(t.Context(), "batch/v1", "Absent"); !apierrors.IsNotFound(err) {
		t.Errorf("error for an unserved kind = %v, expected NotFound", err)
	}
	if count := server.CountRequests("/apis/batch/v1"); count != 2 {
		t.Errorf("%d discovery requests, expected one for Job and one for the unserved kind", count)
	}
}
