# Publishes a tag such as v0.2.0: the images and the chart to this repository's registry, and the archives to its release.
name: Release
on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  TAG: ${{ github.ref_name }}
  REGISTRY: ghcr.io/${{ github.repository_owner }}

defaults:
  run:
    # The profile puts micromamba on the PATH.
    shell: bash -leo pipefail {0}

jobs:
  archives:
    # A program needs the glibc that it was built with, or a later one.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: rustup default 1.95
      - run: scripts/release archives
      - uses: actions/upload-artifact@v4
        with: {name: archives, path: dist}

  images:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    strategy:
      matrix:
        kind: [cpu, client, sm80, sm86, sm89, sm90]
    env:
      KIND: ${{ matrix.kind }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - name: Make room for CUDA's images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: scripts/release image "$KIND"
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - run: scripts/release push "$KIND"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.kind }}
          path: dist

  publish:
    needs: [archives, images]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v5
        with: {path: dist, merge-multiple: true}
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - run: scripts/release chart
      - run: scripts/release checksums
      - run: gh release create "$TAG" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
