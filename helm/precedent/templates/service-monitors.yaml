{{- $monitor := .Values.monitoring.serviceMonitor }}
{{- if $monitor.enabled }}
{{- /* A Service of its own, so that exposing the gateway does not expose its metrics. Only the five have this port. */}}
apiVersion: v1
kind: Service
metadata: {{- include "precedent.metadata" (list . "metrics") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "precedent.releaseSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ include "precedent.port" "metrics" }}, targetPort: metrics}
{{- range $component := list "metrics" "vllm" "qdrant" }}
{{- if or (eq $component "metrics") (contains $component (include "precedent.workloads" $)) }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "precedent.metadata" (list $ $component) | nindent 2 }}
    {{- with $monitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "precedent.selector" (list $ $component) | nindent 6 }}
  endpoints:
    - port: {{ eq $component "metrics" | ternary "metrics" "http" }}
      interval: {{ $monitor.interval }}
      relabelings:
        - {action: replace, targetLabel: release, replacement: {{ quote $.Release.Name }}}
      {{- if eq $component "qdrant" }}
      authorization:
        credentials: {name: {{ include "precedent.authSecret" $ | quote }}, key: service-token}
      {{- end }}
{{- end }}
{{- end }}
{{- end }}
