package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
	"hrtop/model/flux"
)

func isWaitingForDependency(hr *model.HelmRelease) bool {
	return hr != nil && hr.GetMissingPrerequisite() == model.NeedsDependency
}

// findUnreadyDependency returns the first dependency that blocks hr.
func (oc *ObjectCache) findUnreadyDependency(hr *model.HelmRelease) (model.Key, bool) {
	blocker := flux.FindUnreadyDependency(hr, oc.LookupHelmRelease)
	return blocker.Object.Key, blocker.Blocked.IsPossible()
}

func checkDependencies(c *ruleContext) {
	if !isWaitingForDependency(c.hr) {
		return
	}
	path, onPath := []model.Key{c.ID.Key}, map[model.Key]bool{c.ID.Key: true}
	for current := c.hr; isWaitingForDependency(current); {
		next, isBlocked := c.cache.findUnreadyDependency(current)
		if !isBlocked {
			break
		}
		path = append(path, next)
		if onPath[next] {
			c.reportCycle(path)
			return
		}
		onPath[next], current = true, c.cache.helmReleases[next]
	}
	if len(path) > 1 {
		c.reportBlockingDependency(path)
	}
}

func (c *ruleContext) reportCycle(path []model.Key) {
	start := slices.Index(path, path[len(path)-1])
	cycle := path[start:]
	first := slices.MinFunc(cycle, model.Key.Compare)
	finding := model.Finding{
		Code: model.DependencyCycle, Severity: model.Critical, Label: "dependency cycle",
		Summary:           "These releases wait for each other: " + formatDependencyPath(cycle) + ".",
		PredictedBehavior: "None of them will ever start.",
		Remedy: model.Remedy{
			Advice: "Take one link out of the cycle, such as this one in " + cycle[0].String() + ":",
			Edit:   []string{"spec:", "  dependsOn:", "    - name: " + cycle[1].Name + "  # remove"},
		},
		Cause: model.Ref{Kind: model.KindHelmRelease, Key: first},
	}
	if start > 0 {
		finding.Code = model.DependencyBlocked
		finding.Severity = model.Warning
		finding.Label = "waits for a cycle"
		finding.CauseSeverity = model.Critical
		finding.Summary = "It waits for releases that wait for each other: " + formatDependencyPath(cycle) + "."
		finding.Evidence = []string{"The chain: " + formatDependencyPath(path[:start+1])}
	}
	c.reportFinding(finding)
}

func (c *ruleContext) reportBlockingDependency(path []model.Key) {
	key := path[len(path)-1]
	finding := model.Finding{
		Code: model.DependencyBlocked, Severity: model.Warning, Label: "waits for " + key.Name,
		Evidence:          []string{"The chain: " + formatDependencyPath(path)},
		PredictedBehavior: "Flux goes on by itself once that is ready.",
		Remedy:            model.Remedy{Advice: "Go to " + key.String() + " and repair that."},
		Cause:             model.Ref{Kind: model.KindHelmRelease, Key: key},
	}
	root, hr := c.cache.GetRelease(c.ID.WithKey(key)), c.cache.helmReleases[key]
	visibility := c.cache.requestHelmReleases(key.Namespace)
	switch {
	case hr == nil && visibility.Partial &&
		!reportsNotFound(c.cache.helmReleases[path[len(path)-2]].Status.Conditions, key.Name):
		finding.Summary = fmt.Sprintf("It waits for %s, which is not included in the file.", key)
		c.reportFinding(finding)
	case hr == nil && visibility.IsListed():
		finding.Summary = fmt.Sprintf("It waits for %s, which does not exist.", key)
		finding.Remedy = model.Remedy{
			Advice: "Create it, or correct spec.dependsOn of " + path[len(path)-2].String() + ".",
		}
		if suggestion, ok := c.cache.findSimilarRelease(key); ok {
			finding.Summary += " Did you mean " + suggestion.String() + "?"
			finding.Remedy.Edit = []string{
				"spec:", "  dependsOn:", "    - name: " + suggestion.Name, "      namespace: " + suggestion.Namespace,
			}
		}
		c.reportAfterGracePeriod(finding)
	case hr == nil && visibility.State != model.Loading:
		finding.Summary = fmt.Sprintf("It waits for %s, which cannot be seen: %s.", key, visibility.Reason)
		c.reportFinding(finding)
	case hr != nil && !isWaitingForDependency(hr) && getBlockingKey(root) != "":
		finding.Summary = fmt.Sprintf("It waits for %s, which is stuck: %s.", key, root.Findings[0].Label)
		finding.CauseSeverity, finding.TransitiveCause = root.GetSeverity(), root.Findings[0].Cause
		c.reportFinding(finding)
	case hr != nil && hr.Spec.Suspend:
		finding.Summary = fmt.Sprintf("It waits for %s, which is suspended and not ready.", key)
		c.reportAfterGracePeriod(finding)
	case hr != nil && hr.GetCondition(model.Ready).IsTrue() && c.cache.getReadyExpr(path[len(path)-2], key) != "":
		finding.Summary = fmt.Sprintf("It waits for %s, which is Ready but does not meet the readyExpr %s.",
			key, c.cache.getReadyExpr(path[len(path)-2], key))
		finding.PredictedBehavior = "Flux goes on by itself once the expression holds."
		finding.Remedy.Advice = "Bring " + key.String() + " in line with it, or correct it in Git."
		c.reportAfterGracePeriod(finding)
	default:
		c.reportWaiting(finding.Label, fmt.Sprintf("It waits for %s, which is on its way.", key))
	}
}

// getReadyExpr returns the readyExpr of dependent's dependsOn entry for dependency, or "".
func (oc *ObjectCache) getReadyExpr(dependent, dependency model.Key) string {
	hr := oc.helmReleases[dependent]
	return strings.Join(
		strings.Fields(hr.Spec.DependsOn[slices.Index(hr.ListDependencies(), dependency)].ReadyExpr), " ",
	)
}

func formatDependencyPath(path []model.Key) string {
	const maxNames = 8
	names := make([]string, 0, maxNames)
	for i, key := range path {
		switch {
		case i < maxNames-2 || i == len(path)-1 || len(path) <= maxNames:
			names = append(names, key.String())
		case i == maxNames-2:
			names = append(names, fmt.Sprintf("(%d more)", len(path)-maxNames+1))
		}
	}
	return strings.Join(names, " → ")
}
