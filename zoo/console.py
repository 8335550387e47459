"""Notes and progress bars, on stderr. Rich is imported only when there is something to show."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_quiet = ContextVar("quiet", default=False)
_VISIBLE = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def printable(text: object) -> str:
    """One line in which a user's label or file name cannot steer the terminal."""
    return str(text).translate(_VISIBLE).encode(errors="backslashreplace").decode()


def cell(value: object) -> str:
    """Any JSON value as a short line of text."""
    if isinstance(value, dict):
        return ", ".join(f"{printable(key)} {cell(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    if isinstance(value, float):
        return f"{value:.6g}"
    return printable("-" if value is None else value)


def amount(value: float) -> str:
    """A quantity as one would say it: 37,952 or 0.0412."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def say(message: str) -> None:
    if not _quiet.get():
        print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def silenced(quiet: bool) -> Iterator[None]:
    token = _quiet.set(quiet)
    try:
        yield
    finally:
        _quiet.reset(token)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Give a function that moves a bar on. The bar shows on a terminal only, and then goes."""
    if _quiet.get() or not sys.stderr.isatty() or total == 1:
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(escape(printable(label)), total=total)
        yield lambda done: bars.advance(bar, done)
