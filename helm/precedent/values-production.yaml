# Two or more of everything, with vLLM as generator and refiner. It needs:
#   - PostgreSQL, with its URL under `url` in the Secret precedent-postgres
#   - the Secrets precedent-auth and precedent-tls (docs/deploy.md)
#   - two GPUs of 40 GB or more, and a storage class with ReadWriteMany
#   - the Prometheus operator and KEDA
settings:
  gateway: {max_reviews: 64, max_hunks: 64}
  review: {concurrency: 16}

auth:
  existingSecret: precedent-auth

tls:
  existingSecret: precedent-tls
  mutual: true

store:
  backend: postgres
  urlSecret: {name: precedent-postgres}

models:
  volume: {size: 5Gi, accessMode: ReadWriteMany}

gateway:
  autoscaling: {mode: keda, queueDepth: 32}

embedding:
  autoscaling: {mode: hpa, minReplicas: 2}

search:
  replicas: 2

generation:
  backend: vllm
  replicas: 2

refinement:
  replicas: 2

vllm:
  volume: {accessMode: ReadWriteMany}
  autoscaling: {mode: keda, minReplicas: 2}

qdrant:
  replicas: 3
  shards: 3
  replicationFactor: 2

keda:
  prometheusUrl: http://prometheus-operated.monitoring:9090

monitoring:
  serviceMonitor: {enabled: true}
  alerts: {enabled: true}
