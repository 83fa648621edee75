"""Frames of one video, by index or by time."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .. import _device, _errors, _native
from .._tensor import Batch, Tensor
from . import _forks, _options, _timeline
from ._source import Source
from ._video import ROUTE_GPU, Video

_MOST_FRAMES = (1 << 31) - 1
_MOST_THREADS = 16  # FFmpeg advises against more


def _close(video: Video, process: int, lock: threading.RLock) -> None:
    if os.getpid() == process:
        with lock:  # at exit, a daemon thread may be reading
            video.close()
    else:
        _forks.abandon(video)


class Reader:
    """A video as a sequence of RGB frames. Seeking is exact.

    `reader[i]` is a frame, as HWC. A slice or a list of indices gives a clip, as FHWC, which
    operators treat as one sample. Results are complete on return. Reading goes on from the last
    frame where that is quicker than seeking. Threads may share a reader, and take turns. A
    forked child opens the video again.

    Args:
        source: A path, bytes-like, or an open file, which is read whole. It is never a URL.
        device: Where the frames go. A GPU decodes them too, if it can.
        size: (height, width), or the shorter side. Each frame is resized as by `ops.resize` as soon
            as it is decoded.
        dtype: "uint8", or "uint16", which keeps all the bits of a deeper video.
        backend: "auto" takes NVDEC where it can, and else PyAV. "nvdec" and "pyav" insist.
        apply_orientation: Whether to turn and mirror the frames as the container says.
        allow_truncated: Whether a file that is cut short gives the frames that it has.
        max_pixels: The most that a frame may have, as in `pf.decode`.
        num_threads: For PyAV's decoder. By default, as many as the process may use, up to 16.

    Attributes:
        height: Of the frames that it gives.
        width: Likewise.
        times: When each frame is first shown, in seconds from the first frame.
        duration: In seconds, to the end of the last frame.
        fps: The average rate.
        codec: Such as "h264", "hevc", "vp9" or "av1".
        pixel_format: How the frames are stored, by FFmpeg's name, such as "yuv420p10le".
        device: "cpu" or "cuda:N".
    """

    def __init__(
        self,
        source: Any,
        device: _device.Device = "cpu",
        *,
        size: int | Sequence[int] | None = None,
        dtype: Any = "uint8",
        backend: str = "auto",
        apply_orientation: bool = True,
        allow_truncated: bool = False,
        max_pixels: int | None = None,
        num_threads: int | None = None,
    ) -> None:
        number, _, cores, *_ = _native.device_query(_device.parse(device))
        threads = _errors.threads_and_prefetch(num_threads, None)[0] or min(cores, _MOST_THREADS)
        self._options = _options.check(
            number, backend, size, threads, dtype, apply_orientation, allow_truncated, max_pixels
        )
        self._source = Source(source)
        video = self._open()
        self.height, self.width = video.converter.size
        self.times: NDArray[np.float64] = video.index.times[:-1]
        self.duration = float(video.index.times[-1])
        self.fps = len(self.times) / self.duration
        self.codec = video.index.facts.codec
        self.pixel_format = video.index.facts.pixel_format
        self.device = _device.name(number)

    def _open(self) -> Video:
        with self._source.blamed():
            self._video = Video(self._source, self._options)
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._finalizer = weakref.finalize(self, _close, self._video, self._process, self._lock)
        return self._video

    @property
    def backend(self) -> str:
        """What decodes now: "nvdec" or "pyav"."""
        return "nvdec" if self._video.route == ROUTE_GPU else "pyav"

    @property
    def fallback(self) -> str | None:
        """Why a GPU's reader has turned to PyAV, or None."""
        return self._video.fallback

    def __len__(self) -> int:
        return len(self.times)

    def _position(self, index: Any) -> int:
        if isinstance(index, bool | np.bool_) or not hasattr(index, "__index__"):
            raise TypeError(f"a frame's index is an integer, not {index!r:.80}; for times, use at")
        number = int(index)
        if not -len(self) <= number < len(self):
            raise IndexError(f"frame {number} is outside {self._source.name}, of {len(self)}")
        return number % len(self)

    def _read(self, numbers: Sequence[int]) -> Tensor:
        if os.getpid() != self._process and self._finalizer.alive:
            inherited = self._finalizer
            self._open()
            inherited()
        with self._lock, self._source.blamed():
            if not self._finalizer.alive:
                raise ValueError("the reader is closed")
            return self._video.read(numbers)

    def __getitem__(self, index: SupportsIndex | slice | Iterable[SupportsIndex]) -> Tensor:
        if isinstance(index, slice):
            return self._read(range(len(self))[index])
        given: Any = index.tolist() if hasattr(index, "tolist") else index
        if isinstance(given, Iterable) and not isinstance(given, str | bytes):
            return self._read([self._position(own) for own in given])
        return self._read([self._position(given)])[0]

    def index_at(self, seconds: Any) -> Any:
        """The index of the frame that is on show at a time, or an array of them for several."""
        times = np.asarray(seconds, np.float64)
        outside = times[~((times >= 0) & (times < self.duration))]
        if outside.size:
            raise IndexError(
                f"{outside[0]} s is outside {self._source.name}, which lasts {self.duration:g} s"
            )
        found = _timeline.frames_at(self._video.index, times)
        return found if found.ndim else int(found)

    def at(self, seconds: Any) -> Tensor:
        """The frame that is on show at a time, or for several times a clip."""
        return self[self.index_at(seconds)]

    def _batch(self, numbers: range) -> Batch:
        clip = self._read(numbers)
        address, dtype, _, *rest = clip._view()
        view: Any = (address, dtype, "NHWC", *rest)
        return Batch(_native.batch_with_view(clip._handle, view), True)

    def batches(
        self, batch_size: int, start: int = 0, stop: int | None = None, step: int = 1
    ) -> Iterator[Batch]:
        """The frames `start:stop:step`, in batches where each is a sample of its own (NHWC)."""
        size = _errors.integer("batch_size", batch_size, 1, _MOST_FRAMES)
        numbers = range(len(self))[start:stop:step]
        return (self._batch(numbers[i : i + size]) for i in range(0, len(numbers), size))

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def close(self) -> None:
        """Frees the file and the decoder now, not when the reader is collected. Frames stay."""
        with self._lock:
            self._finalizer()

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Reader cannot be pickled; pickle its source, and open that")

    def __repr__(self) -> str:
        return (
            f"Reader({self._source.name!r}: {len(self)} frames of {self.width}x{self.height}, "
            f"{self.fps:.5g} fps, {self.codec} by {self.backend}, {self.device})"
        )
