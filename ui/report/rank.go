package report

import (
	"cmp"

	"hrtop/model"
)

// Cause is an object that blocks releases in one cluster.
type Cause struct {
	model.Ref
	Context string
}

// Rank is a release's sort key in descending severity order. Releases with the same cause sort together, after that
// cause.
type Rank struct {
	severity model.Severity
	// Group is the cause, or the release itself if it has none.
	Group Cause
	// IsBlocked means that the cause is another object.
	IsBlocked bool
	// origin is the cause of Group, or Group itself. depth is the distance to origin.
	origin model.Ref
	depth  int
	id     model.ID
}

// NewRank returns the sort key of release.
func NewRank(release *model.Release) Rank {
	self := model.Ref{Kind: model.KindHelmRelease, Key: release.ID.Key}
	rank := Rank{severity: release.GetSeverity(), Group: Cause{self, release.ID.Context}, origin: self, id: release.ID}
	if rank.severity > model.Info && release.Findings[0].Cause.Name != "" {
		first := &release.Findings[0]
		rank.severity = max(rank.severity, first.CauseSeverity)
		rank.Group.Ref = first.Cause
		rank.IsBlocked = first.Cause != self
		rank.origin = cmp.Or(first.TransitiveCause, first.Cause)
		if rank.origin != rank.Group.Ref {
			rank.depth = 2
		} else if rank.IsBlocked {
			rank.depth = 1
		}
	}
	// A routine operation in progress does not change the order.
	isOnlyInProgress := len(release.Findings) == 1 && release.Findings[0].Code == model.InProgress
	if rank.severity == model.Info && isOnlyInProgress && release.Operation.State == model.Idle {
		rank.severity = model.SeverityNone
	}
	return rank
}

// Compare orders ranks by descending severity, then by cause and name.
func (r Rank) Compare(other Rank) int {
	if r.severity != other.severity {
		return cmp.Compare(other.severity, r.severity)
	}
	if r.origin != other.origin {
		return cmp.Or(r.origin.Compare(other.origin.Key), cmp.Compare(r.origin.Kind, other.origin.Kind))
	}
	return cmp.Or(
		cmp.Compare(r.id.Context, other.id.Context),
		r.depth-other.depth,
		r.Group.Compare(other.Group.Key),
		r.id.Compare(other.id),
	)
}

// IsBlockedBy reports whether the release of r is blocked by the release of other.
func (r Rank) IsBlockedBy(other Rank) bool {
	return r.IsBlocked && r.Group == Cause{model.Ref{Kind: model.KindHelmRelease, Key: other.id.Key}, other.id.Context}
}

// SharesCause reports whether the release of r is blocked by the release of other, or by the same cause.
func (r Rank) SharesCause(other Rank) bool {
	return r.IsBlockedBy(other) || (r.IsBlocked && r.Group == other.Group)
}

// IsHealthy reports whether the release sorts with the healthy ones: last, and by name.
func (r Rank) IsHealthy() bool { return r.severity == model.SeverityNone }
