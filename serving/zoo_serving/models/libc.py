"""The C library's functions that only tune speed or memory, and so may be missing."""

import ctypes
from collections.abc import Callable


def function(name: str) -> Callable[..., object]:
    """Where the system lacks it, one that does nothing."""
    try:
        found: Callable[..., object] = getattr(ctypes.CDLL(None), name)
    except AttributeError, TypeError:  # Windows has no library that goes by None
        return lambda *_: None
    return found
