package e2e

import (
	corev1 "k8s.io/api/core/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"hrtop/e2e/cluster"
)

// newSync returns a Kustomization in the test namespace, whose path in the namespace's repository is name.
func (b *testBed) newSync(name string) cluster.Sync {
	return cluster.Sync{
		Namespace: b.namespace,
		Name:      name,
		Path:      name,
		Repo:      cluster.Repo{Namespace: b.namespace, Name: "fleet"},
	}
}

func (b *testBed) pushApps(s cluster.Sync, apps ...cluster.App) (sha string) {
	b.t.Helper()
	sha, err := b.cluster.PushApps(b.ctx, s, apps...)
	b.requireNoError(err)
	return sha
}

func (b *testBed) pushFiles(repo cluster.Repo, files cluster.Files) (sha string) {
	b.t.Helper()
	sha, err := b.cluster.PushFiles(b.ctx, repo, files)
	b.requireNoError(err)
	return sha
}

func (b *testBed) waitForObject(ref cluster.Ref, predicate func(cluster.FluxObject) bool) cluster.FluxObject {
	b.t.Helper()
	object, err := b.cluster.WaitForObject(b.ctx, ref, predicate)
	b.requireNoError(err)
	return object
}

// waitForPods returns the pods of app's Deployment once all satisfy the predicate.
func (b *testBed) waitForPods(app cluster.App, predicate func(corev1.Pod) bool) []corev1.Pod {
	b.t.Helper()
	pods, err := b.cluster.WaitForPods(b.ctx, app.ObjectRef(cluster.Deployment), predicate)
	b.requireNoError(err)
	return pods
}

func (b *testBed) requestPodLog(pod corev1.Pod, options corev1.PodLogOptions) *rest.Request {
	b.t.Helper()
	client, err := coreclient.NewForConfig(&rest.Config{
		Host: b.cluster.Server, BearerToken: b.cluster.Admin.Token, CAData: b.cluster.Certificate.Cert,
	})
	b.requireNoError(err)
	return client.Pods(pod.Namespace).GetLogs(pod.Name, &options)
}
