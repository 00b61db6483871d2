{{- range $component, $route := dict "gateway" (list "/" "grpc") "webhooks" (list "/webhooks" "http") }}
{{- with (get $.Values $component).ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "precedent.metadata" (list $ $component) | nindent 2 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ quote .tlsSecret }}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: {{ first $route }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "precedent.name" (list $ $component) }}
                port: {name: {{ last $route }}}
{{- end }}
{{- end }}
{{- end }}
