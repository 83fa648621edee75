"""SigLIP2 NaFlex: as many patches as fit a budget, in the image's own shape."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from . import _layout
from ._family import BILINEAR, Cut, Family
from ._images import Images
from ._settings import Settings, Size

_PRECISION = 1e-5
_SCALES = (_PRECISION / 10, 100.0)
"""The bisection must be transformers' own, for an exact answer would sometimes differ from it."""


class Siglip2(Family):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        "resample": BILINEAR,
        "patch_size": 16,
        "max_num_patches": 256,
    }
    UNUSED_FLAGS = ("do_center_crop", "do_pad")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.patch = settings.integer("patch_size")
        self.budget = settings.integer("max_num_patches")

    def _scaled_grid(self, size: Size, scale: float) -> Size:
        return math.ceil(size[0] * scale / self.patch), math.ceil(size[1] * scale / self.patch)

    def _grid(self, size: Size) -> Size:
        if not self.resizes:
            grid = self._scaled_grid(size, 1)
            if size[0] % self.patch or size[1] % self.patch or math.prod(grid) > self.budget:
                raise ValueError(
                    f"without do_resize, it must be at most {self.budget} whole patches, with "
                    f"sides of {self.patch}"
                )
            return grid
        fits, too_large = _SCALES
        while too_large - fits >= _PRECISION:
            middle = (fits + too_large) / 2
            if math.prod(self._scaled_grid(size, middle)) <= self.budget:
                fits = middle
            else:
                too_large = middle
        return self._scaled_grid(size, fits)

    def cuts(self, size: Size) -> tuple[Cut, ...]:
        rows, columns = self._grid(size)
        return (Cut((rows * self.patch, columns * self.patch)),)

    def count_tokens(self, size: Size) -> int:
        return math.prod(self._grid(size))

    def features(self, images: Images, dtype: str | None) -> dict[str, Any]:
        import numpy as np

        (pictures,) = self.make(images, self.plan(images), dtype, "HWC")
        line = 3 * self.patch  # a patch is y, x, channel
        zeros = _layout.zeros(self.patch * line, self.choose_dtype(dtype), pictures.device)
        parts, grids = [], []
        for picture in pictures:
            grid = picture.shape[0] // self.patch, picture.shape[1] // self.patch
            down = picture.strides[0]
            strides = (self.patch * down, line, down, 1)
            parts.append(_layout.view(picture, (*grid, self.patch, line), strides))
            if spare := self.budget - math.prod(grid):
                parts.append(_layout.view(zeros, (1, spare, self.patch, line), (0, 0, line, 1)))
            grids.append(grid)
        shape = (len(grids), self.budget, self.patch * line)
        is_used = np.arange(self.budget) < np.prod(grids, axis=1, keepdims=True)
        return {
            "pixel_values": _layout.concatenate(parts, shape),
            "pixel_attention_mask": _layout.integers(is_used, "int32"),
            "spatial_shapes": _layout.integers(grids),
        }
