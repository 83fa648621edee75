"""The `web` workload: the photos saved again, in the sizes and formats that a crawl brings."""

from __future__ import annotations

import dataclasses
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PIL import Image

from . import speed
from .peers import dataloader
from .result import Result
from .workload import SEED, Workload, link_copies

_SHORTEST, _LONGEST = 256, 1600
_JPEG = {"quality": 85, "subsampling": "4:2:0"}
_SAVING: dict[str, tuple[str, dict[str, Any]]] = {
    "baseline": (".jpg", _JPEG),
    "progressive": (".jpg", {**_JPEG, "progressive": True}),
    "png": (".png", {}),
    "webp": (".webp", {}),
}
_PERCENTAGES = {
    "web": {"baseline": 60, "progressive": 25, "png": 10, "webp": 5},
    "progressive": {"progressive": 100},
}
_DATALOADER_BATCH = 32
"""Its workers set its rate whatever the batch, and one round of 256 each would take seconds."""


def plan(mix: str, count: int) -> list[tuple[str, int]]:
    """Each photo's kind of file and long side. Every kind's sides are spread evenly."""
    files: list[tuple[str, int]] = []
    so_far = 0
    for kind, percentage in _PERCENTAGES[mix].items():
        so_far += percentage
        own = round(count * so_far / 100) - len(files)
        files += [
            (kind, round(_SHORTEST + (_LONGEST - _SHORTEST) * (i + 0.5) / own)) for i in range(own)
        ]
    random.Random(SEED).shuffle(files)
    return files


def saved_again(workload: Workload, mix: str) -> Workload:
    folder = workload.folder.with_name(mix)
    files = plan(mix, len(workload.photos))
    paths = [folder / f"{n:04}" / f"0{_SAVING[kind][0]}" for n, (kind, _) in enumerate(files)]

    def save(original: Path, path: Path, file: tuple[str, int]) -> None:
        kind, side = file
        image = Image.open(original).convert("RGB")
        image.info.clear()
        width, height = (max(1, round(own * side / max(image.size))) for own in image.size)
        path.parent.mkdir(parents=True)
        image.resize((width, height)).save(path, **_SAVING[kind][1])
        link_copies(path, workload.samples // len(paths))

    if not folder.exists():
        with ThreadPoolExecutor(workload.cores) as pool:
            list(pool.map(save, workload.photos, paths, files))
    return dataclasses.replace(workload, folder=folder, photos=paths)


def ours(workload: Workload, mix: str) -> Result:
    files = saved_again(workload, mix)
    result = speed.loader(files, "gpu")
    result.details["mean_file_bytes"] = files.mean_file_bytes
    return result


def pillow(workload: Workload, mix: str) -> Result:
    return dataloader.to_gpu(saved_again(workload, mix), "pillow", _DATALOADER_BATCH)
