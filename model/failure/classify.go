package failure

import (
	"regexp"
	"slices"
	"strings"

	"hrtop/model"
)

// matcher matches one error format, after its wrappers are removed.
type matcher struct {
	kind model.FailureKind
	// substring, if set, occurs in every match. A substring search is much faster than compiling and running pattern.
	substring string
	pattern   func() *regexp.Regexp
}

func newMatcher(kind model.FailureKind, substring, expression string) matcher {
	return matcher{kind, substring, compileLazily(expression)}
}

const (
	// objectPrefixExpr matches the API server's prefix: Deployment.apps "api", or services "api". An outline replaces
	// an unknown group with dots.
	objectPrefixExpr = `^(?:(?P<kind>\w*)[\w.-]* )?"(?P<name>[^"]*)" `
	templatePathExpr = `(?P<name>[\w./-]+/templates/[\w./-]+(?::\d+)?)(?::\d+)?`
	detailExpr       = `(?P<detail>.*)`
)

// matchers are tried in order, so a generic error such as a timeout follows the specific errors.
var matchers = []matcher{
	newMatcher(
		model.TemplateError, " error ",
		`^(?:(?P<checked>execution)|parse) error (?:at|in) \(`+templatePathExpr+`\): `+detailExpr,
	),
	newMatcher(
		model.TemplateError, "YAML parse error",
		`^(?:error while [^:]+: )?YAML parse error on `+templatePathExpr+
			`: (?:error (?:converting YAML to JSON|unmarshaling JSON): )?`+detailExpr,
	),
	// In a chain of includes, the innermost template has the cause.
	newMatcher(
		model.TemplateError, "executing",
		`^(?:.*\s)?`+templatePathExpr+`:? executing "[^"]*" at <(?P<field>.*?)>: (?:error calling \w+: )?`+detailExpr,
	),
	newMatcher(model.TemplateError, "/templates/", `^(?:template: |chart [^:]+: )?`+templatePathExpr+`:? `+detailExpr),
	newMatcher(
		model.ValuesInvalid, "values don't meet",
		`values don't meet the specifications[^:]*`+
			`(?:: (?:[\w.-]+: )?- (?:at '/?(?P<field>[^']*)'|(?P<field>[^: ]+)): `+detailExpr+`)?`,
	),
	newMatcher(
		model.ValuesInvalid, "could not resolve",
		`^could not resolve (?P<kind>\w+) chart values reference '(?P<namespace>[^/']+)/`+
			`(?P<name>[^']+)' with key '[^']*': `+detailExpr,
	),
	newMatcher(
		model.ChartUnusable, "",
		`(?P<detail>chart requires kubeVersion.*|found in Chart.yaml, but missing in charts/ directory.*|`+
			`only the Chart API v2.*|library charts are not installable.*)`,
	),
	newMatcher(
		model.PostRenderFailed, "error while",
		`error while (?:running post render|parsing post rendered output)[^:]*: `+detailExpr,
	),
	newMatcher(
		model.WebhookUnavailable, "failed calling webhook",
		`failed calling webhook "(?P<by>[^"]+)"(?:: (?:failed to call webhook: )?`+
			`(?:Post "?https://(?:(?P<service>[\w-]+)\.(?P<serviceNamespace>[\w-]+)\.svc)?\S*: )?`+detailExpr+`)?`,
	),
	newMatcher(model.WebhookUnavailable, "failed calling webhook", `failed calling webhook`),
	newMatcher(
		model.WebhookUnavailable, "conversion webhook",
		`(?P<by>conversion webhook for \S+ Kind=\w+) failed: `+detailExpr,
	),
	newMatcher(
		model.DeniedByPolicy, "admission webhook",
		`admission webhook "(?P<by>[^"]+)"(?: denied the request:? ?`+detailExpr+`)?`,
	),
	newMatcher(
		model.DeniedByPolicy, "ValidatingAdmissionPolicy",
		`(?:`+objectPrefixExpr+`.*)?ValidatingAdmissionPolicy '?(?P<by>[^' ]+)'?(?:.*? denied request: `+detailExpr+
			`)?`,
	),
	newMatcher(
		model.PermissionDenied, "is forbidden",
		objectPrefixExpr+`is forbidden: (?P<detail>User "[^"]+" cannot \w+ resource "[^"]+")`,
	),
	newMatcher(
		model.PermissionDenied, "is forbidden", `is forbidden: (?P<detail>User "[^"]+" cannot \w+ resource "[^"]+")`,
	),
	newMatcher(
		model.PermissionDenied, "grant RBAC",
		`(?:`+objectPrefixExpr+`is forbidden: )?(?P<detail>(?:user "[^"]+" )?.*attempting to grant RBAC.*)`,
	),
	newMatcher(
		model.QuotaExceeded, "exceeded quota",
		`(?:`+objectPrefixExpr+`is forbidden: )?exceeded quota: (?P<by>[\w.-]+)(?:, `+detailExpr+`)?`,
	),
	newMatcher(
		model.OwnershipConflict, "cannot be imported",
		`(?P<kind>\w+) "(?P<name>[^"]+)"`+
			`(?: in namespace "(?P<namespace>[^"]*)")? exists and cannot be imported[^:]*: `+
			`(?:invalid ownership metadata; )?`+detailExpr,
	),
	newMatcher(model.OwnershipConflict, "invalid ownership", `invalid ownership metadata`),
	newMatcher(
		model.TooLarge, "",
		`(?:`+objectPrefixExpr+`is invalid: )?(?:data: Too long: (?:must have at most|may not be more than) 1048576|`+
			`.*[Rr]equest entity too large|.*request is too large)`,
	),
	newMatcher(model.InvalidField, "is invalid", objectPrefixExpr+`is invalid: \[?(?P<field>[^\s:]*): `+detailExpr),
	newMatcher(
		model.APIMissing, "no matches for kind",
		`(?:for name: "(?P<name>[^"]*)".*)?no matches for kind "(?P<kind>[^"]+)" in version "(?P<api>[^"]+)"`,
	),
	newMatcher(model.APIMissing, "", `resource mapping not found|no matches for kind`),
	newMatcher(model.ApplyConflict, "conflict", `conflicts? with "(?P<by>[^"]+)"[^:]*: (?:- )?\.(?P<field>\S+)`),
	newMatcher(model.ApplyConflict, "Apply failed", `Apply failed with \d+ conflict`),
	newMatcher(
		model.UnknownField, "not declared in schema",
		`(?:^|errors: )\.(?P<field>\S+): (?P<detail>field not declared in schema)`,
	),
	newMatcher(
		model.UnknownField, "ValidationError",
		`ValidationError\((?P<kind>\w+)[^)]*\): (?P<detail>unknown field) "(?P<field>[^"]+)"`,
	),
	newMatcher(model.UnknownField, "unknown field", `(?P<detail>unknown field) "(?P<field>[^"]+)"`),
	newMatcher(model.InvalidField, "", `(?:^|errors: )\.(?P<field>\S+): `+detailExpr),
	newMatcher(
		model.InvalidField, "ValidationError", `ValidationError\((?P<kind>\w+)\.?(?P<field>[^)]*)\): `+detailExpr,
	),
	newMatcher(
		model.InvalidField, "cannot unmarshal",
		`(?:^(?P<kind>\w+) in version "[^"]+" cannot be handled as a \w+: )?json: `+
			`(?P<detail>cannot unmarshal \w+ into Go struct field \w*\.(?P<field>\S+) of type \S+)`,
	),
	newMatcher(
		model.InvalidField, "cannot be handled",
		`^(?P<kind>\w+) in version "[^"]+" cannot be handled as a \w+: `+detailExpr,
	),
	newMatcher(
		model.InvalidField, "",
		`^(?P<detail>(?:apiVersion|kind) not set.*|resource name may not be empty|.*metadata\.name.* is required.*)`,
	),
	newMatcher(
		model.InvalidField, "quantit",
		`(?P<detail>quantities must match the regular expression|unable to parse (?:quantity's suffix|`+
			`numeric part of quantity))`,
	),
	newMatcher(model.NoNamespace, "not found", `namespaces "(?P<by>[^"]+)" not found`),
	newMatcher(
		model.AlreadyExists, "already exists",
		`(?:^object is being deleted: |^)(?P<kind>\w+)[\w.-]* "(?P<name>[^"]+)" already exists`,
	),
	newMatcher(model.Forbidden, "is forbidden", objectPrefixExpr+`is forbidden: `+detailExpr),
	newMatcher(
		model.ServerError, "",
		`(?P<detail>etcdserver: .*|[Kk]ubernetes cluster unreachable.*|the object has been modified.*|`+
			`the server is currently unable to handle.*|http2: client connection lost|(?:dial|read) tcp .*|`+
			`.*retrieve the complete list of server APIs.*)`,
	),
	newMatcher(model.NotRemoved, "", `still exists|status: 'Terminating'`),
	newMatcher(model.TimedOut, "failed", `^job (?:(?P<name>\S+) )?failed: `+detailExpr+`|^pod (?P<name>\S+) failed`),
	newMatcher(
		model.TimedOut, "not ready",
		`not ready(?:, name: (?P<name>[^,]+), kind: (?P<kind>\w+),.*|\. status: \w+, message: (?P<detail>.*?)`+
			`(?: resource \w+/| context deadline|$))`,
	),
	newMatcher(model.TimedOut, "", `stalled resources|context deadline|timed out waiting|timeout waiting`),
}

var (
	pendingObjectPattern = compileLazily(`(\w+)/(?:([\w.-]*)/)?([\w.:-]+) (?:status:|not ready|still exists)`)
	immutablePattern     = compileLazily(
		`immutable|updates to statefulset spec|may not (?:change|be changed)|cannot change|pod updates may not|` +
			`can not be less than|updates to \w+ are forbidden|may not be modified`,
	)
	// dumpedValuePattern matches an uninformative value: an object, which masking omits, or an empty value.
	dumpedValuePattern = compileLazily(`Invalid value: (?:[\w.*&\[\]]*[{\[].*[}\]]|"?null"?|""): `)
	// nextFieldPattern matches the start of the next field error of the same object.
	nextFieldPattern = compileLazily(
		`, [\w.\[\]/-]+: (?:Invalid value|Required value|Forbidden|Too long|Too many|Not found|Duplicate value|` +
			`Unsupported value)`,
	)
)

func (p *Part) classifyError(text string) {
	for _, candidate := range matchers {
		if strings.Contains(text, candidate.substring) && p.captureFields(candidate.pattern(), text) >= 0 {
			p.Kind = candidate.kind
			break
		}
	}
	switch p.Kind {
	case "":
		p.Detail = text
	case model.TemplateError:
		p.Object.Kind = model.KindTemplate
	case model.ValuesInvalid:
		p.Field = strings.ReplaceAll(p.Field, "/", ".")
	case model.APIMissing:
		if p.IsStoredManifest {
			p.Kind = model.StoredAPIRemoved
		}
	case model.InvalidField:
		p.refineInvalidField()
	case model.TimedOut, model.NotRemoved:
		p.parsePendingObjects(text)
	}
	if p.Hook != "" && (p.Kind == "" || p.Kind == model.TimedOut) {
		p.Kind = model.FailedHook
	}
	p.Object.Kind = normalizeKind(p.Object.Kind)
	p.simplifyDetail()
}

// refineInvalidField keeps the first of an object's field errors. It classifies the failure as ImmutableField only if
// all errors are, because no repair fixes the others.
func (p *Part) refineInvalidField() {
	fieldMatches := nextFieldPattern().FindAllStringIndex(p.Detail, -1)
	errors, offset := make([]string, 0, len(fieldMatches)+1), 0
	for _, match := range fieldMatches {
		errors = append(errors, p.Detail[offset:match[0]])
		offset = match[0] + len(", ")
	}
	errors = append(errors, p.Detail[offset:])
	if len(fieldMatches) > 0 {
		errors[len(fieldMatches)] = strings.TrimSuffix(errors[len(fieldMatches)], "]")
	}
	switch other := slices.IndexFunc(errors, func(text string) bool { return !immutablePattern().MatchString(text) }); {
	case other < 0:
		p.Kind = model.ImmutableField
	case other > 0 && p.Object.Kind != "Job":
		p.Field, errors[0], _ = strings.Cut(errors[other], ": ")
	case strings.Contains(errors[len(errors)-1], "field is immutable") && p.Object.Kind == "Job":
		// A Job's selector is generated, so the error for a replacement also reports a missing selector.
		p.Kind = model.ImmutableField
	}
	p.Detail = dumpedValuePattern().ReplaceAllString(errors[0], "")
	if p.Kind == model.InvalidField &&
		!slices.ContainsFunc(errors, func(text string) bool { return !strings.Contains(text, "already allocated") }) {
		p.Kind = model.AddressInUse
	}
}

func (p *Part) parsePendingObjects(text string) {
	for _, match := range pendingObjectPattern().FindAllStringSubmatch(text, -1) {
		p.PendingObjects = append(p.PendingObjects, model.Ref{Kind: match[1], Namespace: match[2], Name: match[3]})
	}
	switch {
	case len(p.PendingObjects) > 0:
		p.Object = p.PendingObjects[0]
	case strings.HasPrefix(text, "job "):
		p.Object.Kind = "Job"
	case strings.HasPrefix(text, "pod "):
		p.Object.Kind = "Pod"
	}
}

// commonKinds maps the API server's plural resource names back to kinds.
var commonKinds = []string{
	"ConfigMap", "Secret", "Service", "ServiceAccount", "Pod", "PersistentVolumeClaim", "PersistentVolume", "Namespace",
	"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Ingress", "NetworkPolicy", "Role", "RoleBinding",
	"ClusterRole", "ClusterRoleBinding", "PodDisruptionBudget", "CustomResourceDefinition",
}

func normalizeKind(resource string) string {
	for _, kind := range commonKinds {
		lower := strings.ToLower(kind)
		if resource == lower+"s" || resource == lower+"es" || resource == strings.TrimSuffix(lower, "y")+"ies" {
			return kind
		}
	}
	return resource
}
