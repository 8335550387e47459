"""What goes with a model that `zoo export` writes for another runtime."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple


class Shipment(NamedTuple):
    """A kind's or a task's part. No text of a user's may be in the note or the code."""

    note: str
    code: str
    """Lines of the example. A kind's make `tensors`, and a task's show `values`."""
    files: Mapping[str, bytes] = MappingProxyType({})
