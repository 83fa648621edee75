"""Qwen2-VL to Qwen3-VL: nearly the image's own size, as rows of patches."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from .._tensor import Tensor
from . import _layout
from ._family import CLIP_COLORS, Cut, Family
from ._images import Images
from ._settings import Settings, Size, size_parts

_AREA_NAMES = {"min_pixels": "shortest_edge", "max_pixels": "longest_edge"}
_MOST_ASPECT_RATIO = 200
_MOST_PATCH = 1024


class Qwen(Family):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        **CLIP_COLORS,
        "do_convert_rgb": True,
        "size": {"shortest_edge": 56 * 56, "longest_edge": 28 * 28 * 1280},
        "patch_size": 14,
        "temporal_patch_size": 2,
        "merge_size": 2,
    }
    OLD_NAMES = tuple(_AREA_NAMES)
    UNUSED_FLAGS = ("do_center_crop", "do_pad")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        areas = settings.size("size", tuple(_AREA_NAMES.values()))
        self.least_area, self.most_area = areas["shortest_edge"], areas["longest_edge"]
        self.patch = settings.integer("patch_size", _MOST_PATCH)
        self.frames = settings.integer("temporal_patch_size", _MOST_PATCH)
        self.merge = settings.integer("merge_size", _MOST_PATCH)
        self.block = self.patch * self.merge
        self.always_floats = settings.backend == "pil"

    @staticmethod
    def respell(given: dict[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
        """Despite their names, the edges are areas. The old names stand in `size`, or beside it."""
        beside = {new: given.pop(old, None) for old, new in _AREA_NAMES.items()}
        size = given.pop("size", None) or earlier["size"]
        if isinstance(size, Mapping) or hasattr(size, "shortest_edge"):
            size = {_AREA_NAMES.get(key, key): area for key, area in size_parts(size).items()}
            size |= size_parts(beside)
        return {**given, "size": size}

    def choose_dtype(self, dtype: str | None) -> str:
        return super().choose_dtype(dtype or ("float32" if self.always_floats else None))

    def _blocks(self, size: Size) -> Size:
        """The rows and columns of merged patches, each of which becomes a token."""
        if not self.resizes:
            if size[0] % self.block or size[1] % self.block:
                raise ValueError(f"without do_resize, its sides must be multiples of {self.block}")
        elif max(size) / min(size) > _MOST_ASPECT_RATIO:
            raise ValueError(f"one side is over {_MOST_ASPECT_RATIO} times the other")
        rows, columns = (round(side / self.block) for side in size)
        area = rows * columns * self.block**2
        if self.resizes and area > self.most_area:
            shrink = math.sqrt(size[0] * size[1] / self.most_area)
            rows, columns = (max(1, math.floor(side / shrink / self.block)) for side in size)
        elif self.resizes and area < self.least_area:
            grow = math.sqrt(self.least_area / (size[0] * size[1]))
            rows, columns = (math.ceil(side * grow / self.block) for side in size)
        return rows, columns

    def cuts(self, size: Size) -> tuple[Cut, ...]:
        rows, columns = self._blocks(size)
        return (Cut((rows * self.block, columns * self.block)),)

    def count_tokens(self, size: Size) -> int:
        return math.prod(self._blocks(size))

    def _patches(self, picture: Tensor) -> Tensor:
        """By block, and by patch within it; a patch is channel, time, y, x. Time repeats."""
        (channels, height, width), (per_channel, down, across) = picture._view()[3:5]
        axes = (
            (height // self.block, self.block * down),
            (width // self.block, self.block * across),
            (self.merge, self.patch * down),
            (self.merge, self.patch * across),
            (channels, per_channel),
            (self.frames, 0),
            (self.patch, down),
            (self.patch, across),
        )
        shape, strides = zip(*axes, strict=True)
        return _layout.view(picture, shape, strides)

    def features(self, images: Images, dtype: str | None) -> dict[str, Any]:
        cuts = self.plan(images)
        (pictures,) = self.make(images, cuts, dtype)
        grids = [(1, cut.size[0] // self.patch, cut.size[1] // self.patch) for (cut,) in cuts]
        shape = (sum(map(math.prod, grids)), 3 * self.frames * self.patch**2)
        return {
            "pixel_values": _layout.concatenate(list(map(self._patches, pictures)), shape),
            "image_grid_thw": _layout.integers(grids),
        }
