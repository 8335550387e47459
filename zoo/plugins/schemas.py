"""Pieces of JSON Schema, from which kinds and tasks describe requests and answers."""

from typing import Any

type Schema = dict[str, Any]

MAX_ROWS = 10_000
"""How many inputs a request may have, or how many rows it may ask for."""

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
FILE = {"type": "string", "format": "binary"}


def record(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def numbers_by(names: tuple[str, ...], required: bool = False) -> Schema:
    properties = dict.fromkeys(names, NUMBER)
    return record(*(names if required else ())) | {"properties": properties}


def array(items: Schema, least: int = 1, most: int = MAX_ROWS) -> Schema:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def whole(least: int, most: int) -> Schema:
    return {"type": "integer", "minimum": least, "maximum": most}


BYTES = record("b64", b64={"type": "string", "contentEncoding": "base64"})


def inputs(item: Schema) -> dict[str, Schema]:
    """The bodies of an endpoint that takes JSON alone."""
    return {"application/json": record("inputs", inputs=array(item))}


def files(item: Schema = BYTES, media_type: str = "application/octet-stream") -> dict[str, Schema]:
    """Those of one that also takes a raw file, or an upload."""
    upload = record("file", file=array(FILE))
    return inputs(item) | {media_type: FILE, "multipart/form-data": upload}
