package diagnose

import (
	"fmt"

	"hrtop/model"
	"hrtop/model/flux"
)

// checkCrossNamespaceReference reports a rejected cross-namespace source reference, which the controller does not
// report in the status.
func checkCrossNamespaceReference(c *ruleContext) {
	source, ok := c.hr.GetTemplateSourceRef()
	if !ok || source.Namespace == c.ID.Namespace || c.isCrossNamespaceSourceMissing() {
		return
	}
	blocker := c.getControllerState().Blocker
	if !blocker.ReferenceRejected {
		return
	}
	problem := "is in another namespace, and Flux has answered a request without taking up the spec: it cannot make " +
		"a HelmChart there."
	if blocker.Blocked == flux.Yes {
		problem = "is in another namespace, and helm-controller runs with --no-cross-namespace-refs."
	}
	finding := c.buildSourceFinding(source, problem, "", model.Remedy{
		Advice: "Refer to a source in namespace " + c.ID.Namespace + ".",
	})
	finding.Severity = model.Critical
	finding.Label = "source refused"
	finding.PredictedBehavior = "No change to the spec is applied, whatever its status says."
	c.reportAfterGracePeriod(finding)
}

// isCrossNamespaceSourceMissing reports whether spec.chart references a missing source in another namespace. If the
// namespace is missing too, the controller fails before it writes a condition.
func (c *ruleContext) isCrossNamespaceSourceMissing() bool {
	source, ok := c.hr.GetTemplateSourceRef()
	return ok && source.Namespace != c.ID.Namespace && c.Chain.Origin().IsMissing()
}

// checkBlockingSource reports a failed source before the release's own failures, if it prevents a retry.
func checkBlockingSource(c *ruleContext) {
	if c.isCrossNamespaceSourceMissing() ||
		(!c.hr.GetCondition(model.Ready).IsTrue() &&
			c.getControllerState().Blocker.MissingPrerequisite == model.NeedsChart) {
		checkSourceReady(c)
	}
}

// checkSourceReady reports the first failed source in the SourceChain.
func checkSourceReady(c *ruleContext) {
	for _, link := range c.Chain {
		if !link.Visibility.IsListed() {
			continue
		}
		source := link.Source
		if source == nil {
			// The controller creates the chart object, so its absence is never the cause.
			if link.Role != model.RoleGenerated {
				c.reportAfterGracePeriod(c.buildMissingSourceFinding(link))
			}
			return
		}
		ready, failure := source.Status.Conditions.Get(model.Ready), source.FindFailure()
		current := max(source.Status.ObservedGeneration, ready.ObservedGeneration) >= source.Meta.Generation
		switch {
		case source.Kind == model.KindHelmRepository && source.IsStatic():
		case failure.Type != "" && current:
			message := collapseWhitespace(c.Redact(failure.Message))
			evidence := formatCondition(failure, message)
			finding := c.buildSourceFinding(link.Ref, "fails: "+truncateError(message), evidence, model.Remedy{
				Action: model.WithSource, Advice: "Correct its address, credentials or version, then fetch again.",
			})
			c.describeStaleIndex(&finding, source)
			c.reportAfterGracePeriod(finding)
			return
		case source.Spec.Suspend && source.Status.Artifact.Revision == "":
			c.reportFinding(
				c.buildSourceFinding(link.Ref, "is suspended and has never fetched anything.", "", model.Remedy{
					Advice: "Resume the source.",
				}),
			)
			return
		case !ready.IsTrue() || !current:
			if c.hr.GetMissingPrerequisite() == model.NeedsChart && !c.IsSuspended() &&
				!c.checkDeadline(c.getLastChangeTime().Add(model.DefaultTimeout)) {
				c.reportWaiting("fetching chart", "It waits for "+link.Ref.String()+", which is being fetched.")
			}
			return
		}
	}
}

// describeStaleIndex extends finding if the chart version was requested after the repository index was last fetched.
func (c *ruleContext) describeStaleIndex(finding *model.Finding, chart *model.Source) {
	repository := c.Chain.Origin().Source
	if chart.Kind != model.KindHelmChart ||
		chart.Status.Conditions.Get(model.Ready).Reason != "InvalidChartReference" ||
		repository == nil || repository.Kind != model.KindHelmRepository || repository.IsStatic() {
		return
	}
	// A fetch of an unchanged index updates no timestamp, but one occurs at each spec.interval.
	fetchTime := model.MaxTime(
		repository.Status.Artifact.UpdateTime, repository.Meta.GetLastWriteTime((*model.ManagedFields).OwnsRequest),
	)
	requestTime := chart.Meta.GetSpecWriteTime()
	if !fetchTime.After(requestTime) && c.now.Sub(requestTime) < repository.Spec.Interval.ParseOr(0) &&
		!repository.Meta.GetLastWriteTime((*model.ManagedFields).OwnsRequest).Equal(requestTime) {
		finding.Summary += fmt.Sprintf(" The index of %s is old: it was fetched before that version was asked for.",
			repository.Ref())
		finding.Remedy.Advice = "Fetch the index again. If the version is still not there, correct it in Git."
	}
}

func (c *ruleContext) buildSourceFinding(ref model.Ref, problem, evidence string, remedy model.Remedy) model.Finding {
	finding := model.Finding{
		Code: model.SourceNotReady, Severity: model.Critical, Label: "source not ready",
		Summary: ref.String() + " " + problem, Evidence: []string{evidence},
		PredictedBehavior: "Flux cannot install or upgrade until the source works.", Remedy: remedy, Cause: ref,
	}
	switch {
	case c.hr.GetObservedGeneration() < c.hr.Meta.Generation && !c.IsSuspended():
	case c.hr.GetCondition(model.Ready).IsTrue():
		finding.Severity = model.Warning
		finding.PredictedBehavior = "The release keeps running, but no new chart reaches it."
	case !c.getControllerState().Blocker.Blocked.IsPossible():
		finding.Severity = model.Warning
		finding.PredictedBehavior = "Flux goes on with the chart that it has, but no new one reaches it."
	}
	if c.IsSuspended() {
		finding.Remedy.Action = ""
	}
	return finding
}

func (c *ruleContext) buildMissingSourceFinding(link model.SourceLink) model.Finding {
	ref := link.Ref
	problem, remedy := "does not exist.", model.Remedy{Advice: "Create it, or correct the reference in Git."}
	if suggestion, ok := c.cache.findSimilarSource(ref); ok {
		problem += " Did you mean " + suggestion.String() + "?"
		path, indent := []string{"spec:", "  chart:", "    spec:", "      sourceRef:"}, "        "
		if link.Role == model.RoleReferenced {
			path, indent = []string{"spec:", "  chartRef:"}, "    "
		} else if c.hr.Spec.ChartRef != nil {
			path, indent = []string{"# in " + c.Chain.Chart().Ref.String(), "spec:", "  sourceRef:"}, "    "
		}
		remedy.Edit = append(path, indent+"kind: "+suggestion.Kind, indent+"name: "+suggestion.Name)
		if suggestion.Namespace != c.ID.Namespace {
			remedy.Edit = append(remedy.Edit, indent+"namespace: "+suggestion.Namespace)
		}
	}
	finding := c.buildSourceFinding(ref, problem, c.describeCondition(c.hr.GetCondition(model.Ready)), remedy)
	finding.Label = "source missing"
	return finding
}

func checkUnappliedChart(c *ruleContext) {
	if !c.HasUnappliedChart() || c.hr.GetMissingPrerequisite() != model.NoPrerequisite ||
		c.hr.GetCondition(model.Ready).Reason == "AccessDenied" {
		return
	}
	chart := c.GetChartSource()
	availableRevision := model.AbbreviateRevision(chart.Status.Artifact.Revision)
	if !c.IsSuspended() && !c.checkDeadline(c.getResponseDeadline(chart.Status.Artifact.UpdateTime)) {
		c.reportWaiting("new chart queued", "Chart "+availableRevision+" has arrived, and Flux is about to apply it.")
		return
	}
	finding := model.Finding{
		Code: model.SourceBehind, Severity: model.Warning, Label: "new chart waiting",
		Since: chart.Status.Artifact.UpdateTime,
		Summary: fmt.Sprintf("Chart %s arrived %s, and the release is still on %s.",
			availableRevision, c.formatRelativeTime(chart.Status.Artifact.UpdateTime),
			c.hr.Status.LastAttemptedRevision),
		Evidence:          []string{fmt.Sprintf("%s has revision %s.", chart.Ref(), chart.Status.Artifact.Revision)},
		PredictedBehavior: c.describePredictedBehavior(),
		Remedy:            model.Remedy{Action: model.WithSource, Advice: "Have Flux apply it now."},
	}
	if c.IsSuspended() {
		finding.Remedy.Action = model.Resume
	}
	c.reportAfterGracePeriod(finding)
}
