package model

import (
	"encoding/json/jsontext"
	"time"
)

// HelmRelease is the union of the v2beta1, v2beta2 and v2 fields that hrtop reads. It covers every API version and
// decodes faster than the upstream types.
type HelmRelease struct {
	APIVersion string        `json:"apiVersion"`
	Meta       Meta          `json:"metadata"`
	Spec       ReleaseSpec   `json:"spec"`
	Status     ReleaseStatus `json:"status,omitzero"`
}

// ReleaseSpec is a HelmRelease's spec.
type ReleaseSpec struct {
	Chart            *ChartTemplate `json:"chart,omitzero"`
	ChartRef         *Ref           `json:"chartRef,omitzero"`
	Interval         Duration       `json:"interval,omitzero"`
	Timeout          Duration       `json:"timeout,omitzero"`
	Suspend          bool           `json:"suspend,omitzero"`
	ReleaseName      string         `json:"releaseName,omitzero"`
	TargetNamespace  string         `json:"targetNamespace,omitzero"`
	StorageNamespace string         `json:"storageNamespace,omitzero"`
	ServiceAccount   string         `json:"serviceAccountName,omitzero"`
	// KubeConfig is non-nil if the release targets a remote cluster. The field's content is not decoded.
	KubeConfig         *struct{}      `json:"kubeConfig,omitzero"`
	DependsOn          []Dependency   `json:"dependsOn,omitempty"`
	Install            ActionSpec     `json:"install,omitzero"`
	Upgrade            ActionSpec     `json:"upgrade,omitzero"`
	Rollback           ActionSpec     `json:"rollback,omitzero"`
	Uninstall          ActionSpec     `json:"uninstall,omitzero"`
	Test               ActionSpec     `json:"test,omitzero"`
	DriftDetection     DriftDetection `json:"driftDetection,omitzero"`
	ValuesFrom         []ValuesRef    `json:"valuesFrom,omitempty"`
	Values             jsontext.Value `json:"values,omitzero"`
	PostRenderStrategy string         `json:"postRenderStrategy,omitzero"`
	// PostRenderers and CommonMetadata can contain secrets, like Values. Both are used for change detection.
	PostRenderers  jsontext.Value `json:"postRenderers,omitzero"`
	CommonMetadata jsontext.Value `json:"commonMetadata,omitzero"`
}

// Dependency is one entry of spec.dependsOn.
type Dependency struct {
	Key
	// ReadyExpr is a CEL expression that replaces or extends the default readiness check.
	ReadyExpr string `json:"readyExpr,omitzero"`
}

// ChartTemplate is the template from which helm-controller creates a chart object.
type ChartTemplate struct {
	Kind string     `json:"kind,omitzero"`
	Spec SourceSpec `json:"spec"`
}

// ActionSpec configures one Helm action. Each action uses some of the fields.
type ActionSpec struct {
	Timeout                 Duration `json:"timeout,omitzero"`
	Enable                  bool     `json:"enable,omitzero"`
	Replace                 bool     `json:"replace,omitzero"`
	DisableHooks            bool     `json:"disableHooks,omitzero"`
	DisableWait             bool     `json:"disableWait,omitzero"`
	DisableTakeOwnership    bool     `json:"disableTakeOwnership,omitzero"`
	IgnoreFailures          bool     `json:"ignoreFailures,omitzero"`
	PreserveValues          bool     `json:"preserveValues,omitzero"`
	CreateNamespace         bool     `json:"createNamespace,omitzero"`
	DisableSchemaValidation bool     `json:"disableSchemaValidation,omitzero"`
	SkipCRDs                bool     `json:"skipCRDs,omitzero"`
	Force                   bool     `json:"force,omitzero"`
	// CRDs is Skip, Create or CreateReplace.
	CRDs string `json:"crds,omitzero"`
	// ChartNameChange is "InPlaceUpdate" when a new chart name upgrades instead of reinstalling.
	ChartNameChange string `json:"chartNameChangeStrategy,omitzero"`
	Strategy        struct {
		Name string `json:"name,omitzero"`
	} `json:"strategy,omitzero"`
	Remediation Remediation `json:"remediation,omitzero"`
}

// Remediation configures what Flux does after a failed install or upgrade.
type Remediation struct {
	Retries              int    `json:"retries,omitzero"`
	RemediateLastFailure *bool  `json:"remediateLastFailure,omitzero"`
	IgnoreTestFailures   *bool  `json:"ignoreTestFailures,omitzero"`
	Strategy             string `json:"strategy,omitzero"`
}

// DriftDetection configures Flux's comparison of the manifest with live objects.
type DriftDetection struct {
	Mode   string `json:"mode,omitzero"`
	Ignore []struct {
		Paths  []string       `json:"paths"`
		Target *DriftSelector `json:"target,omitzero"`
	} `json:"ignore,omitempty"`
}

// IsEnabled reports whether Flux compares the objects with the manifest.
func (d *DriftDetection) IsEnabled() bool { return d.Mode == "warn" || d.CorrectsDrift() }

// CorrectsDrift reports whether Flux also reverts drifted objects to the manifest.
func (d *DriftDetection) CorrectsDrift() bool { return d.Mode == "enabled" }

// DriftSelector selects the objects to which an ignore rule applies.
type DriftSelector struct {
	Group              string `json:"group,omitzero"`
	Version            string `json:"version,omitzero"`
	Kind               string `json:"kind,omitzero"`
	Name               string `json:"name,omitzero"`
	Namespace          string `json:"namespace,omitzero"`
	AnnotationSelector string `json:"annotationSelector,omitzero"`
	LabelSelector      string `json:"labelSelector,omitzero"`
}

// ValuesRef is one entry of spec.valuesFrom.
type ValuesRef struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey,omitzero"`
	TargetPath string `json:"targetPath,omitzero"`
	Literal    bool   `json:"literal,omitzero"`
	Optional   bool   `json:"optional,omitzero"`
}

// ReleaseStatus is a HelmRelease's status.
type ReleaseStatus struct {
	ObservedGeneration          int64      `json:"observedGeneration,omitzero"`
	Conditions                  Conditions `json:"conditions,omitempty"`
	History                     []Snapshot `json:"history,omitempty"`
	StorageNamespace            string     `json:"storageNamespace,omitzero"`
	LastAttemptedGeneration     int64      `json:"lastAttemptedGeneration,omitzero"`
	LastAttemptedRevision       string     `json:"lastAttemptedRevision,omitzero"`
	LastAttemptedRevisionDigest string     `json:"lastAttemptedRevisionDigest,omitzero"`
	LastAttemptedConfigDigest   string     `json:"lastAttemptedConfigDigest,omitzero"`
	LastAttemptedAction         string     `json:"lastAttemptedReleaseAction,omitzero"`
	LastHandledReconcileAt      string     `json:"lastHandledReconcileAt,omitzero"`
	Failures                    int        `json:"failures,omitzero"`
	InstallFailures             int        `json:"installFailures,omitzero"`
	UpgradeFailures             int        `json:"upgradeFailures,omitzero"`
	PostRenderersDigest         string     `json:"observedPostRenderersDigest,omitzero"`
	CommonMetadataDigest        string     `json:"observedCommonMetadataDigest,omitzero"`
	// Inventory is set after an install or upgrade by helm-controller 1.5 or later.
	Inventory *Inventory `json:"inventory,omitzero"`

	// Controllers before 0.37 write no status.history and reference storage only through these two fields.
	LastReleaseRevision int    `json:"lastReleaseRevision,omitzero"`
	LastAppliedRevision string `json:"lastAppliedRevision,omitzero"`
}

// Snapshot is one entry of status.history: a revision as the controller last observed it.
type Snapshot struct {
	// APIVersion is empty if a controller before 1.5 wrote the entry.
	APIVersion   string    `json:"apiVersion,omitzero"`
	Name         string    `json:"name"`
	Namespace    string    `json:"namespace"`
	Revision     int       `json:"version"`
	Status       Status    `json:"status"`
	Chart        string    `json:"chartName"`
	ChartVersion string    `json:"chartVersion"`
	AppVersion   string    `json:"appVersion,omitzero"`
	ConfigDigest string    `json:"configDigest,omitzero"`
	DeployTime   time.Time `json:"lastDeployed,omitzero"`
	// Tests is nil until the revision has been tested.
	Tests map[string]TestRun `json:"testHooks,omitzero"`
}

// TestRun is the last run of one test hook.
type TestRun struct {
	Phase string `json:"phase,omitzero"`
}

// HasFailedTest reports whether one of the revision's tests failed.
func (s *Snapshot) HasFailedTest() bool {
	for _, run := range s.Tests {
		if run.Phase == HookFailed {
			return true
		}
	}
	return false
}

// IsTested reports whether the revision's tests have all passed, or one has failed.
func (s *Snapshot) IsTested() bool {
	for _, run := range s.Tests {
		if run.Phase != HookSucceeded {
			return s.HasFailedTest()
		}
	}
	return s.Tests != nil
}
