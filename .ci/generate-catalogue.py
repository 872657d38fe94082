#!/usr/bin/env python3
"""Add projects to src/schema/catalogue/kinds.txt and types.txt from a folder of CRDs, or replace them there.

    .ci/generate-catalogue.py FOLDER

FOLDER holds OWNER/PROJECT/RELEASE/*.yaml, for the releases that docs/schemas.md lists. A project that it lacks stays as
it is. src/schema/catalogue/unpack.rs describes the output. It needs PyYAML.
"""

import hashlib
import json
import re
import sys
from base64 import b32encode
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

OUTPUT = Path(__file__).resolve().parent.parent / "src" / "schema" / "catalogue"
LOWER_BOUNDS = ["minimum", "minLength", "minItems", "minProperties"]
UPPER_BOUNDS = ["maximum", "maxLength", "maxItems", "maxProperties"]
EXCLUSIVE = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
# What holds for several releases only if all of them say the same.
EXACT = ["pattern", *EXCLUSIVE.values()]
# How server-side apply merges, in which the newest release is followed.
MERGING = ["list-type", "list-map-keys", "map-type"]
BASES = {"string": "string", "integer": "integer", "number": "number", "boolean": "boolean", "array": "list"}
# Fields whose list of values an installer is known to extend. The Flux operator adds its own kinds to these.
EXTENDED = {
    ("notification.toolkit.fluxcd.io", "Alert"): ["spec", "eventSources", "kind"],
    ("notification.toolkit.fluxcd.io", "Receiver"): ["spec", "resources", "kind"],
}
# Their CRDs are often installed without a schema. Then only the controller reads a resource, and it takes more.
OFTEN_SCHEMALESS = {"argoproj/argo-workflows", "tektoncd/pipeline", "VictoriaMetrics/operator"}


class Loader(yaml.CSafeLoader):
    """Reads a bare `=`, which some enums have, as the string that Kubernetes takes it for."""


Loader.add_constructor("tag:yaml.org,2002:value", lambda _, node: node.value)


@dataclass(frozen=True)
class Type:
    """The structural facts of one place in a schema."""

    base: str = "any"
    facts: Json = field(default_factory=dict)
    inner: "Type | None" = None
    fields: dict[str, "Type"] = field(default_factory=dict)
    required: frozenset[str] = frozenset()


def read_type(schema: Json) -> Type:
    """Keep the facts, and nothing that was written for a reader.

    >>> read_type({"type": "string", "description": "x", "enum": ["a"], "x-kubernetes-validations": []}).facts
    {'enum': ['a']}

    The server fills in a field that has a default, whether it is absent or null.

    >>> both = read_type({"type": "object", "required": ["a", "b"], "properties": {"a": {"default": 1}, "b": {}}})
    >>> sorted(both.required), both.fields["a"].facts
    (['b'], {'nullable': True})
    """
    facts = {key: schema[key] for key in ["enum", *LOWER_BOUNDS, *UPPER_BOUNDS, *EXACT] if key in schema}
    facts |= {key: schema[f"x-kubernetes-{key}"] for key in MERGING if f"x-kubernetes-{key}" in schema}
    if facts.get("list-type") == "atomic":
        del facts["list-type"]
    if schema.get("nullable") or "default" in schema:
        facts["nullable"] = True
    if schema.get("x-kubernetes-int-or-string"):
        return Type("int-or-string", facts)
    if schema.get("type") == "array":
        return Type("list", facts, read_items(schema))
    if schema.get("type") == "object":
        return read_object(schema, facts)
    return Type(BASES.get(schema.get("type", ""), "any"), facts)


def read_items(schema: Json) -> Type:
    """A list's key keeps its default, since an element is known by it."""
    written = schema.get("items", {})
    items = read_type(written)
    if schema.get("x-kubernetes-preserve-unknown-fields") and items.base == "object":
        items = replace(items, base="open")
    for key in schema.get("x-kubernetes-list-map-keys", []):
        default = written.get("properties", {}).get(key, {}).get("default")
        if default is not None:
            facts = {name: value for name, value in items.fields[key].facts.items() if name != "nullable"}
            items.fields[key] = replace(items.fields[key], facts=facts | {"default": default})
    return items


def read_object(schema: Json, facts: Json) -> Type:
    properties, values = schema.get("properties") or {}, schema.get("additionalProperties")
    if isinstance(values, dict) and not properties:
        return Type("map", facts, read_type(values))
    defaulted = {name for name, inner in properties.items() if "default" in inner}
    if defaulted:
        facts.pop("minProperties", None)
    if schema.get("x-kubernetes-embedded-resource"):
        facts["embedded-resource"] = True
    base = "open" if values or schema.get("x-kubernetes-preserve-unknown-fields") else "object"
    fields = {name: read_type(inner) for name, inner in properties.items()}
    return Type(base, facts, None, fields, frozenset(schema.get("required", [])) - defaulted)


def read_resource(schema: Json) -> Type:
    """Without the fields that every resource has."""
    whole, common = read_type(schema), {"apiVersion", "kind", "metadata", "status"}
    fields = {name: inner for name, inner in whole.fields.items() if name not in common}
    return replace(whole, fields=fields, required=whole.required - common)


def forget_values(root: Type, path: list[str]) -> None:
    for name in path:
        root = (root.inner or root).fields[name]
    root.facts.pop("enum", None)


def as_decoded(kind: Type) -> Type:
    """What a controller needs to read a value: known fields of the right types. A quantity may be any number.

    >>> limits = as_decoded(Type("object", fields={"cpu": Type("int-or-string")}, required=frozenset(["cpu"])))
    >>> limits.fields["cpu"].base, sorted(limits.required)
    ('any', [])
    """
    if kind.base == "int-or-string":
        return Type()
    fields = {name: as_decoded(inner) for name, inner in kind.fields.items()}
    return Type(kind.base, {"nullable": True}, as_decoded(kind.inner) if kind.inner else None, fields)


def widen(new: Type, old: Type) -> Type:
    """A type that takes whatever either release takes.

    >>> new = Type("object", fields={"a": Type("string"), "b": Type("string")}, required=frozenset("ab"))
    >>> old = Type("object", fields={"a": Type("integer"), "c": Type("string")}, required=frozenset("ac"))
    >>> both = widen(new, old)
    >>> {name: inner.base for name, inner in both.fields.items()}, sorted(both.required)
    ({'a': 'int-or-string', 'b': 'string', 'c': 'string'}, ['a'])
    >>> widen(new, Type("open")) == Type("open"), widen(new, Type("string")).base
    (True, 'any')
    """
    facts, bases = widen_facts(new.facts, old.facts), {new.base, old.base}
    if bases <= {"object", "open"}:
        fields = {}
        for name in sorted(new.fields | old.fields):
            if name in new.fields and name in old.fields:
                fields[name] = widen(new.fields[name], old.fields[name])
            elif (old if name in new.fields else new).base == "object":
                fields[name] = (old.fields | new.fields)[name]
        return Type("open" if "open" in bases else "object", facts, None, fields, new.required & old.required)
    if len(bases) == 1:
        return Type(new.base, facts, widen(new.inner, old.inner) if new.inner and old.inner else None)
    if bases == {"integer", "number"}:
        return Type("number", facts)
    if bases <= {"integer", "string", "int-or-string"}:
        return Type("int-or-string", facts)
    return Type()


def widen_facts(new: Json, old: Json) -> Json:
    """
    >>> widen_facts({"enum": ["b"], "maxLength": 9, "pattern": "x"}, {"enum": ["a"], "maxLength": 5, "minLength": 1})
    {'enum': ['b', 'a'], 'maxLength': 9}
    """
    facts = {key: new[key] for key in [*MERGING, "default", "embedded-resource"] if key in new}
    facts |= {key: new[key] for key in EXACT if key in new and new[key] == old.get(key)}
    if "enum" in new and "enum" in old:
        facts["enum"] = new["enum"] + [value for value in old["enum"] if value not in new["enum"]]
    for key in [*LOWER_BOUNDS, *UPPER_BOUNDS]:
        if key in new and key in old:
            facts[key] = min(new[key], old[key]) if key in LOWER_BOUNDS else max(new[key], old[key])
    if "nullable" in new or "nullable" in old:
        facts["nullable"] = True
    return facts


class Types:
    """Each distinct type is written once, under a name made from its content, so that updates make small diffs."""

    def __init__(self) -> None:
        self.lines: dict[str, str] = {}

    def name(self, kind: Type) -> str:
        members = [self.name(kind.inner)] if kind.inner else []
        for name, inner in sorted(kind.fields.items()):
            if re.search(r"[\s:!]", name):
                sys.exit(f"the field name {name!r} cannot be written")
            members.append(f"{name}{'!' if name in kind.required else ':'}{self.name(inner)}")
        if not members and not kind.facts:
            return kind.base
        line = " ".join([kind.base, *members])
        if kind.facts:
            line += "\t" + json.dumps(kind.facts, sort_keys=True, separators=(",", ":"))
        name = b32encode(hashlib.sha256(line.encode()).digest()).decode()[:7]
        if self.lines.setdefault(name, line) != line:
            sys.exit(f"two types are called {name}: make the names longer")
        return name

    def keep(self, name: str, earlier: dict[str, str]) -> None:
        """Takes over a type of the earlier catalogue, with those that it is made of."""
        if name in earlier and name not in self.lines:
            self.lines[name] = earlier[name]
            for member in earlier[name].split("\t")[0].split(" ")[1:]:
                self.keep(re.split("[:!]", member)[-1], earlier)


@dataclass
class Kind:
    project: str
    scope: str
    versions: dict[str, Type] = field(default_factory=dict)


def definitions(release: Path) -> Iterator[Json]:
    for path in sorted(release.glob("*.y*ml")):
        with path.open(encoding="utf-8") as file:
            for document in yaml.load_all(file, Loader):
                if isinstance(document, dict) and document.get("kind") == "CustomResourceDefinition":
                    yield document["spec"]


def newest_first(project: Path) -> list[Path]:
    def numbers(release: Path) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", release.name)]

    return sorted(project.iterdir(), key=numbers, reverse=True)


def read_project(project: Path, name: str, kinds: dict[tuple[str, str], Kind]) -> None:
    for release in newest_first(project):
        for spec in definitions(release):
            scope = spec["scope"].lower()
            kind = kinds.setdefault((spec["group"], spec["names"]["kind"]), Kind(name, scope))
            if kind.scope != scope:
                kind.scope = "either"
            for version in spec["versions"]:
                if version["served"]:
                    found = read_resource(version["schema"]["openAPIV3Schema"])
                    if name in OFTEN_SCHEMALESS:
                        found = as_decoded(found)
                    newer = kind.versions.get(version["name"])
                    kind.versions[version["name"]] = widen(newer, found) if newer else found


def keep_others(projects: set[str], types: Types) -> tuple[list[str], list[str]]:
    """The credits and the kinds that the catalogue has of all other projects."""
    earlier = dict(line.split(" ", 1) for line in (OUTPUT / "types.txt").read_text().splitlines())
    credits, kinds = [], []
    for line in (OUTPUT / "kinds.txt").read_text().splitlines()[1:]:
        words = line.split(" ")
        if words[0] == "#":
            if words[1] not in projects:
                credits.append(line)
        elif words[3] not in projects:
            kinds.append(line)
            for version in words[4:]:
                types.keep(version.split(":")[1], earlier)
    return credits, kinds


def main(folder: Path) -> None:
    kinds: dict[tuple[str, str], Kind] = {}
    projects, types = {path.relative_to(folder).as_posix(): path for path in sorted(folder.glob("*/*/"))}, Types()
    credits, lines = keep_others(set(projects), types)
    for name, project in projects.items():
        read_project(project, name, kinds)
        credits.append(" ".join(["#", name, *(release.name for release in newest_first(project))]))
    if not kinds:
        sys.exit(f"{folder} has no CRD in OWNER/PROJECT/RELEASE/*.yaml")
    for key, path in EXTENDED.items():
        for root in kinds[key].versions.values() if key in kinds else []:
            forget_values(root, path)
    for (group, name), kind in sorted(kinds.items()):
        if any(line.startswith(f"{group} {name} ") for line in lines):
            sys.exit(f"{kind.project} has {name} of {group}, which the catalogue has from another project")
        versions = [f"{version}:{types.name(root)}" for version, root in sorted(kind.versions.items())]
        if versions:
            lines.append(" ".join([group, name, kind.scope, kind.project, *versions]))
    credits.sort(key=lambda line: line.split(" ")[1].split("/"))
    header = "# Generated by .ci/generate-catalogue.py"
    (OUTPUT / "kinds.txt").write_text("\n".join([header, *credits, *sorted(lines)]) + "\n")
    (OUTPUT / "types.txt").write_text("".join(f"{name} {line}\n" for name, line in sorted(types.lines.items())))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
