"""DETR: images of any shape, padded to the largest, with a mask."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from .._tensor import Tensor
from .._wrap import as_tensor
from . import _layout
from ._family import BILINEAR, IMAGENET_MEAN, IMAGENET_STD, Family
from ._images import Images
from ._settings import Size
from .plain import Plain

_LONGEST_EDGE = 1333


def _mask(sizes: Sequence[Size], height: int, width: int, device: str) -> Tensor:
    """Each of its rows is a window on one row of ones and then zeros."""
    step = as_tensor(_layout.integers([1] * width + [0] * width), "").to(device)
    parts = [
        _layout.view(step, (rows, width), (0, 1), offset=width - ones)
        for size in sizes
        for rows, ones in (size, (height - size[0], 0))
        if rows
    ]
    return _layout.concatenate(parts, (len(sizes), height, width), "NHW")


class Detr(Plain):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        "size": {"shortest_edge": 800, "longest_edge": _LONGEST_EDGE},
        "resample": BILINEAR,
        "image_mean": IMAGENET_MEAN,
        "image_std": IMAGENET_STD,
        "do_pad": True,
        # These are for annotations alone.
        "format": None,
        "do_convert_annotations": None,
    }
    OLD_NAMES = ("max_size", "pad_and_return_pixel_mask")
    UNUSED_FLAGS = ("do_center_crop",)
    SIZE_FORMS = Plain.SIZE_FORMS[:3]

    @staticmethod
    def respell(given: dict[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
        if "pad_and_return_pixel_mask" in given:
            given.setdefault("do_pad", given.pop("pad_and_return_pixel_mask"))
        longest, size = given.pop("max_size", None), given.pop("size", None)
        before = earlier["size"] if isinstance(earlier["size"], Mapping) else {}
        if hasattr(size, "__index__") or (size is None and longest is not None):
            size = {
                "shortest_edge": before.get("shortest_edge") if size is None else size,
                "longest_edge": longest or before.get("longest_edge", _LONGEST_EDGE),
            }
        return given if size is None else {**given, "size": size}

    def features(self, images: Images, dtype: str | None) -> dict[str, Tensor]:
        pixels, sizes = self.stack(images, dtype)
        if not self.pads:
            return {"pixel_values": pixels}
        height, width = pixels.shape[2:]
        return {"pixel_values": pixels, "pixel_mask": _mask(sizes, height, width, pixels.device)}
