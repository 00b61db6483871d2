{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $component := splitList " " (include "precedent.workloads" .) }}
{{- $callers := get (dict "vllm" (list "generation" "refinement") "qdrant" (list "search")) $component | default (list "gateway") }}
{{- if and (eq $component "gateway") $policy.callers }}{{ $callers = list "test" "sync" }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "precedent.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "precedent.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.restrictEgress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: {{ include "precedent.port" $component }}}]
      {{- if or (ne $component "gateway") $policy.callers }}
      from:
        {{- range $callers }}
        - podSelector:
            matchLabels: {{- include "precedent.selector" (list $ .) | nindent 14 }}
        {{- end }}
        {{- if eq $component "gateway" }}{{ toYaml $policy.callers | nindent 8 }}{{ end }}
      {{- end }}
    - ports: [{port: {{ get (dict "vllm" (include "precedent.port" "vllm") "qdrant" 6333) $component | default (include "precedent.port" "metrics") }}}]
      {{- with $policy.scrapers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if and (eq $component "gateway") (include "precedent.hasWebhooks" $) }}
    - ports: [{port: {{ include "precedent.port" "webhooks" }}}]
      {{- with $policy.webhookSenders }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- if eq $component "qdrant" }}
    - ports: [{port: 6335}]
      from:
        - podSelector:
            matchLabels: {{- include "precedent.selector" (list $ $component) | nindent 14 }}
    {{- end }}
  {{- if $policy.restrictEgress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - podSelector:
            matchLabels: {{- include "precedent.releaseSelector" $ | nindent 14 }}
    {{- with $policy.egress }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}
{{- end }}
