"""LLaVA-NeXT: a thumbnail, and then the tiles of the canvas that shows the most of the image."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from . import _layout
from ._family import Cut, Family
from ._images import Images
from ._settings import Settings, Size
from .plain import Clip

_DECIMALS = 7
"""To which the model rounds a side before it drops the fraction."""


def _tile_side(settings: Settings) -> int:
    size = settings.size("size", ("shortest_edge",), ("height", "width"))
    crop_size = settings.height_and_width("crop_size") if settings["crop_size"] else ()
    sides = {*size.values(), *crop_size}
    if len(sides) > 1:
        raise ValueError(f"size and crop_size must give one square tile, and have {sorted(sides)}")
    return sides.pop()


class LlavaNext(Family):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Clip.DEFAULTS,
        "do_pad": True,
        "image_grid_pinpoints": ((336, 672), (672, 336), (672, 672), (1008, 336), (336, 1008)),
        "aspect_ratio_setting": "anyres",
        "patch_size": None,
        "num_additional_image_tokens": 0,
        "vision_feature_select_strategy": None,
    }
    OUTER_NAMES = ("patch_size", "num_additional_image_tokens", "vision_feature_select_strategy")

    def __init__(self, settings: Settings) -> None:
        settings.refuse_flags("use_square_size")
        settings.choice("aspect_ratio_setting", ("anyres", None))
        super().__init__(settings)
        self.side = _tile_side(settings)
        self.pads = settings.flag("do_pad")
        name = "image_grid_pinpoints"
        if not settings[name] or not isinstance(settings[name], list | tuple):
            raise ValueError(f"{name} is {settings[name]!r:.80}; it must list heights and widths")
        pairs = [settings.integers(name, 2, pair) for pair in settings[name]]
        self.canvases = [(height, width) for height, width in pairs]
        if odd := [side for pair in pairs for side in pair if side % self.side]:
            raise ValueError(f"{name} has {odd[0]}, which is no multiple of the tile's {self.side}")
        has_patch = settings["patch_size"] is not None
        self.patch = settings.integer("patch_size", self.side) if has_patch else None
        strategy = settings.choice("vision_feature_select_strategy", ("default", "full", None))
        extra = settings.integer("num_additional_image_tokens", least=0)
        self.extra_tokens = extra - (strategy == "default")  # which drops the class token

    def _canvas(self, size: Size) -> Size:
        """Of those that keep the most of the image's pixels, the first of the smallest."""

        def merit(canvas: Size) -> tuple[int, int]:
            scale = min(canvas[0] / size[0], canvas[1] / size[1])
            shown = int(size[0] * scale) * int(size[1] * scale)
            return min(shown, math.prod(size)), -math.prod(canvas)

        return max(self.canvases, key=merit)

    def cuts(self, size: Size) -> tuple[Cut, ...]:
        height, width = canvas = self._canvas(size)
        down, across = height / size[0], width / size[1]
        if across < down:
            fitted = min(math.ceil(size[0] * across), height), width
        else:
            fitted = height, min(math.ceil(size[1] * down), width)
        top, left = (height - fitted[0]) // 2, (width - fitted[1]) // 2
        return Cut((self.side, self.side)), Cut(fitted).window(-top, -left, canvas)

    def count_tokens(self, size: Size) -> int:
        """The model drops the patches of the padding, and ends each row with a token."""
        if self.patch is None:
            raise TypeError(
                "counting needs the model's patch_size, which the config lacks; pass it"
            )
        across_tile = self.side // self.patch
        rows, columns = (side // self.side * across_tile for side in self._canvas(size))
        if size[1] / size[0] > columns / rows:
            rows -= (rows - int(round(size[0] * (columns / size[1]), _DECIMALS))) // 2 * 2
        else:
            columns -= (columns - int(round(size[1] * (rows / size[0]), _DECIMALS))) // 2 * 2
        return across_tile**2 + self.extra_tokens + rows * (columns + 1)

    def features(self, images: Images, dtype: str | None) -> dict[str, Any]:
        cuts = self.plan(images)
        counts = [1 + math.prod(canvas.final_size) // self.side**2 for _, canvas in cuts]
        most, tile = max(counts), (self.side, self.side)
        if not self.pads and min(counts) < most:
            raise ValueError(f"the images have {min(counts)} to {most} tiles, which needs do_pad")
        thumbnails, canvases = self.make(images, cuts, dtype)
        zeros = _layout.zeros(self.side, self.choose_dtype(dtype), canvases.device)
        parts = []
        for count, thumbnail, canvas in zip(counts, thumbnails, canvases, strict=True):
            parts += [_layout.tiles(thumbnail, tile), _layout.tiles(canvas, tile)]
            if count < most:
                parts.append(_layout.view(zeros, (1, most - count, 3, *tile), (0, 0, 0, 0, 1)))
        return {
            "pixel_values": _layout.concatenate(parts, (len(cuts), most, 3, *tile), "NFCHW"),
            "image_sizes": _layout.integers(images.sizes),
        }
