"""Resizing and re-encoding an image, or a batch of them."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import _registry, ops
from .._decode import decode
from .._encode import encode
from .._errors import DecodeError
from .._wrap import as_batch
from ._images import WRITTEN_EXTENSIONS, Header

DEFAULT_QUALITY = 90


class Wanted(NamedTuple):
    image: str | bytes
    header: Header
    format: str
    """The one to write."""


class Recoded(NamedTuple):
    data: bytes
    size: tuple[int, int]
    """(height, width), upright."""


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise DecodeError(str(error.strerror), "io", path) from None


def _pixels(image: str | bytes, header: Header, format: str, device: str) -> Any:
    """Upright, and with as much of the file's depth and alpha as the format can hold."""
    import numpy as np

    if "jpeg" in (format, header.format):
        return decode(image, device, "L" if header.is_grey else "RGB")
    dtype = "uint16" if format == "png" and header.bit_depth > 8 else "uint8"
    pixels = decode(image, mode="RGBA", dtype=dtype).numpy()
    if pixels[..., 3].min() == np.iinfo(dtype).max:
        return pixels[..., : 1 if header.is_grey else 3]
    return pixels[..., ::3] if header.is_grey else pixels


@dataclasses.dataclass(frozen=True)
class Recoder:
    """All that decides an image's new bytes."""

    short_side: int | None
    long_side: int | None
    format: str | None
    quality: int | None
    resize_reference: str = dataclasses.field(default_factory=_registry.installed_pillow)

    def format_for(self, format: str | None) -> str:
        return self.format or (format if format and format in WRITTEN_EXTENSIONS else "png")

    def _size(self, height: int, width: int) -> tuple[int, int]:
        limits = (self.short_side, min(height, width)), (self.long_side, max(height, width))
        scale = min([1, *(limit / side for limit, side in limits if limit)])
        return max(round(height * scale), 1), max(round(width * scale), 1)

    def _can_copy(self, header: Header, format: str) -> bool:
        if self.format or header.format != format or (self.quality is not None and format != "png"):
            return False
        if not (self.short_side or self.long_side):
            return True
        # Beside images that were turned upright, none should depend on its reader to turn it.
        return header.orientation == 1 and self._size(*header.upright_size) == header.upright_size

    @property
    def _quality(self) -> int:
        return DEFAULT_QUALITY if self.quality is None else self.quality

    def makes_jpeg(self, wanted: Wanted) -> bool:
        return wanted.format == "jpeg" and not self._can_copy(wanted.header, wanted.format)

    def recode_to_jpegs(self, batch: Mapping[int, Wanted], device: str) -> dict[int, Recoded]:
        """Those that decode. The images are all grey, or all in colour."""
        mode = "L" if next(iter(batch.values())).header.is_grey else "RGB"
        pixels = decode([own.image for own in batch.values()], device, mode, on_error="keep")
        errors = pixels.errors
        places = {key: place for place, key in enumerate(batch) if not errors[place]}
        if not places:
            return {}
        if len(places) < len(batch):
            pixels = as_batch([pixels[place] for place in places.values()])
        sizes = [self._size(*batch[key].header.upright_size) for key in places]
        if self.short_side or self.long_side:
            pixels = ops.resize(pixels, sizes, "bicubic", reference=self.resize_reference)
        files = encode(pixels, "jpeg", quality=self._quality)
        return dict(zip(places, map(Recoded, files, sizes), strict=True))

    def recode(self, wanted: Wanted, device: str) -> Recoded:
        """Every device gives the same bytes. A GPU is used for what it can encode: JPEG."""
        if device != "cpu" and wanted.format == "jpeg":
            with contextlib.suppress(MemoryError):  # it may be busy training
                return self._recode_on(device, *wanted)
        return self._recode_on("cpu", *wanted)

    def _recode_on(self, device: str, image: str | bytes, header: Header, format: str) -> Recoded:
        """A file that needs no change keeps its bytes, once it has been seen to decode."""
        size = self._size(*header.upright_size)
        if self._can_copy(header, format):
            decode(image, device)
            return Recoded(image if isinstance(image, bytes) else _read(image), size)
        pixels = _pixels(image, header, format, device)
        try:
            if size != header.upright_size:
                pixels = ops.resize(pixels, size, "bicubic", reference=self.resize_reference)
            data = (
                encode(pixels, format)
                if format == "png"
                else encode(pixels, format, quality=self._quality)
            )
        except ValueError as error:  # such as a side that is too long for the format
            raise DecodeError(str(error), "unsupported", "") from None
        return Recoded(data, size)
