package incident

import (
	"fmt"
	"strings"
	"time"

	"hrtop/e2e/cluster"
)

// Incidents about chart sources. An unfetched push is not visible in the cluster, so those incidents have no Code.
var sourceIncidents = []Incident{
	{
		Name: "git-push", Namespace: "web", Release: "checkout", InDemo: true,
		script: newVersionPushScript(cluster.FromGit),
	},
	{Name: "git-push-same-version", Namespace: "web", Release: "help-center", script: stageSameVersionPush},
	{Name: "bucket-push", Namespace: "web", Release: "sitemap", script: newVersionPushScript(cluster.FromBucket)},
	{
		Name: "oci-push", Namespace: "web", Release: "thumbnails",
		script: newVersionPushScript(cluster.FromOCIRepository),
	},
	{
		Name: "helm-repository-push", Namespace: "marketing", Release: "blog",
		script: newVersionPushScript(cluster.FromHelmRepository),
	},
	{
		Name: "oci-helm-repository-push", Namespace: "marketing", Release: "landing",
		script: newVersionPushScript(cluster.FromOCIHelmRepository),
	},
	{
		Name: "source-behind", Code: "source-behind", Namespace: "web", Release: "reviews",
		script: stageFetchWhileSuspended,
	},
	{
		Name: "source-misspelt", Code: "source-not-ready", Namespace: "identity", Release: "sso", InDemo: true,
		script: stageMisspelledSource,
	},
	{
		Name: "source-unreachable", Code: "source-not-ready", Namespace: "identity", Release: "directory",
		script: stageMissingBranch,
	},
	{
		Name: "chart-version-missing", Code: "source-not-ready", Namespace: "identity", Release: "mfa",
		script: stageMissingChartVersion,
	},
}

func newVersionPushScript(source cluster.Source) func(*scenario) {
	return func(s *scenario) {
		s.app.Source = source
		if source == cluster.FromHelmRepository || source == cluster.FromOCIHelmRepository {
			s.app.Spec = `chart: {spec: {version: "*"}}`
		}
		s.deployApp()
		s.bumpVersion()
		s.publishChart()
	}
}

func stageSameVersionPush(s *scenario) {
	s.app.Source = cluster.FromGit
	s.deployApp()
	s.app.ChartFiles = map[string]string{
		"templates/flags.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-flags\n",
	}
	s.publishChart()
}

func stageFetchWhileSuspended(s *scenario) {
	newVersionPushScript(cluster.FromGit)(s)
	s.suspendRelease()
	s.reconcileObject(s.app.SourceRef())
	s.waitForChart(func(o cluster.FluxObject) bool { return o.Status.Artifact.Revision == s.app.Version })
}

func stageMisspelledSource(s *scenario) {
	s.setAge(52 * time.Minute)
	s.app.Spec = fmt.Sprintf("chart: {spec: {sourceRef: {name: %s}}}",
		strings.Replace(s.app.SourceRef().Name, "ar", "ra", 1))
	s.applyApp()
	s.waitForChartFailure()
}

func stageMissingBranch(s *scenario) {
	s.app.Source = cluster.FromGit
	s.deployApp()
	s.patchObject(s.app.SourceRef(), "spec: {ref: {branch: release-2026}}")
	s.runStep(func() error {
		_, err := s.cluster.WaitForObject(s.ctx, s.app.SourceRef(), cluster.HasReason("Ready", "GitOperationFailed"))
		return err
	})
}

func stageMissingChartVersion(s *scenario) {
	s.deployApp()
	s.app.Spec = "chart: {spec: {version: 9.0.0}}"
	s.applyApp()
	s.waitForChartFailure()
}

func (s *scenario) waitForChartFailure() {
	s.waitForChart(func(o cluster.FluxObject) bool { return o.GetCondition("Ready").Status == "False" })
	s.waitForFailure("HelmChart")
	if !s.cluster.Flux22 {
		s.waitForReason("Ready", "SourceNotReady")
	}
}

func (s *scenario) waitForChart(condition func(cluster.FluxObject) bool) {
	s.runStep(func() error {
		_, err := s.cluster.WaitForObject(s.ctx, s.app.HelmChartRef(), condition)
		return err
	})
}
