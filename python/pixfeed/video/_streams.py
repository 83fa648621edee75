"""CUDA streams for decoders, so that decoding does not queue behind the application's work."""

from __future__ import annotations

import os
from collections import defaultdict

from .. import _native

_idle: dict[int, list[int]] = defaultdict(list)
os.register_at_fork(after_in_child=_idle.clear)


def take(device: int) -> int:
    """For the CPU it is 0."""
    try:
        return _idle[device].pop()
    except IndexError:
        return _native.stream_create(device)


def give_back(device: int, stream: int) -> None:
    _idle[device].append(stream)
