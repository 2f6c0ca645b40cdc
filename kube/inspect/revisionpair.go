package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/parallel"
	"hrtop/model/record"
	"hrtop/model/secret"
)

// ComparedRevision is one side of a RevisionPair.
type ComparedRevision struct {
	changeset.Side
	Status  model.Status
	Context string
}

// RevisionPair is the input of a diff. Its content must pass through Masker before it is displayed.
type RevisionPair struct {
	From, To  ComparedRevision
	Masker    *secret.Masker
	Namespace string
}

// Target is a release and the Inspector for the cluster that stores its records.
type Target struct {
	Inspector *Inspector
	Release   *model.Release
}

// ReadRevisionPair reads query.Base and query.Revision. Revision defaults to the newest revision,
// and Base to the last successful one before it.
func (i *Inspector) ReadRevisionPair(ctx context.Context, query RevisionQuery) (RevisionPair, error) {
	release := query.Release
	// After a rollback by Flux, the newest revision equals the last successful one.
	if failedRecord := release.FindFailedRecord(); failedRecord != nil && query.Revision == 0 && query.Base == 0 {
		query.Revision = failedRecord.Revision
	}
	to, err := FindRecord(release, query.Revision)
	if err != nil {
		return RevisionPair{}, err
	}
	base := cmp.Or(query.Base, findBaseRevision(release, to.Revision))
	if base == 0 {
		const format = "storage has no readable revision before v%d to compare it with"
		return RevisionPair{}, fmt.Errorf(format, to.Revision)
	}
	from, err := FindRecord(release, base)
	if err != nil {
		return RevisionPair{}, err
	}
	// Building the masker fetches both payloads concurrently and caches them.
	_, masker := i.buildQueryMasker(ctx, query, from, to)
	before, err := i.readRevisionPayload(ctx, from)
	if err != nil {
		return RevisionPair{}, err
	}
	after, err := i.readRevisionPayload(ctx, to)
	if err != nil {
		return RevisionPair{}, err
	}
	return RevisionPair{
		From: ComparedRevision{
			Side: changeset.NewSide(from.Revision, before), Status: before.BuildSummary().Status,
		},
		To:        ComparedRevision{Side: changeset.NewSide(to.Revision, after), Status: after.BuildSummary().Status},
		Masker:    masker,
		Namespace: after.Release().Namespace,
	}, nil
}

// findBaseRevision returns the last successful revision before revision, or else the last readable one, or 0.
func findBaseRevision(release *model.Release, revision int) int {
	olderRecords := slices.DeleteFunc(slices.Clone(release.Records), func(rec model.Record) bool {
		return rec.Revision >= revision || rec.IsCorrupt()
	})
	if len(olderRecords) == 0 {
		return 0
	}
	index := slices.IndexFunc(olderRecords, func(rec model.Record) bool {
		return rec.Label == model.Deployed || rec.Label == model.Superseded
	})
	return olderRecords[max(0, index)].Revision
}

// ReadDeployedPair reads the deployed revision, or else the newest, of a release in each of two clusters.
// Each side is masked separately, unless reveal is set.
func ReadDeployedPair(ctx context.Context, from, to Target, reveal bool) (RevisionPair, error) {
	targets := [2]Target{from, to}
	var revisions [2]Revision
	var errs [2]error
	parallel.ForEach(2, 2, func(i int) {
		query := RevisionQuery{Release: targets[i].Release, Reveal: reveal}
		if deployedRecord := query.Release.FindDeployedRecord(); deployedRecord != nil {
			query.Revision = deployedRecord.Revision
		}
		revisions[i], errs[i] = targets[i].Inspector.ReadRevision(ctx, query)
		if errs[i] != nil {
			errs[i] = fmt.Errorf("in %s, %w", query.Release.ID.Context, errs[i])
		}
	})
	if err := cmp.Or(errs[:]...); err != nil {
		return RevisionPair{}, err
	}
	var sides [2]ComparedRevision
	parallel.ForEach(2, 2, func(i int) {
		release, revision := targets[i].Release, revisions[i]
		if !reveal {
			// A value that is inline in this cluster can come from a Secret in the other.
			maskerBuilder := secret.NewMaskerBuilder(revision.Masker, revision.Desired)
			maskerBuilder.IncludeSecrets(revisions[1-i].Masker)
			maskerBuilder.AddRecord(*release.FindRevision(revision.Number), revision.Payload)
			revision.Masker = maskerBuilder.Build()
		}
		sides[i] = ComparedRevision{Side: revision.maskContent(), Context: release.ID.Context}
	})
	return RevisionPair{
		From: sides[0], To: sides[1], Masker: secret.NewPassthroughMasker(), Namespace: to.Release.GetTargetNamespace(),
	}, nil
}

func (r Revision) maskContent() changeset.Side {
	side := changeset.NewSide(r.Number, r.Payload)
	side.Values = r.Masker.MaskValues(side.Values)
	for _, documents := range []*[]record.Document{&side.Documents, &side.HookDocuments} {
		maskedDocuments := slices.Clone(*documents)
		for i := range maskedDocuments {
			maskedDocuments[i].Text = r.Masker.MaskDocument(maskedDocuments[i])
		}
		*documents = maskedDocuments
	}
	return side
}
