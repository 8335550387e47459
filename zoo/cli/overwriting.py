"""Keeping a command from writing over its inputs, or over files that nobody named."""

import hashlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from zoo.errors import ZooError, listing


def refuse_loss(
    targets: Sequence[Path],
    output: Path,
    arguments: Sequence[str],
    items: Sequence[Any],
    force: bool,
) -> None:
    """`targets` are the files that `-o output` stands for."""
    _refuse_inputs(targets, arguments, items)
    if not force:
        _refuse_unnamed(targets, output)


def _refuse_inputs(targets: Sequence[Path], arguments: Sequence[str], items: Sequence[Any]) -> None:
    """`items` are what the arguments stand for, such as a folder's files or those in a table."""
    existing = [target for target in targets if target.exists()]
    if not existing:
        return
    sources = [os.stat(argument) for argument in arguments if os.path.exists(argument)]
    if "-" in arguments:
        sources.append(os.fstat(sys.stdin.fileno()))
    # An item has its bytes but not always a path, so it is known by its content.
    contents = set()
    for item in items:
        with suppress(OSError, ZooError):  # it gets its error when it is answered
            if hasattr(item, "read_bytes"):
                contents.add(hashlib.sha256(item.read_bytes()).digest())
    for target in existing:
        if not target.is_file():
            raise ZooError(f"{target} is not a plain file: write the answers to another")
        is_source = any(os.path.samestat(target.stat(), source) for source in sources)
        if is_source or hashlib.sha256(target.read_bytes()).digest() in contents:
            raise ZooError(f"{target} is one of the inputs: write the answers elsewhere")


def _refuse_unnamed(targets: Sequence[Path], output: Path) -> None:
    """Naming a file asks for it to be replaced. Naming its folder does not."""
    if taken := [target.name for target in targets if target != output and target.exists()]:
        raise ZooError(
            f"{output} already has {listing(taken, 3)}: name another folder, or pass --force to "
            "replace them"
        )
