"""Telling whether texts are in English, without a model."""

import re
from collections.abc import Sequence

_ENGLISH = """the and of to is it you that this for with my have not are was be on i how what can"""
# The commonest words of other languages in Latin letters, less those that English has too.
_OTHERS = """der das und ist nicht ich ein eine zu mit sie auf mein meine wie le les est une je pas
des du et pour vous qui avec el los las que una por para con es mi como del muy y se de en la un não
uma com os meu minha che non il di sono per è het een niet ik mijn voor nie się na jest że bir ve bu
için çok yang dan tidak saya ini untuk och att jag inte är og ikke jeg er ja ei että și nu este az
és nem jsem của và không tôi"""
ENGLISH, OTHERS = frozenset(_ENGLISH.split()), frozenset(_OTHERS.split())


def foreign_share(texts: Sequence[str]) -> float:
    """The share of the texts that show signs of another language."""
    return sum(map(_is_foreign, texts)) / len(texts)


def _is_foreign(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text[:2000].lower())
    signs = sum(word in OTHERS or not word.isascii() for word in words)
    return signs > sum(word in ENGLISH for word in words)
