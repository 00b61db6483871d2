"""Writes the types, bounds and generics of rustdoc's JSON as Rust, the way that an outside program would."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


def variant(tagged: Json | str) -> tuple[str, Any]:
    """Returns the name and the content of one of rustdoc's enums."""
    return (tagged, None) if isinstance(tagged, str) else next(iter(tagged.items()))


def angled(parts: Iterable[str]) -> str:
    joined = ", ".join(parts)
    return f"<{joined}>" if joined else ""


@dataclass
class Syntax:
    # Returns the public path of the item with an id.
    path_of: Callable[[int], str]
    # What `Self` is written as.
    self_type: str = "Self"
    # What a lifetime that was left out is written as. Without one, it stays out.
    elided: str | None = None
    # Whether `elided` has been written.
    has_used_elided: bool = field(default=False, init=False)

    def lifetime(self, name: str | None) -> str:
        if self.elided and name in (None, "'_"):
            self.has_used_elided = True
            return self.elided
        return name or ""

    def type(self, tagged: Json) -> str:
        kind, inner = variant(tagged)
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "generic":
                return self.self_type if inner == "Self" else str(inner)
            case "primitive":
                return "!" if inner == "never" else str(inner)
            case "tuple":
                return f"({', '.join(map(self.type, inner))}{',' * (len(inner) == 1)})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "borrowed_ref":
                lifetime = self.lifetime(inner["lifetime"])
                return f"&{lifetime}{' ' * bool(lifetime)}{'mut ' * inner['is_mutable']}{self.pointee(inner['type'])}"
            case "raw_pointer":
                return f"*{'mut' if inner['is_mutable'] else 'const'} {self.pointee(inner['type'])}"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                traits = [self.binder(bound["generic_params"]) + self.path(bound["trait"]) for bound in inner["traits"]]
                lifetimes = [self.lifetime(inner["lifetime"])] if inner["lifetime"] else []
                return f"dyn {' + '.join(traits + lifetimes)}"
            case "function_pointer":
                inputs = [input_type for _, input_type in inner["sig"]["inputs"]]
                return f"{self.binder(inner['generic_params'])}fn{self.call(inputs, inner['sig']['output'])}"
            case "qualified_path":
                owner = self.type(inner["self_type"])
                if inner["trait"] and inner["trait"]["path"]:
                    owner = f"<{owner} as {self.path(inner['trait'])}>"
                return f"{owner}::{inner['name']}"
        raise NotImplementedError(f"a type of the kind {kind}")

    def pointee(self, tagged: Json) -> str:
        text = self.type(tagged)
        return f"({text})" if variant(tagged)[0] in ("dyn_trait", "impl_trait") and " + " in text else text

    def call(self, inputs: list[Json], output: Json | None) -> str:
        """Writes the parameters and result of a function type, inside which lifetimes are elided anew."""
        inner = Syntax(self.path_of, self.self_type)
        return f"({', '.join(map(inner.type, inputs))})" + (f" -> {inner.type(output)}" if output else "")

    def path(self, path: Json, constraints: Iterable[str] = ()) -> str:
        """Writes a type or a trait with its arguments, and with any further `constraints` such as `Item = u8`."""
        kind, inner = variant(path["args"] or {"angle_bracketed": {"args": [], "constraints": []}})
        if kind == "parenthesized":
            return self.path_of(path["id"]) + self.call(inner["inputs"], inner["output"])
        parts = [*map(self.argument, inner["args"]), *map(self.constraint, inner["constraints"]), *constraints]
        return self.path_of(path["id"]) + angled(parts)

    def argument(self, tagged: Json) -> str:
        kind, inner = variant(tagged)
        if kind == "lifetime":
            return self.lifetime(inner)
        return self.type(inner) if kind == "type" else str(inner["expr"])

    def constraint(self, constraint: Json) -> str:
        kind, inner = variant(constraint["binding"])
        if kind == "equality":
            return f"{constraint['name']} = {self.type(inner['type'])}"
        return f"{constraint['name']}: {self.bounds(inner)}"

    def bounds(self, bounds: list[Json]) -> str:
        return " + ".join(map(self.bound, bounds))

    def bound(self, tagged: Json) -> str:
        kind, inner = variant(tagged)
        if kind == "outlives":
            return self.lifetime(inner)
        if kind == "use":
            return f"use<{', '.join(self.lifetime(variant(captured)[1]) for captured in inner)}>"
        modifier = "?" if inner["modifier"] == "maybe" else ""
        return self.binder(inner["generic_params"]) + modifier + self.path(inner["trait"])

    def binder(self, parameters: list[Json]) -> str:
        return f"for{angled(parameter['name'] for parameter in parameters)} " if parameters else ""

    def parameter(self, parameter: Json) -> str:
        kind, inner = variant(parameter["kind"])
        if kind == "const":
            return f"const {parameter['name']}: {self.type(inner['type'])}"
        bounds = " + ".join(inner["outlives"]) if kind == "lifetime" else self.bounds(inner["bounds"])
        return f"{parameter['name']}: {bounds}" if bounds else str(parameter["name"])

    def parameters(self, *generics: Json) -> list[str]:
        """Writes the declarations of generic parameters, lifetimes first."""
        declared = [parameter for group in generics for parameter in named_parameters(group)]
        return [self.parameter(parameter) for parameter in sorted(declared, key=is_lifetime, reverse=True)]

    def where_clause(self, *generics: Json) -> str:
        predicates = [self.predicate(predicate) for group in generics for predicate in group["where_predicates"]]
        return f" where {', '.join(predicates)}" if predicates else ""

    def predicate(self, tagged: Json) -> str:
        kind, inner = variant(tagged)
        if kind == "lifetime_predicate":
            return f"{inner['lifetime']}: {' + '.join(inner['outlives'])}"
        return f"{self.binder(inner['generic_params'])}{self.type(inner['type'])}: {self.bounds(inner['bounds'])}"


def is_lifetime(parameter: Json) -> bool:
    return "lifetime" in parameter["kind"]


def named_parameters(generics: Json) -> list[Json]:
    """Returns the generic parameters, without those that stand for an `impl Trait` argument or for `'_`."""
    written = (parameter for parameter in generics["params"] if parameter["name"] != "'_")
    return [parameter for parameter in written if not parameter["kind"].get("type", {}).get("is_synthetic")]
