// Package render renders a chart as helm-controller does. A chart is untrusted and a Go template cannot be cancelled,
// so it runs in a child process without credentials, which delegates each lookup to its parent.
package render

import (
	"encoding/json"

	"hrtop/model"
	"hrtop/model/values"
)

// Job is the complete input of a rendering.
type Job struct {
	// Archive is the packaged chart. If Archive is empty, ChartPath is a local chart or archive, to which ValuesFiles
	// apply.
	Archive     []byte
	ChartPath   string
	ValuesFiles ValuesFiles
	// BuildMetadata replaces the semver build metadata of the chart's version.
	BuildMetadata string

	Name, Namespace string
	Revision        int
	IsInstall       bool
	// Owner is the key of the HelmRelease.
	Owner model.Key

	// The child composes InlineValues and Sources, since JSON would convert the integers of a targetPath to floats.
	InlineValues []byte
	Sources      []values.Source
	// Preserved holds the deployed revision's values under preserveValues, and is otherwise nil.
	Preserved  *PreservedValues
	SkipSchema bool

	Capabilities                  Capabilities
	PostRenderers, CommonMetadata []byte
	HelmVersion                   HelmVersion
	// PostRenderStrategy is the effective spec.postRenderStrategy. Only Helm4 reads it.
	PostRenderStrategy string
}

// PreservedValues are the values of the deployed revision.
type PreservedValues struct{ Supplied, Defaults values.Tree }

// Capabilities is the input of .Capabilities.
type Capabilities struct {
	Version, Major, Minor string
	APIs                  []string
	// InstalledResources is keyed by PLURAL.GROUP, like the name of a CRD. CRDPolicy is the action's crds field.
	InstalledResources map[string]bool
	CRDPolicy          string
}

// Result is the output of a Job.
type Result struct {
	Chart, Version, AppVersion string
	// Values are the supplied values that Helm would store.
	Values   values.Tree
	Manifest string
	Hooks    []Hook
	// SecondManifest is the manifest of the second pass, or empty if the templates are deterministic.
	SecondManifest string
	// RecordSize is the size of Helm's record in bytes, or an upper bound if that bound is below MaxRecordSize.
	RecordSize int
	// CRDs are those in the crds directories of the chart and its subcharts.
	CRDs []CRD
	// ResolvesNames is true if a template mentions getHostByName, which returns "" here.
	ResolvesNames bool
	// Failure is an error that would also occur in Flux. Unknown is an error specific to hrtop. Both can contain
	// secrets.
	Failure, Unknown string
}

// Hook is a rendered Helm hook.
type Hook struct {
	model.Hook
	Manifest string
}

// CRD is a CustomResourceDefinition of a chart.
type CRD struct {
	Name, Group string
	text        string
}

// SkipsCRD reports whether CRDPolicy prevents Flux from applying crd.
func (c *Capabilities) SkipsCRD(crd CRD) bool {
	return c.CRDPolicy == "Skip" || (c.CRDPolicy == "Create" && c.InstalledResources[crd.Name])
}

// Lookup holds the arguments of the template function lookup. An empty Name requests a list.
type Lookup struct {
	APIVersion string
	model.Ref
}

// childMessage is sent from the child to the parent. Exactly one field is set.
type childMessage struct {
	Lookup *Lookup
	Result *Result
}

// lookupResponse is the parent's reply to a Lookup. Both fields are empty if the object does not exist.
type lookupResponse struct {
	Object json.RawMessage `json:",omitempty"`
	Error  string
}
