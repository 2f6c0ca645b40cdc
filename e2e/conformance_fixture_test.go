package e2e

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/e2e/cluster"
)

// dataFixture describes a chart's stateful objects, and how an upgrade changes them.
type dataFixture struct {
	Kind fixtureKind
	// WhenScaled and WhenDeleted are a StatefulSet's claim retention policy.
	WhenScaled, WhenDeleted string
	OmitsReplicas           bool
	// IsScaled scales the workload manually. HasDependent creates a Secret that the workload owns.
	IsScaled, HasDependent bool
}

type fixtureKind string

const (
	unchangedClaim         fixtureKind = "claim"
	droppedClaim           fixtureKind = "claim is dropped"
	retainedClaim          fixtureKind = "claim with resource-policy keep is dropped"
	addedClaim             fixtureKind = "claim is added"
	adoptedClaim           fixtureKind = "existing claim is added"
	lookupClaim            fixtureKind = "claim is rendered only while absent"
	hookClaim              fixtureKind = "claim is a hook"
	hookNamespace          fixtureKind = "namespace is a hook"
	droppedNamespace       fixtureKind = "namespace is dropped"
	unchangedNestedRelease fixtureKind = "nested release"
	droppedNestedRelease   fixtureKind = "nested release is dropped"
	bumpedDeployment       fixtureKind = "Deployment gets a new image"
	droppedDeployment      fixtureKind = "Deployment is dropped"
	bumpedStatefulSet      fixtureKind = "StatefulSet gets a new image, beside a claim"
	droppedStatefulSet     fixtureKind = "StatefulSet is dropped"
	reducedReplicas        fixtureKind = "StatefulSet gets fewer replicas"
	removedReplicas        fixtureKind = "StatefulSet loses spec.replicas"
	resizedClaimTemplate   fixtureKind = "StatefulSet gets a larger claim template"
	changedSelector        fixtureKind = "Deployment gets a new selector"
	changedSelectorClaim   fixtureKind = "Deployment gets a new selector, and a claim is dropped"
)

var (
	preservingFixtures = []fixtureKind{
		unchangedClaim, unchangedClaim, addedClaim, unchangedNestedRelease, bumpedStatefulSet,
	}
	changingFixtures = []fixtureKind{
		droppedClaim, droppedClaim, retainedClaim, addedClaim, adoptedClaim, adoptedClaim, lookupClaim, hookClaim,
		hookNamespace, droppedNamespace, droppedNestedRelease, droppedDeployment, bumpedStatefulSet, bumpedStatefulSet,
		droppedStatefulSet, reducedReplicas, removedReplicas,
	}
	repairFixtures = []fixtureKind{
		resizedClaimTemplate, resizedClaimTemplate, resizedClaimTemplate,
		changedSelector, changedSelector, changedSelectorClaim,
	}
	imageBumpFixtures = []fixtureKind{bumpedDeployment, bumpedStatefulSet, bumpedStatefulSet}
)

func (f dataFixture) isOneOf(kinds ...fixtureKind) bool { return slices.Contains(kinds, f.Kind) }

// buildTemplate returns the fixture's part of the chart.
func (f dataFixture) buildTemplate(b *testBed) string {
	claim := formatClaim(releaseClaimName)
	switch f.Kind {
	case unchangedClaim:
		return claim
	case droppedClaim:
		return switchOnChange(claim, "")
	case retainedClaim:
		return switchOnChange(formatClaim(releaseClaimName+", annotations: {helm.sh/resource-policy: keep}"), "")
	case addedClaim, adoptedClaim:
		return switchOnChange("", claim)
	case lookupClaim:
		return formatLookupClaim()
	case hookClaim:
		return formatClaim(releaseClaimName + ", " + hookAnnotations)
	case hookNamespace:
		return formatNamespace(hookAnnotations)
	case droppedNamespace:
		return switchOnChange(formatNamespace(""), "")
	case unchangedNestedRelease:
		_, manifest := b.declareNestedRelease("ledger")
		return manifest
	case droppedNestedRelease:
		_, manifest := b.declareNestedRelease("ledger")
		return switchOnChange(manifest, "")
	default:
		return f.buildWorkloadTemplate()
	}
}

func (f dataFixture) buildWorkloadTemplate() string {
	claim := formatClaim(releaseClaimName)
	changingDeployment := formatDeployment(switchOnChange("stable", "canary"))
	statefulSet := statefulSetTemplate{Replicas: "replicas: 1", WhenScaled: f.WhenScaled, WhenDeleted: f.WhenDeleted}
	if f.OmitsReplicas {
		statefulSet.Replicas = ""
	}
	switch f.Kind {
	case bumpedDeployment:
		return formatDeployment("stable")
	case droppedDeployment:
		return switchOnChange(formatDeployment("stable"), "")
	case changedSelector:
		return changingDeployment
	case changedSelectorClaim:
		return changingDeployment + "---\n" + switchOnChange(claim, "")
	case bumpedStatefulSet:
		return claim + "---\n" + statefulSet.String()
	case droppedStatefulSet:
		return switchOnChange(statefulSet.String(), "")
	case reducedReplicas:
		statefulSet.Replicas = switchOnChange("replicas: 2", "replicas: 1")
	case removedReplicas:
		statefulSet.Replicas = switchOnChange("replicas: 2", "")
	case resizedClaimTemplate:
		statefulSet.ClaimSize = switchOnChange("1Gi", "2Gi")
	default:
		return ""
	}
	return statefulSet.String()
}

func (f dataFixture) getWorkloadRef(app cluster.App) cluster.Ref {
	if f.isOneOf(bumpedDeployment, droppedDeployment, changedSelector, changedSelectorClaim) {
		return getDeploymentRef(app)
	}
	return getStatefulSetRef(app)
}

// applyManualChanges runs after the state is staged, since staging could revert these changes.
func (f dataFixture) applyManualChanges(b *testBed, app cluster.App) {
	if f.Kind == adoptedClaim && !b.hasObject(getClaimRef(app)) {
		b.createClaim(getClaimRef(app))
	}
	workload := f.getWorkloadRef(app)
	if !b.hasObject(workload) {
		return
	}
	if f.IsScaled {
		b.scaleWorkload(workload, b.getObject[inventoryObject](workload).Spec.Replicas+1)
	}
	if f.HasDependent {
		b.createDependentSecret(workload)
	}
}

func (b *testBed) hasObject(ref cluster.Ref) bool {
	b.t.Helper()
	_, err := b.cluster.Get[cluster.Object](b.ctx, ref)
	if apierrors.IsNotFound(err) {
		return false
	}
	b.requireNoError(err)
	return true
}
