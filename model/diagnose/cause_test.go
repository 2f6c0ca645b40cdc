package diagnose_test

import (
	"strings"
	"testing"
	"time"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/modeltest"
	"hrtop/model/secret"
)

func TestExplainFailure_LabelsByCause(t *testing.T) {
	for _, c := range []struct {
		message, label, subject string
		retry                   bool
	}{
		{
			`failed calling webhook "policy.example.com": Post "https://policy": context deadline exceeded`,
			"webhook down", "policy.example.com", true,
		},
		{
			`admission webhook "validate.kyverno.svc" denied the request: no limits`, "denied by policy",
			"validate.kyverno.svc", true,
		},
		{
			`services "api" is forbidden: User "deployer" cannot get resource "services" in API group ""`,
			"no permission", `"deployer" cannot get`, true,
		},
		{`pods "api" is forbidden: exceeded quota: compute, requested: cpu=2`, "over quota", "quota compute", true},
		{
			`ConfigMap "api" in namespace "shop" exists and cannot be imported into the current release: invalid ` +
				`ownership metadata`,
			"ownership clash", `ConfigMap "api"`, true,
		},
		{
			`Deployment.apps "api" is invalid: spec.selector: Invalid value: {}: field is immutable`, "immutable field",
			`Deployment "api": spec.selector`, false,
		},
		{
			`Secret "sh.helm.release.v1.api.v2" is invalid: data: Too long: may not be more than 1048576 bytes`,
			"too large", "1 MiB", false,
		},
		{
			`resource mapping not found for name: "api": no matches for kind "Ingress" in version "extensions/v1beta1"`,
			"API missing", `"Ingress"`, false,
		},
		{
			`conflict occurred while applying object shop/api apps/v1, Kind=Deployment: Apply failed with 1 ` +
				`conflict: conflict with "kubectl-scale" using apps/v1: .spec.replicas`,
			"apply conflict", "kubectl-scale", true,
		},
		{
			`values don't meet the specifications of the schema(s) in the following chart(s)`, "values invalid",
			"schema", false,
		},
		{
			`execution error at (app/templates/db.yaml:7:4): host must be set`, "template error",
			"app/templates/db.yaml:7: host must be set", false,
		},
		{`create: failed to create: namespaces "shop" not found`, "no namespace", `"shop"`, true},
		{`pre-upgrade hooks failed: timed out waiting for the condition`, "hook failed", "pre-upgrade", true},
		{`timeout waiting for: [Deployment/shop/api status: 'InProgress']`, "timed out", "Deployment/shop/api", true},
		{`something that no rule knows`, "upgrade failed", "something that no rule knows", true},
	} {
		t.Run(c.label, func(t *testing.T) {
			message := "Helm upgrade failed for release shop/api with chart app@1.0.0: " + c.message
			finding := modeltest.NewHealthyFixture("api").
				WithCondition(model.Ready, "False", "UpgradeFailed", message, time.Hour).
				DiagnoseRelease().GetFinding(model.ActionFailed)
			if finding == nil || finding.Label != c.label || !strings.Contains(finding.Summary, c.subject) ||
				(finding.Remedy.Action != "") != c.retry || !strings.Contains(finding.Evidence[0], c.message) {
				t.Errorf("finding = %+v, expected label %q and subject %q", finding, c.label, c.subject)
			}
			// A snapshot contains only the outline if the values were unavailable for masking.
			outline := secret.NewMaskerBuilder(nil, nil, "app").Build().MaskFailure(message, "sha256:other")
			outlineFixture := modeltest.NewHealthyFixture("api").
				WithCondition(model.Ready, "False", "UpgradeFailed", outline, time.Hour)
			if actual := outlineFixture.DiagnoseRelease().Findings[0].Label; actual != c.label {
				t.Errorf("the outline %q is labelled %q", outline, actual)
			}
		})
	}
}

func diagnoseFailure(message string) *model.Finding {
	return modeltest.NewHealthyFixture("api").WithCondition(model.Ready, "False", "UpgradeFailed", message, time.Hour).
		DiagnoseRelease().
		GetFinding(model.ActionFailed)
}

func TestExplainFailure_SummarizesCauseOnly(t *testing.T) {
	const (
		ownershipError = `ConfigMap "ca" in namespace "shop" exists and cannot be imported into the current ` +
			`release: invalid ownership metadata; annotation validation error: `
		immutableClaimError = `cannot patch "db" with kind PersistentVolumeClaim: PersistentVolumeClaim "db" is ` +
			`invalid: spec: Forbidden: spec is immutable after creation`
	)
	for _, testCase := range []struct{ message, expected string }{
		{
			ownershipError + `key "meta.helm.sh/release-name" must equal "api": current value is "web"`,
			`ConfigMap "ca" already belongs to Helm release "web"`,
		},
		{
			ownershipError + `key "meta.helm.sh/release-namespace" must equal "shop": current value is "old"`,
			`ConfigMap "ca" already belongs to Helm release "api" in namespace old`,
		},
		{
			ownershipError + `missing key "meta.helm.sh/release-name": must be set to "api"`,
			`ConfigMap "ca" already exists, and is not marked as this release's`,
		},
		{
			immutableClaimError + "\n@@ -4,3 +4,3 @@\n- \"VolumeMode\": \"Block\",\n+ \"VolumeMode\": \"Filesystem\",",
			`it changes an immutable field of PersistentVolumeClaim "db": spec.volumeMode, from "Block" to ` +
				`"Filesystem"`,
		},
		{
			immutableClaimError + "\n  core.PersistentVolumeClaimSpec{\n  \tAccessModes: {\"ReadWriteOnce\"},\n- " +
				"\tVolumeName: \"a\",\n+ \tVolumeName: \"b\",\n  }",
			`it changes an immutable field of PersistentVolumeClaim "db": spec.volumeName, from "a" to "b"`,
		},
		{
			`Service "api" is invalid: metadata.labels: Invalid value: "a b": a valid label must be alphanumeric ` +
				`(e.g. 'MyValue',  or '12345', regex used for validation is '(([A-Z][-A-Z]*)?[A-Z])?')`,
			`Service "api" is invalid: metadata.labels: Invalid value: "a b": a valid label must be alphanumeric`,
		},
		{
			`Certificate.cert-manager.io "tls" is invalid: spec.secretName: Required value`,
			`Certificate "tls" is invalid: spec.secretName: Required value`,
		},
		{
			`Pod in version "v1" cannot be handled as a Pod: json: cannot unmarshal number into Go struct field ` +
				`EnvVar.spec.containers.env.value of type string`,
			`a Pod is invalid: spec.containers.env.value: expected string, got number`,
		},
		{
			`error while running post render on files: map[string]interface {}(nil): yaml: unmarshal errors: line 9: ` +
				`mapping key "a" already defined at line 7`,
			`a rendered object has a key twice: line 9: mapping key "a" already defined at line 7`,
		},
		{
			`template: app/templates/a.yaml:3:5: executing "app/templates/a.yaml" at <.tls.ca.name>: nil pointer ` +
				`evaluating interface {}.ca`,
			`template app/templates/a.yaml:3 reads .tls.ca.name, but .tls is not set (nil pointer)`,
		},
	} {
		if actual := diagnoseFailure(testCase.message).Summary; actual != "The upgrade failed: "+testCase.expected+"." {
			t.Errorf("%s\n  actual: %s\nexpected: %s", testCase.message, actual, testCase.expected)
		}
	}
}

// Where possible, each message contains the value "tulip", which the outline must omit.
func TestMaskFailure_OutlinePreservesKindObjectAndField(t *testing.T) {
	const (
		applyPrefix       = "server-side apply failed for object shop/api apps/v1, Kind=Deployment: "
		typedPatchPrefix  = applyPrefix + "failed to create typed patch object (shop/api; apps/v1, Kind=Deployment): "
		schemaErrorPrefix = "values don't meet the specifications of the schema(s) in the following chart(s):\napp:\n"
		missingAPIError   = `resource mapping not found for name: "api" namespace: "" from "": no matches for kind ` +
			`"Widget" in version "shop.example.com/v1"`
	)
	masker := secret.NewMaskerBuilder(nil, nil, "app", "1.0.0", "shop", "api", "Widget").Build()
	for kind, messages := range map[model.FailureKind][]string{
		model.WebhookUnavailable: {
			applyPrefix + `Internal error occurred: failed calling webhook "policy.example.com": tulip`,
			applyPrefix + `conversion webhook for shop.example.com/v1, Kind=Widget failed: tulip`,
		},
		model.DeniedByPolicy: {
			applyPrefix + `admission webhook "policy.example.com" denied the request: tulip`,
			`deployments.apps "api" is forbidden: ValidatingAdmissionPolicy 'limits' with binding 'limits' denied ` +
				`request: tulip`,
		},
		model.PermissionDenied: {
			`services "api" is forbidden: User "deployer" cannot get resource "services" in API group ""`,
		},
		model.QuotaExceeded: {`pods "api" is forbidden: exceeded quota: compute, requested: cpu=2`},
		model.Forbidden:     {`pods "api" is forbidden: tulip`},
		model.OwnershipConflict: {
			`Unable to continue with install: ConfigMap "api" in namespace "shop" exists and cannot be imported into ` +
				`the current release: invalid ownership metadata; tulip`,
		},
		model.AlreadyExists: {`jobs.batch "api" already exists`},
		model.AddressInUse: {
			`Service "api" is invalid: spec.ports[0].nodePort: Invalid value: 31000: provided port is already ` +
				`allocated`,
		},
		model.ImmutableField: {
			applyPrefix + `Deployment.apps "api" is invalid: spec.selector: Invalid value: {"app":"tulip"}: field is ` +
				`immutable`,
			`StatefulSet.apps "api" is invalid: spec: Forbidden: updates to statefulset spec for fields other than ` +
				`'replicas' are forbidden`,
			`Service "api" is invalid: spec.clusterIPs[0]: Invalid value: ["tulip"]: may not change once set`,
			`RoleBinding.rbac.authorization.k8s.io "api" is invalid: roleRef: Invalid value: {"Name":"tulip"}: ` +
				`cannot change roleRef`,
			"PersistentVolumeClaim \"api\" is invalid: spec: Forbidden: spec is immutable after creation\n@@ -10,7 " +
				"+10,7 @@\n- \"StorageClassName\": \"tulip\",\n+ \"StorageClassName\": null,",
		},
		model.InvalidField: {
			applyPrefix + `Deployment.apps "api" is invalid: spec.template.spec.containers[0].imagePullPolicy: ` +
				`Unsupported value: "tulip"`,
			`cannot patch "api" with kind Widget: Widget.shop.example.com "api" is invalid: spec.colour: Invalid ` +
				`value: "tulip"`,
			typedPatchPrefix +
				`.spec.template.spec.containers[name="api"].env[name="api"].value: expected string, got tulip`,
			`Pod in version "v1" cannot be handled as a Pod: json: cannot unmarshal number into Go struct field ` +
				`EnvVar.spec.containers.env.value of type string`,
		},
		model.UnknownField: {
			typedPatchPrefix + `.spec.replica: field not declared in schema`,
			applyPrefix + `strict decoding error: unknown field "spec.replica"`,
		},
		model.TooLarge: {
			`create: failed to create: Secret "api" is invalid: data: Too long: may not be more than 1048576 bytes`,
		},
		model.APIMissing: {"unable to build kubernetes objects from release manifest: " + missingAPIError},
		model.StoredAPIRemoved: {
			"unable to build kubernetes objects from current release manifest: " + missingAPIError,
		},
		model.ApplyConflict: {
			`conflict occurred while applying object shop/api apps/v1, Kind=Deployment: Apply failed with 1 ` +
				`conflict: conflict with "kubectl-scale" using apps/v1: .spec.replicas`,
		},
		model.ValuesInvalid: {
			schemaErrorPrefix + `- at '/db/port': 'tulip' does not match`,
			schemaErrorPrefix + `- db.port: tulip does not match`,
		},
		model.TemplateError: {
			`execution error at (app/templates/db.yaml:7:4): tulip: - tulip: tulip`,
			`template: app/templates/a.yaml:3:5: executing "app/templates/a.yaml" at <.Values.db.host>: tulip`,
			`YAML parse error on app/templates/a.yaml: error converting YAML to JSON: tulip`,
		},
		model.ChartUnusable: {
			`chart requires kubeVersion: < 1.22.0-0 which is incompatible with Kubernetes v1.30.1`,
		},
		model.PostRenderFailed: {`error while running post render on files: tulip`},
		model.NoNamespace:      {`create: failed to create: namespaces "shop" not found`},
		model.ServerError: {
			applyPrefix + `etcdserver: request timed out`,
			applyPrefix + `dial tcp 192.0.2.1:443: connect: connection refused`,
		},
		model.FailedHook: {
			`pre-upgrade hooks failed: timeout waiting for: [Job/shop/api status: 'InProgress']`,
			`post-install hooks failed: job api failed: BackoffLimitExceeded`,
		},
		model.TimedOut: {
			`timeout waiting for: [Deployment/shop/api status: 'InProgress']`,
			`resource Widget/shop/api not ready. status: InProgress, message: tulip`,
		},
		model.NotRemoved: {`uninstallation completed with 1 error(s): resource Widget/shop/api still exists`},
	} {
		for _, message := range messages {
			message = "Helm upgrade failed for release shop/api with chart app@1.0.0: " + message
			outline := strings.TrimSuffix(masker.MaskFailure(message, "sha256:other"), " "+secret.OmissionNotice)
			expected, actual := failure.Parse(message)[0], failure.Parse(outline)[0]
			if expected.Kind != kind || actual.Kind != kind || actual.Object != expected.Object ||
				actual.Field != expected.Field || strings.Contains(outline, "tulip") {
				t.Errorf("%s: %s\n  actual: %s | %s | %s\nexpected: %s | %s | %s",
					kind, outline, actual.Kind, actual.Object, actual.Field, expected.Kind, expected.Object,
					expected.Field)
			}
		}
	}
}

func TestMaskFailure_OutlineOmitsValueInFieldPath(t *testing.T) {
	outline := secret.NewMaskerBuilder(nil, nil).Build().
		MaskFailure(`failed: .spec.containers[name="tulip"].env[tulip.rose].value: expected string`, "sha256:other")
	if expected := `failed: .spec.containers[name="..."].env[...].value: expected string`; !strings.HasPrefix(
		outline, expected,
	) {
		t.Errorf("outline = %q, expected prefix %q", outline, expected)
	}
}

func TestDescribeWait_TakesObjectFromLiveState(t *testing.T) {
	newDeployment := func(name string, health model.Health) model.Object {
		return model.Object{Kind: "Deployment", Namespace: modeltest.Namespace, Name: name, Health: health}
	}
	for message, expected := range map[string]string{
		"context deadline exceeded":                         "Deployment/shop/worker did not become ready in time.",
		"timeout waiting for: [Deployment/shop/api status:": "Deployment/shop/api did not become ready in time.",
	} {
		fixture := modeltest.NewHealthyFixture("api").
			WithCondition(model.Ready, "False", "UpgradeFailed", message, time.Hour)
		fixture.Live = &model.LiveState{
			Revision: 1, Partial: true,
			Objects: []model.Object{newDeployment("api", model.Healthy), newDeployment("worker", model.Progressing)},
		}
		actual := fixture.DiagnoseRelease().GetFinding(model.ActionFailed).Summary
		if !strings.HasSuffix(actual, expected) {
			t.Errorf("summary = %q, expected suffix %q", actual, expected)
		}
	}
}

func TestCheckActionFailed_PersistsUntilRetryAdvances(t *testing.T) {
	newRetryingFixture := func(failures int) *modeltest.Fixture {
		return modeltest.NewHealthyFixture("api").
			WithCondition(
				model.Released, "False", "UpgradeFailed", "execution error at (app/templates/db.yaml:7:4)", time.Hour,
			).
			WithRunningAction("upgrade", time.Second).
			With(func(s *modeltest.Fixture) { s.HelmRelease.Status.Failures = failures })
	}
	for name, c := range map[string]struct {
		fixture  *modeltest.Fixture
		expected model.Code
	}{
		"the same attempt":    {newRetryingFixture(5), model.ActionFailed},
		"new values or chart": {newRetryingFixture(0), model.InProgress},
		"it has rendered": {
			newRetryingFixture(5).WithRecord(2, model.PendingUpgrade, model.WriterFlux, 0), model.InProgress,
		},
		"it has just worked": {
			newRetryingFixture(5).WithRecord(2, model.Deployed, model.WriterFlux, 0), model.InProgress,
		},
	} {
		if actual := c.fixture.DiagnoseRelease().Findings[0].Code; actual != c.expected {
			t.Errorf("%s: code = %s, expected %s", name, actual, c.expected)
		}
	}
}

func TestDescribeWait_NamesRootCauseObject(t *testing.T) {
	const message = "Helm upgrade failed for release shop/api with chart app@1.0.0: timeout waiting for: " +
		"[Deployment/shop/api status: 'InProgress', StatefulSet/shop/db status: 'InProgress']"
	fixture := modeltest.NewHealthyFixture("api").
		WithCondition(model.Ready, "False", "UpgradeFailed", message, time.Hour)
	db := model.Ref{Kind: model.KindStatefulSet, Namespace: modeltest.Namespace, Name: "db"}
	fixture.Live = &model.LiveState{
		Revision: 1, Objects: []model.Object{{Ref: db, Health: model.Progressing, RootCause: "pod db-0 is not ready"}},
	}
	finding := fixture.DiagnoseRelease().GetFinding(model.ActionFailed)
	if finding.Failure.Object != db || !strings.Contains(finding.Summary, "StatefulSet/shop/db (and 1 more)") {
		t.Errorf("finding = %+v, expected Failure.Object %s", finding, db)
	}
}
