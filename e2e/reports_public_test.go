package e2e

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hrtop/e2e/cluster"
)

// publicReport is a publicly reported failure, reproduced with a minimal chart.
type publicReport struct {
	source string
	// stage prepares the cluster, and modifies the app so that it fails.
	stage func(*testBed, *cluster.App)
	// expectedSummary and expectedRemedy are substrings of the first finding.
	expectedSummary, expectedRemedy []string
	// isRetryable means that no evidence excludes a retry. If it is false, fix must add no revision.
	isRetryable bool
	// resolveFailure is set if the failure can be resolved in the cluster.
	resolveFailure func(*testBed, *hrtop, cluster.App)
}

const (
	extraTemplatePath   = "templates/extra.yaml"
	clientSideApplySpec = "install: {serverSideApply: false, disableWait: true}\nupgrade: {serverSideApply: " +
		"disabled, disableWait: true}"
)

func setExtraTemplate(app *cluster.App, text string) {
	app.ChartFiles = map[string]string{extraTemplatePath: text}
}

// formatWorkload renders a Deployment or a StatefulSet. The container's fields are in flow style.
func formatWorkload(kind, name, labels, container string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  selector: {matchLabels: {%s}}
  template:
    metadata: {labels: {%[3]s}}
    spec:
      containers: [{name: main, %s}]
`, kind, name, labels, container)
}

const readyImageField = `image: "registry.example.com/app:1.0.0"`

func formatNodePortService(metadata string) string {
	return "apiVersion: v1\nkind: Service\nmetadata: {" + metadata +
		"}\nspec: {type: NodePort, ports: [{port: 80, nodePort: 30018}]}"
}

var publicReports = []publicReport{
	{
		source:          "cozystack/cozystack#3242",
		expectedSummary: []string{`immutable field of Deployment "manager": spec.selector`},
		expectedRemedy:  []string{"lies with the chart", "the application is down"},
		stage: func(b *testBed, app *cluster.App) {
			setExtraTemplate(
				app,
				formatWorkload("Deployment", "manager", "name: operator, instance: one", readyImageField),
			)
			b.deployApp(*app)
			app.Version = "2.0.0"
			setExtraTemplate(
				app,
				formatWorkload("Deployment", "manager", "name: operator, control-plane: manager", readyImageField),
			)
		},
		resolveFailure: func(_ *testBed, h *hrtop, app cluster.App) {
			h.runExpectingExit(0, "fix", app.Key(), "--yes", "--allow-delete")
		},
	},
	{
		source:          "k0rdent/kcm#286",
		expectedSummary: []string{`ConfigMap "issuer" already belongs to Helm release "first"`},
		expectedRemedy:  []string{"turn it off in one of the two"},
		stage: func(b *testBed, app *cluster.App) {
			setExtraTemplate(app, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: issuer}")
			firstApp := *app
			firstApp.Name = "first"
			b.deployApp(firstApp)
			// Current Flux versions adopt existing objects unless disableTakeOwnership is set.
			app.Spec = "install: {disableTakeOwnership: true}"
		},
	},
	{
		source:          "redhat-cop/vault-config-operator#221",
		expectedSummary: []string{`does not serve kind "ServiceMonitor"`},
		expectedRemedy:  []string{"Install its CRD", "turn that object off"},
		stage: func(_ *testBed, app *cluster.App) {
			setExtraTemplate(
				app,
				"apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: metrics}",
			)
		},
	},
	{
		source:          "minio/operator#628",
		expectedSummary: []string{"api/templates/extra.yaml:2", ".metrics is not set"},
		expectedRemedy:  []string{"A list in the values replaces the chart's own"},
		stage: func(_ *testBed, app *cluster.App) {
			setExtraTemplate(app, "{{ range .Values.tenants }}\n# {{ .metrics.enabled }}\n{{ end }}")
			app.ChartFiles["values.yaml"] = "tenants: [{pools: 1, metrics: {enabled: false}}]"
			app.Spec = "values: {tenants: [{pools: 4}]}"
		},
	},
	{
		source:          "sigstore/helm-charts#888",
		expectedSummary: []string{"schema: webhook.configData", "no-match-policy"},
		expectedRemedy:  []string{"lies with the chart", "values that worked before"},
		stage: func(b *testBed, app *cluster.App) {
			app.Spec = "values: {webhook: {configData: {no-match-policy: warn}}}"
			b.deployApp(*app)
			app.Version = "2.0.0"
			app.ChartFiles = map[string]string{
				"values.schema.json": `{"properties": {"webhook": {"properties": {"configData": ` +
					`{"additionalProperties": false}}}}}`,
			}
		},
	},
	{
		source:          "superstreamlabs/memphis-k8s#169",
		expectedSummary: []string{"has a key twice: line", "SIGNING_KEY"},
		expectedRemedy:  []string{"Remove one of the two"},
		stage: func(_ *testBed, app *cluster.App) {
			setExtraTemplate(
				app,
				"apiVersion: v1\nkind: Secret\nmetadata: {name: gateway}\ndata:\n  SIGNING_KEY: YQ==\n  OTHER: Yg==\n"+
					"  SIGNING_KEY: Yw==",
			)
		},
	},
	{
		source:          "ray-project/kuberay#806",
		expectedSummary: []string{`Service "gateway"`, "another Service has: spec.ports[0].nodePort: 30018"},
		expectedRemedy:  []string{"lies with the cluster"},
		stage: func(b *testBed, app *cluster.App) {
			// The port is in the static range, which the API server allocates last, so no other test is assigned the
			// port.
			b.requireNoError(b.cluster.Apply(b.ctx, formatNodePortService("name: leftover, namespace: "+b.namespace)))
			setExtraTemplate(app, formatNodePortService("name: gateway"))
		},
		resolveFailure: func(b *testBed, h *hrtop, app cluster.App) {
			b.requireNoError(b.cluster.Delete(b.ctx, cluster.Service.Ref(b.namespace, "leftover")))
			h.runExpectingExit(0, "fix", app.Key(), "--yes")
			b.requireNoError(
				b.cluster.Delete(b.ctx, cluster.Service.Ref(b.namespace, "gateway")),
			) // Release the port for -count > 1.
		},
	},
	{
		source:          "helm/helm#11699",
		expectedSummary: []string{"requires kubeVersion: < 1.22.0-0"},
		expectedRemedy:  []string{"another version of the chart"},
		stage: func(_ *testBed, app *cluster.App) {
			app.ChartFiles = map[string]string{
				"Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0, kubeVersion: < 1.22.0-0}",
			}
		},
	},
	{
		source:          "helm/helm#31529",
		expectedSummary: []string{`Deployment "server"`, "env: duplicate entries", "BASE_PATH"},
		expectedRemedy:  []string{"Correct it in Git"},
		stage: func(_ *testBed, app *cluster.App) {
			setExtraTemplate(
				app,
				formatWorkload(
					"Deployment",
					"server",
					"name: server",
					readyImageField+", env: [{name: BASE_PATH, value: /}, {{ toJson .Values.env }}]",
				),
			)
			app.Spec = "values: {env: {name: BASE_PATH, value: /shop}}"
		},
	},
	{
		source:          "snyk/kubernetes-monitor#667",
		expectedSummary: []string{`PersistentVolumeClaim "scans": spec.storageClassName, from "standard" to null.`},
		expectedRemedy:  []string{"lies with the chart", "leave the field out", "Do not delete it"},
		stage: func(b *testBed, app *cluster.App) {
			setExtraTemplate(app, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: scans}
spec: {storageClassName: null, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
			app.Spec = clientSideApplySpec
			b.deployApp(*app)
			// A default StorageClass has the same effect, but would apply to other tests' claims.
			claims := cluster.Kind{Version: "v1", Name: "PersistentVolumeClaim"}
			b.requireNoError(
				b.cluster.Patch(b.ctx, claims.Ref(b.namespace, "scans"), "spec: {storageClassName: standard}"),
			)
			app.Values.Msg = "changed"
		},
	},
	{
		source:          "helm/helm#11562",
		expectedSummary: []string{`CronJob "prune"`, `env[name="MAX_DAYS"].value: expected string, got 14.`},
		expectedRemedy:  []string{"Have the template quote it"},
		stage: func(_ *testBed, app *cluster.App) {
			setExtraTemplate(app, `
apiVersion: batch/v1
kind: CronJob
metadata: {name: prune}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, `+readyImageField+`, env: [{name: MAX_DAYS, value: {{ .Values.days }} }]}]`)
			app.Spec = `values: {days: "14"}`
		},
	},
	{
		source:          "sapcc/helm-charts#11920",
		expectedSummary: []string{"pre-upgrade hook", "/migrate", `serviceaccount "migrator" not found`},
		expectedRemedy:  []string{"only after the hook has run"},
		stage: func(b *testBed, app *cluster.App) {
			b.denyServiceAccount("migrator")
			b.deployApp(*app)
			setExtraTemplate(app, `
apiVersion: v1
kind: ServiceAccount
metadata: {name: migrator}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
spec:
  template:
    spec: {serviceAccountName: migrator, restartPolicy: Never, containers: [{name: main, `+readyImageField+`}]}`)
			app.Version = "2.0.0"
			app.Spec = "upgrade: {timeout: 7s}"
		},
	},
	{
		source:          "apache/devlake-helm-chart#325",
		expectedSummary: []string{"api/templates/extra.yaml:1: Set encryption.secret."},
		expectedRemedy:  []string{"lies with the values", "what it asks for"},
		stage: func(b *testBed, app *cluster.App) {
			app.Spec = "values: {encryption: {secretName: existing}}"
			b.deployApp(*app)
			setExtraTemplate(
				app,
				`{{ if and .Values.encryption.create (not .Values.encryption.secret) }}{{ fail "Set `+
					`encryption.secret.\n\nTo make one, see the guide." }}{{ end }}`,
			)
			app.Version = "2.0.0"
			app.ChartFiles["values.yaml"] = "encryption: {create: true}"
		},
	},
	{
		source:          "wireapp/wire-server-deploy#262",
		expectedSummary: []string{"StatefulSet/", "pod sockets-0 is not ready"},
		expectedRemedy:  []string{"once the cause is gone"},
		stage: func(_ *testBed, app *cluster.App) {
			setExtraTemplate(app, formatWorkload("Deployment", "accounts", "name: accounts", readyImageField)+"---"+
				formatWorkload(
					"StatefulSet",
					"sockets",
					"name: sockets",
					`image: "registry.example.com/app:1.0.0-hang", readinessProbe: {tcpSocket: {port: 80}}`,
				))
			app.Spec = "install: {timeout: 7s}"
		},
		isRetryable: true,
		resolveFailure: func(b *testBed, h *hrtop, app cluster.App) {
			b.cluster.SetWorkloadBehaviour(cluster.StatefulSet.Ref(b.namespace, "sockets"), cluster.Run)
			h.runExpectingExit(0, "fix", app.Key(), "--yes")
		},
	},
}

// denyServiceAccount emulates the ServiceAccount admission plugin, which the local cluster disables.
func (b *testBed) denyServiceAccount(name string) {
	b.enforceValidation(
		"pods",
		fmt.Sprintf(`{expression: "false", reason: Forbidden, message: 'serviceaccount %q not found'}`, name),
	)
	// Enforcement of a new policy starts asynchronously.
	b.waitUntil(func() error {
		err := b.cluster.Apply(
			b.ctx,
			"{apiVersion: v1, kind: Pod, metadata: {name: probe, namespace: "+b.namespace+
				"}, spec: {containers: [{name: main, "+readyImageField+"}]}}",
		)
		if apierrors.IsForbidden(err) {
			return nil
		}
		return errors.Join(err, errors.New("the admission policy is not enforced yet"))
	})
}

func TestCheck_DiagnosesPublicReports(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, report := range publicReports {
		t.Run(report.source, func(t *testing.T) {
			b := newTestBed(t)
			app := b.newApp("api")
			h := b.connectAsAdmin()
			report.stage(b, &app)
			before := len(b.listRecords(app))
			b.requireNoError(b.cluster.ApplyApp(b.ctx, app))
			b.waitForRelease(app, func(o cluster.FluxObject) bool {
				ready := o.GetCondition("Ready")
				// An attempt that wrote a record stalls. Any other attempt is retried.
				return o.IsStalled() ||
					(ready.Status == "False" && o.GetCondition("Released").Status == "False" &&
						len(b.listRecords(app)) == before)
			})
			h.runCommand("version") // Build the binaries before the timeout starts.
			b.waitUntil(func() error {
				checked := h.runCheck(app.Key())
				release, _ := checked.findRelease(app)
				if missing := append(
					findMissingSubstrings(release.getFirstFinding().Summary, report.expectedSummary),
					findMissingSubstrings(release.getFirstFinding().Remedy, report.expectedRemedy)...); len(
					missing,
				) > 0 {
					return fmt.Errorf("expected %q, but %s", missing, checked)
				}
				return nil
			})
			if !report.isRetryable {
				before = len(b.listRecords(app))
				h.runExpectingExit(1, "fix", app.Key(), "--yes")
				if after := len(b.listRecords(app)); after != before {
					t.Errorf("fix went from %d records to %d", before, after)
				}
			}
			if report.resolveFailure != nil {
				report.resolveFailure(b, h, app)
				b.waitUntilRecovered(app)
			}
		})
	}
}
