package inspect

import (
	"context"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/parallel"
	"hrtop/model/record"
	"hrtop/model/secret"
	"hrtop/model/values"
)

// ComposeValues returns the values that a reconciliation would supply to Helm now.
func (i *Inspector) ComposeValues(ctx context.Context, hr *model.HelmRelease) *values.Desired {
	sources := make([]values.Source, len(hr.Spec.ValuesFrom))
	parallel.ForEach(len(sources), maxConcurrentReads, func(n int) {
		sources[n] = i.readValuesSource(ctx, hr.Meta.Namespace, hr.Spec.ValuesFrom[n])
	})
	return values.Compose(hr.Spec.Values, sources)
}

// CheckValues compares the result of ComposeValues with the values of Flux's last attempt.
func (i *Inspector) CheckValues(ctx context.Context, release *model.Release) *model.ValuesCheck {
	hr := release.HelmRelease
	desired := i.ComposeValues(ctx, hr)
	attemptedDigest := hr.Status.LastAttemptedConfigDigest
	check := &model.ValuesCheck{
		Invalid: desired.IsInvalid(), SourceErrors: desired.SourceErrors, Digest: record.ComputeDigest(desired.Values),
	}
	if len(desired.SourceErrors) > 0 || !strings.HasPrefix(attemptedDigest, "sha256:") ||
		check.Digest == attemptedDigest {
		return check
	}
	var attemptedValues values.Tree
	if newest := release.GetNewestRecord(); newest != nil {
		payload, err := i.ReadPayload(ctx, *newest)
		if err == nil && record.ComputeDigest(payload.Values()) == attemptedDigest {
			attemptedValues = payload.Values()
		}
	}
	check.ChangedSources = desired.ListChangedSources(attemptedValues)
	return check
}

type configMapObject struct {
	Data map[string]string `json:"data"`
}

func (i *Inspector) readValuesSource(ctx context.Context, namespace string, valuesRef model.ValuesRef) values.Source {
	source := values.Source{ValuesRef: valuesRef}
	ref := model.Ref{Kind: valuesRef.Kind, Namespace: namespace, Name: valuesRef.Name}
	var found bool
	var err error
	if source.IsSecret() {
		var object *secretObject
		object, err = kube.GetObject[secretObject](ctx, i.api, "v1", ref)
		if err == nil {
			var data []byte
			data, found = object.Data[source.Key()]
			source.Data = string(data)
		}
	} else {
		var object *configMapObject
		object, err = kube.GetObject[configMapObject](ctx, i.api, "v1", ref)
		if err == nil {
			source.Data, found = object.Data[source.Key()]
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		source.ReadError = formatError(err)
	} else {
		source.Absent = !found
	}
	return source
}

// BuildMasker returns a masker for the secrets in a release's values and in records. It extends the release's current
// masker, and reads the Secrets of its pods again.
func (i *Inspector) BuildMasker(ctx context.Context, release *model.Release, records []model.Record) *secret.Masker {
	previous, _ := release.Masker.(*secret.Masker)
	_, masker := i.collectSecrets(ctx, release, records, previous.ListPodSecrets())
	return masker
}

// ReadValues returns the results of ComposeValues, or nil for an unmanaged release, and of BuildMasker. Both come from
// the same reads, so the masker covers the values even if a Secret changes concurrently.
func (i *Inspector) ReadValues(
	ctx context.Context,
	release *model.Release,
	records []model.Record,
) (*values.Desired, *secret.Masker) {
	return i.collectSecrets(ctx, release, records, nil)
}

func (i *Inspector) collectSecrets(
	ctx context.Context, release *model.Release, records []model.Record, podSecrets []model.Key,
) (*values.Desired, *secret.Masker) {
	var desired *values.Desired
	var substitutions []substitution
	var group sync.WaitGroup
	if release.HelmRelease != nil {
		if !i.isMasked {
			group.Go(func() { substitutions = i.readSubstitutions(ctx, release) })
		}
		desired = i.ComposeValues(ctx, release.HelmRelease)
	}
	group.Wait()
	previous, _ := release.Masker.(*secret.Masker)
	maskerBuilder := secret.NewMaskerBuilder(previous, desired, listPublicNames(release)...)
	collectSpecSecrets(maskerBuilder, release)
	if i.isMasked {
		maskerBuilder.MarkAlreadyMasked()
		return desired, maskerBuilder.Build()
	}
	collectSubstitutionSecrets(maskerBuilder, release, substitutions)
	references := newSecretReferences(release, podSecrets)
	var builderMutex sync.Mutex
	parallel.ForEach(len(records), maxConcurrentReads, func(n int) {
		// An unreadable record has no content to mask, and ReadSummary reports the error.
		if payload, err := i.ReadPayload(ctx, records[n]); err == nil {
			builderMutex.Lock()
			defer builderMutex.Unlock()
			maskerBuilder.AddRecord(records[n], payload)
			if !previous.HasRecord(records[n]) {
				references.addRecord(payload)
			}
		}
	})
	if desired != nil {
		references.addUnrecordedFailure(maskerBuilder, desired.Values)
	}
	i.collectReferencedSecrets(ctx, maskerBuilder, references)
	return desired, maskerBuilder.Build()
}

// listPublicNames returns the names that every user who can list the release can read.
func listPublicNames(release *model.Release) []string {
	chart := release.GetLatestChart()
	names := []string{
		release.ID.Name, release.ID.Namespace, release.Storage.Name, release.Storage.Namespace,
		release.GetTargetNamespace(), chart.Name, chart.Version,
	}
	if hr := release.HelmRelease; hr != nil {
		names = append(names, hr.Status.LastAttemptedRevision, hr.Spec.ServiceAccount)
		for _, valuesRef := range hr.Spec.ValuesFrom {
			names = append(names, valuesRef.Name, values.Source{ValuesRef: valuesRef}.Key(), valuesRef.TargetPath)
		}
	}
	return names
}

// collectSpecSecrets adds the credentials in source URLs and in post-renderers to maskerBuilder.
func collectSpecSecrets(maskerBuilder *secret.MaskerBuilder, release *model.Release) {
	for _, address := range release.ListSourceURLs() {
		maskerBuilder.AddText(address)
	}
	if hr := release.HelmRelease; hr != nil && len(hr.Spec.PostRenderers) > 0 {
		wrappedJSON := slices.Concat([]byte(`{"postRenderers":`), hr.Spec.PostRenderers, []byte("}"))
		if tree, err := values.DecodeJSON(wrappedJSON); err == nil {
			maskerBuilder.AddTree(tree)
		}
	}
}
