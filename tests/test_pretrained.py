"""The built-in encoders against the originals' outputs, from `benchmarks/references.py`."""

import numpy as np
import pytest
from kit import ROOT

import zoo


def reference(name):
    return np.load(ROOT / "tests" / "references" / f"{name}.npz")


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("mobilenet_v2", 224),
        ("mobilenet_v4_small", 160),
        ("dinov2_small", 224),
        ("dinov2_small", 112),
    ],
)
def test_an_image_encoder_gives_the_originals_features(name, size):
    pixels, wanted = (reference(name)[f"{part}_{size}"] for part in ("pixels", "features"))
    features = zoo.find_encoder(name, "image").build(zoo.Image(size))(np.float32(pixels))
    np.testing.assert_allclose(features[:, : wanted.shape[1]], wanted, atol=2e-3)


@pytest.mark.parametrize("name", ["minilm", "minilm_multilingual"])
def test_a_text_encoder_gives_the_originals_tokens_and_features(name):
    wanted, encoder = reference(name), zoo.find_encoder(name, "text")
    kind = encoder.takes(zoo.Text())
    tokens = kind.decode(wanted["texts"].tolist())[:, 0]
    np.testing.assert_array_equal(tokens - 1, wanted["token_ids"])
    np.testing.assert_allclose(encoder.build(kind)(tokens), wanted["features"], atol=1e-4)


def test_the_word_table_is_a_hub_module_with_a_vector_for_words_with_apostrophes():
    from zoo_plugins.encoders.hub import HubEmbedding

    module = HubEmbedding(zoo.find_encoder("minilm_words", "text").module(), trainable=True)
    empty, plain, spaced = np.array(module(np.array(["", "Don't", "don ' t"], object)))
    np.testing.assert_allclose(plain, spaced)
    assert plain @ empty < 0.9
