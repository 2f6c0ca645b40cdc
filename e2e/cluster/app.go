package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
)

const (
	// reconcileInterval is long enough that no periodic reconcile runs during a test.
	reconcileInterval = "12h"
	// chartDirectory is the chart's path in a Git repository or a bucket.
	chartDirectory = "chart"
)

// App is a HelmRelease of the test chart, together with its source. Only
// Namespace and Name are required.
type App struct {
	Namespace, Name string
	Source          Source
	// SourceName replaces the default name of the source object.
	SourceName string
	// ChartName defaults to Name, and Version to 1.0.0.
	ChartName, Version string
	// ChartFiles adds or replaces chart files, keyed by path.
	ChartFiles map[string]string
	Values     Values
	// Spec is YAML that is merged into the HelmRelease's spec.
	Spec   string
	Labels map[string]string
	// Shard assigns the HelmRelease to the controller from StartShard, if set.
	Shard string
}

// Ref returns the reference to the HelmRelease.
func (a App) Ref() Ref { return a.ObjectRef(HelmRelease) }

// Key returns NAMESPACE/NAME, the argument format of hrtop's commands.
func (a App) Key() string { return a.Ref().Key() }

// ObjectRef returns the reference to the app's object of kind, such as its ConfigMap.
func (a App) ObjectRef(kind Kind) Ref { return kind.Ref(a.Namespace, a.Name) }

// RecordRef returns the reference to a revision's Secret. It ignores releaseName and storageNamespace in Spec.
func (a App) RecordRef(revision int) Ref { return RecordRef(a.Namespace, a.Name, revision) }

// HelmChartRef returns the reference to the HelmChart that helm-controller creates for the app.
func (a App) HelmChartRef() Ref { return HelmChart.Ref(a.Namespace, a.Namespace+"-"+a.Name) }

// SourceRef returns the reference to the app's source.
func (a App) SourceRef() Ref {
	switch a.Source {
	case FromGit:
		return GitRepository.Ref(a.Namespace, cmp.Or(a.SourceName, a.Name))
	case FromOCIRepository:
		return OCIRepository.Ref(a.Namespace, cmp.Or(a.SourceName, a.Name))
	case FromBucket:
		return Bucket.Ref(a.Namespace, cmp.Or(a.SourceName, a.Name))
	case FromOCIHelmRepository:
		return HelmRepository.Ref(a.Namespace, cmp.Or(a.SourceName, "registry"))
	default:
		return HelmRepository.Ref(a.Namespace, cmp.Or(a.SourceName, "charts"))
	}
}

// Chart returns the chart that the app references.
func (a App) Chart() Chart {
	return Chart{Name: cmp.Or(a.ChartName, a.Name), Version: cmp.Or(a.Version, "1.0.0"), Files: a.ChartFiles}
}

// buildBucketName hashes the app's key, because an S3 bucket name is limited to 63 characters.
func (a App) buildBucketName() string {
	sum := sha256.Sum256([]byte(a.Key()))
	return fmt.Sprintf("charts-%x", sum[:4])
}

// RenderManifest returns the HelmRelease as YAML.
func (a App) RenderManifest() (string, error) {
	spec, err := mergeYAML(fmt.Sprintf("{interval: %s, timeout: 1m, values: %s, %s}",
		reconcileInterval, toInlineJSON(a.Values), a.renderChartField()), a.Spec)
	if err != nil {
		return "", fmt.Errorf("spec of %s: %w", a.Key(), err)
	}
	labels := map[string]string{}
	maps.Copy(labels, a.Labels)
	if a.Shard != "" {
		labels[ShardLabel] = a.Shard
	}
	return fmt.Sprintf(`
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: %q, name: %q, labels: %s}
spec: %s
`, a.Namespace, a.Name, toInlineJSON(labels), spec), nil
}

func (a App) renderChartField() string {
	source := fmt.Sprintf("{kind: %s, name: %q}", a.SourceRef().Kind.Name, a.SourceRef().Name)
	switch a.Source {
	case FromOCIRepository:
		return "chartRef: " + source
	case FromGit, FromBucket:
		return fmt.Sprintf("chart: {spec: {chart: ./%s, sourceRef: %s}}", chartDirectory, source)
	default:
		return fmt.Sprintf("chart: {spec: {chart: %q, version: %q, sourceRef: %s}}",
			a.Chart().Name, a.Chart().Version, source)
	}
}

// ApplyApp applies the app's namespace, source and HelmRelease. Applying a changed App triggers an upgrade.
func (c *Cluster) ApplyApp(ctx context.Context, app App) error {
	manifest, err := c.prepareApp(ctx, app)
	if err != nil {
		return err
	}
	return c.Apply(ctx, manifest)
}

// prepareApp applies the app's namespace and source, and returns its HelmRelease as YAML.
func (c *Cluster) prepareApp(ctx context.Context, app App) (string, error) {
	if err := c.CreateNamespace(ctx, app.Namespace); err != nil {
		return "", err
	}
	if err := c.ApplySource(ctx, app); err != nil {
		return "", err
	}
	return app.RenderManifest()
}

// DeployApp calls ApplyApp and then WaitUntilDeployed.
func (c *Cluster) DeployApp(ctx context.Context, app App) error {
	if err := c.ApplyApp(ctx, app); err != nil {
		return err
	}
	return c.WaitUntilDeployed(ctx, app)
}

// WaitUntilDeployed waits until the app is Ready at its version and no reconcile is queued.
func (c *Cluster) WaitUntilDeployed(ctx context.Context, app App) error {
	_, err := c.WaitForObject(ctx, app.Ref(), func(o FluxObject) bool {
		// The version of a chart from an OCIRepository has the digest as build metadata.
		version, _, _ := strings.Cut(o.GetLatestSnapshot().ChartVersion, "+")
		return o.IsReady() && version == app.Chart().Version
	})
	if err != nil {
		return err
	}
	// A queued reconcile would repair the state that the caller stages next. A requested reconcile drains the queue.
	return c.Reconcile(ctx, app.Ref())
}
