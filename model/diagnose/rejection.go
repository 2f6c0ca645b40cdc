package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"hrtop/model"
)

const correctInGitAdvice = "Correct it in Git."

// describeFailure sets the clause, the advice and the FaultDomain for the failure's kind.
func (e *explanationBuilder) describeFailure() {
	subject := e.part.Rejector
	e.FaultDomain = model.FaultInCluster
	switch e.Kind {
	case model.TemplateError, model.ValuesInvalid, model.ChartUnusable, model.PostRenderFailed, model.TooLarge:
		e.describeRendering()
	case model.TimedOut, model.FailedHook, model.NotRemoved:
		e.describeWait()
	case model.InvalidField, model.UnknownField, model.ImmutableField:
		e.describeField()
	case model.StaleField:
		e.clause = joinClause(e.formatObject()+" keeps a field that the new manifest does not set", e.Field, e.Detail)
		if e.analysis.ConflictingManager != "" {
			e.FaultDomain, e.clause = model.FaultInManualEdit, e.clause+" (set by "+e.analysis.ConflictingManager+")"
		}
	case model.StaleHook:
		e.FaultDomain = model.FaultInChart
		e.clause = e.formatObject() +
			" is a leftover hook of an earlier attempt, and its delete policy lacks before-hook-creation"
		e.advice = "Add that to the hook's helm.sh/hook-delete-policy."
	case model.WebhookUnavailable:
		e.describeWebhook()
	case model.DeniedByPolicy:
		e.clause = joinClause("admission policy "+subject+" denied "+e.formatObject(), e.Detail)
		e.advice = "Meet the policy in Git or have it changed, then try again."
	case model.PermissionDenied:
		e.clause = joinClause("Flux lacks a permission for "+e.formatObject(), e.Detail)
		e.advice = "Grant it to the release's service account, then try again."
	case model.QuotaExceeded:
		e.clause = joinClause("quota "+subject+" has no room for "+e.formatObject(), e.Detail)
		e.advice = "Raise the quota or ask for less, then try again."
	case model.Forbidden:
		e.clause = joinClause(e.formatObject()+" is forbidden", e.Detail)
		e.advice = "Change that in the cluster, or the object in Git, then try again."
	case model.OwnershipConflict:
		e.describeOwner()
	case model.AddressInUse:
		e.clause = joinClause(
			e.formatObject()+" asks for a port or an address that another Service has", e.Field,
			strings.TrimPrefix(e.Detail, "Invalid value: "),
		)
		e.advice = "Find that Service, in any namespace, and have it give that up, then try again. Or ask for " +
			"another in Git."
	case model.AlreadyExists:
		e.clause = e.formatObject() + " already exists"
		e.advice = "Check that the chart does not render it twice, and that nothing else makes it, then try again."
	case model.ApplyConflict:
		e.clause = joinClause("field manager "+subject+" owns a field of "+e.formatObject(), e.Field)
		e.advice = "Stop one of the two from setting the field, then try again."
		if strings.HasPrefix(subject, "kubectl") {
			e.FaultDomain = model.FaultInManualEdit
		}
	case model.APIMissing, model.StoredAPIRemoved:
		e.describeMissingAPI()
	case model.NoNamespace:
		e.clause = fmt.Sprintf("namespace %q is not there", subject)
		e.advice = "Create the namespace, or let Flux do it:"
		e.edit = []string{"spec:", "  install:", "    createNamespace: true"}
	case model.ServerError:
		e.clause = joinClause("the API server did not take it", e.Detail)
		e.advice = "That usually passes, so try again."
	default:
		e.FaultDomain = ""
		e.clause = joinClause(e.Detail)
		e.advice = "Deal with that, then try again."
		if e.Object.Name != "" {
			e.clause = joinClause(e.formatObject()+" was rejected", e.Detail)
		}
	}
}

func (e *explanationBuilder) describeField() {
	e.FaultDomain = e.getChangedInput()
	e.clause = joinClause(e.formatObject()+" is invalid", e.Field, e.Detail)
	e.advice = correctInGitAdvice
	version := e.hr.Status.LastAttemptedRevision
	switch _, buildMetadata, _ := strings.Cut(version, "+"); {
	case e.part.Change.Key != "":
		e.describeChange()
	case e.Kind == model.ImmutableField:
		e.clause = joinClause("it changes an immutable field of "+e.formatObject(), e.Field)
		e.advice = "Take the change back in Git."
		if !strings.HasSuffix(e.Detail, "field is immutable") && e.analysis.Field == "" {
			e.clause = joinClause(e.clause, strings.TrimPrefix(e.Detail, "Forbidden: "))
		}
	case e.Kind == model.UnknownField && isCustomAPI(e.part.APIVersion) && e.hr.Spec.Upgrade.CRDs != "CreateReplace" &&
		e.FaultDomain != model.FaultInValues && e.Reason != "InstallFailed":
		e.FaultDomain = model.FaultInSpec
		e.clause = joinClause("the CRD of "+e.formatObject()+" is older than the chart, and lacks a field", e.Field)
		e.advice, e.edit = "Flux leaves a chart's CRDs alone on an upgrade, unless the spec says:", replaceCRDsEdit
	case e.Kind == model.UnknownField:
		e.clause = joinClause(e.formatObject()+" has a field that the cluster does not know", e.Field)
		e.advice = "Correct its name or its indentation in Git. If it is right, the cluster or the CRD is too old " +
			"for it."
	case buildMetadata != "" && strings.Contains(e.Detail, "+"+buildMetadata) &&
		(strings.Contains(e.Field, "labels") || strings.Contains(e.Field, "name")):
		e.FaultDomain = model.FaultInChart
		e.clause = joinClause(
			fmt.Sprintf("Flux appended +%s to the chart's version, which %s cannot have in %s",
				buildMetadata, e.formatObject(), e.Field),
			e.Detail,
		)
		e.advice = "Replace the plus where the chart's templates use the version:"
		e.edit = []string{`{{ .Chart.Version | replace "+" "_" }}`}
	case unquotedScalarPattern().MatchString(e.Detail):
		e.FaultDomain = model.FaultInChart
		e.advice = "YAML does not read it as text. Have the template quote it, or put a second pair of quotes in the " +
			"value."
	}
}

// unquotedScalarPattern matches the error for a number or a boolean in a string field.
var unquotedScalarPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^expected string, got (?:-?\d|number|bool|true|false)`)
})

func (e *explanationBuilder) describeChange() {
	change := e.part.Change
	e.clause = joinClause(
		"it changes an immutable field of "+e.formatObject(), e.Field+", from "+change.From+" to "+change.To,
	)
	e.advice = "Take the change back in Git."
	if change.ClearsValue() {
		// Every upgrade fails on this field, so the attempt's other changes are irrelevant.
		e.FaultDomain, e.edit = model.FaultInChart, []string{change.Key + ": " + change.From}
		e.advice = "It renders null where the live object has a value, often the cluster's default. Have it leave " +
			"the field out, or render that value."
	}
}

func (e *explanationBuilder) describeOwner() {
	owner := e.part.Owner
	if owner == (model.Key{}) {
		e.clause = e.formatObject() + " already exists, and is not marked as this release's"
		e.advice = "Give the object another name in Git. Or, if nothing else manages the live one, give it this " +
			"release's meta.helm.sh annotations and Helm's label, then try again."
		return
	}
	e.FaultDomain = model.FaultInValuesOrChart
	e.clause = fmt.Sprintf("%s already belongs to Helm release %q",
		e.formatObject(), cmp.Or(owner.Name, e.Storage.Name))
	if owner.Namespace != "" {
		e.clause += " in namespace " + owner.Namespace
	}
	e.advice = "Only one release can have it: rename it or turn it off in one of the two, in Git. If the other " +
		"release is gone, give the object this one's meta.helm.sh annotations."
}

var replaceCRDsEdit = []string{"spec:", "  upgrade:", "    crds: CreateReplace"}

// isCustomAPI reports whether apiVersion is served by a CRD rather than built into Kubernetes.
func isCustomAPI(apiVersion string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	builtIn := strings.HasSuffix(group, ".k8s.io") && !strings.HasPrefix(group, "gateway.") &&
		!strings.HasPrefix(group, "snapshot.") && !strings.HasPrefix(group, "autoscaling.")
	return strings.Contains(group, ".") && !builtIn
}

func (e *explanationBuilder) describeMissingAPI() {
	kind := fmt.Sprintf("kind %q in version %q", e.Object.Kind, e.part.APIVersion)
	switch {
	case e.Kind == model.StoredAPIRemoved:
		e.retryWillFail = true
		e.clause = "the stored revision, not the new chart, has " + kind + ", which the cluster no longer serves"
		e.advice = "No change in Git helps: the stored manifest has to lose that object."
	case isCustomAPI(e.part.APIVersion):
		e.clause = "the cluster does not serve " + kind
		e.advice = "Install its CRD first, and add its release to dependsOn. Or turn that object off in the values."
		if e.Reason != "InstallFailed" && e.hr.Spec.Upgrade.CRDs == "" && e.analysis.ChartChanged {
			e.advice, e.edit = e.advice+" If the new chart brings the CRD, Flux installs it only with:", replaceCRDsEdit
		}
	default:
		e.FaultDomain, e.retryWillFail, e.needsCommit = model.FaultInChart, true, true
		e.clause = "the cluster does not serve " + kind
		e.advice = "Move to a chart that uses a current API, or turn that object off in the values."
	}
}

func (e *explanationBuilder) describeWebhook() {
	e.clause = joinClause("webhook "+e.part.Rejector+" did not answer for "+e.formatObject(), e.Detail)
	e.advice = "Repair the webhook's service, then try again."
	if !e.analysis.IsReleaseWebhook {
		return
	}
	e.FaultDomain = model.FaultInChart
	e.clause = joinClause("the chart's own webhook "+e.part.Rejector+" was not up yet for "+e.formatObject(), e.Detail)
	e.advice = "Try again once its pods are ready."
	if spec := &e.hr.Spec.Install; e.Reason == "InstallFailed" && !spec.RetriesOnFailure() {
		e.advice = "Have Flux retry without uninstalling:"
		e.edit = []string{"spec:", "  install:", "    strategy:", "      name: RetryOnFailure"}
		if spec.Remediation.Retries != 0 || len(e.Records) == 0 {
			e.FaultDomain = model.FaultInSpec
			e.clause += ". The uninstall remediation keeps removing it before it starts"
			// While the failed install's record exists, a retry is an upgrade, and the webhook is running by then.
			e.retryWillFail, e.needsCommit = len(e.Records) == 0, len(e.Records) == 0
		}
	}
}
