package incident

import (
	"fmt"

	"hrtop/e2e/cluster"
)

// ListHealthyReleases returns the sandbox's healthy releases. Some depend on others, so they must be staged together.
func ListHealthyReleases() []Incident {
	return []Incident{
		newHealthyIncident("cert-manager", "cert-manager", withSource(cluster.FromOCIRepository), withPods),
		newHealthyIncident("ingress", "ingress-nginx", withDependency("cert-manager", "cert-manager"), withPods),
		newHealthyIncident("ingress", "external-dns"),
		newHealthyIncident("monitoring", "prometheus", withSource(cluster.FromOCIHelmRepository)),
		newHealthyIncident("monitoring", "grafana", withDependency("monitoring", "prometheus"), withPassword),
		newHealthyIncident("monitoring", "loki"),
		newHealthyIncident("monitoring", "alertmanager", withValuesFrom),
		newHealthyIncident("payments", "ledger", withPassword, withPods, withUpgrade),
		newHealthyIncident("payments", "fraud-check", withDependency("payments", "ledger")),
		newHealthyIncident("search", "query", withUpgrade),
		newHealthyIncident("search", "opensearch", withValuesFrom),
		newHealthyIncident("web", "cdn", withSource(cluster.FromBucket)),
		newHealthyIncident("web", "account", withSource(cluster.FromGit)),
		newHealthyIncident("orders", "api"),
		newHealthyIncident("orders", "inventory", withSource(cluster.FromGit)),
		newHealthyIncident("identity", "keycloak"),
		newHealthyIncident("messaging", "nats", withSource(cluster.FromOCIRepository)),
		newHealthyIncident("data", "kafka"),
		newHealthyIncident("analytics", "metabase"),
		newHealthyIncident("platform", "velero"),
	}
}

func newHealthyIncident(namespace, release string, options ...func(*scenario)) Incident {
	return Incident{Name: "healthy " + release, Namespace: namespace, Release: release, script: func(s *scenario) {
		s.app.Spec = "interval: 10m"
		for _, option := range options {
			option(s)
		}
		s.deployApp()
	}}
}

func withSource(source cluster.Source) func(*scenario) {
	return func(s *scenario) { s.app.Source = source }
}

func withDependency(namespace, release string) func(*scenario) {
	return func(s *scenario) {
		s.setAge(minInstallAge)
		s.app.Spec += fmt.Sprintf("\ndependsOn: [{namespace: %s, name: %s}]", namespace, release)
	}
}

func withPods(s *scenario) {
	s.app.Values.Deploy = true
	s.app.Values.Service = true
	s.app.Values.Tag = s.app.Version
}

func withValuesFrom(s *scenario) {
	s.applyValuesConfigMap("retention: 30d")
	s.app.Spec += "\n" + s.renderValuesFrom()
}

func withPassword(s *scenario) {
	s.applyManifests(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {namespace: %s, name: %s-credentials}
stringData: {values.yaml: "password: sandbox-%[2]s-s3cret"}`, s.app.Namespace, s.app.Name))
	s.app.Spec += fmt.Sprintf("\nvaluesFrom: [{kind: Secret, name: %s-credentials}]", s.app.Name)
}

// withUpgrade must be the last option, because it deploys the app as configured by the preceding options.
func withUpgrade(s *scenario) {
	s.deployApp()
	s.setAge(5 * day)
	s.bumpVersion()
	if s.app.Values.Deploy {
		s.app.Values.Tag = s.app.Version
	}
}
