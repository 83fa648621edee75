"""The operators that follow torchvision. Their random forms run the same kernels."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from pixfeed import ops

from ..case import Case
from ..npp import Npp, Plane
from .convert import npp_map

_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_CORNERS = [[0, 0], [1919, 0], [1919, 1079], [0, 1079]]
_MOVED_CORNERS = [[90, 40], [1800, 10], [1890, 1020], [30, 1060]]
_GAMMA_TABLE = (255 * (np.arange(256) / 255) ** 0.8).astype(np.uint8)
_NPP_HORIZONTAL_AXIS, _NPP_VERTICAL_AXIS = range(2)


def _floats(photo: Any) -> tuple[Any]:
    return (photo.astype(np.float32) / 255,)


def _flip(name: str, ours: Callable[..., Any], code: int, kind: str, **more: Any) -> Case:
    axis = _NPP_VERTICAL_AXIS if code else _NPP_HORIZONTAL_AXIS
    return Case(
        name,
        ours,
        opencv=lambda x: cv2.flip(x, code),
        npp=lambda npp, out, x: npp.bind(
            f"nppiMirror_{kind}_C3R_Ctx", x.pointer, x.step, out.pointer, out.step, x.size, axis
        ),
        cvcuda=lambda cvcuda, x: cvcuda.flip(x, code),
        goal="bandwidth",
        is_common=True,
        **more,
    )


def _pointwise(name: str, ours: Callable[..., Any], **more: Any) -> Case:
    return Case(name, ours, goal="bandwidth", **more)


def _npp_to_planes(kind: str) -> Callable[..., Callable[[], None]]:
    def bind(npp: Npp, out: Plane, src: Plane) -> Callable[[], None]:
        planes = (ctypes.c_void_p * 3)(*((out.pointer.value or 0) + i * out.step for i in range(3)))
        name = f"nppiCopy_{kind}_C3P3R_Ctx"
        return npp.bind(name, src.pointer, src.step, planes, src.step // 3, src.size)

    return bind


def _cvcuda_color(code: str) -> Callable[..., Any]:
    return lambda cvcuda, x: cvcuda.cvtcolor(x, getattr(cvcuda.ColorConversion, code))


CASES = (
    _flip("horizontal_flip", ops.hflip, 1, "8u"),
    _flip("horizontal_flip, float32", ops.hflip, 1, "32f", inputs=_floats),
    _flip("vertical_flip", ops.vflip, 0, "8u"),
    Case(
        "crop to 1000x1800",
        lambda x: ops.crop(x, 40, 60, 1000, 1800),
        opencv=lambda x: x[40:1040, 60:1860].copy(),
        cvcuda=lambda cvcuda, x: cvcuda.customcrop(x, cvcuda.RectI(60, 40, 1800, 1000)),
    ),
    Case(
        "pad by 32",
        lambda x: ops.pad(x, 32),
        opencv=lambda x: cv2.copyMakeBorder(x, 32, 32, 32, 32, cv2.BORDER_CONSTANT),
        cvcuda=lambda cvcuda, x: cvcuda.copymakeborder(x, top=32, bottom=32, left=32, right=32),
    ),
    _pointwise(
        "reformat to NCHW",
        lambda x: ops.reformat(x, "NCHW"),
        opencv=cv2.split,
        npp=_npp_to_planes("8u"),
        cvcuda=lambda cvcuda, x: cvcuda.reformat(x, "NCHW"),
        tolerance=None,
        is_common=True,
    ),
    _pointwise(
        "reformat to NCHW, float32",
        lambda x: ops.reformat(x, "NCHW"),
        inputs=_floats,
        npp=_npp_to_planes("32f"),
        cvcuda=lambda cvcuda, x: cvcuda.reformat(x, "NCHW"),
    ),
    _pointwise(
        "to_tensor",
        ops.to_tensor,
        opencv=lambda x: cv2.dnn.blobFromImage(x, 1 / 255),
        tolerance=1e-6,
        is_common=True,
    ),
    _pointwise(
        "to_dtype float16",
        lambda x: ops.to_dtype(x, "float16", scale=True),
        cvcuda=lambda cvcuda, x: cvcuda.convertto(x, np.float16, 1 / 255),
    ),
    _pointwise(
        "to_dtype uint8, float32",
        lambda x: ops.to_dtype(x, "uint8", scale=True),
        inputs=_floats,
        cvcuda=lambda cvcuda, x: cvcuda.convertto(x, np.uint8, 255),
    ),
    _pointwise(
        "normalize, float32",
        lambda x: ops.normalize(x, _MEAN, _STD),
        inputs=_floats,
        cvcuda=lambda cvcuda, x: cvcuda.normalize(x, _MEAN, [1 / std for std in _STD]),
    ),
    _pointwise(
        "invert",
        ops.invert,
        opencv=cv2.bitwise_not,
        npp=npp_map("Not_8u_C3R"),
        cvcuda=lambda cvcuda, x: cvcuda.invert(x),
        is_common=True,
    ),
    _pointwise(
        "adjust_gamma",
        lambda x: ops.adjust_gamma(x, 0.8),
        opencv=lambda x: cv2.LUT(x, _GAMMA_TABLE),
        cvcuda=lambda cvcuda, x: cvcuda.gamma_contrast(x, 0.8),
        tolerance=1,
        is_common=True,
    ),
    _pointwise(
        "posterize", lambda x: ops.posterize(x, 4), cvcuda=lambda cvcuda, x: cvcuda.posterize(x, 4)
    ),
    _pointwise(
        "solarize", lambda x: ops.solarize(x, 128), cvcuda=lambda cvcuda, x: cvcuda.solarize(x, 128)
    ),
    _pointwise(
        "adjust_brightness",
        lambda x: ops.adjust_brightness(x, 1.2),
        cvcuda=lambda cvcuda, x: cvcuda.convertto(x, np.uint8, 1.2),
    ),
    _pointwise(
        "adjust_saturation",
        lambda x: ops.adjust_saturation(x, 1.2),
        cvcuda=lambda cvcuda, x: cvcuda.adjust_saturation(x, 1.2),
    ),
    _pointwise(
        "adjust_hue",
        lambda x: ops.adjust_hue(x, 0.1),
        cvcuda=lambda cvcuda, x: cvcuda.adjust_hue(x, 0.1),
    ),
    _pointwise(
        "rgb_to_grayscale",
        lambda x: ops.rgb_to_grayscale(x, weights="opencv"),
        opencv=lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY),
        npp=npp_map("RGBToGray_8u_C3C1R"),
        cvcuda=_cvcuda_color("RGB2GRAY"),
        is_common=True,
    ),
    _pointwise(
        "grayscale_to_rgb",
        ops.grayscale_to_rgb,
        inputs=lambda photo: (photo[..., :1],),
        opencv=lambda x: cv2.cvtColor(x, cv2.COLOR_GRAY2RGB),
        npp=npp_map("Dup_8u_C1C3R"),
        cvcuda=_cvcuda_color("GRAY2RGB"),
        is_common=True,
        samples=96,
    ),
    _pointwise(
        "permute_channels",
        lambda x: ops.permute_channels(x, (2, 1, 0)),
        opencv=lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2BGR),
        npp=npp_map("SwapChannels_8u_C3R", (ctypes.c_int * 3)(2, 1, 0)),
        cvcuda=lambda cvcuda, x: cvcuda.channelreorder(x, (2, 1, 0)),
        is_common=True,
    ),
    _pointwise(
        "adjust_saturation, float32",
        lambda x: ops.adjust_saturation(x, 1.2),
        inputs=_floats,
        cvcuda=lambda cvcuda, x: cvcuda.adjust_saturation(x, 1.2),
    ),
    Case("random_color_jitter", lambda x: ops.random_color_jitter(x, 0.4, 0.4, 0.4, 0.1)),
    Case(
        "adjust_contrast",
        lambda x: ops.adjust_contrast(x, 1.2),
        cvcuda=lambda cvcuda, x: cvcuda.adjust_contrast(x, 1.2),
    ),
    Case("autocontrast", ops.autocontrast, cvcuda=lambda cvcuda, x: cvcuda.autocontrast(x)),
    Case("equalize", ops.equalize, cvcuda=lambda cvcuda, x: cvcuda.histogrameq(x, cvcuda.Type.U8)),
    Case(
        "gaussian_noise, float32",
        ops.gaussian_noise,
        inputs=_floats,
        cvcuda=lambda cvcuda, x: cvcuda.gaussiannoise(x, 0.0, 0.1, True, seed=0),
    ),
    Case(
        "jpeg at quality 75",
        lambda x: ops.jpeg(x, 75),
        cvcuda=lambda cvcuda, x: cvcuda.jpeg_compression_distortion(x, 75),
    ),
    Case("erase", lambda x: ops.erase(x, 100, 100, 400, 600, 0)),
    Case("rotate, bilinear", lambda x: ops.rotate(x, 10, "bilinear")),
    Case("affine, bilinear", lambda x: ops.affine(x, 10, (20, 10), 1.1, (5, 0), "bilinear")),
    Case("perspective, bilinear", lambda x: ops.perspective(x, _CORNERS, _MOVED_CORNERS)),
    Case("random_elastic", ops.random_elastic),
    Case("letterbox to 640x640", lambda x: ops.letterbox(x, (640, 640))),
)
