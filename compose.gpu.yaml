# Laid over compose.yaml. It needs NVIDIA's container toolkit.
services:
  precedent:
    build:
      target: cuda
      args: [CUDA_COMPUTE_CAP]
    image: precedent-cuda:0.1.0
    environment:
      PRECEDENT_MODELS__DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
