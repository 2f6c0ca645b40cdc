package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"hrtop/model"
	"hrtop/model/record"
	"hrtop/model/secret"
	"hrtop/model/values"
)

// ErrUnmanaged is returned for a view that requires a HelmRelease, if the release has none.
var ErrUnmanaged = errors.New("no HelmRelease manages this release")

// RevisionQuery selects the stored revisions of a release.
type RevisionQuery struct {
	Release *model.Release
	// Revision is the revision to read, and Base is the revision to compare against. Zero selects the default.
	Revision, Base int
	// Reveal disables masking.
	Reveal bool
}

// Revision is a decoded Helm record, with the masker for its content.
type Revision struct {
	*record.Payload
	Number  int
	Desired *values.Desired
	Masker  *secret.Masker
}

// FindRecord returns the record of a revision, or the newest record if revision is 0.
func FindRecord(release *model.Release, revision int) (model.Record, error) {
	found := release.GetNewestRecord()
	if revision != 0 {
		found = release.FindRevision(revision)
	}
	switch visibility := release.Visibility; {
	case found != nil:
		return *found, nil
	case visibility.State == model.Loading:
		return model.Record{}, errors.New("the records are still being read")
	case !visibility.IsListed():
		reason := cmp.Or(visibility.Reason, string(visibility.State))
		return model.Record{}, fmt.Errorf("the records cannot be seen: %s", reason)
	case revision != 0:
		return model.Record{}, fmt.Errorf("storage has no v%d of %s", revision, release.Storage)
	default:
		return model.Record{}, fmt.Errorf("storage has no record of %s", release.Storage)
	}
}

// ReadRevision reads query.Revision.
func (i *Inspector) ReadRevision(ctx context.Context, query RevisionQuery) (Revision, error) {
	rec, err := FindRecord(query.Release, query.Revision)
	if err != nil {
		return Revision{}, err
	}
	payload, err := i.readRevisionPayload(ctx, rec)
	if err != nil {
		return Revision{}, err
	}
	desired, masker := i.buildQueryMasker(ctx, query, rec)
	return Revision{Payload: payload, Number: rec.Revision, Desired: desired, Masker: masker}, nil
}

// ReadSpecValues returns the values that a reconcile would apply now, and their masker.
func (i *Inspector) ReadSpecValues(ctx context.Context, query RevisionQuery) (*values.Desired, *secret.Masker, error) {
	if query.Release.HelmRelease == nil {
		return nil, nil, ErrUnmanaged
	}
	records := query.Release.Records
	desired, masker := i.buildQueryMasker(ctx, query, records[:min(1, len(records))]...)
	return desired, masker, nil
}

func (i *Inspector) readRevisionPayload(ctx context.Context, rec model.Record) (*record.Payload, error) {
	payload, err := i.ReadPayload(ctx, rec)
	if err != nil {
		return nil, fmt.Errorf("v%d cannot be read: %w", rec.Revision, err)
	}
	return payload, nil
}

// buildQueryMasker returns the desired values, and a masker for those values and for records. Masking is disabled if
// query.Reveal is set.
func (i *Inspector) buildQueryMasker(
	ctx context.Context, query RevisionQuery, records ...model.Record,
) (*values.Desired, *secret.Masker) {
	desired, masker := i.ReadValues(ctx, query.Release, records)
	if query.Reveal {
		return desired, secret.NewPassthroughMasker()
	}
	return desired, masker
}
