# The recommended set-up: Qwen3.8-27B on vLLM as generator and refiner, and the embedder on a CPU. It needs:
#   - one H100 or H200, with NVIDIA's driver 580 or later
#   - a storage class with ReadWriteOnce
# docs/deploy.md has the steps, and docs/benchmarks.md estimates what the card carries.
settings:
  # About as many conversations as the card's cache holds.
  gateway: {max_reviews: 32, max_hunks: 24}
  review: {concurrency: 8}
  jobs: {concurrency: 16}

# A new vLLM pod takes minutes to load its model, and the one card cannot hold it beside the old one.
models:
  outageWaitSeconds: 900
  volume: {size: 5Gi}

generation:
  backend: vllm
  # "off" is several times faster. Compare the two on your own bugs with `precedent eval escaped`.
  reasoning: low

refinement:
  # A patch restates a finding that has been verified.
  reasoning: "off"

vllm:
  image: {tag: v0.33.0}
  # An A100 has no FP8 arithmetic. Give it Qwen/Qwen3.8-27B, which leaves under half as much for the cache.
  model: Qwen/Qwen3.8-27B-FP8
  toolCallParser: qwen3_coder
  args:
    - --max-model-len=65536
    - --max-num-seqs=32
    - --reasoning-parser=qwen3
    - --enable-prefix-caching
    # The model's vision encoder is left out.
    - --language-model-only
  # In a cluster with several kinds of card, choose one by the label of NVIDIA's feature discovery:
  # nodeSelector: {nvidia.com/gpu.family: hopper}

# To review pull requests, make a Secret with `token` and `webhook-secret`, and uncomment these lines. GitLab and Gitea
# take the same values under their own names, and Gitea also its `url`.
# github:
#   tokenSecret: {name: precedent-forge}
#   webhookSecret: {name: precedent-forge}
# webhooks:
#   ingress: {enabled: true, className: nginx, host: precedent-hooks.example.com, tlsSecret: precedent-hooks-tls}
