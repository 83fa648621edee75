"""Single images: their names, their headers, and decoding many in bounded memory."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import itertools
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .. import _decode, _device, _native
from .._errors import DecodeError

T = TypeVar("T")
Item = TypeVar("Item")

FORMAT_OF_EXTENSION = {
    extension: format
    for format, extensions in {
        "jpeg": "jpg jpeg jpe jfif",
        "png": "png",
        "webp": "webp",
        "tiff": "tif tiff",
        "bmp": "bmp",
        "gif": "gif",
        "pnm": "pbm pgm ppm pnm",
        "jpeg2000": "jp2 j2k",
        "avif": "avif",
    }.items()
    for extension in extensions.split()
}
WRITTEN_EXTENSIONS = {"jpeg": "jpg", "png": "png", "webp": "webp"}

_PIXELS_AT_ONCE = 1 << 27
_AHEAD_PER_THREAD = 4
_FIRST_TRANSPOSING_ORIENTATION = 5


def format_by_name(path: str) -> str | None:
    return FORMAT_OF_EXTENSION.get(os.path.splitext(path)[1][1:].lower())


def built_formats() -> list[str]:
    return list(map(str, itertools.takewhile(bool, map(_native.format_name, itertools.count()))))


@dataclasses.dataclass(frozen=True)
class Header(_decode.ImageInfo):
    """All of pxf_image_info."""

    has_palette: bool
    is_cmyk: bool
    is_gpu_decodable: bool

    @property
    def is_grey(self) -> bool:
        return self.channels <= 2 and not self.has_palette

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def upright_size(self) -> tuple[int, int]:
        """(height, width)."""
        is_turned = self.orientation >= _FIRST_TRANSPOSING_ORIENTATION
        return (self.width, self.height) if is_turned else (self.height, self.width)


def read_header(image: str | bytes) -> Header:
    facts = _native.probe(_decode.native_source(image), True)
    has_palette, is_cmyk, is_gpu_decodable = map(bool, facts[-3:])
    return Header(*facts[:-3], has_palette, is_cmyk, is_gpu_decodable)


def attempt(function: Callable[..., T], *arguments: Any) -> T | DecodeError:
    try:
        return function(*arguments)
    except DecodeError as error:
        return error.with_traceback(None)  # its frames hold the image


class Workers:
    """Runs a function on threads. The library releases the GIL while it reads and decodes."""

    def __init__(self, threads: int | None, device: str = "cpu") -> None:
        self.device = device
        self._threads = threads or _device.device_info("cpu").threads
        self._free_pixels = _PIXELS_AT_ONCE
        self._freed = threading.Condition()

    @contextlib.contextmanager
    def room_for(self, *headers: Header) -> Iterator[None]:
        """Waits until the images fit beside the others. Those that never would run alone."""
        pixels = min(sum(header.pixels for header in headers), _PIXELS_AT_ONCE)
        with self._freed:
            self._freed.wait_for(lambda: self._free_pixels >= pixels)
            self._free_pixels -= pixels
        try:
            yield
        finally:
            with self._freed:
                self._free_pixels += pixels
                self._freed.notify_all()

    def map(
        self, function: Callable[[int], T], indices: Iterable[int]
    ) -> Generator[tuple[int, T | DecodeError], None, None]:
        """Each index in order, with its result or why its file is bad."""
        return self.run(lambda index: (index, attempt(function, index)), indices)

    def run(self, function: Callable[[Item], T], items: Iterable[Item]) -> Generator[T, None, None]:
        """The results, in order."""
        pool = ThreadPoolExecutor(self._threads)
        futures = (pool.submit(function, item) for item in items)
        try:
            ahead = collections.deque(itertools.islice(futures, self._threads * _AHEAD_PER_THREAD))
            while ahead:
                yield ahead.popleft().result()
                ahead.extend(itertools.islice(futures, 1))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
