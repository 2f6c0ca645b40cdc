package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ShardLabel excludes a HelmRelease from the cluster's main helm-controller.
const ShardLabel = "sharding.fluxcd.io/key"

// SourceControllerPod represents the source-controller process. A port-forward to it reaches the artifact server.
var SourceControllerPod = Pod.Ref(FluxNamespace, "source-controller-0")

// storagePort is source-controller's artifact port in Flux's manifests.
const storagePort = 9090

func (c *Cluster) installFlux(ctx context.Context) error {
	files, err := c.Tools.listCRDFiles()
	if err != nil {
		return err
	}
	if c.Flux22 {
		files = c.substituteFlux22CRD(files)
	}
	for _, file := range files {
		crd, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := c.Apply(ctx, string(crd)); err != nil {
			return err
		}
	}
	if c.Flux22 {
		if err := c.serveBetaHelmCharts(ctx); err != nil {
			return err
		}
	}
	for _, kind := range FluxKinds {
		if err := c.waitForKind(ctx, kind); err != nil {
			return err
		}
	}
	return c.CreateNamespace(ctx, FluxNamespace)
}

func (c *Cluster) waitForKind(ctx context.Context, kind Kind) error {
	return WaitUntil(ctx, func() error {
		_, err := c.List[Object](ctx, kind, "", "")
		return err
	})
}

func (c *Cluster) startControllers(ctx context.Context) error {
	ports, err := allocatePorts(1)
	if err != nil {
		return err
	}
	if err := os.Mkdir(c.joinPath("artifacts"), 0o700); err != nil {
		return err
	}
	if c.SourceController, err = c.spawnProcess("source-controller",
		"--metrics-addr=0",
		"--health-addr=0",
		"--concurrent=8",
		"--requeue-dependency=1s",
		"--storage-path="+c.joinPath("artifacts"),
		"--storage-addr="+loopbackHost+":"+ports[0],
		"--storage-adv-addr="+loopbackHost+":"+ports[0],
	); err != nil {
		return err
	}
	if err := c.createSourceControllerPod(ctx, loopbackHost+":"+ports[0]); err != nil {
		return err
	}
	c.HelmController, err = c.startHelmController(ctx, "")
	return err
}

// createSourceControllerPod creates source-controller's pod and Service, and forwards the pod's port to address. The
// pod has no Deployment, so that it also exists without kube-controller-manager.
func (c *Cluster) createSourceControllerPod(ctx context.Context, address string) error {
	if err := c.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: %[1]s, name: default}
---
apiVersion: v1
kind: Pod
metadata: {namespace: %[1]s, name: %[2]s, labels: {app: source-controller}}
spec: {containers: [{name: manager, image: fluxcd/source-controller, ports: [{name: http, containerPort: %d}]}]}
---
apiVersion: v1
kind: Service
metadata: {namespace: %[1]s, name: source-controller, labels: {app.kubernetes.io/component: source-controller}}
spec: {selector: {app: source-controller}, ports: [{name: http, port: 80, targetPort: http}]}`,
		FluxNamespace, SourceControllerPod.Name, storagePort)); err != nil || c.kubelet == nil {
		return err
	}
	c.kubelet.forwarder.Store(&storageForwarder{address: address, transforms: map[string]func([]byte) []byte{}})
	_, err := c.WaitForPods(ctx, SourceControllerPod, IsPodReady)
	return err
}

func (c *Cluster) startKustomizeController() (err error) {
	c.KustomizeController, err = c.spawnProcess("kustomize-controller",
		"--metrics-addr=0",
		"--health-addr=0",
		// Each hanging health check occupies a worker.
		"--concurrent=64",
		"--requeue-dependency=1s",
		"--no-remote-bases",
		"--watch-label-selector="+buildShardSelector(""),
	)
	return err
}

// StartShard starts an additional helm-controller for the HelmReleases whose ShardLabel is shard. Killing the process
// affects no other shard.
func (c *Cluster) StartShard(ctx context.Context, shard string, flags ...string) (*Process, error) {
	return c.startHelmController(ctx, shard, flags...)
}

func buildShardSelector(shard string) string {
	if shard == "" {
		return "!" + ShardLabel
	}
	return ShardLabel + "=" + shard
}

// ControllerRef returns the reference to a shard's helm-controller Deployment. The shard "" is the main controller.
func ControllerRef(shard string) Ref {
	return Deployment.Ref(FluxNamespace, strings.TrimSuffix("helm-controller-"+shard, "-"))
}

// LeaseRef returns the reference to a shard's leader election Lease. Leader election is disabled outside a pod, so
// tests write the Lease.
func LeaseRef(shard string) Ref {
	sum := sha256.Sum256([]byte(buildShardSelector(shard)))
	return Lease.Ref(FluxNamespace, fmt.Sprintf("helm-controller-leader-election-%x", sum[:4]))
}

// WriteLease writes a shard's Lease with the given acquireTime and renewTime.
func (c *Cluster) WriteLease(ctx context.Context, shard string, acquireTime, renewTime time.Time) error {
	return c.Apply(ctx, fmt.Sprintf(`
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: %s, name: %s, labels: %s}
spec: {holderIdentity: helm-controller-1, leaseDurationSeconds: 35, acquireTime: %q, renewTime: %q}`,
		FluxNamespace, LeaseRef(shard).Name, toInlineJSON(buildShardLabels(shard)),
		acquireTime.UTC().Format(metav1.RFC3339Micro), renewTime.UTC().Format(metav1.RFC3339Micro)))
}

func buildShardLabels(shard string) map[string]string {
	labels := map[string]string{"app.kubernetes.io/component": "helm-controller"}
	if shard != "" {
		labels[ShardLabel] = shard
	}
	return labels
}

// startHelmController starts the process, and creates a Deployment with the same version and flags.
func (c *Cluster) startHelmController(ctx context.Context, shard string, flags ...string) (*Process, error) {
	program, version := "helm-controller", "v1.7.3"
	if c.Flux22 {
		program, version = flux22Controller, "v0.37.2"
	}
	flags = append([]string{
		"--metrics-addr=0",
		"--health-addr=0",
		// Each hanging action occupies a worker.
		"--concurrent=128",
		"--requeue-dependency=2s",
		"--log-encoding=json",
		"--watch-label-selector=" + buildShardSelector(shard),
	}, flags...)
	if err := c.Apply(ctx, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %s, name: %[2]s, labels: %s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: manager, image: "fluxcd/helm-controller:%[4]s", args: %s}]}`,
		FluxNamespace, ControllerRef(shard).Name, toInlineJSON(buildShardLabels(shard)), version,
		toInlineJSON(flags))); err != nil {
		return nil, err
	}
	controller, err := c.spawnProcess(program, flags...)
	if err != nil || c.ControllerManager == nil || c.kubelet == nil {
		return controller, err
	}
	// hrtop reports the controller as down until its pod is ready.
	return controller, c.WaitForAvailable(ctx, ControllerRef(shard), true)
}
