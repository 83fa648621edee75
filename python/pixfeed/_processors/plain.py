"""Resize, crop, normalise and pad: CLIP, DINOv2 (Bit), SigLIP and ViT."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from .. import _graph, _run, _wrap
from .._tensor import Tensor
from . import _layout
from ._family import BILINEAR, CLIP_COLORS, Cut, Family, Recipe
from ._images import Images
from ._settings import Settings, Size

_SQUARE = {"height": 224, "width": 224}


def with_shorter_side(size: Size, side: int) -> Size:
    longer = int(side * max(size) / min(size))
    return (longer, side) if size[1] <= size[0] else (side, longer)


def _with_both_sides(size: Size, shorter: int, longest: int) -> Size:
    """The shorter side is rounded, and the longer is cut down from the unrounded one."""
    exact: float = shorter
    if max(size) / min(size) * shorter > longest:
        exact = longest * min(size) / max(size)
    if round(exact) == min(size):
        return size
    longer = int(exact * max(size) / min(size))
    return (longer, round(exact)) if size[1] < size[0] else (round(exact), longer)


@functools.lru_cache(maxsize=16)
def _values_trace(recipe: Recipe, dtype: str) -> _graph.Trace:
    return _graph.trace(lambda levels: recipe.to_values(levels, dtype, "CHW"))


class Plain(Family):
    SIZE_FORMS: ClassVar[tuple[tuple[str, ...], ...]] = (
        ("height", "width"),
        ("shortest_edge", "longest_edge"),
        ("max_height", "max_width"),
        ("shortest_edge",),
    )

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.size = settings.size("size", *self.SIZE_FORMS) if self.resizes else {}
        crops = settings.flag("do_center_crop")
        self.crop_size = settings.height_and_width("crop_size") if crops else None
        self.pads = settings.flag("do_pad")
        has_pad_size = self.pads and settings["pad_size"] is not None
        self.pad_size = settings.height_and_width("pad_size") if has_pad_size else None
        self.is_pil = settings.backend == "pil"

    def resized(self, size: Size) -> Cut:
        wanted = self.size
        if "height" in wanted:
            return Cut((wanted["height"], wanted["width"]))
        if "longest_edge" in wanted:
            return Cut(_with_both_sides(size, wanted["shortest_edge"], wanted["longest_edge"]))
        if "shortest_edge" in wanted:
            return Cut(with_shorter_side(size, wanted["shortest_edge"]))
        scale = min(wanted["max_height"] / size[0], wanted["max_width"] / size[1])
        return Cut((int(size[0] * scale), int(size[1] * scale)))

    def centered(self, cut: Cut, size: Size) -> Cut:
        """The back ends put the odd pixel of a padding on opposite sides."""
        margins = [has - wanted for has, wanted in zip(cut.final_size, size, strict=True)]
        top, left = (margin // 2 if self.is_pil else int(margin / 2) for margin in margins)
        return cut.window(top, left, size)

    def cuts(self, size: Size) -> tuple[Cut, ...]:
        cut = self.resized(size) if self.resizes else Cut(size)
        return (self.centered(cut, self.crop_size) if self.crop_size else cut,)

    def _canvas(self, sizes: Sequence[Size]) -> Size:
        largest = max(size[0] for size in sizes), max(size[1] for size in sizes)
        if not self.pads and len(set(sizes)) > 1:
            raise ValueError(
                f"the images come to several sizes, such as {min(sizes)} and {max(sizes)}, and so "
                "form no tensor; pass them one at a time"
            )
        canvas = self.pad_size or largest
        if canvas[0] < largest[0] or canvas[1] < largest[1]:
            raise ValueError(f"pad_size is {canvas}, and the images need {largest}")
        return canvas

    def stack(self, images: Images, dtype: str | None) -> tuple[Tensor, list[Size]]:
        """The batch, and the size of what is not padding in each sample."""
        cuts = self.plan(images)
        sizes = [cut.final_size for (cut,) in cuts]
        height, width = canvas = self._canvas(sizes)
        if set(sizes) == {canvas}:
            return _wrap.as_tensor(self.make(images, cuts, dtype)[0]), sizes
        # Padding is zero after normalising, so the values are written into a tensor of zeros.
        (levels,) = self.make(images, cuts, "uint8")
        dtype = self.choose_dtype(dtype)
        shape = (len(sizes), 3, height, width)
        rows = _layout.view(_layout.zeros(width, dtype, levels.device), shape, (0, 0, 0, 1))
        stacked = _layout.concatenate([rows], shape, "NCHW")
        places = [stacked[i, :, : size[0], : size[1]] for i, size in enumerate(sizes)]
        _run.on_data(_values_trace(self.recipe, dtype), levels, _wrap.as_batch(places))
        return stacked, sizes

    def features(self, images: Images, dtype: str | None) -> dict[str, Tensor]:
        return {"pixel_values": self.stack(images, dtype)[0]}


class Clip(Plain):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        **CLIP_COLORS,
        "do_convert_rgb": True,
        "size": {"shortest_edge": 224},
        "do_center_crop": True,
        "crop_size": _SQUARE,
        "use_square_size": False,
    }

    def __init__(self, settings: Settings) -> None:
        settings.refuse_flags("use_square_size")
        super().__init__(settings)


class Siglip(Plain):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        "size": _SQUARE,
        "do_convert_rgb": True,
    }


class Vit(Plain):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        **Family.DEFAULTS,
        "size": _SQUARE,
        "default_to_square": True,
        "resample": BILINEAR,
    }
