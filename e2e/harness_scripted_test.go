package e2e

import (
	"encoding/base64"
	"fmt"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"hrtop/e2e/cluster"
)

const scriptedRevisionCount = 2

var fluxUpdateOptions = metav1.UpdateOptions{FieldManager: "helm-controller"}

// scriptedRelease is a deployed release that no controller shard selects. The test writes its status and records.
type scriptedRelease struct {
	*testBed
	targetApp         cluster.App
	releases, secrets dynamic.ResourceInterface
	healthyObject     *unstructured.Unstructured
	payload           []byte
	// editCount makes each write unique, since the API server ignores a no-op update.
	editCount int
}

func newScriptedRelease(b *testBed) *scriptedRelease {
	b.t.Helper()
	app := b.deployApp(b.newApp("api"))
	b.requireNoError(b.cluster.Reconcile(b.ctx, app.Ref(), cluster.Force))
	b.waitForRelease(
		app,
		func(o cluster.FluxObject) bool {
			return o.IsReady() && o.GetLatestSnapshot().Version == scriptedRevisionCount
		},
	)
	b.requireNoError(
		b.cluster.Patch(
			b.ctx,
			app.Ref(),
			fmt.Sprintf("metadata: {finalizers: null, labels: {%s: nobody}}", cluster.ShardLabel),
		),
	)

	p := &scriptedRelease{
		testBed:   b,
		targetApp: app,
		releases:  b.cluster.GetResourceClient(cluster.HelmRelease, b.namespace),
		secrets:   b.cluster.GetResourceClient(cluster.Secret, b.namespace),
	}
	var err error
	p.healthyObject, err = p.releases.Get(b.ctx, app.Name, metav1.GetOptions{})
	b.requireNoError(err)
	p.healthyObject.SetResourceVersion("")
	p.healthyObject.SetManagedFields(nil)
	p.payload, err = b.listRecords(app)[scriptedRevisionCount-1].DecodeJSON()
	b.requireNoError(err)
	return p
}

// restoreHealthyState replaces the records and the HelmRelease with their healthy versions.
func (p *scriptedRelease) restoreHealthyState() {
	p.requireNoError(p.secrets.DeleteCollection(p.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	p.writeRecord(1, "superseded")
	p.writeRecord(scriptedRevisionCount, "deployed")
	p.recreateRelease()
}

func (p *scriptedRelease) recreateRelease() {
	p.requireNoError(p.cluster.Delete(p.ctx, p.targetApp.Ref()))
	created, err := p.releases.Create(p.ctx, p.healthyObject, metav1.CreateOptions{})
	p.requireNoError(err)
	created.Object["status"] = p.healthyObject.Object["status"]
	_, err = p.releases.UpdateStatus(p.ctx, created, fluxUpdateOptions)
	p.requireNoError(err)
}

func (p *scriptedRelease) editSpec() {
	p.editCount++
	p.requireNoError(p.cluster.Patch(p.ctx, p.targetApp.Ref(), fmt.Sprintf("spec: {interval: %dm}", 1000+p.editCount)))
}

// writeRecord creates or replaces a record.
func (p *scriptedRelease) writeRecord(revision int, status string) {
	p.editCount++
	payload, err := jsonpatch.MergePatch(
		p.payload,
		fmt.Appendf(nil, `{"version":%d,"info":{"status":%q,"description":"edit %d"}}`, revision, status, p.editCount),
	)
	p.requireNoError(err)
	secret := &unstructured.Unstructured{}
	secret.SetName(p.targetApp.RecordRef(revision).Name)
	secret.SetLabels(
		map[string]string{
			"owner":   "helm",
			"name":    p.targetApp.Name,
			"version": strconv.Itoa(revision),
			"status":  status,
		},
	)
	p.requireNoError(unstructured.SetNestedField(secret.Object, "helm.sh/release.v1", "type"))
	p.requireNoError(
		unstructured.SetNestedField(
			secret.Object,
			base64.StdEncoding.EncodeToString([]byte(encodePayload(p.t, payload))),
			"data",
			"release",
		),
	)
	_, err = p.secrets.Create(p.ctx, secret, metav1.CreateOptions{FieldManager: fluxUpdateOptions.FieldManager})
	if apierrors.IsAlreadyExists(err) {
		_, err = p.secrets.Update(p.ctx, secret, fluxUpdateOptions)
	}
	p.requireNoError(err)
}

func (p *scriptedRelease) corruptRecord(revision int) {
	p.editCount++
	p.requireNoError(
		p.cluster.Patch(
			p.ctx,
			p.targetApp.RecordRef(revision),
			fmt.Sprintf("stringData: {release: rubbish %d}", p.editCount),
		),
	)
}
