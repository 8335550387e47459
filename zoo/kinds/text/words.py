"""Which words of a text an answer rests on, found by leaving out one at a time."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from zoo.plugins.occlusion import MAX_HIDINGS, Occlusion, weightiest

_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"  # Thai, kana and Chinese, whose characters stand alone
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


def occlusion(text: str, decode: Callable[[list[str]], Any]) -> Occlusion:
    """A long text's words go in runs."""
    words = [match.span() for match in _WORD.finditer(text)]
    run = max(1, math.ceil(len(words) / MAX_HIDINGS))
    spans = [(words[n][0], words[n : n + run][-1][1]) for n in range(0, len(words), run)]

    def batch(hidings: range) -> Any:
        return decode([text[: spans[n][0]] + text[spans[n][1] :] for n in hidings])

    def describe(weights: np.ndarray) -> dict[str, Any]:
        parts = [
            {"text": text[start:end], "start": start, "end": end, "weight": weight}
            for (start, end), weight in zip(spans, weights.tolist(), strict=True)
        ]
        return {"summary": weightiest([text[a:b][:60] for a, b in spans], weights), "words": parts}

    return Occlusion(len(spans), batch, describe)
