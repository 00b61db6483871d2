# Laid over compose.yaml: Qwen3.8-27B at four bits on one 24 GB card, served by llama.cpp as generator and refiner. The
# embedder runs on the CPU. It needs NVIDIA's container toolkit and driver 570 or later. The first start downloads 17 GB.
services:
  precedent:
    environment:
      PRECEDENT_GENERATION__URL: http://llama:8080/v1
      PRECEDENT_GENERATION__MODEL: qwen3.8-27b
      PRECEDENT_GENERATION__REASONING: ${PRECEDENT_GENERATION__REASONING:-low}
      PRECEDENT_REFINEMENT__REASONING: "off"
      # The server works on two conversations at once.
      PRECEDENT_REVIEW__CONCURRENCY: 2
      PRECEDENT_GATEWAY__MAX_HUNKS: 2
      NO_PROXY: llama,${NO_PROXY:-}
    depends_on:
      llama: {condition: service_healthy}

  llama:
    image: ghcr.io/ggml-org/llama.cpp:server-cuda-v1.0.0-b12359-b1b770d
    command: >-
      --hf-repo unsloth/Qwen3.8-27B-GGUF:UD-Q4_K_M --no-mmproj --alias qwen3.8-27b
      --host 0.0.0.0 --port 8080 --no-webui --jinja
      --n-gpu-layers all --flash-attn on --cache-type-k q8_0 --cache-type-v q8_0
      --ctx-size 98304 --parallel 2 --no-kv-unified
    environment:
      LLAMA_CACHE: /models
      NO_PROXY: localhost,${NO_PROXY:-}
      # Passed on if they are set.
      HTTPS_PROXY:
      HTTP_PROXY:
      HF_ENDPOINT:
      HF_TOKEN:
    volumes: [llama:/models]
    healthcheck:
      test: [CMD, curl, --fail, --silent, http://localhost:8080/health]
      interval: 10s
      start_period: 2h
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped

volumes:
  llama:
