# The three models on one GPU, which NVIDIA's device plugin must offer at least three times (time slicing). Slices do
# not limit memory: the weights and the two `kvCache`s take at least 33 GB together, so use a card of 40 GB or more.
#
# If the plugin has `renameByDefault`, the resource is nvidia.com/gpu.shared.
embedding: &on-the-gpu
  gpu: {count: 1, resource: nvidia.com/gpu}
  # For that renamed resource, whose nodes keep the usual taint.
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

generation: *on-the-gpu
refinement: *on-the-gpu
