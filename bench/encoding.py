"""Encoding JPEG from pixels on the GPU to `bytes`, checked against Pillow's files."""

from __future__ import annotations

import functools
import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import pixfeed as pf

from . import reference, timing
from .result import Result, median_of
from .workload import BATCH, Workload, large_photo, typical_batch

QUALITY = 90
_FRAME_HEIGHT, _FRAME_WIDTH, _FRAMES = 1080, 1920, 32
_FRAME_STEP = 59
"""Pixels from one frame's corner to the next's, which is no multiple of a block."""


@functools.cache
def _photos(paths: tuple[Path, ...]) -> list[Any]:
    files = typical_batch([path.read_bytes() for path in paths], BATCH)
    return [np.array(image.numpy()) for image in pf.decode(files)]


def pictures(workload: Workload, large: bool) -> list[Any]:
    """A batch of the photos, or of 1080p frames cut from their mosaic, as RGB arrays."""
    if not large:
        return _photos(tuple(workload.photos))
    mosaic = pf.decode(large_photo(workload)).numpy()
    corners = range(0, _FRAMES * _FRAME_STEP, _FRAME_STEP)
    return [mosaic[at:, at:][:_FRAME_HEIGHT, :_FRAME_WIDTH].copy() for at in corners]


def ours(workload: Workload, large: bool, callers: int = 1) -> Result:
    images = pictures(workload, large)
    batch = pf.as_batch(images).to("gpu")
    latest: list[bytes] = []

    def step() -> int:
        nonlocal latest
        latest = pf.encode(batch, "jpeg", quality=QUALITY)
        return len(images)

    with timing.in_threads([step] * callers) as await_batch:
        runs = timing.rates(await_batch, workload.seconds / 2, callers)
    places = reference.checked_places(len(images))
    for place in places:
        expected = io.BytesIO()
        Image.fromarray(images[place]).save(expected, "JPEG", quality=QUALITY)
        if latest[place] != expected.getvalue():
            raise reference.WrongOutputError(f"file {place} is not Pillow's")
    mean_bytes = sum(map(len, latest)) / len(latest)
    return median_of(runs, batch=len(images), exact_samples=len(places), mean_file_bytes=mean_bytes)
