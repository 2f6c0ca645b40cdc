{{- if .Values.broken }}{{ required "database.host must be set" "" }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  msg: {{ .Values.msg | quote }}
  version: {{ .Chart.Version | quote }}
  {{- with .Values.padding }}
  padding: {{ randBytes (int .) }}
  {{- end }}
