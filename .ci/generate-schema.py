#!/usr/bin/env python3
"""Add a release of Kubernetes to src/schema/kinds.txt, types.txt and gates.txt, or read one again.

    .ci/generate-schema.py 1.38 CHECKOUT
    .ci/with-cluster .ci/generate-schema.py 1.34 CHECKOUT --server

CHECKOUT is kubernetes/kubernetes at that release. With --server, the running API server is asked for all that it can
tell, which needs kubectl and kubectl-convert of its version. src/schema/builtin.rs describes the output.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kubernetes_source import Checkout
from schema_files import Field, Gate, History, Kind, Schema, Struct

Json = dict[str, Any]

SOURCE = Path(__file__).resolve().parent.parent / "src"
SCALARS = {"Quantity": "quantity", "IntOrString": "int-or-string", "Time": "string", "MicroTime": "string"}
ZEROS: Json = {"string": "", "integer": 0, "number": 0, "boolean": False}
# The gates of fields and values that have no `+featureGate` in the source, or a wrong one.
UNMARKED = {
    # A server keeps these two while their gate is off.
    "DeviceSubRequest.tolerations": "",
    "ExactDeviceRequest.tolerations": "",
    "EndpointHints.forNodes": "PreferSameTrafficDistribution",
    "JobSpec.managedBy": "JobManagedBy",
    "Lifecycle.stopSignal": "ContainerStopSignals",
    "PodSpec.hostUsers": "UserNamespacesSupport",
    "SecurityContext.procMount": "ProcMountType",
    "Toleration.operator=Gt": "TaintTolerationComparisonOperators",
    "Toleration.operator=Lt": "TaintTolerationComparisonOperators",
    "TypedObjectReference.namespace": "CrossNamespaceVolumeDataSource",
    "VolumeProjection.podCertificate": "PodCertificateRequest",
}


def kubectl(*arguments: str) -> Any:
    return json.loads(subprocess.run(["kubectl", *arguments], check=True, capture_output=True).stdout)


def reference(field: Json) -> str | None:
    target: str | None = field.get("allOf", [field])[0].get("$ref")
    return target.rsplit("/", 1)[1] if target else None


def short(name: str) -> str:
    return name.rsplit(".", 1)[1]


def is_stable(api_version: str) -> bool:
    return "alpha" not in api_version and "beta" not in api_version


@dataclass
class Served:
    api_version: str
    name: str
    is_namespaced: bool
    model: str


class Api:
    """The stable kinds of one release, and the structs that they use."""

    def __init__(self) -> None:
        self.schemas: dict[str, Json] = {}
        self.kinds: list[Served] = []
        self.used: set[str] = set()
        # The name that patchlint has for each struct.
        self.names: dict[str, str] = {}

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
        is_plain = self.struct(field) is not None or field.get("type") in ZEROS
        return is_plain and bool(field.get("omitsZero"))

    def describe(self, name: str, key: str, field: Json) -> str:
        words = [self.type_of(field)]
        words += filter(None, field.get("x-kubernetes-patch-strategy", "").split(","))
        if merge_key := field.get("x-kubernetes-patch-merge-key"):
            words.append(f"mergeKey={merge_key}")
        list_type = field.get("x-kubernetes-list-type")
        if list_type == "map":
            words.append("keys=" + ",".join(field["x-kubernetes-list-map-keys"]))
        elif list_type == "set" or list_type is None and "merge" in words[1:]:
            words.append(f"keys={merge_key}" if merge_key else "set")
        inner = self.schemas.get(self.struct(field) or "", {})
        if field.get("x-kubernetes-map-type", inner.get("x-kubernetes-map-type")) == "atomic":
            words.append("atomic")
        if self.omits_zero(name, key, field):
            words.append("omitsZero")
        if isinstance(field.get("default"), str) and field["default"]:
            words.append(f"default={field['default']}")
        return " ".join(words)


class SourceApi(Api):
    def __init__(self, checkout: Checkout, known: Schema) -> None:
        super().__init__()
        self.schemas = checkout.schemas
        # All kinds are known before any is followed, since a StatefulSet holds a PersistentVolumeClaim.
        for kind in list(checkout.kinds()):
            # A Binding has no client of its own.
            if is_stable(kind.api_version) and (kind.has_client or (kind.api_version, kind.name) in known.kinds):
                self.kinds.append(Served(kind.api_version, kind.name, kind.is_namespaced, kind.model))
                self.use(kind.model)


class ServerApi(Api):
    def __init__(self) -> None:
        super().__init__()
        for path in sorted(kubectl("get", "--raw", "/openapi/v3")["paths"]):
            if path == "api/v1" or path.count("/") == 2 and path.startswith("apis/") and is_stable(path):
                self.read(path)
        self.probed: set[tuple[str, str]] = set()
        self.kept_zeros: set[tuple[str, str]] = set()
        self.probe()

    def read(self, path: str) -> None:
        schemas = kubectl("get", "--raw", f"/openapi/v3/{path}")["components"]["schemas"]
        self.schemas |= schemas
        api_version = path.split("/", 1)[1]
        group, _, version = api_version.rpartition("/")
        for resource in kubectl("get", "--raw", f"/{path}")["resources"]:
            if "/" not in resource["name"]:
                wanted = {"group": group, "version": version, "kind": resource["kind"]}
                name = next(n for n, s in schemas.items() if wanted in s.get("x-kubernetes-group-version-kind", []))
                self.kinds.append(Served(api_version, resource["kind"], resource["namespaced"], name))
                self.use(name)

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
        for kind in self.kinds:
            results = []
            for zeros in (True, False):
                sample = self.sample(kind.model, zeros) | {"apiVersion": kind.api_version, "kind": kind.name}
                command = ["kubectl-convert", "--local", "-f", "-", "-ojson", "--output-version", kind.api_version]
                done = subprocess.run(command, input=json.dumps(sample).encode(), capture_output=True, check=False)
                if done.returncode == 0:
                    results.append(json.loads(done.stdout)["items"][0])
            if len(results) == 2:
                self.compare(kind.model, results[0], results[1])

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

    def omits_zero(self, name: str, key: str, field: Json) -> bool:
        if self.struct(field):
            return field.get("default") == {}
        # A CRD cannot be probed with that keyword, since the server refuses its zero.
        if key in self.schemas[name].get("required", []) or key == "x-kubernetes-preserve-unknown-fields":
            return False
        if (name, key) in self.probed:
            return (name, key) not in self.kept_zeros
        return field.get("type") in ("string", "boolean")


def name_structs(api: Api, schema: Schema) -> None:
    """A struct keeps its name, since the rules in src/validate know it by that."""
    known = {(struct.package, struct.name.rsplit(".")[-1]): struct.name for struct in schema.structs.values()}
    keys = {model: (".".join(model.split(".")[-3:-1]), short(model)) for model in api.used}
    counts = Counter(name for _, name in {*known, *keys.values()})
    for model, (package, name) in keys.items():
        api.names[model] = known.get((package, name)) or (name if counts[name] == 1 else f"{package}.{name}")
        schema.structs.setdefault(api.names[model], Struct(api.names[model], package))


def add_kinds(api: Api, checkout: Checkout, schema: Schema, release: int) -> None:
    for served in api.kinds:
        scope = "namespaced" if served.is_namespaced else "cluster"
        kind = schema.kinds.setdefault((served.api_version, served.name), Kind(scope, api.names[served.model]))
        kind.history.releases.add(release)
    for found in checkout.kinds():
        if not is_stable(found.api_version) and found.has_client and release < (found.removed_in or release + 1):
            kind = Kind("namespaced" if found.is_namespaced else "cluster", "-")
            schema.kinds.setdefault((found.api_version, found.name), kind).history.releases.add(release)


def add_fields(api: Api, checkout: Checkout, schema: Schema, release: int) -> None:
    """A field has one description. The latest server's is the best, since source does not tell defaults."""
    is_best = release == max(schema.servers, default=None)
    for model in sorted(api.used):
        struct = schema.structs[api.names[model]]
        for key, found in api.fields(model).items():
            description, is_new = api.describe(model, key, found), key not in struct.fields
            field = struct.fields.setdefault(key, Field(description))
            if is_best:
                field.description = description
            if description.split()[0] != field.description.split()[0]:
                sys.exit(f"{struct.name}.{key} is `{description}` in 1.{release}, and `{field.description}` elsewhere")
            written = checkout.schemas[model]["properties"][key]
            field.history.releases.add(release)
            field.history.gate = UNMARKED.get(f"{struct.name}.{key}", written["gate"] or field.history.gate)
            if is_new or field.values:
                # A release that lists no values still checks them.
                for value in found.get("items", found).get("enum") or list(field.values):
                    history = field.values.setdefault(value, History())
                    history.releases.add(release)
                    gate = written.get("items", written).get("valueGates", {}).get(value)
                    history.gate = UNMARKED.get(f"{struct.name}.{key}={value}", gate or history.gate)


def add_server_gates(schema: Schema, release: int) -> None:
    metrics = subprocess.run(["kubectl", "get", "--raw", "/metrics"], check=True, capture_output=True, text=True).stdout
    for name, state in re.findall(r'^kubernetes_feature_enabled\{name="(\w+)".* ([01])$', metrics, re.MULTILINE):
        gate = schema.gates.setdefault(name, Gate(release))
        gate.since = min(gate.since, release)
        if state == "1":
            gate.on_since = min(gate.on_since or release, release)


def add_source_gates(checkout: Checkout, schema: Schema) -> None:
    """The source has the whole history of each gate that it has not yet removed."""
    for name, steps in checkout.gates().items():
        gate = schema.gates[name] = Gate(steps[0][0])
        for release, is_on in steps:
            gate.on_since = (gate.on_since or release) if is_on else None


def keep_used_gates(schema: Schema) -> None:
    marked = {history.gate for history in schema.histories()} - {""}
    rules = "".join(path.read_text() for path in sorted((SOURCE / "validate").glob("*.*")))
    used = marked | set(re.findall(r"\w+", rules))
    schema.gates = {name: gate for name, gate in schema.gates.items() if name in used}
    for history in schema.histories():
        if history.gate and history.gate not in schema.gates:
            print(f"{history.gate} is no known gate, so what it marks is taken to be on", file=sys.stderr)
            history.gate = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=lambda text: int(text.removeprefix("1.")))
    parser.add_argument("checkout", type=lambda text: Checkout(Path(text)))
    parser.add_argument("--server", action="store_true")
    arguments = parser.parse_args()
    release, checkout = arguments.release, arguments.checkout

    schema = Schema.read(SOURCE / "schema")
    api: Api
    if arguments.server:
        if kubectl("get", "--raw", "/version")["minor"] != str(release):
            sys.exit(f"the server is not of 1.{release}")
        api = ServerApi()
        schema.servers.add(release)
        add_server_gates(schema, release)
    else:
        api = SourceApi(checkout, schema)
        schema.servers.discard(release)
        add_source_gates(checkout, schema)
    if not api.kinds:
        sys.exit(f"{checkout.staging} has no API")
    schema.start_release(release)
    name_structs(api, schema)
    add_kinds(api, checkout, schema, release)
    add_fields(api, checkout, schema, release)
    keep_used_gates(schema)
    schema.write(SOURCE / "schema")


if __name__ == "__main__":
    main()
