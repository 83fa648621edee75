"""Decoding on a GPU's NVDEC engines. PyNvVideoCodec gets only packets, and never sees the file."""

from __future__ import annotations

import functools
import importlib
import itertools
from collections.abc import Iterator
from typing import Any

from .._tensor import Tensor
from . import _bitstream
from ._bitstream import DeclinedError
from ._cursor import Feed
from ._demuxer import Demuxer
from ._index import Index
from ._sessions import CODECS, Kind, Size, first_paragraph, pool

# NVDEC takes other profiles too, but its frames of lossless H.264 are sometimes wrong.
_PROFILES = {
    "h264": ("Constrained Baseline", "Baseline", "Main", "High", "High 10"),
    "hevc": ("Main", "Main 10", "Main Still Picture", "Rext"),
}
_TICKS_A_RANK = 1 << 32  # the timestamps that the parser makes up for other pictures lie between


@functools.cache
def _library() -> Any:
    """The module, or why there is none."""
    try:
        return importlib.import_module("PyNvVideoCodec")
    except ModuleNotFoundError:
        return "PyNvVideoCodec is not installed; run `pip install 'pixfeed[video-gpu]'`"
    except (ImportError, RuntimeError) as error:  # it loads the driver's libraries at once
        return f"PyNvVideoCodec cannot start: {first_paragraph(error)}"


@functools.cache
def _capabilities(device: int, codec: str, depth: int) -> dict[str, int]:
    library = _library()
    try:
        kind = getattr(library.cudaVideoCodec, CODECS[codec])
        return dict(library.GetDecoderCaps(gpuid=device - 1, codec=kind, bitdepth=depth))
    except Exception:  # the library has several kinds, and they all mean this
        return {"supported": 0}


def objection(index: Index, device: int) -> str | None:
    """Why NVDEC would not give the same frames as PyAV, if that is known beforehand."""
    facts = index.facts
    height, width = facts.height, facts.width
    if isinstance(_library(), str):
        return str(_library())
    if facts.codec not in CODECS:
        return f"the codec is {facts.codec}, and not one of {', '.join(CODECS)}"
    if not facts.is_ours_to_convert:
        return f"its {facts.pixel_format} frames are not 4:2:0 in BT.601, BT.709 or BT.2020"
    if facts.profile not in _PROFILES.get(facts.codec, [facts.profile]):
        return f"its profile of {facts.codec} is {facts.profile}"
    if index.was_decoded:
        return "the video is interlaced, or its container does not give the order of its frames"
    if index.preambles:
        return "the parameter sets change within the video"
    if height % 2 or width % 2:
        return f"its frames of {width}x{height} have an odd side"
    limits = _capabilities(device, facts.codec, facts.depth)
    if not limits["supported"]:
        return f"this GPU does not decode {facts.codec} of {facts.depth} bits"
    if not (
        limits["width_min"] <= width <= limits["width_max"]
        and limits["height_min"] <= height <= limits["height_max"]
    ):
        return f"its frames of {width}x{height} are outside this GPU's limits"
    return None


class NvdecDecoder:
    def __init__(self, demuxer: Demuxer, index: Index) -> None:
        self._index, facts = index, index.facts
        self._extradata = demuxer.stream.codec_context.extradata or b""
        self._size = Size(facts.height, facts.width, facts.coded_size)
        sequence = _bitstream.av1_sequence(index.opening) if facts.codec == "av1" else None
        kind = Kind(demuxer.options.device, facts.codec, facts.depth, sequence)
        self._session = pool.take(_library(), kind, self._size)
        self.stream = self._session.stream

    def decode(self, feed: Feed, entry_rank: int) -> Iterator[tuple[int, Tensor]]:
        session = self._session
        session.start(self._size)
        awaited: set[int] = set()
        stamped: set[int] = set()
        chunks = _bitstream.chunks(feed, entry_rank, self._index, self._extradata)
        for data, ranks in itertools.chain(chunks, [(b"", [])]):
            awaited.update(ranks)
            stamped.update(ranks[:1])
            for frame in session.decode(data, ranks[0] * _TICKS_A_RANK if ranks else 0):
                rank = min(awaited, default=None)
                said, rest = divmod(frame.timestamp, _TICKS_A_RANK)
                is_stamped = not rest and said in stamped
                if rank is None or (said != rank if is_stamped else rank in stamped):
                    session.has_failed = True
                    raise DeclinedError("a frame was lost, or came out of order")
                awaited.remove(rank)
                if is_stamped:
                    stamped.remove(rank)
                    yield rank, session.surface(frame)

    def close(self) -> None:
        pool.give_back(self._session)
