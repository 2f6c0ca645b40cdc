package model_test

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"hrtop/model"
)

func decodeWithBothTypes(t *testing.T, spec string) (decoded model.HelmRelease, upstream helmv2.HelmRelease) {
	t.Helper()
	document, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{metadata: {namespace: shop, name: api}, spec: {%s}}", spec))
	if err == nil {
		err = json.Unmarshal(document, &decoded)
	}
	if err == nil {
		err = yaml.UnmarshalStrict(document, &upstream)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded, upstream
}

func TestGetDesiredTarget_MatchesFluxAPI(t *testing.T) {
	fields := []string{"releaseName: store", "targetNamespace: apps", "storageNamespace: records"}
	for fieldMask := range 1 << len(fields) {
		var spec []string
		for i, field := range fields {
			if fieldMask&(1<<i) != 0 {
				spec = append(spec, field)
			}
		}
		decoded, upstream := decodeWithBothTypes(t, strings.Join(spec, ", "))
		expected := model.Target{
			Name: upstream.GetReleaseName(), Namespace: upstream.GetReleaseNamespace(),
			StorageNamespace: upstream.GetStorageNamespace(),
		}
		if actual := decoded.GetDesiredTarget(); actual != expected {
			t.Errorf("spec %q: target = %+v, expected %+v", spec, actual, expected)
		}
	}
}

func TestGetMaxTimeout_MatchesFluxAPI(t *testing.T) {
	for _, spec := range []string{
		"", "timeout: 90s", "timeout: 1m, install: {timeout: 1h}", "upgrade: {timeout: 1m}",
		"upgrade: {timeout: 1h30m}",
		"rollback: {timeout: 20m}", "uninstall: {timeout: 20m}", "test: {timeout: 20m}",
	} {
		decoded, upstream := decodeWithBothTypes(t, spec)
		defaultTimeout := upstream.GetTimeout()
		expected := max(upstream.GetInstall().GetTimeout(defaultTimeout).Duration, upstream.GetUpgrade().
			GetTimeout(defaultTimeout).Duration,
			upstream.GetRollback().GetTimeout(defaultTimeout).Duration,
			upstream.GetUninstall().GetTimeout(defaultTimeout).Duration,
			upstream.GetTest().GetTimeout(defaultTimeout).Duration)
		if actual := decoded.GetMaxTimeout(); actual != expected {
			t.Errorf("spec %q: timeout = %s, expected %s", spec, actual, expected)
		}
	}
}
