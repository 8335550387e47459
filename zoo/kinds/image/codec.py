"""The one image decoder: files as people have them in, upright pixels out."""

import functools
import io
import math
import sys
import warnings
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from zoo.errors import TooLarge, ZooError
from zoo.kinds.image import depths
from zoo.kinds.image.depths import PixelRange, Ranges

MAX_PIXELS = 120_000_000
MAX_SIDE = 65_535
_HUGE, _REDUCED, _STRIP = 16_000_000, 4_000_000, 1_000_000
# Named one by one because some of Pillow's other readers run outside programs.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "PPM", "AVIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".webp"}
    | {".tif", ".tiff", ".ppm", ".pgm", ".avif", ".heic", ".heif"}
)
_RANGE = "\0range"  # a key in `info` that no text in a file can have
_OTHER_BYTE_ORDER = {
    "16B": "16L",
    "16L": "16B",
    "16N": "16B" if sys.byteorder == "little" else "16L",
}

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules


def decode(source: Any, at_least: int, ranges: Ranges = (), margin: float = 1) -> Image.Image:
    """An upright L, RGB or RGBA image from encoded bytes, a Pillow image or an array of pixels.

    A HEIC is read from a thumbnail with no side below `at_least`, if it has one. A large JPEG is
    decoded at a fraction of its size, with no side below `margin` times that. A deep image is
    scaled by the `ranges` of a training set, or else by the smallest usual depth that holds it.
    """
    if isinstance(source, list | np.ndarray):
        return _from_values(_checked([source], ranges)[0], ranges)
    if isinstance(source, Image.Image):
        return _plain(ImageOps.exif_transpose(source), ranges)
    if not isinstance(source, bytes):
        raise ZooError('expected an image: send a file, or {"b64": ...} in JSON')
    if not source:
        raise ZooError("the file is empty")
    try:
        image = open_header(source)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if max(image.size) > MAX_SIDE:
            raise TooLarge(f"the image has a side of more than {MAX_SIDE:,} pixels")
        if is_deep_colour(image):
            return _from_values(_deep_colour(source), ranges)
        side = at_least if image.format == "HEIF" else round(margin * at_least)
        image.draft(None, (side, side))
        if image.width * image.height > _HUGE:
            image = _reduced(image, ranges)  # type: ignore[assignment]
        image.load()
        if image.info or image.format != "PNG":  # looking for tags slows a small picture by a fifth
            ImageOps.exif_transpose(image, in_place=True)
        return _plain(image, ranges)
    except ZooError:
        raise
    except Image.DecompressionBombError:
        raise TooLarge(f"the image has more than {MAX_PIXELS:,} pixels: scale it down") from None
    except UnidentifiedImageError:
        raise ZooError(f"not an image in a known format ({', '.join(FORMATS)}, HEIC)") from None
    except Exception as error:  # each of Pillow's readers fails in its own way
        raise ZooError(f"the image is damaged ({str(error).strip()})") from None


def pixel_range(image: Image.Image) -> PixelRange:
    """The values that an image from `decode` held before they were scaled to bytes."""
    measured: PixelRange = image.info[_RANGE]
    return measured


def as_pixels(images: Any) -> np.ndarray:
    """A stack of images as bytes, [n, h, w] or [n, h, w, 3 or 4], all scaled by one usual depth."""
    return depths.to_bytes(_checked(images, ()))


def flatten(image: Image.Image, mode: str, background: str) -> Image.Image:
    """The image in `mode`, with `background` showing through where it is transparent."""
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, background), image)
    return image if image.mode == mode else image.convert(mode)


def png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(as_pixels([pixels])[0]).save(file, "PNG")
    return file.getvalue()


def sheet(images: np.ndarray, columns: int | None = None) -> bytes:
    """One PNG of images of shape [n, h, w, c], in a square unless `columns` is given."""
    count, height, width, channels = images.shape
    columns = min(columns or int(np.ceil(np.sqrt(count))), count)
    cells = np.pad(images, [(0, -count % columns), (0, 0), (0, 0), (0, 0)])
    rows = cells.reshape(-1, columns, height, width, channels).swapaxes(1, 2)
    return png(rows.reshape(-1, columns * width, channels))


def _checked(images: Any, ranges: Ranges) -> np.ndarray:
    try:
        array = np.asarray(images)
    except ValueError:
        raise ZooError("an image's rows of pixels must have the same length") from None
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    shaped = array.ndim == 3 or (array.ndim == 4 and array.shape[3] in (3, 4))
    if not (shaped and array.size and array.dtype.kind in "buif"):
        raise ZooError("pixels must be numbers of shape [height, width] or [height, width, 3]")
    # Such an array was likely standardised for another network, and nothing says how to undo that.
    if not ranges and array.dtype.kind in "if" and not 0 <= array.min() <= array.max() < np.inf:
        raise ZooError(
            "pixels must be finite and not negative, as between 0 and 255, or between 0.0 and 1.0"
        )
    return array.astype(np.float32) if array.dtype == bool else array


def _plain(image: Image.Image, ranges: Ranges) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips instead of scaling
        return _from_values(_values(image), ranges)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    plain = image if image.mode == mode else image.convert(mode)
    plain.info.setdefault(_RANGE, depths.BYTES)
    return plain


def _reduced(image: Image.Image, ranges: Ranges) -> Image.Image:
    """A huge image at a few megapixels. It is converted strip by strip, to spare a second copy."""
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.mode.startswith(("I", "F")):  # its range is that of the whole
        image = _plain(image, ranges)
    factor = math.ceil(math.sqrt(image.width * image.height / _REDUCED))
    step = factor * math.ceil(_STRIP / image.width / factor)
    boxes = ((0, y, image.width, min(y + step, image.height)) for y in range(0, image.height, step))
    strips = [np.asarray(_plain(image.crop(box), ranges).reduce(factor)) for box in boxes]
    small = Image.fromarray(np.concatenate(strips))
    small.getexif()[ExifTags.Base.Orientation] = orientation
    small.info[_RANGE] = image.info.get(_RANGE, depths.BYTES)
    return small


def _from_values(values: np.ndarray, ranges: Ranges) -> Image.Image:
    has_alpha = values.shape[2:] == (4,)
    colour = values[..., :3] if has_alpha else values
    image = Image.fromarray(depths.to_bytes(colour, ranges))
    if has_alpha:
        image.putalpha(Image.fromarray(depths.to_bytes(values[..., 3])))
    image.info[_RANGE] = PixelRange.without_outliers(colour)
    return image


def _values(image: Image.Image) -> np.ndarray:
    """The numbers in a deep grey image."""
    values = np.asarray(image)
    if image.mode == "I" and image.format == "TIFF":
        is_unsigned = image.getexif().get(ExifTags.Base.SampleFormat, 1) == 1
        return values.view(np.uint32) if is_unsigned else values  # Pillow reads both as signed
    return _with_colour_key(values, image)


def _with_colour_key(values: np.ndarray, image: Image.Image) -> np.ndarray:
    """The values, as RGBA if the image names one colour as transparent."""
    if "transparency" not in image.info:
        return values
    colour = np.broadcast_to(np.atleast_3d(values), (*values.shape[:2], 3))
    shows = (colour != image.info["transparency"]).any(axis=2)
    return np.dstack([colour, np.where(shows, 255, 0).astype(values.dtype)])


def is_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.format not in ("PNG", "TIFF") or image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    return _raw_mode(image).partition(";")[2] in _OTHER_BYTE_ORDER


def _deep_colour(source: bytes) -> np.ndarray:
    """All 16 bits of each channel.

    Pillow keeps only the high byte. Told the wrong byte order, it keeps the low one.
    """

    def read(raw_mode: str) -> np.ndarray:
        image = open_header(source)
        for place, tile in enumerate(image.tile):
            args = (raw_mode, *tile.args[1:]) if isinstance(tile.args, tuple) else raw_mode
            image.tile[place] = tile._replace(args=args)
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image)

    header = open_header(source)
    bands, order = _raw_mode(header).split(";")
    if bands == "LA":  # four bytes a pixel, which RGBA leaves as they are
        return read("RGBA").view(">u2")[..., [0, 0, 0, 1]]
    high, low = read(f"{bands};{order}"), read(f"{bands};{_OTHER_BYTE_ORDER[order]}")
    return _with_colour_key(high.astype(np.uint16) << 8 | low, header)


def _raw_mode(image: ImageFile.ImageFile) -> str:
    """Pillow's name for how the file lays out a pixel, such as `RGB;16B`."""
    args = image.tile[0].args
    return str(args[0] if isinstance(args, tuple) else args)


def open_header(source: bytes) -> ImageFile.ImageFile:
    return Image.open(io.BytesIO(source), formats=_formats(source))


def _formats(source: bytes) -> tuple[str, ...]:
    """What to try. The HEIC reader is slow to import, so it waits for a file of its family."""
    return (*FORMATS, _heif()) if source[4:8] == b"ftyp" else FORMATS


@functools.cache
def _heif() -> str:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return "HEIF"
