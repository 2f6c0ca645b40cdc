package diagnose

import (
	"fmt"

	"hrtop/model"
)

// Helm identifies an object's owner by release name and namespace, not by storage namespace. Record sets in two
// namespaces can therefore own the same objects without an ownership error.

// getTargetKey returns the namespace and name with which Helm annotates a HelmRelease's objects.
func getTargetKey(hr *model.HelmRelease) model.Key {
	target := hr.GetInstalledTarget()
	return model.Key{Namespace: target.Namespace, Name: target.Name}
}

// isInstalled reports whether a storage location has records of a release that was not uninstalled.
func (oc *ObjectCache) isInstalled(storage storageKey) bool {
	records := oc.records[storage]
	return len(records) > 0 && records[0].Status() != model.Uninstalled
}

// findDuplicateStorage returns another storage location whose release has the same name and namespace.
func (c *ruleContext) findDuplicateStorage() (storage model.Key, owner *model.HelmRelease, found bool) {
	target := c.Storage
	if c.hr != nil {
		target = getTargetKey(c.hr)
	}
	for _, workload := range c.Workloads {
		// The labels can name a HelmRelease outside the listed namespaces.
		if workload.Owner.Name != "" && workload.Owner != c.ID.Key {
			c.cache.requestHelmReleases(workload.Owner.Namespace)
		}
	}
	for key := range c.cache.releasesByTarget[target] {
		other := c.cache.helmReleases[key]
		otherStorage := other.GetInstalledTarget().GetStorageKey()
		if otherStorage != c.Storage && other.GetLatestSnapshot().Revision > 0 &&
			(owner == nil || key.Compare(owner.Key()) < 0) {
			storage, owner, found = otherStorage, other, true
		}
	}
	if found || target == c.Storage {
		return storage, owner, found
	}
	// The Helm CLI stores a release in its own namespace.
	c.cache.requestVisibility(model.WatchKey{Kind: model.KindSecret, Namespace: target.Namespace})
	if !c.cache.isInstalled(storageKey{Key: target}) {
		return storage, nil, false
	}
	visibility := c.cache.requestHelmReleases(target.Namespace)
	return target, nil, visibility.State != model.Loading &&
		len(c.cache.releasesByStorageKey[storageKey{Key: target}]) == 0
}

func checkDuplicateRelease(c *ruleContext) {
	isRemote := c.hr != nil && c.hr.Spec.KubeConfig != nil
	if isRemote || !c.cache.isInstalled(storageKey{Key: c.Storage}) {
		return
	}
	storage, owner, found := c.findDuplicateStorage()
	if !found {
		return
	}
	finding := model.Finding{
		Code: model.SharedRelease, Severity: model.Warning, Label: "duplicate release",
		Summary: fmt.Sprintf("Helm releases %s and %s hold the same objects: both are %s in namespace %s.",
			c.Storage, storage, c.Storage.Name, c.GetTargetNamespace()),
		Evidence:          []string{c.describeRecord(c.GetNewestRecord())},
		PredictedBehavior: "An upgrade of one overwrites the other, and uninstalling either deletes the objects.",
	}
	obsoleteStorage := storage
	if c.hr == nil {
		obsoleteStorage = c.Storage
	}
	finding.Remedy.Advice = fmt.Sprintf("Do not run helm uninstall. To keep Flux's release, delete only the other's "+
		"records: the Secrets labelled owner=helm,name=%s in namespace %s.", obsoleteStorage.Name,
		obsoleteStorage.Namespace)
	if owner != nil {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("HelmRelease %s manages %s.", owner.Key(), storage))
	} else {
		finding.Evidence = append(finding.Evidence, c.describeRecord(&c.cache.records[storageKey{Key: storage}][0]))
	}
	if owner != nil && c.hr != nil {
		finding.Remedy.Advice = "Suspend the HelmRelease that should not own them, and delete it while suspended, " +
			"which uninstalls nothing."
	}
	c.reportAfterGracePeriod(finding)
}

// invalidateTarget invalidates the releases whose target namespace and release name equal target.
func (oc *ObjectCache) invalidateTarget(target model.Key) {
	for key := range oc.releasesByTarget[target] {
		oc.invalidateRelease(oc.BuildID(key), false)
	}
	if unclaimedID := (model.ID{Context: oc.Context, Key: target, Unclaimed: true}); oc.states[unclaimedID] != nil {
		oc.invalidateRelease(unclaimedID, false)
	}
}
