package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hrtop/e2e/cluster"
)

func TestTestBed_SimulatesPodLifecycleAndLogs(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	apps := b.newSync("apps")
	app := b.newApp("api")
	apps.Wait = true
	app.Values = cluster.Values{
		Deploy:   true,
		Tag:      "slow",
		Replicas: 1,
		InitTag:  "1.0.0",
		Hook:     "pre-install",
		HookTag:  "1.4.0",
	}
	sha := b.pushApps(apps, app)
	b.requireNoError(b.cluster.ApplySync(b.ctx, apps))
	b.waitForObject(apps.Ref(), cluster.IsAppliedAt(sha))
	if release := b.getRelease(
		app,
	); !release.IsReady() ||
		release.Labels["kustomize.toolkit.fluxcd.io/name"] != apps.Name {
		t.Fatalf("labels %v, %s", release.Labels, release)
	}
	pod := b.waitForPods(app, cluster.IsPodReady)[0]

	assertLog := func(expected string, options corev1.PodLogOptions) {
		t.Helper()
		if actual, err := b.requestPodLog(pod, options).DoRaw(b.ctx); err != nil || string(actual) != expected {
			t.Errorf("expected the log %q, got %q, %v", expected, actual, err)
		}
	}
	b.cluster.AppendLog(cluster.LogSelector{Namespace: b.namespace, Container: "main"}, "one", "two")
	b.cluster.AppendLog(cluster.LogSelector{Namespace: b.namespace, Previous: true}, "last words")
	assertLog("main: starting registry.example.com/api:slow\none\ntwo\n", corev1.PodLogOptions{Container: "main"})
	assertLog("one\nt", corev1.PodLogOptions{Container: "main", TailLines: new(int64(2)), LimitBytes: new(int64(5))})
	assertLog("setup: done\n", corev1.PodLogOptions{Container: "setup", TailLines: new(int64(1))})
	if err := b.requestPodLog(
		pod,
		corev1.PodLogOptions{Container: "main", Previous: true},
	).Do(
		b.ctx,
	).Error(); err == nil ||
		!strings.Contains(err.Error(), "previous terminated container") {
		t.Errorf("expected no previous log, got %v", err)
	}

	stream, err := b.requestPodLog(
		pod,
		corev1.PodLogOptions{Container: "main", Follow: true, TailLines: new(int64(1))},
	).Stream(
		b.ctx,
	)
	b.requireNoError(err)
	defer func() { b.requireNoError(stream.Close()) }()
	logScanner := bufio.NewScanner(stream)
	b.cluster.AppendLog(cluster.LogSelector{Namespace: b.namespace}, "three")
	for _, expected := range []string{"two", "three"} {
		if !logScanner.Scan() || logScanner.Text() != expected {
			t.Fatalf("expected to follow %q, got %q, %v", expected, logScanner.Text(), logScanner.Err())
		}
	}

	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Crash)
	if logScanner.Scan() {
		t.Errorf("the log outlived its container with %q", logScanner.Text())
	}
	crashedStatus := b.waitForPods(app, cluster.HasWaitingReason("CrashLoopBackOff"))[0].Status.ContainerStatuses[0]
	if crashedStatus.RestartCount == 0 || crashedStatus.LastTerminationState.Terminated.ExitCode != 1 {
		t.Errorf("got %+v", crashedStatus)
	}
	assertLog("last words\n", corev1.PodLogOptions{Container: "main", Previous: true, TailLines: new(int64(1))})
	b.requireNoError(b.cluster.WaitForAvailable(b.ctx, app.ObjectRef(cluster.Deployment), false))
	b.waitUntil(func() error {
		events, err := b.cluster.List[corev1.Event](b.ctx, cluster.Event, b.namespace, "")
		if err == nil &&
			!slices.ContainsFunc(
				events,
				func(e corev1.Event) bool { return e.InvolvedObject.UID == pod.UID && e.Reason == "BackOff" },
			) {
			err = fmt.Errorf("%s has no BackOff event", pod.Name)
		}
		return err
	})

	b.cluster.SetNamespaceBehaviour(b.namespace, cluster.Run)
	b.waitForPods(app, cluster.IsPodReady)
}

func TestTestBed_NestsKustomizationsAndRejectsFetches(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	root := b.newSync("root")
	apps := b.newSync("apps")
	app := b.newApp("api")
	apps.DependsOn = []cluster.Ref{root.Ref()}
	apps.Prune = true
	app.Values.Deploy, app.Values.Tag = true, "1.0.0"
	manifest, err := apps.RenderManifest()
	b.requireNoError(err)
	b.pushFiles(root.Repo, cluster.Files{root.FilePath(apps.Name): manifest})
	b.pushApps(apps, app, b.newApp("web"))
	b.requireNoError(b.cluster.ApplySync(b.ctx, root))
	b.waitForRelease(app, cluster.FluxObject.IsReady)
	pod := b.waitForPods(app, cluster.IsPodReady)[0]

	sha := b.pushFiles(apps.Repo, cluster.Files{apps.FilePath(app.Name): "kind: [broken"})
	b.requireNoError(b.cluster.FetchRepo(b.ctx, apps.Repo))
	b.waitForObject(apps.Ref(), cluster.HasFailedAt(sha))

	restore := b.cluster.RejectFetches(apps.Repo, http.StatusUnauthorized)
	b.requireNoError(b.cluster.FetchRepo(b.ctx, apps.Repo))
	b.waitForObject(apps.Repo.Ref(), cluster.HasReason("Ready", "GitOperationFailed"))
	restore()

	sha, err = b.cluster.PushRemoval(b.ctx, apps.Repo, apps.FilePath(app.Name))
	b.requireNoError(err)
	b.requireNoError(b.cluster.FetchRepo(b.ctx, apps.Repo))
	b.waitForObject(apps.Ref(), cluster.IsAppliedAt(sha))
	b.requireNoError(b.cluster.WaitUntilDeleted(b.ctx, cluster.Pod.Ref(b.namespace, pod.Name)))
}
