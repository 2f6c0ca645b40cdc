package cluster

import (
	"context"
	"fmt"
	"io"
	"log"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
)

// Source is the type of source from which an App gets its chart.
type Source int

// A namespace's apps share one Helm repository of each type, "charts" and
// "registry". The other sources serve one app and have its name.
const (
	FromHelmRepository Source = iota
	FromGit
	FromOCIRepository
	FromOCIHelmRepository
	FromBucket
)

type sourceServers struct {
	helm            *helmServer
	git             *gitServer
	bucket          *bucketServer
	registryAddress string
	// reconcileLocks maps each source Ref and each Repo to a *sync.Mutex, so that concurrent reconcile requests do not
	// overwrite each other.
	reconcileLocks sync.Map
}

func (c *Cluster) startSourceServers() (err error) {
	c.sources = &sourceServers{
		helm:            c.startHelmServer(),
		registryAddress: c.startServer(registry.New(registry.Logger(log.New(io.Discard, "", 0)))),
		bucket:          c.startBucketServer(),
	}
	c.sources.git, err = c.startGitServer()
	return err
}

// PublishChart pushes the app's chart to its source's server. source-controller fetches the chart on the source's next
// reconcile.
func (c *Cluster) PublishChart(ctx context.Context, app App) error {
	switch app.Source {
	case FromGit:
		return c.sources.git.pushChart(ctx, app.Key(), app.Chart())
	case FromBucket:
		return c.sources.bucket.uploadChart(app.buildBucketName(), app.Chart())
	case FromOCIRepository, FromOCIHelmRepository:
		archive, err := c.PackageChart(app.Chart())
		if err == nil {
			_, err = c.RunHelm(ctx, "push", "--plain-http", archive, c.buildRegistryURL(app))
		}
		return err
	default:
		return c.sources.helm.addChart(app.Namespace, app.Chart())
	}
}

func (c *Cluster) buildRegistryURL(app App) string {
	return "oci://" + c.sources.registryAddress + "/" + app.Namespace
}

// ApplySource publishes the app's chart, applies its source and waits until the source has fetched the chart.
func (c *Cluster) ApplySource(ctx context.Context, app App) error {
	ref := app.SourceRef()
	defer lockEntry(&c.sources.reconcileLocks, ref)()

	if err := c.PublishChart(ctx, app); err != nil {
		return err
	}
	if err := c.Apply(ctx, c.renderSourceManifest(app)); err != nil {
		return err
	}
	// An OCI HelmRepository is static, so no controller handles a reconcile request.
	if c.SourceController == nil || app.Source == FromOCIHelmRepository {
		return nil
	}
	return c.Reconcile(ctx, ref)
}

func (c *Cluster) renderSourceManifest(app App) string {
	ref := app.SourceRef()
	manifest := fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: %s
metadata: {namespace: %q, name: %q}
spec:
  interval: %s
`, ref.Kind.Name, ref.Namespace, ref.Name, reconcileInterval)

	switch app.Source {
	case FromGit:
		return manifest + fmt.Sprintf(`
  url: http://%s/%s
  ref: {branch: main}`, c.sources.git.address, app.Key())
	case FromOCIRepository:
		return manifest + fmt.Sprintf(`
  url: %s/%s
  insecure: true
  ref: {semver: "*"}
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}`,
			c.buildRegistryURL(app), app.Chart().Name)
	case FromOCIHelmRepository:
		return manifest + fmt.Sprintf(`
  type: oci
  url: %s
  insecure: true`, c.buildRegistryURL(app))
	case FromBucket:
		// Explicit credentials prevent the client from querying a cloud provider for them.
		credentials := fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {namespace: %q, name: bucket-credentials}
stringData: {accesskey: sandbox, secretkey: sandbox}
---`, app.Namespace)
		return credentials + manifest + fmt.Sprintf(`
  endpoint: %s
  bucketName: %s
  region: us-east-1
  insecure: true
  secretRef: {name: bucket-credentials}`, c.sources.bucket.address, app.buildBucketName())
	default:
		return manifest + fmt.Sprintf(`
  url: http://%s/%s`, c.sources.helm.address, app.Namespace)
	}
}
