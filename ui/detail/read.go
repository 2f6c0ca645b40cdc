package detail

import (
	"context"

	"hrtop/kube/inspect"
	"hrtop/ui/page"
)

// readRequest holds the parameters of a background read.
type readRequest struct {
	inspector *inspect.Inspector
	query     inspect.RevisionQuery
	input     page.Input
}

// readFunc reads the data of a view from the cluster and formats it.
type readFunc func(context.Context, readRequest) (page.Page, error)

// newRevisionReader returns a readFunc that reads one revision and passes it to format.
func newRevisionReader(format func(page.Input, inspect.Revision) (page.Page, error)) readFunc {
	return func(ctx context.Context, request readRequest) (page.Page, error) {
		revision, err := request.inspector.ReadRevision(ctx, request.query)
		if err != nil {
			return page.Page{}, err
		}
		return format(request.input, revision)
	}
}

func readRevisionDiff(ctx context.Context, request readRequest) (page.Page, error) {
	pair, err := request.inspector.ReadRevisionPair(ctx, request.query)
	if err != nil {
		return page.Page{}, err
	}
	return page.FormatRevisionDiff(pair, request.input.Width)
}

func readDesiredValues(ctx context.Context, request readRequest) (page.Page, error) {
	desired, masker, err := request.inspector.ReadSpecValues(ctx, request.query)
	if err != nil {
		return page.Page{}, err
	}
	return page.FormatDesiredValues(desired, masker, request.input.Width)
}

func readHelmRelease(ctx context.Context, request readRequest) (page.Page, error) {
	object, err := request.inspector.ReadMaskedObject(ctx, request.query)
	if err != nil {
		return page.Page{}, err
	}
	return page.FormatHelmRelease(request.query.Release.ID, object)
}
