"""Colours written as texts, for the operators that draw."""

from __future__ import annotations

import numbers
import re
from typing import Any

_OPAQUE = 255
_COMMON = {
    "black": "#000000",
    "white": "#ffffff",
    "gray": "#808080",
    "red": "#ff0000",
    "green": "#008000",
    "blue": "#0000ff",
    "cyan": "#00ffff",
    "magenta": "#ff00ff",
    "yellow": "#ffff00",
    "orange": "#ffa500",
}
"""CSS's, as Pillow's are. Other names need Pillow."""


def _parse(text: str) -> tuple[int, ...]:
    text = _COMMON.get(text.lower(), text)
    if re.fullmatch(r"#([0-9a-fA-F]{2}){3,4}", text):
        return tuple(bytes.fromhex(text[1:]))
    try:
        from PIL import ImageColor
    except ImportError:
        raise ValueError(f"the colour {text!r:.80} needs Pillow; or write it as #rrggbb") from None
    try:
        return tuple(ImageColor.getrgb(text))
    except ValueError:
        raise ValueError(f"{text!r:.80} is not a colour") from None


def as_rgba(value: Any) -> Any:
    """Each colour in nested lists becomes four numbers, so that their forms can be mixed."""
    if getattr(getattr(value, "dtype", None), "kind", "") == "U":
        value = value.tolist()
    if isinstance(value, str):
        value = _parse(value)
    if not isinstance(value, list | tuple):
        return value
    if len(value) == 3 and all(isinstance(level, numbers.Real) for level in value):
        return (*value, _OPAQUE)
    return [as_rgba(item) for item in value]
