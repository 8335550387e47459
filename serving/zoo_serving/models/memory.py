"""Keeping a worker small. Where the C library is not glibc, its own habits stand."""

import gc
import weakref
from collections.abc import Iterable

from zoo_serving.models import libc

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8

_retired: list[weakref.ref[object]] = []


def tune() -> None:
    """Requests take turns, so one heap can serve them all, and keep a photo's worth at hand."""
    mallopt = libc.function("mallopt")
    mallopt(_ARENA_MAX, 1)
    mallopt(_MMAP_THRESHOLD, 2**22)
    mallopt(_TRIM_THRESHOLD, 2**23)


def retire(models: Iterable[object]) -> None:
    _retired.extend(map(weakref.ref, models))


def collect_retired() -> None:
    """A TensorFlow graph is full of cycles, and glibc keeps what is freed unless it is told."""
    if not _retired:
        return
    gc.collect()
    for reference in list(_retired):  # one that a request still uses is tried again
        if reference() is None:
            _retired.remove(reference)
    libc.function("malloc_trim")(0)
