package diagnose

import (
	"fmt"
	"time"

	"hrtop/model"
)

// progressDeadline is the timeout for a Progressing custom resource. It equals a Deployment's default
// progressDeadlineSeconds.
const progressDeadline = 10 * time.Minute

// checkCustomResources reports the custom resources that became unhealthy after Helm stopped waiting for them.
func checkCustomResources(c *ruleContext) {
	if !c.IsSteadyState() {
		return
	}
	var unhealthyResources []*model.CustomResource
	for _, object := range c.TrackedObjects {
		resource := object.Resource
		if resource == nil || resource.Health == model.Healthy {
			continue
		}
		if resource.Health == model.HealthFailed || c.checkDeadline(resource.Since.Add(progressDeadline)) {
			unhealthyResources = append(unhealthyResources, resource)
		}
	}
	if len(unhealthyResources) == 0 {
		return
	}
	describeResource := func(resource *model.CustomResource) string {
		return fmt.Sprintf("%s is not ready: %s",
			resource.Ref, truncateError(collapseWhitespace(c.Redact(resource.Message))))
	}
	finding := model.Finding{
		Code: model.ResourceNotReady, Severity: model.Warning, Label: "resource not ready",
		Since:             unhealthyResources[0].Since,
		Summary:           c.describeReportedState() + ", but " + describeResource(unhealthyResources[0]),
		PredictedBehavior: c.describeWaitPolicy("objects"),
		Remedy: model.Remedy{
			Advice: "Read its Events and its controller's log. If a change caused this, revert it.",
		},
	}
	if len(unhealthyResources) > 1 {
		for _, resource := range unhealthyResources {
			finding.Evidence = append(finding.Evidence, describeResource(resource))
		}
	}
	c.reportFinding(finding)
}

func (c *ruleContext) describeReportedState() string {
	if c.hr == nil {
		return "Helm says deployed"
	}
	return "Flux says Ready"
}

func (c *ruleContext) describeWaitPolicy(subject string) string {
	if c.hr == nil {
		return "Helm does not monitor a release after deploying it."
	}
	return "Flux stays Ready: it waits for " + subject + " only during an install or an upgrade."
}
