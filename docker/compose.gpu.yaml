# Runs the worker on an NVIDIA GPU: docker compose -f compose.yaml -f compose.gpu.yaml up
services:
  worker:
    build:
      args:
        CUDA: "yes"
    environment:
      DEALTABLE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
