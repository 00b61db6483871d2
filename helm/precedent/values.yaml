# These defaults run the built-in models on two GPUs, with SQLite and one Qdrant pod. The other value files in this
# folder are for other set-ups, of which values-80gb.yaml is the recommended one. docs/deploy.md is the guide.
#
# A value that sets a key of docs/settings.md has that key's name in camel case. A duration ends in `Seconds`, and a
# reference to a Secret in `Secret`. What is passed on as it is, such as `settings`, keeps its own spelling.
#
# Memory and disk sizes are estimates from the models' sizes.

# Replaces RELEASE-precedent at the start of every object's name.
fullnameOverride: ""

image:
  # Put before every image's repository, Qdrant's and vLLM's too.
  registry: ""
  # A pod with a GPU takes the repository of this name with `-cuda` after it.
  repository: precedent
  # The chart's appVersion if empty. It may end in @sha256:DIGEST. Give a tag of digits with --set-string.
  tag: ""
  # `tag` if empty. A release has one for each kind of card, such as 0.2.0-sm90.
  cudaTag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The models of the built-in backends: tiny, demo, cpu, gpu-small or gpu.
profile: gpu

# The keys of docs/settings.md under `review`, `context`, `cache`, `history`, `jobs` and `gateway`, as
# in {review: {max_findings: 5}}. Semantic context is set in the client.
settings: {}

# Use "[::]" in an IPv6 cluster.
listenAddress: 0.0.0.0

serve:
  # How long a pod that is told to stop may go on with its open calls.
  drainTimeoutSeconds: 300

services:
  # How long reviews wait for a service or a Qdrant that has no ready replica, as while its only one restarts.
  waitSeconds: 300

auth:
  # A Secret with `tokens.toml` and `service-token`, and a `token` for `helm test` and `sync`. Without one,
  # the chart makes one with a single token for every repository.
  existingSecret: ""
  # The permissions that this token gets besides the usual ones: ask, report.
  alsoAllow: []

tls:
  # A Secret with `tls.crt`, `tls.key` and `ca.crt`. It turns on TLS for all five services.
  existingSecret: ""
  # The four behind the gateway also ask for its certificate.
  mutual: false

# A ConfigMap with authorities to trust besides the system's: for the hub, model servers, Qdrant, PostgreSQL and traces.
privateCa:
  configMap: ""
  key: ca.crt

store:
  # sqlite, or postgres, which several gateways need.
  backend: sqlite
  # For postgres: where its URL is.
  urlSecret: {name: "", key: url}
  # For sqlite.
  volume: {size: 10Gi, storageClass: "", existingClaim: ""}

models:
  # Each built-in model service gets a claim, and fills it on its first start. With ReadWriteOnce, a service's replicas
  # are kept on one node. Other values make a new claim. An existing claim is shared by all three, on any node.
  volume: {size: 60Gi, storageClass: "", existingClaim: "", accessMode: ReadWriteOnce}
  # The existing claim was prepared with `precedent models pull`. It is mounted read-only, and nothing is downloaded.
  offline: false
  hubUrl: ""
  hubTokenSecret: {name: "", key: token}
  # How long a pod may take to download, quantise and load its model.
  startupSeconds: 3600
  # How long calls wait for a model server that is restarting, or that limits their rate.
  outageWaitSeconds: 300

# The forges, for the gateway and for `sync`. docs/pull-requests.md says what a token must be able to do.
# `url` is for one that is not at github.com or gitlab.com. A `webhookSecret` turns on that forge's webhook.
github:
  url: ""
  # The root of the REST API, if that is not where GitHub usually has it.
  apiUrl: ""
  # The logins of bots that the forge does not mark as such.
  bots: []
  tokenSecret: {name: "", key: token}
  webhookSecret: {name: "", key: webhook-secret}
  # In place of a token. Give the id with --set-string.
  appId: ""
  appKeySecret: {name: "", key: private-key.pem}
gitlab:
  url: ""
  bots: []
  tokenSecret: {name: "", key: token}
  webhookSecret: {name: "", key: webhook-secret}
gitea:
  url: ""
  bots: []
  tokenSecret: {name: "", key: token}
  webhookSecret: {name: "", key: webhook-secret}

webhooks:
  # Whether drafts are reviewed too.
  drafts: false
  # How long a push waits for another before a model reads it.
  quietPeriodSeconds: 3
  # A URL that is told of each new installation of the GitHub App.
  installationUrlSecret: {name: "", key: url}
  # For /webhooks on the Service that ends in -webhooks, which speaks plain HTTP. GitHub sends up to 25 MB.
  ingress: {enabled: false, className: "", host: "", tlsSecret: "", annotations: {}}

pullRequests:
  # The least severity of an open finding that fails the commit status `precedent`: critical, warning or info.
  # With "off", no status is set.
  commitStatus: "off"
  # Whether the thread of a mended finding is resolved, where the forge allows that.
  resolveMended: false
  # The most answers in one thread. With 0, nobody is answered.
  maxAnswers: 5

# The text of the roll-out file, in TOML: each set of repositories' mode, skips and defaults. See docs/rollout.md.
# Give a file with --set-file rollout=rollout.toml.
rollout: ""

# The search for pull requests whose webhooks were missed.
catchUp:
  enabled: true
  intervalMinutes: 15
  # A pull request that has been left alone for longer is not caught up on.
  maxAgeDays: 7
  # The URLs of repositories to look at, besides those that have sent a webhook.
  repos: []

# Each gateway's own copies of the repositories whose pull requests it reviews. They are raw source, in an emptyDir.
gitCache:
  # Without it, a pull request is reviewed at `quick`.
  enabled: true
  maxSize: 4Gi
  maxFetchSize: 1Gi
  fetchTimeoutSeconds: 180
  # The commits that are fetched, among which past fixes are sought.
  depth: 1000
  # The emptyDir's limit, past which the pod is evicted. Leave room above `maxSize` for the fetches under way, and for
  # repositories that are being read. Empty for no limit.
  volume: {sizeLimit: 12Gi}

mattermost:
  url: ""
  # The bot account's token, the slash command's, or both.
  tokenSecret: {name: "", key: token}
  commandTokenSecret: {name: "", key: command-token}
  # Each channel's id, or "*", with the repositories that it may see, as in {"*": [github.com/acme/*]}.
  channels: {}
  # The same, for the repositories of which a channel's questions may read every file, and not only the changed ones.
  askChannels: {}

# A CronJob that runs `precedent history sync`. It also takes nodeSelector, tolerations, podLabels and env.
sync:
  # The URLs of repositories, organisations or groups. Without any, there is no CronJob.
  repos: []
  schedule: "17 3 * * *"
  # For each URL. One that needs longer goes on in the next try.
  timeoutSeconds: 7200
  # Read every pull request each time.
  full: false
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: "1", memory: 1Gi}

# Each of the five services, and vllm, takes these:
#   replicas, resources, nodeSelector, tolerations, affinity, topologySpreadConstraints, priorityClassName,
#   serviceAccountName, podAnnotations, podLabels, env
#   maxUnavailable: its disruption budget
#   autoscaling.mode: none, hpa (on `cpuPercent` of the request) or keda (on `queueDepth` open calls per replica,
#     or as many open jobs per gateway)
# Thread counts follow resources.limits.cpu.
gateway:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: "2", memory: 4Gi}
  autoscaling: {mode: none, minReplicas: 2, maxReplicas: 4, cpuPercent: 70, queueDepth: 16}
  service: {type: ClusterIP, port: 7320, annotations: {}}
  # The controller must speak gRPC, and allow calls as long as a review.
  ingress: {enabled: false, className: "", host: "", tlsSecret: "", annotations: {}}

embedding:
  # builtin, or external for the OpenAI-compatible server at `url`.
  backend: builtin
  # The profile's if empty.
  model: ""
  # How many texts' vectors a built-in model remembers.
  cachedVectors: 10000
  # The words that go before each text, such as "query:" for an E5 model.
  prefix: ""
  url: ""
  apiKeySecret: {name: "", key: api-key}
  # Only a built-in model is given a GPU. Its pod also tolerates the taint that is named after `resource`.
  gpu: {count: 0, resource: nvidia.com/gpu, runtimeClassName: ""}
  replicas: 1
  resources:
    requests: {cpu: "1", memory: 2Gi}
    limits: {cpu: "4", memory: 4Gi}
  autoscaling: {mode: none, minReplicas: 1, maxReplicas: 4, cpuPercent: 70, queueDepth: 4}

search:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: "2", memory: 2Gi}
  autoscaling: {mode: none, minReplicas: 1, maxReplicas: 4, cpuPercent: 70, queueDepth: 8}

generation:
  # builtin, external, or vllm for the one below.
  backend: builtin
  model: ""
  # The most tokens of a prompt and its answer. If 0, it is what the server says, or 8192 for a built-in model.
  contextTokens: 0
  # For a model on a server: "off", low, medium, high or default. It is off if empty.
  reasoning: ""
  # The tokens that such a model gets for reasoning. 8192 if 0.
  reasoningTokens: 0
  # Fields to merge into each request to the server, such as {top_k: 20}.
  extraBody: {}
  # none, q8 or q4. The profile's if empty.
  quantization: ""
  # A built-in model's memory for keys and values, such as 16Gi. It decides how many calls run at once, and
  # docs/benchmarks.md sizes it. If empty, it is 2Gi on a CPU, and on a GPU 4Gi and a share of what is spare.
  kvCache: ""
  # The most guessed tokens that a built-in decoder checks at once.
  draftTokens: 16
  url: ""
  apiKeySecret: {name: "", key: api-key}
  gpu: {count: 1, resource: nvidia.com/gpu, runtimeClassName: ""}
  replicas: 1
  resources:
    requests: {cpu: "1", memory: 12Gi}
    limits: {cpu: "4", memory: 32Gi}
  autoscaling: {mode: none, minReplicas: 1, maxReplicas: 4, cpuPercent: 70, queueDepth: 4}

refinement:
  # As for generation. If empty, it follows the generator: the same backend, and the same server and key.
  backend: ""
  model: ""
  contextTokens: 0
  reasoning: ""
  reasoningTokens: 0
  extraBody: {}
  quantization: ""
  kvCache: ""
  draftTokens: 16
  # For a fine-tuned T5.
  beams: 10
  url: ""
  apiKeySecret: {name: "", key: api-key}
  gpu: {count: 1, resource: nvidia.com/gpu, runtimeClassName: ""}
  replicas: 1
  resources:
    requests: {cpu: "1", memory: 8Gi}
    limits: {cpu: "4", memory: 20Gi}
  autoscaling: {mode: none, minReplicas: 1, maxReplicas: 4, cpuPercent: 70, queueDepth: 8}

# In place of a model service's `resources` if its model is on a server, so that it only passes calls on.
relayResources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {cpu: "1", memory: 512Mi}

qdrant:
  # bundled (a StatefulSet), external (at `url`), or embedded (inside the one search pod).
  backend: bundled
  # For external: its gRPC address, such as https://qdrant.example.com:6334.
  url: ""
  apiKeySecret: {name: "", key: api-key}
  # For collections that are created from now on.
  shards: 1
  replicationFactor: 1
  # For bundled, each pod's; for embedded, the search pod's.
  volume: {size: 10Gi, storageClass: ""}
  image: {repository: qdrant/qdrant, tag: v1.18.3-unprivileged}
  # It also takes the services' scheduling values.
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {cpu: "2", memory: 4Gi}

# Runs if a role's backend is vllm.
vllm:
  image: {repository: vllm/vllm-openai, tag: v0.23.0}
  # A hub name, or a folder below /models.
  model: Qwen/Qwen3-14B
  # vLLM's parser for that model's tool calls. If empty, the model gets no tools.
  toolCallParser: hermes
  # These follow the chart's own flags, and so override them.
  args: [--max-model-len=16384]
  gpu: {count: 1, resource: nvidia.com/gpu, runtimeClassName: ""}
  # Mounted at /models, as Hugging Face's cache.
  volume: {size: 100Gi, storageClass: "", existingClaim: "", accessMode: ReadWriteOnce}
  replicas: 1
  resources:
    requests: {cpu: "2", memory: 16Gi}
    limits: {cpu: "8", memory: 48Gi}
  autoscaling: {mode: none, minReplicas: 1, maxReplicas: 4, cpuPercent: 70, queueDepth: 32}

keda:
  # Where KEDA reads queue depths, such as http://prometheus-operated.monitoring:9090.
  prometheusUrl: ""

log:
  # json or text.
  format: json
  # In the syntax of RUST_LOG.
  filter: ""

traces:
  # An OTLP collector's gRPC address, such as otel-collector.monitoring:4317.
  url: ""

monitoring:
  # The most repositories that a gateway's metrics name. The rest count as `other`. With 0, none is named.
  maxRepos: 50
  # These two need the Prometheus operator. Its Prometheus may select them by a label, such as `release`.
  serviceMonitor: {enabled: false, interval: 15s, labels: {}}
  alerts:
    enabled: false
    labels: {}
    # Where your team reads docs/runbook.md.
    runbookUrl: docs/runbook.md
    # The p95 of reviews of up to ten hunks.
    latencySeconds: 300
    # The share of reviews that are partial or failed.
    failureRatio: 0.1
    # The time that the pending hunks would take at the present pace.
    backlogSeconds: 600
    # How long a webhook's job may wait to be started.
    jobWaitSeconds: 1800
  # A ConfigMap for Grafana's sidecar.
  dashboards:
    enabled: true
    labels: {grafana_dashboard: "1"}
    annotations: {}

networkPolicy:
  enabled: true
  # Peers that may call the gateway. Anyone, if empty.
  callers: []
  # Peers that may send webhooks and slash commands, such as the ingress controller. Anyone, if empty.
  webhookSenders: []
  # Peers that may read metrics. Anyone, if empty.
  scrapers:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}
  # Lets pods reach only DNS, each other, and what the `egress` rules allow.
  restrictEgress: false
  egress: []

# On OpenShift, set runAsUser, runAsGroup and fsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
