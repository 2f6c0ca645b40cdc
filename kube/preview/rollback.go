package preview

import (
	"context"
	"fmt"

	"hrtop/kube/impact"
	"hrtop/model"
	"hrtop/model/changeset"
)

// PreviewRollback previews helm rollback from the newest record of release to revision, which must exist.
func (p *Previewer) PreviewRollback(
	ctx context.Context, release *model.Release, revision int, skipHooks bool,
) *changeset.Preview {
	b := p.newBuilder(ctx, release, &changeset.Preview{Namespace: release.GetTargetNamespace()})
	newest := release.GetNewestRecord()
	records := []model.Record{*newest, *release.FindRevision(revision)}
	b.Masker = b.access.Records.BuildMasker(ctx, release, records)
	for i, side := range []*changeset.Side{&b.From, &b.To} {
		payload, err := b.access.Records.ReadPayload(ctx, records[i])
		if err != nil {
			b.UnknownReasons = []string{fmt.Sprintf("v%d cannot be read: %s", records[i].Revision, err)}
			return b.Preview
		}
		*side = changeset.NewSide(records[i].Revision, payload)
	}
	if !skipHooks {
		b.Hooks = selectHooks(b.To.Hooks, "pre-rollback", "post-rollback")
	}
	b.Rendered = true
	b.CompareSides(nil)
	b.ServerSide = newest.IsReadable() && newest.Summary.ServerSide
	b.analyzeChange(impact.New(b.access.API), b.buildChange())
	return b.Preview
}
