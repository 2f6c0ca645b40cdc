package e2e

import (
	"context"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"hrtop/e2e/cluster"
	"hrtop/e2e/proxy"
)

// These tests do not run hrtop, so a failure indicates a defect in the test bed.

func TestTestBed_IncidentsRecoverManually(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	reconcile := func(b *testBed, app cluster.App) { b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref())) }
	reset := func(b *testBed, app cluster.App) {
		b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref(), cluster.Reset))
	}
	reconcileSource := func(b *testBed, app cluster.App) {
		b.requireNoError(b.cluster.Reconcile(b.ctx, app.SourceRef()))
	}
	unlock := func(b *testBed, app cluster.App) {
		records := b.listRecords(app)
		newest := app.RecordRef(records[len(records)-1].Revision())
		b.requireNoError(b.cluster.PatchPayload(b.ctx, newest, "info: {status: failed}"))
		b.requireNoError(b.cluster.Patch(b.ctx, newest, "metadata: {labels: {status: failed}}"))
		b.requireNoError(b.cluster.Resume(b.ctx, app.Ref()))
		reset(b, app)
	}

	for name, remedy := range map[string]func(*testBed, cluster.App){
		"locked":            unlock,
		"storage-missing":   reconcile,
		"uninstalled":       unlock,
		"uninstall-stuck":   unlock,
		"retries-exhausted": reset,
		"git-push":          reconcileSource,
		"bucket-push":       reconcileSource,
		"oci-push":          reconcileSource,
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			app := b.stageIncident(name)
			remedy(b, app)
			b.waitUntilRecovered(app)
		})
	}
}

func TestTestBed_StallPersistsAfterReconcile(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	app := b.stageIncident("retries-exhausted")
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref()))
	b.waitForRelease(app, cluster.FluxObject.IsStalled)
}

func TestTestBed_RecoversAfterRestarts(t *testing.T) {
	skipIfShort(t)
	b := newPrivateTestBed(t, cluster.Options{})
	app := b.deployApp(b.newApp("api"))
	b.requireNoError(b.cluster.RestartAPIServer(b.ctx))
	b.requireNoError(b.cluster.HelmController.Restart())
	app.Version = "1.1.0"
	b.waitUntilRecovered(b.deployApp(app))
}

func TestTestBed_EnforcesUserRules(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	_, err := b.newConfigMapClient(cluster.Access{User: b.newUser(cluster.ReadFlux)}).List(b.ctx, metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("expected forbidden, got %v", err)
	}
}

func TestTCPProxy_InjectsFaults(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	p := b.startTCPProxy()
	client := b.newConfigMapClient(cluster.Access{Server: p.URL()})
	list := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(b.ctx, timeout)
		defer cancel()
		_, err := client.List(ctx, metav1.ListOptions{})
		return err
	}
	for name, fault := range map[string]func(){
		"silence": p.PauseTraffic,
		"cut":     p.DisconnectClients,
		"delay":   func() { p.SetDelay(time.Second) },
	} {
		b.waitUntil(func() error { return list(time.Minute) })
		fault()
		if list(time.Second) == nil {
			t.Errorf("a request got through the %s", name)
		}
		p.SetDelay(0)
		p.Restore()
	}
}

func TestHTTPProxy_InjectsFaults(t *testing.T) {
	skipIfShort(t)
	b := newTestBed(t)
	app := b.deployApp(b.newApp("api"))
	p := b.startHTTPProxy()
	client := b.newConfigMapClient(cluster.Access{Server: p.URL()})
	writeMessage := func(msg string) error {
		_, err := client.Patch(
			b.ctx,
			app.Name,
			types.MergePatchType,
			[]byte(`{"data":{"msg":"`+msg+`"}}`),
			metav1.PatchOptions{},
		)
		return err
	}
	getLiveMessage := func() string {
		return b.getObject[cluster.ConfigMapObject](app.ObjectRef(cluster.ConfigMap)).Data["msg"]
	}

	p.SetHook(proxy.ApplyIf(proxy.MatchNth(2, proxy.IsWrite), proxy.RespondWithStatus(http.StatusConflict)))
	b.requireNoError(writeMessage("first"))
	if err := writeMessage("refused"); !apierrors.IsConflict(err) {
		t.Errorf("expected a conflict, got %v", err)
	}

	p.SetHook(proxy.DropResponse)
	if err := writeMessage("lost"); err == nil || getLiveMessage() != "lost" {
		t.Errorf("expected an error and an effect, got %v and %q", err, getLiveMessage())
	}

	gate := proxy.NewGate()
	p.SetHook(gate.BlockRequest)
	written := make(chan error)
	go func() { written <- writeMessage("held") }()
	<-gate.Reached
	if getLiveMessage() == "held" {
		t.Error("the write passed a closed gate")
	}
	gate.Open()
	b.requireNoError(<-written)

	if writes := p.ListRequests(proxy.MatchAll(proxy.IsWrite, proxy.MatchResource("configmaps"))); len(writes) != 4 {
		t.Errorf("expected 4 writes, got %v", writes)
	}
}

func (b *testBed) newConfigMapClient(access cluster.Access) dynamic.ResourceInterface {
	b.t.Helper()
	kubeconfig := filepath.Join(b.t.TempDir(), "kubeconfig")
	b.requireNoError(b.cluster.WriteKubeconfig(kubeconfig, access))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	b.requireNoError(err)
	client, err := dynamic.NewForConfig(config)
	b.requireNoError(err)
	return client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(b.namespace)
}
