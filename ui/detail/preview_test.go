package detail

import (
	"context"
	"testing"
	"testing/synctest"

	"hrtop/keys"
	"hrtop/kube/desired"
	"hrtop/kube/inspect"
	"hrtop/kube/preview"
	"hrtop/model"
	"hrtop/model/changeset"
	"hrtop/model/secret"
)

// fakePreviewer returns the diff between a release's two newest records, without rendering.
type fakePreviewer struct {
	*inspect.Inspector
	renderCount int
	// rejections, if not nil, blocks each dry run until it receives the API server's error.
	rejections chan string
}

func (p *fakePreviewer) RenderRelease(
	ctx context.Context,
	release desired.Release,
	options preview.Options,
) *changeset.Preview {
	p.renderCount++
	records := release.Observed.Records
	result := &changeset.Preview{Masker: p.BuildMasker(ctx, release.Observed, records)}
	if options.Reveal {
		result.Masker = secret.NewPassthroughMasker()
	}
	if len(records) < 2 {
		result.UnknownReasons = []string{"nothing is stored"}
		return result
	}
	for i, side := range []*changeset.Side{&result.To, &result.From} {
		payload, err := p.ReadPayload(ctx, records[i])
		if err != nil {
			result.UnknownReasons = []string{err.Error()}
			return result
		}
		*side = changeset.NewSide(records[i].Revision, payload)
	}
	result.Rendered, result.Analyzed = true, true
	return result
}

func (p *fakePreviewer) DryRunRelease(
	ctx context.Context,
	_ desired.Release,
	rendered *changeset.Preview,
	_ preview.Options,
) *changeset.Preview {
	checked := rendered.Clone()
	checked.DryRunComplete = true
	if p.rejections != nil {
		select {
		case reason := <-p.rejections:
			checked.RejectObject(model.Ref{Kind: "ConfigMap", Name: "web"}, reason)
		case <-ctx.Done():
		}
	}
	return checked
}

func TestReadPreview_ShowsDiffBeforeDryRunCompletes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		h := newHarness(t, cluster, app, keys.Diff)
		h.Resize(120, 100)
		h.previewer.rejections = make(chan string)
		h.pressKeys("o").assertTextVisible("v2 → v3", "Asking the API server", "+ replicas: 3")

		h.previewer.rejections <- "field is immutable"
		h.runUntilIdle(nil)
		h.assertTextVisible("It would fail", "web: field is immutable", "+ replicas: 3")
		h.assertTextHidden("Asking the API server")
	})
}

func TestReadPreview_RerunsOnlyWhenInputsChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, app := newFixture(t)
		h := newHarness(t, cluster, app, keys.Diff)
		h.pressKeys("o").assertTextVisible("It should work")

		assertRenderCount := func(event string, expected int, edit func(*model.Release)) {
			t.Helper()
			next, hr := *h.release, *h.release.HelmRelease
			next.HelmRelease = &hr
			edit(&next)
			before := h.previewer.renderCount
			h.runUntilIdle(h.SetRelease(&next))
			if h.previewer.renderCount-before != expected {
				t.Errorf("%s caused %d renders, expected %d", event, h.previewer.renderCount-before, expected)
			}
		}
		assertRenderCount("a new status", 0, func(r *model.Release) { r.HelmRelease.Meta.ResourceVersion += "1" })
		assertRenderCount(
			"a check of unchanged values",
			0,
			func(r *model.Release) { r.Values = &model.ValuesCheck{Digest: "old"} },
		)
		assertRenderCount("a new spec", 1, func(r *model.Release) { r.HelmRelease.Meta.Generation++ })
		assertRenderCount(
			"changed values",
			1,
			func(r *model.Release) {
				r.Values = &model.ValuesCheck{Digest: "new", ChangedSources: []string{"Secret db"}}
			},
		)
		assertRenderCount("a check that is still to come", 0, func(r *model.Release) { r.Values = nil })
	})
}
