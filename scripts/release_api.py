"""Writes a release's public API as Rust that uses all of it: `release_api.py CHECKOUT`.

Each line of the output compiles only while one item keeps its path, signature and
bounds. What rustdoc hides is left out. Run this once for a release, on its checkout.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from rustdoc_syntax import (
    Generics,
    Json,
    Origin,
    Syntax,
    UnnameableError,
    angled,
    tagged,
)

OUTPUT = Path(__file__).parent.parent / "tests/release/src/api.rs"
BANNER = "// Written by `scripts/release_api.py`: do not edit.\n"
FEATURES = ["serde", "cuda"]
# A user can implement a trait that has no other supertraits than these.
DERIVED = {"Clone", "Copy", "Debug", "Default"}
AUTOMATIC = {"Send", "Sync"}
UNSTABLE = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def rustdoc(checkout: str, crate: str, features: str = "") -> Json:
    command = ["cargo", "rustdoc", "--package", crate.replace("_", "-")]
    command += ["--features", features, "--", "-Zunstable-options"]
    # A public item may be defined in a hidden module, which would take it along.
    command += ["--output-format=json", "--document-hidden-items"]
    environment = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
    subprocess.run(command, cwd=checkout, env=environment, check=True)
    target = Path(os.environ.get("CARGO_TARGET_DIR", f"{checkout}/target"))
    return dict(json.loads((target / f"doc/{crate}.json").read_text()))


def is_hidden(item: Json) -> bool:
    return any("doc(hidden)" in str(attribute) for attribute in item["attrs"])


def shown(syntax: Syntax, ids: Iterable[int | None]) -> list[Json]:
    items = (syntax.crate["index"].get(str(item_id)) for item_id in ids)
    return [item for item in items if item and not is_hidden(item)]


def check(code: str) -> str:
    return f"const _: () = {{ {code} }};"


def holds(given: Generics, claims: list[str]) -> str:
    """Compiles only if the claims follow from what is given."""
    needed = (given + Generics(predicates=claims)).function("needs")
    call = f"needs{angled(given.names, '::')}()"
    return check(f"{needed} {{}} {given.function('f')} {{ {call} }}")


def use_value(syntax: Syntax, outer: Generics, path: str, item: Json) -> str:
    """Calls a function or reads a constant, with exactly its declared types."""
    kind, content = tagged(item["inner"])
    if kind != "function":
        body = f"let _: {syntax.type(content['type'])} = const {{ {path} }};"
        return check(f"{outer.function('f')} {{ {body} }}")
    own, signature = syntax.generics(content["generics"]), content["sig"]
    types = [syntax.type(type_) for _, type_ in signature["inputs"]]
    inputs = ", ".join(f"a{i}: {type_}" for i, type_ in enumerate(types))
    arguments = ", ".join(f"a{i}" for i in range(len(types)))
    call = f"{path}{angled(own.names, '::')}({arguments})"
    if content["header"]["is_unsafe"]:
        call = f"unsafe {{ {call} }}"
    output = syntax.type(signature["output"]) if signature["output"] else "()"
    if "(impl " in output:
        body = (outer + own).function("f", inputs, f" -> {output}") + f" {{ {call} }}"
        return check(body)
    head = "const " * content["header"]["is_const"] + (outer + own).function(
        "f", inputs
    )
    return check(f"{head} {{ std::mem::forget::<{output}>({call}) }}")


def pattern(syntax: Syntax, path: str, item: Json) -> str:
    """A match arm for a struct or a variant. It is exhaustive if a user's may be."""
    kind, content = tagged(tagged(item["inner"])[1]["kind"])
    ids = content["fields"] if isinstance(content, dict) else content or []
    fields = shown(syntax, ids)
    is_open = len(fields) < len(ids) or "non_exhaustive" in item["attrs"]
    is_open |= isinstance(content, dict) and content["has_stripped_fields"]
    parts = [f"{field['name']}: a{i}" for i, field in enumerate(fields)]
    types = [syntax.type(field["inner"]["struct_field"]) for field in fields]
    body = "".join(f" let _: *const {type_} = a{i};" for i, type_ in enumerate(types))
    if not is_open and not fields and kind != "struct" and content is None:
        return f"{path} => {{}}"
    return f"{path} {{ {', '.join(parts + ['..'] * is_open)} }} => {{{body} }}"


def use_data(syntax: Syntax, path: str, item: Json) -> Iterator[str]:
    kind, content = tagged(item["inner"])
    generics = syntax.generics(content["generics"])
    name = path + angled(generics.lifetimes + generics.names)
    if kind == "struct":
        arms = [pattern(syntax.within(name), path, item)]
    else:
        variants = shown(syntax, content["variants"])
        arms = [pattern(syntax, f"{path}::{v['name']}", v) for v in variants]
        arms += ["_ => {}"] * ("non_exhaustive" in item["attrs"])
    head = generics.function("f", f"value: &{name}")
    yield check(f"{head} {{ match value {{ {' '.join(arms)} }} }}")


def use_trait(syntax: Syntax, path: str, item: Json) -> Iterator[str]:
    content, inside = item["inner"]["trait"], syntax.within("Own")
    own = inside.generics(content["generics"])
    trait = path + angled(own.lifetimes + own.names)
    given = own + Generics(declarations=[f"Own: {trait}"], names=["Own"])
    claims = [(inside.self_type, bound) for bound in content["bounds"]]
    for member in shown(syntax, content["items"]):
        member_path = f"<Own as {trait}>::{member['name']}"
        if "assoc_type" in member["inner"]:
            claims += [
                (member_path, b) for b in member["inner"]["assoc_type"]["bounds"]
            ]
        else:
            yield use_value(inside, given, member_path, member)
    for subject, bound in claims:
        try:
            yield holds(given, [f"{subject}: {inside.bound(bound)}"])
        except UnnameableError:
            continue
    bounds = [bound.get("trait_bound") for bound in content["bounds"]]
    supertraits = {bound["trait"]["path"] for bound in bounds if bound}
    if supertraits <= DERIVED | AUTOMATIC:
        yield implement(syntax, given, trait, supertraits & DERIVED, content)


def implement(
    syntax: Syntax, given: Generics, trait: str, derived: set[str], content: Json
) -> str:
    """A user's own implementation, with the required items and no others."""
    members = []
    for member in shown(syntax, content["items"]):
        name, (kind, inner) = member["name"], tagged(member["inner"])
        if kind == "assoc_type":
            members.append(f"type {name} = Own::{name};")
        elif kind == "assoc_const" and inner["value"] is None:
            members.append(f"const {name}: {syntax.type(inner['type'])} = Own::{name};")
        elif kind == "function" and not inner["has_body"]:
            signature = inner["sig"]
            inputs = ", ".join(f"{n}: {syntax.type(t)}" for n, t in signature["inputs"])
            generics = syntax.generics(inner["generics"])
            head = generics.function(name, inputs, syntax.output(signature))
            members.append(f"{head} {{ loop {{}} }}")
    derived |= {"Clone"} if "Copy" in derived else set()
    mine = f"#[derive({', '.join(sorted(derived))})] struct Mine<Own>(Own);"
    head = f"impl{angled(given.lifetimes + given.declarations)} {trait} for Mine<Own>"
    return check(f"{mine} {head} {{ {' '.join(members)} }}")


def use_impls(syntax: Syntax, ids: list[int], declared: Json) -> Iterator[str]:
    """Uses each inherent item, and claims each trait implementation."""
    claims: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    givens: dict[str, Generics] = {}
    for item in shown(syntax, ids):
        impl = item["inner"]["impl"]
        trait, members = impl["trait"], shown(syntax, impl["items"])
        if impl["is_negative"] or impl["blanket_impl"]:
            continue
        if trait and syntax.origin(trait["id"])[-1] in UNSTABLE:
            continue
        try:
            owner = syntax.type(impl["for"])
            inside = syntax.within(owner)
            given = inside.generics(impl["generics"])
            if impl["is_synthetic"]:
                # rustdoc leaves the type's own bounds out of an automatic trait's.
                bounded = [
                    d for d in inside.generics(declared).declarations if ":" in d
                ]
                given.predicates += [d for d in bounded if not d.startswith("const ")]
            if trait and "'_" in owner:
                owner = owner.replace("'_", "'a")
                outlives = [f"{name}: 'a" for name in given.names]
                given += Generics(lifetimes=["'a"], predicates=outlives)
            if trait:
                types = [(m["name"], m["inner"].get("assoc_type")) for m in members]
                equal = [f"{n} = {inside.type(t['type'])}" for n, t in types if t]
                claims[repr(given), owner].append(inside.path(trait, equal))
                givens[repr(given)] = given
                continue
        except UnnameableError:
            continue
        for member in members:
            yield use_value(inside, given, f"<{owner}>::{member['name']}", member)
    for (key, owner), traits in claims.items():
        yield holds(givens[key], [f"{owner}: {' + '.join(sorted(traits))}"])


def use_item(syntax: Syntax, path: str, item: Json) -> Iterator[str]:
    kind, content = tagged(item["inner"])
    if kind in ("struct", "enum"):
        yield from use_data(syntax, path, item)
        yield from use_impls(syntax, content["impls"], content["generics"])
    elif kind == "trait":
        yield from use_trait(syntax, path, item)
        yield from use_impls(syntax, content["implementations"], content["generics"])
    elif kind == "type_alias":
        generics = syntax.generics(content["generics"])
        alias, target = path + angled(generics.names), syntax.type(content["type"])
        head = generics.function("f", f"value: {alias}", f" -> {target}")
        yield check(f"{head} {{ value }}")
    elif kind != "module":
        yield use_value(syntax, Generics(), path, item)


def program(crates: list[Json]) -> list[str]:
    public: dict[Origin, str] = {}
    syntaxes = [Syntax(crate, public) for crate in crates]
    defined = {
        syntax.origin(item["id"]): (syntax, item)
        for syntax in syntaxes
        for key, item in syntax.crate["index"].items()
        if item["crate_id"] == 0 and key in syntax.crate["paths"]
    }
    lines = []

    def walk(syntax: Syntax, module: Json, prefix: str) -> None:
        for entry in shown(syntax, module["inner"]["module"]["items"]):
            named = entry["inner"].get("use", entry)
            origin, path = syntax.origin(named["id"]), f"{prefix}::{named['name']}"
            if origin not in defined:
                lines.append(f"use {path} as _;")
                continue
            home, item = defined[origin]
            if is_hidden(item):
                continue
            if public.setdefault(origin, path) != path:
                lines.append(f"use {path} as _;")
            if "module" in item["inner"]:
                walk(home, item, path)

    for syntax in syntaxes:
        root = syntax.crate["index"][str(syntax.crate["root"])]
        walk(syntax, root, root["name"])
    for origin, path in public.items():
        syntax, item = defined[origin]
        lines += use_item(syntax, path, item)
    return list(dict.fromkeys(lines))


def main() -> None:
    (checkout,) = sys.argv[1:]
    core = rustdoc(checkout, "twinrand_core")
    always = program([core, rustdoc(checkout, "twinrand")])
    lines = list(always)
    for feature in FEATURES:
        with_feature = program([core, rustdoc(checkout, "twinrand", feature)])
        gate = f'#[cfg(feature = "{feature}")]'
        lines += [f"{gate} {line}" for line in with_feature if line not in always]
    OUTPUT.write_text(BANNER + "".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
