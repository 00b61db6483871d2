# No GPU. A hunk takes minutes, so this suits a trial or a small team.
profile: cpu

settings:
  # A few sequences keep a CPU busy, and a short queue lets repositories take turns sooner.
  gateway: {max_hunks: 4}

models:
  volume: {size: 10Gi}

generation: &decoder
  gpu: {count: 0}
  resources:
    requests: {cpu: "4", memory: 4Gi}
    limits: {cpu: "4", memory: 8Gi}

refinement: *decoder

monitoring:
  alerts: {latencySeconds: 1200, backlogSeconds: 3600}
