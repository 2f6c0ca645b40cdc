package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"hrtop/model"
)

func checkTargetChange(c *ruleContext) {
	change, pending := c.FindTargetChange()
	if !pending || !change.IsCertain {
		return
	}
	edit := []string{"spec:", fmt.Sprintf("  %s: %s", change.Field, change.Installed)}
	if change.Field == "chart" {
		edit = []string{
			"spec:", "  upgrade:", "    chartNameChangeStrategy: InPlaceUpdate  # helm-controller 1.6 and later",
		}
	}
	c.reportAfterGracePeriod(model.Finding{
		Code: model.RetargetPending, Severity: model.Critical, Label: "uninstall ahead",
		Summary:           fmt.Sprintf("The spec's %s, so the next reconcile uninstalls the running release.", change),
		Evidence:          []string{fmt.Sprintf("The installed release is %s.", c.Storage), c.describeStatus()},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy: model.Remedy{
			Advice: "Unless that is what you want, change the spec before Flux sees it:", Edit: edit,
		},
	})
}

// findConflictingReleases returns the other HelmReleases that use the same Helm release, including unlisted ones that
// wrote a record.
func (c *ruleContext) findConflictingReleases() (conflictingKeys []model.Key) {
	if c.Visibility.State != model.Remote && c.Cluster == "" {
		// A conflicting HelmRelease is most likely in the storage namespace, and may not appear in any loaded record.
		c.cache.requestHelmReleases(c.Storage.Namespace)
	}
	location := (storageKey{c.Cluster, c.Storage})
	if len(c.cache.releasesByStorageKey[location]) > 1 && c.Visibility.State != model.Remote {
		conflictingKeys = slices.DeleteFunc(
			c.cache.releasesByStorageKey.listSorted(location),
			func(key model.Key) bool {
				return key == c.ID.Key
			},
		)
	}
	for _, writer := range c.ListOtherWriters() {
		// Once the requested list completes, the namespace's HelmReleases appear in releasesByStorageKey.
		state := c.cache.requestHelmReleases(writer.Namespace).State
		if state != model.Listed && state != model.Loading && !slices.Contains(conflictingKeys, writer) {
			conflictingKeys = append(conflictingKeys, writer)
		}
	}
	return conflictingKeys
}

func checkSharedRelease(c *ruleContext) {
	if len(c.ConflictingReleases) == 0 {
		return
	}
	others, evidence := make([]string, len(c.ConflictingReleases)), []string{c.describeStatus()}
	for i, key := range c.ConflictingReleases {
		others[i] = key.String()
		if c.cache.helmReleases[key] == nil {
			evidence = append(
				evidence,
				fmt.Sprintf("HelmRelease %s cannot be seen, but the labels in a stored manifest name it.", key),
			)
		}
	}
	finding := model.Finding{
		Code: model.SharedRelease, Severity: model.Critical, Label: "shared release",
		Summary: fmt.Sprintf("Helm release %s also belongs to HelmRelease %s.",
			c.Storage, strings.Join(others, ", ")),
		Evidence:          evidence,
		PredictedBehavior: "Each upgrades over the other, and deleting either uninstalls the release.",
		Remedy: model.Remedy{
			Advice: "Suspend the one that should not own it, and delete that one while suspended, which uninstalls " +
				"nothing. " +
				"If you need both, create it again with a name of its own:",
			Edit: []string{"spec:", "  releaseName: " + c.ID.Namespace + "-" + c.ID.Name},
		},
	}
	if c.Visibility.Partial &&
		!slices.ContainsFunc(c.ConflictingReleases, func(key model.Key) bool {
			return c.cache.helmReleases[key] != nil
		}) {
		finding.Severity = model.Warning
		finding.Summary = fmt.Sprintf(
			"Helm release %s was also written by HelmRelease %s, which is not included in the file and may be gone.",
			c.Storage, strings.Join(others, ", "),
		)
	}
	c.reportAfterGracePeriod(finding)
}

func checkUnadopted(c *ruleContext) {
	record := c.GetNewestRecord()
	if record == nil || c.hr.GetLatestSnapshot().Revision > 0 || !c.shouldHistoriesMatch() {
		return
	}
	// Flux also clears status.history when it re-adopts a release, so ignore newer records that Flux wrote.
	if !record.IsManual() && !record.CreationTime.Before(c.hr.Meta.CreationTimestamp) {
		return
	}
	if len(c.raisedCodes) == 0 && !c.IsSuspended() && !c.isOverdue() {
		return
	}
	c.reportAfterGracePeriod(model.Finding{
		Code: model.Unadopted, Severity: model.Warning, Label: "not adopted",
		Summary: fmt.Sprintf("Helm release %s exists at v%d, and this HelmRelease has not taken it over.",
			c.Storage, record.Revision),
		Evidence:          []string{c.describeRecord(record), c.describeStatus()},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy: model.Remedy{
			Advice: "Compare its values with the spec's first. If it is another application, set spec.releaseName.",
		},
	})
}

func checkOrphaned(c *ruleContext) {
	record := c.GetNewestRecord()
	var owner model.Key
	if record.IsReadable() {
		owner = record.Summary.Owner
	}
	// Only Flux's own post-renderer writes origin labels, but a manual rollback copies them.
	if (record.Creator != model.WriterFlux && (record.Creator != "" || owner.Name == "")) ||
		record.Status() == model.Uninstalled {
		return
	}
	if !c.cache.visibilities[model.WatchKey{Kind: model.KindHelmRelease}].IsListed() &&
		(owner.Name == "" ||
			!c.cache.requestHelmReleases(owner.Namespace).IsListed()) {
		return // Its HelmRelease may be in a namespace that was not listed.
	}
	finding := model.Finding{
		Code: model.Orphaned, Severity: model.Info, Label: "no HelmRelease",
		Summary: "Flux wrote this release, and no HelmRelease here claims it. Another cluster's Flux may manage it, " +
			"or its HelmRelease was deleted while suspended.",
		Evidence:          []string{c.describeRecord(record)},
		PredictedBehavior: "Nothing in this cluster updates it.",
		Remedy: model.Remedy{
			Advice: "Look for its HelmRelease in your other clusters, and in Git's history.",
		},
	}
	if chart, found := c.cache.findOrphanedChart(owner); found {
		finding.Severity, finding.Label = model.Warning, "orphaned"
		finding.Summary = "Flux wrote this release, and its HelmRelease is gone. Deleting a suspended HelmRelease " +
			"leaves this behind."
		if c.cache.visibilities[model.WatchKey{Kind: model.KindHelmRelease, Namespace: owner.Namespace}].Partial {
			finding.Summary = "Flux wrote this release, and the file lacks its HelmRelease: either it was not saved, " +
				"or it was deleted while suspended."
		}
		finding.Evidence = append(
			finding.Evidence, chart.String()+" was made for it in this cluster, and is still here.",
		)
		finding.PredictedBehavior = "Its objects keep running and nothing updates them."
		finding.Remedy.Advice = "Create the HelmRelease again to take it back, or remove it with helm uninstall."
	}
	if owner.Name != "" {
		finding.Evidence = append(finding.Evidence, "Its objects name HelmRelease "+owner.String()+".")
	}
	c.reportAfterGracePeriod(finding)
}

// findOrphanedChart returns the chart object of the deleted HelmRelease owner, the only evidence that owner existed in
// this cluster.
func (oc *ObjectCache) findOrphanedChart(owner model.Key) (chart model.Ref, found bool) {
	if owner.Name == "" || oc.helmReleases[owner] != nil {
		return chart, false
	}
	for ref := range oc.sources {
		if ref.Name == owner.Namespace+"-"+owner.Name &&
			(ref.Kind == model.KindHelmChart || ref.Kind == model.KindOCIRepository) &&
			len(oc.releasesBySource[ref]) == 0 {
			return ref, true
		}
	}
	return chart, false
}

func capitalize(sentence string) string {
	if sentence == "" || sentence[0] < 'a' || sentence[0] > 'z' {
		return sentence
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}
