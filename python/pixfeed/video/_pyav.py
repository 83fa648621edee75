"""Decoding on the CPU."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import av

from . import _streams
from ._cursor import Feed
from ._demuxer import Demuxer
from ._index import LONGEST_DELAY, NO_RANK, Index
from ._source import BadVideoError


class PyAvDecoder:
    def __init__(self, demuxer: Demuxer, index: Index) -> None:
        self._demuxer = demuxer
        # In HEVC, a "non-reference" picture may still serve a higher temporal layer.
        self._can_skip = index.facts.codec == "h264" and not index.was_decoded
        self._delay = min(index.delay, LONGEST_DELAY) if index.facts.codec == "h264" else 0
        self.stream = _streams.take(demuxer.options.device)

    def decode(self, feed: Feed, entry_rank: int) -> Iterator[tuple[int, av.VideoFrame]]:
        context = self._demuxer.stream.codec_context
        context.flush_buffers()
        context.reorder_depth = max(context.reorder_depth, self._delay)
        for packet, rank, is_spare in itertools.chain(feed, [(None, NO_RANK, False)]):
            if packet is not None:
                packet.pts, packet.dts = None if rank == NO_RANK else rank, None
            if self._can_skip:
                context.skip_frame = "NONREF" if is_spare else "DEFAULT"
            for frame in context.decode(packet):
                if frame.pts is None:
                    continue
                # What comes ahead of the keyframe lacks its references, and nothing refers to it.
                if frame.is_corrupt and frame.pts >= entry_rank:
                    raise BadVideoError("corrupt", "the video is damaged: a frame has errors")
                yield frame.pts, frame

    def close(self) -> None:
        _streams.give_back(self._demuxer.options.device, self.stream)
