package inspect

import (
	"context"
	"slices"

	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/secret"
)

// substitution is a Kustomization with the Secrets of its postBuild.substituteFrom.
type substitution struct {
	kustomization *model.Kustomization
	secrets       []secret.ExternalSecret
}

// listRelatedKustomizations returns a release's ancestor Kustomizations and their failing dependencies.
func listRelatedKustomizations(release *model.Release) (kustomizations []*model.Kustomization) {
	pending := slices.Clone(release.ParentKustomizations)
	visited := map[model.Key]bool{}
	for i := 0; i < len(pending); i++ {
		k := pending[i].Kustomization
		if k == nil || visited[pending[i].Key] {
			continue
		}
		visited[pending[i].Key] = true
		pending = append(pending, pending[i].Dependencies...)
		if i < len(release.ParentKustomizations) || len(secret.ListQuotingConditions(k)) > 0 {
			kustomizations = append(kustomizations, k)
		}
	}
	return kustomizations
}

// ListMaskInputs returns the masker's inputs other than the HelmRelease and its records. A change in the result
// invalidates the masker.
func ListMaskInputs(release *model.Release) []string {
	inputs := release.ListSourceURLs()
	for _, k := range listRelatedKustomizations(release) {
		inputs = append(inputs, k.Meta.Key().String())
		for _, ref := range k.Spec.PostBuild.ListSecrets() {
			inputs = append(inputs, k.Meta.Key().String()+" "+ref.Name)
			for _, condition := range secret.ListQuotingConditions(k) {
				inputs = append(inputs, condition.Message)
			}
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

func (i *Inspector) readSubstitutions(ctx context.Context, release *model.Release) []substitution {
	kustomizations := listRelatedKustomizations(release)
	substitutions := make([]substitution, len(kustomizations))
	parallel.ForEach(len(kustomizations), maxConcurrentReads, func(n int) {
		k := kustomizations[n]
		refs := k.Spec.PostBuild.ListSecrets()
		secrets := make([]secret.ExternalSecret, len(refs))
		parallel.ForEach(len(refs), maxConcurrentReads, func(n int) {
			external, err := readSecret(ctx, i.api, model.Key{Namespace: k.Meta.Namespace, Name: refs[n].Name})
			// A required Secret that is absent now existed when the Kustomization last applied the HelmRelease.
			external.Unreadable = err != nil && (!isAbsent(err) || !refs[n].Optional)
			secrets[n] = external
		})
		substitutions[n] = substitution{k, secrets}
	})
	return substitutions
}

func collectSubstitutionSecrets(
	maskerBuilder *secret.MaskerBuilder,
	release *model.Release,
	substitutions []substitution,
) {
	for _, entry := range substitutions {
		maskerBuilder.AddKustomization(entry.kustomization, entry.secrets)
		hasUnreadableSecret := slices.ContainsFunc(entry.secrets, func(s secret.ExternalSecret) bool {
			return s.Unreadable
		})
		// Only the nearest Kustomization substitutes into the HelmRelease itself.
		if hasUnreadableSecret && entry.kustomization == release.ParentKustomizations[0].Kustomization {
			maskerBuilder.HideInlineValues()
		}
	}
	if len(release.ParentKustomizations) > 0 {
		parent := release.ParentKustomizations[0]
		maskerBuilder.SetParentVisible(parent.Kustomization != nil || parent.Visibility.IsListed())
	}
}
