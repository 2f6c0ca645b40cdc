package e2e

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var (
	seedCount = flag.Uint64("seeds", 20, "the number of conformance cases, starting at -first-seed")
	seedList  = flag.String("seed-list", "", "comma-separated seeds of conformance cases; replaces -seeds")
)

// seedsPerCluster bounds the number of namespaces and releases that accumulate in one cluster.
const seedsPerCluster = 350

// Each seed stages a generated case, runs an action, and compares hrtop's plan with what helm-controller then does.
// `make conformance` runs 1,000 seeds.
func TestPlans_ConformToController(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	stats := &conformanceStats{counts: map[string]int{}}
	for seeds := range slices.Chunk(listSeeds(t), seedsPerCluster) {
		t.Run(fmt.Sprint("from ", seeds[0]), func(t *testing.T) {
			clusters := newConformanceClusters(t)
			for _, seed := range seeds {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					t.Parallel()
					newConformanceRun(t, clusters, seed, stats).runCase()
				})
			}
		})
	}
	stats.reportCounts(t)
}

func listSeeds(t *testing.T) (seeds []uint64) {
	if *seedList == "" {
		for offset := range *seedCount {
			seeds = append(seeds, *firstSeed+offset)
		}
		return seeds
	}
	for field := range strings.SplitSeq(*seedList, ",") {
		seed, err := strconv.ParseUint(field, 10, 64)
		requireNoError(t, err)
		seeds = append(seeds, seed)
	}
	return seeds
}

// conformanceStats holds the named counters of all seeds.
type conformanceStats struct {
	mu     sync.Mutex
	counts map[string]int
}

const (
	fullVisibilityGuards    = "guards with everything seen"
	partialVisibilityGuards = "guards with something unseen"
	truePositiveSuffix      = " that came true"

	// minGuardSampleSize is the smallest number of guards whose precision is asserted.
	minGuardSampleSize = 100
	minGuardPrecision  = 0.8
)

func (s *conformanceStats) incrementCounter(counter string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[counter]++
}

func (s *conformanceStats) reportCounts(t *testing.T) {
	for _, counter := range slices.Sorted(maps.Keys(s.counts)) {
		t.Logf("measured: %4d %s", s.counts[counter], counter)
	}
	guardCount := s.counts[fullVisibilityGuards]
	truePositiveCount := s.counts[fullVisibilityGuards+truePositiveSuffix]
	if guardCount >= minGuardSampleSize && float64(truePositiveCount) < minGuardPrecision*float64(guardCount) {
		t.Errorf("%d of %d guards came true, expected %.1f", truePositiveCount, guardCount, minGuardPrecision)
	}
}
