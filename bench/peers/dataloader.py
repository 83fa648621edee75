"""`train` with a PyTorch DataLoader, on Pillow, torchvision's tensor path or OpenCV."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import io
from torchvision.transforms import v2

from .. import timing
from ..result import Result, median_of
from ..workload import BATCH, CROP, MEAN, ONE_THREAD_BATCH, STD, Workload

_Augment = Callable[[Path], torch.Tensor]
"""From a file to its cropped and flipped uint8 CHW image."""


def _pillow() -> _Augment:
    steps = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip(), v2.PILToTensor()])
    return lambda path: steps(Image.open(path).convert("RGB"))


def _torchvision() -> _Augment:
    steps = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()])
    return lambda path: steps(io.decode_jpeg(io.read_file(str(path)), io.ImageReadMode.RGB))


def _opencv() -> _Augment:
    """INTER_LINEAR does not antialias, so this does less than the others. It is what people use."""
    import cv2

    cv2.setNumThreads(0)
    crop = v2.RandomResizedCrop(CROP)

    def augment(path: Path) -> torch.Tensor:
        image = cv2.imread(str(path))
        if image is None:
            raise OSError(f"OpenCV cannot read {path}")
        box = crop.make_params([torch.from_numpy(image).permute(2, 0, 1)])
        image = image[box["top"] :, box["left"] :][: box["height"], : box["width"]]
        image = cv2.resize(image, (CROP, CROP), interpolation=cv2.INTER_LINEAR)
        if torch.rand(()) < 0.5:
            image = cv2.flip(image, 1)
        return torch.from_numpy(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).permute(2, 0, 1)

    return augment


_LIBRARIES = {"pillow": _pillow, "torchvision": _torchvision, "opencv": _opencv}


def normalizer(device: str) -> Callable[[torch.Tensor], torch.Tensor]:
    mean, std = (255 * torch.tensor(values, device=device).view(3, 1, 1) for values in (MEAN, STD))
    return lambda images: images.float().sub_(mean).div_(std).half()


class Photos(Dataset[tuple[torch.Tensor, int]]):
    """It never ends, so that no run pays for the start of an epoch."""

    def __init__(self, photos: list[Path], load: _Augment) -> None:
        self._photos = photos
        self._load = load

    def __len__(self) -> int:
        return sys.maxsize

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        label = index % len(self._photos)
        return self._load(self._photos[label]), label


def one_thread(workload: Workload, library: str) -> Result:
    torch.set_num_threads(1)
    augment, normalize = _LIBRARIES[library](), normalizer("cpu")
    photos = Photos(workload.photos, lambda path: normalize(augment(path)))
    batches = iter(DataLoader(photos, ONE_THREAD_BATCH))
    with timing.pinned_to(1):
        runs = timing.rates(lambda: len(next(batches)[0]), workload.seconds)
    return median_of(runs, batch=ONE_THREAD_BATCH)


def to_gpu(workload: Workload, library: str, batch_size: int = BATCH) -> Result:
    """The faster arrangement: workers hand over uint8, and the GPU normalises."""
    normalize = normalizer("cuda")
    loader = DataLoader(
        Photos(workload.photos, _LIBRARIES[library]()),
        batch_size,
        num_workers=workload.cores,
        pin_memory=True,
        multiprocessing_context="fork",
    )
    batches = iter(loader)

    def step() -> int:
        images, _ = (part.cuda(non_blocking=True) for part in next(batches))
        return len(normalize(images))

    runs = timing.rates(step, workload.seconds, workload.cores, torch.cuda.synchronize)
    return median_of(runs, batch=batch_size, workers=workload.cores)
