package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

const (
	// gracePeriodDelay exceeds hrtop's two-second grace period, so that the recorded timestamps are old enough for a
	// finding.
	gracePeriodDelay = 4 * time.Second
	// controllerResponseTimeout is hrtop's timeout for a controller response. The timeout starts no earlier than the
	// HelmRelease's creationTimestamp, which cannot be backdated.
	controllerResponseTimeout = 20 * time.Second
)

var (
	namespaceKind  = cluster.Kind{Version: "v1", Name: "Namespace"}
	autoscalerKind = cluster.Kind{Group: "autoscaling", Version: "v2", Name: "HorizontalPodAutoscaler"}

	fixtureKinds = slices.Concat(recordedKinds, []cluster.Kind{
		autoscalerKind, cluster.Lease, cluster.StatefulSet, cluster.Claim, cluster.Pod,
	})
	controllerKinds = []cluster.Kind{cluster.Deployment, cluster.Lease}
)

// fixtureIncident is the expected result of a fixture. kube/kubetest reads it.
type fixtureIncident struct {
	Namespace      string `json:"namespace"`
	Release        string `json:"release"`
	Code           string `json:"code"`
	WithoutSecrets bool   `json:"withoutSecrets,omitempty"`
}

// recordFixtures stages each incident in a namespace named after it, and writes dir/NAME.json. Each incident is
// recorded immediately after its grace period, so that its ages do not depend on the other incidents.
func recordFixtures(ctx context.Context, c *cluster.Cluster, incidents []incident.Incident, dir string) error {
	namespacedIncidents := make([]incident.Incident, len(incidents))
	for n, i := range incidents {
		namespacedIncidents[n] = i.WithRelease(i.Name, i.Release)
	}
	var (
		waitGroup   sync.WaitGroup
		failures    = make([]error, len(namespacedIncidents))
		stagedCount int
	)
	log.Printf("Staging %d incidents…", len(namespacedIncidents))
	err := incident.StageConcurrently(ctx, c, namespacedIncidents, func(i incident.Incident) {
		n := stagedCount
		stagedCount++
		waitGroup.Go(func() {
			if err := recordFixture(ctx, c, i, filepath.Join(dir, i.Name+".json")); err != nil {
				failures[n] = fmt.Errorf("record %s: %w", i.Name, err)
				return
			}
			log.Printf("%3d/%d  %s", n+1, len(namespacedIncidents), i.Name)
		})
	})
	waitGroup.Wait()
	return errors.Join(err, errors.Join(failures...))
}

func recordFixture(ctx context.Context, c *cluster.Cluster, i incident.Incident, path string) error {
	delay := gracePeriodDelay
	if i.Code == "unattended" {
		delay += controllerResponseTimeout
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
	}
	if i.Code == "action-failed" {
		// A queued reconcile may be retrying.
		hasFailed := func(o cluster.FluxObject) bool { return o.GetCondition("Ready").Status == "False" }
		if _, err := c.WaitForObject(ctx, cluster.HelmRelease.Ref(i.Namespace, i.Release), hasFailed); err != nil {
			return err
		}
	}
	namespaces, err := c.List[cluster.Object](ctx, namespaceKind, "", "")
	if err != nil {
		return err
	}
	var objects []recordedObject
	for _, namespace := range namespaces {
		if findIncidentName(namespace.Name) != i.Name {
			continue
		}
		found, err := collectObjects(ctx, c, fixtureKinds, namespace.Name)
		if err != nil {
			return err
		}
		objects = append(objects, found...)
	}
	objects = slices.DeleteFunc(objects, func(o recordedObject) bool {
		return o.Kind == cluster.Event.Name && o.Type != "Warning"
	})

	controllers, err := collectObjects(ctx, c, controllerKinds, cluster.FluxNamespace)
	if err != nil {
		return err
	}
	expected := &fixtureIncident{
		Namespace: i.Namespace, Release: i.Release, Code: i.Code, WithoutSecrets: i.WithoutSecrets,
	}
	return writeList(c, path, time.Now(), expected, slices.Concat(objects, filterByShard(controllers, objects)))
}

// findIncidentName returns the name of the incident that namespace belongs to, or "". The longest matching name is
// used, because "locked" is a prefix of "locked-by-helm".
func findIncidentName(namespace string) (name string) {
	for _, i := range incident.ListAll() {
		if strings.HasPrefix(namespace+"-", i.Name+"-") && len(i.Name) > len(name) {
			name = i.Name
		}
	}
	return name
}

// filterByShard keeps the unsharded controllers, and those whose shard label matches one of objects.
func filterByShard(controllers, objects []recordedObject) []recordedObject {
	return slices.DeleteFunc(controllers, func(controller recordedObject) bool {
		shard := controller.Metadata.Labels[cluster.ShardLabel]
		return shard != "" &&
			!slices.ContainsFunc(objects, func(o recordedObject) bool {
				return o.Metadata.Labels[cluster.ShardLabel] == shard
			})
	})
}
