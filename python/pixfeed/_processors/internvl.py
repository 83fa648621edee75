"""InternVL and GOT-OCR2: the grid of tiles that is nearest the image's shape, and a thumbnail."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from . import _layout
from ._family import CLIP_COLORS, Cut, Family
from ._images import Images
from ._settings import Settings, Size

_MOST_TILES = 1024
_TOKENS_A_TILE = 256


class InternVL(Family):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        **CLIP_COLORS,
        "do_convert_rgb": True,
        "size": {"height": 384, "width": 384},
        "default_to_square": True,
        "crop_to_patches": False,
        "min_patches": 1,
        "max_patches": 12,
    }
    OUTER_NAMES = ("image_seq_length",)
    UNUSED_FLAGS = ("do_center_crop", "do_pad")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.tile = settings.height_and_width("size")
        least = most = 1
        if settings.flag("crop_to_patches"):
            most = settings.integer("max_patches", _MOST_TILES)
            least = settings.integer("min_patches", most)
        elif not self.resizes:
            raise ValueError("do_resize is false, which for this processor needs crop_to_patches")
        self.grids = [
            (count // columns, columns)
            for count in range(least, most + 1)
            for columns in range(1, count + 1)
            if count % columns == 0
        ]
        has_length = settings["image_seq_length"] is not None
        self.tokens_a_tile = settings.integer("image_seq_length") if has_length else _TOKENS_A_TILE

    def _grid(self, size: Size) -> Size:
        """On a tie, the later grid wins if the image has over half of its pixels."""
        best, least_error = (1, 1), math.inf
        for rows, columns in self.grids:
            error = abs(size[1] / size[0] - columns / rows)
            if error < least_error or (
                error == least_error and 2 * math.prod(size) > rows * columns * math.prod(self.tile)
            ):
                best, least_error = (rows, columns), error
        return best

    def _count_tiles(self, canvas: Size) -> int:
        count = math.prod(canvas) // math.prod(self.tile)
        return count + (count > 1)  # one tile is its own thumbnail

    def cuts(self, size: Size) -> tuple[Cut, ...]:
        rows, columns = self._grid(size)
        canvas = Cut((rows * self.tile[0], columns * self.tile[1]))
        # Of a thumbnail that is not wanted, only one pixel is made.
        return canvas, Cut(self.tile).window(0, 0, self.tile if rows * columns > 1 else (1, 1))

    def count_tokens(self, size: Size) -> int:
        return self._count_tiles(self.cuts(size)[0].size) * self.tokens_a_tile

    def features(self, images: Images, dtype: str | None) -> dict[str, Any]:
        cuts = self.plan(images)
        counts = [self._count_tiles(canvas.size) for canvas, _ in cuts]
        parts = []
        for count, canvas, thumbnail in zip(counts, *self.make(images, cuts, dtype), strict=True):
            pictures = (canvas, thumbnail) if count > 1 else (canvas,)
            parts += [_layout.tiles(picture, self.tile) for picture in pictures]
        return {
            "pixel_values": _layout.concatenate(parts, (sum(counts), 3, *self.tile), "NCHW"),
            "num_patches": _layout.integers(counts),
        }
