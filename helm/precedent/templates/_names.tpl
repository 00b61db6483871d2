{{/* A helper that is about one component takes (list $ "component"). */}}

{{- define "precedent.roles" -}}
gateway embedding search generation refinement
{{- end }}

{{/* Short enough for a suffix, and for the labels that a StatefulSet's controller derives from its name. */}}
{{- define "precedent.fullname" -}}
{{- $name := contains "precedent" .Release.Name | ternary .Release.Name (printf "%s-precedent" .Release.Name) }}
{{- $name = .Values.fullnameOverride | default $name }}
{{- /* A Service's name must start with a letter. */}}
{{- if regexMatch "^[0-9]" $name }}{{ $name = printf "precedent-%s" (trimSuffix "-precedent" $name) }}{{ end }}
{{- if gt (len $name) 44 }}{{ $name = printf "%s-%s" (trunc 37 $name) (sha256sum $name | trunc 6) }}{{ end }}
{{- $name | replace "." "-" }}
{{- end }}

{{- define "precedent.name" -}}
{{ include "precedent.fullname" (first .) }}-{{ last . }}
{{- end }}

{{/* The name that callers use, and that a certificate must have. */}}
{{- define "precedent.host" -}}
{{ include "precedent.name" . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{- define "precedent.port" -}}
{{ get (dict "gateway" 7320 "embedding" 7321 "search" 7322 "generation" 7323 "refinement" 7324 "webhooks" 7325 "metrics" 9464 "vllm" 8000 "qdrant" 6334) . }}
{{- end }}

{{- define "precedent.servicePort" -}}
{{ eq (last .) "gateway" | ternary (first .).Values.gateway.service.port (include "precedent.port" (last .)) }}
{{- end }}

{{- define "precedent.url" -}}
{{ if (first .).Values.tls.existingSecret }}https{{ else }}http{{ end }}://{{ include "precedent.host" . }}:{{ include "precedent.servicePort" . }}
{{- end }}

{{- define "precedent.authSecret" -}}
{{ .Values.auth.existingSecret | default (include "precedent.name" (list . "auth")) }}
{{- end }}

{{- define "precedent.releaseSelector" -}}
app.kubernetes.io/name: precedent
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "precedent.selector" -}}
{{ include "precedent.releaseSelector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "precedent.metadata" -}}
{{- $ := first . -}}
name: {{ include "precedent.name" . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "precedent.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* The labels by which the ServiceMonitors tell this release's series from others. */}}
{{- define "precedent.series" -}}
namespace="{{ .Release.Namespace }}", release="{{ .Release.Name }}"
{{- end }}
