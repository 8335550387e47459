"""A pretrained model's tokenizer, in two forms that agree: one for Python and one for a graph."""

from typing import Any

import numpy as np
import orjson
import tokenizers
from numpy.typing import NDArray

from zoo.kinds.text.tokenizer.spec import read_spec


class Tokenizer:
    """Texts to token ids, by the bytes of a `tokenizer.json`.

    Nothing is added, cut or padded. `first` and `last` are the ids that open and close a sequence.
    """

    def __init__(self, spec: bytes) -> None:
        self._spec = spec
        steps, self.first, self.last = read_spec(spec)
        source = orjson.dumps(steps).decode()
        del steps  # a large vocabulary would add to the peak of memory while the library loads
        tokenizers.set_max_threads(1)  # or else a long text starts a pool of threads
        self._compiled = tokenizers.Tokenizer.from_str(source).compile()

    def ids(self, text: str) -> NDArray[np.int32]:
        """The ids of one text. Threads may call this at once."""
        # The library refuses half of a surrogate pair. It becomes U+FFFD, as a bad byte does.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return np.array(self._compiled.encode(text).ids, np.int32)

    def ids_in_graph(self, texts: Any) -> tuple[Any, Any]:
        """A vector of strings as flat int32 ids and int64 row splits, by stock operations alone."""
        from zoo.kinds.text.tokenizer import graph

        return graph.tokenize(texts, self._spec)
