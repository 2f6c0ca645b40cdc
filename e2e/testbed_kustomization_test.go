package e2e

import (
	"testing"

	"hrtop/e2e/incident"
)

// The sandbox applies its releases from Git. These incidents cover each kind of manual change that staging makes.
func TestTestBed_KustomizationPreservesIncident(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, name := range []string{"locked", "suspended", "retarget-name", "status-stale"} {
		t.Run(name, func(t *testing.T) {
			b := newTestBed(t)
			i, err := incident.FindByName(name)
			b.requireNoError(err)
			app, err := i.WithRelease(b.namespace, i.Release).WithKustomization().StageRelease(b.ctx, b.cluster)
			b.requireNoError(err)
			sync := incident.NewNamespaceSync(b.namespace)
			if labels := b.getRelease(app).Labels; labels["kustomize.toolkit.fluxcd.io/name"] != sync.Name {
				t.Fatalf("%s did not apply it: %v", sync.Ref(), labels)
			}
			b.requireNoError(b.cluster.Reconcile(b.ctx, sync.Ref()))
			b.connectAsAdmin().waitForFinding(app, i.Code)
		})
	}
}
