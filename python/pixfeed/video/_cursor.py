"""Finding frames: from a keyframe on, or from where the decoder already is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeAlias

import av

from .._tensor import Tensor
from ._demuxer import Demuxer, Packet, refilled
from ._index import Index
from ._source import BadVideoError

Frame: TypeAlias = "av.VideoFrame | Tensor"
"""PyAV's, or NVDEC's surface. It is valid until the next is asked for."""

Feed: TypeAlias = "Iterable[tuple[Packet, int, bool]]"
"""Packets, each with its rank and whether its frame can be done without."""

# With gradual refresh a keyframe only starts the picture's recovery, so an earlier one is needed.
_STEPS_BACK = (0, 1, 4)


class Decoder(Protocol):
    stream: int
    """On which work on its frames must be queued."""

    def decode(self, feed: Feed, entry_rank: int) -> Iterator[tuple[int, Frame]]:
        """Starts afresh at a keyframe, and gives frames by rank. It ends any earlier call's."""

    def close(self) -> None: ...


class Cursor:
    def __init__(self, demuxer: Demuxer, index: Index, decoder: Decoder) -> None:
        self.decoder = decoder
        self._demuxer, self._index = demuxer, index
        self._run: Iterator[tuple[int, Frame]] | None = None
        self._passed = self._last_wanted = -1
        self._wanted: set[int] = set()

    def _feed(self) -> Feed:
        """A later request may go on from here, so only what lies before this one's end is spare."""
        ranks, preambles = self._index.ranks, self._index.preambles
        end = next((own for own in self._index.restarts if own > self._demuxer.next), len(ranks))
        while (number := self._demuxer.next) < end:
            rank = ranks.item(number)
            packet = next(self._demuxer, None)
            if packet is None:
                raise BadVideoError("io", "the file changed while it was read")
            if number in preambles:
                packet = refilled(packet, preambles[number] + bytes(packet))
            yield packet, rank, 0 <= rank < self._last_wanted and rank not in self._wanted

    def _start(self, entry: int) -> Iterator[tuple[int, Frame]]:
        index = self._index
        near = index.keyframes[max(entry - 1, 0) : entry + 1][::-1]
        self._demuxer.move_to(near[0].number, near, index.known)
        return self.decoder.decode(self._feed(), index.key_ranks[entry])

    def _advance(self, run: Iterator[tuple[int, Frame]], rank: int) -> Frame | None:
        found = next((own for own in run if own[0] >= rank), None)
        if found is None or found[0] != rank:
            return None
        self._run, self._passed = run, rank
        return found[1]

    def _find(self, rank: int) -> Frame:
        entry = self._index.entry_for(rank)
        run, self._run = self._run, None  # so that none is left after a failure
        is_near = self._passed < rank and self._index.keyframes[entry].number <= self._demuxer.next
        if run and is_near and (frame := self._advance(run, rank)) is not None:
            return frame
        for earlier in dict.fromkeys(max(entry - step, 0) for step in _STEPS_BACK):
            if (frame := self._advance(self._start(earlier), rank)) is not None:
                return frame
        number = self._index.frames.searchsorted(rank)
        raise BadVideoError("corrupt", f"the video is damaged: frame {number} cannot be decoded")

    def frames(self, ranks: list[int]) -> Iterator[Frame]:
        """`ranks` rise."""
        self._wanted, self._last_wanted = set(ranks), max(ranks, default=-1)
        return map(self._find, ranks)

    def close(self) -> None:
        self._run = None
        self.decoder.close()
