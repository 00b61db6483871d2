{{- if not .Values.auth.existingSecret }}
{{- /* An upgrade keeps the tokens that the first install drew. */}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "precedent.authSecret" .)).data | default dict }}
{{- $token := get $kept "token" | b64dec | default (randAlphaNum 48) }}
{{- $entry := printf "[[token]]\nname = \"default\"\nsha256 = %q\nrepos = [\"*\"]\n" (sha256sum $token) }}
{{- with .Values.auth.alsoAllow }}
  {{- $usual := list "post" "feedback" "write_history" "forget" "jobs" "evaluate" }}
  {{- $entry = printf "%sallow = %s\n" $entry (concat $usual . | toJson) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: {{- include "precedent.metadata" (list . "auth") | nindent 2 }}
data:
  token: {{ b64enc $token }}
  service-token: {{ get $kept "service-token" | default (randAlphaNum 48 | b64enc) }}
  tokens.toml: {{ b64enc $entry }}
{{- end }}
