"""How a video is to be decoded."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .. import _errors, _registry

BACKENDS = ("auto", "nvdec", "pyav")
_DEFAULT_MAX_PIXELS, _MOST_PIXELS = 178_956_970, 1 << 29  # as for images
_LONGEST_SIDE = 1 << 20


@dataclass(frozen=True)
class Options:
    """
    Attributes:
        threads: For PyAV's decoder, where 0 leaves the number to FFmpeg.
    """

    device: int
    backend: str
    size: int | tuple[int, ...] | None
    dtype: str
    apply_orientation: bool
    allow_truncated: bool
    max_pixels: int
    threads: int


def check_size(size: Any) -> int | tuple[int, ...] | None:
    if size is None or not hasattr(size, "__len__"):
        return None if size is None else _errors.integer("size", size, 1, _LONGEST_SIDE)
    if len(size) != 2:
        raise ValueError(f"size is {size!r:.80}; it must be (height, width), or the shorter side")
    return tuple(_errors.integer("a side of size", side, 1, _LONGEST_SIDE) for side in size)


def check(
    device: int,
    backend: str,
    size: Any,
    threads: int,
    dtype: Any = "uint8",
    apply_orientation: bool = True,
    allow_truncated: bool = False,
    max_pixels: Any = None,
) -> Options:
    _errors.choice("backend", backend, BACKENDS)
    if backend == "nvdec" and not device:
        raise ValueError("backend is 'nvdec', which needs the device to be a GPU")
    dtype = _registry.type_name(dtype or "uint8")
    _errors.choice("dtype", dtype, ("uint8", "uint16"))
    if isinstance(max_pixels, float) and max_pixels.is_integer():
        max_pixels = int(max_pixels)
    max_pixels = _DEFAULT_MAX_PIXELS if max_pixels is None else max_pixels
    return Options(
        device,
        backend,
        check_size(size),
        dtype,
        bool(apply_orientation),
        bool(allow_truncated),
        _errors.integer("max_pixels", max_pixels, 1, _MOST_PIXELS),
        threads,
    )
