{{- if include "precedent.hasWebhooks" . }}
{{- /* Apart from the gateway's own Service, which may be a load balancer. */ -}}
apiVersion: v1
kind: Service
metadata: {{- include "precedent.metadata" (list $ "webhooks") | nindent 2 }}
spec:
  selector: {{- include "precedent.selector" (list $ "gateway") | nindent 4 }}
  ports:
    - {name: http, port: {{ include "precedent.port" "webhooks" }}, targetPort: webhooks}
{{- end }}
