"""Record what each encoder's original gives for a few made-up inputs, in `tests/references`.

It needs the peers' environment, and not the zoo. A file for pictures has `pixels_SIZE` (uint8) and
`features_SIZE`. One for texts has `texts`, `token_ids` (padded with -1) and `features`.
"""

import sys
from pathlib import Path

import numpy as np
import torch

FOLDER = Path(__file__).parents[1] / "tests" / "references"
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
TEXTS = [
    "I don't know why my card hasn't arrived, and it’s been 12 days!",  # noqa: RUF001
    "Le café était très bon, mais l'accueil naïf de Zoë coûte 3,50 €.",
    "这家店的饺子很好吃，但是送餐太慢了。",  # noqa: RUF001
    "",
    "  UNBELIEVABLY overcomplicated\te-mail (re: #42)...\nÜber-Straße 🙂 ﬁne ",
    "The ferry left at dawn, and by noon the islands had sunk behind us. Nobody spoke of the "
    "lighthouse keeper's letter, though each of us had read it twice, and the cook, who couldn't "
    "swim, kept asking whether the barometer was supposed to fall so quickly.",
]


def pictures(size: int) -> np.ndarray:
    """A disc on a sky, coloured blocks and slanted stripes: none is symmetric, and all compress."""
    y, x = np.mgrid[:size, :size] / size
    sky = np.stack([60 + 150 * y, 120 + 90 * y, 250 - 60 * y], axis=-1)
    disc = np.where((np.hypot(x - 0.35, y - 0.6) < 0.22)[..., None], (220, 50, 30), sky)
    colours = np.random.default_rng(0).integers(0, 256, (7, 5, 3))
    blocks = colours[(7 * y).astype(int), (5 * x).astype(int)]
    stripes = np.where((np.sin(40 * x + 20 * y) > 0)[..., None], (240, 220, 40), (20, 70, 30))
    return np.stack([disc, blocks, stripes]).astype(np.uint8)


def normalised(pixels: np.ndarray) -> torch.Tensor:
    return ((torch.from_numpy(pixels) / 255 - MEAN) / DEVIATION).permute(0, 3, 1, 2)


def dinov2_small() -> dict[str, np.ndarray]:
    """The class token beside the mean of the patch tokens."""
    from transformers import AutoModel

    revision = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    model, arrays = AutoModel.from_pretrained("facebook/dinov2-small", revision=revision), {}
    for size in (224, 112):
        pixels = pictures(size)
        tokens = model(normalised(pixels)).last_hidden_state
        features = torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], dim=1)
        arrays |= {f"pixels_{size}": pixels, f"features_{size}": features.numpy()}
    return arrays


def pooled(name: str, revision: str, size: int) -> dict[str, np.ndarray]:
    import timm

    model = timm.create_model(f"hf-hub:timm/{name}@{revision}", pretrained=True, num_classes=0)
    pixels = pictures(size)
    features = model.eval().forward_features(normalised(pixels)).mean((2, 3))
    return {f"pixels_{size}": pixels, f"features_{size}": features.numpy()}


def mobilenet_v2() -> dict[str, np.ndarray]:
    return pooled("mobilenetv2_100.ra_in1k", "5afa12513b048c79b9147a5d210e9bdc50035481", 224)


def mobilenet_v4_small() -> dict[str, np.ndarray]:
    revision = "331fb803779522b685cf942e15f914fb6741c1eb"
    return pooled("mobilenetv4_conv_small.e2400_r224_in1k", revision, 160)


def sentences(name: str, revision: str) -> dict[str, np.ndarray]:
    """The mean of the tokens, at unit length."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(f"sentence-transformers/{name}", revision=revision, device="cpu")
    tokens = model.preprocess(TEXTS)
    return {
        "texts": np.array(TEXTS),
        "token_ids": np.where(tokens["attention_mask"], tokens["input_ids"], -1),
        "features": model.encode(TEXTS, normalize_embeddings=True),
    }


def minilm() -> dict[str, np.ndarray]:
    return sentences("all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")


def minilm_multilingual() -> dict[str, np.ndarray]:
    revision = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    return sentences("paraphrase-multilingual-MiniLM-L12-v2", revision)


if __name__ == "__main__":
    every = (dinov2_small, mobilenet_v2, mobilenet_v4_small, minilm, minilm_multilingual)
    encoders = {each.__name__: each for each in every}
    with torch.inference_mode():
        for name in sys.argv[1:] or encoders:
            np.savez_compressed(FOLDER / f"{name}.npz", **encoders[name]())
