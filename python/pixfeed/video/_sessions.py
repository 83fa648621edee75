"""NVDEC's sessions. Starting or ending one takes longer than decoding a clip, so they are kept."""

from __future__ import annotations

import atexit
import ctypes
import os
import threading
from typing import Any, NamedTuple

from .. import _device, _native
from .._tensor import DTYPES, Tensor
from . import _forks, _streams
from ._bitstream import DeclinedError

CODECS = {"h264": "H264", "hevc": "HEVC", "vp9": "VP9", "av1": "AV1"}
_MOST_IDLE, _MOST_IDLE_PIXELS = 64, 16 * 2048 * 1280
_MOST_SURFACES = 64
_ROOM_STEP = 256
_LARGEST_BLOCK = 64


def first_paragraph(error: Exception) -> str:
    return " ".join(str(error).strip().split("\n\n")[0].split())


class Kind(NamedTuple):
    """What a session keeps for life. The library itself follows changes in the parameter sets of
    H.264 and HEVC, such as more reference frames."""

    device: int
    codec: str
    depth: int
    av1_sequence: bytes | None


class Size(NamedTuple):
    height: int
    width: int
    coded: tuple[int, int]

    def rounded_up(self, step: int) -> tuple[int, int]:
        height, width = (-(-side // step) * step for side in self.coded)
        return height, width

    @property
    def room(self) -> tuple[int, int]:
        """What a session that starts with this size reserves."""
        return self.rounded_up(_ROOM_STEP)


class Session:
    """One hardware decoder. It writes its surfaces on `stream`, and reuses them in the next call,
    so work that reads them is safe on that stream alone.

    Attributes:
        is_settled: Whether a frame of `size` has come. Until then the library's state is unknown.
    """

    def __init__(self, library: Any, kind: Kind, size: Size) -> None:
        self.kind, self.size, self.room = kind, size, size.room
        self.stream = _streams.take(kind.device)
        self.is_settled = self.has_failed = self._is_mid_stream = False
        self._packet = library.PacketData()
        # Dropping wrapped memory waits for the work on it, so each surface is wrapped only once.
        self._surfaces: dict[int, Tensor] = {}
        try:
            # With no context given, it takes the primary one, as we do.
            self._decoder = library.CreateDecoder(
                gpuid=kind.device - 1,
                codec=getattr(library.cudaVideoCodec, CODECS[kind.codec]),
                cudastream=self.stream,
                usedevicememory=True,
                maxheight=self.room[0],
                maxwidth=self.room[1],
            )
        except Exception as error:
            _streams.give_back(kind.device, self.stream)
            raise DeclinedError(first_paragraph(error)) from error

    def can_take(self, size: Size) -> bool:
        """The library applies a new size only when the coded one changes too, and else scales."""
        fits = size.room[0] <= self.room[0] and size.room[1] <= self.room[1]
        return fits and size.rounded_up(_LARGEST_BLOCK) != self.size.rounded_up(_LARGEST_BLOCK)

    def start(self, size: Size) -> None:
        """Makes it ready for a keyframe."""
        if self._is_mid_stream:
            self.decode(b"")
        if size != self.size:
            self.size, self.is_settled = size, False
            self._surfaces.clear()
            try:
                self._decoder.setReconfigParams(size.width, size.height)
            except Exception as error:
                raise DeclinedError(first_paragraph(error)) from error

    def decode(self, data: bytes, timestamp: int = 0) -> list[Any]:
        """No data ends the stream, and brings out the frames that are still held back."""
        packet = self._packet
        packet.bsl_data = ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value if data else 0
        packet.bsl, packet.pts = len(data), timestamp
        self._is_mid_stream = bool(data)
        try:
            return list(self._decoder.Decode(packet))
        except Exception as error:
            self.has_failed = True
            raise DeclinedError(first_paragraph(error)) from error

    def surface(self, frame: Any) -> Tensor:
        """NV12, or above 8 bits P016."""
        decoder, (height, width, _) = self._decoder, self.size
        dtype, item_size = ("uint8", 1) if self.kind.depth == 8 else ("uint16", 2)
        shape = (height * 3 // 2, width, 1)
        found = (decoder.GetHeight(), decoder.GetWidth(), decoder.GetFrameSize())
        if found != (height, width, shape[0] * width * item_size):
            self.has_failed = True
            raise DeclinedError("the frames' size or format changes within the video")
        self.is_settled = True
        address = frame.GetPtrToPlane(0)
        if address not in self._surfaces:
            if len(self._surfaces) >= _MOST_SURFACES:
                self._surfaces.clear()
            view = (address, DTYPES.index(dtype), "HWC", shape, (), True)
            handle = _native.batch_wrap(view, self.kind.device, self.stream, decoder)
            self._surfaces[address] = Tensor(handle, False)
        return self._surfaces[address]

    def destroy(self) -> None:
        self._surfaces.clear()
        del self._decoder
        _streams.give_back(self.kind.device, self.stream)


class _Pool:
    """Until it is full, each new size gets a session. Then idle ones change their size, which is
    quick, but frees memory and so waits for all the GPU's work."""

    def __init__(self) -> None:
        self._empty()

    def _empty(self) -> None:
        self._lock = threading.RLock()  # a collection may close a reader at any time
        self._idle: list[Session] = []
        self._busy: set[Session] = set()
        self._peak = 0  # of the busy ones

    def _are_too_many(self, rooms: list[tuple[int, int]]) -> bool:
        """A loader's sessions are all idle whenever it is ahead, and must not be ended then."""
        pixels = sum(height * width for height, width in rooms)
        return len(rooms) > _MOST_IDLE or (pixels > _MOST_IDLE_PIXELS and len(rooms) > self._peak)

    def _choose(self, kind: Kind, size: Size) -> Session | None:
        alike = [own for own in self._idle if own.kind == kind]
        if same := [own for own in alike if own.size == size]:
            return same[-1]
        if self._are_too_many([*(own.room for own in [*self._idle, *self._busy]), size.room]):
            return next((own for own in alike if own.can_take(size)), None)
        return None

    def take(self, library: Any, kind: Kind, size: Size) -> Session:
        with self._lock:
            self._peak = max(self._peak, len(self._busy) + 1)
            session = self._choose(kind, size)
            if session in self._idle:
                self._idle.remove(session)
            else:  # which is quick until its first packet
                session = Session(library, kind, size)
            self._busy.add(session)
        return session

    def give_back(self, session: Session) -> None:
        dropped = [] if session.is_settled and not session.has_failed else [session]
        with self._lock:
            self._busy.discard(session)
            self._idle += [] if dropped else [session]
            while self._are_too_many([own.room for own in self._idle]):
                dropped.append(self._idle.pop(0))
        for own in dropped:
            own.destroy()

    def clear(self, device: int) -> None:
        with self._lock:
            dropped = [own for own in self._idle if own.kind.device == device]
            self._idle = [own for own in self._idle if own not in dropped]
            self._peak = len(self._busy)
        for own in dropped:
            own.destroy()

    def abandon(self) -> None:
        """A forked child may not touch its parent's sessions, and at exit ending them is slow."""
        _forks.abandon(self._idle)
        self._empty()


pool = _Pool()
_device.other_pools.append(pool.clear)
atexit.register(pool.abandon)
os.register_at_fork(after_in_child=pool.abandon)
