package incident

import "time"

// Manual uninstalls and incomplete removals.
var removalIncidents = []Incident{
	{
		Name: "storage-missing", Code: "storage-missing", Namespace: "messaging", Release: "mailer", InDemo: true,
		script: stageManualUninstall,
	},
	{
		Name: "uninstalled", Code: "uninstalled", Namespace: "analytics", Release: "reports", InDemo: true,
		script: stageUninstallWithHistory,
	},
	{
		Name: "uninstalled-reconciled", Code: "uninstalled", Namespace: "analytics", Release: "funnels",
		script: stageNameReuseError,
	},
	{
		Name: "records-deleted", Code: "storage-missing", Namespace: "messaging", Release: "sms",
		script: stageDeletedOnlyRecord,
	},
	{
		Name: "uninstall-stuck", Code: "uninstall-stuck", Namespace: "orders", Release: "scheduler", InDemo: true,
		script: stageAbandonedUninstall,
	},
	{
		Name: "uninstall-just-killed", Code: "in-progress", Namespace: "orders", Release: "returns",
		script: stageRecentlyKilledUninstall,
	},
	{
		Name: "deletion-stuck", Code: "deletion-stuck", Namespace: "legacy", Release: "coupons", bypassesGit: true,
		script: stageStuckDeletion,
	},
	{
		Name: "orphaned", Code: "orphaned", Namespace: "legacy", Release: "wishlist", bypassesGit: true,
		script: stageOrphanedRelease,
	},
}

func stageManualUninstall(s *scenario) {
	s.deployRevisions(2)
	s.setAge(52 * time.Minute)
	s.runHelm("uninstall")
}

func stageUninstallWithHistory(s *scenario) {
	s.deployApp()
	s.setAge(5 * time.Hour)
	s.runHelm("uninstall", "--keep-history")
}

func stageNameReuseError(s *scenario) {
	stageUninstallWithHistory(s)
	s.reconcileObject(s.app.Ref())
	if s.cluster.Flux22 {
		s.waitForFailure("cannot re-use a name that is still in use")
	} else {
		s.waitForFailure("cannot reuse a name that is still in use")
	}
}

// stageDeletedOnlyRecord leaves live objects that a failed reinstall would uninstall.
func stageDeletedOnlyRecord(s *scenario) {
	s.app.Spec = "install: {remediation: {retries: 3}}"
	s.deployApp()
	s.deleteObject(s.app.RecordRef(1))
}

func stageAbandonedUninstall(s *scenario) {
	stageRecentlyKilledUninstall(s)
	s.finishHook()
	s.backdateObject(s.app.RecordRef(1))
}

func stageRecentlyKilledUninstall(s *scenario) {
	s.app.Values.Hook = "pre-delete"
	s.deployApp()
	s.setAge(9 * time.Hour)
	helm := s.startHelm("uninstall")
	s.waitForRecord(1, "uninstalling")
	s.waitForObject(s.getHookJobRef())
	s.killProcess(helm)
}

func stageStuckDeletion(s *scenario) {
	s.app.Values.Hook = "pre-delete"
	s.app.Spec = "uninstall: {timeout: 3s}"
	s.deployApp()
	s.deleteObject(s.app.Ref())
	s.waitForReason("Released", "UninstallFailed")
}

func stageOrphanedRelease(s *scenario) {
	s.deployApp()
	s.suspendRelease()
	s.deleteObject(s.app.Ref())
	s.runStep(func() error { return s.cluster.WaitUntilDeleted(s.ctx, s.app.Ref()) })
}
