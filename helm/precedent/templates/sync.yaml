{{- define "precedent.syncVariables" }}
{{- include "precedent.clientVariables" . }}
{{- include "precedent.privateCaVariable" . }}
- {name: PRECEDENT_REVIEW__TIMEOUT, value: "{{ int .Values.sync.timeoutSeconds }}s"}
{{- include "precedent.forgeVariables" . }}
{{- end }}

{{- $sync := .Values.sync }}
{{- if $sync.repos }}
{{- $it := list . "sync" }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec:
  schedule: {{ quote $sync.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      {{- /* Each try goes on where the last stopped. */}}
      backoffLimit: 2
      template:
        metadata:
          labels: {{- include "precedent.podLabels" $it | nindent 12 }}
        spec: {{- include "precedent.podBasics" . | nindent 10 }}
          restartPolicy: Never
          {{- with pick $sync "nodeSelector" "tolerations" }}{{ toYaml . | nindent 10 }}{{ end }}
          containers:
            - name: sync
              {{- include "precedent.image" (list . .Values.image.repository (.Values.image.tag | default .Chart.AppVersion)) | nindent 14 }}
              command:
                - /bin/sh
                - -c
                - |
                  status=0
                  for url; do precedent history sync {{ if $sync.full }}--full {{ end }}-- "$url" || status=$?; done
                  exit $status
                - sync
              args: {{- toYaml $sync.repos | nindent 16 }}
              env: {{- include "precedent.env" (list (include "precedent.syncVariables" .) $sync.env) | nindent 16 }}
              resources: {{- toYaml $sync.resources | nindent 16 }}
              securityContext: {{- toYaml .Values.securityContext | nindent 16 }}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
                {{- if .Values.tls.existingSecret }}
                - {name: tls, mountPath: /etc/precedent/tls, readOnly: true}
                {{- end }}
                {{- if .Values.privateCa.configMap }}
                - {name: private-ca, mountPath: /etc/precedent/private-ca, readOnly: true}
                {{- end }}
                {{- if .Values.github.appId }}
                - {name: github-app, mountPath: /etc/precedent/github-app, readOnly: true}
                {{- end }}
          volumes:
            - name: tmp
              emptyDir: {}
            {{- with .Values.tls.existingSecret }}
            - name: tls
              secret:
                secretName: {{ quote . }}
                items: [{key: ca.crt, path: ca.crt}]
            {{- end }}
            {{- with include "precedent.privateCaVolume" . }}{{ trim . | nindent 12 }}{{ end }}
            {{- with include "precedent.appKeyVolume" . }}{{ trim . | nindent 12 }}{{ end }}
{{- end }}
