package model

import (
	"regexp"
	"slices"
	"time"
)

// Source is any of source-controller's kinds, in any version.
type Source struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Meta       Meta         `json:"metadata"`
	Spec       SourceSpec   `json:"spec"`
	Status     SourceStatus `json:"status,omitzero"`
}

// SourceSpec is the spec of a source or of a chart template.
type SourceSpec struct {
	// URL can contain credentials. Only the last path element is used, and snapshots omit the field.
	URL      string   `json:"url,omitzero"`
	Interval Duration `json:"interval,omitzero"`
	Suspend  bool     `json:"suspend,omitzero"`
	// Type is "oci" for a static HelmRepository, which has no artifact.
	Type              string   `json:"type,omitzero"`
	Chart             string   `json:"chart,omitzero"`
	Version           string   `json:"version,omitzero"`
	ReconcileStrategy string   `json:"reconcileStrategy,omitzero"`
	ValuesFiles       []string `json:"valuesFiles,omitempty"`
	SourceRef         Ref      `json:"sourceRef,omitzero"`

	IgnoreMissingValuesFiles bool `json:"ignoreMissingValuesFiles,omitzero"`
}

// SourceStatus is a source's status.
type SourceStatus struct {
	ObservedGeneration     int64      `json:"observedGeneration,omitzero"`
	Conditions             Conditions `json:"conditions,omitempty"`
	Artifact               Artifact   `json:"artifact,omitzero"`
	ChartName              string     `json:"observedChartName,omitzero"`
	SourceRevision         string     `json:"observedSourceArtifactRevision,omitzero"`
	LastHandledReconcileAt string     `json:"lastHandledReconcileAt,omitzero"`
}

// Artifact is the output of a source's last fetch or build.
type Artifact struct {
	Revision   string    `json:"revision"`
	UpdateTime time.Time `json:"lastUpdateTime,omitzero"`
	// URL is a cluster-internal address. hrtop extracts the path and the Service name, and never connects to it
	// directly.
	URL    string `json:"url,omitzero"`
	Digest string `json:"digest,omitzero"`
	Meta   struct {
		// Commit is the Git revision from which an OCI artifact was built, if it is annotated.
		Commit string `json:"org.opencontainers.image.revision,omitzero"`
		// Repository is the URL of the Git repository that contains Commit.
		Repository DecodeOnlyURL `json:"org.opencontainers.image.source,omitzero"`
	} `json:"metadata,omitzero"`
}

// DecodeOnlyURL is a URL that can contain credentials. It is decoded, but never encoded under omitzero.
type DecodeOnlyURL string

// IsZero makes omitzero omit every value.
func (DecodeOnlyURL) IsZero() bool { return true }

// Ref returns the source's kind, namespace and name.
func (s *Source) Ref() Ref { return Ref{Kind: s.Kind, Key: s.Meta.Key()} }

// IsStatic reports whether no controller reconciles this object, so that it never acknowledges a request.
func (s *Source) IsStatic() bool {
	return s.Kind == KindExternalArtifact || (s.Kind == KindHelmRepository && s.Spec.Type == "oci")
}

// FindFailure returns the condition of a failed fetch or build, or the zero Condition.
// A retry sets Ready to Unknown, and keeps the condition that caused the failure.
func (s *Source) FindFailure() Condition {
	conditions := s.Status.Conditions
	switch ready := conditions.Get(Ready); {
	case ready.IsFalse():
		return ready
	case ready.IsTrue():
		return Condition{}
	}
	for _, condition := range conditions {
		failed := condition.IsTrue() && slices.Contains(sourceFailureConditions, condition.Type)
		unverified := condition.IsFalse() && condition.Type == "SourceVerified"
		if (failed || unverified) && condition.ObservedGeneration >= s.Meta.Generation {
			return condition
		}
	}
	return Condition{}
}

var sourceFailureConditions = []string{"FetchFailed", "BuildFailed", "StorageOperationFailed", "IncludeUnavailable"}

// GetUpstreamRef returns the source from which a HelmChart is built.
func (s *Source) GetUpstreamRef() (Ref, bool) {
	return s.Spec.SourceRef.withDefaultNamespace(s.Meta.Namespace), s.Kind == KindHelmChart
}

var digestPattern = regexp.MustCompile(`sha\d+:([0-9a-f]{7})[0-9a-f]+`)

// AbbreviateRevision abbreviates the digest in an artifact's revision: main@3f2a91c.
func AbbreviateRevision(revision string) string {
	return digestPattern.ReplaceAllString(revision, "$1")
}
