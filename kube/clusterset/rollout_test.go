package clusterset_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/kube/clusterset"
	"hrtop/kube/kubetest"
	"hrtop/model"
	"hrtop/model/rollout"
)

func skipChartComparison(context.Context, *model.Release) (comparison rollout.ChartComparison) {
	return comparison
}

func TestWaitForRollout_ReturnsFinalState(t *testing.T) {
	t.Parallel()
	for fixture, expected := range map[string]rollout.State{
		fixtureName: rollout.Completed, "retries-exhausted": rollout.Failed,
	} {
		cluster, release := loadRelease(t, kubetest.Start(t, fixture), clusterset.DetailFindings)
		progress, err := cluster.WaitForRollout(
			newTestContext(t), release.ID.Key, rollout.Goal{}, skipChartComparison, func(rollout.Progress) {})
		if err != nil || progress.State != expected {
			t.Errorf("%s: progress = %+v, error = %v, expected state %d", fixture, progress, err, expected)
		}
	}
}

func TestWaitForRollout_DoesNotTrustStaleCache(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	cluster, release := loadRelease(t, server, clusterset.DetailNewest)
	resumeCache := server.PauseWatchCache()
	server.Patch("flux", server.GetReleaseRef(), "spec: {values: {replicas: 3}}")
	// The cache resumes only after the wait has read the newer HelmRelease from the API server.
	path := "/apis/helm.toolkit.fluxcd.io/v2/namespaces/" + fixtureName + "/helmreleases/" + release.ID.Name
	ctx, cancel := context.WithCancel(newTestContext(t))
	defer cancel()
	go func() {
		for ctx.Err() == nil && server.CountRequests(path) == 0 {
			time.Sleep(time.Millisecond)
		}
		resumeCache()
	}()
	progress, err := cluster.WaitForRollout(ctx, release.ID.Key, rollout.Goal{}, skipChartComparison,
		func(rollout.Progress) { cancel() })
	if !errors.Is(err, context.Canceled) || progress.State != rollout.InProgress {
		t.Errorf("progress = %+v, error = %v, expected a rollout in progress", progress, err)
	}
}

func TestWaitForRollout_ReportsAbsentRelease(t *testing.T) {
	t.Parallel()
	query := clusterset.Query{Names: []string{"new"}, AllowMissing: true}
	set, ids := resolveQuery(t, newOptions(t, startEmptyServer(t)), query)
	ctx, cancel := context.WithCancel(newTestContext(t))
	goal := rollout.Goal{Commit: "0123456789abcdef"}
	progress, err := set.Clusters()[0].WaitForRollout(ctx, ids[0].Key, goal, skipChartComparison,
		func(rollout.Progress) { cancel() })
	if !errors.Is(err, context.Canceled) || !strings.Contains(progress.Message, "HelmRelease") {
		t.Errorf("progress = %+v, error = %v, expected a wait for the HelmRelease", progress, err)
	}
}

func TestListInputKustomizations_FindsParentOfValues(t *testing.T) {
	t.Parallel()
	server := kubetest.Start(t, fixtureName)
	server.Put("test", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
		metadata: {namespace: flux-system, name: values}}`)
	server.Put("test", `{apiVersion: v1, kind: ConfigMap, metadata: {name: values, labels:
		{kustomize.toolkit.fluxcd.io/name: values, kustomize.toolkit.fluxcd.io/namespace: flux-system}}}`)
	server.Patch("flux", server.GetReleaseRef(), "spec: {valuesFrom: [{kind: ConfigMap, name: values}]}")
	cluster, release := loadRelease(t, server, clusterset.DetailFindings)

	keys := cluster.ListInputKustomizations(t.Context(), release)
	if expected := []model.Key{{Namespace: "flux-system", Name: "values"}}; !slices.Equal(keys, expected) {
		t.Fatalf("keys = %v, expected %v", keys, expected)
	}
	requireNoError(t, cluster.WaitUntil(newTestContext(t), func() bool {
		return cluster.WatchKustomizations(keys)[0].Kustomization != nil
	}))
}
