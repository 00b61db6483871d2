"""Builds the Dockerfile's images, and those of the programs that they run among.

`BASE_IMAGE` and `RUST_IMAGE` name the bases. Where they are not set, the bases are made here with debootstrap and this
machine's Rust, so that no registry is needed. `PRECEDENT_TEST_IMAGE` names an image to test in place of a new build.
"""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from lab import ROOT, run
from node import QDRANT

DEBIAN = "precedent-test/debian:bookworm"
RUST = "precedent-test/rust:bookworm"
LOCAL_AUTHORITIES = Path("/usr/local/share/ca-certificates")
RELEASE_COMMITS = {"0.1.0": "0078544"}
# This has what the Dockerfile uses of the official Rust image.
RUST_RECIPE = f"""
FROM {DEBIAN}
RUN apt-get update && apt-get install --yes --no-install-recommends g++ make
COPY bin /usr/local/rustup/bin
COPY lib /usr/local/rustup/lib
ENV CARGO_HOME=/usr/local/cargo PATH=/usr/local/rustup/bin:$PATH
"""


def exists(image):
    return run("docker", "image", "inspect", image, code=None).returncode == 0


def build(tag, context, *flags, recipe=None):
    """Builds an image from a folder, with its Dockerfile or with the text of another, and returns the tag."""
    file = ["--file=-"] if recipe else []
    command = ["docker", "build", "--progress=plain", f"--tag={tag}", *file, *flags, context]
    subprocess.run(command, input=recipe, text=True, check=True)
    return tag


def base():
    if given := os.environ.get("BASE_IMAGE"):
        return given
    if not exists(DEBIAN):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder) / "root"
            bootstrap = ["debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", root]
            subprocess.run(bootstrap, check=True)
            # A closed network's mirrors are often signed by its own authority.
            shutil.copytree(LOCAL_AUTHORITIES, root / LOCAL_AUTHORITIES.relative_to("/"), dirs_exist_ok=True)
            run("chroot", root, "sh", "-c", "update-ca-certificates && apt-get clean")
            run("tar", "--create", f"--file={folder}/root.tar", f"--directory={root}", ".")
            run("docker", "import", f"{folder}/root.tar", DEBIAN)
    return DEBIAN


def rust():
    if given := os.environ.get("RUST_IMAGE"):
        return given
    if not exists(RUST):
        build(RUST, run("rustc", "--print=sysroot").stdout.strip(), recipe=RUST_RECIPE.replace(DEBIAN, base()))
    return RUST


def bases():
    """Returns the Dockerfile's build arguments."""
    return {"BASE_IMAGE": base(), "RUST_IMAGE": rust()}


def build_precedent(tag, source, target, bases):
    arguments = [f"--build-arg={name}={image}" for name, image in bases.items()]
    return build(f"precedent-test/precedent:{tag}", source, f"--target={target}", *arguments)


def derive(name, parent, steps, files=()):
    """Builds an image by adding `steps` to `parent`. They may copy the `files`."""
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        return build(f"precedent-test/{name}", folder, recipe=f"FROM {parent}\n{steps}")


@functools.cache
def precedent():
    return os.environ.get("PRECEDENT_TEST_IMAGE") or build_precedent("cpu", ROOT, "cpu", bases())


@functools.cache
def client():
    return build_precedent("client", ROOT, "client", bases())


def release(version):
    """Builds a release's image from its own sources and Dockerfile, once."""
    if exists(image := f"precedent-test/precedent:{version}"):
        return image
    # Both builds share one target folder, where cargo would take the newer crates for fresh ones. With a wrapper it
    # names the workspace's files differently, and still shares the dependencies.
    apart = derive("rust:apart", rust(), "ENV RUSTC_WORKSPACE_WRAPPER=/usr/bin/env")
    with tempfile.TemporaryDirectory() as folder:
        unpack_release(version, folder)
        return build_precedent(version, folder, "cpu", bases() | {"RUST_IMAGE": apart})


def unpack_release(version, folder, *paths):
    archive = f"{folder}/source.tar"
    run("git", "archive", f"--output={archive}", RELEASE_COMMITS[version], *paths, cwd=ROOT)
    run("tar", "--extract", f"--file={archive}", f"--directory={folder}")


def postgres():
    steps = """
    RUN apt-get update && apt-get install --yes --no-install-recommends postgresql
    RUN ln --symbolic --force /usr/lib/postgresql/*/bin/* /usr/local/bin/
    USER postgres
    """
    return derive("postgres:latest", base(), steps)


def qdrant():
    """Builds an image that has a Qdrant server where the official one has it."""
    assert QDRANT, "set PRECEDENT_TEST_QDRANT_BINARY to the program of a Qdrant server"
    return derive("qdrant:latest", base(), f"COPY {Path(QDRANT).name} /qdrant/qdrant", [QDRANT])


def pause():
    """Builds the image that holds a pod's namespaces."""
    return derive("pause:latest", base(), 'USER 65535:65535\nENTRYPOINT ["sleep", "infinity"]')
