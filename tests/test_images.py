"""Photos as people have them give the pixels of the clean file."""

import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import samples
from kit.drawings import DRAWINGS
from kit.samples import encoded
from PIL import Image

import zoo
from zoo.kinds.image import codec
from zoo.runtime.graph import Graph

KIND = zoo.Image(32)
CLEAN = samples.shape("disc")
GREY = CLEAN.convert("L")
TURNS = dict(enumerate([None, 0, 3, 1, 5, 2, 6, 4], 1))  # what a camera did, by EXIF orientation


def turned(orientation, form="JPEG", endian=">"):
    exif = Image.Exif()
    exif.endian, exif[0x010F], exif[0x0112] = endian, "A maker", orientation
    image = CLEAN if orientation == 1 else CLEAN.transpose(TURNS[orientation])
    return encoded(image, form, exif=exif, quality=95)


def heic(image=CLEAN, **options):
    pillow_heif.register_heif_opener()
    return encoded(image, "HEIF", quality=95, **options)


def with_hole():
    image = CLEAN.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 60, 90))
    return image


def whitened():
    image = CLEAN.copy()
    image.paste("white", (0, 0, 60, 90))
    return image


FORMS = {
    **{form: (lambda form=form: encoded(CLEAN, form), CLEAN) for form in ("BMP", "GIF", "TIFF")},
    **{f"exif {n}": (lambda n=n: turned(n), CLEAN) for n in TURNS},
    "exif, little-endian": (lambda: turned(6, endian="<"), CLEAN),
    "exif in WebP": (lambda: turned(8, "WEBP"), CLEAN),
    "HEIC": (heic, CLEAN),
    "progressive": (lambda: encoded(CLEAN, "JPEG", progressive=True, quality=95), CLEAN),
    "CMYK": (lambda: encoded(CLEAN.convert("CMYK"), "JPEG", quality=95), CLEAN),
    "grey": (lambda: encoded(GREY, "JPEG", quality=95), GREY),
    "palette": (lambda: encoded(CLEAN.quantize()), CLEAN),
    "1-bit": (lambda: encoded(GREY.convert("1")), GREY.convert("1")),
    "grey and alpha": (lambda: encoded(with_hole().convert("LA")), whitened().convert("L")),
    "alpha": (lambda: encoded(with_hole()), whitened()),
    "16-bit": (lambda: encoded(Image.fromarray(np.array(GREY, np.uint16) * 257)), GREY),
    "50 megapixels": (lambda: encoded(CLEAN.resize((8160, 6120), 0), "JPEG"), CLEAN),
}
IN_TENSORFLOW = [form for form in FORMS if form not in ("TIFF", "HEIC")]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_decodes_to_the_clean_pixels(form):
    make, clean = FORMS[form]
    expected = np.array(clean.convert("RGB").resize((32, 32), Image.Resampling.BILINEAR), float)
    assert np.abs(KIND.decode([make()])[0] - expected).mean() < 2


@pytest.mark.parametrize("thumbnail, decoded", [(320, (320, 240)), (256, (640, 480))])
def test_a_heic_is_read_from_its_thumbnail_if_that_is_large_enough(thumbnail, decoded, monkeypatch):
    photo, kind, sizes = samples.scene(0, (640, 480)), zoo.Image(224), []
    file, flatten = heic(photo, thumbnails=[thumbnail]), codec.flatten
    monkeypatch.setattr(
        codec, "flatten", lambda x, *rest: sizes.append(x.size) or flatten(x, *rest)
    )
    assert np.abs(np.int16(kind.read(file)) - kind.read(photo)).mean() < 2
    assert sizes[0] == decoded


def test_the_saved_models_own_decoder_agrees():
    import tensorflow as tf

    files = [FORMS[form][0]() for form in IN_TENSORFLOW]
    gaps = np.abs(KIND.decode_in_graph(tf.constant(files)) - KIND.decode(files)).mean((1, 2, 3))
    assert dict(zip(IN_TENSORFLOW, gaps < 1.5, strict=True)) == dict.fromkeys(IN_TENSORFLOW, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (encoded(CLEAN, "JPEG")[:900], "damaged"),
        (encoded(Image.new("1", (12_000, 12_000))), "more than 120,000,000 pixels"),
    ],
    ids=["empty", "html", "cut short", "huge"],
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(zoo.ZooError, match=f"input 2: .*{cause}"):
        KIND.decode([encoded(CLEAN), content])


@given(st.sampled_from(["JPEG", "PNG", "GIF", "BMP"]), st.integers(0, 300), st.binary(max_size=4))
def test_damage_gives_pixels_or_our_own_error(form, place, junk):
    whole = encoded(CLEAN, form)
    try:
        assert KIND.read(whole[:place] + junk + whole[place + len(junk) :]).shape == KIND.shape
    except zoo.ZooError as error:
        assert "image" in str(error)


@pytest.mark.parametrize("style", DRAWINGS)
def test_mnist_reads_digits_as_people_send_them(trained, style):
    model, (pixels, labels) = trained("mnist"), samples.digits(100)
    files = [DRAWINGS[style](Image.fromarray(digit)) for digit in pixels]
    served = np.array([int(answer["label"]) for answer in model.predict(files)])
    alone = Graph(model.version.path).run("serving_default", {"image_bytes": np.array(files, "O")})
    assert (served == labels).mean() >= 0.96
    assert (served == alone["label"].astype(int)).mean() >= 0.99


def pictures(predictions):
    return np.array([Image.open(io.BytesIO(each["image"])) for each in predictions]) / 255


@pytest.mark.parametrize("style", DRAWINGS)
def test_the_vae_redraws_digits_as_people_send_them(trained, style):
    model, (digits, _) = trained("vae"), samples.digits(50)
    files = [DRAWINGS[style](Image.fromarray(digit)) for digit in digits]
    served = pictures(model.predict(files, endpoint="reconstruct"))
    assert np.mean((served - digits / 255) ** 2) < np.var(digits / 255, axis=0).mean() / 2
    ends = pictures(model.predict(files[:2], endpoint="interpolate", count=2))
    np.testing.assert_allclose(ends, served[:2], atol=0.01)
    alone = Graph(model.version.path).run("reconstruct", {"image_bytes": np.array(files, "O")})
    assert np.abs(pictures({"image": png} for png in alone["image_bytes"]) - served).mean() < 0.005


def test_the_vae_scores_images_as_they_are_drawn_and_shows_its_reconstructions(trained):
    model = trained("vae")
    assert model.endpoint("neg_elbo").input == zoo.Image(28, 1)
    assert "reconstruct: test images" in model.version.report.read_text()


@pytest.mark.parametrize(
    "draw",
    [
        lambda x: 255 - x,
        lambda x: np.roll(x, 3, 2),
        lambda x: x[:, 7:21, 7:21].repeat(2, 1).repeat(2, 2),
    ],
    ids=["dark on white", "off centre", "filling the frame"],
)
def test_a_vae_of_other_pictures_sees_its_inputs_as_in_training(draw):
    from zoo_plugins.recipes import vae

    data = zoo.split(draw(samples.digits(200)[0]), None, zoo.Image(28, 1))
    endpoints = vae.zoo_export(vae.zoo_build(data, vae.Options()), data, vae.Options())
    assert endpoints["encode"].input == endpoints["reconstruct"].input == data.input
    assert endpoints["interpolate"].input.image == data.input
