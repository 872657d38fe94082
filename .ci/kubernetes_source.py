"""Reads the API's types and the feature gates from a checkout of kubernetes/kubernetes, for generate-schema.py.

It gives the types in the form that a server's OpenAPI has them. Of the checkout it reads only `FEATURES`, and
`api`, `apimachinery`, `apiextensions-apiserver` and `kube-aggregator` under `staging/src/k8s.io`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FEATURES = "pkg/features/kube_features.go"
API_PACKAGES = [
    "k8s.io/api/*/v*",
    "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1",
    "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1",
]
GO_TYPES: dict[str, Json] = {
    "string": {"type": "string"},
    "bool": {"type": "boolean"},
    "int32": {"type": "integer", "format": "int32"},
    "int64": {"type": "integer"},
    "float64": {"type": "number"},
    "[]byte": {"type": "string", "format": "byte"},
}
# The comments above a type may be two blocks, with an empty line between them.
TYPE = re.compile(r"^((?://.*\n|\n)*)type (\w+) (?:struct \{\n((?:.*\n)*?)\}|(?:= )?(\S+))", re.MULTILINE)
FIELD = re.compile(r"^((?:\t//.*\n)*)\t(?:\w+ +)?(\S+) +`(.*)`", re.MULTILINE)
CONSTANT = re.compile(r'^((?:\t?//.*\n)*)(?:\t|const )\w+ +(\w+) += "(.*?)"', re.MULTILINE)


def markers(comment: str, name: str) -> list[str]:
    r"""
    >>> markers("// Its +listType=set is not meant.\n// +listType=map\n// +listTypes=x\n// +enum\n", "listType")
    ['map']
    """
    return re.findall(rf"^\s*// \+{re.escape(name)}(?:=(\S+).*)?$", comment, re.MULTILINE)


def gate_in(comment: str) -> str:
    """Of several gates, the first is the feature's own."""
    return next(iter(markers(comment, "featureGate")), "").split(",")[0]


def model_name(package: str, name: str) -> str:
    """
    >>> model_name("k8s.io/api/core/v1", "Pod")
    'io.k8s.api.core.v1.Pod'
    """
    return ".".join(["io.k8s", *package.split("/")[1:], name])


@dataclass
class Declaration:
    comment: str
    body: str
    # Of a type that is no struct.
    underlying: str
    imports: dict[str, str]


@dataclass
class Kind:
    api_version: str
    name: str
    model: str
    is_namespaced: bool
    has_client: bool
    # The first release that does not serve it, if one is planned.
    removed_in: int | None


class Package:
    def __init__(self, folder: Path) -> None:
        self.types: dict[str, Declaration] = {}
        self.text = ""
        for path in sorted(folder.glob("*.go")):
            if path.name.endswith(("_test.go", ".pb.go", "_generated.go")):
                continue
            text = path.read_text()
            self.text += text
            lines = re.findall(r'^(?:\t|import )(?:(\w+) )?"(k8s\.io/.*)"', text, re.MULTILINE)
            imports = {alias or target.rsplit("/", 1)[1]: target for alias, target in lines}
            for comment, name, body, underlying in TYPE.findall(text):
                self.types[name] = Declaration(comment, body, underlying, imports)
        self.constants: list[tuple[str, str, str]] = CONSTANT.findall(self.text)


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.staging = folder / "staging" / "src"
        self.packages: dict[str, Package] = {}
        self.schemas: dict[str, Json] = {}

    def package(self, path: str) -> Package:
        if path not in self.packages:
            self.packages[path] = Package(self.staging / path)
        return self.packages[path]

    def kinds(self) -> Iterator[Kind]:
        """Every type that has the metadata of an object, whether or not a server takes it."""
        for folder in sorted(folder for pattern in API_PACKAGES for folder in self.staging.glob(pattern)):
            path = folder.relative_to(self.staging).as_posix()
            package = self.package(path)
            group = re.findall(r'GroupName = "(.*)"', package.text)[0]
            for name, declared in package.types.items():
                if "metav1.TypeMeta" not in declared.body or "metav1.ObjectMeta" not in declared.body:
                    continue
                self.struct(path, name)
                self.schemas[model_name(path, name)]["x-kubernetes-group-version-kind"] = []
                removal = re.search(rf"\*{name}\) APILifecycleRemoved.*\n\treturn 1, (\d+)", package.text)
                yield Kind(
                    f"{group}/{folder.name}".lstrip("/"),
                    name,
                    model_name(path, name),
                    not markers(declared.comment, "genclient:nonNamespaced"),
                    bool(markers(declared.comment, "genclient")) and not markers(declared.comment, "genclient:noVerbs"),
                    int(removal[1]) if removal else None,
                )

    def struct(self, path: str, name: str) -> Json:
        model, package = model_name(path, name), self.package(path)
        if model in self.schemas:
            return self.schemas[model]
        schema = self.schemas[model] = {}
        # Such a type is written as something else, as a Quantity is.
        if re.search(rf"[( *]{name}\) MarshalJSON", package.text):
            return schema
        declared = package.types[name]
        if "." in declared.underlying:
            schema |= self.struct(*self.locate(path, declared, declared.underlying))
        if not FIELD.search(declared.body):
            return schema
        schema["properties"] = {}
        if markers(declared.comment, "structType") == ["atomic"]:
            schema["x-kubernetes-map-type"] = "atomic"
        for comment, go_type, tag_text in FIELD.findall(declared.body):
            tags = dict(re.findall(r'(\w+):"(.*?)"', tag_text))
            key, _, options = tags.get("json", "-").partition(",")
            if not key:
                schema["properties"] |= self.struct(*self.locate(path, declared, go_type)).get("properties", {})
            elif key != "-":
                field = self.type_of(path, declared, go_type) | merging(comment, tags)
                field["gate"] = gate_in(comment)
                if not go_type.startswith("*"):
                    field["omitsZero"] = "$ref" in field or "omitempty" in options
                schema["properties"][key] = field
        return schema

    def locate(self, path: str, user: Declaration, go_type: str) -> tuple[str, str]:
        alias, _, name = go_type.rpartition(".")
        return user.imports[alias] if alias else path, name

    def type_of(self, path: str, user: Declaration, go_type: str) -> Json:
        go_type = go_type.lstrip("*")
        if go_type in GO_TYPES:
            return dict(GO_TYPES[go_type])
        if go_type.startswith("[]"):
            return {"type": "array", "items": self.type_of(path, user, go_type[2:])}
        if go_type.startswith("map["):
            return {"type": "object", "additionalProperties": self.type_of(path, user, go_type.split("]", 1)[1])}
        path, name = self.locate(path, user, go_type)
        package = self.package(path)
        declared = package.types[name]
        if not declared.underlying or declared.underlying.startswith("struct"):
            self.struct(path, name)
            return {"$ref": f"#/{model_name(path, name)}"}
        field = self.type_of(path, declared, declared.underlying)
        if markers(declared.comment, "enum"):
            gates = {value: gate_in(comment) for comment, owner, value in package.constants if owner == name}
            field |= {"enum": sorted(gates), "valueGates": gates}
        return field

    def gates(self) -> dict[str, list[tuple[int, bool]]]:
        return read_gates((self.folder / FEATURES).read_text())


def merging(comment: str, tags: dict[str, str]) -> Json:
    facts = {
        "patch-strategy": tags.get("patchStrategy"),
        "patch-merge-key": tags.get("patchMergeKey"),
        "list-type": next(iter(markers(comment, "listType")), None),
        "list-map-keys": markers(comment, "listMapKey"),
        "map-type": next(iter(markers(comment, "mapType") + markers(comment, "structType")), None),
    }
    return {f"x-kubernetes-{name}": value for name, value in facts.items() if value}


def read_gates(text: str) -> dict[str, list[tuple[int, bool]]]:
    r"""For each gate, the releases that changed it, and whether it was then on.

    A step that needs a higher minimum compatibility version than a server starts with is no default.

    >>> step = '\t\t{Version: version.MustParse("1.%d"), Default: %s},\n'
    >>> steps = step % (33, "false") + step % (35, "true") + step % (36, "false, MinCompatibilityVersion: x")
    >>> read_gates("\tother.Fast: {\n" + steps + "\t},\n")
    {'Fast': [(33, False), (35, True)]}
    """
    gates = {}
    for name, body in re.findall(r"^\t(?:\w+\.)?(\w+): \{\n((?:\t\t.*\n)+)", text, re.MULTILINE):
        steps = re.findall(r'\{Version: version.MustParse\("1\.(\d+)"\), Default: (true|false)(.*)', body)
        if steps:
            gates[name] = [(int(minor), on == "true") for minor, on, rest in steps if "MinCompatibility" not in rest]
    return gates
