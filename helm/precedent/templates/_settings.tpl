{{/* Where a role's model runs: builtin, external or vllm. Empty for a role without one. */}}
{{- define "precedent.backend" -}}
{{- $ := first . }}
{{- if has (last .) (list "embedding" "generation" "refinement") }}
{{- (get $.Values (last .)).backend | default $.Values.generation.backend }}
{{- end }}
{{- end }}

{{/* The components that run as Deployments. */}}
{{- define "precedent.deployments" -}}
{{ include "precedent.roles" . }}{{ if has "vllm" (list .Values.generation.backend .Values.refinement.backend) }} vllm{{ end }}
{{- end }}

{{/* Every component with pods. */}}
{{- define "precedent.workloads" -}}
{{ include "precedent.deployments" . }}{{ if eq .Values.qdrant.backend "bundled" }} qdrant{{ end }}
{{- end }}

{{/* The values of the git cache, as JSON. An upgrade with --reuse-values from 0.1.0 has none, and gets the cache. */}}
{{- define "precedent.gitCache" -}}
{{ mergeOverwrite (dict "enabled" true "volume" dict) (.Values.gitCache | default dict) | toJson }}
{{- end }}

{{/* A role's settings file. Each role gets only what it reads, so a change restarts only the pods that it concerns. */}}
{{- define "precedent.config" -}}
{{- $ := first . }}{{ $role := last . }}{{ $values := $.Values }}{{ $own := get $values $role }}
{{- $backend := include "precedent.backend" . }}
{{- $set := dict
  (printf "%s.listen" $role) (printf "%s:%s" $values.listenAddress (include "precedent.port" $role))
  "metrics.listen" (printf "%s:%s" $values.listenAddress (include "precedent.port" "metrics"))
  (printf "%s.context_tokens" $role) $own.contextTokens
  (printf "%s.prefix" $role) $own.prefix
  "log.format" $values.log.format
  "log.filter" $values.log.filter
  "traces.url" $values.traces.url
  "serve.drain_timeout" (printf "%ds" (int $values.serve.drainTimeoutSeconds)) }}

{{- if $values.tls.existingSecret }}
  {{- $set = merge $set (dict "tls.cert_file" "/etc/precedent/tls/tls.crt" "tls.key_file" "/etc/precedent/tls/tls.key"
    "tls.ca_file" "/etc/precedent/tls/ca.crt" "tls.mutual" $values.tls.mutual) }}
{{- end }}
{{- if include "precedent.dataClaim" . }}{{ $_ := set $set "data_dir" "/var/lib/precedent" }}{{ end }}

{{- if eq $role "gateway" }}
  {{- $_ := set $set "auth.tokens_file" "/etc/precedent/auth/tokens.toml" }}
  {{- if include "precedent.hasWebhooks" $ }}
    {{- $_ := set $set "webhooks.listen" (printf "%s:%s" $values.listenAddress (include "precedent.port" "webhooks")) }}
  {{- end }}
  {{- range $value, $key := dict "channels" "mattermost.channels" "askChannels" "mattermost.ask_channels" }}
    {{- $grants := list }}
    {{- range $id, $repos := get $values.mattermost $value | default dict }}{{ $grants = append $grants (printf "%s = %s" $id (join ", " $repos)) }}{{ end }}
    {{- $_ := set $set $key (join "; " $grants) }}
  {{- end }}
  {{- $set = merge $set (dict "webhooks.drafts" $values.webhooks.drafts "mattermost.url" $values.mattermost.url) }}
  {{- with $values.pullRequests }}
    {{- $set = merge $set (dict "pull_requests.commit_status" .commitStatus "pull_requests.resolve_mended" .resolveMended) }}
    {{- /* As text, so that a zero is kept. */}}
    {{- if hasKey . "maxAnswers" }}{{ $_ := set $set "pull_requests.max_answers" (toJson .maxAnswers) }}{{ end }}
  {{- end }}
  {{- if $values.rollout }}{{ $_ := set $set "rollout.file" "/etc/precedent/config/rollout.toml" }}{{ end }}
  {{- if hasKey $values.monitoring "maxRepos" }}{{ $_ := set $set "metrics.max_repos" (toJson $values.monitoring.maxRepos) }}{{ end }}
  {{- with $values.catchUp }}
    {{- if hasKey . "enabled" }}{{ $_ := set $set "catch_up.enabled" (toString .enabled) }}{{ end }}
    {{- with .intervalMinutes }}{{ $_ := set $set "catch_up.interval" (printf "%dm" (int .)) }}{{ end }}
    {{- with .maxAgeDays }}{{ $_ := set $set "catch_up.max_age" (printf "%dd" (int .)) }}{{ end }}
    {{- with .repos }}{{ $_ := set $set "catch_up.repos" (join ", " .) }}{{ end }}
  {{- end }}
  {{- with $values.webhooks.quietPeriodSeconds }}{{ $_ := set $set "webhooks.quiet_period" (printf "%ds" (int .)) }}{{ end }}
  {{- $cache := include "precedent.gitCache" $ | fromJson }}
  {{- /* As text, so that `false` is kept. */}}
  {{- $set = merge $set (dict "git_cache.enabled" (toString $cache.enabled) "git_cache.dir" "/var/cache/precedent-git"
    "git_cache.max_size" $cache.maxSize "git_cache.max_fetch_size" $cache.maxFetchSize "git_cache.depth" $cache.depth) }}
  {{- with $cache.fetchTimeoutSeconds }}{{ $_ := set $set "git_cache.fetch_timeout" (printf "%ds" (int .)) }}{{ end }}
  {{- range rest (splitList " " (include "precedent.roles" $)) }}
    {{- $_ := set $set (printf "services.%s" .) (include "precedent.url" (list $ .)) }}
  {{- end }}
{{- else if and (eq $role "search") (ne $values.qdrant.backend "embedded") }}
  {{- $bundled := printf "http://%s:%s" (include "precedent.host" (list $ "qdrant")) (include "precedent.port" "qdrant") }}
  {{- $set = merge $set (dict "qdrant.url" (eq $values.qdrant.backend "bundled" | ternary $bundled $values.qdrant.url)
    "qdrant.shards" $values.qdrant.shards "qdrant.replication_factor" $values.qdrant.replicationFactor) }}
{{- else if eq $backend "builtin" }}
  {{- $set = merge $set (dict "profile" $values.profile "models.cache_dir" "/models" "models.offline" $values.models.offline
    "models.hub_url" $values.models.hubUrl "models.device" (include "precedent.hasGpu" . | empty | ternary "cpu" "cuda")
    (printf "%s.model" $role) $own.model (printf "%s.quantization" $role) $own.quantization) }}
  {{- range $value, $key := dict "kvCache" "kv_cache" "draftTokens" "draft_tokens" "beams" "beams" "cachedVectors" "cached_vectors" }}
    {{- /* As text, so that a zero is kept. */}}
    {{- if hasKey $own $value }}{{ $_ := set $set (printf "%s.%s" $role $key) (get $own $value | toJson | trimAll "\"") }}{{ end }}
  {{- end }}
  {{- if and (eq $role "refinement") (eq $values.generation.backend "builtin") }}
    {{- $set = merge $set (dict "generation.model" $values.generation.model "generation.quantization" $values.generation.quantization) }}
  {{- end }}
{{- else if eq $backend "vllm" }}
  {{- $url := printf "http://%s:%s/v1" (include "precedent.host" (list $ "vllm")) (include "precedent.port" "vllm") }}
  {{- $set = merge $set (dict (printf "%s.url" $role) $url (printf "%s.model" $role) $values.vllm.model) }}
{{- else if eq $backend "external" }}
  {{- $server := $own.backend | empty | ternary $values.generation $own }}
  {{- $set = merge $set (dict (printf "%s.url" $role) $server.url (printf "%s.model" $role) ($own.model | default $server.model)) }}
{{- end }}
{{- if and $values.services.waitSeconds (or (eq $role "gateway") (hasKey $set "qdrant.url")) }}
  {{- $_ := set $set "services.wait" (printf "%ds" (int $values.services.waitSeconds)) }}
{{- end }}
{{- if has $backend (list "vllm" "external") }}
  {{- with $values.models.outageWaitSeconds }}{{ $_ := set $set "models.outage_wait" (printf "%ds" (int .)) }}{{ end }}
  {{- $followed := $own.backend | empty | ternary $values.generation dict }}
  {{- range $value, $key := dict "reasoning" "reasoning" "reasoningTokens" "reasoning_tokens" "extraBody" "extra_body" }}
    {{- with get $own $value | default (get $followed $value) }}
      {{- $_ := set $set (printf "%s.%s" $role $key) (toJson . | trimAll "\"") }}
    {{- end }}
  {{- end }}
{{- end }}

{{- range $key, $value := $set }}{{ if not $value }}{{ $_ := unset $set $key }}{{ end }}{{ end }}
{{- range $section, $table := $values.settings }}
  {{- range $name, $value := $table }}
    {{- if eq $role "gateway" }}{{ $_ := set $set (printf "%s.%s" $section $name) $value }}{{ end }}
  {{- end }}
{{- end }}
{{- /* JSON's scalars are valid TOML, and toToml would write a whole number as 32.0. */}}
{{- range $key, $value := $set }}{{ $key }} = {{ toJson $value }}
{{ end }}
{{- end }}

{{/* Takes (list "VARIABLE" reference), and gives nothing if the reference names no Secret. */}}
{{- define "precedent.fromSecret" -}}
{{- if (last .).name }}
- name: {{ first . }}
  valueFrom:
    secretKeyRef: {name: {{ (last .).name | quote }}, key: {{ (last .).key | quote }}}
{{- end }}
{{- end }}

{{/* The settings that come from Secrets. The bundled Qdrant and vLLM take the service token as their key. */}}
{{- define "precedent.secrets" -}}
{{- $ := first . }}{{ $role := last . }}{{ $values := $.Values }}{{ $own := get $values $role }}
{{- $token := dict "name" (include "precedent.authSecret" $) "key" "service-token" }}
{{- $backend := include "precedent.backend" . }}
{{- $key := printf "PRECEDENT_%s__API_KEY" (eq $role "search" | ternary "QDRANT" (upper $role)) }}
{{- include "precedent.fromSecret" (list "PRECEDENT_AUTH__SERVICE_TOKEN" $token) }}
{{- if and (eq $role "gateway") (eq $values.store.backend "postgres") }}
  {{- include "precedent.fromSecret" (list "PRECEDENT_STORE__URL" $values.store.urlSecret) }}
{{- else if or (eq $backend "vllm") (and (eq $role "search") (eq $values.qdrant.backend "bundled")) }}
  {{- include "precedent.fromSecret" (list $key $token) }}
{{- else if and (eq $role "search") (eq $values.qdrant.backend "external") }}
  {{- include "precedent.fromSecret" (list $key $values.qdrant.apiKeySecret) }}
{{- else if eq $backend "builtin" }}
  {{- include "precedent.fromSecret" (list "PRECEDENT_MODELS__HUB_TOKEN" $values.models.hubTokenSecret) }}
{{- else if eq $backend "external" }}
  {{- $follows := and (not $own.backend) (not $own.apiKeySecret.name) }}
  {{- include "precedent.fromSecret" (list $key ($follows | ternary $values.generation $own).apiKeySecret) }}
{{- end }}
{{- end }}
