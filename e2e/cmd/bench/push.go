package main

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"hrtop/e2e/cluster"
)

// fleetSync is the Kustomization that applies the template release.
var fleetSync = cluster.Sync{
	Namespace: cluster.FluxNamespace, Name: "apps", Path: "apps",
	Repo: cluster.Repo{Namespace: cluster.FluxNamespace, Name: "fleet"},
}

func (b *bench) applyTemplateFromGit() error {
	if _, err := b.cluster.PushApps(b.ctx, fleetSync, templateApp); err != nil {
		return err
	}
	if err := b.cluster.ApplySync(b.ctx, fleetSync); err != nil {
		return err
	}
	if _, err := b.cluster.WaitForObject(b.ctx, fleetSync.Ref(), cluster.FluxObject.IsReady); err != nil {
		return err
	}
	return b.cluster.WaitUntilDeployed(b.ctx, templateApp)
}

// measurePushes times the delay between a pushed change becoming Ready and the command's exit. Afterwards the template
// release is applied from Git.
func (b *bench) measurePushes() error {
	if err := b.applyTemplateFromGit(); err != nil {
		return err
	}
	app := templateApp
	for _, command := range []string{"reconcile --with-source", "wait"} {
		lags := make([]elapsedTime, 5)
		for i := range lags {
			app.Values.Msg = fmt.Sprint(command, i)
			sha, err := b.cluster.PushApps(b.ctx, fleetSync, app)
			if err == nil {
				lags[i], err = b.measureExitLag(command, sha)
			}
			if err != nil {
				return err
			}
		}
		b.targetResults.addLimit(
			"`"+command+"` after a push, from Ready to its exit, worst of five", computePercentile(lags, 1),
			elapsedTime(200*time.Millisecond),
		)
	}
	return b.cluster.KustomizeController.Kill()
}

func (b *bench) measureExitLag(command, sha string) (elapsedTime, error) {
	before, err := b.cluster.WaitForObject(b.ctx, templateApp.Ref(), cluster.FluxObject.IsReady)
	if err != nil {
		return 0, err
	}
	group, ctx := errgroup.WithContext(b.ctx)
	events, err := b.cluster.GetResourceClient(cluster.HelmRelease, templateApp.Namespace).
		Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + templateApp.Name})
	if err != nil {
		return 0, err
	}
	defer events.Stop()
	var readyTime, exitTime time.Time
	group.Go(func() error {
		for event := range events.ResultChan() {
			var release cluster.FluxObject
			object, ok := event.Object.(*unstructured.Unstructured)
			if ok && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &release) == nil &&
				release.Generation > before.Generation && release.IsReady() {
				readyTime = time.Now()
				return nil
			}
		}
		return errors.New("the watch ended before the release was Ready")
	})
	line := "hrtop " + command + " --yes " + templateApp.Key()
	if command == "wait" {
		line = "hrtop wait --revision " + sha + " " + templateApp.Key()
		group.Go(func() error {
			time.Sleep(time.Second) // Fetch only after hrtop wait has started watching.
			return b.cluster.FetchRepo(ctx, fleetSync.Repo)
		})
	}
	group.Go(func() error {
		_, err := b.timeCommand(b.cluster.Kubeconfig, line, "Ready at")
		exitTime = time.Now()
		return err
	})
	err = group.Wait()
	return elapsedTime(exitTime.Sub(readyTime)), err
}
