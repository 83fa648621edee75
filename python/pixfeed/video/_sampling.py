"""Which frames of a video make a clip. Users' seeded runs depend on every draw here."""

from __future__ import annotations

import math
import numbers
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _errors
from . import _timeline
from ._index import Index

POSITIONS = ("random", "center", "start")
MOST_FRAMES = 1 << 16
_LONGEST_STRIDE = 1 << 30


def check_rate(fps: Any, most: int = 100_000) -> None:
    if isinstance(fps, bool) or not isinstance(fps, numbers.Real):
        raise TypeError(f"fps is {fps!r:.80}; it must be a number")
    if not 1e-3 <= float(fps) <= most:
        raise ValueError(f"fps is {fps}; it must be from 0.001 to {most}")


@dataclass(frozen=True)
class Sampling:
    num_frames: int
    stride: int
    fps: float | None
    segments: int
    position: str

    def __post_init__(self) -> None:
        frames = _errors.integer("num_frames", self.num_frames, 1, MOST_FRAMES)
        _errors.integer("segments", self.segments, 1, MOST_FRAMES // frames)
        _errors.integer("stride", self.stride, 1, _LONGEST_STRIDE)
        _errors.choice("position", self.position, POSITIONS)
        if self.fps is not None:
            check_rate(self.fps)
            if self.stride != 1:
                raise ValueError("stride counts frames and fps counts time; give only one")

    def _starts(self, length: float, span: float, key: int) -> list[float]:
        """The room that a run leaves in the video is shared out evenly among the segments."""
        room = max(length - span, 0) / self.segments
        draws = random.Random(key)
        fixed = {"center": 0.5, "start": 0.0}.get(self.position)
        shares = (draws.random() if fixed is None else fixed for _ in range(self.segments))
        return [(segment + share) * room for segment, share in enumerate(shares)]

    def choose(self, index: Index, key: int) -> list[int]:
        """A video that is too short repeats its last frame."""
        steps, count = np.arange(self.num_frames), len(index.frames)
        if self.fps is None:
            offsets = steps * self.stride
            starts = list(map(math.floor, self._starts(count, int(offsets[-1]), key)))
            chosen = np.minimum(np.add.outer(starts, offsets), count - 1)
        else:
            delays = steps / float(self.fps)
            times = np.array(self._starts(index.times[-1], delays[-1], key))
            # A run starts as its first frame does, so that equal rates give consecutive frames.
            times = index.times[_timeline.frames_at(index, times)]
            chosen = _timeline.frames_at(index, np.add.outer(times, delays))
        return list(chosen.ravel().tolist())
