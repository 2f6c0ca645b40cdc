package preview

import (
	"context"

	"hrtop/kube/desired"
	"hrtop/model"
	"hrtop/model/rollout"
)

// FindDeclaredPolicy searches the fetched commit for a policy that stops the parent Kustomization from updating the
// HelmRelease. It sends no request if kustomize-controller has written the HelmRelease since that commit was fetched.
func (p *Previewer) FindDeclaredPolicy(
	ctx context.Context, release *model.Release,
) (policy model.ApplyPolicy, file string, err error) {
	if len(release.ParentKustomizations) == 0 || release.ParentKustomizations[0].DescribeReadError() != "" {
		return "", "", nil
	}
	parent := release.ParentKustomizations[0]
	lastApply := release.HelmRelease.Meta.GetLastWriteTime(func(fields *model.ManagedFields) bool {
		return fields.Manager == model.WriterKustomize
	})
	if lastApply.After(parent.GetFetchedArtifact().UpdateTime) {
		return "", "", nil
	}
	spec, err := desired.ReadBuildSpec(ctx, p.cluster.API(), parent.Kustomization.APIVersion, parent.Key)
	if err != nil {
		return "", "", err
	}
	artifact, err := p.fetchArtifact(ctx, parent.GetFetchedArtifact())
	if err != nil {
		return "", "", err
	}
	return rollout.FindDeclaredPolicy(artifact, spec.Path, release.ID.Key)
}
