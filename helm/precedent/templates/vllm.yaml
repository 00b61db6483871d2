{{- define "precedent.vllmVariables" }}
{{- /* PyTorch looks the user up when it is imported, and this one is not in the image's /etc/passwd. */}}
- {name: USER, value: vllm}
- {name: HOME, value: /tmp}
- {name: HF_HOME, value: /models}
- {name: VLLM_NO_USAGE_STATS, value: "1"}
- {name: HF_HUB_DISABLE_TELEMETRY, value: "1"}
{{- if .Values.models.offline }}
- {name: HF_HUB_OFFLINE, value: "1"}
{{- else }}
{{- /* The compiled model is kept for the next pod, which then starts minutes sooner. */}}
- {name: VLLM_CACHE_ROOT, value: /models/vllm-cache}
{{- end }}
{{- with .Values.models.hubUrl }}
- {name: HF_ENDPOINT, value: {{ quote . }}}
{{- end }}
{{- if .Values.privateCa.configMap }}
- {name: SSL_CERT_FILE, value: /tmp/authorities.crt}
- {name: REQUESTS_CA_BUNDLE, value: /tmp/authorities.crt}
{{- end }}
{{- include "precedent.threads" (list "OMP_NUM_THREADS") }}
{{- include "precedent.fromSecret" (list "VLLM_API_KEY" (dict "name" (include "precedent.authSecret" $) "key" "service-token")) }}
{{- include "precedent.fromSecret" (list "HF_TOKEN" .Values.models.hubTokenSecret) }}
{{- end }}

{{- if contains "vllm" (include "precedent.deployments" .) }}
{{- $it := list $ "vllm" }}
{{- $own := .Values.vllm }}
{{- $port := include "precedent.port" "vllm" }}
{{- $image := include "precedent.image" (list $ $own.image.repository $own.image.tag) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec: {{- include "precedent.rollout" $it | trim | nindent 2 }}
  template:
    metadata:
      labels: {{- include "precedent.podLabels" $it | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec: {{- include "precedent.podSpec" $it | nindent 6 }}
      {{- if .Values.privateCa.configMap }}
      {{- /* Python reads its authorities from one file. */}}
      initContainers:
        - name: authorities
          {{- $image | nindent 10 }}
          command: [/bin/sh, -c, cat /etc/ssl/certs/ca-certificates.crt /private-ca/ca.crt > /tmp/authorities.crt]
          resources: {{- toYaml $own.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: private-ca, mountPath: /private-ca, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      {{- end }}
      containers:
        - name: vllm
          {{- $image | nindent 10 }}
          command: [vllm, serve]
          args:
            - {{ quote $own.model }}
            - --host={{ trimAll "[]" .Values.listenAddress }}
            - --port={{ $port }}
            - --tensor-parallel-size={{ max 1 $own.gpu.count }}
            - --shutdown-timeout={{ int .Values.serve.drainTimeoutSeconds }}
            - --enable-prompt-tokens-details
            # Without this, a model may fill its answer with blanks between the tokens of its JSON.
            - '--structured-outputs-config={"backend":"guidance","disable_any_whitespace":true}'
            {{- with $own.toolCallParser }}
            - --enable-auto-tool-choice
            - {{ printf "--tool-call-parser=%s" . | quote }}
            {{- end }}
            {{- with $own.args }}{{ toYaml . | nindent 12 }}{{ end }}
          env: {{- include "precedent.env" (list (include "precedent.vllmVariables" $) $own.env) | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ $port }}}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: {{ div .Values.models.startupSeconds 5 }}
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          {{- include "precedent.containerLimits" $it | nindent 10 }}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: {{ .Values.models.offline }}}
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: models
          persistentVolumeClaim:
            claimName: {{ include "precedent.modelClaim" $it | quote }}
            readOnly: {{ .Values.models.offline }}
        - name: tmp
          emptyDir: {}
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 2Gi}
        {{- with include "precedent.privateCaVolume" $ }}{{ trim . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec:
  selector: {{- include "precedent.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: {{ $port }}, targetPort: http}
{{- end }}
