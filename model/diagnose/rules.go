package diagnose

import "hrtop/model"

// rule is one check. It is skipped if an earlier rule has raised a code in suppressedBy, which is then the root cause.
type rule struct {
	check        func(*ruleContext)
	suppressedBy []model.Code
}

func newRule(check func(*ruleContext)) rule { return rule{check: check} }

func newSuppressibleRule(check func(*ruleContext), suppressedBy ...model.Code) rule {
	return rule{check, suppressedBy}
}

var unfinishedOperationRule = newSuppressibleRule(checkUnfinishedOperation, model.RecordMismatch)

// Rules for root causes precede the rules for their effects.
var (
	helmReleaseRules = []rule{
		newRule(checkControllerDown),
		newRule(checkSharedRelease),
		// A release keeps the target namespace of its installer, which the other HelmRelease would report as a target
		// change.
		newSuppressibleRule(checkTargetChange, model.SharedRelease),
		newSuppressibleRule(checkDuplicateRelease, model.SharedRelease, model.RetargetPending),
		newRule(checkRecordCorrupt),
		newRule(checkRecordLabels),
		unfinishedOperationRule,
		newRule(checkCrossNamespaceReference),
		newSuppressibleRule(checkUnobservedChange, model.InProgress, model.ControllerDown, model.SourceNotReady),
		newRule(checkUninstalled),
		newRule(checkStorageMissing),
		newRule(checkPartiallyApplied),
		newRule(checkStorageAhead),
		newRule(checkStorageBehind),
		newRule(checkRecordMismatch),
		newRule(checkInterruptedReset),
		newRule(checkDependencies),
		newSuppressibleRule(checkBlockingSource, model.SourceNotReady),
		newRule(checkValuesMissing),
		newSuppressibleRule(checkUnappliedValues, model.ValuesMissing, model.InProgress, model.ControllerDown),
		newRule(checkTestFailed),
		newRule(checkStalled),
		newRule(checkRetryLoop),
		newSuppressibleRule(
			checkActionFailed, model.TestFailed, model.RetriesExhausted, model.NoRollbackTarget, model.RetryLoop,
		),
		newSuppressibleRule(checkRetriedFailure, model.ActionFailed, model.TestFailed, model.RetryLoop, model.Locked),
		newSuppressibleRule(checkSourceReady, model.SourceNotReady),
		newSuppressibleRule(checkArtifactDownload, model.SourceNotReady),
		newSuppressibleRule(checkDriftCorrection, model.ControllerDown),
		newSuppressibleRule(
			checkActionRunning, model.InProgress, model.Locked, model.UninstallStuck, model.ControllerDown,
			model.ObjectDrift,
		),
		newSuppressibleRule(
			checkUnappliedChart, model.InProgress, model.ControllerDown, model.SourceNotReady, model.ValuesMissing,
			model.RetargetPending,
		),
		newRule(checkMultipleDeployed),
		newRule(checkWorkloads),
		newRule(checkCustomResources),
		newRule(checkObjectDrift),
		newSuppressibleRule(checkUnadopted, model.InProgress),
		newRule(checkNotReady),
		newRule(checkParentKustomizations),
		newRule(checkSelfManaged),
		newRule(checkStorageVisibility),
		newRule(checkPayloadOmitted),
		newRule(checkSuspended),
		newSuppressibleRule(checkSuspendedSource, model.SourceNotReady, model.SourceBehind),
		newRule(deferRetryRemedies),
	}
	manifestRules = []rule{
		newRule(reportMissingStatus), newRule(checkRecordCorrupt), newRule(checkRecordLabels), unfinishedOperationRule,
		newRule(checkStorageVisibility),
	}
	terminatingRules = []rule{newRule(checkControllerDown), newRule(checkDeletion), newRule(checkStorageVisibility)}
	unclaimedRules   = []rule{
		newRule(checkRecordCorrupt), newRule(checkRecordLabels), unfinishedOperationRule, newRule(checkOrphaned),
		newRule(checkDuplicateRelease),
		newSuppressibleRule(checkFailedRecord, model.RecordCorrupt, model.RecordMismatch),
		newRule(checkMultipleDeployed), newRule(checkWorkloads), newRule(checkCustomResources),
	}
)
