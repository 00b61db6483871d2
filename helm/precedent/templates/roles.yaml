{{- define "precedent.roleVariables" }}
{{- $ := first . }}{{ $it := . }}
- name: PRECEDENT_CONFIG
  value: /etc/precedent/config/config.toml
{{- include "precedent.threads" (list "RAYON_NUM_THREADS" "TOKIO_WORKER_THREADS") }}
{{- include "precedent.secrets" $it }}
{{- if eq (last .) "gateway" }}{{ include "precedent.deliveryVariables" $ }}{{ end }}
{{- include "precedent.privateCaVariable" $ }}
{{- end }}

{{- range $role := splitList " " (include "precedent.roles" .) }}
{{- $it := list $ $role }}
{{- $own := get $.Values $role }}
{{- $config := include "precedent.config" $it }}
{{- $rollout := eq $role "gateway" | ternary ($.Values.rollout | default "") "" }}
{{- /* A gateway reads these when it starts, so a change to any of them must restart it. */}}
{{- $readAtStart := print $config $rollout (eq $role "gateway" | ternary (join "," $.Values.auth.alsoAllow) "") }}
{{- $data := include "precedent.dataClaim" $it }}
{{- $models := include "precedent.modelVolume" $it | fromJson }}
{{- $metrics := include "precedent.port" "metrics" }}
{{- $tag := $.Values.image.tag | default $.Chart.AppVersion }}
{{- $image := list $ $.Values.image.repository $tag }}
{{- if include "precedent.hasGpu" $it }}
  {{- if and (contains "@" $tag) (not $.Values.image.cudaTag) }}
    {{- fail "image.tag has a digest, which is not that of the -cuda image; set image.cudaTag too" }}
  {{- end }}
  {{- $image = list $ (printf "%s-cuda" $.Values.image.repository) ($.Values.image.cudaTag | default $tag) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
data:
  config.toml: | {{- trim $config | nindent 4 }}
  {{- with $rollout }}
  rollout.toml: {{ toJson . }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec: {{- include "precedent.rollout" $it | trim | nindent 2 }}
  template:
    metadata:
      labels: {{- include "precedent.podLabels" $it | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (sha256sum $readAtStart)) ($own.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec: {{- include "precedent.podSpec" $it | nindent 6 }}
      containers:
        - name: {{ $role }}
          {{- include "precedent.image" $image | nindent 10 }}
          args: [serve, {{ $role }}]
          env: {{- include "precedent.env" (list (include "precedent.roleVariables" $it) $own.env) | nindent 12 }}
          ports:
            - {name: grpc, containerPort: {{ include "precedent.port" $role }}}
            - {name: metrics, containerPort: {{ $metrics }}}
            {{- if and (eq $role "gateway") (include "precedent.hasWebhooks" $) }}
            - {name: webhooks, containerPort: {{ include "precedent.port" "webhooks" }}}
            {{- end }}
          {{- /* Probes cannot speak TLS, so they ask on the metrics port. */}}
          startupProbe:
            grpc: {port: {{ $metrics }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div ($models | empty | ternary 600 $.Values.models.startupSeconds) 2 }}
          readinessProbe:
            grpc: {port: {{ $metrics }}}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: {{ $metrics }}, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          {{- include "precedent.containerLimits" $it | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if eq $role "gateway" }}
            - {name: auth, mountPath: /etc/precedent/auth, readOnly: true}
            - {name: git-cache, mountPath: /var/cache/precedent-git}
            {{- if $.Values.github.appId }}
            - {name: github-app, mountPath: /etc/precedent/github-app, readOnly: true}
            {{- end }}
            {{- end }}
            {{- if $.Values.tls.existingSecret }}
            - {name: tls, mountPath: /etc/precedent/tls, readOnly: true}
            {{- end }}
            {{- if $.Values.privateCa.configMap }}
            - {name: private-ca, mountPath: /etc/precedent/private-ca, readOnly: true}
            {{- end }}
            {{- if $data }}
            - {name: data, mountPath: /var/lib/precedent}
            {{- end }}
            {{- if $models }}
            - {name: models, mountPath: /models, readOnly: {{ $.Values.models.offline }}}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "precedent.name" $it }}}
        - name: tmp
          emptyDir: {}
        {{- if eq $role "gateway" }}
        - name: auth
          secret:
            secretName: {{ include "precedent.authSecret" $ | quote }}
            items: [{key: tokens.toml, path: tokens.toml}]
        - name: git-cache
          emptyDir: { {{- with (include "precedent.gitCache" $ | fromJson).volume.sizeLimit }}sizeLimit: {{ quote . }}{{ end -}} }
        {{- with include "precedent.appKeyVolume" $ }}{{ trim . | nindent 8 }}{{ end }}
        {{- end }}
        {{- with $.Values.tls.existingSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with include "precedent.privateCaVolume" $ }}{{ trim . | nindent 8 }}{{ end }}
        {{- with $data }}
        - name: data
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
        {{- with $models }}
        - name: models
          persistentVolumeClaim:
            claimName: {{ include "precedent.modelClaim" $it | quote }}
            readOnly: {{ $.Values.models.offline }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
  {{- with dig "service" "annotations" nil $own }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if eq $role "gateway" }}
  type: {{ $own.service.type }}
  {{- else }}
  {{- /* The gateway chooses a replica for each call, so it needs their own addresses. */}}
  clusterIP: None
  {{- end }}
  selector: {{- include "precedent.selector" $it | nindent 4 }}
  ports:
    - name: grpc
      port: {{ include "precedent.servicePort" $it }}
      targetPort: grpc
      appProtocol: {{ $.Values.tls.existingSecret | empty | ternary "kubernetes.io/h2c" "https" }}
{{- end }}
