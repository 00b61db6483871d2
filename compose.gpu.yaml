# Laid over compose.yaml, to run the built-in models on a GPU. It needs NVIDIA's container toolkit and driver 570 or later.
services:
  precedent:
    build:
      target: cuda
      args: [CUDA_COMPUTE_CAP, CUDA_BUILD_IMAGE, CUDA_BASE_IMAGE]
    image: ${PRECEDENT_CUDA_IMAGE:-precedent-cuda:0.1.0}
    environment:
      PRECEDENT_MODELS__DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
