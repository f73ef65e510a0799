{{- if .Values.job }}
kind: Job
{{- end }}
