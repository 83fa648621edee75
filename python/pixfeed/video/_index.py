"""Which packet holds which frame, and where decoding can start.

A packet has a *number*, its place in the file, and a *rank*, its place in the decoder's output.
Decoders are given ranks as timestamps, so every frame that comes out says which it is. Frames that
an edit list hides have ranks too, so a frame's index need not be its rank.
"""

from __future__ import annotations

import bisect
import contextlib
import os
import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from ._demuxer import Demuxer, Keyframe, Packet, Signature, check_pixels, refilled
from ._facts import Facts, facts_of
from ._source import BadVideoError
from ._survey import NO_TIME, Survey

NO_RANK = -1
LONGEST_DELAY = 16
"""Of H.264, in frames. It need not declare its own, and FFmpeg loses frames while it finds out."""
_USUAL_RATE = 25  # FFmpeg's, for a stream that has no timing at all
_OPENING_BYTES = 136  # enough for the sequence header of AV1
_CACHED_BYTES = 128 << 20
_BYTES_OF = {"video": 2048, "keyframe": 400, "packet": 24}
# In any other codec a packet may hold no frame, or two.
_ONE_FRAME_A_PACKET = ("h264", "hevc", "vp9", "av1", "prores", "mjpeg", "ffv1", "rawvideo")


@dataclass(frozen=True)
class Index:
    """
    Attributes:
        ranks: Of each packet.
        frames: Each frame's rank, rising.
        times: Each frame's start in seconds, from 0, and then the last one's end.
        tick: The unit of the container's times, in seconds.
        key_ranks: Of each of `keyframes`, rising.
        known: The numbers of keyframes.
        was_decoded: Whether the order had to be found by decoding everything.
        delay: The most frames that a decoder must hold back to give them in order.
        opening: The first bytes of the first keyframe.
        restarts: The numbers of the keyframes to which an edit list jumps. A decoder must start
            afresh there, or it would take the frames before for their references.
        preambles: The parameter sets to put ahead of a packet, by its number, if they change.
    """

    facts: Facts
    ranks: NDArray[Any]
    frames: NDArray[Any]
    times: NDArray[Any]
    tick: float
    keyframes: list[Keyframe]
    key_ranks: list[int]
    known: dict[Signature, int]
    was_decoded: bool
    delay: int
    opening: bytes
    restarts: list[int]
    preambles: dict[int, bytes]

    def entry_for(self, rank: int) -> int:
        """Among `keyframes`. An open GOP's leading frames thus start at the one before."""
        return max(bisect.bisect_right(self.key_ranks, rank) - 1, 0)

    @property
    def weight(self) -> int:
        counts = {"video": 1, "keyframe": len(self.keyframes), "packet": len(self.ranks)}
        return sum(_BYTES_OF[name] * count for name, count in counts.items())


def _decode_head(demuxer: Demuxer, head: dict[int, Packet]) -> dict[int | None, av.VideoFrame]:
    """By the packets' numbers. Leading frames that refer to what was cut off are missing."""
    decoder, frames = demuxer.stream.codec_context, []
    for place, (number, packet) in enumerate(head.items()):
        copy = refilled(packet, bytes(packet))  # without the flag that would discard its frame
        copy.pts = number
        with contextlib.suppress(*([av.InvalidDataError] if place else [])):
            frames += decoder.decode(copy)
    with contextlib.suppress(av.InvalidDataError):
        frames += decoder.decode(None)
    decoder.flush_buffers()
    first = min(head)
    return {frame.pts: frame for frame in frames if frame.pts == first or not frame.is_corrupt}


def _stated_order(
    survey: Survey, is_shown: NDArray[Any], facts: Facts, demuxer: Demuxer
) -> NDArray[Any] | None:
    """The packets' numbers by rank, if their timestamps can be believed."""
    is_plain = facts.codec in _ONE_FRAME_A_PACKET and not facts.is_interlaced
    if not (is_plain and demuxer.stores_pts) or (survey.pts == NO_TIME).any():
        return None
    order = np.lexsort((survey.pts, survey.groups))
    if (np.diff(survey.pts[order[is_shown[order]]]) <= 0).any():
        return None
    # Some muxers give frames that are reordered the times of their packets.
    is_in_file_order = (np.diff(order) > 0).all() and len(order) > len(survey.keyframes)
    return None if is_in_file_order and demuxer.stream.codec_context.has_b_frames else order


def _decoded_order(demuxer: Demuxer, survey: Survey) -> tuple[NDArray[Any], Facts]:
    demuxer.rewind()
    decoder, facts = demuxer.stream.codec_context, None
    if decoder.name == "h264":
        decoder.reorder_depth = LONGEST_DELAY
    numbers: dict[int, None] = {}
    restarts = set(survey.restarts)
    for number in range(len(survey.pts) + 1):
        packet = next(demuxer, None) if number < len(survey.pts) else None
        if packet is not None:
            packet.pts, packet.dts = number, None
        frames = []
        if number in restarts:
            frames = decoder.decode(None)
            decoder.flush_buffers()
        if number >= survey.keyframes[0].number:
            frames += decoder.decode(packet)
        for frame in frames:
            facts = facts or facts_of(frame, demuxer.stream)
            if frame.pts is not None:
                numbers[frame.pts] = None
        if packet is None:
            break
    if facts is None or not numbers:
        raise BadVideoError("corrupt", "no frame of the video can be decoded")
    return np.array(list(numbers)), facts


def _are_true(steps: NDArray[Any]) -> NDArray[Any]:
    """Recorders now and then give two frames one time, which must not move all the later ones."""
    return steps >= (0 if np.count_nonzero(steps) > len(steps) / 2 else 1)


def _times(survey: Survey, shown: NDArray[Any], stream: av.VideoStream) -> NDArray[Any]:
    """Where the container's times are missing or start again, frames follow at the usual pace."""
    tick = float(stream.time_base or 1)
    usual = 1 / float(stream.guessed_rate or stream.average_rate or _USUAL_RATE)
    stamps = survey.pts[shown]
    if (stamps == NO_TIME).any() or not _are_true(np.diff(stamps)).all():
        stamps = survey.dts[np.sort(shown)]
    if (stamps == NO_TIME).any():
        return np.arange(len(shown) + 1) * usual
    steps = np.diff(stamps)
    repairs = np.cumsum(np.where(_are_true(steps), 0, usual - steps * tick))
    starts = (stamps - stamps[0]) * tick + np.append(0, repairs)
    last = survey.durations[shown[-1]] * tick
    return np.append(starts, starts[-1] + (last if last > 0 else usual))


def _entries(survey: Survey, ranks: NDArray[Any]) -> tuple[list[Keyframe], list[int]]:
    """Where decoding may start, and from which rank on each place serves."""
    first, restarts = survey.keyframes[0], set(survey.restarts)
    keyframes, key_ranks = [first], [max(int(ranks[first.number]), 0)]
    next_ranks = np.minimum.accumulate(np.where(ranks == NO_RANK, len(ranks), ranks)[::-1])[::-1]
    for keyframe in survey.keyframes:
        rank, is_restart = int(ranks[keyframe.number]), keyframe.number in restarts
        if is_restart and rank == NO_RANK:  # it is hidden, and yet the only way into its edit
            rank = int(next_ranks[keyframe.number])
        if rank > key_ranks[-1] or (is_restart and rank == key_ranks[-1]):
            keyframes.append(keyframe)
            key_ranks.append(rank)
    return keyframes, key_ranks


def _build(demuxer: Demuxer) -> Index:
    survey = Survey(demuxer)
    first = survey.keyframes[0]
    head = _decode_head(demuxer, survey.head)
    is_lost = (survey.groups == 1) & (survey.pts < survey.pts[first.number])
    is_lost[[number for number in head if number is not None]] = False
    is_shown = survey.is_shown & ~is_lost
    order = None
    if first.number in head:
        facts = facts_of(head[first.number], demuxer.stream)
        order = _stated_order(survey, is_shown, facts, demuxer)
    was_decoded = order is None
    if order is None:
        order, facts = _decoded_order(demuxer, survey)
        shown = order
    else:
        shown = order[is_shown[order]]
    if not len(shown):
        raise BadVideoError("empty", "the video shows no frames")
    ranks = np.full(len(survey.pts), NO_RANK)
    ranks[order] = np.arange(len(order))
    keyframes, key_ranks = _entries(survey, ranks)
    times = _times(survey, shown, demuxer.stream)
    times.flags.writeable = False
    tick = float(demuxer.stream.time_base or 0)
    delay = int((order.argsort().argsort() - np.arange(len(order))).max())
    return Index(
        facts,
        ranks,
        ranks[shown],
        times,
        tick,
        keyframes,
        key_ranks,
        survey.known,
        was_decoded,
        delay,
        bytes(memoryview(survey.head[first.number])[:_OPENING_BYTES]),
        survey.restarts,
        survey.preambles,
    )


class _Cache:
    """An index costs a pass over its file, and a loader comes back to each file every epoch."""

    def __init__(self) -> None:
        self.most_bytes = _CACHED_BYTES
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._indexes: OrderedDict[Hashable, Index] = OrderedDict()
        self._weight = 0

    def get(self, key: Hashable) -> Index | None:
        with self._lock:
            if key in self._indexes:
                self._indexes.move_to_end(key)
            return self._indexes.get(key)

    def put(self, key: Hashable, index: Index) -> None:
        with self._lock:
            if self._indexes.setdefault(key, index) is index:
                self._weight += index.weight
            while self._weight > self.most_bytes:
                self._weight -= self._indexes.popitem(last=False)[1].weight


cache = _Cache()
os.register_at_fork(after_in_child=cache.clear)


def index_of(demuxer: Demuxer) -> Index:
    key = (demuxer.source.identity, demuxer.options.allow_truncated)
    index = cache.get(key) or _build(demuxer)
    check_pixels(index.facts.height, index.facts.width, demuxer.options)
    if demuxer.source.identity is not None:
        cache.put(key, index)
    return index
