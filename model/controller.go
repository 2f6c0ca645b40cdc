package model

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// Controller is one helm-controller Deployment, with the settings parsed from its image and flags.
type Controller struct {
	Key
	// Version is zero if the image tag is not a version.
	Version Version `json:"version,omitzero"`
	// FlagsUnknown means that some flags come from variables, so that the fields below may be incomplete.
	FlagsUnknown bool `json:"flagsUnknown,omitzero"`

	Selector         string `json:"selector,omitzero"`
	OwnNamespaceOnly bool   `json:"ownNamespaceOnly,omitzero"`
	NoCrossNamespace bool   `json:"noCrossNamespace,omitzero"`
	// CancelsHealthCheck is the feature gate CancelHealthCheckOnNewRevision, and RetriesByDefault is
	// DefaultToRetryOnFailure.
	CancelsHealthCheck bool `json:"cancelsWait,omitzero"`
	RetriesByDefault   bool `json:"retriesByDefault,omitzero"`

	// The feature gates UseHelm3Defaults, DisableChartDigestTracking and AllowDNSLookups, which affect rendering.
	Helm3Defaults      bool `json:"helm3Defaults,omitzero"`
	IgnoresChartDigest bool `json:"ignoresChartDigest,omitzero"`
	AllowsDNSLookups   bool `json:"resolvesNames,omitzero"`
	// ScaledToZero means that spec.replicas is 0, and Unavailable that the Deployment reports no available pod.
	ScaledToZero bool `json:"scaledToZero,omitzero"`
	Unavailable  bool `json:"unavailable,omitzero"`
}

// ControllerSelector selects the Deployments of helm-controller and of its shards.
const ControllerSelector = "app.kubernetes.io/component=helm-controller"

// ShardLabel is the label that Flux's documentation uses to assign objects to a shard.
const ShardLabel = "sharding.fluxcd.io/key"

// Version is a minor version of helm-controller: 105 for 1.5.
type Version int

// NewVersion returns the Version of major.minor.
func NewVersion(major, minor int) Version { return Version(100*major + minor) }

// Outage is the evidence that no helm-controller is running for a release.
type Outage struct {
	// Cause is the controller's Deployment, or else its Lease.
	Cause  Ref
	Reason string
	// LeaseExpired implies that the process has terminated, because a leader exits when renewal fails.
	LeaseExpired bool
	Since        time.Time
}

// ControllerLease is helm-controller's leader election Lease. The timestamps in Spec use the controller's clock.
type ControllerLease struct {
	Meta Meta `json:"metadata"`
	Spec struct {
		AcquireTime     time.Time `json:"acquireTime,omitzero"`
		RenewTime       time.Time `json:"renewTime,omitzero"`
		DurationSeconds int       `json:"leaseDurationSeconds,omitzero"`
	} `json:"spec"`
}

// LeaderLeaseName is the Lease name of a controller without a label selector, and the prefix of all other Lease names.
const LeaderLeaseName = "helm-controller-leader-election"

// BuildLeaseName returns the name of the Lease of a controller with this --watch-label-selector.
func BuildLeaseName(selector string) string {
	if selector == "" {
		return LeaderLeaseName
	}
	sum := sha256.Sum256([]byte(selector))
	return fmt.Sprintf("%s-%x", LeaderLeaseName, sum[:4])
}

// UnshardedLeaseNames are the conventional Lease names of the controller for objects without a ShardLabel.
var UnshardedLeaseNames = []string{LeaderLeaseName, BuildLeaseName("!" + ShardLabel)}

// GetRenewTime returns when the Lease was last renewed, by the API server's clock where that is known.
func (l *ControllerLease) GetRenewTime() time.Time {
	writeTime := l.Meta.GetLastWriteTime(func(f *ManagedFields) bool {
		return f.OwnsSpec() && f.Fields.Spec.RenewTime != nil
	})
	if writeTime.IsZero() {
		return l.Spec.RenewTime
	}
	return writeTime
}

// GetAcquireTime returns when the current leader acquired the Lease, by the API server's clock, or the zero time if
// unknown.
func (l *ControllerLease) GetAcquireTime() time.Time {
	writeTime := l.Meta.GetLastWriteTime((*ManagedFields).OwnsSpec)
	if writeTime.IsZero() || l.Spec.AcquireTime.IsZero() {
		return time.Time{}
	}
	if !l.Spec.RenewTime.IsZero() {
		return l.GetRenewTime().Add(-max(0, l.Spec.RenewTime.Sub(l.Spec.AcquireTime)))
	}
	if l.Spec.AcquireTime.Before(writeTime) {
		return l.Spec.AcquireTime
	}
	return writeTime
}

// GetDuration returns the lease duration, at least Flux's default. A released Lease has a duration of one second, which
// is too short for a failover.
func (l *ControllerLease) GetDuration() time.Duration {
	const defaultDuration = 35 * time.Second
	return max(defaultDuration, time.Duration(l.Spec.DurationSeconds)*time.Second)
}

// GetExpiryTime returns when the Lease expires by the API server's clock, or the zero time if it was never renewed.
func (l *ControllerLease) GetExpiryTime() time.Time {
	// A Lease written with an old renewTime, as by a restore, expires unless it is renewed at the default 5s period.
	const maxClockSkew, renewalTimeout = 5 * time.Minute, 12 * time.Second
	switch renewTime := l.GetRenewTime(); {
	case l.Spec.RenewTime.IsZero():
		return time.Time{}
	case renewTime.Sub(l.Spec.RenewTime) > maxClockSkew:
		return renewTime.Add(renewalTimeout)
	default:
		return renewTime.Add(l.GetDuration())
	}
}
