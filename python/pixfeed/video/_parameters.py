"""The parameter sets of H.264 and HEVC, in videos where they change.

Joined files and recorded streams may give each new set only once. A decoder keeps the last that it
saw, which after a seek is not the one in force.
"""

from __future__ import annotations

import contextlib

from . import _nal
from ._demuxer import NEW_EXTRADATA, Packet
from ._source import BadVideoError


class Tracker:
    """It is shown every packet, in the file's order."""

    def __init__(self, codec: str, extradata: bytes) -> None:
        self._codec = codec
        self._units: _nal.Units | None = None
        self._in_force = b""
        self._seen: set[bytes] = set()
        self._lacking: dict[int, bytes] = {}
        if codec in _nal.CODECS:
            with contextlib.suppress(BadVideoError):  # the decoder judges damage
                self._take_extradata(extradata)

    def _take(self, sets: bytes) -> bool:
        if sets:
            self._in_force = sets
            self._seen.add(sets)
        return bool(sets)

    def _take_extradata(self, extradata: bytes) -> None:
        self._units = units = _nal.Units(self._codec, extradata)
        self._take(units.packed_sets(units.parameter_sets))

    def add(self, number: int, packet: Packet) -> None:
        if self._units is None:
            return
        with contextlib.suppress(BadVideoError):
            if has_news := packet.has_sidedata(NEW_EXTRADATA):
                self._take_extradata(bytes(packet.get_sidedata(NEW_EXTRADATA)))
            if has_news or packet.is_keyframe:
                units = self._units.split(bytes(packet))
                if not self._take(self._units.packed_sets(units)):
                    self._lacking[number] = self._in_force

    def preambles(self) -> dict[int, bytes]:
        """What must go ahead of a packet's own bytes, by its number. Usually there is none."""
        return self._lacking if len(self._seen) > 1 else {}
