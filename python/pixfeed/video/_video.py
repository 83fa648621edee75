"""An open video, and the choice of its decoder."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from .. import _device, _native
from .._tensor import Tensor
from . import _nvdec
from ._bitstream import DeclinedError
from ._cursor import Cursor
from ._demuxer import Demuxer
from ._index import index_of
from ._options import Options
from ._pixels import Converter
from ._pyav import PyAvDecoder
from ._source import BadVideoError, Source, reading

ROUTE_GPU, ROUTE_CPU, ROUTE_UNSUPPORTED, ROUTE_DAMAGED = range(1, 5)
"""By pxf_route."""


class Video:
    """It raises BadVideoError, and serves one thread at a time.

    Args:
        check_wanted: As in Demuxer.

    Attributes:
        fallback: Why a GPU's video is decoded on the CPU, if it is and that was not asked for.
    """

    def __init__(
        self, source: Source, options: Options, check_wanted: Callable[[], None] = lambda: None
    ) -> None:
        self._options = options
        self._cursor: Cursor | None = None
        self.fallback: str | None = None
        wants_nvdec = options.device != _device.CPU and options.backend != "pyav"
        self.route = ROUTE_GPU if wants_nvdec else ROUTE_CPU
        with reading():
            self._demuxer = Demuxer(source, options, check_wanted)
        try:
            with reading():
                self.index = index_of(self._demuxer)
            self.converter = Converter(self.index.facts, options)
            if wants_nvdec and (reason := _nvdec.objection(self.index, options.device)):
                self._fall_back(reason, ROUTE_UNSUPPORTED)
        except BaseException:
            self.close()
            raise

    def _fall_back(self, reason: str, route: int) -> None:
        self._close_decoder()
        if self._options.backend == "nvdec":
            kind = "corrupt" if route == ROUTE_DAMAGED else "unsupported"
            raise BadVideoError(kind, f"NVDEC cannot decode it: {reason}")
        self.fallback, self.route = reason, route

    def _read(self, places: dict[int, list[int]], count: int) -> Tensor:
        if self._cursor is None:
            kind = _nvdec.NvdecDecoder if self.route == ROUTE_GPU else PyAvDecoder
            decoder = kind(self._demuxer, self.index)
            self._cursor = Cursor(self._demuxer, self.index, decoder)
        stream = self._cursor.decoder.stream
        clip = self.converter.allocate(count, stream)
        ranks = sorted(places)
        for rank, frame in zip(ranks, self._cursor.frames(ranks), strict=True):
            for place in places[rank]:
                self.converter.convert(frame, clip[place], stream)
        _native.batch_synchronize(clip._handle)
        return clip

    def read(self, numbers: Sequence[int]) -> Tensor:
        """Those frames, as FHWC that is complete. Each is decoded once, in the video's order."""
        places: dict[int, list[int]] = defaultdict(list)
        for place, number in enumerate(numbers):
            places[self.index.frames.item(number)].append(place)
        with reading():
            if self.route == ROUTE_GPU:
                try:
                    return self._read(places, len(numbers))
                except DeclinedError as error:
                    self._fall_back(str(error), ROUTE_UNSUPPORTED)
                except BadVideoError as error:  # FFmpeg has the last word on damage
                    self._fall_back(str(error), ROUTE_DAMAGED)
            return self._read(places, len(numbers))

    def _close_decoder(self) -> None:
        cursor, self._cursor = self._cursor, None
        if cursor:
            cursor.close()

    def close(self) -> None:
        self._close_decoder()
        self._demuxer.close()
