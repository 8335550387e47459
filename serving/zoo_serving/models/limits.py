"""How much work one request may be, which is checked before any of it is done."""

from collections.abc import Iterator, Sequence

from zoo import Endpoint, Kind, TooLarge
from zoo.plugins.kind import Items
from zoo.plugins.occlusion import MAX_HIDINGS
from zoo.plugins.schemas import MAX_ROWS

MAX_PROBABILITIES = 2_000_000
MAX_MEMORY = 600_000_000
"""What one input may take to decode."""
SLICE_MEMORY = 16 * 2**20
"""A request that takes more than this is a large one. It is some tens of milliseconds of work."""


def check_count(inputs: Items) -> None:
    if len(inputs) > MAX_ROWS:
        raise TooLarge(f"a request may have up to {MAX_ROWS:,} inputs, not {len(inputs):,}")


def check_size(kind: Kind, size: int) -> None:
    if size > kind.request_limit:
        raise TooLarge(
            f"a request may have up to {kind.request_limit:,} {kind.unit} in all: split it"
        )


def measure(endpoint: Endpoint, inputs: Items) -> list[int]:
    """The memory that each input will take, or a `TooLarge` that names the limit."""
    check_count(inputs)
    if len(inputs) * len(endpoint.output.labels) > MAX_PROBABILITIES:
        raise TooLarge(
            f"an answer may have up to {MAX_PROBABILITIES:,} probabilities: send fewer inputs"
        )
    kind, total, memories = endpoint.input, 0, []
    for place, item in enumerate(inputs, 1):
        size, memory = kind.cost(item)
        check_size(kind, total := total + size)
        if memory > MAX_MEMORY:
            raise TooLarge(
                f"input {place} has {size:,} {kind.unit}. In its format the server takes up to "
                f"{size * MAX_MEMORY // memory:,}: make it smaller"
            )
        memories.append(memory)
    return memories


def check_explaining(endpoint: Endpoint, inputs: Items) -> None:
    """Each input counts once for each time that it may be asked about. A file is decoded once."""
    kind = endpoint.input
    times = max(MAX_HIDINGS, len(kind.column_names))
    if len(inputs) * times > MAX_ROWS:
        raise TooLarge(f"a request may have up to {MAX_ROWS // times:,} inputs to explain")
    measure(endpoint, inputs)
    if not kind.takes_files and times * sum(kind.cost(x)[0] for x in inputs) > kind.request_limit:
        raise TooLarge(
            f"a request may have up to {kind.request_limit // times:,} {kind.unit} to explain"
        )


def slices(memories: Sequence[int], most_rows: int) -> Iterator[slice]:
    """Runs of inputs that are little enough for one turn. A costly input has a turn of its own."""
    start, total = 0, 0
    for place, memory in enumerate(memories):
        if place > start and (total + memory > SLICE_MEMORY or place - start == most_rows):
            yield slice(start, place)
            start, total = place, 0
        total += memory
    yield slice(start, len(memories))
