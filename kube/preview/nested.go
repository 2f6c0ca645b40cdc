package preview

import (
	"encoding/json/v2"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"hrtop/kube"
	"hrtop/kube/desired"
	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/record"
	"hrtop/model/textdiff"
)

// maxNestingDepth bounds the recursion into HelmReleases that are part of another release's manifest.
const maxNestingDepth = 3

// analyzeNestedReleases previews each HelmRelease in the manifest whose spec, values or chart source changes.
func (b *builder) analyzeNestedReleases() (totalImpact model.Impact) {
	for _, document := range b.To.Documents {
		if document.Kind != model.KindHelmRelease || b.Reinstalls {
			continue
		}
		var declared model.HelmRelease
		raw, err := yaml.YAMLToJSON([]byte(document.Text))
		if err != nil || json.Unmarshal(raw, &declared, kube.LenientJSON) != nil {
			continue // The dry run reports the invalid object.
		}
		declared.Meta.Namespace = document.Namespace
		inputs := slices.Concat(listChartSources(&declared), desired.ListValuesRefs(&declared))
		if !declared.Spec.Suspend && (b.isModified(document.Ref) || slices.ContainsFunc(inputs, b.isModified)) {
			totalImpact = totalImpact.Merge(b.analyzeNestedRelease(document, &declared))
		}
	}
	return totalImpact
}

func listChartSources(hr *model.HelmRelease) (sources []model.Ref) {
	if ref, ok := hr.GetChartRef(); ok {
		sources = append(sources, ref)
	}
	if ref, ok := hr.GetTemplateSourceRef(); ok {
		sources = append(sources, ref)
	}
	return sources
}

// isModified reports whether the change adds or updates ref.
func (b *builder) isModified(ref model.Ref) bool {
	return slices.ContainsFunc(b.Objects, func(object changeset.Object) bool {
		return object.Ref == ref && object.Op != textdiff.Removed
	})
}

// analyzeNestedRelease reports each possible data loss as a read error if the nested release cannot be rendered.
func (b *builder) analyzeNestedRelease(document record.Document, declared *model.HelmRelease) model.Impact {
	live, err := kube.GetObject[model.HelmRelease](b.ctx, b.access.API, document.APIVersion, document.Ref)
	if apierrors.IsNotFound(err) {
		return model.Impact{}
	}
	if err == nil && b.canRenderNested(declared) {
		if nested := b.renderNestedRelease(live, declared); nested != nil && nested.Rendered {
			return attributeImpact(nested.Impact, document.Ref)
		}
	}
	worstCase := impact.New(b.access.API).AnalyzeReleaseWorstCase(b.ctx, document)
	readErrors := worstCase.ReadErrors
	for _, loss := range worstCase.ListDataLosses() {
		const format = "%s changes and cannot be rendered, so it may delete %s"
		readErrors = append(readErrors, fmt.Sprintf(format, document.Ref, loss.Ref))
	}
	return model.Impact{ReadErrors: readErrors}
}

// canRenderNested is false if a chart source changes, since the cluster does not have the new artifact yet.
func (b *builder) canRenderNested(declared *model.HelmRelease) bool {
	return b.release.HelmRelease.Spec.KubeConfig == nil && b.nestingDepth < maxNestingDepth &&
		!slices.ContainsFunc(listChartSources(declared), b.isModified)
}

// renderNestedRelease returns nil if the release cannot be loaded.
func (b *builder) renderNestedRelease(live, declared *model.HelmRelease) *changeset.Preview {
	release, err := desired.LoadNestedRelease(b.ctx, b.cluster, live, declared.Spec, b.To.Documents)
	if err != nil {
		return nil
	}
	return b.renderAtDepth(b.ctx, release, Options{}, b.nestingDepth+1)
}

func attributeImpact(nested model.Impact, cause model.Ref) model.Impact {
	attributedImpact := model.Impact{Deletions: slices.Clone(nested.Deletions), ReadErrors: nested.ReadErrors}
	for i := range attributedImpact.Deletions {
		attributedImpact.Deletions[i].Cause = cause
	}
	return attributedImpact
}
