"""Clips of a dataset's videos."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .. import _calls, _dataset, _device, _errors, _random
from .._sequence import as_dataset
from .._tensor import Tensor
from . import _options
from ._folder import VideoFolder
from ._sampling import Sampling
from ._source import BadVideoError, Source
from ._video import Video

_LOADER_OPTIONS = ("dtype", "apply_orientation", "allow_truncated", "max_pixels")


def _leave_if_unwanted() -> None:
    if not _calls.is_wanted():
        raise _calls.ExplainedError("it was cancelled")


def _read_clip(video: Video, sampling: Sampling, key: int) -> Tensor:
    with contextlib.closing(video):
        return video.read(sampling.choose(video.index, key))


class ClipDataset(_dataset.Clips):
    """One clip of each video, for a Loader, which then yields `(clips, labels)`.

    The loader's transform is drawn once for each clip. Which frames a clip has depends, like its
    augmentation, only on the seed, the epoch and the sample. `dataset[i]` is `(clip, *targets)` on
    the CPU, and draws as transforms do.

    Args:
        videos: A folder, as for VideoFolder. Or any dataset or sequence that a Loader takes, whose
            samples have a video's path or bytes in place of an image's.
        num_frames: The frames in a run. A video that is too short repeats its last frame.
        stride: Takes every so-manyth frame.
        fps: In place of `stride`, takes frames at this rate, whatever the video's own is.
        segments: A clip is this many runs, end to end, spread evenly over the video.
        position: Where a run lies in its segment: "random", "center" or "start".
        size: As in Reader. It bounds the memory that a long clip needs ahead of the transform.
        backend: As in Reader.
    """

    def __init__(
        self,
        videos: Any,
        num_frames: int = 16,
        stride: int = 1,
        *,
        fps: float | None = None,
        segments: int = 1,
        position: str = "random",
        size: int | Sequence[int] | None = None,
        backend: str = "auto",
    ) -> None:
        self._sampling = Sampling(num_frames, stride, fps, segments, position)
        self._size = _options.check_size(size)
        _errors.choice("backend", backend, _options.BACKENDS)
        self._backend = backend
        self.videos = VideoFolder(videos) if isinstance(videos, str | os.PathLike) else videos
        self._videos = as_dataset(self.videos)

    def _handler(self, device: int, **decoding: Any) -> Callable[..., Any]:
        if decoding.pop("mode") != "RGB":
            raise ValueError("clips are RGB; for another mode, convert them in the transform")
        decoding.pop("memory_limit", None)  # which is the loader's own business
        if unknown := decoding.keys() - set(_LOADER_OPTIONS):
            raise TypeError(
                f"{min(unknown)} is for images; a loader of clips takes "
                f"{', '.join(_LOADER_OPTIONS)} and memory_limit"
            )
        # The loader's threads each decode a clip, which wastes less than sharing one.
        options = _options.check(device, self._backend, self._size, 1, **decoding)
        sampling = self._sampling

        def answer(data: bytes, is_path: bool, key: int) -> tuple[Any, Any]:
            try:
                source = Source(os.fsdecode(data) if is_path else data)
                video = Video(source, options, _leave_if_unwanted)
                return _read_clip(video, sampling, key)._handle, video.route
            except BadVideoError as error:
                return error.kind, os.fsencode(str(error))
            except (MemoryError, _errors.DeviceError) as error:  # no fault of the file's
                kind = "memory" if isinstance(error, MemoryError) else "device"
                return kind, os.fsencode(str(error))

        return answer

    def _explain(self, plan: str) -> str:
        decoders = {"auto": "NVDEC or else PyAV", "nvdec": "NVDEC", "pyav": "PyAV"}
        decoder = "PyAV" if "on the CPU\n1." in plan else decoders[self._backend]
        resized = "" if self._size is None else f", and resize them to {self._size}"
        steps = rf"1. read the clip's packets\n\1, whole frames by {decoder}{resized}"
        return re.sub(r"^1\. .*\n(2\. .*), .*", steps, plan, flags=re.MULTILINE)

    def __len__(self) -> int:
        return len(self._videos)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        file, *targets = self._videos[index]
        source = Source(file)
        if not isinstance(file, str):
            source.name = self._videos.sample_name(index)
        is_random = self._sampling.position == "random"
        key = _random.seed_from(*_random.generator.reserve(1)) if is_random else 0
        options = _options.check(_device.CPU, "pyav", self._size, 1)
        with source.blamed():
            return _read_clip(Video(source, options), self._sampling, key), *targets

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        frames = self._sampling.num_frames * self._sampling.segments
        return f"ClipDataset({len(self)} videos, {frames} frames of each)"
