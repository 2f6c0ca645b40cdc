package e2e

import (
	"strings"
	"testing"
)

// expectedFailure is the finding that check must report for an incident.
type expectedFailure struct {
	// kind, object and field match the JSON's failure. object has the form KIND/NAME.
	kind, object, field string
	summary, remedy     []string
}

type substrings = []string

var expectedFailures = map[string]expectedFailure{
	"template-fails": {
		"template-error",
		"Template/plans/templates/checks.yaml:1",
		"",
		substrings{"set the tier first"},
		substrings{"The fault lies with the values", "what it asks for"},
	},
	"image-missing": {
		"timed-out",
		"Deployment/dunning",
		"",
		substrings{
			"worker:1.1.0-missing",
			"not found",
			"the old version is serving",
		},
		substrings{"The fault lies with the values", "Correct the image in Git"},
	},
	"account-missing": {
		"timed-out",
		"Deployment/payouts",
		"",
		substrings{
			`serviceaccount "treasurer" not found`,
			"the old version is serving",
		},
		substrings{"Create what is missing"},
	},
	"policy-denies": {
		"denied-by-policy",
		"Service/refunds",
		"",
		substrings{"a Service needs a team label"},
		substrings{"Meet the policy"},
	},
	"commit-in-label": {
		"invalid-field",
		"ConfigMap/vat-flags",
		"metadata.labels",
		substrings{"Flux appended +"},
		substrings{"The fault lies with the chart"},
	},
	"crd-outdated": {
		"unknown-field",
		"Widget/meters",
		"spec.colour",
		substrings{"CRD", "older than the chart", "spec.colour"},
		substrings{"CRDs alone"},
	},
	"own-webhook-down": {
		"webhook-down",
		"ConfigMap/gate",
		"",
		substrings{"the chart's own webhook", "remediation keeps removing it"},
		substrings{"without uninstalling"},
	},
	"init-awaits-hook": {
		"timed-out",
		"Deployment/grants",
		"",
		substrings{"init container setup", "post-install hook Job grants-hook never ran"},
		substrings{"uninstall the failed one", "without waiting"},
	},
	"widget-not-ready": {
		"timed-out",
		"Widget/rates",
		"",
		substrings{"Widget/", "/rates did not become ready", "its issuer is not there"},
		substrings{"spec.timeout"},
	},
	"comma-in-value": {
		"values-invalid",
		"ConfigMap/brokers-values",
		"brokers",
		substrings{"parsed like helm --set"},
		substrings{"take it as it is"},
	},
	"index-old": {
		"",
		"",
		"",
		substrings{"The index of HelmRepository", "is old"},
		substrings{"Fetch the index again"},
	},

	"strategy-changed": {
		"leftover-field",
		"Deployment/counter",
		"spec.strategy.rollingUpdate",
		substrings{
			"keeps a field",
			"rollingUpdate",
		},
		substrings{"The fault lies with the cluster", "Remove rollingUpdate"},
	},
	"claim-template-grown": {"immutable-field", "StatefulSet/ledger", "spec.volumeClaimTemplates",
		substrings{"spec.volumeClaimTemplates"}, substrings{"leave its pods running", "keep their size"}},
	"job-changed": {
		"immutable-field",
		"Job/seed",
		"spec.template",
		substrings{`immutable field of Job "seed"`},
		substrings{"it runs again"},
	},
	"job-still-running": {
		"immutable-field",
		"Job/backfill",
		"spec.template",
		substrings{`immutable field of Job "backfill"`},
		substrings{"Once it has finished"},
	},
	"failed-immutable-field": {
		"immutable-field",
		"Deployment/routing",
		"spec.selector",
		substrings{"spec.selector"},
		substrings{"Take the change back in Git", "the application is down"},
	},
	"hook-left-over": {
		"leftover-hook",
		"Job/schema-hook",
		"",
		substrings{"is a leftover hook"},
		substrings{"the hook runs again"},
	},
	"stored-api-gone": {
		"stored-api-gone",
		"Widget/shelves",
		"",
		substrings{"the stored revision, not the new chart"},
		substrings{"Set a copy of v1 aside"},
	},
	"claim-shrunk": {"immutable-field", "PersistentVolumeClaim/photos", "spec.resources.requests.storage",
		substrings{"can not be less than"}, substrings{"Do not delete it", "all the data on it"}},
	"claim-class-changed": {"immutable-field", "PersistentVolumeClaim/scans", "spec.storageClassName",
		substrings{"spec.storageClassName"}, substrings{"Do not delete it", "all the data on it"}},
}

func (expected expectedFailure) assertMatches(t *testing.T, actual finding) {
	t.Helper()
	failure := actual.Failure
	if object := strings.Trim(
		failure.Object.Kind+"/"+failure.Object.Name,
		"/",
	); failure.Kind != expected.kind || object != expected.object ||
		failure.Field != expected.field {
		t.Errorf(
			"expected %s of %s in %q, got %+v from %q",
			expected.kind,
			expected.object,
			expected.field,
			failure,
			actual.Evidence,
		)
	}
	if missingTexts := append(
		findMissingSubstrings(actual.Summary, expected.summary),
		findMissingSubstrings(actual.Remedy, expected.remedy)...); len(
		missingTexts,
	) > 0 {
		t.Errorf("expected %q in %+v", missingTexts, actual)
	}
}
