package page

import (
	"cmp"

	"hrtop/kube/inspect"
	"hrtop/model/secret"
	"hrtop/model/values"
	"hrtop/ui/report"
)

// FormatSuppliedValues formats the values supplied to a revision, each with its origin.
func FormatSuppliedValues(_ Input, revision inspect.Revision) (Page, error) {
	comments := describeOrigins(revision.Desired, revision.Values())
	source, err := values.EncodeTree(revision.Masker.MaskValues(revision.Values()), comments)
	p := Page{Title: report.FormatRevision(revision.Number)}
	p.addYAML(source, "No values were supplied, so the chart's defaults apply.")
	return p, err
}

// FormatComputedValues formats the supplied values of a revision merged over the chart's defaults.
func FormatComputedValues(_ Input, revision inspect.Revision) (Page, error) {
	masker := revision.Masker
	computedValues := values.Coalesce(masker.MaskTree(revision.Defaults()), masker.MaskValues(revision.Values()))
	comments := describeOrigins(revision.Desired, revision.Values())
	for path := range values.WalkLeaves(revision.Values()) {
		comments[path] = cmp.Or(comments[path], "supplied")
	}
	source, err := values.EncodeTree(computedValues, comments)
	p := Page{Title: report.FormatRevision(revision.Number) + " · defaults are unmarked"}
	p.addYAML(source, "Neither the chart nor the release has any values.")
	return p, err
}

// FormatDesiredValues formats the values that a reconcile would apply now.
func FormatDesiredValues(desired *values.Desired, masker *secret.Masker, width int) (Page, error) {
	p := Page{Title: "the spec now"}
	for _, readError := range desired.SourceErrors {
		p.addWarning(readError, width)
	}
	source, err := values.EncodeTree(masker.MaskValues(desired.Values), describeOrigins(desired, desired.Values))
	p.addYAML(source, "The HelmRelease supplies no values.")
	return p, err
}

// describeOrigins maps each leaf of tree to its source in the current spec, because a record does not store origins.
func describeOrigins(desired *values.Desired, tree values.Tree) map[values.Path]string {
	comments := map[values.Path]string{}
	if desired == nil {
		return comments
	}
	unmatchedOrigin := "not in the spec now"
	if len(desired.SourceErrors) > 0 {
		unmatchedOrigin = "origin unknown"
	}
	for path, leaf := range values.WalkLeaves(tree) {
		comments[path] = cmp.Or(desired.FindOrigin(path, leaf), unmatchedOrigin)
	}
	return comments
}
