package failure_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hrtop/model"
	"hrtop/model/failure"
	"hrtop/model/proptest"
)

const upgradePrefix = "Helm upgrade failed for release shop/api with chart app@1.0.0: "

func TestParse_ExtractsKindObjectFieldAndDetail(t *testing.T) {
	const applyPrefix = "server-side apply failed for object shop/api apps/v1, Kind=Deployment: "
	for _, testCase := range []struct{ message, expected string }{
		{
			applyPrefix + `Deployment.apps "api" is invalid: spec.selector: Invalid value: ` +
				`{"matchLabels":{"app":"api"}}: field is immutable`,
			"immutable field | Deployment shop/api | spec.selector | field is immutable",
		},
		{
			`cannot patch "api" with kind Deployment: Deployment.apps "api" is invalid: spec.selector: Invalid ` +
				`value: v1.LabelSelector{MatchLabels:map[string]string{"a":"b"}}: field is immutable`,
			"immutable field | Deployment api | spec.selector | field is immutable",
		},
		{
			applyPrefix + `Deployment.apps "api" is invalid: [spec.selector: Invalid value: {}: field is immutable, ` +
				`spec.replicas: Invalid value: -1: must be greater than or equal to 0]`,
			"invalid field | Deployment shop/api | spec.replicas | Invalid value: -1: must be greater than or " +
				"equal to 0",
		},
		{
			`cannot patch "db" with kind StatefulSet: StatefulSet.apps "db" is invalid: spec: Forbidden: updates to ` +
				`statefulset spec for fields other than 'replicas' are forbidden`,
			"immutable field | StatefulSet db | spec | Forbidden: updates to statefulset spec for fields other than " +
				"'replicas' are forbidden",
		},
		{
			`failed to create resource: server-side apply failed for object shop/api /v1, Kind=Service: Service ` +
				`"api" is invalid: spec.ports[0].nodePort: Invalid value: 80: provided port is not in the valid range`,
			"invalid field | Service shop/api | spec.ports[0].nodePort | Invalid value: 80: provided port is not in " +
				"the valid range",
		},
		{
			applyPrefix + `failed to create typed patch object (shop/api; apps/v1, Kind=Deployment): .spec.replica: ` +
				`field not declared in schema`,
			"unknown field | Deployment shop/api | spec.replica | field not declared in schema",
		},
		{
			applyPrefix + `failed to create typed patch object (shop/api; apps/v1, Kind=Deployment): ` +
				`.spec.template.spec.containers[name="main"].env[name="PORT"].value: expected string, got 80`,
			`invalid field | Deployment shop/api | spec.template.spec.containers[name="main"].env[name="PORT"].value ` +
				`| expected string, got 80`,
		},
		{
			`unable to build kubernetes objects from release manifest: error validating "": error validating data: ` +
				`ValidationError(Deployment.spec): unknown field "replica" in io.k8s.api.apps.v1.DeploymentSpec`,
			"unknown field | Deployment  | replica | unknown field",
		},
		{
			`pre-upgrade hooks failed: warning: Hook pre-upgrade app/templates/hook.yaml failed: 1 error occurred:` +
				"\n\t* " + `jobs.batch "migrate" already exists`,
			"already exists | Job migrate |  | ",
		},
		{
			`pre-upgrade hooks failed: job migrate failed: BackoffLimitExceeded`,
			"hook failed | Job migrate |  | BackoffLimitExceeded",
		},
		{
			`failed early due to stalled resources: [Deployment/shop/api status: 'Failed', Certificate/shop/tls ` +
				`status: 'InProgress']`,
			"timed out | Deployment shop/api |  | ",
		},
		{
			`resource Certificate/shop/tls not ready. status: InProgress, message: Issuing` +
				"\ncontext deadline exceeded",
			"timed out | Certificate shop/tls |  | Issuing",
		},
		{
			`execution error at (app/templates/db.yaml:7:4): set the tier first`,
			"template error | Template app/templates/db.yaml:7 |  | set the tier first",
		},
		{
			`template: app/templates/a.yaml:3:5: executing "app/templates/a.yaml" at <include "x" .>: error calling ` +
				`include: template: app/templates/_h.tpl:9:2: executing "x" at <.Values.db.host>: nil pointer ` +
				`evaluating interface {}.host`,
			"template error | Template app/templates/_h.tpl:9 | .Values.db.host | nil pointer evaluating interface " +
				"{}.host",
		},
		{
			"app/templates/a.yaml:3:5\n  executing \"app/templates/a.yaml\" at <.Values.db.host>:\n    nil pointer " +
				"evaluating interface {}.host",
			"template error | Template app/templates/a.yaml:3 | .Values.db.host | nil pointer evaluating interface " +
				"{}.host",
		},
		{
			"values don't meet the specifications of the schema(s) in the following chart(s):\napp:\n- at " +
				"'/db/port': got string, want integer",
			"values invalid |   | db.port | got string, want integer",
		},
		{
			`unable to build kubernetes objects from current release manifest: resource mapping not found for name: ` +
				`"api" namespace: "" from "": no matches for kind "Widget" in version "shop.example.com/v1"`,
			"stored API gone | Widget api |  | ",
		},
		{
			applyPrefix + `failed to convert new object (shop/api; apps/v1, Kind=Deployment) to proper version: ` +
				`quantities must match the regular expression '^([+-]?[0-9.]+)$'`,
			"invalid field | Deployment shop/api |  | a quantity is not like 512Mi, 1G or 250m",
		},
		{applyPrefix + `the moon is in the wrong phase`, " | Deployment shop/api |  | the moon is in the wrong phase"},
	} {
		part := failure.Parse(upgradePrefix + testCase.message)[0]
		actual := fmt.Sprintf("%s | %s | %s | %s", part.Kind, part.Object, part.Field, part.Detail)
		if actual != testCase.expected {
			t.Errorf("%s\n  actual: %s\nexpected: %s", testCase.message, actual, testCase.expected)
		}
	}
}

func TestParse_ReturnsOnePartPerObject(t *testing.T) {
	formatRejection := func(name string) string {
		return fmt.Sprintf(
			`server-side apply failed for object shop/%s batch/v1, Kind=Job: Job.batch %[1]q is invalid: `+
				`spec.template: Invalid value: {}: field is immutable`,
			name,
		)
	}
	for _, separator := range []string{" && ", "\n"} {
		parts := failure.Parse(upgradePrefix + formatRejection("a") + separator + formatRejection("b"))
		if len(parts) != 2 || parts[0].Object.Name != "a" || parts[1].Object.Name != "b" ||
			parts[1].Kind != model.ImmutableField {
			t.Errorf("separator %q: parts = %+v, expected objects a and b", separator, parts)
		}
	}
}

func TestParse_KeepsUnclassifiedText(t *testing.T) {
	tokens := strings.Fields(`Helm upgrade failed: && cannot patch "a" with kind Job: is invalid: [ ], spec:
		Forbidden: , a.b: {x} resource mapping not found first`)
	proptest.Check(t, func(t *rapid.T) {
		message := strings.Join(rapid.SliceOf(rapid.SampledFrom(tokens)).Draw(t, "pieces"), " ") + " the end"
		parts := failure.Parse(message)
		if lastPart := parts[len(parts)-1]; lastPart.Kind == "" && !strings.HasSuffix(lastPart.Detail, "the end") {
			t.Fatalf("Parse(%q) = %+v, expected the suffix in Detail", message, parts)
		}
	})
}

func TestSimplifyEventMessage_NamesImageOnce(t *testing.T) {
	const prefix = `Failed to pull image "shop/api:2": `
	const chain = prefix + `rpc error: code = NotFound desc = failed to pull and unpack image "shop/api:2": failed ` +
		`to resolve reference "shop/api:2": `
	for message, expected := range map[string]string{
		chain + "shop/api:2: not found": "not found", chain + "failed to authorize: 401": "failed to authorize: 401",
	} {
		if actual := failure.SimplifyEventMessage(message); actual != prefix+expected {
			t.Errorf("message = %q, expected %q", actual, prefix+expected)
		}
	}
}
