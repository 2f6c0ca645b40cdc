package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hrtop/e2e/cluster"
)

const (
	revisionCount        = 5
	releasesPerNamespace = 20
	writerCount          = 8
)

// templateApp is deployed by the real controllers. Every other release is a copy of templateApp that no controller
// selects.
var templateApp = cluster.App{Namespace: "model-space", Name: "model-app", ChartName: "app"}

// fleet contains the template objects from which copies are created.
type fleet struct {
	releaseCount               int
	release, chart, repository string
	kustomization              json.RawMessage
	// payloadHeads contains each revision's payload without its chart and manifest.
	payloadHeads                               [revisionCount]string
	metadata                                   json.RawMessage
	tinyTail, smallTail, mediumTail, largeTail payloadTail
}

func (b *bench) deployTemplate() error {
	app := templateApp
	for revision := range revisionCount {
		app.Values.Msg = fmt.Sprint("revision ", revision+1)
		if err := b.cluster.DeployApp(b.ctx, app); err != nil {
			return err
		}
	}
	f := &b.fleet
	f.releaseCount = 1
	for target, ref := range map[*string]cluster.Ref{
		&f.release: app.Ref(), &f.chart: app.HelmChartRef(), &f.repository: app.SourceRef(),
	} {
		object, err := b.cluster.Get[json.RawMessage](b.ctx, ref)
		if err != nil {
			return err
		}
		*target = string(object)
	}
	records, err := b.cluster.ListRecords(b.ctx, app.Namespace, app.Name)
	if err != nil || len(records) != revisionCount {
		return errors.Join(err, fmt.Errorf("template release has %d records, expected %d", len(records), revisionCount))
	}
	for i, record := range records {
		if err := f.storeTemplateRecord(i, record); err != nil {
			return err
		}
	}
	for target, kib := range map[*payloadTail]int{
		&f.tinyTail: 3, &f.smallTail: 30, &f.mediumTail: 110, &f.largeTail: 367,
	} {
		if *target, err = newPayloadTail(f.metadata, kib<<10, 1); err != nil {
			return err
		}
	}
	return b.applyRootSync()
}

func (f *fleet) storeTemplateRecord(i int, record cluster.Record) error {
	raw, err := record.DecodeJSON()
	if err != nil {
		return err
	}
	var fields, chart map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(raw, &fields), json.Unmarshal(fields["chart"], &chart)); err != nil {
		return err
	}
	delete(fields, "chart")
	delete(fields, "manifest")
	start, err := json.Marshal(fields)
	f.payloadHeads[i], f.metadata = string(start), chart["metadata"]
	return err
}

func newAppCopy(i int) cluster.App {
	return cluster.App{
		Namespace: fmt.Sprintf("team-%03d", i/releasesPerNamespace), Name: fmt.Sprintf("service-%05d", i),
	}
}

// selectTail returns realistic chart sizes for the first 1,000 releases. Later releases are small, or the API server
// would need 10 GiB of memory.
func (f *fleet) selectTail(i int) payloadTail {
	switch {
	case i >= 1000:
		return f.tinyTail
	case i%20 == 19:
		return f.largeTail
	case i%20 >= 14:
		return f.mediumTail
	default:
		return f.smallTail
	}
}

func (b *bench) populateCluster(n int) error {
	firstIndex := b.fleet.releaseCount
	for i := firstIndex; i < n; i++ {
		if i == 1 || i%releasesPerNamespace == 0 {
			if err := b.addNamespace(i); err != nil {
				return err
			}
		}
	}
	b.fleet.releaseCount = n
	return forEachParallel(firstIndex, n, func(i int) error {
		return b.addRelease(newAppCopy(i), revisionCount, func(int) payloadTail { return b.fleet.selectTail(i) })
	})
}

func (b *bench) addNamespace(firstIndex int) error {
	app := newAppCopy(firstIndex)
	return errors.Join(
		b.cluster.CreateNamespace(b.ctx, app.Namespace), b.cloneObject(cluster.HelmRepository, b.fleet.repository, app),
		b.addKustomization(firstIndex),
	)
}

func forEachParallel(start, end int, run func(int) error) error {
	var group errgroup.Group
	group.SetLimit(writerCount)
	for i := start; i < end; i++ {
		group.Go(func() error { return run(i) })
	}
	return group.Wait()
}

// addRelease creates a copy of the template release with count revisions. The template's five revisions are the newest.
func (b *bench) addRelease(app cluster.App, count int, selectTail func(revision int) payloadTail) error {
	release := b.fleet.release
	for revision := 1; revision <= count; revision++ {
		templateRevision := max(1, revision-(count-revisionCount))
		revisionReplacer := strings.NewReplacer(
			fmt.Sprintf(`"version":%d}`, templateRevision), fmt.Sprintf(`"version": %d}`, revision),
		)
		if revision > count-revisionCount {
			release = revisionReplacer.Replace(release)
		}
		status := "superseded"
		if revision == count {
			status = "deployed"
		}
		secret := &unstructured.Unstructured{}
		secret.SetAPIVersion("v1")
		secret.SetKind("Secret")
		secret.SetName(app.RecordRef(revision).Name)
		secret.SetLabels(map[string]string{
			"owner": "helm", "name": app.Name, "status": status, "version": strconv.Itoa(revision),
			"modifiedAt": "1700000000",
		})
		secret.Object["type"] = "helm.sh/release.v1"
		secret.Object["data"] = map[string][]byte{
			"release": selectTail(revision).
				encodeRecord(
					[]byte(
						revisionReplacer.Replace(replaceTemplateNames(b.fleet.payloadHeads[templateRevision-1], app)),
					),
				),
		}
		_, err := b.cluster.GetResourceClient(cluster.Secret, app.Namespace).
			Create(b.ctx, secret, metav1.CreateOptions{FieldManager: "helm-controller"})
		if err != nil {
			return err
		}
	}
	return errors.Join(
		b.cloneObject(cluster.HelmChart, b.fleet.chart, app), b.cloneObject(cluster.HelmRelease, release, app),
	)
}
