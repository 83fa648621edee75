"""Frames and clips of a 720p H.264 video, against PyAV alone. No file's index is remembered."""

from __future__ import annotations

import io
import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

import pixfeed as pf
from pixfeed import transforms as T
from pixfeed.video import _index

from . import reference, timing
from .result import Result, UnavailableError, median_of
from .workload import CROP, SEED, Workload, large_photo

_HEIGHT, _WIDTH, _FRAMES, _FPS, _KEYFRAME_EVERY = 720, 1280, 180, 30, 60
_ZOOM_A_FRAME, _PAN_A_FRAME = 0.002, 3
_FRAMES_A_BATCH = 30
_CLIP_FRAMES, _CLIP_STRIDE, _CLIPS_A_BATCH, _PREFETCH = 16, 2, 8, 4
_CLIPS_AN_EPOCH = 4096
_MOST_MEAN_DIFFERENCE = 2  # FFmpeg's quick conversion rounds more coarsely
_QUICKLY = 0x2  # SWS_BILINEAR
_ACCURATELY = _QUICKLY | 0x42000  # SWS_ACCURATE_RND and SWS_FULL_CHR_H_INT


def _video(workload: Workload) -> Path:
    """A slow zoom and pan over the mosaic, with x264's B-frames."""
    _index.cache.most_bytes = 0  # this video stands for more than the cache holds
    path = workload.folder.with_name("video.mp4")
    if not path.exists():
        mosaic = pf.as_tensor(Image.open(io.BytesIO(large_photo(workload))))
        options = {"preset": "veryfast", "g": _KEYFRAME_EVERY}
        with pf.video.Writer(path, _FPS, options=options) as writer:
            for number in range(_FRAMES):
                scale, start = 1 + _ZOOM_A_FRAME * number, _PAN_A_FRAME * number
                box = (start, start, round(_HEIGHT * scale), round(_WIDTH * scale))
                writer.write(pf.ops.resized_crop(mosaic, *box, size=(_HEIGHT, _WIDTH)))
    return path


def _frames_by_pyav(path: Path) -> Iterator[Any]:
    reformatter = av.video.reformatter.VideoReformatter()
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for frame in container.decode(video=0):
            yield reformatter.reformat(frame, format="rgb24").to_ndarray()


def _clip_by_pyav(path: Path, start: int, flags: int = _QUICKLY) -> Any:
    """It knows that the rate is constant, and converts and resizes in one step."""
    reformatter, frames = av.video.reformatter.VideoReformatter(), []
    wanted = range(start, start + _CLIP_FRAMES * _CLIP_STRIDE, _CLIP_STRIDE)
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.thread_count = 1
        container.seek(int(start / (_FPS * stream.time_base)), stream=stream)
        for frame in container.decode(stream):
            if round(frame.time * _FPS) in wanted:
                small = reformatter.reformat(
                    frame, CROP, CROP, "rgb24", interpolation=flags, threads=1
                )
                frames.append(small.to_ndarray())
            if len(frames) == _CLIP_FRAMES:
                break
    return np.stack(frames)


def _check(ours: pf.Tensor, theirs: Any) -> None:
    difference = np.abs(ours.to("cpu").numpy().astype(np.int16) - theirs).mean()
    if difference > _MOST_MEAN_DIFFERENCE:
        raise reference.WrongOutputError(f"the frames differ from PyAV's by {difference:.1f}")


def _require_nvdec(path: Path, device: str) -> None:
    if reason := pf.video.Reader(path, device).fallback:
        raise UnavailableError(reason)


def frames(workload: Workload, device: str) -> Result:
    path = _video(workload)
    _require_nvdec(path, device)
    _check(pf.video.Reader(path, device)[7], next(itertools.islice(_frames_by_pyav(path), 7, None)))

    def step() -> int:
        with pf.video.Reader(path, device) as reader:
            return sum(map(len, reader.batches(_FRAMES_A_BATCH)))

    bits_a_second = 8 * path.stat().st_size * _FPS / _FRAMES
    return median_of(timing.rates(step, workload.seconds), bits_a_second=bits_a_second)


def frames_pyav(workload: Workload) -> Result:
    path = _video(workload)
    return median_of(timing.rates(lambda: sum(1 for _ in _frames_by_pyav(path)), workload.seconds))


def clips(workload: Workload, device: str) -> Result:
    path = _video(workload)
    _require_nvdec(path, device)

    def loader_of(count: int, position: str) -> pf.Loader:
        dataset = pf.video.ClipDataset(
            [path] * count, _CLIP_FRAMES, _CLIP_STRIDE, position=position
        )
        options = {"device": device, "framework": None, "prefetch": _PREFETCH}
        return pf.Loader(dataset, T.Resize((CROP, CROP)), _CLIPS_A_BATCH, seed=SEED, **options)

    with loader_of(1, "start") as loader:
        _check(next(iter(loader))[0][0], _clip_by_pyav(path, 0, _ACCURATELY))
    with loader_of(_CLIPS_AN_EPOCH, "random") as loader:
        batches = itertools.chain.from_iterable(itertools.repeat(loader))
        runs = timing.rates(lambda: len(next(batches)[0]), workload.seconds, _PREFETCH)
        return median_of(runs, routes=loader.stats()["routes"])


def clips_pyav(workload: Workload) -> Result:
    """In a thread for each core: PyAV decodes and converts without the GIL."""
    path, draws = _video(workload), random.Random(SEED)

    def step() -> int:
        _clip_by_pyav(path, draws.randrange(_FRAMES - (_CLIP_FRAMES - 1) * _CLIP_STRIDE))
        return 1

    with timing.in_threads([step] * workload.cores) as next_clip:
        return median_of(timing.rates(next_clip, workload.seconds, workload.cores))
