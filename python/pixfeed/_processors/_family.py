"""What the families share: from an image's size to cuts, and from levels to values."""

from __future__ import annotations

import functools
from array import array
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from .. import _graph, ops
from .._tensor import Batch
from ._images import Images, Reading
from ._settings import MOST_SIDE, Settings, Size

DTYPES = ("float32", "float16", "bfloat16", "uint8")
FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")
"""By Pillow's numbers."""
BILINEAR, BICUBIC = FILTERS.index("bilinear"), FILTERS.index("bicubic")
CLIP_COLORS = {
    "image_mean": (0.48145466, 0.4578275, 0.40821073),
    "image_std": (0.26862954, 0.26130258, 0.27577711),
}
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

_TORCHVISION_FILTERS = {"nearest": "nearest-exact", "bilinear": "bilinear", "bicubic": "bicubic"}
_CHANNELS = {None: None, "channels_first": "CHW", "channels_last": "HWC"}

Border: TypeAlias = tuple[int, int, int, int]
"""(left, top, right, bottom) to add. A negative side crops."""
Normalization: TypeAlias = tuple[tuple[float, ...], tuple[float, ...]]
"""What to subtract, and what to divide by."""


class Cut(NamedTuple):
    """One picture that is made of an image: it is resized, and then given each border in turn."""

    size: Size
    borders: tuple[Border, ...] = ()

    @property
    def final_size(self) -> Size:
        height, width = self.size
        for left, top, right, bottom in self.borders:
            height, width = height + top + bottom, width + left + right
        return height, width

    def window(self, top: int, left: int, size: Size) -> Cut:
        """A part of this picture, which may reach outside it."""
        height, width = self.final_size
        border = (-left, -top, left + size[1] - width, top + size[0] - height)
        return Cut(self.size, (*self.borders, border))


class Recipe(NamedTuple):
    """What is the same for every image. A `reference` of None is the installed Pillow."""

    interpolation: str
    reference: str | None
    normalizations: tuple[Normalization, ...]
    fill: tuple[int, ...] | None = None

    def to_values(self, levels: Any, dtype: str, layout: str) -> Any:
        if dtype != "uint8":
            levels = ops.to_dtype(levels, "float32")
            for mean, std in self.normalizations:
                levels = ops.normalize(levels, mean, std)
            levels = ops.to_dtype(levels, dtype)
        return ops.reformat(levels, layout)


def _for_samples(values: Sequence[Any]) -> Any:
    return values[0] if len(set(values)) == 1 else list(values)


@functools.lru_cache(maxsize=128)
def _trace(
    recipe: Recipe, cuts: tuple[tuple[Cut, ...], ...], dtype: str, layout: str
) -> _graph.Trace:
    def picture(images: Any, own: Sequence[Cut]) -> Any:
        size = _for_samples([cut.size for cut in own])
        images = ops.resize(images, size, recipe.interpolation, reference=recipe.reference)
        for borders in zip(*(cut.borders for cut in own), strict=True):
            images = ops.pad(images, _for_samples(borders), recipe.fill)
        return recipe.to_values(images, dtype, layout)

    return _graph.trace(lambda images: [picture(images, own) for own in zip(*cuts, strict=True)])


def _float32_times(values: Sequence[float], factor: float) -> tuple[float, ...]:
    """As PyTorch multiplies a float32 tensor by a number."""
    (rounded,) = array("f", [factor])
    return tuple(array("f", [value * rounded for value in array("f", values)]))


def _normalizations(settings: Settings) -> tuple[Normalization, ...]:
    divisor = 1 / settings.positive("rescale_factor") if settings.flag("do_rescale") else None
    rescaling = (((0.0,), (divisor,)),) if divisor else ()
    if not settings.flag("do_normalize"):
        return rescaling
    mean, std = settings.per_channel("image_mean"), settings.per_channel("image_std")
    if 0 in std:
        raise ValueError("image_std holds a zero, and values are divided by it")
    if divisor and settings.backend == "torchvision":  # which makes one step of the two
        return ((_float32_times(mean, divisor), _float32_times(std, divisor)),)
    return (*rescaling, (mean, std))


def _resampling(settings: Settings) -> tuple[str, str | None]:
    name = FILTERS[settings.integer("resample", len(FILTERS) - 1, 0)]
    if settings.backend == "pil":
        return name, None
    if name not in _TORCHVISION_FILTERS:
        raise ValueError(f"resample is {settings['resample']} ({name}), which needs backend='pil'")
    return _TORCHVISION_FILTERS[name], "torchvision"


class Family:
    """A subclass reads its settings once, and never changes afterwards.

    Attributes:
        DEFAULTS: Every option, with transformers' default.
        OLD_NAMES: Further options, which `respell` turns into those.
        OUTER_NAMES: Options that processor_config.json has beside the image processor.
        UNUSED_FLAGS: Steps that transformers' class never takes. A file may have them, to no
            effect, but a caller who asks for one is refused.
        BACKENDS: The default comes first.
    """

    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        "do_resize": True,
        "size": None,
        "default_to_square": False,
        "resample": BICUBIC,
        "do_center_crop": False,
        "crop_size": None,
        "do_rescale": True,
        "rescale_factor": 1 / 255,
        "do_normalize": True,
        "image_mean": 0.5,
        "image_std": 0.5,
        "do_pad": False,
        "pad_size": None,
        "input_data_format": None,
        "data_format": None,
        "do_convert_rgb": None,
        # These have no effect on the result.
        "disable_grouping": None,
        "image_seq_length": None,
    }
    OLD_NAMES: ClassVar[tuple[str, ...]] = ()
    OUTER_NAMES: ClassVar[tuple[str, ...]] = ()
    UNUSED_FLAGS: ClassVar[tuple[str, ...]] = ()
    BACKENDS: ClassVar[tuple[str, ...]] = ("torchvision", "pil")

    def __init__(self, settings: Settings) -> None:
        settings.refuse_flags(*self.UNUSED_FLAGS)
        settings.choice("data_format", (None, "channels_first"))
        layout = _CHANNELS[settings.choice("input_data_format", tuple(_CHANNELS))]
        converts_rgb = bool(settings["do_convert_rgb"])
        self.reading = Reading(layout, lays_alpha_on_white=True, converts_rgb=converts_rgb)
        self.recipe = Recipe(*_resampling(settings), _normalizations(settings))
        self.resizes = settings.flag("do_resize")

    @staticmethod
    def respell(given: dict[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
        """The options that are to replace `earlier` ones, under the names of DEFAULTS."""
        return given

    def cuts(self, size: Size) -> tuple[Cut, ...]:
        """The pictures that are made of an image of this size. Every image gives as many."""
        raise NotImplementedError

    def features(self, images: Images, dtype: str | None) -> dict[str, Any]:
        raise NotImplementedError

    def count_tokens(self, size: Size) -> int:
        raise TypeError("for this processor the model sets the number of tokens, not the image")

    def plan(self, images: Images) -> list[tuple[Cut, ...]]:
        def checked_cuts(size: Size) -> tuple[Cut, ...]:
            cuts = self.cuts(size)
            if any(0 in cut.size for cut in cuts):
                raise ValueError("it is so thin that resizing leaves nothing of it")
            if (longest := max(side for cut in cuts for side in cut.size)) > MOST_SIDE:
                raise ValueError(f"resizing gives it a side of {longest}, over {MOST_SIDE}")
            return cuts

        return images.each(checked_cuts)

    def choose_dtype(self, dtype: str | None) -> str:
        return dtype or ("float32" if self.recipe.normalizations else "uint8")

    def make(
        self,
        images: Images,
        cuts: Sequence[tuple[Cut, ...]],
        dtype: str | None,
        layout: str = "CHW",
    ) -> list[Batch]:
        """A batch for each of an image's cuts, all from one fused call."""
        return images.run(_trace(self.recipe, tuple(cuts), self.choose_dtype(dtype), layout))
