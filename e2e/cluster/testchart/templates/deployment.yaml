{{- if .Values.deploy }}
{{- $name := .Values.component | default .Release.Name }}
{{- $tag := .Values.tag | default (printf "%s-hang" .Chart.AppVersion) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels:
    app.kubernetes.io/component: {{ $name }}
spec:
  replicas: {{ .Values.replicas | default 2 }}
  selector:
    matchLabels:
      app: {{ $name }}
      track: {{ .Values.track }}
  template:
    metadata:
      labels:
        app: {{ $name }}
        track: {{ .Values.track }}
    spec:
      {{- with .Values.initTag }}
      initContainers:
        - name: setup
          image: registry.example.com/setup:{{ . }}
      {{- end }}
      containers:
        - name: main
          image: {{ .Values.image | default (printf "registry.example.com/%s:%s" $name $tag) }}
          readinessProbe:
            httpGet:
              path: /ready
              port: 8080
{{- end }}
