package remediation

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"

	"hrtop/kube"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/plan"
)

// permission is one verb on one object, in one cluster.
type permission struct {
	client kube.API
	verb   string
	ref    model.Ref
	// apiVersion is empty for a kind that kube.ListKnownResources resolves.
	apiVersion string
}

// runPreflight checks the permissions of every step, and that the plan is not stale.
func (e *execution) runPreflight(ctx context.Context) error {
	isConnected := func() bool {
		status := e.cluster.Status()
		return status.Loaded && status.Err == nil
	}
	if !isConnected() {
		e.reportProgress("Waiting for the connection")
		if err := e.cluster.WaitUntil(ctx, isConnected); err != nil {
			return err
		}
	}
	var checks []func() error
	for _, required := range e.listPermissions() {
		checks = append(checks, func() error { return required.checkAccess(ctx) })
	}
	var freshRelease *model.Release
	checks = append(checks, func() (err error) {
		freshRelease, err = e.cluster.RereadRelease(ctx, e.Release, e.NeedsRecords())
		return err
	})
	errs := make([]error, len(checks))
	parallel.ForEach(len(checks), maxConcurrency, func(i int) { errs[i] = checks[i]() })
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return e.revalidatePlan(ctx, freshRelease)
}

// revalidatePlan replans from freshRelease, an uncached read, and compares the result with the confirmed plan.
func (e *execution) revalidatePlan(ctx context.Context, freshRelease *model.Release) error {
	switch {
	case freshRelease == nil && e.Release.HelmRelease != nil:
		return &plan.StalePlanError{Change: "the HelmRelease was deleted"}
	case freshRelease == nil:
		return e.CheckRecords(nil)
	case freshRelease.HelmRelease != nil:
		e.currentHelmRelease = freshRelease.HelmRelease
		if e.ToleratesSpecChange() && e.acceptCommittedGeneration() {
			return nil // Flux or another plan has already applied the commit.
		}
		if err := e.CheckHelmRelease(e.currentHelmRelease, e.state.Generation); err != nil {
			return err
		}
	}
	if e.NeedsRecords() {
		if err := e.CheckRecords(freshRelease.GetNewestRecord()); err != nil {
			return err
		}
	}
	freshPlan := e.makePlan(ctx, freshRelease, e.Request)
	if err := cmp.Or(ctx.Err(), e.CheckFreshPlan(freshPlan)); err != nil {
		return err
	}
	// The outcome is evaluated against the state immediately before the first write.
	e.Plan = freshPlan
	return nil
}

func (e *execution) makePlan(ctx context.Context, release *model.Release, request plan.Request) *plan.Plan {
	replanner := &planner{
		cluster:          e.cluster,
		listHelmReleases: e.listHelmReleases,
		previewer:        preview.NewPreviewer(e.cluster),
		confirmedPlan:    e.Plan,
	}
	return replanner.makePlan(ctx, release, request)
}

func (e *execution) listPermissions() []permission {
	var required []permission
	for _, step := range e.Steps {
		stepPermission := step.GetPermission(e.Release)
		client := e.releaseAPI
		if stepPermission.Object.Kind == model.KindSecret || stepPermission.APIVersion != "" {
			client = e.storageAPI
		}
		for _, verb := range stepPermission.Verbs {
			if p := (permission{client, verb, stepPermission.Object, stepPermission.APIVersion}); !slices.Contains(
				required,
				p,
			) {
				required = append(required, p)
			}
		}
	}
	return required
}

func (p permission) checkAccess(ctx context.Context) error {
	resource, err := p.client.ResolveResource(ctx, cmp.Or(p.apiVersion, getKnownAPIVersion(p.ref.Kind)), p.ref.Kind)
	if err != nil {
		return err
	}
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb:      p.verb,
			Group:     resource.Group,
			Resource:  resource.Resource,
			Namespace: p.ref.Namespace,
			Name:      p.ref.Name,
		},
	}}
	response, err := p.client.Create(ctx, "authorization.k8s.io/v1", model.Ref{Kind: "SelfSubjectAccessReview"}, review)
	if err == nil {
		err = json.Unmarshal(response, &review, kube.LenientJSON)
	}
	switch {
	case err != nil:
		return err
	case !review.Status.Allowed:
		return refusalError{
			fmt.Errorf("no permission to %s %s in namespace %s", p.verb, resource.Resource, p.ref.Namespace),
		}
	default:
		return nil
	}
}

func getKnownAPIVersion(kind string) string {
	if knownResources := kube.ListKnownResources(kind); len(knownResources) > 0 {
		return knownResources[0].GroupVersion().String()
	}
	return ""
}

func newHelmReleaseRef(hr *model.HelmRelease) model.Ref {
	return model.Ref{Kind: model.KindHelmRelease, Key: hr.Key()}
}

func newSecretRef(key model.Key) model.Ref { return model.Ref{Kind: model.KindSecret, Key: key} }
