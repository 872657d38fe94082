#!/usr/bin/env python3
"""Regenerate src/schema/kinds.txt and types.txt from a running API server.

    .ci/with-cluster .ci/generate-schema.py

It needs kubectl and kubectl-convert of the server's version. src/schema/builtin.rs describes the output.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OUTPUT = Path(__file__).resolve().parent.parent / "src" / "schema"
SCALARS = {"Quantity": "quantity", "IntOrString": "int-or-string", "Time": "string", "MicroTime": "string"}
ZEROS: Json = {"string": "", "integer": 0, "number": 0, "boolean": False}


def kubectl(*arguments: str) -> Any:
    return json.loads(subprocess.run(["kubectl", *arguments], check=True, capture_output=True).stdout)


def reference(field: Json) -> str | None:
    target: str | None = field.get("allOf", [field])[0].get("$ref")
    return target.rsplit("/", 1)[1] if target else None


def short(name: str) -> str:
    return name.rsplit(".", 1)[1]


class Api:
    def __init__(self) -> None:
        self.schemas: dict[str, Json] = {}
        self.kinds: list[tuple[str, Json, str]] = []
        for path in sorted(kubectl("get", "--raw", "/openapi/v3")["paths"]):
            if path == "api/v1" or path.count("/") == 2 and path.startswith("apis/"):
                self.read(path)
        self.used: set[str] = set()
        for _, _, name in self.kinds:
            self.use(name)
        counts = Counter(map(short, self.used))
        self.names = {n: short(n) if counts[short(n)] == 1 else ".".join(n.split(".")[-3:]) for n in self.used}
        self.probed: set[tuple[str, str]] = set()
        self.kept_zeros: set[tuple[str, str]] = set()

    def read(self, path: str) -> None:
        schemas = kubectl("get", "--raw", f"/openapi/v3/{path}")["components"]["schemas"]
        self.schemas |= schemas
        api_version = path.split("/", 1)[1]
        group, _, version = api_version.rpartition("/")
        for resource in kubectl("get", "--raw", f"/{path}")["resources"]:
            if "/" not in resource["name"]:
                wanted = {"group": group, "version": version, "kind": resource["kind"]}
                name = next(n for n, s in schemas.items() if wanted in s.get("x-kubernetes-group-version-kind", []))
                self.kinds.append((api_version, resource, name))

    def struct(self, field: Json) -> str | None:
        name = reference(field)
        return name if name and "properties" in self.schemas[name] else None

    def fields(self, name: str) -> dict[str, Json]:
        """A resource's status is left out: no apply writes it."""
        schema = self.schemas[name]
        is_resource = "x-kubernetes-group-version-kind" in schema
        return {k: {} if is_resource and k == "status" else f for k, f in schema["properties"].items()}

    def use(self, name: str) -> None:
        if name not in self.used:
            self.used.add(name)
            for field in self.fields(name).values():
                if inner := self.struct(field.get("items") or field.get("additionalProperties") or field):
                    self.use(inner)

    def sample(self, name: str, zeros: bool, above: tuple[str, ...] = ()) -> Json:
        """An object with every struct present, and with every scalar either zero or absent."""
        value: Json = {}
        for key, field in self.fields(name).items():
            inner = self.struct(field.get("items", field))
            if inner and inner not in above:
                child = self.sample(inner, zeros, (*above, name))
                value[key] = [child] if "items" in field else child
            elif zeros and field.get("type") in ZEROS:
                value[key] = ZEROS[field["type"]]
        return value

    def probe(self) -> None:
        """OpenAPI does not say whether a zero differs from absence, so ask Kubernetes' own types."""
        for api_version, resource, name in self.kinds:
            results = []
            for zeros in (True, False):
                sample = self.sample(name, zeros) | {"apiVersion": api_version, "kind": resource["kind"]}
                command = ["kubectl-convert", "--local", "-f", "-", "-o", "json", "--output-version", api_version]
                done = subprocess.run(command, input=json.dumps(sample).encode(), capture_output=True, check=False)
                if done.returncode == 0:
                    results.append(json.loads(done.stdout)["items"][0])
            if len(results) == 2:
                self.compare(name, results[0], results[1])

    def compare(self, name: str, zeroed: Json, bare: Json) -> None:
        for key, field in self.fields(name).items():
            if inner := self.struct(field.get("items", field)):
                if key in zeroed and key in bare:
                    pair = [side[key][0] if "items" in field else side[key] for side in (zeroed, bare)]
                    self.compare(inner, pair[0], pair[1])
            elif field.get("type") in ZEROS:
                self.probed.add((name, key))
                if zeroed.get(key) == ZEROS[field["type"]] != bare.get(key):
                    self.kept_zeros.add((name, key))

    def type_of(self, field: Json) -> str:
        if name := reference(field):
            return self.names.get(name) or SCALARS.get(short(name), "any")
        if "items" in field:
            return "[]" + self.type_of(field["items"])
        if "additionalProperties" in field:
            return "{}" + self.type_of(field["additionalProperties"])
        by_format = {"byte": "bytes", "int32": "int32"}.get(field.get("format", ""))
        return by_format or str(field.get("type", "any")).replace("object", "any")

    def omits_zero(self, name: str, key: str, field: Json) -> bool:
        if self.struct(field):
            return field.get("default") == {}
        # A CRD cannot be probed with that keyword, since the server refuses its zero.
        if key in self.schemas[name].get("required", []) or key == "x-kubernetes-preserve-unknown-fields":
            return False
        if (name, key) in self.probed:
            return (name, key) not in self.kept_zeros
        return field.get("type") in ("string", "boolean")

    def describe(self, name: str, key: str, field: Json) -> str:
        words = [key, self.type_of(field)]
        words += filter(None, field.get("x-kubernetes-patch-strategy", "").split(","))
        if merge_key := field.get("x-kubernetes-patch-merge-key"):
            words.append(f"mergeKey={merge_key}")
        list_type = field.get("x-kubernetes-list-type")
        if list_type == "map":
            words.append("keys=" + ",".join(field["x-kubernetes-list-map-keys"]))
        elif list_type == "set" or list_type is None and "merge" in words[2:]:
            words.append(f"keys={merge_key}" if merge_key else "set")
        inner = self.schemas.get(self.struct(field) or "", {})
        if field.get("x-kubernetes-map-type", inner.get("x-kubernetes-map-type")) == "atomic":
            words.append("atomic")
        if self.omits_zero(name, key, field):
            words.append("omitsZero")
        if values := field.get("enum") or field.get("items", {}).get("enum"):
            words.append("enum=" + ",".join(values).replace(" ", "+"))
        if isinstance(field.get("default"), str) and field["default"]:
            words.append(f"default={field['default']}")
        return " ".join(words)


def main() -> None:
    api = Api()
    api.probe()
    version = kubectl("get", "--raw", "/version")
    header = f"# Kubernetes {version['major']}.{version['minor']}, generated by .ci/generate-schema.py\n"
    kinds = [
        f"{api_version} {resource['kind']} {'namespaced' if resource['namespaced'] else 'cluster'} {api.names[name]}\n"
        for api_version, resource, name in api.kinds
    ]
    types = [
        "|".join([api.names[name], *(api.describe(name, k, f) for k, f in sorted(api.fields(name).items()))]) + "\n"
        for name in api.used
    ]
    (OUTPUT / "kinds.txt").write_text(header + "".join(sorted(kinds)))
    (OUTPUT / "types.txt").write_text(header + "".join(sorted(types)))


if __name__ == "__main__":
    main()
