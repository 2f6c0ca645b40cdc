package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

const manifestMediaType = "application/vnd.oci.image.manifest.v1+json"

// PublishChartAs pushes an app's chart, and copies the OCI manifest to name and tag, as a mirror does. The Helm CLI has
// no such command.
func (c *Cluster) PublishChartAs(ctx context.Context, app App, name, tag string) error {
	if err := c.PublishChart(ctx, app); err != nil {
		return err
	}
	manifest, err := c.sendManifestRequest(
		ctx, http.MethodGet, app.Namespace+"/"+app.Chart().Name, app.Chart().Version, nil,
	)
	if err == nil {
		// This registry shares its blobs among all repositories.
		_, err = c.sendManifestRequest(ctx, http.MethodPut, app.Namespace+"/"+name, tag, manifest)
	}
	return err
}

func (c *Cluster) sendManifestRequest(
	ctx context.Context, method, repository, tag string, body []byte,
) ([]byte, error) {
	url := fmt.Sprintf("http://%s/v2/%s/manifests/%s", c.sources.registryAddress, repository, tag)
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", manifestMediaType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return io.ReadAll(response.Body)
}
