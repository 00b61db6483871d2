"""Runs rustdoc on a workspace's libraries, and finds the public path of each item in its JSON."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rust_syntax import Json, variant

# JSON output is unstable. Unlocking it for rustdoc alone spares cargo from compiling every dependency again.
WRAPPER = '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@" -Zunstable-options --output-format=json\n'

# Rustdoc names an item of another crate by the module that defines it, which is often private. Each pattern here is
# replaced to give the public path. If the generated code does not compile, a pattern is probably missing.
PUBLIC_PATHS = [
    (r"^(core|alloc)::", "std::"),
    (r"^std::(collections|ops|net|num|io|iter|future|error|ffi)::(\w+::)+", r"std::\1::"),
    (r"^std::str::traits::", "std::str::"),
    (r"^std::core_arch::x86::", "std::arch::x86_64::"),
    (r"^rustls_pki_types::", "rustls::pki_types::"),
    (r"^std::(option|result|string|vec|boxed)::(?=(Option|Result|String|ToString|Vec|Box)$)", ""),
    (r"^std::(clone|default|marker)::(?=(Clone|Default|Copy|Send|Sync|Sized)$)", ""),
    (r"^std::(cmp|convert)::(?=(PartialEq|Eq|PartialOrd|Ord|AsRef|From|Into|TryFrom)$)", ""),
    (r"^std::(ops|iter|future)::(?=(Fn|FnMut|FnOnce|Iterator|IntoIterator|FromIterator|Extend|Future)$)", ""),
    (r"^serde_core::(\w+::)+(?=(Serialize|Deserialize|Serializer|Deserializer)$)", "serde::"),
    (r"^serde_core::", "serde::"),
    (r"^(axum|candle_core|half|http|indicatif|prometheus|reqwest|serde_json|tracing|url)::(\w+::)+", r"\1::"),
    (r"^tonic::(status|request|response)::", "tonic::"),
    (r"^tonic::(service|transport)::(\w+::)+", r"tonic::\1::"),
    (r"^tokio::(time|sync)::(\w+::)+", r"tokio::\1::"),
    (r"^tokio_util::sync::\w+::", "tokio_util::sync::"),
]


class Unnameable(Exception):
    """An item has no public path, so an outside program cannot name it."""


class Crate:
    """The JSON of one library."""

    def __init__(self, file: Path) -> None:
        self.json = json.loads(file.read_text())
        self.root = self.item(self.json["root"])
        self.name: str = self.root["name"]

    def item(self, id: int) -> Json:
        item: Json = self.json["index"][str(id)]
        return item

    def is_local(self, id: int | None) -> bool:
        return str(id) in self.json["index"] and self.item(id or 0)["crate_id"] == 0

    def defining_path(self, id: int) -> str:
        if str(id) not in self.json["paths"]:
            raise Unnameable(id)
        return "::".join(self.json["paths"][str(id)]["path"])

    def exports(self) -> list[tuple[str, int]]:
        """Returns every public path with the id of what it names, in the order of the alphabet."""
        return sorted(set(self.exports_of(self.root, self.name)))

    def exports_of(self, module: Json, prefix: str) -> Iterator[tuple[str, int]]:
        for member in map(self.item, module["inner"]["module"]["items"]):
            kind, inner = variant(member["inner"])
            name, id = (inner["name"], inner["id"]) if kind == "use" else (member["name"], member["id"])
            if kind == "use" and inner["is_glob"]:
                yield from self.exports_of(self.item(id), prefix)
            elif name:
                yield f"{prefix}::{name}", id
                if self.is_local(id) and "module" in self.item(id)["inner"]:
                    yield from self.exports_of(self.item(id), f"{prefix}::{name}")


class Workspace:
    def __init__(self, crates: list[Crate]) -> None:
        self.crates = {crate.name: crate for crate in crates}
        # For the path at which an item is defined, its shortest public path in the same crate.
        self.public_paths: dict[str, str] = {}
        for crate in crates:
            for path, id in sorted(crate.exports(), key=lambda export: export[0].count("::")):
                if crate.is_local(id):
                    self.public_paths.setdefault(crate.defining_path(id), path)

    def public_path(self, crate: Crate, id: int) -> str:
        path = crate.defining_path(id)
        if path.partition("::")[0] in self.crates:
            if path not in self.public_paths:
                raise Unnameable(path)
            return self.public_paths[path]
        for pattern, replacement in PUBLIC_PATHS:
            path = re.sub(pattern, replacement, path)
        return path


def document(checkout: Path) -> Workspace:
    """Runs rustdoc on every library of the workspace in `checkout`."""
    cargo = os.environ.get("CARGO", "cargo")
    command = [cargo, "metadata", "--format-version=1", "--no-deps"]
    metadata = json.loads(subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.PIPE).stdout)
    with tempfile.TemporaryDirectory() as scratch:
        wrapper = Path(scratch) / "rustdoc"
        wrapper.write_text(WRAPPER)
        wrapper.chmod(0o755)
        # With `--examples`, dependencies have the same features as for clippy's `--all-targets`, and are reused.
        command = [cargo, "doc", "--locked", "--workspace", "--lib", "--examples", "--no-deps"]
        subprocess.run(command, cwd=checkout, check=True, env=os.environ | {"RUSTDOC": str(wrapper)})
    targets = [target for package in metadata["packages"] for target in package["targets"]]
    names = sorted(target["name"] for target in targets if "lib" in target["kind"])
    return Workspace([Crate(Path(metadata["target_directory"]) / "doc" / f"{name}.json") for name in names])
