package preview

import (
	"testing"

	"hrtop/kube/render"
	"hrtop/model"
	"hrtop/model/flux"
)

func TestSelectHelmVersion_FollowsController(t *testing.T) {
	helm4 := flux.Controller{Helm4: flux.Yes, Helm3Defaults: flux.No}
	helm3Defaults := flux.Controller{Helm4: flux.Yes, Helm3Defaults: flux.Yes}
	for name, test := range map[string]struct {
		version, strategy string
		controller        flux.Controller
		expectedHelm      render.HelmVersion
		expectedStrategy  string
	}{
		"beta API":          {"v2beta2", "", flux.Controller{}, render.EarlyHelm3, ""},
		"Helm 3":            {"v2", "separate", flux.Controller{Helm4: flux.No}, render.Helm3, ""},
		"Helm 4":            {"v2", "", helm4, render.Helm4, "combined"},
		"Helm 3 defaults":   {"v2", "", helm3Defaults, render.Helm4, "nohooks"},
		"explicit strategy": {"v2", "separate", helm3Defaults, render.Helm4, "separate"},
	} {
		hr := &model.HelmRelease{APIVersion: "helm.toolkit.fluxcd.io/" + test.version}
		hr.Spec.PostRenderStrategy = test.strategy
		helm, strategy := selectHelmVersion(hr, test.controller)
		if helm != test.expectedHelm || strategy != test.expectedStrategy {
			t.Errorf(
				"%s: got %d and %q, expected %d and %q",
				name,
				helm,
				strategy,
				test.expectedHelm,
				test.expectedStrategy,
			)
		}
	}
}
