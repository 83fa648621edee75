"""Packets as NVDEC must have them, and the signs that it would not give FFmpeg's frames.

The chief sign is a new size: NVDEC would scale such frames in its own way, and not say so.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from . import _nal
from ._cursor import Feed
from ._facts import Facts
from ._index import Index

Pictures: TypeAlias = "Iterator[tuple[bytes, int, bool]]"
"""As a Feed, of those that NVDEC must give out, so that a loss is a sign of damage."""

Chunks: TypeAlias = "Iterator[tuple[bytes, list[int]]]"
"""What NVDEC gets in one call, and the ranks of the pictures in it."""

_MOST_IN_A_CHUNK = 8  # each needs a surface
_AV1_SEQUENCE_HEADER, _AV1_TEMPORAL_DELIMITER = 1, 2
_VP9_HEADER_BYTES = 10


class DeclinedError(Exception):
    """Why NVDEC does not decode this video."""


def _split(feed: Feed, stream: _nal.Units) -> Iterator[tuple[list[bytes], int, bool]]:
    for packet, rank, is_spare in feed:
        units = stream.split(bytes(packet))
        if stream.has_new_sequence(units):
            raise DeclinedError("the parameter sets change within the video")
        yield units, rank, is_spare


def _h264(feed: Feed, entry_rank: int, stream: _nal.Units) -> Pictures:
    """Pictures that are shown ahead of the keyframe lack their references, unless it is an IDR."""
    least_rank = entry_rank
    for units, rank, is_spare in _split(feed, stream):
        if rank == entry_rank:
            if not _nal.is_h264_intra(units):
                raise DeclinedError("the video is refreshed gradually, with no intra frames")
            least_rank = 0 if _nal.is_h264_idr(units) else entry_rank
            yield _nal.join(stream.parameter_sets + units), rank, is_spare
        elif units and rank >= least_rank and not (is_spare and _nal.is_h264_disposable(units)):
            yield _nal.join(units), rank, is_spare


def _hevc(feed: Feed, entry_rank: int, stream: _nal.Units) -> Pictures:
    for units, rank, is_spare in _split(feed, stream):
        kind = _nal.hevc_picture_type(units)
        if rank == entry_rank:
            if kind not in _nal.HEVC_RANDOM_ACCESS:
                raise DeclinedError("a keyframe is no point of random access")
            yield _nal.join(stream.parameter_sets + units), rank, is_spare
        elif units and not (rank < entry_rank and kind in _nal.HEVC_SKIPPED_LEADING):
            yield _nal.join(units), rank, is_spare


def _in_chunks(pictures: Pictures) -> Chunks:
    """Each call hands over the GIL twice, which is what limits a loader. A call has one timestamp,
    for its first picture, so only spare ones go along."""
    parts: list[bytes] = []
    ranks: list[int] = []
    for data, rank, is_spare in pictures:
        if parts and (not is_spare or len(parts) == _MOST_IN_A_CHUNK):
            yield b"".join(parts), ranks
            parts, ranks = [], []
        parts.append(data)
        ranks.append(rank)
    if parts:
        yield b"".join(parts), ranks


def _vp9_size(packet: bytes) -> tuple[int, int] | None:
    """The (height, width) of its first frame, in profile 0 or 2, unless that is a reference's."""
    header = int.from_bytes(packet[:_VP9_HEADER_BYTES].ljust(_VP9_HEADER_BYTES, b"\0"), "big")

    def field(start: int, length: int = 1) -> int:
        return header >> (8 * _VP9_HEADER_BYTES - start - length) & ((1 << length) - 1)

    is_deep, repeats, is_inter, is_shown, is_resilient = map(field, range(3, 8))
    if repeats:
        return None
    if not is_inter:
        start = 8 + 24 + is_deep + 4  # the sync code, the depth, the matrix and range
    elif not is_shown and field(8):  # intra only
        return None
    else:
        start = 8 + (not is_shown) + 2 * (not is_resilient) + 8 + 3 * 4  # the references
        if field(start, 3):
            return None
        start += 3
    return field(start + 16, 16) + 1, field(start, 16) + 1


def _vp9(feed: Feed, facts: Facts) -> Chunks:
    for packet, rank, _ in feed:
        data = bytes(packet)
        if _vp9_size(data) not in (None, (facts.height, facts.width)):
            raise DeclinedError("the frames' size changes within the video")
        yield data, [rank]


def av1_sequence(units: bytes) -> bytes | None:
    """The sequence header that they start with. It is too short for a length of two bytes."""
    while len(units) >= 2:
        kind, has_extension = units[0] >> 3 & 15, units[0] >> 2 & 1
        if kind == _AV1_SEQUENCE_HEADER and not has_extension:
            return units[2 : 2 + units[1]]
        if kind != _AV1_TEMPORAL_DELIMITER:
            break
        units = units[2 + has_extension :]
    return None


def _av1(feed: Feed, index: Index) -> Chunks:
    first = av1_sequence(index.opening)  # the container's copy often differs in some detail
    for packet, rank, _ in feed:
        data = bytes(packet)
        if av1_sequence(data) not in (None, first):
            raise DeclinedError("the sequence header changes within the video")
        yield data, [rank]


def chunks(feed: Feed, entry_rank: int, index: Index, extradata: bytes) -> Chunks:
    """`feed` starts at the keyframe of `entry_rank`."""
    facts = index.facts
    if facts.codec == "vp9":
        return _vp9(feed, facts)
    if facts.codec == "av1":
        return _av1(feed, index)
    convert = _h264 if facts.codec == "h264" else _hevc
    return _in_chunks(convert(feed, entry_rank, _nal.Units(facts.codec, extradata)))
