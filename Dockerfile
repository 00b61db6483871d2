# Targets: cpu (the default), cuda, and client for CI jobs. Every base can come from a private registry:
#   docker build --target cuda --build-arg CUDA_COMPUTE_CAP=90 --tag precedent-cuda:0.1.0 .

# The program is linked against the build image's glibc, so a base must have the same one or a later one.
ARG RUST_IMAGE=docker.io/library/rust:1.95-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim
ARG CUDA_BUILD_IMAGE=docker.io/nvidia/cuda:12.8.1-devel-ubuntu24.04
ARG CUDA_BASE_IMAGE=docker.io/nvidia/cuda:12.8.1-runtime-ubuntu24.04

FROM ${RUST_IMAGE} AS rust

FROM rust AS build-cpu
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=precedent-cpu,target=/src/target,sharing=locked \
    cargo build --locked --release && cp target/release/precedent /precedent

FROM rust AS build-client
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=precedent-cpu,target=/src/target,sharing=locked \
    cargo build --locked --release --no-default-features && cp target/release/precedent /precedent

FROM ${CUDA_BUILD_IMAGE} AS build-cuda
COPY --from=rust /usr/local/rustup /usr/local/rustup
COPY --from=rust /usr/local/cargo /usr/local/cargo
ENV RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo PATH=/usr/local/cargo/bin:${PATH}
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential ca-certificates git
# The card to compile for: 80 is an A100, 86 an A10, 89 an L4 or L40S, and 90 an H100.
ARG CUDA_COMPUTE_CAP=80
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=precedent-cuda,target=/src/target,sharing=locked \
    cargo build --locked --release --features cuda && cp target/release/precedent /precedent

FROM ${CUDA_BASE_IMAGE} AS cuda
RUN --mount=type=bind,source=scripts/prepare-image,target=/prepare-image sh /prepare-image
COPY --from=build-cuda /precedent /usr/local/bin/
ENV PRECEDENT_DATA_DIR=/var/lib/precedent PRECEDENT_MODELS__CACHE_DIR=/models
USER 65532:65532
ENTRYPOINT ["precedent"]

FROM ${BASE_IMAGE} AS base
RUN --mount=type=bind,source=scripts/prepare-image,target=/prepare-image sh /prepare-image
USER 65532:65532
ENTRYPOINT ["precedent"]

FROM base AS client
COPY --from=build-client /precedent /usr/local/bin/

FROM base AS cpu
COPY --from=build-cpu /precedent /usr/local/bin/
ENV PRECEDENT_DATA_DIR=/var/lib/precedent PRECEDENT_MODELS__CACHE_DIR=/models
