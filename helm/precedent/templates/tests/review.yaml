apiVersion: v1
kind: Pod
metadata: {{- include "precedent.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec: {{- include "precedent.podBasics" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "precedent.image" (list . .Values.image.repository (.Values.image.tag | default .Chart.AppVersion)) | nindent 6 }}
      command:
        - /bin/sh
        - -ec
        - |
          precedent doctor
          precedent review --diff - <<'END'
          --- a/config/load.go
          +++ b/config/load.go
          @@ -1,3 +1,4 @@
           func Load(path string) (*Config, error) {
          +    file, _ := os.Open(path)
               return parse(file)
           }
          END
      env: {{- include "precedent.clientVariables" . | trim | nindent 8 }}
      resources:
        requests: {cpu: 50m, memory: 64Mi}
        limits: {cpu: 500m, memory: 256Mi}
      securityContext: {{- toYaml .Values.securityContext | nindent 8 }}
  {{- with .Values.tls.existingSecret }}
      volumeMounts:
        - {name: tls, mountPath: /etc/precedent/tls, readOnly: true}
  volumes:
    - name: tls
      secret:
        secretName: {{ quote . }}
        items: [{key: ca.crt, path: ca.crt}]
  {{- end }}
