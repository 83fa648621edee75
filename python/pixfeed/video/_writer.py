"""Writing frames to a video."""

from __future__ import annotations

import math
import os
import threading
import weakref
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _device, _errors, _folders, _run, ops
from .._tensor import Batch, Data
from . import _encoder, _forks, _sampling

_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
_CODECS_OF = {"mov": ("h264", "hevc"), "webm": ("vp9", "av1")}
_LARGEST_DENOMINATOR = 1001  # of NTSC's rates
_LEAST_TICKS_A_SECOND = 90_000
_LATEST_SECONDS = 1e7
_LEAST_GAP_SECONDS = 1e-3  # Matroska's unit, and that of MP4's edit lists
_MOST_FPS = round(1 / _LEAST_GAP_SECONDS)


def _to_i420(frames: Any) -> tuple[NDArray[Any], int]:
    """The frames' planes on the host, and the device on which they were converted."""
    data: Data = _run.as_data(frames)
    if isinstance(data, Batch) and len(data) == 0:
        return np.empty((0, 0, 0), np.uint8), data._device_number
    rgb = ops.reformat(ops.to_dtype(data, "uint8", scale=True), "HWC")
    *_, height, width, channels = rgb.shape
    if channels not in (1, 3):
        raise ValueError(f"the frames have {channels} channels; a video takes RGB or grey")
    if height % 2 or width % 2:
        raise ValueError(f"the frames are {width}x{height}; crop or pad them to even sides")
    rgb = ops.grayscale_to_rgb(rgb) if channels == 1 else rgb
    planes = ops.cvt_color(rgb, "rgb2yuv_i420", standard="bt709").to("cpu").numpy()
    return planes.reshape(-1, height * 3 // 2, width), data._device_number


def _finish(encoders: list[_encoder.Encoder], process: int, lock: threading.RLock) -> None:
    if os.getpid() != process:
        _forks.abandon(encoders)
        return
    with lock:  # at exit, a daemon thread may be writing
        if encoders:
            encoders.pop().finish()


class Writer:
    """Encodes RGB frames as 8-bit 4:2:0 in BT.709. The file is whole once the writer is closed.

    Nothing is created or overwritten until the first frame is written.

    Args:
        path: Ends in .mp4, .m4v, .mov, .mkv or .webm.
        fps: The frame rate, up to 1000. 29.97 is taken as it is; NTSC's is Fraction(30000, 1001).
        codec: "h264", "hevc", "vp9" or "av1". By default H.264, or for .webm VP9.
        crf: The constant quality, where less is better: up to 51, or in VP9 and AV1 63.
        backend: "auto" takes NVENC if the first frames are on a GPU that has it for the codec, and
            else PyAV's software. "nvenc" and "pyav" insist.
        options: For the encoder, by FFmpeg's names, such as {"preset": "fast", "g": 30}.

    Attributes:
        backend: From the first frame on, "nvenc" or "pyav".
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        fps: float | Fraction = 30,
        *,
        codec: str | None = None,
        crf: int | None = None,
        backend: str = "auto",
        options: Mapping[str, Any] | None = None,
    ) -> None:
        name = _folders.absolute(os.fsdecode(path))
        if "\0" in name:  # FFmpeg would write to what comes before it
            raise ValueError(f"the path {name!r} has a null character")
        container = _FORMATS.get(os.path.splitext(name)[1].lower())
        if container is None:
            raise ValueError(f"{os.fsdecode(path)} must end in one of {', '.join(_FORMATS)}")
        codecs = _CODECS_OF.get(container, tuple(_encoder.CODECS))
        codec = codecs[0 if codec is None else _errors.choice("codec", codec, codecs)]
        _errors.choice("backend", backend, ("auto", "nvenc", "pyav"))
        _sampling.check_rate(fps, _MOST_FPS)
        rate = Fraction(float(fps)).limit_denominator(_LARGEST_DENOMINATOR)
        if crf is not None:
            crf = _errors.integer("crf", crf, 0, _encoder.CODECS[codec].most_crf)
        ticks = rate.numerator * math.ceil(_LEAST_TICKS_A_SECOND / rate.numerator)
        given = {str(key): str(value) for key, value in (options or {}).items()}
        self._settings = _encoder.Settings(name, container, codec, rate, ticks, crf, given)
        self.backend = backend
        self._last: int | None = None  # the latest frame's time, in ticks
        self._encoders: list[_encoder.Encoder] = []
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._finalizer = weakref.finalize(self, _finish, self._encoders, self._process, self._lock)

    def _stamps(self, count: int, times: Any) -> list[int]:
        ticks, step = self._settings.ticks_a_second, self._settings.ticks_a_frame
        if times is None:
            start = 0 if self._last is None else self._last + step
            return list(range(start, start + count * step, step))
        seconds = np.asarray(times, np.float64).reshape(-1)
        if len(seconds) != count:
            raise ValueError(f"there are {len(seconds)} times for {count} frames")
        if not ((seconds >= 0) & (seconds < _LATEST_SECONDS)).all():
            raise ValueError(f"times must be from 0 to {_LATEST_SECONDS:g} seconds")
        stamps = [round(own * ticks) for own in seconds.tolist()]
        gaps = np.diff(stamps if self._last is None else [self._last, *stamps])
        if (gaps < int(_LEAST_GAP_SECONDS * ticks)).any():
            raise ValueError(
                "each frame's time must be at least a millisecond after the last one's"
            )
        return stamps

    def _start(self, size: tuple[int, int], device: int) -> _encoder.Encoder:
        gpu = None
        if self.backend == "nvenc" or (self.backend == "auto" and device != _device.CPU):
            gpu = (device or _device.parse("gpu")) - 1
            if reason := _encoder.nvenc_objection(self._settings, size, gpu):
                if self.backend == "nvenc":
                    raise _errors.DeviceError(f"NVENC cannot encode this video: {reason}")
                gpu = None
        self._encoders.append(_encoder.Encoder(self._settings, size, gpu))
        self.backend = "pyav" if gpu is None else "nvenc"
        return self._encoders[0]

    def write(self, frames: Any, times: Any = None) -> None:
        """Appends a frame, a clip or a batch, from any device. A call that is refused adds nothing.

        Args:
            frames: RGB or grey, all of one even size. Floats are from 0 to 1. As for operators,
                PyTorch's tensors are CHW and other arrays HWC.
            times: When each is shown, in seconds, for a variable rate. By default each comes
                1 / fps after the last.
        """
        if os.getpid() != self._process:
            raise ValueError("the writer belongs to the process that this one was forked from")
        planes, device = _to_i420(frames)
        size = (planes.shape[1] * 2 // 3, planes.shape[2])
        with self._lock:
            if not self._finalizer.alive:
                raise ValueError("the writer is closed")
            stamps = self._stamps(len(planes), times)
            if not stamps:
                return
            encoder = self._encoders[0] if self._encoders else self._start(size, device)
            if size != encoder.size:
                height, width = encoder.size
                raise ValueError(f"the frames are {size[1]}x{size[0]}, the video {width}x{height}")
            for frame, stamp in zip(planes, stamps, strict=True):
                encoder.encode(frame, stamp)
                self._last = stamp

    def close(self) -> None:
        """Writes the frames that the encoder holds back, and the file's index."""
        with self._lock:
            self._finalizer()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
