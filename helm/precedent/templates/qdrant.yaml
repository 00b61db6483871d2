{{- define "precedent.qdrantVariables" }}
- name: POD_NAME
  valueFrom:
    fieldRef: {fieldPath: metadata.name}
- {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
- {name: QDRANT__CLUSTER__ENABLED, value: "true"}
- {name: QDRANT__SERVICE__HOST, value: {{ trimAll "[]" .Values.listenAddress | quote }}}
- {name: QDRANT__SERVICE__GRPC_PORT, value: {{ include "precedent.port" "qdrant" | quote }}}
- {name: QDRANT__SERVICE__ENFORCE_INTERNAL_AUTH, value: "true"}
- {name: QDRANT__STORAGE__STORAGE_PATH, value: /data/storage}
- {name: QDRANT__STORAGE__SNAPSHOTS_PATH, value: /data/snapshots}
- {name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized}
{{- include "precedent.threads" (list "QDRANT_NUM_CPUS") }}
{{- include "precedent.fromSecret" (list "QDRANT__SERVICE__API_KEY" (dict "name" (include "precedent.authSecret" $) "key" "service-token")) }}
{{- end }}

{{- if eq .Values.qdrant.backend "bundled" }}
{{- $it := list $ "qdrant" }}
{{- $own := .Values.qdrant }}
{{- $peers := include "precedent.host" (list $ "qdrant-peers") }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  serviceName: {{ include "precedent.name" (list $ "qdrant-peers") }}
  {{- /* After an outage, no peer is ready before a majority is running. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "precedent.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "precedent.podLabels" $it | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec: {{- include "precedent.podSpec" $it | nindent 6 }}
      containers:
        - name: qdrant
          {{- include "precedent.image" (list $ $own.image.repository $own.image.tag) | nindent 10 }}
          workingDir: /qdrant
          {{- /* It runs as a cluster even with one pod, so that more can join. The first pod founds it. */}}
          command:
            - /bin/bash
            - -c
            - |
              first={{ include "precedent.name" $it }}-0
              if [[ $POD_NAME != "$first" ]]; then
                set -- --bootstrap "http://$first.{{ $peers }}:6335"
                # A new peer crashes if it cannot reach the first. One that has joined does not need it.
                until [[ -e /data/storage/raft_state.json ]] || : < "/dev/tcp/$first.{{ $peers }}/6335"; do sleep 1; done
              fi
              exec ./qdrant --uri "http://$POD_NAME.{{ $peers }}:6335" "$@"
          env: {{- include "precedent.env" (list (include "precedent.qdrantVariables" $) $own.env) | nindent 12 }}
          ports:
            - {name: http, containerPort: 6333}
            - {name: grpc, containerPort: {{ include "precedent.port" "qdrant" }}}
            - {name: peers, containerPort: 6335}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
          {{- include "precedent.containerLimits" $it | nindent 10 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {{- include "precedent.claimSpec" $own.volume | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "precedent.metadata" $it | nindent 2 }}
spec:
  selector: {{- include "precedent.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 6333, targetPort: http}
    - {name: grpc, port: {{ include "precedent.port" "qdrant" }}, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata: {{- include "precedent.metadata" (list $ "qdrant-peers") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "precedent.selector" $it | nindent 4 }}
  ports:
    - {name: peers, port: 6335, targetPort: peers}
{{- end }}
