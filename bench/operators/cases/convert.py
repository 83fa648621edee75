"""Colour spaces, and arithmetic on channels and values."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from pixfeed import ops

from ..case import Case
from ..npp import Npp, Plane

_TWIST = np.array([[0.9, 0.2, -0.1, 4], [0.1, 0.8, 0.1, -3], [-0.1, 0.3, 0.7, 9]], np.float32)
_BT601 = (0.257, 0.504, 0.098, 16, -0.148, -0.291, 0.439, 128, 0.439, -0.368, -0.071, 128)
_NPP_NEAREST_EVEN = 0

_Peer = Callable[..., Callable[[], None]]


@functools.cache
def on_gpu(cvcuda: Any, values: tuple[Any, ...], dtype: str, layout: str | None = None) -> Any:
    """An argument that CV-CUDA takes as a tensor, made once."""
    import torch

    tensor = torch.tensor(values, dtype=getattr(torch, dtype), device="cuda")
    return cvcuda.as_tensor(tensor, layout) if layout else cvcuda.as_tensor(tensor)


def npp_map(name: str, *arguments: Any) -> _Peer:
    """A function that takes its source, its target and their size, and then `arguments`."""
    return lambda npp, out, src: npp.bind(
        f"nppi{name}_Ctx", src.pointer, src.step, out.pointer, out.step, out.size, *arguments
    )


def _array(kind: Any, *values: Any) -> Any:
    return (kind * len(values))(*values)


def _planes(frame: Plane, *quarters: int) -> Any:
    """Pointers into a frame, at so many quarters of the luma's size."""
    quarter = frame.size.height * frame.step // 6
    return _array(ctypes.c_void_p, *((frame.pointer.value or 0) + n * quarter for n in quarters))


def _i420(frame: Plane) -> tuple[Any, Any]:
    return _planes(frame, 0, 4, 5), _array(ctypes.c_int, frame.step, *[frame.step // 2] * 2)


def _npp_from_nv12(npp: Npp, out: Plane, src: Plane) -> Callable[[], None]:
    name = "nppiNV12ToRGB_8u_P2C3R_Ctx"
    return npp.bind(name, _planes(src, 0, 4), src.step, out.pointer, out.step, out.size)


def _npp_from_i420(npp: Npp, out: Plane, src: Plane) -> Callable[[], None]:
    return npp.bind("nppiYCbCr420ToRGB_8u_P3C3R_Ctx", *_i420(src), out.pointer, out.step, out.size)


def _npp_to_i420(npp: Npp, out: Plane, src: Plane) -> Callable[[], None]:
    return npp.bind("nppiRGBToYCbCr420_8u_C3P3R_Ctx", src.pointer, src.step, *_i420(out), src.size)


def _npp_to_nv12(npp: Npp, out: Plane, src: Plane) -> Callable[[], None]:
    target = _planes(out, 0, 4), _array(ctypes.c_int, out.step, out.step)
    name, matrix = "nppiRGBToNV12_8u_ColorTwist32f_C3P2R_Ctx", _array(ctypes.c_float, *_BT601)
    return npp.bind(name, src.pointer, src.step, *target, src.size, matrix)


def _floats(photo: Any) -> Sequence[Any]:
    return (photo.astype(np.float32) / 255,)


def _color(
    name: str, npp: _Peer | None, source: str = "", tolerance: float = 0, floats: bool = False
) -> Case:
    """`name` is as OpenCV spells it, and `source` is the code that makes the input."""

    def inputs(photo: Any) -> Sequence[Any]:
        image = _floats(photo)[0] if floats else photo
        if source:
            image = np.atleast_3d(ops.cvt_color(image, source).numpy())
        return (image,)

    def with_cvcuda(cvcuda: Any, x: Any) -> Any:
        conversion = getattr(cvcuda.ColorConversion, name)
        if not name.endswith("I420"):
            return cvcuda.cvtcolor(x, conversion)
        count, height, width, channels = x.shape  # it cannot work out these results' shapes
        height = height // 3 * 2 if channels == 1 else height // 2 * 3
        out = cvcuda.Tensor((count, height, width, 4 - channels), np.uint8, "NHWC")
        return cvcuda.cvtcolor_into(out, x, conversion)

    code = getattr(cv2, f"COLOR_{name}", None)
    return Case(
        f"cvt_color {name.lower()}{', float32' * floats}",
        lambda x: ops.cvt_color(x, name),
        inputs,
        opencv=None if code is None else lambda x: cv2.cvtColor(x, code),
        npp=npp,
        cvcuda=with_cvcuda,
        goal="bandwidth",
        is_common=code is not None,
        tolerance=tolerance,
        samples=16 if floats else 32,
    )


def _twist(floats: bool) -> Case:
    matrix = _array(ctypes.c_float, *_TWIST.ravel().tolist())
    rows = tuple(map(tuple, _TWIST.tolist()))
    return Case(
        f"color_twist{', float32' * floats}",
        lambda x: ops.color_twist(x, _TWIST),
        _floats if floats else lambda photo: (photo,),
        opencv=lambda x: cv2.transform(x, _TWIST),
        npp=npp_map("ColorTwist_32f_C3R" if floats else "ColorTwist32f_8u_C3R", matrix),
        cvcuda=lambda cvcuda, x: cvcuda.color_twist(x, on_gpu(cvcuda, rows, "float32", "HW")),
        goal="bandwidth",
        is_common=True,
        tolerance=1e-5 if floats else 1,
        samples=16 if floats else 32,
    )


def _mix_channels(image: Any) -> Any:
    return cv2.mixChannels([image], [np.empty_like(image)], [1, 0, 2, 1, 0, 2])


CASES = [
    _color("RGB2BGR", npp_map("SwapChannels_8u_C3R", _array(ctypes.c_int, 2, 1, 0))),
    _color("RGB2RGBA", npp_map("SwapChannels_8u_C3C4R", _array(ctypes.c_int, 0, 1, 2, 3), 255)),
    _color("RGB2GRAY", npp_map("RGBToGray_8u_C3C1R")),
    _color("RGB2HSV", npp_map("RGBToHSV_8u_C3R")),
    _color("HSV2RGB", npp_map("HSVToRGB_8u_C3R"), "rgb2hsv", tolerance=1),
    _color("BGR2Lab", npp_map("BGRToLab_8u_C3R")),
    _color("Lab2BGR", npp_map("LabToBGR_8u_C3R"), "bgr2lab"),
    _color("RGB2YUV", npp_map("RGBToYUV_8u_C3R")),
    _color("YUV2RGB", npp_map("YUVToRGB_8u_C3R"), "rgb2yuv"),
    _color("YUV2RGB_NV12", _npp_from_nv12, "rgb2yuv_nv12"),
    _color("YUV2RGB_I420", _npp_from_i420, "rgb2yuv_i420"),
    _color("RGB2YUV_NV12", _npp_to_nv12),
    _color("RGB2YUV_I420", _npp_to_i420),
    _color("RGB2GRAY", npp_map("RGBToGray_32f_C3C1R"), tolerance=1e-6, floats=True),
    _color("RGB2HSV", None, tolerance=1e-3, floats=True),
    _color("RGB2Lab", None, tolerance=0.6, floats=True),
    _twist(floats=False),
    _twist(floats=True),
    Case(
        "channel_reorder",
        lambda x: ops.channel_reorder(x, (1, 2, 0)),
        opencv=_mix_channels,
        npp=npp_map("SwapChannels_8u_C3R", _array(ctypes.c_int, 1, 2, 0)),
        cvcuda=lambda cvcuda, x: cvcuda.channelreorder(x, (1, 2, 0)),
        goal="bandwidth",
        is_common=True,
    ),
    Case(
        "brightness_contrast",
        lambda x: ops.brightness_contrast(x, 1.25, 0.75),
        opencv=lambda x: cv2.convertScaleAbs(x, alpha=1.25 * 0.75, beta=1.25 * 32),
        cvcuda=lambda cvcuda, x: cvcuda.brightness_contrast(x, 1.25, 0.75, 0.0, 128.0),
        goal="bandwidth",
        is_common=True,
    ),
    Case(
        "convert_to float32",
        lambda x: ops.convert_to(x, "float32"),
        opencv=lambda x: x.astype(np.float32),  # cv2 lacks Mat::convertTo; its kin are slower
        npp=npp_map("Convert_8u32f_C3R"),
        cvcuda=lambda cvcuda, x: cvcuda.convertto(x, np.float32),
        goal="bandwidth",
        is_common=True,
    ),
    Case(
        "convert_to uint8, float32",
        lambda x: ops.convert_to(x, "uint8"),
        lambda photo: (photo * np.float32(0.9),),
        opencv=cv2.convertScaleAbs,
        npp=npp_map("Convert_32f8u_C3R", _NPP_NEAREST_EVEN),
        cvcuda=lambda cvcuda, x: cvcuda.convertto(x, np.uint8),
        goal="bandwidth",
        is_common=True,
        samples=16,
    ),
]
