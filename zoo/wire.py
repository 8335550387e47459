"""JSON as the command line and the routes write it: bytes travel as `{"b64": ...}`."""

import json
import os
from typing import Any

import orjson
import pybase64

from zoo.errors import ZooError


class _NotFinite(float):
    """orjson would write NaN and Infinity as null. It refuses a subclass, which `json` takes."""


def dumps(value: Any, options: int = 0) -> bytes:
    try:
        return orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY | options)
    except TypeError:  # that, or a file's name that is not valid Unicode
        return json.dumps(value, default=_plain).encode()


def floats(array: Any) -> Any:
    """An array as lists, with no more digits than its type has: 0.1, not 0.10000000149."""
    import numpy as np

    if np.isfinite(array).all():
        return orjson.loads(dumps(np.ascontiguousarray(array) if array.ndim else array[()]))
    return np.array(list(map(_NotFinite, array.flat)), object).reshape(array.shape).tolist()


def unwrapped(item: Any) -> Any:
    """The bytes of `{"b64": ...}`, in either alphabet. Anything else stays as it is."""
    if not (isinstance(item, dict) and item.keys() == {"b64"}):
        return item
    try:
        text = item["b64"].replace("\n", "").replace("\r", "").replace("-", "+").replace("_", "/")
        return pybase64.b64decode(text + "=" * (-len(text) % 4), validate=True)
    except AttributeError, ValueError:
        raise ZooError('the value of "b64" is not base64 text') from None


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return {"b64": pybase64.b64encode_as_string(value)}
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)
