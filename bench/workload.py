"""The files that every measurement reads, and the sizes that they all share."""

from __future__ import annotations

import io
import itertools
import math
import os
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

BATCH = 256
ONE_THREAD_BATCH = 16
"""One thread gains nothing from more, and would take seconds over each batch of 256."""
CROP, EVAL_RESIZE, PHOTO_CROP = 224, 256, 448
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SEED = 0

_LEAST_SAMPLES = 8192
_MOST_PHOTOS = 1000
_MOSAIC_SIZE = (4000, 3000)
_MOSAIC_QUALITY = 90


@dataclass(frozen=True)
class Workload:
    """
    Attributes:
        folder: An image folder with one class for each photo, filled with hard links to it.
        photos: The distinct files, by label.
        samples: The number of files in `folder`.
        seconds: The least length of one timed run.
        cores: The CPU threads that the process may use.
    """

    folder: Path
    photos: list[Path]
    samples: int
    seconds: float
    cores: int

    @property
    def mean_file_bytes(self) -> float:
        return sum(photo.stat().st_size for photo in self.photos) / len(self.photos)


def default_folder() -> Path:
    return Path(os.environ.get("PIXFEED_TEST_DATA") or "../shared/data", "imagenet")


def find_photos(data: Path) -> list[Path]:
    """The JPEG files under a folder, or of a large dataset, an even selection."""
    found = sorted(
        path
        for path in data.rglob("*")
        if path.suffix.lower() in (".jpg", ".jpeg") and not path.name.startswith(".")
    )
    return found[:: max(1, math.ceil(len(found) / _MOST_PHOTOS))]


def link_copies(original: Path, count: int) -> None:
    """Gives the file `count` names in its folder, its own included."""
    for copy in range(1, count):
        os.link(original, original.with_stem(str(copy)))


def prepare(originals: list[Path], scratch: Path, seconds: float, cores: int) -> Workload:
    folder = scratch / "images"
    copies = math.ceil(_LEAST_SAMPLES / len(originals))
    photos = [folder / f"{label:04}" / "0.jpg" for label in range(len(originals))]
    for original, photo in zip(originals, photos, strict=True):
        photo.parent.mkdir(parents=True)
        shutil.copyfile(original, photo)  # links cannot cross file systems
        link_copies(photo, copies)
    return Workload(folder, photos, copies * len(photos), seconds, cores)


def typical_batch(files: list[bytes], count: int) -> list[bytes]:
    """Files at even steps of size, so that a batch of any length costs what the whole set does."""
    by_size = sorted(files, key=len)
    batch = [by_size[(2 * i + 1) * len(files) // (2 * count)] for i in range(count)]
    random.Random(SEED).shuffle(batch)
    return batch


def large_photo(workload: Workload) -> bytes:
    """A 12-megapixel 4:2:0 mosaic of the photos. Enlarging one would leave little to decode."""
    path = workload.folder.with_name("mosaic.jpg")
    if not path.exists():
        mosaic = Image.new("RGB", _MOSAIC_SIZE)
        tiles = map(Image.open, itertools.cycle(workload.photos))
        top = 0
        while top < mosaic.height:
            left, row_height = 0, mosaic.height
            while left < mosaic.width:
                with next(tiles) as tile:
                    mosaic.paste(tile, (left, top))
                    left, row_height = left + tile.width, min(row_height, tile.height)
            top += row_height
        encoded = io.BytesIO()
        mosaic.save(encoded, "JPEG", quality=_MOSAIC_QUALITY, subsampling="4:2:0")
        path.write_bytes(encoded.getvalue())
    return path.read_bytes()
