"""How a program with no zoo gives a picture to an exported model."""

from zoo.plugins.shipment import Shipment

_NOTE = """\
It takes [n, {size}, {size}, {channels}] float pixels from 0 to 255.
Usage: python example.py IMAGE, with Pillow installed."""
_OPEN = """\
import sys
from PIL import Image, ImageOps

image = ImageOps.exif_transpose(Image.open(sys.argv[1])).convert("RGBA")
"""
_PHOTO = """\
image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("{mode}")
image = image.resize(({size}, {size}), Image.Resampling.BILINEAR)
"""
_DIGIT = """\
grey, alpha = np.float32(image.convert("LA")).transpose(2, 0, 1)
ground = "black" if (grey * alpha).sum() > 127.5 * alpha.sum() else "white"
image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("L")
if image.size != ({size}, {size}):  # cut the ink out, or shrinking a whole page would lose it
    paper = int(np.median(image))
    ink = np.abs(np.float32(image) - paper)
    image = image.crop(Image.fromarray(ink > ink.max() / 4).getbbox())
    image = ImageOps.pad(image, ({size} - 6, {size} - 6), color=paper)
    image = ImageOps.expand(image, 3, paper)
"""
_TENSORS = 'tensors = {"inputs": np.atleast_3d(np.float32(image))[None]}'


def photo(size: int, channels: int) -> Shipment:
    steps = _PHOTO.format(size=size, mode="RGB" if channels == 3 else "L")
    return Shipment(_NOTE.format(size=size, channels=channels), _OPEN + steps + _TENSORS)


def digit(size: int) -> Shipment:
    return Shipment(
        _NOTE.format(size=size, channels=1), _OPEN + _DIGIT.format(size=size) + _TENSORS
    )
