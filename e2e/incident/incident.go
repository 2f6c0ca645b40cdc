// Package incident reproduces HelmRelease failures in a real cluster, for the sandbox, the tests, the demo and the
// screenshots.
package incident

import (
	"context"
	"fmt"
	"slices"

	"hrtop/e2e/cluster"
)

// Incident is one reproducible failure of a release, or a healthy state that resembles one.
type Incident struct {
	Name string
	// Code is the expected first finding, or empty if there is none.
	Code string
	// Namespace and Release name the HelmRelease. Further objects that the
	// incident needs have names that begin with Release.
	Namespace, Release string
	// InDemo includes the incident in the default sandbox and the demo. Its script uses only operations available to a
	// user or Git, and declares their ages.
	InDemo bool
	// WithoutSecrets means that Code is reported only to a user who cannot read Secrets.
	WithoutSecrets bool

	script func(*scenario)
	// bypassesGit marks a script that modifies the HelmRelease in a way that a Kustomization would revert.
	bypassesGit bool
	// usesKustomization applies the script's HelmReleases through a Kustomization.
	usesKustomization bool
	// timeline, if set, blocks the script until each of its phases begins.
	timeline *Timeline
}

// ListAll returns every incident.
func ListAll() []Incident {
	return slices.Concat(
		lockIncidents, removalIncidents, stallIncidents, sourceIncidents, storageIncidents, failedActionIncidents,
		reportedFailureIncidents, repairIncidents, ownershipIncidents, blockedIncidents, deliveryIncidents,
		healthyEdgeCaseIncidents,
	)
}

// ListDemoIncidents returns the incidents with InDemo set.
func ListDemoIncidents() []Incident {
	return slices.DeleteFunc(ListAll(), func(i Incident) bool { return !i.InDemo })
}

// FindByName returns the incident with the given name.
func FindByName(name string) (Incident, error) {
	for _, incident := range ListAll() {
		if incident.Name == name {
			return incident, nil
		}
	}
	return Incident{}, fmt.Errorf("unknown incident %q", name)
}

// WithRelease returns a copy of the incident for another HelmRelease.
func (i Incident) WithRelease(namespace, release string) Incident {
	i.Namespace, i.Release = namespace, release
	return i
}

// WithKustomization returns a copy of the incident whose HelmReleases are applied by NewNamespaceSync(Namespace),
// unless bypassesGit is set.
func (i Incident) WithKustomization() Incident {
	i.usesKustomization = !i.bypassesGit
	return i
}

// NewNamespaceSync returns the Kustomization for a namespace's releases. Each namespace has its own repository, so that
// a push reconciles no other namespace.
func NewNamespaceSync(namespace string) cluster.Sync {
	return cluster.Sync{
		Namespace: cluster.FluxNamespace, Name: namespace,
		Repo: cluster.Repo{Namespace: cluster.FluxNamespace, Name: namespace},
		Path: "releases", Interval: "10m", Prune: true,
	}
}

// StageRelease runs the incident's script and returns the app as it was last applied or pushed. Incidents can be staged
// concurrently.
func (i Incident) StageRelease(ctx context.Context, c *cluster.Cluster) (cluster.App, error) {
	s := &scenario{
		ctx: ctx, cluster: c, usesKustomization: i.usesKustomization, timeline: i.timeline,
		app: newApp(i.Namespace, i.Release),
	}
	s.setAge(computeInstallAge(i.Release))
	i.script(s)
	if s.err != nil {
		return s.app, fmt.Errorf("stage %s: %w", i.Name, s.err)
	}
	return s.app, nil
}
