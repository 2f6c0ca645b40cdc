package incident

import (
	"slices"

	"hrtop/e2e/cluster"
)

// ListStagingReleases returns the releases of the demo's second cluster: those of the first without their incidents,
// some at newer versions, and one failure.
func ListStagingReleases() []Incident {
	stagingOverrides := []Incident{
		newHealthyIncident("payments", "api", func(s *scenario) { s.configurePaymentsAPI("2.4.1") }, withUpgrade),
		newHealthyIncident("search", "indexer", withPods, withUpgrade),
		newHealthyIncident("shipping", "routing", withPods),
		newHealthyIncident("web", "reviews", withPods),
		newHealthyIncident("web", "storefront", withUpgrade),
		// Each push to a registry has a different digest, so these releases would differ even at equal versions.
		newHealthyIncident(
			"cert-manager", "cert-manager", withSource(cluster.FromOCIRepository), withPods, withUpgrade,
		),
		newHealthyIncident("messaging", "nats", withSource(cluster.FromOCIRepository), withUpgrade),
		newHealthyIncident("messaging", "mailer", withUpgrade),
		newHealthyIncident("orders", "fulfilment-db"),
		newHealthyIncident("orders", "fulfilment-queue"),
		{
			Name: "failed-template", Code: "action-failed", Namespace: "orders", Release: "api",
			script: stageTemplateError,
		},
	}
	others := ListHealthyReleases()
	for _, i := range ListDemoIncidents() {
		others = append(others, newHealthyIncident(i.Namespace, i.Release))
	}
	return append(stagingOverrides, slices.DeleteFunc(others, func(other Incident) bool {
		return slices.ContainsFunc(stagingOverrides, func(i Incident) bool {
			return i.Namespace == other.Namespace && i.Release == other.Release
		})
	})...)
}
