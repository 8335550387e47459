"""From requests' bytes to the tensors that an exported encoder takes."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

type Decode = Callable[[list[bytes]], dict[str, np.ndarray]]
MAX_TOKENS = 256


def photos(size: int, mode: str = "RGB") -> Decode:
    def read(content: bytes) -> np.ndarray:
        image = Image.open(io.BytesIO(content))
        image.draft(mode, (size, size))  # a JPEG decodes faster at a smaller scale
        image = image if image.mode == mode else image.convert(mode)
        return np.atleast_3d(image.resize((size, size), Image.Resampling.BILINEAR))

    return lambda items: {"pixels": np.stack([read(item) for item in items])}


def texts(vocabulary: Path) -> Decode:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()  # to the batch's longest text, where the file says 128 tokens

    def decode(items: list[bytes]) -> dict[str, np.ndarray]:
        rows = tokenizer.encode_batch_fast([item.decode() for item in items])
        return {
            "input_ids": np.array([row.ids for row in rows]),
            "attention_mask": np.array([row.attention_mask for row in rows]),
        }

    return decode


def decoder(folder: Path, size: int | None) -> Decode:
    return photos(size) if size else texts(folder / "tokenizer.json")
