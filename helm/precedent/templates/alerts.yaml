{{- with .Values.monitoring.alerts }}
{{- if .enabled }}
{{- $ours := include "precedent.series" $ }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "precedent.metadata" (list $ "alerts") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    - name: precedent
      rules:
        - alert: PrecedentReviewsSlow
          expr: |
            histogram_quantile(0.95, sum by (namespace, release, le) (
              rate(precedent_review_duration_seconds_bucket{ {{- $ours }}, hunks=~"1-3|4-10", status!="cancelled"}[30m])
            )) > {{ .latencySeconds }}
          for: 35m
          labels: {severity: warning}
          annotations:
            summary: Small reviews take {{ "{{ $value | humanizeDuration }}" }} at p95.
            runbook_url: {{ printf "%s#precedentreviewsslow" .runbookUrl | quote }}
        - alert: PrecedentReviewsFailing
          expr: |
            (sum by (namespace, release) (
              increase(precedent_review_duration_seconds_count{ {{- $ours }}, status=~"partial|failed"}[30m])
            ) > 2.5)
            / sum by (namespace, release) (
              increase(precedent_review_duration_seconds_count{ {{- $ours }}, status!="cancelled"}[30m])
            ) > {{ .failureRatio }}
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Of recent reviews, {{ "{{ $value | humanizePercentage }}" }} were partial or failed.
            runbook_url: {{ printf "%s#precedentreviewsfailing" .runbookUrl | quote }}
        - alert: PrecedentBacklog
          expr: |
            sum by (namespace, release) (precedent_hunks_pending{ {{- $ours }}})
            / sum by (namespace, release) (rate(precedent_review_stage_seconds_count{ {{- $ours }}, stage="generation"}[15m]))
            > {{ .backlogSeconds }}
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Hunks are piling up faster than the models read them.
            runbook_url: {{ printf "%s#precedentbacklog" .runbookUrl | quote }}
        - alert: PrecedentRefusingReviews
          expr: |
            sum by (namespace, release) (
              increase(precedent_refusals_total{ {{- $ours }}, reason=~"overload|fair_share|bytes"}[10m])
            ) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The gateway is full, and turns reviews away.
            runbook_url: {{ printf "%s#precedentrefusingreviews" .runbookUrl | quote }}
        - alert: PrecedentJobsWaiting
          expr: max by (namespace, release) (precedent_jobs_overdue_seconds{ {{- $ours }}}) > {{ .jobWaitSeconds }}
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A pull request has waited {{ "{{ $value | humanizeDuration }}" }} for its review to start.
            runbook_url: {{ printf "%s#precedentjobswaiting" .runbookUrl | quote }}
        - alert: PrecedentJobsFailing
          expr: sum by (namespace, release) (increase(precedent_job_attempts_total{ {{- $ours }}, outcome="failed"}[1h])) > 2.5
          labels: {severity: warning}
          annotations:
            summary: Jobs from webhooks or chat have failed for good.
            runbook_url: {{ printf "%s#precedentjobsfailing" .runbookUrl | quote }}
        {{- $runbook := .runbookUrl }}
        {{- range splitList " " (include "precedent.roles" $) }}
        - alert: PrecedentServiceDown
          expr: absent(precedent_ready{ {{- $ours }}, role="{{ . }}"} == 1)
          for: 15m
          labels: {severity: critical, namespace: {{ quote $.Release.Namespace }}, release: {{ quote $.Release.Name }}, role: {{ . }}}
          annotations:
            summary: The {{ . }} service has no ready replica.
            runbook_url: {{ printf "%s#precedentservicedown" $runbook | quote }}
        {{- end }}
        {{- if contains "vllm" (include "precedent.deployments" $) }}
        - alert: PrecedentModelServerDown
          expr: absent(up{ {{- $ours }}, job="{{ include "precedent.name" (list $ "vllm") }}"} == 1)
          for: 15m
          labels: {severity: critical, namespace: {{ quote $.Release.Namespace }}, release: {{ quote $.Release.Name }}}
          annotations:
            summary: No vLLM pod answers.
            runbook_url: {{ printf "%s#precedentmodelserverdown" $runbook | quote }}
        {{- end }}
{{- end }}
{{- end }}
