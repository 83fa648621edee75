"""A config's values, checked as they are read."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeAlias

from .. import _errors

Size: TypeAlias = tuple[int, int]
"""(height, width)"""

MOST_SIDE = 1 << 20
_MOST_AREA = 1 << 62  # some configs say "no limit" with a huge number
_SIZES = ("size", "crop_size", "pad_size")
_COLORS = ("image_mean", "image_std", "mean", "std")


def _whole(name: str, value: Any, most: int = MOST_SIDE, least: int = 1) -> int:
    is_whole = isinstance(value, float) and value.is_integer()  # such as 1e6
    return _errors.integer(name, int(value) if is_whole else value, least, most)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def size_parts(size: Any) -> dict[str, Any]:
    """What a dict or transformers' SizeDict holds, apart from its empty places."""
    return {key: value for key, value in dict(size).items() if value is not None}


class Settings:
    """As in transformers, a null does not bring back the default: a null flag is off."""

    def __init__(self, options: Mapping[str, Any], backend: str) -> None:
        self._options = options
        self.backend = backend

    def __getitem__(self, name: str) -> Any:
        return self._options.get(name)

    def flag(self, name: str) -> bool:
        if self[name] not in (True, False, None):
            raise TypeError(f"{name} is {self[name]!r:.80}; it must be true or false")
        return bool(self[name])

    def refuse_flags(self, *names: str) -> None:
        for name in names:
            if self.flag(name):
                raise ValueError(f"{name} is true, and for this processor it must be false")

    def integer(self, name: str, most: int = MOST_SIDE, least: int = 1) -> int:
        return _whole(name, self[name], most, least)

    def integers(self, name: str, count: int, values: Any = None) -> tuple[int, ...]:
        """The option, or `values` that are a part of it."""
        values = self[name] if values is None else values
        if not isinstance(values, list | tuple) or len(values) != count:
            raise ValueError(f"{name} has {values!r:.80}, where it needs {count} integers")
        return tuple(_whole(name, value) for value in values)

    def positive(self, name: str) -> float:
        if not _is_number(self[name]) or self[name] <= 0:
            raise ValueError(f"{name} is {self[name]!r:.80}; it must be a number above 0")
        return float(self[name])

    def per_channel(self, name: str) -> tuple[float, ...]:
        value = self[name].tolist() if hasattr(self[name], "tolist") else self[name]
        values = value if isinstance(value, list | tuple) else [value]
        if len(values) not in (1, 3) or not all(map(_is_number, values)):
            raise ValueError(f"{name} is {value!r:.80}; it must be one number or three")
        return tuple(map(float, values)) * (3 // len(values))

    def choice(self, name: str, choices: Sequence[str | None]) -> str | None:
        return choices[_errors.choice(name, getattr(self[name], "value", self[name]), choices)]

    def _spelled_out(self, name: str) -> Any:
        """A size as a dict, from any spelling that transformers takes."""
        size = self[name]
        if hasattr(size, "__index__"):
            is_square = name != "size" or self.flag("default_to_square")
            size = {"height": size, "width": size} if is_square else {"shortest_edge": size}
        elif isinstance(size, list | tuple):
            size = dict(zip(("height", "width"), self.integers(name, 2), strict=True))
        elif isinstance(size, Mapping) or hasattr(size, "shortest_edge"):
            size = size_parts(size)
        return size

    def attribute(self, name: str) -> Any:
        """The option as transformers' attribute has it, and unchangeable."""
        if name in _SIZES and isinstance(size := self._spelled_out(name), dict):
            return MappingProxyType(size)
        if name in _COLORS and self[name] is not None:
            return self.per_channel(name)
        return _frozen(self[name])

    def size(self, name: str, *forms: Sequence[str]) -> dict[str, int]:
        """A size with the keys of one of the forms."""
        size = self._spelled_out(name)
        if not isinstance(size, dict) or set(size) not in map(set, forms):
            wanted = ", or ".join(" and ".join(form) for form in forms)
            raise ValueError(f"{name} is {self[name]!r:.80}; it must have {wanted}")
        return {key: _whole(f"{name}'s {key}", value, _MOST_AREA) for key, value in size.items()}

    def height_and_width(self, name: str) -> Size:
        size = self.size(name, ("height", "width"))
        return _whole(f"{name}'s height", size["height"]), _whole(f"{name}'s width", size["width"])
