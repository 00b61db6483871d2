{{/* What the gateway and `sync` need to reach the forges, and the gateway to hear from them and from chat. */}}

{{- define "precedent.forgeVariables" }}
{{- range $name, $forge := pick .Values "github" "gitlab" "gitea" }}
{{- with $forge.url }}
- {name: PRECEDENT_{{ upper $name }}__URL, value: {{ quote . }}}
{{- end }}
{{- with $forge.apiUrl }}
- {name: PRECEDENT_{{ upper $name }}__API_URL, value: {{ quote . }}}
{{- end }}
{{- with $forge.bots }}
- {name: PRECEDENT_{{ upper $name }}__BOTS, value: {{ join ", " . | quote }}}
{{- end }}
{{- include "precedent.fromSecret" (list (printf "PRECEDENT_%s__TOKEN" (upper $name)) $forge.tokenSecret) }}
{{- end }}
{{- with .Values.github.appId }}
- {name: PRECEDENT_GITHUB__APP_ID, value: {{ quote . }}}
- {name: PRECEDENT_GITHUB__APP_KEY_FILE, value: /etc/precedent/github-app/key.pem}
{{- end }}
{{- end }}

{{- define "precedent.appKeyVolume" -}}
{{- with .Values.github.appKeySecret }}{{ if .name }}
- name: github-app
  secret:
    secretName: {{ quote .name }}
    items: [{key: {{ quote .key }}, path: key.pem}]
{{- end }}{{ end }}
{{- end }}

{{- define "precedent.hasWebhooks" -}}
{{- with .Values }}
{{- if or .github.webhookSecret.name .gitlab.webhookSecret.name .gitea.webhookSecret.name .mattermost.commandTokenSecret.name }}true{{ end }}
{{- end }}
{{- end }}

{{- define "precedent.deliveryVariables" }}
{{- include "precedent.forgeVariables" . }}
{{- range $name, $forge := pick .Values "github" "gitlab" "gitea" }}
{{- include "precedent.fromSecret" (list (printf "PRECEDENT_%s__WEBHOOK_SECRET" (upper $name)) $forge.webhookSecret) }}
{{- end }}
{{- include "precedent.fromSecret" (list "PRECEDENT_WEBHOOKS__INSTALLATION_URL" .Values.webhooks.installationUrlSecret) }}
{{- include "precedent.fromSecret" (list "PRECEDENT_MATTERMOST__TOKEN" .Values.mattermost.tokenSecret) }}
{{- include "precedent.fromSecret" (list "PRECEDENT_MATTERMOST__COMMAND_TOKEN" .Values.mattermost.commandTokenSecret) }}
{{- end }}
