{{/* What the pods of the five services, of vLLM and of Qdrant have in common. */}}

{{/* Takes (list $ repository tag). */}}
{{- define "precedent.image" -}}
{{- $image := (first .).Values.image -}}
image: {{ printf "%s:%v" (list (trimSuffix "/" $image.registry) (index . 1) | compact | join "/") (last .) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{- define "precedent.hasGpu" -}}
{{- $runsModel := or (eq (last .) "vllm") (eq (include "precedent.backend" .) "builtin") }}
{{- if and $runsModel (gt (int (get (first .).Values (last .)).gpu.count) 0) }}true{{ end }}
{{- end }}

{{- define "precedent.mostReplicas" -}}
{{- $own := get (first .).Values (last .) }}
{{- eq (dig "autoscaling" "mode" "none" $own) "none" | ternary $own.replicas (dig "autoscaling" "maxReplicas" 1 $own) }}
{{- end }}

{{/* The claim for a role's own data, if it keeps any. */}}
{{- define "precedent.dataClaim" -}}
{{- $values := (first .).Values }}
{{- if and (eq (last .) "gateway") (eq $values.store.backend "sqlite") }}
{{- $values.store.volume.existingClaim | default (include "precedent.name" .) }}
{{- else if and (eq (last .) "search") (eq $values.qdrant.backend "embedded") }}
{{- include "precedent.name" . }}
{{- end }}
{{- end }}

{{/* The values of a component's volume for models, as JSON. Empty if it loads none. */}}
{{- define "precedent.modelVolume" -}}
{{- $values := (first .).Values }}
{{- if eq (last .) "vllm" }}{{ toJson $values.vllm.volume }}
{{- else if eq (include "precedent.backend" .) "builtin" }}{{ toJson $values.models.volume }}
{{- else }}{}
{{- end }}
{{- end }}

{{/* Little of a claim can be changed, and this one can be filled again. So other values give it another name. */}}
{{- define "precedent.modelClaim" -}}
{{- $volume := include "precedent.modelVolume" . | fromJson }}
{{- $volume.existingClaim | default (printf "%s-%s" (include "precedent.name" .) (include "precedent.claimSpec" $volume | sha256sum | trunc 6)) }}
{{- end }}

{{/* Whether a component's pods must all be on one node, because its volume for models attaches to only one. */}}
{{- define "precedent.sharesNode" -}}
{{- $volume := include "precedent.modelVolume" . | fromJson }}
{{- if and (eq ($volume.accessMode | default "") "ReadWriteOnce") (not $volume.existingClaim) }}true{{ end }}
{{- end }}

{{/* A Deployment's spec, up to its pod template's. */}}
{{- define "precedent.rollout" -}}
{{- $ := first . }}{{ $own := get $.Values (last .) }}
{{- if eq $own.autoscaling.mode "none" }}
replicas: {{ $own.replicas }}
{{- end }}
progressDeadlineSeconds: {{ add $.Values.models.startupSeconds $.Values.serve.drainTimeoutSeconds 600 }}
strategy:
  {{- if include "precedent.dataClaim" . }}
  {{- /* Two pods must never have the same files open. */}}
  type: Recreate
  {{- else if or (include "precedent.hasGpu" .) (include "precedent.sharesNode" .) }}
  {{- /* There may be no GPU to spare for a new pod, or no room on the one node that it may use. */}}
  type: RollingUpdate
  rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- else }}
  type: RollingUpdate
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- end }}
selector:
  matchLabels: {{- include "precedent.selector" . | nindent 4 }}
{{- end }}

{{- define "precedent.podLabels" -}}
{{- merge (include "precedent.selector" . | fromYaml) ((get (first .).Values (last .)).podLabels | default dict) | toYaml }}
{{- end }}

{{- define "precedent.podBasics" -}}
automountServiceAccountToken: false
{{- /* A Service's variables would be read as settings, such as VLLM_PORT. */}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "precedent.podSpec" -}}
{{- $ := first . }}{{ $own := get $.Values (last .) }}{{ $selector := dict "matchLabels" (include "precedent.selector" . | fromYaml) }}
{{- $spec := pick $own "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" "serviceAccountName" | deepCopy }}
{{- if include "precedent.hasGpu" . }}
  {{- $taint := dict "key" $own.gpu.resource "operator" "Exists" "effect" "NoSchedule" }}
  {{- $_ := set $spec "tolerations" (append ($spec.tolerations | default list) $taint | uniq) }}
  {{- with $own.gpu.runtimeClassName }}{{ $_ := set $spec "runtimeClassName" . }}{{ end }}
{{- end }}
{{- if include "precedent.sharesNode" . }}
  {{- $together := list (dict "labelSelector" $selector "topologyKey" "kubernetes.io/hostname") }}
  {{- $spec = merge $spec (dict "affinity" (dict "podAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" $together))) }}
{{- else if gt (int (include "precedent.mostReplicas" .)) 1 }}
  {{- $apart := dict "labelSelector" $selector "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" }}
  {{- $spec = merge $spec (dict "topologySpreadConstraints" (list $apart)) }}
{{- end }}
{{- include "precedent.podBasics" $ }}
terminationGracePeriodSeconds: {{ add $.Values.serve.drainTimeoutSeconds 15 }}
{{- with $spec }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "precedent.containerLimits" -}}
{{- $ := first . }}{{ $own := get $.Values (last .) }}
{{- $relays := has (include "precedent.backend" .) (list "external" "vllm") }}
{{- $resources := $relays | ternary $.Values.relayResources $own.resources | default dict | deepCopy }}
{{- if include "precedent.hasGpu" . }}
  {{- $resources = merge $resources (dict "limits" (dict $own.gpu.resource $own.gpu.count)) }}
{{- end -}}
resources: {{- toYaml $resources | nindent 2 }}
securityContext: {{- toYaml $.Values.securityContext | nindent 2 }}
{{- /* The pod leaves DNS and its Service's endpoints only after it has been told to stop. */}}
lifecycle:
  preStop:
    sleep: {seconds: 5}
{{- end }}

{{/* Takes the names of variables that are to hold the CPU limit, rounded up. Without a limit, that is the node's. */}}
{{- define "precedent.threads" -}}
{{- range . }}
- name: {{ . }}
  valueFrom:
    resourceFieldRef: {resource: limits.cpu, divisor: "1"}
{{- end }}
{{- end }}

{{/* Takes (list OURS THEIRS): the chart's variables as YAML, and a component's `env`, which replaces any of them. */}}
{{- define "precedent.env" -}}
{{- $theirs := last . | default list }}{{ $names := list }}{{ $ours := list }}
{{- range $theirs }}{{ $names = append $names .name }}{{ end }}
{{- range fromYamlArray (first .) }}{{ if not (has .name $names) }}{{ $ours = append $ours . }}{{ end }}{{ end }}
{{- concat $ours $theirs | toYaml }}
{{- end }}

{{/* What a pod needs to call the gateway. */}}
{{- define "precedent.clientVariables" }}
- {name: PRECEDENT_SERVER, value: {{ include "precedent.url" (list . "gateway") | quote }}}
{{- include "precedent.fromSecret" (list "PRECEDENT_TOKEN" (dict "name" (include "precedent.authSecret" .) "key" "token")) }}
{{- if .Values.tls.existingSecret }}
- {name: PRECEDENT_TLS__CA_FILE, value: /etc/precedent/tls/ca.crt}
{{- end }}
{{- end }}

{{- define "precedent.privateCaVariable" }}
{{- if .Values.privateCa.configMap }}
- name: SSL_CERT_DIR
  value: /etc/ssl/certs:/etc/precedent/private-ca
{{- end }}
{{- end }}

{{- define "precedent.privateCaVolume" -}}
{{- with .Values.privateCa.configMap }}
- name: private-ca
  configMap:
    name: {{ quote . }}
    items: [{key: {{ quote $.Values.privateCa.key }}, path: ca.crt}]
{{- end }}
{{- end }}

{{/* Takes a volume's values. */}}
{{- define "precedent.claimSpec" -}}
accessModes: [{{ .accessMode | default "ReadWriteOnce" }}]
resources:
  requests: {storage: {{ quote .size }}}
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}
