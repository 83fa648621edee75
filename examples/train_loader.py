"""Turns a folder of JPEGs into training batches, prints the rate, and draws one batch."""

import argparse
import importlib.util
import math
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import pixfeed as pf
from pixfeed import transforms as T

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PICTURE_COLUMNS, PICTURE_ROWS = 8, 4


def choose_device(wanted: str) -> pf.DeviceInfo:
    """As pixfeed's "auto" does, but says why when the GPU is passed over."""
    if wanted != "auto":
        return pf.device_info(wanted)
    try:
        return pf.device_info("gpu")
    except pf.DeviceError as error:
        print(f"using the CPU: {error}")
        return pf.device_info("cpu")


def choose_framework(device: str) -> str | None:
    """PyTorch if it is installed and can use the device, else pixfeed's own batches."""
    if not importlib.util.find_spec("torch"):
        return None
    import torch

    return "torch" if device == "cpu" or torch.cuda.is_available() else None


def draw(images: Any, path: Path) -> None:
    """Undoes the normalisation, and lays the first images out on a grid."""
    shown = images[: PICTURE_COLUMNS * PICTURE_ROWS].to("cpu")
    tiles = [(tile.numpy().transpose(1, 2, 0) * STD + MEAN) * 255 for tile in shown]
    side, columns = len(tiles[0]), min(len(tiles), PICTURE_COLUMNS)
    picture = np.zeros((math.ceil(len(tiles) / columns) * side, columns * side, 3), np.uint8)
    for index, tile in enumerate(tiles):
        top, left = index // columns * side, index % columns * side
        picture[top : top + side, left : left + side] = tile.round()
    path.write_bytes(pf.encode(picture, path.suffix.removeprefix(".")))


def run(arguments: argparse.Namespace) -> None:
    dataset = pf.ImageFolder(arguments.folder)
    device = choose_device(arguments.device)
    print(f"data:   {dataset}")
    print(f"device: {device.name} ({device.device}), {device.threads} threads")

    train = T.Compose(
        [T.RandomResizedCrop(224), T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize(MEAN, STD)]
    )
    loader = pf.Loader(
        dataset,
        train,
        batch_size=arguments.batch_size,
        shuffle=True,
        device=device.device,
        framework=choose_framework(device.device),
    )

    images, labels = next(iter(loader))
    print(f"batch:  {tuple(images.shape)} {images.dtype}, with {len(labels)} labels")

    # Batches are complete when they are handed over, so there is nothing to synchronise.
    count, elapsed, start = 0, 0.0, time.perf_counter()
    while elapsed <= arguments.seconds:
        for images, _labels in loader:
            count += len(images)
            elapsed = time.perf_counter() - start
            if elapsed > arguments.seconds:
                break
    print(f"rate:   {count / elapsed:,.0f} images/s ({count:,} images in {elapsed:.1f} s)")
    print(f"routes: {loader.stats()['routes']}")

    draw(images, arguments.picture)
    print(f"wrote {arguments.picture}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of images, or of class folders")
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, gpu or cuda:N")
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=5, help="how long to measure for")
    parser.add_argument("--picture", type=Path, default=Path("demo.png"))
    arguments = parser.parse_args()
    if not arguments.seconds >= 0:
        parser.error(f"--seconds is {arguments.seconds}; it must be 0 or more")
    try:
        run(arguments)
    except (OSError, ValueError, pf.DecodeError, pf.DeviceError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
