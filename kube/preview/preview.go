// Package preview predicts what Flux does to a release: it renders the chart, compares the result with the deployed
// revision, finds what is deleted, and sends a dry run to the API server. It never writes to the cluster.
package preview

import (
	"context"
	"iter"

	"hrtop/kube/clusterset"
	"hrtop/kube/desired"
	"hrtop/model/changeset"
	"hrtop/model/parallel"
)

const (
	// maxConcurrentRenders bounds the renderer processes of one Previewer. Each can use hundreds of megabytes.
	maxConcurrentRenders = 2
	// maxConcurrentPreviews lets the requests of some previews overlap with the rendering of others.
	maxConcurrentPreviews = 4 * maxConcurrentRenders
	// maxConcurrentRequests bounds the parallel requests of one preview.
	maxConcurrentRequests = 16
)

// Previewer previews the releases of one cluster, and caches their charts. It is safe for concurrent use.
type Previewer struct {
	cluster         *clusterset.Cluster
	renderSemaphore chan struct{}
	artifacts       artifactCache
}

// NewPreviewer returns a Previewer with an empty cache.
func NewPreviewer(cluster *clusterset.Cluster) *Previewer {
	return &Previewer{cluster: cluster, renderSemaphore: make(chan struct{}, maxConcurrentRenders)}
}

// Options apply to each release of a call.
type Options struct {
	// Reveal disables the masking of secrets.
	Reveal bool
	// SkipStatusChecks omits the checks of the release's health and last attempt, which a plan already performs.
	SkipStatusChecks bool
	// SkipDryRun makes the first Result of each release final.
	SkipDryRun bool
}

// Result is a preview at one stage.
type Result struct {
	Release desired.Release
	Preview *changeset.Preview
	// IsFinal is false while the dry run is pending.
	IsFinal bool
}

// PreviewReleases previews releases concurrently. For each release it yields the result of RenderRelease and then the
// result of DryRunRelease, so that the caller can format the first during the dry run. The results of different
// releases are interleaved. Stopping the iteration cancels the remaining work.
func (p *Previewer) PreviewReleases(ctx context.Context, releases []desired.Release, options Options) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		// The buffer holds every result, so a slow or stopped consumer blocks no worker.
		results := make(chan Result, 2*len(releases))
		go func() {
			defer close(results)
			parallel.ForEach(len(releases), maxConcurrentPreviews, func(i int) {
				renderedPreview := p.RenderRelease(ctx, releases[i], options)
				results <- Result{Release: releases[i], Preview: renderedPreview, IsFinal: options.SkipDryRun}
				if !options.SkipDryRun {
					finalPreview := p.DryRunRelease(ctx, releases[i], renderedPreview, options)
					results <- Result{Release: releases[i], Preview: finalPreview, IsFinal: true}
				}
			})
		}()
		for result := range results {
			if !yield(result) {
				return
			}
		}
	}
}
