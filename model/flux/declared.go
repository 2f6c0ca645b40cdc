package flux

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/values"
)

var exactVersionPattern = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-[\w.-]+)?$`)

// getPinnedVersion returns spec.chart's version if it is an exact version from a HelmRepository, or "".
func getPinnedVersion(hr *model.HelmRelease) string {
	source, ok := hr.GetTemplateSourceRef()
	if !ok || source.Kind != model.KindHelmRepository || len(hr.Spec.Chart.Spec.ValuesFiles) > 0 ||
		!exactVersionPattern.MatchString(hr.Spec.Chart.Spec.Version) {
		return ""
	}
	return hr.Spec.Chart.Spec.Version
}

// observeChart compares the chart that the next reconcile loads with the last attempted chart and with storedVersion.
func (s *State) observeChart(release *model.Release, storedVersion string) {
	chart, status := release.GetChartSource(), &s.hr.Status
	nextVersion := getPinnedVersion(s.hr)
	s.isVersionPinned = nextVersion != ""
	switch {
	case status.LastAttemptedRevision == "":
		s.ChartChanged = Yes
	// A stalled HelmChart keeps its last artifact, which Flux will not load.
	case chart == nil || release.IsChartTemplatePending() ||
		(!chart.IsStatic() && chart.Status.ObservedGeneration != chart.Meta.Generation) ||
		(s.isVersionPinned && chart.Status.Conditions.Get(model.Stalled).IsTrue()):
		if s.isVersionPinned {
			s.ChartChanged = FromBool(!model.IsSameVersion(nextVersion, status.LastAttemptedRevision))
		}
	case chart.Kind == model.KindHelmChart:
		s.ChartChanged, nextVersion = FromBool(release.HasUnappliedChart()), chart.Status.Artifact.Revision
	case status.LastAttemptedRevisionDigest != "":
		s.ChartChanged = FromBool(release.HasUnappliedChart())
	}
	if s.ChartChanged == No {
		nextVersion = status.LastAttemptedRevision
	}
	switch {
	case storedVersion == "":
	case nextVersion != "":
		s.ChartOutdated = FromBool(!model.IsSameVersion(nextVersion, storedVersion))
	case s.ChartChanged == Yes && strings.Contains(storedVersion, "+") && storedVersion == status.LastAttemptedRevision:
		s.ChartOutdated = Yes // The version's build metadata contains the artifact's digest.
	}
	if s.hr.Spec.Upgrade.ChartNameChange == "InPlaceUpdate" && status.LastAttemptedGeneration != s.hr.Meta.Generation {
		s.ChartOutdated = s.ChartOutdated.or(Unknown)
	}
}

// isComputableDigest reports whether digest is a complete SHA-256 digest. The digests in a snapshot are masked.
func isComputableDigest(digest string) bool {
	return strings.HasPrefix(digest, "sha256:") && len(digest) == len("sha256:")+2*sha256.Size
}

func (s *State) observeValues(evidence Evidence, latest *model.Snapshot) {
	hr, attemptedDigest := s.hr, s.hr.Status.LastAttemptedConfigDigest
	isEdited := hr.Meta.Generation != getAttemptedGeneration(hr)
	declaredJSON := evidence.ValuesDigest
	switch {
	case len(hr.Spec.ValuesFrom) > 0:
	case !isEdited:
		s.ValuesChanged, declaredJSON = No, attemptedDigest
	default:
		if inline, err := values.DecodeJSON(hr.Spec.Values); err == nil {
			declaredJSON = record.ComputeDigest(inline)
		}
	}
	differs := func(digest string) Tristate {
		if declaredJSON == "" || digest == "" || isComputableDigest(declaredJSON) != isComputableDigest(digest) {
			return Unknown
		}
		return FromBool(declaredJSON != digest)
	}
	if s.ValuesChanged == Unknown {
		s.ValuesChanged = differs(attemptedDigest)
	}
	s.ValuesOutdated = differs(latest.ConfigDigest)
	if hr.IsLegacy() {
		s.ValuesOutdated = s.ValuesChanged
	}
	if hr.Spec.Upgrade.PreserveValues {
		// The record's values include those of earlier revisions.
		s.ValuesOutdated = s.ValuesOutdated.and(Unknown)
	}
}

// getAttemptedGeneration returns the generation to which the failure counts apply.
func getAttemptedGeneration(hr *model.HelmRelease) int64 {
	if hr.IsLegacy() {
		return hr.Status.ObservedGeneration
	}
	return hr.Status.LastAttemptedGeneration
}

// postRenderer and commonMetadata mirror the API types' fields and their order, because the controller hashes their
// JSON encoding.
type postRenderer struct {
	Kustomize *struct {
		Patches []struct {
			Patch  string `json:"patch"`
			Target *struct {
				Group              string `json:"group,omitempty"`
				Version            string `json:"version,omitempty"`
				Kind               string `json:"kind,omitempty"`
				Namespace          string `json:"namespace,omitempty"`
				Name               string `json:"name,omitempty"`
				AnnotationSelector string `json:"annotationSelector,omitempty"`
				LabelSelector      string `json:"labelSelector,omitempty"`
			} `json:"target,omitempty"`
		} `json:"patches,omitempty"`
		Images []struct {
			Name    string `json:"name"`
			NewName string `json:"newName,omitempty"`
			NewTag  string `json:"newTag,omitempty"`
			Digest  string `json:"digest,omitempty"`
		} `json:"images,omitempty"`
	} `json:"kustomize,omitempty"`
}

type commonMetadata struct {
	Annotations map[string]string `json:"annotations,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
}

// isRenderingOutdated reports whether spec.postRenderers or spec.commonMetadata changed since they were applied.
func isRenderingOutdated(hr *model.HelmRelease, controller Controller) Tristate {
	differs := hasDigestChanged[[]postRenderer](hr.Spec.PostRenderers, hr.Status.PostRenderersDigest).
		or(hasDigestChanged[commonMetadata](hr.Spec.CommonMetadata, hr.Status.CommonMetadataDigest))
	// Controllers before 1.5 store only a subset of these digests, and compare them only after a spec change.
	if controller.isAtLeast(minVersionWithHelm4) != Yes && hr.Meta.Generation == getAttemptedGeneration(hr) &&
		hr.GetCondition(model.Ready).IsTrue() {
		return No
	}
	return differs.and(controller.isAtLeast(minVersionWithV2)).
		and(controller.isAtLeast(minVersionWithHelm4).or(Unknown))
}

func hasDigestChanged[T []postRenderer | commonMetadata](declaredJSON []byte, appliedDigest string) Tristate {
	if len(declaredJSON) == 0 || appliedDigest == "" {
		return FromBool(len(declaredJSON) > 0 || appliedDigest != "")
	}
	var decodedValue T
	hash := sha256.New()
	if !isComputableDigest(appliedDigest) || json.Unmarshal(declaredJSON, &decodedValue) != nil ||
		json.NewEncoder(hash).Encode(decodedValue) != nil {
		return Unknown
	}
	return FromBool(fmt.Sprintf("sha256:%x", hash.Sum(nil)) != appliedDigest)
}

// IsSpecApplied reports whether the controller has finished reconciling the current spec. It is Unknown if the answer
// depends on a chart or storage that was not listed.
func IsSpecApplied(release *model.Release) Tristate {
	hr := release.HelmRelease
	ready := hr.GetCondition(model.Ready)
	if !ready.IsTrue() || hr.Spec.Suspend || hr.Meta.IsTerminating() || hr.GetCondition(model.Reconciling).IsTrue() ||
		hr.Status.ObservedGeneration != hr.Meta.Generation || release.Operation.State != model.Idle ||
		release.HasRevisionMismatch() {
		return No
	}
	s := ObserveState(release, Evidence{})
	chart := release.GetChartSource()
	// The controller can read a chart object that predates spec.chart, and then briefly reports Ready for the old
	// chart.
	chartPending := chart != nil &&
		(release.IsChartTemplatePending() ||
			(!chart.IsStatic() && chart.Status.ObservedGeneration != chart.Meta.Generation))
	switch {
	case chartPending || s.ChartChanged == Yes || s.ChartOutdated == Yes ||
		(s.Storage != Deployed && s.Storage != Unlisted):
		return No
	case s.Storage == Unlisted || (chart == nil && len(release.Chain) > 0 && !s.isVersionPinned):
		return Unknown
	default:
		return Yes
	}
}
