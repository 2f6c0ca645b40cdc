package plan

import (
	"cmp"
	"slices"

	"hrtop/model"
)

// ComputePrerequisites returns, for each plan, the indexes of the plans that must finish first. dependsOn returns the
// direct dependencies of any HelmRelease, so that the order also holds through releases without a plan.
func ComputePrerequisites(plans []*Plan, dependsOn func(model.Key) []model.Key) [][]int {
	index := map[model.Key]int{}
	for i, p := range plans {
		if p.TriggersReconcile() {
			index[p.Release.ID.Key] = i
		}
	}
	// nearestPlans[key] holds the closest plans at or below key. It is nil while key is being visited, which breaks
	// cycles.
	nearestPlans := map[model.Key][]int{}
	prerequisites := make([][]int, len(plans))
	var visitKey func(model.Key) []int
	visitKey = func(key model.Key) []int {
		if nearest, visited := nearestPlans[key]; visited {
			return nearest
		}
		nearestPlans[key] = nil
		var dependencyPlans []int
		for _, dependency := range dependsOn(key) {
			dependencyPlans = append(dependencyPlans, visitKey(dependency)...)
		}
		slices.SortFunc(dependencyPlans, cmp.Compare)
		nearestPlans[key] = slices.Compact(dependencyPlans)
		if i, hasPlan := index[key]; hasPlan {
			prerequisites[i] = nearestPlans[key]
			nearestPlans[key] = []int{i}
		}
		return nearestPlans[key]
	}
	for _, p := range plans {
		if p.TriggersReconcile() {
			visitKey(p.Release.ID.Key)
		}
	}
	return prerequisites
}
