package e2e

import (
	"sync"
	"testing"

	"hrtop/e2e/cluster"
)

// conformanceClusters holds the clusters and controllers that a range of seeds shares. Each is started lazily.
type conformanceClusters struct {
	startCurrent, startFlux22 func() (*cluster.Cluster, error)
	startShard                map[controllerKind]func() (*cluster.Process, error)
}

var featureGateShards = map[controllerKind]struct{ shard, featureGate string }{
	cancellingController: {"cancels", "CancelHealthCheckOnNewRevision"},
	retryingController:   {"retries", "DefaultToRetryOnFailure"},
}

func newConformanceClusters(t *testing.T) *conformanceClusters {
	startOnce := func(isFlux22 bool) func() (*cluster.Cluster, error) {
		return sync.OnceValues(func() (*cluster.Cluster, error) {
			options := cluster.Options{Flux22: isFlux22, NoKustomizeController: true, NoFlowControl: true}
			c, err := cluster.Start(t.Context(), options)
			if err != nil {
				return nil, err
			}
			t.Cleanup(func() { requireNoError(t, c.Stop()) })
			return c, c.Apply(t.Context(), failurePolicy)
		})
	}
	clusters := &conformanceClusters{
		startCurrent: startOnce(false),
		startFlux22:  startOnce(true),
		startShard:   map[controllerKind]func() (*cluster.Process, error){},
	}
	for kind, config := range featureGateShards {
		clusters.startShard[kind] = sync.OnceValues(func() (*cluster.Process, error) {
			c, err := clusters.startCurrent()
			if err != nil {
				return nil, err
			}
			return c.StartShard(t.Context(), config.shard, "--feature-gates="+config.featureGate+"=true")
		})
	}
	return clusters
}

// getController returns the helm-controller of a kind, and its cluster.
func (c *conformanceClusters) getController(t *testing.T, kind controllerKind) (*cluster.Cluster, *cluster.Process) {
	start := c.startCurrent
	if kind == flux22Controller {
		start = c.startFlux22
	}
	selectedCluster, err := start()
	requireNoError(t, err)
	if c.startShard[kind] == nil {
		return selectedCluster, selectedCluster.HelmController
	}
	controller, err := c.startShard[kind]()
	requireNoError(t, err)
	return selectedCluster, controller
}
