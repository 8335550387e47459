"""The kind `Text`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from zoo import texts
from zoo.errors import TooLarge, ZooError, glimpse
from zoo.keys import digest
from zoo.kinds.text import copies, words
from zoo.plugins import schemas
from zoo.plugins.kind import Inspection, Items, Kind, Preview, Tensor, each
from zoo.plugins.occlusion import Occlusion

if TYPE_CHECKING:
    from zoo.data.examples import Examples

MAX_TEXT_BYTES = 4 * 2**20
_PREVIEWED = 300


@dataclass(frozen=True)
class Text(Kind):
    """A text, which the network gets as a UTF-8 string."""

    tensor = "text"
    dtype, can_hide = object, True
    suffixes = frozenset({"", ".txt", ".text", ".md", ".rst", ".eml", ".html", ".htm"})
    unit, request_limit = "characters", 20_000_000

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    def read(self, item: Any) -> Any:
        return self.as_utf8(item)

    def as_utf8(self, item: Any) -> bytes:
        """A subclass that tokenises starts from this."""
        if not isinstance(item, str | bytes):
            raise ZooError(f"expected a text, got {glimpse(item)}")
        try:
            text = (item if isinstance(item, str) else texts.decode(item, None)).encode()
        except UnicodeError:
            raise ZooError("the text has half of a surrogate pair") from None
        if len(text) > MAX_TEXT_BYTES:
            raise TooLarge(f"the text is longer than {MAX_TEXT_BYTES:,} bytes")
        return text

    def samples(self) -> Items:
        return ["A first text.", "And another, a little longer than that!", "", "Ünïcödé 文字 🙂"]

    @property
    def signature(self) -> dict[str, Tensor]:
        return {self.tensor: Tensor((), "string")}

    def to_tensors(self, items: Items) -> dict[str, Any]:
        return {self.tensor: list(each(self.as_utf8, items, 0))}

    @property
    def noun(self) -> str:
        return "text"

    def bodies(self) -> dict[str, schemas.Schema]:
        return schemas.files(schemas.TEXT, "text/plain")

    def widget(self) -> dict[str, Any]:
        return {"type": "text"}

    def cost(self, item: Any) -> tuple[int, int]:
        size = len(item) if isinstance(item, str | bytes) else 0
        return size, 64 * min(size, MAX_TEXT_BYTES)

    def parse(self, word: str) -> str:
        return word

    def occlusion(self, item: Any) -> Occlusion:
        return words.occlusion(self.as_utf8(item).decode(), self.decode)

    def inspect(self, item: Any) -> Inspection:
        text = self.as_utf8(item).decode()
        if not text or text.isspace():
            raise ZooError("the file is empty")
        return Inspection(digest(text), copies.sketch(text))

    def inspect_all(self, examples: Examples) -> Examples:
        sketches = [copies.sketch(text.decode()) for text in each(self.as_utf8, examples.inputs, 0)]
        return replace(examples, sketches=np.array(sketches))

    def group(self, sketches: np.ndarray) -> np.ndarray:
        return copies.group(sketches)

    def preview(self, item: Any) -> Preview:
        text = self.as_utf8(item).decode()
        return Preview(text if len(text) <= _PREVIEWED else text[:_PREVIEWED] + "…")
