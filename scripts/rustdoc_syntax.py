"""Turns the types and bounds in rustdoc's JSON back into Rust."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

Json = dict[str, Any]
# Where an item is defined, which need not be a public path.
Origin = tuple[str, ...]


class UnnameableError(Exception):
    """The syntax would name something private or hidden."""


def tagged(value: Json | str) -> tuple[str, Any]:
    """The variant and the content of one of rustdoc's enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def angled(parts: Iterable[str], before: str = "") -> str:
    text = ", ".join(parts)
    return f"{before}<{text}>" if text else ""


def foreign_path(origin: Origin) -> str:
    crate, module, name = origin[0], origin[1], origin[-1]
    if crate in ("core", "alloc", "std"):
        return f"std::{module}::{name}"
    if crate == "cust":
        return f"twinrand::cust::{module}::{name}"
    if crate == "cust_core":
        return f"twinrand::cust::memory::{name}"
    if crate == "half":
        return f"twinrand_core::{name}"
    return f"{crate.removesuffix('_core') if crate == 'serde_core' else crate}::{name}"


@dataclass
class Generics:
    """The parameters of a function, and its `where` clause."""

    lifetimes: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    predicates: list[str] = field(default_factory=list)

    def __add__(self, other: "Generics") -> "Generics":
        return Generics(
            self.lifetimes + other.lifetimes,
            self.declarations + other.declarations,
            self.names + other.names,
            self.predicates + other.predicates,
        )

    def function(self, name: str, inputs: str = "", output: str = "") -> str:
        parameters = angled(self.lifetimes + self.declarations)
        clause = f" where {', '.join(self.predicates)}" if self.predicates else ""
        return f"fn {name}{parameters}({inputs}){output}{clause}"


@dataclass(frozen=True)
class Syntax:
    """Writes the types of one crate's JSON, by their public paths."""

    crate: Json
    public: dict[Origin, str]
    self_type: str = "Self"

    def within(self, self_type: str) -> "Syntax":
        return replace(self, self_type=self_type)

    def origin(self, item_id: int) -> Origin:
        return tuple(self.crate["paths"][str(item_id)]["path"])

    def path(self, path: Json, extra: Iterable[str] = ()) -> str:
        origin = self.origin(path["id"])
        if origin not in self.public and origin[0].startswith("twinrand"):
            raise UnnameableError("::".join(origin))
        name = self.public.get(origin) or foreign_path(origin)
        kind, arguments = tagged(path["args"] or "none")
        if kind == "parenthesized":
            inputs = ", ".join(map(self.type, arguments["inputs"]))
            return f"{name}({inputs}){self.output(arguments)}"
        parts: list[str] = []
        if kind == "angle_bracketed":
            parts += map(self.argument, arguments["args"])
            parts += map(self.constraint, arguments["constraints"])
        return name + angled([*parts, *extra])

    def output(self, signature: Json) -> str:
        return f" -> {self.type(signature['output'])}" if signature["output"] else ""

    def argument(self, argument: Json) -> str:
        kind, content = tagged(argument)
        if kind == "type":
            return self.type(content)
        return str(content["expr"] if kind == "const" else content)

    def constraint(self, constraint: Json) -> str:
        kind, content = tagged(constraint["binding"])
        if kind == "equality":
            return f"{constraint['name']} = {self.type(content['type'])}"
        return f"{constraint['name']}: {self.bounds(content)}"

    def bounds(self, bounds: list[Json]) -> str:
        return " + ".join(map(self.bound, bounds))

    def bound(self, bound: Json) -> str:
        kind, content = tagged(bound)
        if kind == "outlives":
            return str(content)
        maybe = "?" if content["modifier"] == "maybe" else ""
        return maybe + self.path(content["trait"])

    def type(self, type_: Json) -> str:
        match tagged(type_):
            case "generic", "Self":
                return self.self_type
            case "generic" | "primitive", name:
                return str(name)
            case "resolved_path", path:
                return self.path(path)
            case "tuple", members:
                return f"({''.join(self.type(member) + ',' for member in members)})"
            case "slice", element:
                return f"[{self.type(element)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "impl_trait", bounds:
                return f"(impl {self.bounds(bounds)})"
            case "raw_pointer", pointer:
                access = "mut" if pointer["is_mutable"] else "const"
                return f"*{access} {self.type(pointer['type'])}"
            case "borrowed_ref", reference:
                words = [reference["lifetime"], reference["is_mutable"] and "mut"]
                start = "".join(f"{word} " for word in words if word)
                return f"&{start}{self.type(reference['type'])}"
            case "qualified_path", path:
                owner = self.type(path["self_type"])
                if path["trait"]["path"]:
                    owner = f"<{owner} as {self.path(path['trait'])}>"
                return f"{owner}::{path['name']}"
        raise NotImplementedError(type_)

    def generics(self, generics: Json) -> Generics:
        result = Generics()
        for parameter in generics["params"]:
            name, (kind, content) = parameter["name"], tagged(parameter["kind"])
            if kind == "lifetime":
                result.lifetimes.append(name)
            elif kind == "const":
                result.names.append(name)
                result.declarations.append(
                    f"const {name}: {self.type(content['type'])}"
                )
            elif not content["is_synthetic"]:
                bounds = self.bounds(content["bounds"])
                result.names.append(name)
                result.declarations.append(f"{name}: {bounds}" if bounds else name)
                # What a borrowing type implies, a function must spell out.
                borrows = [life for life in result.lifetimes if life != "'de"]
                result.predicates += [f"{name}: {life}" for life in borrows]
        for predicate in generics["where_predicates"]:
            content = predicate["bound_predicate"]
            bounded, bounds = self.type(content["type"]), self.bounds(content["bounds"])
            result.predicates.append(f"{bounded}: {bounds}")
        return result
