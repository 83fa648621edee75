"""The options of decoding, which `decode`, transforms and the loader share."""

from __future__ import annotations

import contextlib
import functools
import numbers
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, cast

from . import _arguments, _errors, _native, _registry
from ._tensor import DTYPES

LOADER_ON_ERROR = ("raise", "keep", "skip", "replace")
"""By pxf_on_error."""

_MODES = ("RGB", "BGR", "L", "RGBA", "unchanged")
_DTYPES = ("uint8", "uint16")
_BACKENDS = ("pixfeed", "nvjpeg")
_MOST = {
    "max_pixels": 1 << 29,
    "max_file_bytes": (1 << 63) - 1,
    "max_scans": (1 << 31) - 1,
    "memory_limit": (1 << 63) - 1,
    "preallocate_width_hint": 1 << 20,
    "preallocate_height_hint": 1 << 20,
}


class Decoding(TypedDict, total=False):
    """The keyword options. `decode` describes them."""

    dtype: Any
    background: int | Sequence[int] | None
    allow_truncated: bool
    max_pixels: int | None
    max_file_bytes: int | None
    max_scans: int | None
    memory_limit: int | None
    backend: str
    hw_decoder_load: float | None
    preallocate_width_hint: int | None
    preallocate_height_hint: int | None


def _background(colour: Any) -> bytes:
    if colour is None:
        return b""
    levels = list(colour) if hasattr(colour, "__len__") else [colour] * 3
    if isinstance(colour, str) or len(levels) != 3:
        raise ValueError(f"background is {colour!r}; it must be (red, green, blue), or one level")
    return bytes(_errors.integer("background", level, 0, 255) for level in levels)


@functools.cache
def _load_nvjpeg() -> None:
    """The C library cannot know where pip puts nvJPEG, but finds it once it is loaded."""
    import ctypes

    for folder in sys.path:
        for library in Path(folder).glob("nvidia/*/lib/libnvjpeg.so.1?"):
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(library))


def _engine_share(backend: str, load: Any) -> float:
    _errors.choice("backend", backend, _BACKENDS)
    if load is None:
        load = float(backend == "nvjpeg")
    if not isinstance(load, numbers.Real):
        raise TypeError(f"hw_decoder_load is {load!r}; it must be a number from 0 to 1")
    if load:
        _load_nvjpeg()
    return float(load)


def _count(options: dict[str, Any], name: str) -> int:
    """Zero tells the C library to use its default. DALI's users give it for no hint."""
    value = options.get(name)
    least = 0 if name.endswith("_hint") else 1
    if isinstance(value, float) and value.is_integer():  # such as 2e9
        value = int(value)
    return 0 if value is None else _errors.integer(name, value, least, _MOST[name])


def check_names(options: dict[str, Any]) -> None:
    if unknown := options.keys() - Decoding.__annotations__.keys():
        known = ["device", "mode", "apply_orientation", "on_error", *Decoding.__annotations__]
        hint = _arguments.hint(min(unknown), set(known) - unknown)
        raise TypeError(
            f"there is no argument {min(unknown)!r}{hint}; the options of decoding are "
            f"{', '.join(Decoding.__annotations__)}"
        )


def pack(
    device: int,
    mode: str = "RGB",
    apply_orientation: bool = True,
    on_error: str = "raise",
    policies: Sequence[str] = LOADER_ON_ERROR[:2],
    /,
    **options: Any,
) -> _native.DecodeOptions:
    dtype, *rest = _pack_keywords(options) if options else _DEFAULT_KEYWORDS
    mode_number = _errors.choice("mode", mode, _MODES)
    policy = _errors.choice("on_error", on_error, policies)
    packed = (device, mode_number, dtype, policy, not apply_orientation, *rest)
    return cast("_native.DecodeOptions", packed)


def _pack_keywords(options: dict[str, Any]) -> tuple[Any, ...]:
    check_names(options)
    dtype = _registry.type_name(options.get("dtype") or "uint8")
    _errors.choice("dtype", dtype, _DTYPES)
    return (
        DTYPES.index(dtype),
        bool(options.get("allow_truncated")),
        _background(options.get("background")),
        _count(options, "max_pixels"),
        _count(options, "max_file_bytes"),
        _count(options, "max_scans"),
        _engine_share(options.get("backend", "pixfeed"), options.get("hw_decoder_load")),
        _count(options, "preallocate_width_hint"),
        _count(options, "preallocate_height_hint"),
        _count(options, "memory_limit"),
    )


_DEFAULT_KEYWORDS = _pack_keywords({})
