"""`assets.extra/zoo.json`: everything that is known about a published version."""

import hashlib
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import orjson

from zoo import wire
from zoo.errors import ZooError

FORMAT = 4
PATH = "assets.extra/zoo.json"


class KindRecord(TypedDict):
    """All that serving an endpoint needs to know of its kind, where the plugin is missing."""

    noun: str
    signature: dict[str, tuple[tuple[int | None, ...], str]]
    """The shape of one row, and the type, of each tensor that the SavedModel takes."""
    tensors: dict[str, tuple[tuple[int | None, ...], str]]
    """The same for the network."""
    takes_files: bool
    suffixes: list[str]
    bodies: dict[str, Any]
    """A request's JSON Schema for each media type."""
    widget: dict[str, Any]


class TaskRecord(TypedDict):
    noun: str
    labels: list[str]
    tensor: str
    schema: dict[str, Any]
    """That of one prediction."""
    display: dict[str, Any]


class CascadeRecord(TypedDict):
    encoder_twin: str
    twin: str
    threshold: float
    """The confidence above which these two answer in place of the endpoint's own twins."""


class EndpointRecord(TypedDict):
    input: dict[str, Any]
    """The kind's name, under `kind`, and its fields. An asset is `{"asset": path}`."""
    output: dict[str, Any]
    """The same for the task."""
    takes: KindRecord
    gives: TaskRecord
    twin: str | None
    no_twin: str | None
    """Why there is none."""
    encoder_twin: NotRequired[str]
    """The twin that runs first, and gives `twin` its features. Endpoints may share one."""
    cascade: NotRequired[CascadeRecord]


class Baseline(TypedDict, total=False):
    guess: Any
    """The best constant answer."""
    metrics: dict[str, float]
    ahead: bool
    beaten: bool
    """Whether the version is ahead by more than chance explains."""


@dataclass(frozen=True)
class Manifest:
    created: str
    recipe: dict[str, Any] = field(default_factory=dict)
    """Its name, summary, package and the package's version. Empty for an imported model."""
    options: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    parent: str | None = None
    """The version that its training started from."""
    data: dict[str, Any] = field(default_factory=dict)
    """The size and fingerprint of each split, the examples' kind, and the columns used."""
    endpoints: dict[str, EndpointRecord] = field(default_factory=dict)
    """The first is the default."""
    metrics: dict[str, float] = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    """The validation logs of the last stage's best epoch."""
    baseline: Baseline = field(default_factory=lambda: Baseline())
    facts: dict[str, Any] = field(default_factory=dict)
    """What the recipe wants shown, such as a linear model's coefficients."""
    libraries: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of every other file of the version."""
    format: int = FORMAT

    @property
    def chosen(self) -> dict[str, Any]:
        """The options that have a value."""
        return {name: value for name, value in self.options.items() if value not in (None, [])}

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        """The folder's manifest, or an empty one for a SavedModel that came without."""
        path = folder / PATH
        if not path.exists():
            return cls(created="")
        try:
            return cls(**read_record(path))
        except TypeError as error:
            raise ZooError(f"{path} is damaged ({error}): restore it from a backup") from None

    def write(self, folder: Path) -> None:
        """Write the manifest, with the hashes of the files that are in the folder now."""
        path = folder / PATH
        paths = sorted(p for p in folder.rglob("*") if p.is_file() and p != path)
        files = {p.relative_to(folder).as_posix(): _sha256(p) for p in paths}
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(wire.dumps(asdict(self) | {"files": files}, orjson.OPT_INDENT_2))

    def verify(self, folder: Path) -> None:
        for name, expected in self.files.items():
            path = folder / name
            if not path.is_file() or _sha256(path) != expected:
                raise ZooError(f"{name} is missing or has changed since it was published")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def read_record(path: Path) -> dict[str, Any]:
    """One of the registry's JSON files, provided that this release knows its format."""
    if not path.is_file():  # reading a pipe would never end
        raise ZooError(f"{path} is not a file: restore it from a backup")
    try:
        record: dict[str, Any] = orjson.loads(path.read_bytes())
        newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise ZooError(f"{path} is damaged ({error}): restore it from a backup") from None
    if newer:
        raise ZooError(f"{path} was written by a newer release of tf-zoo: upgrade to read it")
    return record


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
