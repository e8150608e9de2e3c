"""The version and the layout of each format, as the source tree defines them."""

import functools
import hashlib
import json
import re
from dataclasses import dataclass

from harness import ROOT
from harness.wire import descriptors

from . import FOLDER

_FROZEN = FOLDER / "formats.json"
_PROTOS = [
    "agent-hub/store/saved.proto",
    "agent-source/kafka/state.proto",
    "agent-target/kafka/stored.proto",
]


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _describe(kind, name, found):
    """Adds the type and those within it, each with its members and the types that they have."""
    if kind.DESCRIPTOR.name == "EnumDescriptorProto":
        found[name] = sorted((value.number, value.name) for value in kind.value), []
        return
    members = [
        (
            field.number,
            field.name,
            field.type,
            field.type_name,
            field.label,
            field.HasField("oneof_index"),
        )
        for field in kind.field
    ]
    found[name] = sorted(members), [field.type_name[1:] for field in kind.field if field.type_name]
    for inner in [*kind.nested_type, *kind.enum_type]:
        _describe(inner, f"{name}.{inner.name}", found)


@functools.cache
def _types():
    found = {}
    for file in descriptors(*_PROTOS):
        for kind in [*file.message_type, *file.enum_type]:
            _describe(kind, f"{file.package}.{kind.name}", found)
    return found


def _messages(pattern):
    """The digests of the messages that match, and of all that they contain."""
    digests = {}
    names = [name for name in _types() if re.fullmatch(pattern, name)]
    for name in names:
        members, inner = _types()[name]
        digests[name] = _digest(repr(members))
        names += [each for each in dict.fromkeys(inner) if each not in names]
    return digests


def _statements(file, pattern):
    """The digests of the file's statements whose name matches, without comments and layout."""
    parts = re.split(r"(?m)^-- name: (\w+)$", (ROOT / file).read_text())[1:]
    digests = {
        f"{file} {name}": _digest(" ".join(re.sub(r"--.*", "", text).split()))
        for name, text in zip(parts[::2], parts[1::2], strict=True)
        if re.fullmatch(pattern, name)
    }
    assert digests, f"{file} has no statement {pattern}"
    return digests


@dataclass(frozen=True)
class Format:
    """Texts that code puts together, such as bookmarks, have no digest: the sets guard those."""

    name: str
    version_file: str
    version_after: str  # a regular expression
    messages: str = ""
    statements: tuple = ()  # of (file, regular expression)

    def version(self):
        (version,) = re.findall(
            rf"{self.version_after}(\d+)", (ROOT / self.version_file).read_text()
        )
        return version

    def layout(self):
        digests = _messages(self.messages)
        for file, pattern in self.statements:
            digests |= _statements(file, pattern)
        return digests

    def changes(self, frozen):
        """What differs from the frozen layout of the same version."""
        now = self.layout()
        then = frozen.get(self.name, {}).get(self.version(), now)
        return [
            f"{self.name}: {part}" for part in sorted(now | then) if now.get(part) != then.get(part)
        ]


def _part(role, engine, file, messages=""):
    folder = f"agent-{role}/{engine}"
    statements = [
        (f"{folder}/install.sql", "install.*|create_.*"),
        (f"common/{engine}/schema.sql", "create_parts"),
    ]
    return Format(
        f"{role} in {engine}",
        f"{folder}/{file}",
        f'Part .*= {{"{role}", ',
        messages,
        tuple(statements),
    )


_DEFINED = "#define FORMAT_VERSION "
_IN_HUB = r"saved\..*|wire\.(Chunk|ParkedRow)"

FORMATS = [
    Format("requests and replies", "common/wire.h", "#define WIRE_VERSION ", r"wire\..*"),
    Format("credentials", "common/credentials.c", _DEFINED),
    Format(
        "hub in sqlite",
        "agent-hub/store/sqlite/store.c",
        _DEFINED,
        _IN_HUB,
        (("agent-hub/store/sqlite/store.sql", "schema"),),
    ),
    Format(
        "hub in postgres",
        "agent-hub/store/postgres/store.c",
        'HUB_PART = {"hub", ',
        _IN_HUB,
        (("agent-hub/store/postgres/store.sql", "install"),),
    ),
    _part("source", "postgres", "install.c"),
    _part("source", "sqlserver", "install.c"),
    _part("target", "postgres", "destination.c", r"wire\.Table"),
    _part("target", "sqlserver", "destination.c", r"wire\.Table"),
    Format(
        "ledgers",
        "common/kafka/ledger/file.c",
        _DEFINED,
        statements=(("common/kafka/ledger/ledger.sql", "create"),),
    ),
    Format(
        "source in kafka", "agent-source/kafka/storage.h", "#define STATE_VERSION ", r"kafka\..*"
    ),
    Format(
        "target in kafka",
        "agent-target/kafka/state.c",
        '#define VERSION "',
        r"stored\..*|wire\.(Table|Position)",
    ),
    Format("claims", "common/kafka/claims.c", '#define VERSION "'),
]


def read_frozen():
    return json.loads(_FROZEN.read_text()) if _FROZEN.exists() else {}


def write_frozen(frozen):
    _FROZEN.write_text(json.dumps(frozen, indent=1, sort_keys=True) + "\n")
