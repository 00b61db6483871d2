"""Writes Rust that names every public item of the workspace's libraries, and compiles only while they all still exist.

    python scripts/lib/rust_api.py VERSION [CHECKOUT]

The output goes to tests/api/released, as one file for each crate. `scripts/e2e freeze` runs this for a new release.

Each path gets a `use`. Each function, method, constant, field and variant also gets a function or constant that uses
it with its released types, and each trait gets an implementation. So removing or changing an item breaks the build,
but adding one does not. Code that is generated from the `.proto` files gets only its paths: `buf breaking` holds it.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rust_syntax import Json, Syntax, angled, is_lifetime, named_parameters, variant
from rustdoc import Crate, Unnameable, Workspace, document

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ROOT / "tests/api/released"
HEADER = "// Written by scripts/lib/rust_api.py. It records a release, and must not change.\n"

# The crates that are empty unless a condition holds, which rustdoc does not record.
CRATE_CONDITIONS = {"precedent_kernels": 'target_arch = "x86_64"'}
# The type for which each trait is implemented.
OUTSIDER = "#[derive(Clone, Copy, Debug, Default)]\nstruct Outsider;"
NO_GENERICS: Json = {"params": [], "where_predicates": []}
# The traits that the compiler implements by itself, and that programs rely on.
AUTO_TRAITS = ["Send", "Sync"]
# The traits that no program can ask for.
INTERNAL_TRAITS = ["StructuralPartialEq", "TrivialClone", "Drop"]


@dataclass
class Owner:
    """The type or trait that a function belongs to."""

    # The generics of the `impl` block.
    generics: Json
    # What `Self` stands for.
    self_type: str


def is_generated(item: Json) -> bool:
    """Returns whether a build script wrote the item. Rustdoc gives only the workspace's own files a relative path."""
    return bool(item["span"]) and Path(item["span"]["filename"]).is_absolute()


def check_name(path: str) -> str:
    """Returns the name of the function that checks the item at `path`, which the compiler shows if it fails."""
    return "__".join(path.split("::")[1:])


class Checks:
    """Writes the checks of one crate, one a line."""

    def __init__(self, workspace: Workspace, crate: Crate) -> None:
        self.workspace = workspace
        self.crate = crate
        self.path_of = partial(workspace.public_path, crate)
        self.syntax = Syntax(self.path_of)
        self.seen_impls: set[int] = set()

    def of_crate(self) -> Iterator[list[str]]:
        """Yields the checks of each public path."""
        for path, id in self.crate.exports():
            yield [
                f"use {path} as _;",
                *(self.of_item(path, id) if self.crate.is_local(id) else self.of_alias(path, id)),
            ]

    def of_alias(self, path: str, id: int) -> Iterator[str]:
        """Checks that a re-export of another crate's type still names that type."""
        if self.crate.json["paths"].get(str(id), {}).get("kind") in ("struct", "enum"):
            yield f"fn {check_name(path)}(value: {path}) -> {self.path_of(id)} {{ value }}"

    def of_item(self, path: str, id: int) -> Iterator[str]:
        item = self.crate.item(id)
        kind, inner = variant(item["inner"])
        if kind in ("struct", "enum"):
            yield from self.of_type(path, item)
        elif is_generated(item) or kind in ("module", "macro"):
            return
        elif kind == "function":
            yield self.of_function(check_name(path), path, inner)
        elif kind == "constant":
            yield f"const _: {self.syntax.type(inner['type'])} = {path};"
        elif kind == "static":
            yield f"fn {check_name(path)}() -> &'static {self.syntax.type(inner['type'])} {{ &{path} }}"
        elif kind == "type_alias":
            target = self.syntax.type(inner["type"])
            yield self.function(check_name(path), inner["generics"], f"value: {applied(path, inner)}", target, "value")
        elif kind == "trait":
            yield from self.of_trait(path, id, inner)
        else:
            raise NotImplementedError(f"{path} is an item of the kind {kind}")

    def function(self, name: str, generics: Json, parameters: str, result: str, body: str) -> str:
        head = f"fn {name}{angled(self.syntax.parameters(generics))}({parameters})"
        return f"{head} -> {result}{self.syntax.where_clause(generics)} {{ {body} }}"

    def of_type(self, path: str, item: Json) -> Iterator[str]:
        kind, inner = variant(item["inner"])
        if not is_generated(item):
            yield from self.of_struct(path, inner) if kind == "struct" else self.of_enum(path, inner)
        yield from self.of_impls(path, inner["impls"], has_auto_traits=not is_generated(item))

    def of_impls(self, path: str, ids: list[int], has_auto_traits: bool = False) -> Iterator[str]:
        """Checks the `impl` blocks that belong to the type or trait at `path`, each only once in the crate."""
        # Most traits are implemented under the same generics, and can share one check.
        bounds: dict[tuple[str, str, str], list[str]] = {}
        for block in (self.crate.item(id) for id in ids if id not in self.seen_impls):
            impl = block["inner"]["impl"]
            is_wanted = has_auto_traits if impl["is_synthetic"] else not is_generated(block)
            if impl["blanket_impl"] or impl["is_negative"] or not is_wanted:
                continue
            self.seen_impls.add(block["id"])
            if not impl["trait"]:
                yield from self.of_inherent_impl(path, impl)
            elif is_promised(impl):
                with suppress(Unnameable):
                    scope, bound = self.implementation(impl)
                    bounds.setdefault(scope, []).append(bound)
        for number, ((generics, implementor, where), traits) in enumerate(sorted(bounds.items()), 1):
            head = f"fn {check_name(path)}__traits_{number}{generics}(value: {implementor})"
            yield f"{head} -> impl {' + '.join(sorted(traits))}{where} {{ value }}"

    def implementation(self, impl: Json) -> tuple[tuple[str, str, str], str]:
        """Returns a trait implementation's generics, type and `where` clause, and then its trait as a bound."""
        syntax = Syntax(self.path_of, elided="'elided")
        syntax.self_type = syntax.type(impl["for"])
        types = [member for member in map(self.crate.item, impl["items"]) if "assoc_type" in member["inner"]]
        constraints = [f"{member['name']} = {syntax.type(member['inner']['assoc_type']['type'])}" for member in types]
        bound = syntax.path(impl["trait"], constraints)
        generics = ["'elided"] * syntax.has_used_elided + syntax.parameters(impl["generics"])
        return (angled(generics), syntax.self_type, syntax.where_clause(impl["generics"])), bound

    def of_struct(self, path: str, struct: Json) -> Iterator[str]:
        kind, shape = variant(struct["kind"])
        if kind != "plain" and None not in (shape or []):
            yield self.constructor(path, struct, path, struct["kind"])
            return
        for field in (self.crate.item(id) for id in (shape["fields"] if kind == "plain" else shape) if id is not None):
            field_type = Syntax(self.path_of, applied(path, struct)).pointee(field["inner"]["struct_field"])
            # A reference would be coerced to other types, but a raw pointer is not.
            body = f"&raw const value.{field['name']}"
            name = check_name(f"{path}::field_{field['name']}")
            yield self.function(
                name, struct["generics"], f"value: &{applied(path, struct)}", f"*const {field_type}", body
            )

    def of_enum(self, path: str, enum: Json) -> Iterator[str]:
        for member in map(self.crate.item, enum["variants"]):
            # An alias of the enum would let a program build the variant, but not import it.
            yield f"use {path}::{member['name']} as _;"
            yield self.constructor(path, enum, f"{path}::{member['name']}", member["inner"]["variant"]["kind"])

    def constructor(self, type_path: str, definition: Json, path: str, tagged_shape: Json | str) -> str:
        """Builds the variant or struct at `path` from all its fields."""
        kind, shape = variant(tagged_shape)
        fields = [self.crate.item(id) for id in (shape["fields"] if kind == "struct" else shape or [])]
        names = [field["name"] if kind == "struct" else f"field_{field['name']}" for field in fields]
        syntax = Syntax(self.path_of, applied(type_path, definition))
        types = [syntax.type(field["inner"]["struct_field"]) for field in fields]
        parameters = ", ".join(f"{name}: {field_type}" for name, field_type in zip(names, types, strict=True))
        body = {"struct": f"{path} {{ {', '.join(names)} }}", "tuple": f"{path}({', '.join(names)})"}.get(kind, path)
        return self.function(check_name(path), definition["generics"], parameters, syntax.self_type, body)

    def of_inherent_impl(self, path: str, impl: Json) -> Iterator[str]:
        syntax = Syntax(self.path_of, elided="'owner")
        self_type = syntax.type(impl["for"])
        lifetimes = [{"name": "'owner", "kind": {"lifetime": {"outlives": []}}}] * syntax.has_used_elided
        owner = Owner(impl["generics"] | {"params": lifetimes + impl["generics"]["params"]}, self_type)
        for member in map(self.crate.item, impl["items"]):
            kind, inner = variant(member["inner"])
            name = check_name(f"{path}::{member['name']}")
            callee = f"{self_type.replace('<', '::<', 1)}::{member['name']}"
            if kind == "function":
                yield self.of_function(name, callee, inner, owner)
            else:
                constant_type = Syntax(self.path_of, self_type, "'static").type(inner["type"])
                yield "const " + self.function(name, owner.generics, "", constant_type, callee)

    def of_function(self, name: str, callee: str, function: Json, owner: Owner | None = None) -> str:
        """Wraps a function in one with the released signature."""
        arguments = ", ".join(parameter_names(function))
        explicit = [
            parameter["name"] for parameter in named_parameters(function["generics"]) if not is_lifetime(parameter)
        ]
        call = (
            f"{callee}{'::' * bool(explicit)}{angled(explicit)}({arguments}){'.await' * function['header']['is_async']}"
        )
        body = f"unsafe {{ {call} }}" if function["header"]["is_unsafe"] else call
        return f"{self.signature(name, function, owner or Owner(NO_GENERICS, 'Self'))} {{ {body} }}"

    def signature(self, name: str, function: Json, owner: Owner, receiver: str = "this") -> str:
        syntax = Syntax(self.path_of, owner.self_type)
        inputs = [input_type for _, input_type in function["sig"]["inputs"]]
        types = [syntax.type(input_type) for input_type in inputs]
        generics = syntax.parameters(owner.generics, function["generics"])

        # In a method, a lifetime that the result leaves out is that of `&self`. A free function has to say so.
        result_syntax = Syntax(self.path_of, owner.self_type)
        if has_receiver(function) and (reference := inputs[0].get("borrowed_ref")):
            result_syntax.elided = reference["lifetime"] or "'this"
        result = f" -> {result_syntax.type(function['sig']['output'])}" if function["sig"]["output"] else ""
        if result_syntax.has_used_elided and result_syntax.elided == "'this":
            types[0] = result_syntax.type(inputs[0])
            generics.insert(0, "'this")

        names = parameter_names(function, receiver)
        parameters = ", ".join(f"{name}: {written}" for name, written in zip(names, types, strict=True))
        qualifiers = "".join(f"{word} " for word in ["const", "async", "unsafe"] if function["header"][f"is_{word}"])
        where = syntax.where_clause(owner.generics, function["generics"])
        return f"{qualifiers}fn {name}{angled(generics)}({parameters}){result}{where}"

    def of_trait(self, path: str, id: int, trait: Json) -> Iterator[str]:
        """Calls each method on any implementor, and implements the trait with only its required methods."""
        bound = {"trait_bound": {"trait": {"id": id, "args": None}, "generic_params": [], "modifier": "none"}}
        parameter = {"name": "Implementor", "kind": {"type": {"bounds": [bound]}}}
        caller = Owner(NO_GENERICS | {"params": [parameter]}, "Implementor")
        required = []
        for member in map(self.crate.item, trait["items"]):
            function = member["inner"]["function"]
            name = member["name"]
            yield self.of_function(check_name(f"{path}::{name}"), f"<Implementor as {path}>::{name}", function, caller)
            if not function["has_body"]:
                signature = self.signature(name, function, Owner(NO_GENERICS, "Self"), receiver="self")
                required.append(f"    {signature} {{ unreachable!() }}")
        if trait["is_dyn_compatible"]:
            yield f"fn {check_name(path)}(value: &dyn {path}) {{}}"
        yield from [f"{'unsafe ' * trait['is_unsafe']}impl {path} for Outsider {{", *required, "}"]
        yield from self.of_impls(path, trait["implementations"])


def applied(path: str, definition: Json) -> str:
    """Returns a generic type with its own parameters as its arguments."""
    return path + angled(parameter["name"] for parameter in definition["generics"]["params"])


def is_promised(impl: Json) -> bool:
    name = impl["trait"]["path"].rpartition("::")[2]
    return name in AUTO_TRAITS if impl["is_synthetic"] else name not in INTERNAL_TRAITS


def has_receiver(function: Json) -> bool:
    return any(name == "self" for name, _ in function["sig"]["inputs"])


def parameter_names(function: Json, receiver: str = "this") -> list[str]:
    """Returns a name for each parameter. One that is a pattern is named for its position."""
    names = [receiver if name == "self" else name for name, _ in function["sig"]["inputs"]]
    return [name if re.fullmatch(r"[a-z]\w*", name) else f"argument_{index}" for index, name in enumerate(names)]


def source_of(workspace: Workspace, crate: Crate) -> str:
    groups = ["\n".join(lines) for lines in Checks(workspace, crate).of_crate()]
    if any(" for Outsider {" in group for group in groups):
        groups.insert(0, OUTSIDER)
    if crate.name in CRATE_CONDITIONS:
        groups.insert(0, f"#![cfg({CRATE_CONDITIONS[crate.name]})]")
    return "\n\n".join([f"{HEADER}//! The public API of `{crate.name}`.", *groups]) + "\n"


def write(workspace: Workspace, version: str) -> Path:
    """Writes a release's folder, and adds it to the test's list of modules."""
    folder = RELEASES / ("v" + re.sub(r"\W", "_", version))
    folder.mkdir()
    for crate in workspace.crates.values():
        (folder / f"{crate.name}.rs").write_text(source_of(workspace, crate))
    modules = "".join(f"mod {name};\n" for name in workspace.crates)
    (folder / "mod.rs").write_text(f"{HEADER}//! The public API of version {version}.\n\n{modules}")
    with (RELEASES / "main.rs").open("a") as main:
        main.write(f"#[rustfmt::skip]\nmod {folder.name};\n")
    return folder


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print(write(document(Path(sys.argv[2]) if len(sys.argv) == 3 else ROOT), sys.argv[1]))
