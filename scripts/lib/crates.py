"""Lists the crates that are linked into the program."""

import json
import subprocess
from typing import Any


def cargo(*args: str) -> str:
    return subprocess.run(["cargo", *args, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates(feature_flags: list[str]) -> list[dict[str, Any]]:
    """Returns cargo's metadata of each crate that the program has with these features, but for the workspace's own."""
    tree = cargo("tree", "--package=precedent", "--edges=normal", "--prefix=none", *feature_flags)
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--all-features"))
    return [
        package
        for package in metadata["packages"]
        if package["source"] and (package["name"], f"v{package['version']}") in used
    ]
