package model

// SourceChain lists the sources from a chart's origin to the object that helm-controller loads. It is empty if the spec
// references no chart.
type SourceChain []SourceLink

// SourceLink is one source object in a SourceChain.
type SourceLink struct {
	Ref  Ref
	Role SourceRole
	// Source is nil if the object is absent or was not listed; Visibility distinguishes the two.
	Source     *Source
	Visibility Visibility
}

// SourceRole is the function of a SourceLink in its chain.
type SourceRole int

// SourceRole values.
const (
	// RoleUpstream is the repository or bucket from which a HelmChart is built.
	RoleUpstream SourceRole = iota + 1
	// RoleGenerated is the chart object that helm-controller creates from spec.chart.
	RoleGenerated
	// RoleReferenced is the chart object that spec.chartRef names.
	RoleReferenced
	// RoleManifests is the source that a Kustomization applies.
	RoleManifests
)

// IsMissing reports whether the link's object is known not to exist.
func (l SourceLink) IsMissing() bool { return l.Source == nil && l.Visibility.IsListed() }

// Origin returns the link that fetches from outside the cluster, or the zero SourceLink.
func (c SourceChain) Origin() SourceLink {
	if len(c) == 0 {
		return SourceLink{}
	}
	return c[0]
}

// Chart returns the link from which the controller loads the chart, or the zero SourceLink.
func (c SourceChain) Chart() SourceLink {
	if len(c) == 0 {
		return SourceLink{}
	}
	return c[len(c)-1]
}

// ListSourceURLs returns spec.url of the chart's sources and the parent Kustomizations' sources. The URLs can contain
// credentials.
func (r *Release) ListSourceURLs() (urls []string) {
	appendURL := func(link SourceLink) {
		if link.Source != nil && link.Source.Spec.URL != "" {
			urls = append(urls, link.Source.Spec.URL)
		}
	}
	for _, link := range r.Chain {
		appendURL(link)
	}
	for _, parent := range r.ParentKustomizations {
		appendURL(parent.Source)
	}
	return urls
}
