package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
	"hrtop/e2e/proxy"
)

// testBed is one test's namespace. Its methods fail the test on any error.
type testBed struct {
	t         *testing.T
	ctx       context.Context
	cluster   *cluster.Cluster
	namespace string
}

// newTestBed calls t.Parallel and creates a namespace in sharedCluster.
func newTestBed(t *testing.T) *testBed {
	t.Helper()
	t.Parallel()
	return newTestBedInCluster(t, sharedCluster)
}

// newPrivateTestBed is newTestBed with a dedicated cluster, which takes seconds to start.
func newPrivateTestBed(t *testing.T, opts cluster.Options) *testBed {
	t.Helper()
	t.Parallel()
	c, err := cluster.Start(t.Context(), opts)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, c.Stop()) })
	return newTestBedInCluster(t, c)
}

func newTestBedInCluster(t *testing.T, c *cluster.Cluster) *testBed {
	t.Helper()
	b := &testBed{t: t, ctx: t.Context(), cluster: c, namespace: allocateNamespace(t)}
	b.requireNoError(c.CreateNamespace(b.ctx, b.namespace))
	if c == sharedCluster {
		t.Cleanup(func() { requireNoError(t, c.DeactivateNamespace(context.WithoutCancel(b.ctx), b.namespace)) })
	}
	return b
}

var namespaceCount atomic.Int64

// allocateNamespace returns a short name, so that rows fit in 80 columns. The name omits the test name, which
// waitForText could match by accident.
func allocateNamespace(t *testing.T) string {
	name := fmt.Sprintf("ns%03d", namespaceCount.Add(1))
	t.Logf("namespace %s", name)
	return name
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *testBed) requireNoError(err error) {
	b.t.Helper()
	requireNoError(b.t, err)
}

// newApp returns an undeployed app in the test namespace.
func (b *testBed) newApp(name string) cluster.App {
	return cluster.App{Namespace: b.namespace, Name: name, Values: cluster.Values{Msg: "stable"}}
}

func (b *testBed) deployApp(app cluster.App) cluster.App {
	b.t.Helper()
	b.requireNoError(b.cluster.DeployApp(b.ctx, app))
	return app
}

// stageIncident stages the named incident in the test namespace, with its default release name.
func (b *testBed) stageIncident(name string) cluster.App {
	b.t.Helper()
	i, err := incident.FindByName(name)
	b.requireNoError(err)
	app, err := i.WithRelease(b.namespace, i.Release).StageRelease(b.ctx, b.cluster)
	b.requireNoError(err)
	return app
}

func (b *testBed) getRelease(app cluster.App) cluster.FluxObject {
	b.t.Helper()
	return b.getObject[cluster.FluxObject](app.Ref())
}

func (b *testBed) getObject[T any](ref cluster.Ref) T {
	b.t.Helper()
	object, err := b.cluster.Get[T](b.ctx, ref)
	b.requireNoError(err)
	return object
}

func (b *testBed) listRecords(app cluster.App) []cluster.Record {
	b.t.Helper()
	records, err := b.cluster.ListRecords(b.ctx, app.Namespace, app.Name)
	b.requireNoError(err)
	return records
}

func (b *testBed) waitForRelease(app cluster.App, predicate func(cluster.FluxObject) bool) cluster.FluxObject {
	b.t.Helper()
	release, err := b.cluster.WaitForObject(b.ctx, app.Ref(), predicate)
	b.requireNoError(err)
	return release
}

func (b *testBed) waitUntil(check func() error) {
	b.t.Helper()
	b.requireNoError(cluster.WaitUntil(b.ctx, check))
}

// waitUntilRecovered waits until the release is Ready, status and storage agree on a deployed revision, and the
// declared message and chart version are live.
func (b *testBed) waitUntilRecovered(app cluster.App) {
	b.t.Helper()
	b.waitUntil(func() error {
		release := b.getRelease(app)
		records := b.listRecords(app)
		if !release.IsReady() || release.Spec.Suspend || len(records) == 0 {
			return fmt.Errorf(
				"%s has %d records, suspended %t, %s",
				app.Key(),
				len(records),
				release.Spec.Suspend,
				release,
			)
		}
		if newest := records[len(records)-1]; newest.Status() != "deployed" ||
			newest.Revision() != release.GetLatestSnapshot().Version {
			return fmt.Errorf("%s is %s; the status has %s", newest.Name, newest.Status(), release)
		}
		liveConfigMap, err := b.cluster.Get[cluster.ConfigMapObject](b.ctx, app.ObjectRef(cluster.ConfigMap))
		if err != nil {
			return err
		}
		version, _, _ := strings.Cut(liveConfigMap.Data["version"], "+")
		if version != app.Chart().Version || liveConfigMap.Data["msg"] != app.Values.Msg {
			return fmt.Errorf("live: %v; declared: version %s, msg %s",
				liveConfigMap.Data, app.Chart().Version, app.Values.Msg)
		}
		return nil
	})
}

// runHelm runs the Helm CLI in this namespace and returns its output.
func (b *testBed) runHelm(args ...string) string {
	b.t.Helper()
	output, err := b.cluster.RunHelm(b.ctx, append([]string{"--namespace", b.namespace}, args...)...)
	b.requireNoError(err)
	return output
}

// newUser returns a user that is granted only the given RBAC rules, in the test namespace.
func (b *testBed) newUser(rules ...cluster.Rule) cluster.User {
	b.t.Helper()
	user, err := b.cluster.NewUser()
	b.requireNoError(err)
	b.requireNoError(b.cluster.GrantRules(b.ctx, user.Name, b.namespace, rules...))
	return user
}

func (b *testBed) startTCPProxy() *proxy.TCP {
	b.t.Helper()
	p, err := proxy.NewTCP(b.cluster.Server)
	b.requireNoError(err)
	b.t.Cleanup(func() { b.requireNoError(p.Close()) })
	return p
}

func (b *testBed) startHTTPProxy() *proxy.HTTP {
	b.t.Helper()
	p, err := proxy.NewHTTP(b.cluster.Server, b.cluster.Certificate.Cert, b.cluster.Certificate.Key)
	b.requireNoError(err)
	b.t.Cleanup(func() { b.requireNoError(p.Close()) })
	return p
}
