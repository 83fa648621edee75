# Written by tools/generate_operators.py from the registry; `make format` updates it.

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Protocol, TypeAlias, TypeVar, overload

from ._graph import Node
from ._graph_ops import decode, read, where
from ._nodes import GraphNode
from ._numba import numba_function
from ._python_function import python_function
from ._sources import external_source
from ._tensor import Batch, Tensor

_Images = TypeVar("_Images", Tensor, Batch, GraphNode, Node)

class _Array(Protocol):
    def tolist(self) -> Any: ...

# Values that may differ from sample to sample: one number, or several.
_Number = TypeVar("_Number")
_Each: TypeAlias = Sequence[_Number] | _Array | Node
_Rows: TypeAlias = Sequence[_Number | Node] | Sequence[Sequence[_Number]] | _Array | Node

__all__ = [
    "adaptive_threshold",
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_saturation",
    "adjust_sharpness",
    "affine",
    "arithmetic",
    "aug_mix",
    "auto_augment",
    "autocontrast",
    "average_blur",
    "batched_nms",
    "bilateral_filter",
    "box_blur",
    "brightness_contrast",
    "cast",
    "center_crop",
    "channel_reorder",
    "choice",
    "clahe",
    "clamp_boxes",
    "coin_flip",
    "color_twist",
    "compose",
    "composite",
    "constant",
    "conv2d",
    "convert_boxes",
    "convert_to",
    "copy_make_border",
    "crop",
    "cvt_color",
    "decode",
    "draw_bounding_boxes",
    "draw_circles",
    "draw_lines",
    "draw_polygons",
    "draw_segmentation_masks",
    "draw_text",
    "elastic",
    "equalize",
    "erase",
    "external_source",
    "find_homography",
    "five_crop",
    "gaussian",
    "gaussian_blur",
    "gaussian_noise",
    "grayscale_to_rgb",
    "hflip",
    "histogram",
    "horizontal_flip",
    "image_size",
    "inpaint",
    "invert",
    "joint_bilateral_filter",
    "jpeg",
    "label",
    "laplacian",
    "letterbox",
    "median_blur",
    "merge",
    "min_area_rect",
    "min_max_loc",
    "morphology",
    "nms",
    "normal",
    "normalize",
    "numba_function",
    "pad",
    "pairwise_match",
    "permute_channels",
    "perspective",
    "posterize",
    "python_function",
    "rand_augment",
    "randint",
    "random_adjust_sharpness",
    "random_affine",
    "random_apply",
    "random_autocontrast",
    "random_channel_permutation",
    "random_choice",
    "random_color_jitter",
    "random_crop",
    "random_elastic",
    "random_equalize",
    "random_erasing",
    "random_gaussian_blur",
    "random_grayscale",
    "random_horizontal_flip",
    "random_invert",
    "random_iou_crop",
    "random_jpeg",
    "random_order",
    "random_perspective",
    "random_photometric_distort",
    "random_posterize",
    "random_resize",
    "random_resized_crop",
    "random_rotation",
    "random_scale_jitter",
    "random_shortest_size",
    "random_solarize",
    "random_vertical_flip",
    "random_zoom_out",
    "read",
    "reformat",
    "remap",
    "resize",
    "resize_volume",
    "resized_crop",
    "rgb_to_grayscale",
    "rotate",
    "sanitize_boxes",
    "sift",
    "solarize",
    "split",
    "stack",
    "take",
    "ten_crop",
    "threshold",
    "to_dtype",
    "to_tensor",
    "trivial_augment_wide",
    "uniform",
    "vector",
    "vertical_flip",
    "vflip",
    "views",
    "warp_affine",
    "warp_perspective",
    "where",
]

@overload
def crop(
    inpt: _Images,
    top: int | _Each[int],
    left: int | _Each[int],
    height: int | _Each[int],
    width: int | _Each[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def crop(
    inpt: object,
    top: int | _Each[int],
    left: int | _Each[int],
    height: int | _Each[int],
    width: int | _Each[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def center_crop(
    inpt: _Images,
    output_size: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def center_crop(
    inpt: object,
    output_size: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def five_crop(
    inpt: object,
    size: int | _Rows[int],
    view: int | _Each[int] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def ten_crop(
    inpt: object,
    size: int | _Rows[int],
    vertical_flip: bool | None = False,
    view: int | _Each[int] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_crop(
    inpt: _Images,
    size: int | _Rows[int],
    padding: int | _Rows[int] | None = None,
    pad_if_needed: bool | None = False,
    fill: float | _Rows[float] | None = (0.0,),
    padding_mode: str | int | Enum | None = "constant",
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_crop(
    inpt: object,
    size: int | _Rows[int],
    padding: int | _Rows[int] | None = None,
    pad_if_needed: bool | None = False,
    fill: float | _Rows[float] | None = (0.0,),
    padding_mode: str | int | Enum | None = "constant",
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def pad(
    inpt: _Images,
    padding: int | _Rows[int],
    fill: float | _Rows[float] | None = None,
    padding_mode: str | int | Enum | None = "constant",
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def pad(
    inpt: object,
    padding: int | _Rows[int],
    fill: float | _Rows[float] | None = None,
    padding_mode: str | int | Enum | None = "constant",
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_zoom_out(
    inpt: _Images,
    fill: float | _Rows[float] | None = (0.0,),
    side_range: _Rows[float] | None = (1.0, 4.0),
    p: float | _Each[float] | None = 0.5,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_zoom_out(
    inpt: object,
    fill: float | _Rows[float] | None = (0.0,),
    side_range: _Rows[float] | None = (1.0, 4.0),
    p: float | _Each[float] | None = 0.5,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def resize(
    inpt: _Images,
    size: int | _Rows[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    max_size: int | _Each[int] | None = None,
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def resize(
    inpt: object,
    size: int | _Rows[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    max_size: int | _Each[int] | None = None,
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def resized_crop(
    inpt: _Images,
    top: int | _Each[int],
    left: int | _Each[int],
    height: int | _Each[int],
    width: int | _Each[int],
    size: int | _Rows[int],
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def resized_crop(
    inpt: object,
    top: int | _Each[int],
    left: int | _Each[int],
    height: int | _Each[int],
    width: int | _Each[int],
    size: int | _Rows[int],
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_resized_crop(
    inpt: _Images,
    size: int | _Rows[int],
    scale: Sequence[float] | _Array | None = (0.08, 1.0),
    ratio: Sequence[float] | _Array | None = (0.75, 1.3333333333333333),
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_resized_crop(
    inpt: object,
    size: int | _Rows[int],
    scale: Sequence[float] | _Array | None = (0.08, 1.0),
    ratio: Sequence[float] | _Array | None = (0.75, 1.3333333333333333),
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_resize(
    inpt: _Images,
    min_size: int | _Each[int],
    max_size: int | _Each[int],
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_resize(
    inpt: object,
    min_size: int | _Each[int],
    max_size: int | _Each[int],
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_shortest_size(
    inpt: _Images,
    min_size: int | _Rows[int],
    max_size: int | _Each[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_shortest_size(
    inpt: object,
    min_size: int | _Rows[int],
    max_size: int | _Each[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_scale_jitter(
    inpt: _Images,
    target_size: _Rows[int],
    scale_range: _Rows[float] | None = (0.1, 2.0),
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_scale_jitter(
    inpt: object,
    target_size: _Rows[int],
    scale_range: _Rows[float] | None = (0.1, 2.0),
    interpolation: str | int | Enum | None = "bilinear",
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def letterbox(
    inpt: _Images,
    size: int | _Rows[int],
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = (114.0,),
    scale_up: bool | None = True,
    stride: int | _Each[int] | None = None,
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def letterbox(
    inpt: object,
    size: int | _Rows[int],
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = (114.0,),
    scale_up: bool | None = True,
    stride: int | _Each[int] | None = None,
    antialias: bool | None = True,
    reference: str | int | Enum | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def horizontal_flip(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def horizontal_flip(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def vertical_flip(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def vertical_flip(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_horizontal_flip(
    inpt: _Images,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_horizontal_flip(
    inpt: object,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_vertical_flip(
    inpt: _Images,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_vertical_flip(
    inpt: object,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def affine(
    inpt: _Images,
    angle: float | _Each[float],
    translate: _Rows[float],
    scale: float | _Each[float],
    shear: float | _Rows[float],
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    center: _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def affine(
    inpt: object,
    angle: float | _Each[float],
    translate: _Rows[float],
    scale: float | _Each[float],
    shear: float | _Rows[float],
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    center: _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_affine(
    inpt: _Images,
    degrees: float | _Rows[float],
    translate: _Rows[float] | None = None,
    scale: _Rows[float] | None = None,
    shear: float | _Rows[float] | None = None,
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = (0.0,),
    center: _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_affine(
    inpt: object,
    degrees: float | _Rows[float],
    translate: _Rows[float] | None = None,
    scale: _Rows[float] | None = None,
    shear: float | _Rows[float] | None = None,
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = (0.0,),
    center: _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def rotate(
    inpt: _Images,
    angle: float | _Each[float],
    interpolation: str | int | Enum | None = "nearest",
    expand: bool | None = False,
    center: _Rows[float] | None = None,
    fill: float | _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def rotate(
    inpt: object,
    angle: float | _Each[float],
    interpolation: str | int | Enum | None = "nearest",
    expand: bool | None = False,
    center: _Rows[float] | None = None,
    fill: float | _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_rotation(
    inpt: _Images,
    degrees: float | _Rows[float],
    interpolation: str | int | Enum | None = "nearest",
    expand: bool | None = False,
    center: _Rows[float] | None = None,
    fill: float | _Rows[float] | None = (0.0,),
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_rotation(
    inpt: object,
    degrees: float | _Rows[float],
    interpolation: str | int | Enum | None = "nearest",
    expand: bool | None = False,
    center: _Rows[float] | None = None,
    fill: float | _Rows[float] | None = (0.0,),
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def perspective(
    inpt: _Images,
    startpoints: _Rows[float] | None = None,
    endpoints: _Rows[float] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = None,
    coefficients: _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def perspective(
    inpt: object,
    startpoints: _Rows[float] | None = None,
    endpoints: _Rows[float] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = None,
    coefficients: _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_perspective(
    inpt: _Images,
    distortion_scale: float | _Each[float] | None = 0.5,
    p: float | _Each[float] | None = 0.5,
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = (0.0,),
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_perspective(
    inpt: object,
    distortion_scale: float | _Each[float] | None = 0.5,
    p: float | _Each[float] | None = 0.5,
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = (0.0,),
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def elastic(
    inpt: _Images,
    displacement: _Rows[float],
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def elastic(
    inpt: object,
    displacement: _Rows[float],
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_elastic(
    inpt: _Images,
    alpha: float | _Rows[float] | None = (50.0,),
    sigma: float | _Rows[float] | None = (5.0,),
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = (0.0,),
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_elastic(
    inpt: object,
    alpha: float | _Rows[float] | None = (50.0,),
    sigma: float | _Rows[float] | None = (5.0,),
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = (0.0,),
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def rgb_to_grayscale(
    inpt: _Images,
    num_output_channels: int | None = 1,
    weights: str | int | Enum | None = "pillow",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def rgb_to_grayscale(
    inpt: object,
    num_output_channels: int | None = 1,
    weights: str | int | Enum | None = "pillow",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def grayscale_to_rgb(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def grayscale_to_rgb(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def permute_channels(
    inpt: _Images,
    permutation: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def permute_channels(
    inpt: object,
    permutation: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adjust_brightness(
    inpt: _Images,
    brightness_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adjust_brightness(
    inpt: object,
    brightness_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adjust_contrast(
    inpt: _Images,
    contrast_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adjust_contrast(
    inpt: object,
    contrast_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adjust_saturation(
    inpt: _Images,
    saturation_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adjust_saturation(
    inpt: object,
    saturation_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adjust_hue(
    inpt: _Images,
    hue_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adjust_hue(
    inpt: object,
    hue_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adjust_gamma(
    inpt: _Images,
    gamma: float | _Each[float],
    gain: float | _Each[float] | None = 1.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adjust_gamma(
    inpt: object,
    gamma: float | _Each[float],
    gain: float | _Each[float] | None = 1.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adjust_sharpness(
    inpt: _Images,
    sharpness_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adjust_sharpness(
    inpt: object,
    sharpness_factor: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def posterize(
    inpt: _Images,
    bits: int | _Each[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def posterize(
    inpt: object,
    bits: int | _Each[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def solarize(
    inpt: _Images,
    threshold: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def solarize(
    inpt: object,
    threshold: float | _Each[float],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def autocontrast(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def autocontrast(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def equalize(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def equalize(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def invert(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def invert(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def normalize(
    inpt: _Images,
    mean: float | Sequence[float] | _Array,
    std: float | Sequence[float] | _Array,
    inplace: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def normalize(
    inpt: object,
    mean: float | Sequence[float] | _Array,
    std: float | Sequence[float] | _Array,
    inplace: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_color_jitter(
    inpt: _Images,
    brightness: float | Sequence[float] | _Array | None = None,
    contrast: float | Sequence[float] | _Array | None = None,
    saturation: float | Sequence[float] | _Array | None = None,
    hue: float | Sequence[float] | _Array | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_color_jitter(
    inpt: object,
    brightness: float | Sequence[float] | _Array | None = None,
    contrast: float | Sequence[float] | _Array | None = None,
    saturation: float | Sequence[float] | _Array | None = None,
    hue: float | Sequence[float] | _Array | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_photometric_distort(
    inpt: _Images,
    brightness: Sequence[float] | _Array | None = (0.875, 1.125),
    contrast: Sequence[float] | _Array | None = (0.5, 1.5),
    saturation: Sequence[float] | _Array | None = (0.5, 1.5),
    hue: Sequence[float] | _Array | None = (-0.05, 0.05),
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_photometric_distort(
    inpt: object,
    brightness: Sequence[float] | _Array | None = (0.875, 1.125),
    contrast: Sequence[float] | _Array | None = (0.5, 1.5),
    saturation: Sequence[float] | _Array | None = (0.5, 1.5),
    hue: Sequence[float] | _Array | None = (-0.05, 0.05),
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_grayscale(
    inpt: _Images,
    p: float | _Each[float] | None = 0.1,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_grayscale(
    inpt: object,
    p: float | _Each[float] | None = 0.1,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_channel_permutation(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_channel_permutation(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_adjust_sharpness(
    inpt: _Images,
    sharpness_factor: float | _Each[float],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_adjust_sharpness(
    inpt: object,
    sharpness_factor: float | _Each[float],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_posterize(
    inpt: _Images,
    bits: int | _Each[int],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_posterize(
    inpt: object,
    bits: int | _Each[int],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_solarize(
    inpt: _Images,
    threshold: float | _Each[float],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_solarize(
    inpt: object,
    threshold: float | _Each[float],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_autocontrast(
    inpt: _Images,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_autocontrast(
    inpt: object,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_equalize(
    inpt: _Images,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_equalize(
    inpt: object,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_invert(
    inpt: _Images,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_invert(
    inpt: object,
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_iou_crop(
    inpt: _Images,
    min_scale: float | None = 0.3,
    max_scale: float | None = 1.0,
    min_aspect_ratio: float | None = 0.5,
    max_aspect_ratio: float | None = 2.0,
    sampler_options: float | Sequence[float] | _Array | None = None,
    trials: int | None = 40,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_iou_crop(
    inpt: object,
    min_scale: float | None = 0.3,
    max_scale: float | None = 1.0,
    min_aspect_ratio: float | None = 0.5,
    max_aspect_ratio: float | None = 2.0,
    sampler_options: float | Sequence[float] | _Array | None = None,
    trials: int | None = 40,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def sanitize_boxes(
    inpt: _Images,
    min_size: float | _Each[float] | None = 1.0,
    min_area: float | _Each[float] | None = 1.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def sanitize_boxes(
    inpt: object,
    min_size: float | _Each[float] | None = 1.0,
    min_area: float | _Each[float] | None = 1.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def clamp_boxes(
    inpt: _Images,
    clamping_mode: str | int | Enum | None = "auto",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def clamp_boxes(
    inpt: object,
    clamping_mode: str | int | Enum | None = "auto",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def convert_boxes(
    inpt: _Images,
    format: str | int | Enum,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def convert_boxes(
    inpt: object,
    format: str | int | Enum,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def gaussian_blur(
    inpt: _Images,
    kernel_size: int | _Rows[int],
    sigma: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def gaussian_blur(
    inpt: object,
    kernel_size: int | _Rows[int],
    sigma: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_gaussian_blur(
    inpt: _Images,
    kernel_size: int | _Rows[int],
    sigma: float | _Rows[float] | None = (0.1, 2.0),
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_gaussian_blur(
    inpt: object,
    kernel_size: int | _Rows[int],
    sigma: float | _Rows[float] | None = (0.1, 2.0),
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def gaussian_noise(
    inpt: _Images,
    mean: float | _Each[float] | None = 0.0,
    sigma: float | _Each[float] | None = 0.1,
    clip: bool | None = True,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def gaussian_noise(
    inpt: object,
    mean: float | _Each[float] | None = 0.0,
    sigma: float | _Each[float] | None = 0.1,
    clip: bool | None = True,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def jpeg(
    image: _Images,
    quality: int | _Each[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def jpeg(
    image: object,
    quality: int | _Each[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_jpeg(
    inpt: _Images,
    quality: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_jpeg(
    inpt: object,
    quality: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def erase(
    inpt: _Images,
    i: int | _Each[int],
    j: int | _Each[int],
    h: int | _Each[int],
    w: int | _Each[int],
    v: float | _Rows[float],
    inplace: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def erase(
    inpt: object,
    i: int | _Each[int],
    j: int | _Each[int],
    h: int | _Each[int],
    w: int | _Each[int],
    v: float | _Rows[float],
    inplace: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_erasing(
    inpt: _Images,
    p: float | _Each[float] | None = 0.5,
    scale: Sequence[float] | _Array | None = (0.02, 0.33),
    ratio: Sequence[float] | _Array | None = (0.3, 3.3),
    value: float | _Rows[float] | None = (0.0,),
    inplace: bool | None = False,
    noise: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_erasing(
    inpt: object,
    p: float | _Each[float] | None = 0.5,
    scale: Sequence[float] | _Array | None = (0.02, 0.33),
    ratio: Sequence[float] | _Array | None = (0.3, 3.3),
    value: float | _Rows[float] | None = (0.0,),
    inplace: bool | None = False,
    noise: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def compose(
    inpt: _Images,
    transforms: Sequence[Callable[[Any], Any]],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def compose(
    inpt: object,
    transforms: Sequence[Callable[[Any], Any]],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def views(
    inpt: object,
    transforms: Sequence[Callable[[Any], Any]],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_apply(
    inpt: _Images,
    transforms: Sequence[Callable[[Any], Any]],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_apply(
    inpt: object,
    transforms: Sequence[Callable[[Any], Any]],
    p: float | _Each[float] | None = 0.5,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_choice(
    inpt: _Images,
    transforms: Sequence[Callable[[Any], Any]],
    p: float | Sequence[float] | _Array | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_choice(
    inpt: object,
    transforms: Sequence[Callable[[Any], Any]],
    p: float | Sequence[float] | _Array | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def random_order(
    inpt: _Images,
    transforms: Sequence[Callable[[Any], Any]],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def random_order(
    inpt: object,
    transforms: Sequence[Callable[[Any], Any]],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def rand_augment(
    inpt: _Images,
    num_ops: int | None = 2,
    magnitude: int | _Each[int] | None = 9,
    num_magnitude_bins: int | None = 31,
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def rand_augment(
    inpt: object,
    num_ops: int | None = 2,
    magnitude: int | _Each[int] | None = 9,
    num_magnitude_bins: int | None = 31,
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def trivial_augment_wide(
    inpt: _Images,
    num_magnitude_bins: int | None = 31,
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def trivial_augment_wide(
    inpt: object,
    num_magnitude_bins: int | None = 31,
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def auto_augment(
    inpt: _Images,
    policy: str | int | Enum | None = "imagenet",
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def auto_augment(
    inpt: object,
    policy: str | int | Enum | None = "imagenet",
    interpolation: str | int | Enum | None = "nearest",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def aug_mix(
    inpt: _Images,
    severity: int | _Each[int] | None = 3,
    mixture_width: int | None = 3,
    chain_depth: int | None = -1,
    alpha: float | None = 1.0,
    all_ops: bool | None = True,
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def aug_mix(
    inpt: object,
    severity: int | _Each[int] | None = 3,
    mixture_width: int | None = 3,
    chain_depth: int | None = -1,
    alpha: float | None = 1.0,
    all_ops: bool | None = True,
    interpolation: str | int | Enum | None = "bilinear",
    fill: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def to_dtype(
    inpt: _Images,
    dtype: object = "float32",
    scale: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def to_dtype(
    inpt: object,
    dtype: object = "float32",
    scale: bool | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def to_tensor(
    inpt: _Images,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def to_tensor(
    inpt: object,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def reformat(
    inpt: _Images,
    layout: str | int | Enum,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def reformat(
    inpt: object,
    layout: str | int | Enum,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def uniform(
    low: float | _Each[float] | None = 0.0,
    high: float | _Each[float] | None = 1.0,
    shape: int | Sequence[int] | _Array | None = None,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def normal(
    mean: float | _Each[float] | None = 0.0,
    std: float | _Each[float] | None = 1.0,
    shape: int | Sequence[int] | _Array | None = None,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def randint(
    low: int | _Each[int],
    high: int | _Each[int],
    shape: int | Sequence[int] | _Array | None = None,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def coin_flip(
    p: float | _Each[float] | None = 0.5,
    shape: int | Sequence[int] | _Array | None = None,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def choice(
    values: float | _Rows[float],
    p: float | _Rows[float] | None = None,
    shape: int | Sequence[int] | _Array | None = None,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def constant(
    value: float | Sequence[float] | _Array,
    dtype: object = "float64",
    shape: int | Sequence[int] | _Array | None = None,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def vector(
    *inputs: object,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def take(
    inpt: object,
    index: int | _Each[int],
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def image_size(
    inpt: object,
    apply_orientation: bool | None = True,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def arithmetic(
    *inputs: object,
    operation: str | int | Enum,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
def cast(
    inpt: object,
    dtype: object,
    *,
    device: Any = None,
    preserve: bool = False,
) -> GraphNode: ...
@overload
def average_blur(
    inpt: _Images,
    ksize: int | _Rows[int],
    anchor: int | _Rows[int] | None = (-1,),
    border: str | int | Enum | None = "reflect101",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def average_blur(
    inpt: object,
    ksize: int | _Rows[int],
    anchor: int | _Rows[int] | None = (-1,),
    border: str | int | Enum | None = "reflect101",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def gaussian(
    inpt: _Images,
    ksize: int | _Rows[int] | None = (0,),
    sigma_x: float | _Each[float] | None = 0.0,
    sigma_y: float | _Each[float] | None = 0.0,
    border: str | int | Enum | None = "reflect101",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def gaussian(
    inpt: object,
    ksize: int | _Rows[int] | None = (0,),
    sigma_x: float | _Each[float] | None = 0.0,
    sigma_y: float | _Each[float] | None = 0.0,
    border: str | int | Enum | None = "reflect101",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def median_blur(
    inpt: _Images,
    ksize: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def median_blur(
    inpt: object,
    ksize: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def bilateral_filter(
    inpt: _Images,
    d: int | _Each[int],
    sigma_color: float | _Each[float],
    sigma_space: float | _Each[float],
    border: str | int | Enum | None = "reflect101",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def bilateral_filter(
    inpt: object,
    d: int | _Each[int],
    sigma_color: float | _Each[float],
    sigma_space: float | _Each[float],
    border: str | int | Enum | None = "reflect101",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def joint_bilateral_filter(
    image: object,
    joint: object,
    d: int | _Each[int],
    sigma_color: float | _Each[float],
    sigma_space: float | _Each[float],
    border: str | int | Enum | None = "reflect101",
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def laplacian(
    inpt: _Images,
    ksize: int | _Each[int] | None = 1,
    scale: float | _Each[float] | None = 1.0,
    delta: float | _Each[float] | None = 0.0,
    border: str | int | Enum | None = "reflect101",
    dtype: object = "same",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def laplacian(
    inpt: object,
    ksize: int | _Each[int] | None = 1,
    scale: float | _Each[float] | None = 1.0,
    delta: float | _Each[float] | None = 0.0,
    border: str | int | Enum | None = "reflect101",
    dtype: object = "same",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def conv2d(
    inpt: _Images,
    kernel: Sequence[Any] | _Array | Node,
    anchor: int | _Rows[int] | None = (-1,),
    delta: float | _Each[float] | None = 0.0,
    border: str | int | Enum | None = "reflect101",
    dtype: object = "same",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def conv2d(
    inpt: object,
    kernel: Sequence[Any] | _Array | Node,
    anchor: int | _Rows[int] | None = (-1,),
    delta: float | _Each[float] | None = 0.0,
    border: str | int | Enum | None = "reflect101",
    dtype: object = "same",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def morphology(
    inpt: _Images,
    op: str | int | Enum,
    ksize: int | _Rows[int] | None = None,
    shape: str | int | Enum | None = "rect",
    kernel: Sequence[Any] | _Array | Node | None = None,
    anchor: int | _Rows[int] | None = (-1,),
    iterations: int | _Each[int] | None = 1,
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def morphology(
    inpt: object,
    op: str | int | Enum,
    ksize: int | _Rows[int] | None = None,
    shape: str | int | Enum | None = "rect",
    kernel: Sequence[Any] | _Array | Node | None = None,
    anchor: int | _Rows[int] | None = (-1,),
    iterations: int | _Each[int] | None = 1,
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def adaptive_threshold(
    inpt: _Images,
    max_value: float | _Each[float] | None = 255.0,
    adaptive_method: str | int | Enum | None = "mean",
    threshold_type: str | int | Enum | None = "binary",
    block_size: int | _Each[int] | None = 3,
    c: float | _Each[float] | None = 0.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def adaptive_threshold(
    inpt: object,
    max_value: float | _Each[float] | None = 255.0,
    adaptive_method: str | int | Enum | None = "mean",
    threshold_type: str | int | Enum | None = "binary",
    block_size: int | _Each[int] | None = 3,
    c: float | _Each[float] | None = 0.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def warp_affine(
    inpt: _Images,
    matrix: Sequence[Any] | _Array | Node,
    size: int | _Rows[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    inverse_map: bool | None = False,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def warp_affine(
    inpt: object,
    matrix: Sequence[Any] | _Array | Node,
    size: int | _Rows[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    inverse_map: bool | None = False,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def warp_perspective(
    inpt: _Images,
    matrix: Sequence[Any] | _Array | Node,
    size: int | _Rows[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    inverse_map: bool | None = False,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def warp_perspective(
    inpt: object,
    matrix: Sequence[Any] | _Array | Node,
    size: int | _Rows[int] | None = None,
    interpolation: str | int | Enum | None = "bilinear",
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    inverse_map: bool | None = False,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def remap(
    inpt: object,
    map: object,
    interpolation: str | int | Enum | None = "bilinear",
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    relative: bool | None = False,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def copy_make_border(
    inpt: _Images,
    top: int | _Each[int] | None = 0,
    bottom: int | _Each[int] | None = 0,
    left: int | _Each[int] | None = 0,
    right: int | _Each[int] | None = 0,
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def copy_make_border(
    inpt: object,
    top: int | _Each[int] | None = 0,
    bottom: int | _Each[int] | None = 0,
    left: int | _Each[int] | None = 0,
    right: int | _Each[int] | None = 0,
    border: str | int | Enum | None = "constant",
    border_value: float | _Rows[float] | None = None,
    mask_fill: int | None = 0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def resize_volume(
    inpt: object,
    size: int | _Rows[int],
    interpolation: str | int | Enum | None = "trilinear",
    align_corners: bool | None = False,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def stack(
    *inputs: object,
    axis_name: str | int | Enum | None = "F",
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def split(
    inpt: object,
    channels: int | None = 3,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def merge(
    *inputs: object,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def cvt_color(
    inpt: _Images,
    code: str | int | Enum,
    standard: str | int | Enum | None = "bt601",
    full_range: bool | _Each[bool] | None = False,
    average_chroma: bool | _Each[bool] | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def cvt_color(
    inpt: object,
    code: str | int | Enum,
    standard: str | int | Enum | None = "bt601",
    full_range: bool | _Each[bool] | None = False,
    average_chroma: bool | _Each[bool] | None = False,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def color_twist(
    inpt: _Images,
    matrix: Sequence[Any] | _Array | Node,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def color_twist(
    inpt: object,
    matrix: Sequence[Any] | _Array | Node,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def channel_reorder(
    inpt: _Images,
    order: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def channel_reorder(
    inpt: object,
    order: int | _Rows[int],
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def brightness_contrast(
    inpt: _Images,
    brightness: float | _Each[float] | None = 1.0,
    contrast: float | _Each[float] | None = 1.0,
    brightness_shift: float | _Each[float] | None = 0.0,
    contrast_center: float | _Each[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def brightness_contrast(
    inpt: object,
    brightness: float | _Each[float] | None = 1.0,
    contrast: float | _Each[float] | None = 1.0,
    brightness_shift: float | _Each[float] | None = 0.0,
    contrast_center: float | _Each[float] | None = None,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def convert_to(
    inpt: _Images,
    dtype: object = None,
    alpha: float | _Each[float] | None = 1.0,
    beta: float | _Each[float] | None = 0.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def convert_to(
    inpt: object,
    dtype: object = None,
    alpha: float | _Each[float] | None = 1.0,
    beta: float | _Each[float] | None = 0.0,
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def threshold(
    inpt: _Images,
    thresh: float | _Each[float] | None = None,
    maxval: float | _Each[float] | None = None,
    type: str | int | Enum | None = "binary",
    method: str | int | Enum | None = "fixed",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def threshold(
    inpt: object,
    thresh: float | _Each[float] | None = None,
    maxval: float | _Each[float] | None = None,
    type: str | int | Enum | None = "binary",
    method: str | int | Enum | None = "fixed",
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def histogram(
    inpt: object,
    hist_size: int | None = 256,
    ranges: _Rows[float] | None = None,
    *,
    mask: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
@overload
def clahe(
    inpt: _Images,
    clip_limit: float | _Each[float] | None = 40.0,
    tile_grid_size: int | _Rows[int] | None = (8, 8),
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> _Images: ...
@overload
def clahe(
    inpt: object,
    clip_limit: float | _Each[float] | None = 40.0,
    tile_grid_size: int | _Rows[int] | None = (8, 8),
    *,
    out: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def composite(
    foreground: object,
    background: object,
    mask: object,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def label(
    image: object,
    connectivity: int | _Each[int] | None = None,
    stats: bool | None = False,
    min_size: int | _Each[int] | None = 0,
    by_value: bool | None = False,
    background: float | _Each[float] | None = 0.0,
    min_threshold: float | _Each[float] | None = None,
    max_threshold: float | _Each[float] | None = None,
    *,
    mask: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def min_max_loc(
    image: object,
    mask: Any = None,
    *,
    max_locations: int | None = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def min_area_rect(
    points: object,
    corners: bool | None = False,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def sift(
    image: object,
    nfeatures: int | _Each[int] | None = 0,
    n_octave_layers: int | None = 3,
    contrast_threshold: float | _Each[float] | None = 0.04,
    edge_threshold: float | _Each[float] | None = 10.0,
    sigma: float | None = 1.6,
    descriptor_type: str | int | Enum | None = "float32",
    enable_precise_upscale: bool | None = False,
    *,
    mask: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def pairwise_match(
    query: object,
    train: object,
    norm: str | int | Enum | None = "l2",
    k: int | _Each[int] | None = 1,
    cross_check: bool | None = False,
    ratio: float | _Each[float] | None = None,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def find_homography(
    src_points: object,
    dst_points: object,
    method: str | int | Enum | None = "least_squares",
    ransac_reproj_threshold: float | _Each[float] | None = 3.0,
    max_iters: int | _Each[int] | None = 2000,
    confidence: float | _Each[float] | None = 0.995,
    seed: int | _Each[int] | None = 0,
    *,
    matches: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def draw_bounding_boxes(
    image: object,
    boxes: object,
    labels: Any = None,
    colors: Any = None,
    fill: bool | _Each[bool] | None = False,
    width: int | _Each[int] | None = 1,
    *,
    fill_alpha: int | _Each[int] | None = 100,
    font_size: int | _Each[int] | None = 10,
    fill_labels: bool | _Each[bool] | None = False,
    label_colors: Any = None,
    label_background_colors: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def draw_text(
    image: object,
    text: object,
    positions: object,
    font_size: int | _Each[int] | None = 16,
    *,
    colors: Any = None,
    background_colors: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def draw_lines(
    image: object,
    lines: object,
    width: int | _Each[int] | None = 1,
    antialias: bool | None = True,
    *,
    colors: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def draw_circles(
    image: object,
    circles: object,
    fill: bool | _Each[bool] | None = False,
    width: int | _Each[int] | None = 1,
    fill_alpha: int | _Each[int] | None = 255,
    antialias: bool | None = True,
    *,
    colors: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def draw_polygons(
    image: object,
    polygons: object,
    fill: bool | _Each[bool] | None = False,
    width: int | _Each[int] | None = 1,
    fill_alpha: int | _Each[int] | None = 255,
    antialias: bool | None = True,
    closed: bool | _Each[bool] | None = True,
    *,
    colors: Any = None,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def draw_segmentation_masks(
    image: object,
    masks: object,
    alpha: float | _Each[float] | None = 0.8,
    colors: Any = None,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def box_blur(
    image: object,
    boxes: object,
    kernel_size: int | _Each[int],
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def inpaint(
    image: object,
    mask: object,
    inpaint_radius: float | _Each[float] | None = 3.0,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def nms(
    boxes: object,
    scores: object,
    iou_threshold: float | _Each[float],
    score_threshold: float | _Each[float] | None = None,
    max_detections: int | _Each[int] | None = None,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...
def batched_nms(
    boxes: object,
    scores: object,
    idxs: object,
    iou_threshold: float | _Each[float],
    score_threshold: float | _Each[float] | None = None,
    max_detections: int | _Each[int] | None = None,
    *,
    stream: Any = None,
    device: Any = None,
    preserve: bool = False,
) -> Any: ...

hflip = horizontal_flip
vflip = vertical_flip
