package preview_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hrtop/kube"
	"hrtop/kube/clusterset"
	"hrtop/kube/preview/previewtest"
	"hrtop/kube/watch"
	"hrtop/model"
	"hrtop/model/changeset"
)

func TestDryRunRelease_SendsEveryObjectAndRunningHook(t *testing.T) {
	formatHook := func(event string) string {
		return formatObject("Job", event, "annotations: {helm.sh/hook: "+event+"}", "")
	}
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", configMap, configMap+formatHook("pre-upgrade")+formatHook("pre-install"))
	putObjects(server, formatHook("pre-upgrade"))
	assertResult(t, previewLiveRelease(t, server, "app"), changeset.ResultSuccess, "")
	var actual []string
	for _, request := range server.DryRuns() {
		actual = append(actual, request.String())
	}
	slices.Sort(actual)
	if expected := []string{"create Job pre-upgrade", "patch ConfigMap app"}; !slices.Equal(actual, expected) {
		t.Errorf("got dry runs %q, expected %q", actual, expected)
	}
}

func TestDryRunRelease_ClassifiesErrors(t *testing.T) {
	newError := func(code int, message string) error {
		err := apierrors.NewGenericServerResponse(code, http.MethodPatch, schema.GroupResource{}, "", "", 0, false)
		err.ErrStatus.Message = message
		return err
	}
	deniedErr := newError(http.StatusBadRequest, `admission webhook "policy.example.com" denied the request: no`)
	namespaceErr := apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, namespace)
	unknownFieldErr := newError(http.StatusBadRequest, "failed to create typed patch object (suspended/app; /v1, "+
		"Kind=ConfigMap): .extra: field not declared in schema")
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "configmaps"}, "app",
		errors.New(`User "tester" cannot patch resource "configmaps" in API group "" in the namespace "suspended"`))
	for name, test := range map[string]struct {
		err                      error
		spec, deployed, template string
		expected                 changeset.Result
		substring                string
	}{
		"webhook": {err: deniedErr, expected: changeset.ResultFailure, substring: "policy.example.com"},
		"no permission": {
			err: forbidden, expected: changeset.ResultUnknown, substring: "1 of 1 objects were skipped",
		},
		"missing namespace": {err: namespaceErr, expected: changeset.ResultFailure},
		"namespace from createNamespace": {
			err: namespaceErr, spec: "install: {createNamespace: true}",
			expected: changeset.ResultUnknown, substring: "that this release creates",
		},
		"namespace from the manifest": {
			err: namespaceErr, template: formatObject("Namespace", namespace, "", ""),
			expected: changeset.ResultUnknown, substring: "that this release creates",
		},
		"unknown field, server-side apply": {err: unknownFieldErr, expected: changeset.ResultFailure},
		"unknown field, client-side patch": {
			err: unknownFieldErr, deployed: configMap, expected: changeset.ResultUnknown,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			setUpUpgrade(t, server, "app", test.spec, test.deployed, configMap+test.template)
			server.FailDryRuns(server.NewRef("ConfigMap", "app"), test.err)
			assertResult(t, previewLiveRelease(t, server, "app"), test.expected, test.substring)
		})
	}
}

func TestDryRunRelease_RejectsUnknownFieldOfFile(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", "", configMap)
	const message = "failed to create typed patch object (suspended/app; helm.toolkit.fluxcd.io/v2, " +
		"Kind=HelmRelease): .spec.value: field not declared in schema"
	server.FailDryRuns(server.NewRef(model.KindHelmRelease, "app"), apierrors.NewBadRequest(message))
	assertResult(
		t, previewFile(t, server, formatChartRelease("app", "value: {}")), changeset.ResultFailure, "spec.value",
	)
}

func TestDryRunRelease_SendsNothingInReadOnlyMode(t *testing.T) {
	server := startServer(t)
	setUpUpgrade(t, server, "app", "", "", configMap)
	client, err := kube.Connect(
		kube.Options{Kubeconfig: server.Kubeconfig, ReadOnly: func(string) bool { return true }},
	)
	requireNoError(t, err)
	cluster := clusterset.NewCluster(t.Context(), client, watch.Scope{})
	requireNoError(t, cluster.WaitLoaded(t.Context()))
	result := runPreview(t, cluster, newClusterProvider(cluster, server, "app"))
	assertResult(t, result, changeset.ResultUnknown, "read-only mode sends no dry run")
}

func TestDryRunRelease_FollowsCRDPolicy(t *testing.T) {
	chart := previewtest.Chart{Name: "app", Version: "2.0.0", Files: map[string]string{
		"crds/widget.yaml":   "{kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}",
		"templates/all.yaml": formatObject("Widget", "app", "", ""),
	}}
	for spec, test := range map[string]struct {
		expected  changeset.Result
		substring string
	}{
		"":                      {changeset.ResultUnknown, "that this release creates"},
		"install: {crds: Skip}": {changeset.ResultFailure, `does not serve kind "Widget"`},
	} {
		server := startServer(t)
		putObjects(server, formatChartRelease("app", spec))
		serveChart(t, server, "app", chart)
		assertResult(t, previewLiveRelease(t, server, "app"), test.expected, test.substring)
	}
}

func TestDryRunRelease_ChecksPrerequisites(t *testing.T) {
	const account = "serviceAccountName: deployer"
	for name, test := range map[string]struct {
		spec, forbiddenResource string
		expected                changeset.Result
		substring               string
	}{
		"existing dependency": {"dependsOn: [{name: training}]", "", changeset.ResultSuccess, ""},
		"missing dependency": {
			"dependsOn: [{name: db}]", "", changeset.ResultFailure, "suspended/db, which does not exist",
		},
		"authorized account": {account, "", changeset.ResultSuccess, ""},
		"missing account": {
			"serviceAccountName: a", "", changeset.ResultFailure, "suspended/a, which does not exist",
		},
		"unreadable account": {account, "serviceaccounts", changeset.ResultUnknown, "which cannot be read"},
		"forbidden review":   {account, "localsubjectaccessreviews", changeset.ResultUnknown, "cannot be checked"},
		"forbidden kind": {
			account, "configmaps", changeset.ResultFailure, "may not create ConfigMap suspended/app",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startServer(t)
			setUpUpgrade(t, server, "app", test.spec, "", configMap)
			putObjects(server, formatObject("ServiceAccount", "deployer", "", ""))
			if test.forbiddenResource != "" {
				server.ForbidVerbs(test.forbiddenResource)
			}
			assertResult(t, previewLiveRelease(t, server, "app"), test.expected, test.substring)
		})
	}
}
