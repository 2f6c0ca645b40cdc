package modeltest

import (
	"strconv"
	"strings"
	"time"

	"hrtop/model"
	"hrtop/model/diagnose"
)

// FormatRevision returns a revision whose hash repeats one digit.
func FormatRevision(digit int) string { return "main@sha1:" + strings.Repeat(strconv.Itoa(digit), 40) }

// NewGitRepository returns the GitRepository "fleet", which fetched commit at Now minus age.
func NewGitRepository(commit int, age time.Duration) *model.Source {
	return &model.Source{
		Kind: model.KindGitRepository, Meta: model.Meta{Namespace: Namespace, Name: "fleet"},
		Status: model.SourceStatus{
			Conditions: model.Conditions{{Type: model.Ready, Status: "True"}},
			Artifact:   model.Artifact{Revision: FormatRevision(commit), UpdateTime: Now.Add(-age)},
		},
	}
}

// Kustomization is a builder for a Kustomization whose source is the GitRepository "fleet".
type Kustomization struct{ *model.Kustomization }

// NewKustomization returns a Kustomization that is Ready at a commit.
func NewKustomization(name string, commit int) Kustomization {
	k := Kustomization{&model.Kustomization{Meta: model.Meta{Namespace: Namespace, Name: name}}}
	k.Spec.SourceRef, k.Spec.Interval = model.Ref{Kind: model.KindGitRepository, Name: "fleet"}, "10m"
	k.Status.LastAppliedRevision = FormatRevision(commit)
	return k.withReady(commit, "True", "ReconciliationSucceeded", "")
}

func (k Kustomization) withReady(attemptedCommit int, status, reason, message string) Kustomization {
	k.Status.LastAttemptedRevision = FormatRevision(attemptedCommit)
	k.Status.Conditions = model.Conditions{
		{Type: model.Ready, Status: status, Reason: reason, Message: message, Since: Now.Add(-time.Hour)},
	}
	return k
}

// WithFailure sets Ready=False for an attempt of commit.
func (k Kustomization) WithFailure(commit int, reason, message string) Kustomization {
	return k.withReady(commit, "False", reason, message)
}

// WithHealthCheck sets the conditions of a running health check of commit.
func (k Kustomization) WithHealthCheck(commit int) Kustomization {
	k.withReady(commit, "Unknown", "Progressing", "")
	k.Status.Conditions = append(k.Status.Conditions, model.Condition{
		Type: model.HealthCheck, Status: "Unknown",
		Message: "Running health checks for revision " + FormatRevision(commit) + " with a timeout of 5m0s",
	})
	return k
}

// WithPendingDependency adds a dependency on name and sets DependencyNotReady.
func (k Kustomization) WithPendingDependency(name string) Kustomization {
	k.Spec.DependsOn = []model.Dependency{{Name: name}}
	k.Status.Conditions = model.Conditions{
		{Type: model.Ready, Status: "False", Reason: "DependencyNotReady", Since: Now.Add(-time.Hour)},
	}
	return k
}

// WithSuspend sets spec.suspend.
func (k Kustomization) WithSuspend() Kustomization {
	k.Spec.Suspend = true
	return k
}

// WithParent labels the Kustomization as applied by the Kustomization name.
func (k Kustomization) WithParent(name string) Kustomization {
	k.Meta.Labels = buildOwnerLabels(name)
	return k
}

func buildOwnerLabels(name string) map[string]string {
	return map[string]string{
		"kustomize.toolkit.fluxcd.io/namespace": Namespace, "kustomize.toolkit.fluxcd.io/name": name,
	}
}

// WithGitSource adds source and kustomizations. The first Kustomization applies the HelmRelease.
func (f *Fixture) WithGitSource(source *model.Source, kustomizations ...Kustomization) *Fixture {
	f.HelmRelease.Meta.Labels = buildOwnerLabels(kustomizations[0].Meta.Name)
	f.RelatedObjects = append(f.RelatedObjects, diagnose.Object{Source: source})
	for _, k := range kustomizations {
		f.RelatedObjects = append(f.RelatedObjects, diagnose.Object{Kustomization: k.Kustomization})
	}
	return f
}

// WithStalledUpgrade adds a failed upgrade to revision 2 with its retries exhausted.
func (f *Fixture) WithStalledUpgrade(message string) *Fixture {
	f.HelmRelease.Status.LastAttemptedAction = "upgrade"
	f.HelmRelease.Status.UpgradeFailures = 1
	f.HelmRelease.Status.Failures = 1
	return f.WithCondition(model.Ready, "False", "UpgradeFailed", message, time.Hour).
		WithCondition(model.Released, "False", "UpgradeFailed", message, time.Hour).
		WithCondition(model.Stalled, "True", "RetriesExceeded", "", time.Hour).WithSnapshot(2, model.Failed).
		WithRecord(2, model.Failed, model.WriterFlux, time.Hour)
}
