package flux

import (
	"math"
	"slices"
	"strings"

	"hrtop/model"
)

// The helm-controller versions that introduced a behavior change.
var (
	minVersionWithHistory         = model.NewVersion(0, 37)
	minVersionWithV2              = model.NewVersion(1, 0)
	minVersionWithAdoption        = model.NewVersion(1, 2)
	minVersionWithHelm4           = model.NewVersion(1, 5)
	minVersionWithUninstallUnlock = model.NewVersion(1, 7)
)

// Controller is the version range and the feature gates of the helm-controller that manages a release.
type Controller struct {
	minVersion, maxVersion model.Version
	// CancelsHealthCheck means that a reconcile request or a spec change cancels the wait of a running action, which
	// then fails.
	CancelsHealthCheck Tristate
	// RetriesByDefault means that an action without a strategy is retried and never remediated.
	RetriesByDefault Tristate
	// NoCrossNamespace means that the controller rejects sources outside the HelmRelease's namespace.
	NoCrossNamespace Tristate
	// The remaining fields affect rendering.
	Helm4, Helm3Defaults, IgnoresChartDigest, AllowsDNSLookups Tristate
}

// DetectController derives the Controller from the Deployments that select release, or else from the API version and
// the status.
func DetectController(release *model.Release) Controller {
	hr, deployments := release.HelmRelease, release.Controllers
	c := Controller{minVersion: minVersionWithV2, maxVersion: math.MaxInt}
	switch {
	case hr.IsLegacy():
		c.minVersion, c.maxVersion = 0, minVersionWithHistory-1
	case !strings.HasSuffix(hr.APIVersion, "/v2"):
		c.minVersion, c.maxVersion = minVersionWithHistory, minVersionWithV2-1
	case len(deployments) > 0 && deployments[0].Version != 0 &&
		!slices.ContainsFunc(deployments, func(d *model.Controller) bool {
			return d.Version != deployments[0].Version
		}):
		c.minVersion, c.maxVersion = deployments[0].Version, deployments[0].Version
	case hr.Status.Inventory != nil || hr.GetLatestSnapshot().APIVersion != "":
		c.minVersion = minVersionWithHelm4
	}
	c.CancelsHealthCheck = c.isAtLeast(minVersionWithHelm4).
		and(resolveFlag(deployments, func(d *model.Controller) bool { return d.CancelsHealthCheck }))
	c.RetriesByDefault = c.isAtLeast(minVersionWithHelm4).
		and(resolveFlag(deployments, func(d *model.Controller) bool { return d.RetriesByDefault }))
	c.NoCrossNamespace = resolveFlag(deployments, func(d *model.Controller) bool { return d.NoCrossNamespace })
	c.Helm4 = c.isAtLeast(minVersionWithHelm4)
	c.Helm3Defaults = resolveFlag(deployments, func(d *model.Controller) bool { return d.Helm3Defaults })
	c.IgnoresChartDigest = resolveFlag(deployments, func(d *model.Controller) bool { return d.IgnoresChartDigest })
	c.AllowsDNSLookups = resolveFlag(deployments, func(d *model.Controller) bool { return d.AllowsDNSLookups })
	return c
}

// resolveFlag returns the value of a flag if it is the same in all deployments, and otherwise Unknown.
func resolveFlag(deployments []*model.Controller, isSet func(*model.Controller) bool) Tristate {
	if len(deployments) == 0 ||
		slices.ContainsFunc(deployments, func(d *model.Controller) bool {
			return d.FlagsUnknown || isSet(d) != isSet(deployments[0])
		}) {
		return Unknown
	}
	return FromBool(isSet(deployments[0]))
}

func (c Controller) isAtLeast(version model.Version) Tristate {
	switch {
	case c.minVersion >= version:
		return Yes
	case c.maxVersion < version:
		return No
	default:
		return Unknown
	}
}

// AdoptsObjects reports whether an install or upgrade takes ownership of an existing object that the release does not
// own, instead of failing.
func (c Controller) AdoptsObjects(action *model.ActionSpec) Tristate {
	return c.isAtLeast(minVersionWithAdoption).and(FromBool(!action.DisableTakeOwnership))
}
