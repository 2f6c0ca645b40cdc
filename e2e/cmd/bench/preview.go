package main

import (
	"errors"
	"fmt"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/term"
)

// partCount is the number of loop iterations in manyObjectsTemplate.
const partCount = 33

// manyObjectsTemplate renders 99 objects, or 100 with the test chart's ConfigMap. The value msg changes all of them.
const manyObjectsTemplate = `
{{- range $i := until 33 }}
{{- $labels := dict "app.kubernetes.io/name" (print "part-" $i) "app.kubernetes.io/version" $.Chart.AppVersion "msg" $.Values.msg }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: part-{{ $i }}
  labels: {{- toYaml $labels | nindent 4 }}
data:
  {{- range until 30 }}
  setting_number_{{ . }}: {{ print $i . | sha1sum | quote }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: part-{{ $i }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector: {app: part-{{ $i }}}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: part-{{ $i }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector: {matchLabels: {app: part-{{ $i }}}}
  template:
    metadata:
      labels: {{- toYaml (merge (dict "app" (print "part-" $i)) $labels) | nindent 8 }}
    spec:
      containers:
        - name: main
          image: registry.example.com/part:{{ $.Chart.AppVersion }}
          envFrom: [{configMapRef: {name: part-{{ $i }}}}]
          ports: [{containerPort: 8080}]
          readinessProbe: {httpGet: {path: /ready, port: 8080}}
          resources: {requests: {cpu: 100m, memory: 64Mi}}
{{- end }}`

func newLargeApp(namespace string) cluster.App {
	return cluster.App{
		Namespace: namespace, Name: "many", Values: cluster.Values{Msg: "before"},
		ChartFiles: map[string]string{"templates/many.yaml": manyObjectsTemplate},
		Spec:       "{install: {disableWait: true}, uninstall: {disableWait: true, deletionPropagation: background}}",
	}
}

// measurePreviews times the preview of a suspended upgrade. It requires source-controller, and deletes the release
// afterwards so that later steps exclude it.
func (b *bench) measurePreviews() error {
	app := newLargeApp("previewed")
	if err := b.cluster.DeployApp(b.ctx, app); err != nil {
		return err
	}
	if err := b.cluster.Patch(b.ctx, app.Ref(), "spec: {suspend: true, values: {msg: after}}"); err != nil {
		return err
	}
	renderTime, dryRunTime := make([]elapsedTime, defaultRunCount), make([]elapsedTime, defaultRunCount)
	for i := range renderTime {
		// Each run is a new process, which has not fetched the chart yet.
		list := b.newHrtopScreen(b.cluster.Kubeconfig, "-n", app.Namespace)
		list.loadedTexts = []string{app.Key(), "● live"}
		if err := b.runScreen(list, func(t *term.Terminal, _ elapsedTime) (err error) {
			renderTime[i], dryRunTime[i], err = openPreview(t)
			return err
		}); err != nil {
			return err
		}
	}
	const input = "a chart of 100 objects"
	b.targetResults.addLimit(
		`the "next reconcile" view of `+input, computeMedian(renderTime), elapsedTime(500*time.Millisecond),
	)
	b.otherResults.addRow(
		input, `the "next reconcile" view, until its dry run is in`, computeMedian(dryRunTime).String(),
	)
	return errors.Join(
		b.measureCommands(input, commandCase{"hrtop preview " + app.Key(), "It should work"}), b.deleteApp(app),
	)
}

func openPreview(t *term.Terminal) (renderTime, dryRunTime elapsedTime, err error) {
	t.TypeText("d")
	if _, err := t.WaitUntilTimed(containsAll("next reconcile")); err != nil {
		return 0, 0, err
	}
	start := time.Now()
	t.TypeText("o")
	renderEndTime, err := t.WaitUntilTimed(containsAll("100 changed"))
	if err != nil {
		return 0, 0, err
	}
	dryRunEndTime, err := t.WaitUntilTimed(containsAll("It should work"))
	return elapsedTime(renderEndTime.Sub(start)), elapsedTime(dryRunEndTime.Sub(start)), err
}

// deleteApp resumes and deletes a suspended app, because Flux does not uninstall a suspended release.
func (b *bench) deleteApp(app cluster.App) error {
	if err := b.cluster.Patch(
		b.ctx, app.Ref(), fmt.Sprintf("spec: {suspend: false, values: {msg: %s}}", app.Values.Msg),
	); err != nil {
		return err
	}
	for _, ref := range []cluster.Ref{app.Ref(), app.SourceRef()} {
		if err := b.cluster.Delete(b.ctx, ref); err != nil {
			return err
		}
		if err := b.cluster.WaitUntilDeleted(b.ctx, ref); err != nil {
			return err
		}
	}
	return nil
}
