package incident

import (
	"fmt"
	"hash/crc32"
	"maps"

	"hrtop/e2e/cluster"
)

// WorkerTemplate is a Deployment whose image, account and strategy come from the values.
const WorkerTemplate = `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  {{- with .Values.strategy }}
  strategy: {type: {{ . }}}
  {{- end }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      serviceAccountName: {{ .Values.account | default "default" }}
      containers: [{name: main, image: "registry.example.com/worker:{{ .Values.tag | default "1.0.0" }}"}]
`

// JobTemplate is a Job that is not a hook.
const JobTemplate = `
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "registry.example.com/seed:{{ .Values.tag }}"}]
`

// RenderWidgetTemplate returns the template of a Widget custom resource.
func RenderWidgetTemplate(kind cluster.Kind, body string) string {
	return fmt.Sprintf("apiVersion: %s/%s\nkind: Widget\nmetadata:\n  name: {{ .Release.Name }}\n%s\n",
		kind.Group, kind.Version, body)
}

// NewWidgetKind returns a kind whose group is unique to app, because CRDs are cluster-scoped.
func NewWidgetKind(app cluster.App, version string) cluster.Kind {
	return cluster.Kind{
		Group: fmt.Sprintf("g%08x.example.com", crc32.ChecksumIEEE([]byte(app.Key()))), Version: version,
		Name: "Widget",
	}
}

// CRDRef returns the reference to the CRD of kind.
func CRDRef(kind cluster.Kind) cluster.Ref {
	return cluster.CRD.Ref("", kind.GetPluralName()+"."+kind.Group)
}

// RenderWidgetCRD returns the CRD for kind, with the given spec properties.
func RenderWidgetCRD(kind cluster.Kind, properties string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: %s
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {%s}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, CRDRef(kind).Name, kind.Group, kind.Version, properties)
}

// setChartFile adds a file to the app's chart, or replaces one.
func (s *scenario) setChartFile(path, content string) {
	files := map[string]string{}
	maps.Copy(files, s.app.ChartFiles)
	files[path] = content
	s.app.ChartFiles = files
}

// installWidgets installs the app's Widget CRD and waits until it is served.
func (s *scenario) installWidgets() cluster.Kind {
	kind := NewWidgetKind(s.app, "v1")
	s.applyManifests(RenderWidgetCRD(kind, ""))
	s.runStep(func() error { return s.cluster.WaitUntilServed(s.ctx, kind, true) })
	return kind
}
