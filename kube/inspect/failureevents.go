package inspect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hrtop/model"
	"hrtop/model/failure"
)

// podFailureReasons lists the reasons of Events that explain why a pod did not start, the most specific first.
var podFailureReasons = []string{
	"FailedCreate", "Failed", "FailedMount", "FailedAttachVolume", "ProvisioningFailed", "FailedScheduling",
	"BackOff", "Unhealthy",
}

var (
	// missingImagePattern matches the permanent image pull errors of registries and the kubelet.
	missingImagePattern = regexp.MustCompile(
		`(?i)pull.*(not found|manifest unknown|does not exist)|invalid reference format|InvalidImageName`)
	missingObjectPattern = regexp.MustCompile(`(?i)\b(serviceaccount|secret|configmap) "([^"]+)" not found`)
	kindByLowercaseName  = map[string]string{
		"serviceaccount": "ServiceAccount", "secret": model.KindSecret, "configmap": "ConfigMap",
	}
)

// analyzeEvents searches the Events of the failed revision's workloads, whose pods a remediation may have deleted.
func (a *failureAnalyzer) analyzeEvents(part failure.Part) {
	live := a.release.Live
	hasPods := live != nil && part.Hook == "" && !a.release.HelmRelease.IsRolledBack() && len(a.release.Records) > 0
	if hasPods && !hasUnavailableObject(live) {
		return
	}
	workloads := part.PendingObjects
	if len(workloads) == 0 && a.payload != nil {
		for _, object := range a.payload.ListObjects() {
			if slices.Contains(workloadKinds, object.Kind) {
				workloads = append(workloads, object.Ref)
			}
		}
	}
	event := a.findMostSpecificEvent(workloads)
	if event == nil {
		return
	}
	involvedObject := event.InvolvedObject
	a.result.Event = fmt.Sprintf("%s %s: %s", strings.ToLower(involvedObject.Kind), involvedObject.Name, event.Message)
	a.result.Workload = workloads[findOwnerIndex(workloads, involvedObject.Name)]
	a.result.ImageNotFound = missingImagePattern.MatchString(event.Message)
	match := missingObjectPattern.FindStringSubmatch(event.Message)
	if match == nil {
		return
	}
	kind := kindByLowercaseName[strings.ToLower(match[1])]
	name := match[2]
	a.checkMissingObject(model.Ref{Kind: kind, Namespace: event.Namespace, Name: name})
	desired := FindDesiredObject(a.payload, failure.Part{Object: model.Ref{Kind: kind, Name: name}})
	isRegularObject := desired != nil && desired.GetAnnotations()["helm.sh/hook"] == ""
	if a.result.CausePersists && isRegularObject && strings.HasPrefix(part.Hook, "pre-") {
		a.result.NoRepairReason = "The chart makes that " + desired.GetKind() +
			" only after the hook has run, so it has to be an earlier hook itself."
	}
}

// findMostSpecificEvent returns the warning Event of workloads since the failed attempt whose reason is first in
// podFailureReasons, or nil.
func (a *failureAnalyzer) findMostSpecificEvent(workloads []model.Ref) (bestEvent *corev1.Event) {
	startTime := a.condition.Since.Add(-a.release.HelmRelease.GetMaxTimeout() - time.Minute)
	if failedRecord := a.release.FindFailedRecord(); failedRecord != nil {
		startTime = failedRecord.CreationTime
	}
	key := model.WatchKey{Kind: "Event", Namespace: a.release.GetTargetNamespace()}
	if len(workloads) > 0 {
		key.Namespace = cmp.Or(workloads[0].Namespace, key.Namespace)
	}
	// If the list fails, the finding omits the Event.
	events, _ := listCoreObjects[corev1.Event](a.ctx, a.api, key, metav1.ListOptions{FieldSelector: "type=Warning"})
	bestRank := len(podFailureReasons)
	for i := range events {
		event := &events[i]
		rank := slices.Index(podFailureReasons, event.Reason)
		lastTime := model.MaxTime(
			model.MaxTime(event.LastTimestamp.Time, event.EventTime.Time),
			event.CreationTimestamp.Time,
		)
		if rank < 0 || lastTime.Before(startTime) || findOwnerIndex(workloads, event.InvolvedObject.Name) < 0 {
			continue
		}
		// For equal reasons the longer message is preferred, since "Error: ErrImagePull" omits the pull error.
		if rank < bestRank || (rank == bestRank && len(event.Message) > len(bestEvent.Message)) {
			bestEvent, bestRank = event, rank
		}
	}
	return bestEvent
}

// generatedSuffixPattern matches the name suffix of a workload's ReplicaSets and pods. The hashes have no vowels.
var generatedSuffixPattern = regexp.MustCompile(`^((-[b-df-hj-np-tv-xz0-9]{5,10}){1,2}|-\d+)?$`)

// findOwnerIndex returns the index of the workload that generates objectName, or -1.
// It compares names, since the object and its ownerReferences may be deleted.
func findOwnerIndex(workloads []model.Ref, objectName string) int {
	return slices.IndexFunc(workloads, func(workload model.Ref) bool {
		suffix, hasPrefix := strings.CutPrefix(objectName, workload.Name)
		return hasPrefix && generatedSuffixPattern.MatchString(suffix)
	})
}
