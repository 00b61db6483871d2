# All five services on one host. Keep a token in .env, then start them:
#   echo "PRECEDENT_TOKEN=$(openssl rand -hex 32)" > .env && docker compose up --detach
# For a GPU, add `--file compose.yaml --file compose.24gb.yaml`, or compose.gpu.yaml for the built-in models.
name: precedent

services:
  precedent:
    build:
      context: .
      target: cpu
      args: [RUST_IMAGE, BASE_IMAGE]
    # An image that a release has published saves the build.
    image: ${PRECEDENT_IMAGE:-precedent:0.1.0}
    command: [serve, all, --listen, 0.0.0.0:7320]
    environment:
      PRECEDENT_AUTH__TOKENS_FILE: /etc/precedent/tokens.toml
      PRECEDENT_METRICS__LISTEN: 0.0.0.0:9464
      PRECEDENT_TOKEN: ${PRECEDENT_TOKEN:?set it to 16 or more letters and digits}
      # Passed on if they are set.
      PRECEDENT_PROFILE:
      PRECEDENT_GENERATION__URL:
      PRECEDENT_GENERATION__MODEL:
      PRECEDENT_GENERATION__API_KEY:
      PRECEDENT_GENERATION__CONTEXT_TOKENS:
      PRECEDENT_GENERATION__REASONING:
      PRECEDENT_GENERATION__REASONING_TOKENS:
      PRECEDENT_GENERATION__EXTRA_BODY:
      PRECEDENT_GENERATION__QUANTIZATION:
      PRECEDENT_GENERATION__KV_CACHE:
      PRECEDENT_REVIEW__EFFORT:
      HTTPS_PROXY:
      HTTP_PROXY:
      NO_PROXY:
      HF_ENDPOINT:
      HF_TOKEN:
    # This name reaches a model server on the host, such as Ollama.
    extra_hosts: ["host.docker.internal:host-gateway"]
    configs:
      - {source: tokens, target: /etc/precedent/tokens.toml}
    # There is no TLS here, so only this host may call.
    ports: [127.0.0.1:7320:7320, 127.0.0.1:9464:9464]
    volumes: [data:/var/lib/precedent, models:/models]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s
    restart: unless-stopped

configs:
  tokens:
    file: ./compose.tokens.toml

volumes:
  data:
  models:
