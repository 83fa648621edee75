"""Texts for the operators that draw, whose font has one glyph for each character."""

from __future__ import annotations

import unicodedata
from typing import Any

_MISSING = "\x01"  # which is drawn as an empty box


def as_drawn(name: str, value: Any) -> Any:
    """In nested lists, accents are joined to their letters, and no NUL is left to end a text."""
    if getattr(getattr(value, "dtype", None), "kind", "") in ("U", "T", "O"):
        value = value.tolist()
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).replace("\0", _MISSING)
    if not isinstance(value, list | tuple):
        return value
    others = [item for item in value if not isinstance(item, str)]
    if 0 < len(others) < len(value):
        raise TypeError(f"{name} has {others[0]!r:.80} among its texts; each must be a str")
    return [as_drawn(name, item) for item in value]
