"""Borders, channels, stacks and volumes."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from pixfeed import ops

from ..case import Case

_VOLUME_SIZE = (96, 192, 192)


def _border(margins: tuple[int, int, int, int], border: str, npp_name: str | None) -> Case:
    top, bottom, left, right = margins
    value = [(ctypes.c_uint8 * 3)()] if border == "constant" else []

    def with_npp(npp: Any, out: Any, x: Any) -> Any:
        planes = (x.pointer, x.step, x.size, out.pointer, out.step, out.size)
        return npp.bind(f"nppiCopy{npp_name}Border_8u_C3R_Ctx", *planes, top, left, *value)

    code = getattr(cv2, f"BORDER_{border.upper()}")
    return Case(
        f"copy_make_border by {margins}, {border}",
        lambda x: ops.copy_make_border(x, top, bottom, left, right, border),
        opencv=lambda x: cv2.copyMakeBorder(x, top, bottom, left, right, code),
        npp=with_npp if npp_name else None,
        cvcuda=lambda cvcuda, x: cvcuda.copymakeborder(
            x,
            getattr(cvcuda.Border, border.upper()),
            top=top,
            bottom=bottom,
            left=left,
            right=right,
        ),
        goal="bandwidth",
        is_common=True,
    )


def _npp_split(npp: Any, out: Any, x: Any) -> Any:
    others = [npp.upload(np.empty((1080, 1920), np.uint8)) for _ in range(2)]
    planes = (ctypes.c_void_p * 3)(out.pointer, *others)
    return npp.bind("nppiCopy_8u_C3P3R_Ctx", x.pointer, x.step, planes, out.step, x.size)


def _npp_merge(npp: Any, out: Any, *inputs: Any) -> Any:
    planes = (ctypes.c_void_p * 3)(*(own.pointer for own in inputs))
    step = inputs[0].step
    return npp.bind("nppiCopy_8u_P3C3R_Ctx", planes, step, out.pointer, out.step, out.size)


def _volume(dtype: Any) -> Callable[[Any], Sequence[Any]]:
    return lambda photo: (np.resize(photo, (64, 256, 256, 1)).astype(dtype),)


def _resize_volume(name: str, dtype: Any) -> Case:
    return Case(
        f"resize_volume from 64x256x256 to 96x192x192, {name}, {dtype.__name__}",
        lambda x: ops.resize_volume(x, _VOLUME_SIZE, name),
        _volume(dtype),
        cvcuda=lambda cvcuda, x: cvcuda.hq_resize(
            x,
            _VOLUME_SIZE,
            interpolation=cvcuda.Interp.LINEAR if name == "trilinear" else cvcuda.Interp.NEAREST,
        ),
        goal="peers",
    )


CASES = (
    _border((32, 32, 32, 32), "constant", "Const"),
    _border((420, 420, 0, 0), "constant", "Const"),
    _border((7, 7, 7, 7), "replicate", "Replicate"),
    _border((32, 32, 32, 32), "reflect101", None),
    Case("split", ops.split, opencv=cv2.split, npp=_npp_split, goal="bandwidth", is_common=True),
    Case(
        "split, float32",
        ops.split,
        lambda photo: (photo.astype(np.float32),),
        opencv=cv2.split,
        goal="bandwidth",
    ),
    Case(
        "merge",
        ops.merge,
        cv2.split,
        opencv=lambda *planes: cv2.merge(planes),
        npp=_npp_merge,
        goal="bandwidth",
        is_common=True,
    ),
    Case(
        "merge RGB and alpha",
        ops.merge,
        lambda photo: (photo, photo[..., 0]),
        opencv=lambda *images: cv2.merge(images),
        goal="bandwidth",
    ),
    Case(
        "stack of 2",
        ops.stack,
        lambda photo: (photo, photo[::-1]),
        opencv=lambda *images: np.stack(images),
        cvcuda=lambda cvcuda, *tensors: cvcuda.stack(list(tensors)),
        goal="bandwidth",
    ),
    _resize_volume("trilinear", np.float32),
    _resize_volume("trilinear", np.uint8),
    _resize_volume("nearest-exact", np.uint8),
)
