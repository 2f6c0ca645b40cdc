package clusterset

import (
	"hrtop/kube"
	"hrtop/kube/watch"
)

// Types of the lower layers that appear in this package's API.
type (
	// KubeOptions are kubectl's connection flags.
	KubeOptions = kube.Options
	// Status is the state of a cluster's watches.
	Status = watch.Status
	// DetailLevel selects the payloads and live objects to read for a release.
	DetailLevel = watch.DetailLevel
)

// The values of DetailLevel, which package watch documents.
const (
	DetailFindings = watch.DetailFindings
	DetailNewest   = watch.DetailNewest
	DetailPreview  = watch.DetailPreview
	DetailRecords  = watch.DetailRecords
	DetailObjects  = watch.DetailObjects
	DetailAll      = watch.DetailAll
)

var (
	// ErrLogin is wrapped by errors that a new login may resolve.
	ErrLogin = kube.ErrLogin
	// ErrCrashed is wrapped by the error that follows a panic in a background goroutine.
	ErrCrashed = watch.ErrCrashed
)
