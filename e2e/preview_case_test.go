package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"

	"hrtop/e2e/cluster"
)

// renderingFeatureChart renders every template input, in YAML styles that post-renderers reformat.
var renderingFeatureChart = map[string]string{
	"values.yaml": `
msg: hello
big: 1234567
unset: null
nested: {kept: default, dropped: default, empty: null, list: [1, null]}
global: {region: north}
cache: {enabled: true, size: null}
queue: {enabled: false}
tags: {extras: false}
parts: {}`,
	"templates/_helpers.tpl": `{{ define "varied.name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}`,
	"templates/values.yaml": `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "varied.name" . }}-values
  annotations: {team: chart}
data:
  json: {{ toJson .Values | quote }}
  big: "{{ .Values.big }} is a {{ kindOf .Values.big }}"
  port: "{{ .Values.nested.port }} is a {{ kindOf .Values.nested.port }}"
  templated: {{ tpl (.Values.template | default "none") . | quote }}
  release: "{{ .Release.Namespace }} {{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Service }}"
  chart: "{{ .Chart.Version }} {{ .Template.Name }} {{ .Files.Get "files/motd" | trim }}"
  makefile: {{ toJson "all:\n\techo '→ ✔'\n" }}
  yaml: |{{ toYaml .Values | nindent 4 }}
`,
	"files/motd": "good morning\n",
	"templates/workload.yaml": `
# A comment above the object.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
  labels: &labels
    app: web # A comment beside a field.
spec:
  replicas: 0
  selector: {matchLabels: *labels}
  template:
    metadata:
      labels: *labels
      annotations:
    spec:
      containers:
        - name: main
          image: example.com/web:1.0
          args: ['yes', "0755", '1e3', "", "é ✓", "{{ repeat 30 "long " }}"]
---
---
# Only a comment.
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}-web, annotations: {}}
`,
	"templates/blocks.yaml": `
{{- range $i, $style := .Values.parts.blocks }}
---
apiVersion: v1
kind: {{ if eq $i 0 }}ConfigMap{{ else }}Secret{{ end }}
metadata: {name: {{ $.Release.Name }}-block-{{ $i }}}
{{ if eq $i 0 }}data{{ else }}stringData{{ end }}:
  last: {{ $style }}
    one

    two
{{- if eq $i 1 }}

{{ end }}
{{- end }}`,
	"templates/list.yaml": `
{{- if .Values.parts.list }}
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }}-item}, data: {a: b}}
  - {apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}-item}, stringData: {a: {{ quote .Values.msg }}}}
{{- end }}`,
	"templates/hooks.yaml": `
{{- if .Values.parts.hooks }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-beside-the-hook}
{{- end }}`,
	"templates/lookup.yaml": `
{{- with .Values.parts.lookup }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $.Release.Name }}-lookup}
data:
  object: {{ (lookup "v1" "ConfigMap" . "layer-0").data | toJson | quote }}
  number: {{ (lookup "apps/v1" "Deployment" "flux-system" "helm-controller").spec.replicas | kindOf }}
  absent: {{ lookup "v1" "Secret" . "absent" | toJson | quote }}
  clusterWide: {{ (lookup "v1" "Namespace" "ignored" .).metadata.uid | quote }}
  list: "{{ range (lookup "v1" "Service" "flux-system" "").items }}{{ .kind }} {{ .metadata.name }}{{ end }}"
  emptyList: "{{ len (lookup "batch/v1" "CronJob" . "").items }}"
{{- end }}`,
	"templates/capabilities.yaml": `
{{- if .Values.parts.capabilities }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}-capabilities}
data:
  {{- with .Capabilities }}
  kube: "{{ .KubeVersion }} {{ .KubeVersion.Version }} {{ .KubeVersion.GitVersion }} {{ .KubeVersion.Major }} {{ .KubeVersion.Minor }}"
  helm: {{ substr 0 2 .HelmVersion.Version }}
  apis: "{{ range list "v1" "apps/v1/Deployment" "apps/v1/Scale" "policy/v1beta1" "source.toolkit.fluxcd.io/v1/Bucket" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}"
  {{- end }}
{{- end }}`,
	"charts/store/Chart.yaml": "{apiVersion: v2, name: store, version: 0.1.0}",
	"charts/store/values.yaml": "{size: 5, unset: null, tuning: {level: 1, other: null}, exports: {shared: " +
		"{imported: yes-indeed}}}",
	"charts/store/templates/store.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ include "varied.name" . }}}
data: {json: {{ toJson .Values | quote }}}
`,
}

const renderingFeatureChartYAML = `
apiVersion: v2
name: %s
version: %s
dependencies:
  - {name: store, version: 0.1.0, alias: cache, condition: cache.enabled, import-values: [shared]}
  - {name: store, version: 0.1.0, alias: queue, condition: queue.enabled}
  - {name: store, version: 0.1.0, tags: [extras]}`

// deferralMode is the mechanism that keeps the controller from applying a change during its preview.
type deferralMode string

const (
	deferredInstall      deferralMode = "an install behind a dependency"
	deferredBySuspension deferralMode = "a suspended upgrade"
	deferredInFile       deferralMode = "an upgrade in a file"
)

// previewCase is one generated change. For an install, before is unused.
type previewCase struct {
	deferral      deferralMode
	before, after cluster.App
	// valuesManifests holds the ConfigMaps and Secrets that spec.valuesFrom references.
	valuesManifests  string
	storageNamespace string
}

// specGenerator generates random spec fields.
type specGenerator struct {
	*rand.Rand
	isFlux22 bool
}

func (d specGenerator) drawChoice(choices ...string) string { return choices[d.IntN(len(choices))] }

// drawSubset includes each element of choices with probability 1/2, and joins the result with commas.
func (d specGenerator) drawSubset(choices ...string) string {
	var subset []string
	for _, choice := range choices {
		if d.IntN(2) == 0 {
			subset = append(subset, choice)
		}
	}
	return strings.Join(subset, ", ")
}

// newPreviewCase cycles through sources and deferral modes by seed, so that 15 consecutive seeds cover every pair.
func newPreviewCase(seed uint64, isFlux22 bool, namespace, otherNamespace string) previewCase {
	d := specGenerator{rand.New(rand.NewPCG(seed, 15)), isFlux22}
	sources := []cluster.Source{
		cluster.FromHelmRepository,
		cluster.FromGit,
		cluster.FromOCIHelmRepository,
		cluster.FromBucket,
	}
	if !isFlux22 {
		sources = append(sources, cluster.FromOCIRepository)
	}
	c := previewCase{
		deferral:         []deferralMode{deferredInstall, deferredBySuspension, deferredInFile}[seed%3],
		storageNamespace: d.drawChoice(namespace, namespace, otherNamespace),
	}
	app := cluster.App{Namespace: namespace, Name: "app", Source: sources[seed%uint64(len(sources))]}
	locationSpec := fmt.Sprintf(
		"storageNamespace: %s\n%s\n",
		c.storageNamespace,
		d.drawChoice("", "targetNamespace: "+otherNamespace),
	)
	if app.Source == cluster.FromHelmRepository || app.Source == cluster.FromOCIHelmRepository {
		locationSpec += "chart: {spec: {version: '*'}}\n"
	} else if app.Source != cluster.FromOCIRepository {
		locationSpec += fmt.Sprintf(
			"chart: {spec: {reconcileStrategy: %s}}\n",
			d.drawChoice("ChartVersion", "Revision"),
		)
	}
	names := [2]string{d.drawChoice("", "releaseName: named\n")}
	names[1] = d.drawChoice(names[0], names[0], names[0], names[0], names[0], "releaseName: renamed\n")
	versions := [2]string{"1.0.0", "1.0.0"}
	if c.deferral == deferredBySuspension {
		versions[1] = d.drawChoice("1.0.0", "1.1.0", "1.1.0")
	}
	for i, revision := range []*cluster.App{&c.before, &c.after} {
		*revision = app
		revision.Version = versions[i]
		revision.Values.Msg = fmt.Sprint("message ", i)
		revision.ChartFiles = maps.Clone(renderingFeatureChart)
		revision.ChartFiles["Chart.yaml"] = fmt.Sprintf(renderingFeatureChartYAML, app.Name, revision.Version)
		revision.ChartFiles["values.yaml"] += fmt.Sprintf("\nsince: {%q: true}", revision.Version)
		revision.Spec = locationSpec + names[i] + d.drawValues(
			namespace,
		) + d.drawValuesFrom(
			i,
		) + d.drawPostRenderers() +
			fmt.Sprintf(
				"install: {disableWait: true}\nuninstall: {disableWait: true}\nupgrade: {disableWait: true, "+
					"preserveValues: %t}\n",
				d.IntN(3) == 0,
			)
		c.valuesManifests += fmt.Sprintf(
			`
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %[1]s, name: layer-%[2]d}, data: {values.yaml: %[3]q, port: %[4]q}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: %[1]s, name: layer-%[2]d}, stringData: {other.yaml: %[5]q, word: %[6]q}}`,
			namespace,
			i,
			d.drawValuesLayer(),
			d.drawChoice("8080", "12345678901", "true", "'007'", "{a,b}"),
			d.drawValuesLayer(),
			d.drawChoice("walnut-tree", `"a,b=c"`, "null"),
		)
	}
	return c
}

// drawValues emits no null map value, which the spec's merge patch would drop, and no empty map, which an apply may
// store as null.
func (d specGenerator) drawValues(namespace string) string {
	parts := d.drawSubset("list: true", "hooks: true", "capabilities: true", "lookup: "+namespace,
		"blocks: ["+d.drawSubset(`"|"`, `"|+"`, `"|-"`, `">"`, `"|"`)+"]")
	return fmt.Sprintf("values: {parts: {any: true, %s}, %s}\n", parts, d.drawSubset(
		"big: "+d.drawChoice(
			"10000000",
			"9007199254740993",
			"1.5",
		),
		"template: '{{ .Release.Name }}'",
		"global: {zone: b}",
		"queue: {enabled: true, tuning: {level: 2}}",
		"tags: {extras: true}",
		"nested: {added: [{a: 1}, null]}",
	))
}

func (d specGenerator) drawValuesLayer() string {
	return "{" + d.drawSubset(
		"big: 98765432109",
		"nested: {dropped: null, fresh: null}",
		"global: {region: south}",
		"unset: set",
		"stray: null",
		d.drawChoice(
			"cache: {enabled: false}",
			"cache: {tuning: null}",
			"cache: {size: 7, tuning: {level: null}}",
		),
	) + "}"
}

func (d specGenerator) drawValuesFrom(revision int) string {
	return "valuesFrom: [" + strings.ReplaceAll(d.drawSubset(
		"{kind: ConfigMap, name: LAYER}",
		"{kind: Secret, name: LAYER, valuesKey: other.yaml}",
		"{kind: ConfigMap, name: absent, optional: true}",
		"{kind: ConfigMap, name: LAYER, valuesKey: port, targetPath: nested.port}",
		"{kind: Secret, name: LAYER, valuesKey: word, targetPath: 'words[1].text'}",
	), "LAYER", fmt.Sprint("layer-", revision)) + "]\n"
}

func (d specGenerator) drawPostRenderers() string {
	renderers := []string{
		`{kustomize: {images: [{name: example.com/web, newName: example.com/mirror, newTag: "2.0"}]}}`,
		`{kustomize: {patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/minReadySeconds", ` +
			`"value": 3}]'}]}}`,
		`{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '{apiVersion: v1, kind: ConfigMap, metadata: ` +
			`{name: any, labels: {patched: "true"}}}'}]}}`,
		`{kustomize: {patches: [{target: {kind: ServiceAccount}, patch: '{apiVersion: v1, kind: ServiceAccount, ` +
			`metadata: {name: any}, $patch: delete}'}]}}`,
	}
	if d.isFlux22 {
		renderers = append(
			renderers,
			`{kustomize: {patchesJson6902: [{target: {kind: Deployment, name: '.*-web'}, patch: [{op: add, path: `+
				`/spec/revisionHistoryLimit, value: 4}]}]}}`,
			`{kustomize: {patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, data: `+
				`{merged: "yes"}}]}}`,
		)
		return "postRenderers: [" + d.drawSubset(renderers...) + "]\n"
	}
	return "postRenderers: [" + d.drawSubset(renderers...) + "]\n" +
		d.drawChoice(
			"",
			"commonMetadata: {labels: {tier: '1', app: common}}\n",
			"commonMetadata: {annotations: {team: 'true'}, labels: {helm.toolkit.fluxcd.io/name: other}}\n",
		) +
		d.drawChoice(
			"",
			"postRenderStrategy: nohooks\n",
			"postRenderStrategy: separate\n",
			"postRenderStrategy: combined\n",
		)
}
