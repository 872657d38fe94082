"""Reads and writes the schema of all known releases of Kubernetes. src/schema/builtin.rs describes the files."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class History:
    """The releases that have a kind, field or value, by their minor number, and its feature gate."""

    releases: set[int] = field(default_factory=set)
    gate: str = ""

    def words(self, whole: set[int]) -> list[str]:
        """`whole` are the releases that have what it is part of. An end that both share is left open.

        >>> History({35, 36}, "Fast").words({34, 35, 36}), History({34}).words({34, 35}), History({3}).words({3})
        (['since=35', 'gate=Fast'], ['until=34'], [])
        """
        first, last = min(self.releases), max(self.releases)
        if len(self.releases) != last - first + 1:
            sys.exit(f"something is in the releases {sorted(self.releases)}, but not in all between them")
        words = [f"since={first}"] if first > min(whole) else []
        if last < max(whole):
            words.append(f"until={last}")
        if self.gate:
            words.append(f"gate={self.gate}")
        return words


def take_history(words: list[str], whole: set[int]) -> tuple[list[str], History]:
    """
    >>> take_history(["string", "since=35", "gate=Fast"], {34, 35, 36})
    (['string'], History(releases={35, 36}, gate='Fast'))
    """
    own = [word for word in words if word.startswith(("since=", "until=", "gate="))]
    facts = dict(word.split("=") for word in own)
    releases = range(int(facts.get("since", min(whole))), int(facts.get("until", max(whole))) + 1)
    return [word for word in words if word not in own], History(set(releases), facts.get("gate", ""))


@dataclass
class Field:
    description: str
    history: History = field(default_factory=History)
    values: dict[str, History] = field(default_factory=dict)

    @classmethod
    def read(cls, words: list[str], whole: set[int]) -> "Field":
        words, history = take_history(words, whole)
        values = {}
        if words[-1].startswith("enum="):
            for text in words.pop().removeprefix("enum=").split(","):
                value, *facts = text.split(";")
                values[value.replace("~", " ")] = take_history(facts, history.releases)[1]
        return cls(" ".join(words), history, values)

    def words(self, whole: set[int]) -> list[str]:
        values = [
            ";".join([value.replace(" ", "~"), *history.words(self.history.releases)])
            for value, history in sorted(self.values.items())
            if history.releases
        ]
        return [self.description, *self.history.words(whole), *(["enum=" + ",".join(values)] if values else [])]


@dataclass
class Struct:
    name: str
    package: str
    fields: dict[str, Field] = field(default_factory=dict)


@dataclass
class Kind:
    scope: str
    root: str
    history: History = field(default_factory=History)


@dataclass
class Gate:
    since: int
    on_since: int | None = None


@dataclass
class Schema:
    releases: set[int] = field(default_factory=set)
    # The releases that were read from a server, and not from source alone.
    servers: set[int] = field(default_factory=set)
    kinds: dict[tuple[str, str], Kind] = field(default_factory=dict)
    structs: dict[str, Struct] = field(default_factory=dict)
    gates: dict[str, Gate] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Schema":
        schema = cls()
        if not (folder / "kinds.txt").exists():
            return schema
        header, *kinds = (folder / "kinds.txt").read_text().splitlines()
        oldest, newest, *servers = map(int, re.findall(r"1\.(\d+)", header))
        schema.releases, schema.servers = set(range(oldest, newest + 1)), set(servers)
        for line in kinds:
            (api_version, name, scope, root), history = take_history(line.split(" "), schema.releases)
            schema.kinds[api_version, name] = Kind(scope, root, history)
        for line in (folder / "types.txt").read_text().splitlines()[1:]:
            head, *fields = [part.split(" ") for part in line.split("|")]
            (name, package), history = take_history(head, schema.releases)
            read = {key: Field.read(words, history.releases) for key, *words in fields if key}
            schema.structs[name] = Struct(name, package, read)
        for line in (folder / "gates.txt").read_text().splitlines()[1:]:
            name, since, on_since = line.split(" ")
            schema.gates[name] = Gate(int(since), None if on_since == "-" else int(on_since))
        return schema

    def histories(self) -> Iterator[History]:
        yield from (kind.history for kind in self.kinds.values())
        for struct in self.structs.values():
            for member in struct.fields.values():
                yield member.history
                yield from member.values.values()

    def start_release(self, release: int) -> None:
        """Forgets what that release was known to have."""
        self.releases.add(release)
        if len(self.releases) != max(self.releases) - min(self.releases) + 1:
            sys.exit(f"1.{release} is not next to a known release")
        for history in self.histories():
            history.releases.discard(release)

    def struct_line(self, struct: Struct) -> str:
        fields = {key: member for key, member in sorted(struct.fields.items()) if member.history.releases}
        releases = {release for member in fields.values() for release in member.history.releases} or self.releases
        head = " ".join([struct.name, struct.package, *History(releases).words(self.releases)])
        return head + "|" + "|".join(" ".join([key, *member.words(releases)]) for key, member in fields.items())

    def write(self, folder: Path) -> None:
        servers = " ".join(f"1.{release}" for release in sorted(self.servers))
        header = f"# Kubernetes 1.{min(self.releases)} to 1.{max(self.releases)}, by .ci/generate-schema.py."
        files = {
            "kinds.txt": [
                " ".join([*key, kind.scope, kind.root, *kind.history.words(self.releases)])
                for key, kind in self.kinds.items()
                if kind.history.releases
            ],
            "types.txt": [self.struct_line(struct) for struct in self.structs.values()],
            "gates.txt": [f"{name} {gate.since} {gate.on_since or '-'}" for name, gate in self.gates.items()],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join([f"{header} From servers: {servers}", *sorted(lines)]) + "\n")
