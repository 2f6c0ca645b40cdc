package clusterset

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/kube"
	"hrtop/model"
	"hrtop/model/diagnose"
	"hrtop/model/parallel"
)

// RereadRelease reads the HelmRelease, records and sources of cachedRelease from the API server, in one round trip, and
// diagnoses the result. It skips the sources that were not listed before. It returns nil for a deleted release.
func (c *Cluster) RereadRelease(
	ctx context.Context,
	cachedRelease *model.Release,
	includeRecords bool,
) (*model.Release, error) {
	var fresh diagnose.FreshObjects
	var reads []func() error
	if hr := cachedRelease.HelmRelease; hr != nil {
		reads = append(reads, func() (err error) {
			ref := model.Ref{Kind: model.KindHelmRelease, Key: hr.Key()}
			fresh.HelmRelease, err = kube.GetObject[model.HelmRelease](ctx, c.API(), hr.APIVersion, ref)
			return err
		})
	}
	if includeRecords {
		reads = append(reads, func() (err error) {
			fresh.Records, err = c.ReadRecords(ctx, cachedRelease)
			return err
		})
	} else {
		for i := range cachedRelease.Records {
			fresh.Records = append(fresh.Records, &cachedRelease.Records[i])
		}
	}
	sources := make([][]diagnose.Object, len(cachedRelease.Chain))
	for i, link := range cachedRelease.Chain {
		if !link.Visibility.IsListed() {
			continue
		}
		reads = append(reads, func() (err error) {
			// Unlike a get, a list by name requires no permission beyond those of the watch.
			watchKey := model.WatchKey{Kind: link.Ref.Kind, Namespace: link.Ref.Namespace, Name: link.Ref.Name}
			sources[i], err = c.ListUncached(ctx, watchKey)
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
	}
	errs := make([]error, len(reads))
	parallel.ForEach(len(reads), len(reads), func(i int) { errs[i] = reads[i]() })
	if err := cmp.Or(errs...); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, object := range slices.Concat(sources...) {
		fresh.Sources = append(fresh.Sources, object.Source)
	}
	diagnoseRelease := func(cache *diagnose.ObjectCache) *model.Release {
		return cache.DiagnoseFresh(cachedRelease, fresh, c.Now())
	}
	return c.queryCache(diagnoseRelease), nil
}

// ReadRecords lists a release's records from the API server, newest first.
func (c *Cluster) ReadRecords(ctx context.Context, release *model.Release) ([]*model.Record, error) {
	selector := model.RecordSelector
	if !slices.ContainsFunc(release.Records, func(record model.Record) bool { return record.LabelMismatch != "" }) {
		selector += ",name=" + release.Storage.Name
	}
	records, _, err := c.GetAccess(release).API.ListRecords(ctx, release.Storage.Namespace, selector, "")
	records = slices.DeleteFunc(records, func(record *model.Record) bool { return record.Storage != release.Storage })
	for _, record := range records {
		record.Cluster = release.Cluster
	}
	slices.SortFunc(records, func(a, b *model.Record) int { return cmp.Compare(b.Revision, a.Revision) })
	return records, err
}
