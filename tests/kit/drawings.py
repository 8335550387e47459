"""A digit as people send it."""

from PIL import Image, ImageOps

from kit.samples import encoded


def on_canvas(digit, ground, ink, mode="RGB"):
    canvas = Image.new(mode, (500, 300), ground)
    canvas.paste(ink, (330, 20), digit.resize((150, 150), Image.Resampling.BICUBIC))
    return canvas


DRAWINGS = {
    "as in MNIST": lambda digit: encoded(digit),
    "dark on light": lambda digit: encoded(ImageOps.invert(digit).resize((280, 280))),
    "off centre": lambda digit: encoded(on_canvas(digit, "white", "black")),
    "pencil on paper": lambda digit: encoded(on_canvas(digit, "#d8d0c0", "#606070"), "JPEG"),
    "black on nothing": lambda digit: encoded(on_canvas(digit, (0, 0, 0, 0), "black", "RGBA")),
    "white on nothing": lambda digit: encoded(on_canvas(digit, (255,) * 3 + (0,), "white", "RGBA")),
}
