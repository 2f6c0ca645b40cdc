// Package changeset describes how a change from one release revision to another affects the cluster.
package changeset

import (
	"slices"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/secret"
	"hrtop/model/textdiff"
	"hrtop/model/values"
)

// Preview is a predicted install, upgrade or rollback, with masked messages. A published Preview is immutable.
type Preview struct {
	// From is the zero Side for an install.
	From, To Side
	// UnfinishedRevision is a failed or pending revision after From, or 0. Any of that revision's objects may be live.
	UnfinishedRevision int
	// Manifest is the unmasked text that Helm would store, if To was rendered.
	Manifest string
	// UpToDate is true if Flux has nothing to upgrade. The preview then describes a forced upgrade.
	UpToDate bool
	// Reinstalls means that Flux uninstalls the release first.
	Reinstalls bool
	Objects    []Object
	// Impact lists the objects that a successful change deletes.
	Impact model.Impact
	// Remediation lists the existing objects that Flux's rollback or uninstall deletes if the change fails.
	Remediation model.Impact
	// Analyzed means that Impact and Remediation have been computed.
	Analyzed bool
	// Hooks are the hooks that run, in execution order.
	Hooks       []model.Hook
	SkippedCRDs []CRD
	// NewGroups are the API groups whose CRDs Flux applies first. The API server cannot validate their objects yet.
	NewGroups []string
	// Failures are the errors that Flux would get. Objects is empty unless Rendered is true.
	Failures []string
	// UnknownReasons explains a ResultUnknown. Notes do not change the verdict.
	UnknownReasons, Notes []string
	// UnappliedInputs names the inputs that the preview omits. If it is not empty, the actual change may differ.
	UnappliedInputs []string
	// DryRunSkipReason is set if the API server has not checked every object. It is empty while the dry run is pending.
	DryRunSkipReason string
	// UsesLookup is true if the templates call lookup, so that the rendering depends on cluster state.
	UsesLookup bool
	// ServerSide means that Helm applies the release with server-side apply.
	ServerSide bool
	// Rendered is true if To has its documents, and DryRunComplete if the API server has checked all of them.
	Rendered, DryRunComplete bool
	Namespace                string
	// ValuesDigest is the digest of the values that Flux would supply.
	ValuesDigest string
	Masker       *secret.Masker
}

// Side is one revision of a comparison.
type Side struct {
	Revision                   int
	Chart, Version, AppVersion string
	Values                     values.Tree
	Documents, HookDocuments   []record.Document
	// Hooks lists every hook with all of its events.
	Hooks []model.Hook
}

// NewSide returns the Side of a stored revision.
func NewSide(revision int, payload *record.Payload) Side {
	summary := payload.BuildSummary()
	side := Side{
		Revision: revision, Chart: summary.Chart, Version: summary.ChartVersion, AppVersion: summary.AppVersion,
		Values: payload.Values(), Documents: payload.ListDocuments(), Hooks: summary.Hooks,
	}
	for _, hook := range payload.ListHooks() {
		side.HookDocuments = append(side.HookDocuments, hook.Document)
	}
	return side
}

// SelectHookDocuments returns the entries of HookDocuments that match hooks by kind and name.
func (s Side) SelectHookDocuments(hooks []model.Hook) []record.Document {
	return slices.DeleteFunc(slices.Clone(s.HookDocuments), func(document record.Document) bool {
		return !slices.ContainsFunc(hooks, func(hook model.Hook) bool {
			return hook.Kind == document.Kind && hook.Name == document.Name
		})
	})
}

// Object is a Kubernetes object that would be added, modified or removed.
type Object struct {
	model.Ref
	APIVersion string
	Op         textdiff.Op
	// RestartsPods is true if the change replaces the workload's pods.
	RestartsPods bool
	// RandomFields differ between two renderings of the same input.
	RandomFields []string
	// IsRetained is true if the new manifest omits the object and its resource policy prevents deletion.
	IsRetained bool
	// CurrentOwner names the owner of the existing object that an added object would adopt.
	CurrentOwner string
	// RequiresAdoption is true if the live object lacks this release's ownership metadata.
	RequiresAdoption bool
	// Rejection is the error with which the cluster would reject the object.
	Rejection string
}

// CRD is a CustomResourceDefinition in the chart's crds directory.
type CRD struct {
	Name      string
	Installed bool
}

// RejectObject records that the cluster would reject ref.
func (p *Preview) RejectObject(ref model.Ref, reason string) {
	p.Failures = append(p.Failures, ref.String()+": "+reason)
	isApplied := func(object Object) bool { return object.Ref == ref && object.Op != textdiff.Removed }
	if i := slices.IndexFunc(p.Objects, isApplied); i >= 0 {
		p.Objects[i].Rejection = reason
	}
}

// Clone returns a copy whose Objects and message lists can be modified.
func (p *Preview) Clone() *Preview {
	clone := *p
	clone.Objects = slices.Clone(p.Objects)
	clone.Failures = slices.Clone(p.Failures)
	clone.UnknownReasons = slices.Clone(p.UnknownReasons)
	clone.Notes = slices.Clone(p.Notes)
	clone.UnappliedInputs = slices.Clone(p.UnappliedInputs)
	return &clone
}
