{{- range $component := splitList " " (include "precedent.deployments" .) }}
{{- $it := list $ $component }}
{{- $volume := include "precedent.modelVolume" $it | fromJson }}
{{- $metadata := include "precedent.metadata" $it | fromYaml }}
{{- if $volume }}
  {{- $_ := set $metadata "name" (include "precedent.modelClaim" $it) }}
{{- else if include "precedent.dataClaim" $it }}
  {{- $volume = (eq $component "gateway" | ternary $.Values.store $.Values.qdrant).volume }}
{{- end }}
{{- if and $volume (not $volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- toYaml $metadata | nindent 2 }}
  {{- if eq $component "gateway" }}
  {{- /* The others can be filled again. */}}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec: {{- include "precedent.claimSpec" $volume | nindent 2 }}
{{- end }}
{{- end }}
