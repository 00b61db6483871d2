# Written by scripts/generate from the chart's default values. Change the chart, or lay a patch over this.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: precedent-gateway
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: gateway
    app.kubernetes.io/version: "0.1.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: gateway
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7320}]
    - ports: [{port: 9464}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: precedent-embedding
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: embedding
    app.kubernetes.io/version: "0.1.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: embedding
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7321}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: precedent
              app.kubernetes.io/instance: "precedent"
              app.kubernetes.io/component: gateway
    - ports: [{port: 9464}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: precedent-search
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: search
    app.kubernetes.io/version: "0.1.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: search
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7322}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: precedent
              app.kubernetes.io/instance: "precedent"
              app.kubernetes.io/component: gateway
    - ports: [{port: 9464}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: precedent-generation
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: generation
    app.kubernetes.io/version: "0.1.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: generation
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7323}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: precedent
              app.kubernetes.io/instance: "precedent"
              app.kubernetes.io/component: gateway
    - ports: [{port: 9464}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: precedent-refinement
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: refinement
    app.kubernetes.io/version: "0.1.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: refinement
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7324}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: precedent
              app.kubernetes.io/instance: "precedent"
              app.kubernetes.io/component: gateway
    - ports: [{port: 9464}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: precedent-qdrant
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant
    app.kubernetes.io/version: "0.1.0"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: qdrant
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6334}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: precedent
              app.kubernetes.io/instance: "precedent"
              app.kubernetes.io/component: search
    - ports: [{port: 6333}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: prometheus
    - ports: [{port: 6335}]
      from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: precedent
              app.kubernetes.io/instance: "precedent"
              app.kubernetes.io/component: qdrant
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precedent-gateway
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: gateway
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: gateway
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precedent-embedding
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: embedding
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: embedding
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precedent-search
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: search
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: search
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precedent-generation
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: generation
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: generation
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precedent-refinement
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: refinement
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: refinement
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: precedent-qdrant
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: qdrant
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: precedent-gateway
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: gateway
    app.kubernetes.io/version: "0.1.0"
data:
  config.toml: |
    auth.tokens_file = "/etc/precedent/auth/tokens.toml"
    catch_up.enabled = "true"
    catch_up.interval = "15m"
    catch_up.max_age = "7d"
    data_dir = "/var/lib/precedent"
    gateway.listen = "0.0.0.0:7320"
    git_cache.depth = 1000
    git_cache.dir = "/var/cache/precedent-git"
    git_cache.enabled = "true"
    git_cache.fetch_timeout = "180s"
    git_cache.max_fetch_size = "1Gi"
    git_cache.max_size = "4Gi"
    log.format = "json"
    metrics.listen = "0.0.0.0:9464"
    metrics.max_repos = "50"
    pull_requests.commit_status = "off"
    pull_requests.max_answers = "5"
    serve.drain_timeout = "300s"
    services.embedding = "http://precedent-embedding.precedent.svc:7321"
    services.generation = "http://precedent-generation.precedent.svc:7323"
    services.refinement = "http://precedent-refinement.precedent.svc:7324"
    services.search = "http://precedent-search.precedent.svc:7322"
    services.wait = "300s"
    webhooks.quiet_period = "3s"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: precedent-embedding
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: embedding
    app.kubernetes.io/version: "0.1.0"
data:
  config.toml: |
    embedding.cached_vectors = "10000"
    embedding.listen = "0.0.0.0:7321"
    log.format = "json"
    metrics.listen = "0.0.0.0:9464"
    models.cache_dir = "/models"
    models.device = "cpu"
    profile = "gpu"
    serve.drain_timeout = "300s"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: precedent-search
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: search
    app.kubernetes.io/version: "0.1.0"
data:
  config.toml: |
    log.format = "json"
    metrics.listen = "0.0.0.0:9464"
    qdrant.replication_factor = 1
    qdrant.shards = 1
    qdrant.url = "http://precedent-qdrant.precedent.svc:6334"
    search.listen = "0.0.0.0:7322"
    serve.drain_timeout = "300s"
    services.wait = "300s"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: precedent-generation
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: generation
    app.kubernetes.io/version: "0.1.0"
data:
  config.toml: |
    generation.draft_tokens = "16"
    generation.listen = "0.0.0.0:7323"
    log.format = "json"
    metrics.listen = "0.0.0.0:9464"
    models.cache_dir = "/models"
    models.device = "cuda"
    profile = "gpu"
    serve.drain_timeout = "300s"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: precedent-refinement
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: refinement
    app.kubernetes.io/version: "0.1.0"
data:
  config.toml: |
    log.format = "json"
    metrics.listen = "0.0.0.0:9464"
    models.cache_dir = "/models"
    models.device = "cuda"
    profile = "gpu"
    refinement.beams = "10"
    refinement.draft_tokens = "16"
    refinement.listen = "0.0.0.0:7324"
    serve.drain_timeout = "300s"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: precedent
    app.kubernetes.io/name: precedent
    app.kubernetes.io/version: 0.1.0
  name: precedent-gateway
  namespace: precedent
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: "10Gi"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app.kubernetes.io/component: embedding
    app.kubernetes.io/instance: precedent
    app.kubernetes.io/name: precedent
    app.kubernetes.io/version: 0.1.0
  name: precedent-embedding-3c7722
  namespace: precedent
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: "60Gi"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app.kubernetes.io/component: generation
    app.kubernetes.io/instance: precedent
    app.kubernetes.io/name: precedent
    app.kubernetes.io/version: 0.1.0
  name: precedent-generation-3c7722
  namespace: precedent
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: "60Gi"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app.kubernetes.io/component: refinement
    app.kubernetes.io/instance: precedent
    app.kubernetes.io/name: precedent
    app.kubernetes.io/version: 0.1.0
  name: precedent-refinement-3c7722
  namespace: precedent
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: "60Gi"}
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-qdrant
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant
  ports:
    - {name: http, port: 6333, targetPort: http}
    - {name: grpc, port: 6334, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-qdrant-peers
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant-peers
    app.kubernetes.io/version: "0.1.0"
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant
  ports:
    - {name: peers, port: 6335, targetPort: peers}
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-gateway
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: gateway
    app.kubernetes.io/version: "0.1.0"
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: gateway
  ports:
    - name: grpc
      port: 7320
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-embedding
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: embedding
    app.kubernetes.io/version: "0.1.0"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: embedding
  ports:
    - name: grpc
      port: 7321
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-search
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: search
    app.kubernetes.io/version: "0.1.0"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: search
  ports:
    - name: grpc
      port: 7322
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-generation
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: generation
    app.kubernetes.io/version: "0.1.0"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: generation
  ports:
    - name: grpc
      port: 7323
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-refinement
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: refinement
    app.kubernetes.io/version: "0.1.0"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: refinement
  ports:
    - name: grpc
      port: 7324
      targetPort: grpc
      appProtocol: kubernetes.io/h2c
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: precedent-gateway
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: gateway
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  progressDeadlineSeconds: 4500
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/component: gateway
        app.kubernetes.io/instance: precedent
        app.kubernetes.io/name: precedent
      annotations:
        checksum/config: c15359f68e7ec135274b3e4f15ed7fe1a172d6505a077a6ac541aad868b58c66
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 315
      containers:
        - name: gateway
          image: "precedent:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, gateway]
          env:
            - name: PRECEDENT_CONFIG
              value: /etc/precedent/config/config.toml
            - name: RAYON_NUM_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: TOKIO_WORKER_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: PRECEDENT_AUTH__SERVICE_TOKEN
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
          ports:
            - {name: grpc, containerPort: 7320}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 9464}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 9464}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 9464, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            limits:
              cpu: "2"
              memory: 4Gi
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: auth, mountPath: /etc/precedent/auth, readOnly: true}
            - {name: git-cache, mountPath: /var/cache/precedent-git}
            - {name: data, mountPath: /var/lib/precedent}
      volumes:
        - name: config
          configMap: {name: precedent-gateway}
        - name: tmp
          emptyDir: {}
        - name: auth
          secret:
            secretName: "precedent-auth"
            items: [{key: tokens.toml, path: tokens.toml}]
        - name: git-cache
          emptyDir: {sizeLimit: "12Gi"}
        - name: data
          persistentVolumeClaim: {claimName: "precedent-gateway"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: precedent-embedding
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: embedding
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  progressDeadlineSeconds: 4500
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: embedding
  template:
    metadata:
      labels:
        app.kubernetes.io/component: embedding
        app.kubernetes.io/instance: precedent
        app.kubernetes.io/name: precedent
      annotations:
        checksum/config: ace1b8bc6a93d54687cbcd6628185b9d94b491b42bcf8c502f3985f7d0a126d0
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 315
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app.kubernetes.io/component: embedding
                app.kubernetes.io/instance: precedent
                app.kubernetes.io/name: precedent
            topologyKey: kubernetes.io/hostname
      containers:
        - name: embedding
          image: "precedent:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, embedding]
          env:
            - name: PRECEDENT_CONFIG
              value: /etc/precedent/config/config.toml
            - name: RAYON_NUM_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: TOKIO_WORKER_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: PRECEDENT_AUTH__SERVICE_TOKEN
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
          ports:
            - {name: grpc, containerPort: 7321}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 9464}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 1800
          readinessProbe:
            grpc: {port: 9464}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 9464, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            limits:
              cpu: "4"
              memory: 4Gi
            requests:
              cpu: "1"
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models, readOnly: false}
      volumes:
        - name: config
          configMap: {name: precedent-embedding}
        - name: tmp
          emptyDir: {}
        - name: models
          persistentVolumeClaim:
            claimName: "precedent-embedding-3c7722"
            readOnly: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: precedent-search
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: search
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  progressDeadlineSeconds: 4500
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: search
  template:
    metadata:
      labels:
        app.kubernetes.io/component: search
        app.kubernetes.io/instance: precedent
        app.kubernetes.io/name: precedent
      annotations:
        checksum/config: a81837a09d55335213c79b1d249694e8f2edaea2c832beec1d43c1fd1aad41ce
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 315
      containers:
        - name: search
          image: "precedent:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, search]
          env:
            - name: PRECEDENT_CONFIG
              value: /etc/precedent/config/config.toml
            - name: RAYON_NUM_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: TOKIO_WORKER_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: PRECEDENT_AUTH__SERVICE_TOKEN
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
            - name: PRECEDENT_QDRANT__API_KEY
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
          ports:
            - {name: grpc, containerPort: 7322}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 9464}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 9464}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 9464, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            limits:
              cpu: "2"
              memory: 2Gi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: precedent-search}
        - name: tmp
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: precedent-generation
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: generation
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  progressDeadlineSeconds: 4500
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: generation
  template:
    metadata:
      labels:
        app.kubernetes.io/component: generation
        app.kubernetes.io/instance: precedent
        app.kubernetes.io/name: precedent
      annotations:
        checksum/config: 37ae317e8065a0aedbfd7d427b708d0cfddbb05448f5bfd8cdfa71fa62605e53
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 315
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app.kubernetes.io/component: generation
                app.kubernetes.io/instance: precedent
                app.kubernetes.io/name: precedent
            topologyKey: kubernetes.io/hostname
      tolerations:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
      containers:
        - name: generation
          image: "precedent-cuda:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, generation]
          env:
            - name: PRECEDENT_CONFIG
              value: /etc/precedent/config/config.toml
            - name: RAYON_NUM_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: TOKIO_WORKER_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: PRECEDENT_AUTH__SERVICE_TOKEN
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
          ports:
            - {name: grpc, containerPort: 7323}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 9464}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 1800
          readinessProbe:
            grpc: {port: 9464}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 9464, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            limits:
              cpu: "4"
              memory: 32Gi
              nvidia.com/gpu: 1
            requests:
              cpu: "1"
              memory: 12Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models, readOnly: false}
      volumes:
        - name: config
          configMap: {name: precedent-generation}
        - name: tmp
          emptyDir: {}
        - name: models
          persistentVolumeClaim:
            claimName: "precedent-generation-3c7722"
            readOnly: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: precedent-refinement
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: refinement
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  progressDeadlineSeconds: 4500
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: refinement
  template:
    metadata:
      labels:
        app.kubernetes.io/component: refinement
        app.kubernetes.io/instance: precedent
        app.kubernetes.io/name: precedent
      annotations:
        checksum/config: a687467222c93960dee8cc902ed8ab51592aa327c4ee91bc332aefa70a8fcff3
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 315
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app.kubernetes.io/component: refinement
                app.kubernetes.io/instance: precedent
                app.kubernetes.io/name: precedent
            topologyKey: kubernetes.io/hostname
      tolerations:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
      containers:
        - name: refinement
          image: "precedent-cuda:0.1.0"
          imagePullPolicy: IfNotPresent
          args: [serve, refinement]
          env:
            - name: PRECEDENT_CONFIG
              value: /etc/precedent/config/config.toml
            - name: RAYON_NUM_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: TOKIO_WORKER_THREADS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: PRECEDENT_AUTH__SERVICE_TOKEN
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
          ports:
            - {name: grpc, containerPort: 7324}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 9464}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 1800
          readinessProbe:
            grpc: {port: 9464}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 9464, service: liveness}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            limits:
              cpu: "4"
              memory: 20Gi
              nvidia.com/gpu: 1
            requests:
              cpu: "1"
              memory: 8Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent/config, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models, readOnly: false}
      volumes:
        - name: config
          configMap: {name: precedent-refinement}
        - name: tmp
          emptyDir: {}
        - name: models
          persistentVolumeClaim:
            claimName: "precedent-refinement-3c7722"
            readOnly: false
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: precedent-qdrant
  namespace: "precedent"
  labels:
    app.kubernetes.io/name: precedent
    app.kubernetes.io/instance: "precedent"
    app.kubernetes.io/component: qdrant
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  serviceName: precedent-qdrant-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: precedent
      app.kubernetes.io/instance: "precedent"
      app.kubernetes.io/component: qdrant
  template:
    metadata:
      labels:
        app.kubernetes.io/component: qdrant
        app.kubernetes.io/instance: precedent
        app.kubernetes.io/name: precedent
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 315
      containers:
        - name: qdrant
          image: "qdrant/qdrant:v1.18.3-unprivileged"
          imagePullPolicy: IfNotPresent
          workingDir: /qdrant
          command:
            - /bin/bash
            - -c
            - |
              first=precedent-qdrant-0
              if [[ $POD_NAME != "$first" ]]; then
                set -- --bootstrap "http://$first.precedent-qdrant-peers.precedent.svc:6335"
                # A new peer crashes if it cannot reach the first. One that has joined does not need it.
                until [[ -e /data/storage/raft_state.json ]] || : < "/dev/tcp/$first.precedent-qdrant-peers.precedent.svc/6335"; do sleep 1; done
              fi
              exec ./qdrant --uri "http://$POD_NAME.precedent-qdrant-peers.precedent.svc:6335" "$@"
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: QDRANT__TELEMETRY_DISABLED
              value: "true"
            - name: QDRANT__CLUSTER__ENABLED
              value: "true"
            - name: QDRANT__SERVICE__HOST
              value: 0.0.0.0
            - name: QDRANT__SERVICE__GRPC_PORT
              value: "6334"
            - name: QDRANT__SERVICE__ENFORCE_INTERNAL_AUTH
              value: "true"
            - name: QDRANT__STORAGE__STORAGE_PATH
              value: /data/storage
            - name: QDRANT__STORAGE__SNAPSHOTS_PATH
              value: /data/snapshots
            - name: QDRANT_INIT_FILE_PATH
              value: /tmp/initialized
            - name: QDRANT_NUM_CPUS
              valueFrom:
                resourceFieldRef:
                  divisor: "1"
                  resource: limits.cpu
            - name: QDRANT__SERVICE__API_KEY
              valueFrom:
                secretKeyRef:
                  key: service-token
                  name: precedent-auth
          ports:
            - {name: http, containerPort: 6333}
            - {name: grpc, containerPort: 6334}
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
          resources:
            limits:
              cpu: "2"
              memory: 4Gi
            requests:
              cpu: 250m
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: "10Gi"}
