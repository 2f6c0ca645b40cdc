package kube

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"hrtop/model"
)

func parseTestController(t *testing.T, component, container, replicas, status string) *model.Controller {
	t.Helper()
	var deployment Deployment
	if err := yaml.Unmarshal(fmt.Appendf(nil, `
metadata: {labels: {app.kubernetes.io/component: %s}}
spec: {replicas: %s, template: {spec: {containers: [{name: proxy, args: [--no-cross-namespace-refs]}, %s]}}}
status: {%s}`, component, replicas, container, status), &deployment); err != nil {
		t.Fatal(err)
	}
	return deployment.ToController()
}

func TestToController_ParsesFlags(t *testing.T) {
	for args, expected := range map[string]model.Controller{
		`--log-level=info, --enable-leader-election`:          {},
		`--enable-leader-election, --no-cross-namespace-refs`: {NoCrossNamespace: true},
		`--concurrent, "4", --watch-label-selector, shard=a`:  {Selector: "shard=a"},
		`--watch-all-namespaces=false`:                        {OwnNamespaceOnly: true},
		`"$(EXTRA_FLAGS)"`:                                    {FlagsUnknown: true},

		`"--feature-gates=OOMWatch=true,CancelHealthCheckOnNewRevision=true"`:         {CancelsHealthCheck: true},
		`--feature-gates=DefaultToRetryOnFailure=true, --feature-gates=OOMWatch=true`: {RetriesByDefault: true},
		`"--feature-gates=OOMWatch=true, CancelHealthCheckOnNewRevision = true"`:      {CancelsHealthCheck: true},
		`--feature-gates=CancelHealthCheckOnNewRevision=false`:                        {},

		`"--events-addr=http://notification-controller.$(RUNTIME_NAMESPACE).svc.cluster.local"`: {},
	} {
		actual := parseTestController(t, "helm-controller", "{name: manager, args: ["+args+"]}", "1", "")
		if *actual != expected {
			t.Errorf("%s: got %#v, expected %#v", args, *actual, expected)
		}
	}
}

func TestParseImageVersion_TrustsOnlyHelmControllerTags(t *testing.T) {
	for image, expected := range map[string]model.Version{
		"ghcr.io/fluxcd/helm-controller:v1.7.3":           model.NewVersion(1, 7),
		"mirror:5000/helm-controller:0.37.2@sha256:01234": model.NewVersion(0, 37),
		"ghcr.io/fluxcd/helm-controller@sha256:01234":     0,
		"ghcr.io/fluxcd/helm-controller:latest":           0,
		"vendor/helm-controller:2024.10":                  0,
		"vendor/flux-helm:v1.7.3":                         0,
	} {
		if actual := parseImageVersion(image); actual != expected {
			t.Errorf("%s: got %d, expected %d", image, actual, expected)
		}
	}
}

func TestToController_ReportsAvailability(t *testing.T) {
	const unavailableStatus = `conditions: [{type: Available, status: "False"}]`
	for _, testCase := range []struct {
		replicas, status string
		expected         model.Controller
	}{
		{"null", "", model.Controller{}},
		{"0", "", model.Controller{ScaledToZero: true}},
		{"1", unavailableStatus, model.Controller{Unavailable: true}},
		{"2", "availableReplicas: 1, " + unavailableStatus, model.Controller{}},
	} {
		actual := parseTestController(t, "helm-controller", "{name: manager}", testCase.replicas, testCase.status)
		if *actual != testCase.expected {
			t.Errorf("%s replicas, %s: got %#v", testCase.replicas, testCase.status, *actual)
		}
	}
}

func TestToController_IgnoresOtherDeployments(t *testing.T) {
	for component, container := range map[string]string{
		"source-controller": "{name: manager}", "helm-controller": "{name: main}",
	} {
		if actual := parseTestController(t, component, container, "1", ""); actual != nil {
			t.Errorf("%s with %s: got %#v", component, container, *actual)
		}
	}
}

func TestParseControllerFlags_ParsesFeatureGatesLikeController(t *testing.T) {
	for _, arguments := range [][]string{
		{"--feature-gates=CancelHealthCheckOnNewRevision=true,"},
		{"--feature-gates", ",OOMWatch=false,, CancelHealthCheckOnNewRevision = true"},
		{"--feature-gates=CancelHealthCheckOnNewRevision=true", "--feature-gates=OOMWatch=true"},
	} {
		var controller model.Controller
		parseControllerFlags(&controller, arguments)
		if !controller.CancelsHealthCheck || controller.FlagsUnknown {
			t.Errorf("%q gives %+v", arguments, controller)
		}
	}
	var controller model.Controller
	parseControllerFlags(&controller, []string{"--feature-gates=CancelHealthCheckOnNewRevision=maybe"})
	if !controller.FlagsUnknown {
		t.Errorf("an invalid value gives %+v", controller)
	}
}
