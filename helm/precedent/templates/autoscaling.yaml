{{- range $component := splitList " " (include "precedent.deployments" .) }}
{{- $it := list $ $component }}
{{- $scaling := (get $.Values $component).autoscaling }}
{{- if eq $scaling.mode "hpa" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "precedent.name" $it }}}
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $scaling.cpuPercent }}}
{{- else if eq $scaling.mode "keda" }}
{{- /* vLLM's queue is the open calls of the roles that use it. */}}
{{- $roles := list }}
{{- range splitList " " (include "precedent.roles" $) }}
  {{- if has $component (list . (include "precedent.backend" (list $ .))) }}{{ $roles = append $roles . }}{{ end }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "precedent.name" $it }}}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $.Values.keda.prometheusUrl }}
        query: sum(avg_over_time(precedent_grpc_open_calls{ {{- include "precedent.series" $ }}, role=~"{{ join "|" $roles }}"}[2m]))
        threshold: {{ quote $scaling.queueDepth }}
        {{- /* Otherwise a broken scrape would read as an empty queue. */}}
        ignoreNullValues: "false"
    {{- if eq $component "gateway" }}
    {{- /* A webhook's review is a job, and no open call. Every gateway counts the jobs of all. */}}
    - type: prometheus
      metadata:
        serverAddress: {{ quote $.Values.keda.prometheusUrl }}
        query: sum(max by (state) (avg_over_time(precedent_jobs{ {{- include "precedent.series" $ }}, state=~"waiting|running"}[2m])))
        threshold: {{ quote $scaling.queueDepth }}
        ignoreNullValues: "false"
    {{- end }}
{{- end }}
{{- end }}
