"""Reading and changing the registry's folder."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

import zoo
from zoo.errors import DISK_FULL, NotFound, ZooError, listing, os_errors_explained
from zoo.registry.history import (
    ALIAS,
    NAME,
    NUMBER,
    PRODUCTION,
    Alias,
    History,
    Serving,
    Version,
    check_name,
    parse,
)
from zoo.registry.manifest import FORMAT, read_record
from zoo.storage import flush, replacing


class InUse(ZooError):
    """Clients would notice if this version were removed."""

    def __init__(self, version: Version, aliases: list[str], afterwards: Serving) -> None:
        use = f"is in use as {listing(aliases)}" if aliases else f"answers for {version.name}"
        successor = afterwards.version or "nothing"
        self.version = version
        self.consequence = f"{version} {use}. Without it, {successor} answers for {version.name}"
        super().__init__(f"{self.consequence}: promote another version first, or pass --force")


class Registry:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self.root = Path(root or os.environ.get("ZOO_MODELS") or "models").expanduser().absolute()

    def folder(self, name: str) -> Path:
        return self.root / check_name(name)

    def names(self) -> list[str]:
        """The models that have a version, or whose folders cannot be read."""
        return [n for n in sorted(_entries(self.root)) if NAME.fullmatch(n) and self._is_model(n)]

    def history(self, name: str) -> History:
        history = self.read(name)
        if not history.versions:
            known = listing(self.names())
            raise NotFound(f"there is no model {name!r} in {self.root}. Models there: {known}")
        return history

    def resolve(self, reference: str) -> Version:
        name, selector = parse(reference)
        history = self.history(name)
        return history.version(history.select(selector).version)

    def serving(self, name: str) -> Serving:
        """Which version the bare name means, why, and the command that changes it."""
        return self.read(name).serving()

    def held_back(self, reference: str) -> str | None:
        """Why a version is held back from the bare name, if it is."""
        version = self.resolve(reference)
        return self.read(version.name).held.get(version.number)

    @contextmanager
    def draft(self, name: str) -> Iterator[Path]:
        """Give an empty folder in which to write a version. It goes unless it is published."""
        from filelock import FileLock, Timeout

        drafts = self.folder(name) / ".drafts"
        mine = drafts / secrets.token_hex(8)
        lock = FileLock(mine / "lock")
        with self._locked(name):
            for other in _entries(drafts):  # a free lock means that the draft's writer was killed
                with suppress(Timeout), FileLock(drafts / other / "lock", timeout=0):
                    shutil.rmtree(drafts / other, ignore_errors=True)
            (mine / "version").mkdir(parents=True)
            lock.acquire()
        try:
            yield mine / "version"
        finally:
            with self._locked(name):
                shutil.rmtree(mine, ignore_errors=True)
                lock.release()

    def publish(
        self,
        name: str,
        draft: Path,
        report: Callable[[Version], str] | None = None,
        seen_keys: bytes = b"",
        objection: Callable[[list[Version]], str | None] | None = None,
    ) -> Version:
        """Make a finished draft the model's next version.

        `objection` is given the version that answers and its fallbacks, and may give a reason to
        hold the new one back.
        """
        flush(*draft.rglob("*"), draft)
        while True:
            # Judging runs models, and a rollback must never wait for that, so it takes no lock.
            answering = self.read(name).answering()
            reason = objection(answering) if objection else None
            with self._locked(name):
                history = self.read(name)
                if objection and history.answering() != answering:
                    continue
                history.last += 1
                version = Version(name, history.last, self.folder(name) / str(history.last))
                if reason:
                    history.held[version.number] = reason
                self._write(history)  # first, so that no server sees the version without its hold
                if report:
                    with replacing(version.report) as file:
                        file.write(report(version).encode(errors="replace"))
                if seen_keys:
                    with replacing(version.report.with_suffix(".seen")) as file:
                        file.write(seen_keys)
                draft.rename(version.path)
                flush(version.path.parent)
            return version

    def promote(self, reference: str, alias: str = PRODUCTION, share: float = 1.0) -> Version:
        """Point an alias at a version, or only a share of the alias's traffic."""
        if not ALIAS.fullmatch(alias):
            raise ZooError(
                f"{alias!r} cannot name an alias: use letters, digits, '_' and '-', "
                "starting with a letter"
            )
        if not 0 < share <= 1:
            raise ZooError(f"the share must be above 0 and at most 1, not {share}")
        with self._editing(reference) as (history, selector):
            version = history.named(selector)
            _require_loadable(version)
            history.point(alias, version.number, share)
            self._write(history)
        return version

    def roll_back(self, reference: str, alias: str = PRODUCTION) -> Version:
        """End an alias's traffic split, or else return to the version that answered before.

        The version that loses the bare name is held back.
        """
        with self._editing(reference) as (history, selector):
            version = history.step_back(selector or alias)
            _require_loadable(version)
            self._write(history)
        return version

    def remove(self, reference: str, force: bool = False) -> Version:
        """Delete one version. One that is in use needs `force`, and its aliases go too."""
        with self._editing(reference) as (history, selector):
            if selector is None and len(history.versions) > 1:
                choices = listing(history.versions.values())
                raise ZooError(f"say which version to remove: {choices}")
            version = history.named(selector)
            aliases, answers = history.aliases_of(version.number), history.serving().version
            history.forget(version.number)
            if not force and (aliases or version == answers):
                raise InUse(version, aliases, history.serving())
            try:
                self._write(history)  # first, so that a crash leaves no alias without its version
            except OSError as error:
                if error.errno not in DISK_FULL:
                    raise
                _delete(version)
                self._write(history)
            else:
                _delete(version)
        return version

    def _is_model(self, name: str) -> bool:
        try:
            return bool(self._versions(name))
        except OSError:
            return True

    def _versions(self, name: str) -> dict[int, Version]:
        folder = self.folder(name)
        found = sorted((int(n), n) for n in _entries(folder) if NUMBER.fullmatch(n))
        return {number: Version(name, number, folder / entry) for number, entry in found}

    def read(self, name: str) -> History:
        """As `history`, but a model may have no versions."""
        path = self.folder(name) / "state.json"
        # A hold is written before its version appears, and an alias after. So the listing goes
        # between two readings of the state, which agree unless a writer came in between.
        with os_errors_explained(self.folder(name)):
            state = _state(path)
            while True:
                versions, before, state = self._versions(name), state, _state(path)
                if state == before:
                    break
        if state is None:
            return History(name, versions, {}, max([0, *versions]))
        try:
            aliases = {alias: Alias(**to) for alias, to in state["aliases"].items()}
            last = max([state["last"], *versions])
            held = {int(number): reason for number, reason in state.get("held", {}).items()}
            history = History(name, versions, aliases, last, list(state["removed"]), True, held)
            history.check_types()
            return history
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise ZooError(f"{path} is damaged ({error}): restore it from a backup") from None

    def _write(self, history: History) -> None:
        state = {"format": FORMAT, "last": history.last, "aliases": history.aliases}
        state["removed"] = history.removed[-100:]
        state["held"] = {str(number): reason for number, reason in history.held.items()}
        with replacing(self.folder(history.name) / "state.json") as file:
            file.write(orjson.dumps(state, option=orjson.OPT_INDENT_2))

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        from filelock import FileLock

        with os_errors_explained(self.folder(name)):
            self.folder(name).mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder(name) / ".lock"):
                yield

    @contextmanager
    def _editing(self, reference: str) -> Iterator[tuple[History, str | None]]:
        name, selector = parse(reference)
        self.history(name)  # so that a misspelt name leaves no folder behind
        with self._locked(name):
            yield self.history(name), selector


def _require_loadable(version: Version) -> None:
    """Load it and answer once, as a server would."""
    try:
        # The runtime is built on the registry, so it is reached by its public, lazy name.
        zoo.Model(version).warm_up()
    except ZooError as error:
        raise ZooError(f"{error}. Promote another version") from None
    except Exception as error:  # LiteRT, or a kind that this release does not know
        raise ZooError(f"{version} cannot be loaded: {error!r}. Promote another version") from None


def _delete(version: Version) -> None:
    """It leaves by one rename, which needs no room on the disk."""
    aside = version.path.with_name(".removed")
    shutil.rmtree(aside, ignore_errors=True)  # what a crash left
    version.path.rename(aside)
    if aside.is_symlink():
        aside.unlink()
    shutil.rmtree(aside, ignore_errors=True)
    for path in version.report.parent.glob(f"{version.number}.*"):
        path.unlink()


def _state(path: Path) -> dict[str, Any] | None:
    return read_record(path) if path.exists() else None


def _entries(folder: Path) -> list[str]:
    """The names of the folders in a folder that may not exist."""
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in entries if _may_be_folder(entry)]
    except FileNotFoundError, NotADirectoryError:
        return []


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # such as a link to itself. Reading it will say so, of that entry alone
        return True
