{{- range splitList " " (include "precedent.workloads" .) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "precedent.metadata" (list $ .) | nindent 2 }}
spec:
  maxUnavailable: {{ dig "maxUnavailable" 1 (get $.Values .) }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "precedent.selector" (list $ .) | nindent 6 }}
{{- end }}
