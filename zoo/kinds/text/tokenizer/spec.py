"""Reading a `tokenizer.json`, and refusing one that a graph could not follow."""

from typing import Any

import orjson

from zoo.errors import ZooError

type Json = dict[str, Any]

# For each type of model, the settings that the steps before it must have.
SUPPORTED: dict[str, Json] = {
    "WordPiece": {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
    },
    "Unigram": {
        "normalizer": {"type": "Precompiled"},
        "pre_tokenizer": {
            "pretokenizers": [
                {"type": "WhitespaceSplit"},
                {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True},
            ]
        },
    },
}


def read_spec(content: bytes) -> tuple[Json, int, int]:
    """The steps from plain text to ids, and the ids that open and close a sequence."""
    try:
        spec = orjson.loads(content)
        _check(spec)
        first, last = _ends(spec["post_processor"])
        if spec["model"]["type"] == "Unigram":
            _hide_special_tokens(spec)
    except (ValueError, LookupError, TypeError) as error:
        raise ZooError(
            f"the tokenizer.json is damaged or incomplete ({error}): download it again"
        ) from None
    steps = {name: spec[name] for name in ("version", "normalizer", "pre_tokenizer", "model")}
    return steps, first, last


def _check(spec: Json) -> None:
    model = spec["model"]
    if model["type"] not in SUPPORTED:
        raise _unsupported(f"model, {model['type']},")
    for step, settings in SUPPORTED[model["type"]].items():
        if not spec[step] or any(spec[step].get(name) != settings[name] for name in settings):
            raise _unsupported(step)
    if model["type"] == "WordPiece" and max(model["vocab"].values()) >= len(model["vocab"]):
        raise _unsupported("vocabulary, whose ids have gaps,")
    if model.get("byte_fallback"):
        raise _unsupported("byte_fallback")
    if not all(token["special"] for token in spec["added_tokens"]):
        raise _unsupported("list of added_tokens")


def _ends(post_processor: Json | None) -> tuple[int, int]:
    match post_processor:
        case {
            "single": [{"SpecialToken": first}, {"Sequence": _}, {"SpecialToken": last}],
            "special_tokens": tokens,
        }:
            return tokens[first["id"]]["ids"][0], tokens[last["id"]]["ids"][0]
    raise _unsupported("post_processor")


def _hide_special_tokens(spec: Json) -> None:
    """Unigram would find "<s>" in a user's text like any piece. No word has a space in it."""
    for token in spec["added_tokens"]:
        spec["model"]["vocab"][token["id"]][0] = " " + token["content"]


def _unsupported(part: str) -> ZooError:
    return ZooError(
        f"the {part} of this tokenizer.json is not supported: use a model with the WordPiece "
        "tokenizer of uncased BERT or the Unigram tokenizer of XLM-RoBERTa"
    )
