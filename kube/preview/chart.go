package preview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hrtop/kube/desired"
	"hrtop/kube/render"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/flux"
)

var errNotFound = errors.New("object not found")

// loadChart sets the job's chart: a local path, or the artifact of a source in the cluster.
func (b *builder) loadChart(chart desired.ChartSource) (err error) {
	if chart.LocalPath != "" {
		b.job.ChartPath = chart.LocalPath
		b.job.ValuesFiles, err = b.findValuesFiles(chart.Ref)
		return err
	}
	source, err := b.findChartSource(chart.Ref)
	if err != nil {
		return err
	}
	if flux.DetectController(b.release).IgnoresChartDigest != flux.Yes {
		b.job.BuildMetadata = formatBuildMetadata(source)
	}
	b.job.Archive, err = b.fetchArtifact(b.ctx, source.Status.Artifact)
	return err
}

// findChartSource returns the source ref if its artifact is the desired chart, or else another HelmChart with that
// chart.
func (b *builder) findChartSource(ref model.Ref) (*model.Source, error) {
	if ref.Name == "" {
		return nil, errors.New("the spec names no chart")
	}
	source := b.cluster.GetSource(ref)
	// With a focus, the cache may hold only the sources that the observed specs reference.
	if !slices.ContainsFunc(b.release.Chain, func(link model.SourceLink) bool { return link.Ref == ref }) {
		err := b.cluster.ReadFullCache(b.ctx, func(cache *diagnose.ObjectCache) { source = cache.GetSource(ref) })
		if err != nil {
			return nil, err
		}
	}
	releaseWithSource := *b.release
	releaseWithSource.Chain = model.SourceChain{{Ref: ref, Source: source}}
	matchesSpec := source != nil && !releaseWithSource.IsChartTemplatePending()
	if matchesSpec && hasCurrentArtifact(source) {
		return source, nil
	}

	var equivalentChart *model.Source
	err := b.cluster.ReadFullCache(b.ctx, func(cache *diagnose.ObjectCache) {
		equivalentChart = findEquivalentChart(cache, b.release.HelmRelease)
	})
	observedLink := b.release.Chain.Chart()
	template := b.release.HelmRelease.Spec.Chart
	switch {
	case err != nil || equivalentChart != nil:
		return equivalentChart, err
	case observedLink.Ref == ref && !observedLink.Visibility.IsListed():
		return nil, fmt.Errorf("%s cannot be seen: %s", ref, observedLink.Visibility.Reason)
	case template != nil && !matchesSpec:
		return nil, fmt.Errorf("chart %s is not in the cluster yet, since Flux fetches a chart only for a spec "+
			"that it has taken up; pass it with hrtop preview --chart",
			strings.TrimSpace(template.Spec.Chart+" "+template.Spec.Version))
	default:
		return nil, fmt.Errorf("%s has no chart for the spec", ref)
	}
}

func hasCurrentArtifact(source *model.Source) bool {
	isReconciled := source.IsStatic() || source.Status.ObservedGeneration == source.Meta.Generation
	return isReconciled && source.Status.Artifact.Revision != "" &&
		!source.Status.Conditions.Get(model.Stalled).IsTrue()
}

// findEquivalentChart returns a HelmChart with the exact version that hr pins, from the same repository URL, or nil.
// valuesFiles change the artifact, so neither side may have any.
func findEquivalentChart(cache *diagnose.ObjectCache, hr *model.HelmRelease) *model.Source {
	repositoryRef, ok := hr.GetTemplateSourceRef()
	if !ok || repositoryRef.Kind != model.KindHelmRepository {
		return nil
	}
	repository := cache.GetSource(repositoryRef)
	spec := &hr.Spec.Chart.Spec
	if repository == nil || spec.Version == "" || len(spec.ValuesFiles) > 0 {
		return nil
	}
	for _, chart := range cache.ListSources() {
		otherRef, isBuilt := chart.GetUpstreamRef()
		other := cache.GetSource(otherRef)
		if !isBuilt || other == nil || other.Kind != repository.Kind || other.Spec.URL != repository.Spec.URL {
			continue
		}
		isSameChart := chart.Spec.Chart == spec.Chart &&
			model.IsSameVersion(chart.Status.Artifact.Revision, spec.Version)
		if isSameChart && chart.Status.ObservedGeneration == chart.Meta.Generation && len(chart.Spec.ValuesFiles) == 0 {
			return chart
		}
	}
	return nil
}

// formatBuildMetadata returns the digest prefix that helm-controller appends to the version of a chartRef's chart.
func formatBuildMetadata(source *model.Source) string {
	const digitCount = 12
	_, digest, _ := strings.CutLast(source.Status.Artifact.Revision, ":")
	if source.Kind == model.KindHelmChart || len(digest) < digitCount {
		return ""
	}
	return digest[:digitCount]
}

// findValuesFiles returns the files that source-controller would merge into a local chart's default values.
func (b *builder) findValuesFiles(ref model.Ref) (render.ValuesFiles, error) {
	var spec model.SourceSpec
	switch hr := b.release.HelmRelease; {
	case hr.Spec.ChartRef == nil && hr.Spec.Chart != nil:
		spec = hr.Spec.Chart.Spec
	case hr.Spec.ChartRef != nil && ref.Kind == model.KindHelmChart:
		watchKey := model.WatchKey{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
		charts, err := b.cluster.ListUncached(b.ctx, watchKey)
		if err != nil || len(charts) == 0 {
			return render.ValuesFiles{}, fmt.Errorf("cannot read valuesFiles of %s: %w", ref, cmp.Or(err, errNotFound))
		}
		spec = charts[0].Source.Spec
	}
	files := render.ValuesFiles{Paths: spec.ValuesFiles, IgnoreMissing: spec.IgnoreMissingValuesFiles}
	if spec.SourceRef.Kind != model.KindHelmRepository {
		files.ChartPath = spec.Chart
	}
	return files, nil
}
