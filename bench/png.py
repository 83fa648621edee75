"""Decoding PNG to RGB on one core, from memory."""

from __future__ import annotations

import functools
import io
import random
import string
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import pixfeed as pf

from . import reference, timing
from .result import Result, median_of
from .workload import Workload

_PHOTOS, _SCREENSHOTS = 16, 4
_SCREEN = (1920, 1080)
_TOOLBAR, _SIDEBAR, _MARGIN, _LINE = 72, 300, 32, 24
_INSET = (480, 360)


def screenshot(photo: Path, number: int) -> Image.Image:
    """A drawn page: bars, antialiased text and a photo. Screens are saved with or without alpha."""
    draws = random.Random(number)
    paper, panel, ink = (
        ("white", "#e8eaf0", "#202124") if number % 4 < 2 else ("#1e1e1e", "#33363d", "#d4d4d4")
    )
    page = Image.new("RGBA" if number % 2 else "RGB", _SCREEN, paper)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(15)
    pen.rectangle((0, 0, _SIDEBAR, page.height), panel)
    pen.rectangle((0, 0, page.width, _TOOLBAR), "#3367d6")
    for top in range(_TOOLBAR + _MARGIN, page.height, _LINE):
        for left, most_words in ((_MARGIN, 4), (_SIDEBAR + _MARGIN, 24)):
            words = (
                "".join(draws.choices(string.ascii_lowercase, k=draws.randint(2, 9)))
                for _ in range(draws.randint(0, most_words))
            )
            pen.text((left, top), " ".join(words), ink, font)
    inset = Image.open(photo).convert("RGB").resize(_INSET)
    page.paste(inset, (page.width - inset.width - _MARGIN, _TOOLBAR + _MARGIN))
    return page


@functools.cache
def _files(photos: tuple[Path, ...], content: str) -> list[bytes]:
    count = _PHOTOS if content == "photos" else _SCREENSHOTS

    def saved(number: int) -> bytes:
        photo, file = photos[number * len(photos) // count], io.BytesIO()
        image = (
            Image.open(photo).convert("RGB") if content == "photos" else screenshot(photo, number)
        )
        image.save(file, "PNG", icc_profile=None)
        return file.getvalue()

    with ThreadPoolExecutor() as pool:
        return list(pool.map(saved, range(count)))


def _rates(workload: Workload, files: list[bytes], decode: Callable[[bytes], Any]) -> Result:
    def step() -> int:
        for file in files:
            decode(file)
        return len(files)

    with timing.pinned_to(1):
        runs = timing.rates(step, workload.seconds / 2)
    return median_of(runs, mean_file_bytes=sum(map(len, files)) / len(files))


def _with_pillow(file: bytes) -> Image.Image:
    """It is spared the copy that `convert` makes of an RGB image, and the one to an array."""
    image = Image.open(io.BytesIO(file))
    image.load()
    return image if image.mode == "RGB" else image.convert("RGB")


def ours(workload: Workload, content: str) -> Result:
    files = _files(tuple(workload.photos), content)
    for number, file in enumerate(files):
        if not np.array_equal(pf.decode(file).numpy(), np.asarray(_with_pillow(file))):
            raise reference.WrongOutputError(f"file {number} differs from Pillow's pixels")
    return _rates(workload, files, pf.decode)


def pillow(workload: Workload, content: str) -> Result:
    return _rates(workload, _files(tuple(workload.photos), content), _with_pillow)
