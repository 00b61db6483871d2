{{- /* Values that fit the schema, and still could not work together. */}}
{{- $values := .Values }}
{{- if and (eq $values.store.backend "sqlite") (gt (int (include "precedent.mostReplicas" (list $ "gateway"))) 1) }}
  {{- fail "several gateways cannot share SQLite; set store.backend to postgres, or keep one gateway without autoscaling" }}
{{- end }}
{{- if and (eq $values.qdrant.backend "embedded") (gt (int (include "precedent.mostReplicas" (list $ "search"))) 1) }}
  {{- fail "several search replicas cannot share embedded Qdrant; set qdrant.backend to bundled or external, or keep one without autoscaling" }}
{{- end }}
{{- if ne (eq $values.store.backend "postgres") (not (empty $values.store.urlSecret.name)) }}
  {{- fail "PostgreSQL needs both store.backend=postgres and store.urlSecret.name" }}
{{- end }}
{{- if ne (eq $values.qdrant.backend "external") (not (empty $values.qdrant.url)) }}
  {{- fail "an external Qdrant needs both qdrant.backend=external and qdrant.url" }}
{{- end }}
{{- if and (eq $values.qdrant.backend "bundled") (gt (int $values.qdrant.replicationFactor) (int $values.qdrant.replicas)) }}
  {{- fail "qdrant.replicationFactor cannot be above qdrant.replicas" }}
{{- end }}
{{- range list "embedding" "generation" "refinement" }}
  {{- $own := get $values . }}
  {{- if and (or (eq $own.backend "external") $own.url) (not (and (eq $own.backend "external") $own.url $own.model)) }}
    {{- fail (printf "an external model server needs all of %[1]s.backend=external, %[1]s.url and %[1]s.model" .) }}
  {{- end }}
  {{- if and (eq (include "precedent.backend" (list $ .)) "vllm") $own.model }}
    {{- fail (printf "%s uses the bundled vLLM, so name its model in vllm.model and not in %[1]s.model" .) }}
  {{- end }}
{{- end }}
{{- if and $values.tls.mutual (not $values.tls.existingSecret) }}
  {{- fail "tls.mutual needs tls.existingSecret" }}
{{- end }}
{{- if and $values.gateway.ingress.enabled (not $values.gateway.ingress.host) }}
  {{- fail "gateway.ingress.enabled needs gateway.ingress.host" }}
{{- end }}
{{- if ne (empty $values.github.appId) (empty $values.github.appKeySecret.name) }}
  {{- fail "a GitHub App needs both github.appId and github.appKeySecret.name" }}
{{- end }}
{{- $hasForge := false }}
{{- range $name, $forge := pick $values "github" "gitlab" "gitea" }}
  {{- $isUsable := and (or $forge.tokenSecret.name $forge.appId) (or $forge.url (ne $name "gitea")) }}
  {{- $hasForge = or $hasForge $isUsable }}
  {{- if and $forge.webhookSecret.name (not $isUsable) }}
    {{- fail (printf "%[1]s.webhookSecret needs %[1]s.tokenSecret%s" $name (get (dict "github" " or github.appId" "gitea" " and gitea.url") $name)) }}
  {{- end }}
{{- end }}
{{- if contains ":" (base $values.image.repository) }}
  {{- fail "image.repository ends in a tag; give that as image.tag" }}
{{- end }}
{{- with $values.mattermost }}
  {{- $token := or .tokenSecret.name .commandTokenSecret.name }}
  {{- if and (or .url $token .channels) (not (and .url $token .channels $hasForge)) }}
    {{- fail "chat needs all of mattermost.url, mattermost.channels, one of its tokens, and a forge's token" }}
  {{- end }}
{{- end }}
{{- if and $values.webhooks.ingress.enabled (not (and $values.webhooks.ingress.host (include "precedent.hasWebhooks" .))) }}
  {{- fail "webhooks.ingress.enabled needs webhooks.ingress.host, and a forge's webhookSecret or mattermost.commandTokenSecret" }}
{{- end }}
{{- range splitList " " (include "precedent.deployments" .) }}
  {{- $volume := include "precedent.modelVolume" (list $ .) | fromJson }}
  {{- if and $values.models.offline $volume (not $volume.existingClaim) }}
    {{- fail (printf "models.offline needs a prepared volume in %s.volume.existingClaim" (eq . "vllm" | ternary "vllm" "models")) }}
  {{- end }}
  {{- $scaling := (get $values .).autoscaling }}
  {{- if and (eq $scaling.mode "keda") (not (and $values.keda.prometheusUrl $values.monitoring.serviceMonitor.enabled)) }}
    {{- fail (printf "%s.autoscaling.mode=keda needs keda.prometheusUrl and monitoring.serviceMonitor.enabled" .) }}
  {{- end }}
  {{- if and (ne $scaling.mode "none") (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) }}
    {{- fail (printf "%s.autoscaling.minReplicas cannot be above its maxReplicas" .) }}
  {{- end }}
{{- end }}
{{- if and $values.monitoring.alerts.enabled (not $values.monitoring.serviceMonitor.enabled) }}
  {{- fail "monitoring.alerts.enabled needs monitoring.serviceMonitor.enabled" }}
{{- end }}

{{- /* An upgrade that the API server would refuse halfway, or that would cost Qdrant its majority. */}}
{{- if eq $values.qdrant.backend "bundled" }}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace (include "precedent.name" (list $ "qdrant")) }}
  {{- $claim := (first .spec.volumeClaimTemplates).spec }}
  {{- $advice := "delete its StatefulSet and claims, upgrade, and run `precedent history reindex`" }}
  {{- if lt (int $values.qdrant.replicas) (int .spec.replicas) }}
    {{- fail (printf "the bundled Qdrant cannot lose pods; %s" $advice) }}
  {{- else if or (ne $claim.resources.requests.storage $values.qdrant.volume.size) (ne ($claim.storageClassName | default "") $values.qdrant.volume.storageClass) }}
    {{- fail (printf "qdrant.volume cannot change from %s; %s" $claim.resources.requests.storage $advice) }}
  {{- end }}
{{- end }}
{{- end }}
