package rollout

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	"hrtop/model"
)

func TestFindDeclaredPolicy_FollowsKustomizationFiles(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: api\n"
	var artifact bytes.Buffer
	compressor := gzip.NewWriter(&artifact)
	writer := tar.NewWriter(compressor)
	for name, content := range map[string]string{
		"base/api.yaml":              release,
		"staging/kustomization.yaml": "{resources: [../base], patches: [{path: frozen.yaml}]}",
		"staging/frozen.yaml":        release + "  annotations: {kustomize.toolkit.fluxcd.io/ssa: ignore}\n",
		"prod/kustomization.yaml":    "{resources: [../base, .]}",
		"prod/unused.yaml":           release + "  labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}\n",
	} {
		headerErr := writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
		if _, err := writer.Write([]byte(content)); errors.Join(headerErr, err) != nil {
			t.Fatal(headerErr, err)
		}
	}
	if err := errors.Join(writer.Close(), compressor.Close()); err != nil {
		t.Fatal(err)
	}
	for directory, expected := range map[string]model.ApplyPolicy{
		"./staging": model.ApplyIgnored, "prod/": "", "base": "", "": model.ApplyIgnored,
	} {
		policy, _, err := FindDeclaredPolicy(artifact.Bytes(), directory, model.Key{Namespace: "shop", Name: "api"})
		if policy != expected || err != nil {
			t.Errorf("%q: got %q and %v, expected %q", directory, policy, err, expected)
		}
	}
}
