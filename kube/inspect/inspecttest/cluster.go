// Package inspecttest holds objects in memory for tests of code that inspects releases.
package inspecttest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"strconv"
	"sync"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"hrtop/kube"
	"hrtop/model"
)

// App is the key of the test release. Every object is in its namespace.
var App = model.Key{Namespace: "shop", Name: "app"}

// Cluster is a kube.API that supports only Get and List, like a recording.
type Cluster struct {
	kube.RecordedAPI
	t         testing.TB
	mu        sync.Mutex
	objects   map[model.Ref]object
	readCount int
}

type object struct {
	raw    jsontext.Value
	labels labels.Set
	err    error
}

// New returns a Cluster with objects, which are YAML documents.
func New(t testing.TB, objects ...string) *Cluster {
	c := &Cluster{t: t, objects: map[model.Ref]object{}}
	for _, source := range objects {
		c.Put(source)
	}
	return c
}

// Put adds or replaces an object, and returns it as JSON.
func (c *Cluster) Put(source string) jsontext.Value {
	c.t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(source))
	c.requireNoError(err)
	var metadata metav1.PartialObjectMetadata
	c.requireNoError(json.Unmarshal(raw, &metadata))
	c.setObject(metadata.Kind, metadata.Name, object{raw: raw, labels: metadata.Labels})
	return raw
}

// FailReads makes Get return err for an object.
func (c *Cluster) FailReads(kind, name string, err error) { c.setObject(kind, name, object{err: err}) }

func (c *Cluster) setObject(kind, name string, o object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[model.Ref{Kind: kind, Namespace: App.Namespace, Name: name}] = o
}

// PutSecret adds a Secret whose data maps key to value.
func (c *Cluster) PutSecret(name, key, value string) {
	const format = `{kind: Secret, apiVersion: v1, metadata: {name: %s}, data: {%s: %q}}`
	c.Put(fmt.Sprintf(format, name, key, base64.StdEncoding.EncodeToString([]byte(value))))
}

// PutRecord stores a revision of App with values, as YAML, and returns its record.
func (c *Cluster) PutRecord(revision int, status model.Status, values string, stored release.Release) model.Record {
	c.t.Helper()
	c.requireNoError(yaml.Unmarshal([]byte(values), &stored.Config))
	if stored.Info == nil {
		stored.Info = &release.Info{Description: "Upgrade complete"}
	}
	stored.Name, stored.Namespace = App.Name, App.Namespace
	stored.Version = revision
	stored.Info.Status = release.Status(status)
	stored.Chart = &chart.Chart{
		Metadata: &chart.Metadata{Name: "web", Version: "1.0." + strconv.Itoa(revision)},
		Values:   map[string]any{"replicas": 1, "port": 8080},
	}
	raw, err := json.Marshal(stored)
	c.requireNoError(err)
	rec := model.Record{
		Storage:  App,
		Secret:   fmt.Sprintf("sh.helm.release.v1.app.v%d", revision),
		Revision: revision,
		Label:    status,
		Creator:  model.WriterFlux,
	}
	c.PutSecret(rec.Secret, "release", base64.StdEncoding.EncodeToString(raw))
	return rec
}

// PutRelease stores App's HelmRelease with the spec and status in body, as YAML, and returns the release.
func (c *Cluster) PutRelease(body string, records ...model.Record) *model.Release {
	c.t.Helper()
	const header = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n" +
		"metadata:\n  name: app\n  namespace: shop\n"
	raw := c.Put(header + body)
	hr := &model.HelmRelease{}
	c.requireNoError(json.Unmarshal(raw, hr))
	return &model.Release{
		ID:          model.ID{Key: App},
		HelmRelease: hr,
		Storage:     App,
		Records:     records,
		Visibility:  model.Visibility{State: model.Listed},
	}
}

// CountReads returns the number of calls of Get.
func (c *Cluster) CountReads() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.readCount
}

// Get implements kube.Reader.
func (c *Cluster) Get(_ context.Context, _ string, ref model.Ref) (jsontext.Value, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readCount++
	entry, ok := c.objects[ref]
	if !ok {
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: ref.Kind}, ref.Name)
	}
	return entry.raw, entry.err
}

// List implements kube.Reader. It ignores field selectors.
func (c *Cluster) List(
	_ context.Context,
	_ string,
	watchKey model.WatchKey,
	options metav1.ListOptions,
) ([]jsontext.Value, error) {
	selector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var items []jsontext.Value
	for ref, entry := range c.objects {
		if watchKey.Contains(ref) && entry.err == nil && selector.Matches(entry.labels) {
			items = append(items, entry.raw)
		}
	}
	return items, nil
}

func (c *Cluster) requireNoError(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
