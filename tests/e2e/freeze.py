"""Records this version's gRPC API, names and stored data in tests/released, and its Rust API in tests/api/released.

Every later version is held to them.
"""

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import trustme
from lab import BINARY, ROOT, Lab, run
from public_names import public_names
from stored import Stored


def freeze_store(release, name, authority):
    with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
        stored = Stored(lab, authority).start()
        (release / f"{name}.json").write_text(json.dumps(stored.fill(), indent=1) + "\n")
        stored.gateway.process.send_signal(signal.SIGTERM)
        stored.gateway.process.wait()
        if authority:
            run("pg_dump", stored.url, "--no-owner", f"--file={release}/postgres.sql")
        else:
            flags = ["--create", "--gzip", "--sparse", "--owner=0", "--group=0", "--numeric-owner"]
            run("tar", *flags, f"--file={release}/data.tar.gz", f"--directory={stored.data}", ".")


def main():
    release = ROOT / "tests/released" / run(BINARY, "--version").stdout.split()[-1]
    if release.exists():
        sys.exit(f"error: {release} exists, and must not change; raise the version in Cargo.toml")
    release.mkdir(parents=True)
    run(BINARY, "models", "pull", "--profile=tiny")
    run("buf", "build", ROOT / "proto", "--exclude-source-info", f"--output={release}/api.binpb")
    (release / "names.txt").write_text("\n".join(public_names()) + "\n")
    subprocess.run([sys.executable, ROOT / "scripts/lib/rust_api.py", release.name], check=True)
    freeze_store(release, "sqlite", None)
    freeze_store(release, "postgres", trustme.CA())
    print(release)


if __name__ == "__main__":
    main()
