"""Resizing, OpenCV's warps, and remap."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from pixfeed import ops

from ..case import Case

_FILTERS = ("nearest", "bilinear", "bicubic", "area")  # by OpenCV's numbers
_NPP_FILTERS = (1, 2, 4, 8)
_CVCUDA_FILTERS = ("NEAREST", "LINEAR", "CUBIC", "AREA")
_ROTATION = cv2.getRotationMatrix2D((960, 540), 15, 1.1)
_HOMOGRAPHY = np.vstack([_ROTATION, [5e-5, 2e-5, 1]])
_HAS_FLOAT_POINTS = int(cv2.__version__.split(".")[0]) >= 5

# For each kind of input: the end of its case's name, NPP's name for it, and how it is made.
_KINDS: dict[str, tuple[str, str, Callable[[Any], Any]]] = {
    "rgb": ("", "8u_C3R", lambda photo: photo),
    "grey": (", grey", "8u_C1R", lambda photo: photo[..., 1:2]),
    "rgba": (", RGBA", "8u_C4R", lambda photo: np.dstack([photo, photo[..., 0]])),
    "float": (", float32", "32f_C3R", lambda photo: photo.astype(np.float32) / 255),
    "deep": (", uint16", "16u_C3R", lambda photo: photo.astype(np.uint16) * 257),
}
_RANGES = {"float": 1, "deep": 65535}


def _batch_list(outputs: Any, inputs: Any, room: int = 0) -> Any:
    """NPP's descriptors, with `room` words after each. An int there is padded to 8 bytes."""
    pairs = zip(inputs, outputs, strict=True)
    rows = [[x.pointer.value, x.step, out.pointer.value, out.step] + [0] * room for x, out in pairs]
    return np.array(rows, np.int64)


def _resize(height: int, width: int, name: str = "bilinear", kind: str = "rgb") -> Case:
    code = _FILTERS.index(name)
    suffix, npp_kind, convert = _KINDS[kind]

    def with_npp_batch(npp: Any, out: Any, x: Any) -> Any:
        return npp.bind(
            f"nppiResizeBatch_{npp_kind}_Ctx",
            *(x[0].size, x[0].rect, out[0].size, out[0].rect, _NPP_FILTERS[code]),
            *(npp.upload(_batch_list(out, x)), len(x)),
        )

    return Case(
        f"resize to {height}x{width}, {name} as OpenCV{suffix}",
        lambda x: ops.resize(x, (height, width), name, reference="opencv"),
        lambda photo: (convert(photo),),
        opencv=lambda x: cv2.resize(x, (width, height), interpolation=code),
        npp=lambda npp, out, x: npp.bind(
            f"nppiResize_{npp_kind}_Ctx",
            *(x.pointer, x.step, x.size, x.rect, out.pointer, out.step, out.size, out.rect),
            _NPP_FILTERS[code],
        ),
        npp_batch=None if kind == "deep" else with_npp_batch,
        cvcuda=lambda cvcuda, x: cvcuda.resize(
            x,
            (x.shape[0], height, width, x.shape[3]),
            getattr(cvcuda.Interp, _CVCUDA_FILTERS[code]),
        ),
        goal="peers",
        is_common=name == "bilinear" and kind == "rgb",
        tolerance=1e-4 * _RANGES[kind] if kind in _RANGES else 1,
    )


def _resize_as_pillow(height: int, width: int) -> Case:
    return Case(
        f"resize to {height}x{width}, bilinear as Pillow",
        lambda x: ops.resize(x, (height, width)),
        cvcuda=lambda cvcuda, x: cvcuda.pillowresize(
            x, (x.shape[0], height, width, 3), cvcuda.Format.RGB8, cvcuda.Interp.LINEAR
        ),
        goal="peers",
    )


def _tolerance(name: str, kind: str) -> float | None:
    """Nearest may break a tie the other way, and OpenCV 4 rounds its points."""
    if name == "nearest" or not _HAS_FLOAT_POINTS:
        return None
    return 1920e-6 * _RANGES[kind] if kind in _RANGES else 1


def _warp(matrix: Any, name: str = "bilinear", kind: str = "rgb") -> Case:
    shape = "affine" if len(matrix) == 2 else "perspective"
    code = _FILTERS.index(name)
    suffix, npp_kind, convert = _KINDS[kind]
    numbers = (ctypes.c_double * matrix.size)(*matrix.flat)

    def with_npp_batch(npp: Any, out: Any, x: Any) -> Any:
        descriptors = _batch_list(out, x, 1 + matrix.size)  # the matrix, and room for its inverse
        descriptors[:, 4] = npp.upload(matrix).value
        batch = npp.upload(descriptors), len(x)
        npp.bind(f"nppiWarp{shape.title()}BatchInit_Ctx", *batch)()
        return npp.bind(
            f"nppiWarp{shape.title()}Batch_{npp_kind}_Ctx",
            *(x[0].size, x[0].rect, out[0].rect, _NPP_FILTERS[code], *batch),
        )

    return Case(
        f"warp_{shape}, {name}{suffix}",
        lambda x: getattr(ops, f"warp_{shape}")(x, matrix, interpolation=name),
        lambda photo: (convert(photo),),
        opencv=lambda x: getattr(cv2, f"warp{shape.title()}")(x, matrix, (1920, 1080), flags=code),
        npp=lambda npp, out, x: npp.bind(
            f"nppiWarp{shape.title()}_{npp_kind}_Ctx",
            *(x.pointer, x.size, x.step, x.rect, out.pointer, out.step, out.rect),
            *(numbers, _NPP_FILTERS[code]),
        ),
        npp_batch=None if kind == "deep" else with_npp_batch,
        cvcuda=lambda cvcuda, x: getattr(cvcuda, f"warp_{shape}")(
            x,
            matrix.astype(np.float32),
            getattr(cvcuda.Interp, _CVCUDA_FILTERS[code]),
            border_mode=cvcuda.Border.CONSTANT,
            border_value=[0],
        ),
        goal="peers",
        is_common=name == "bilinear",
        tolerance=_tolerance(name, kind),
    )


def _waves() -> tuple[Any, Any]:
    y, x = np.mgrid[:1080, :1920].astype(np.float32)
    return x + 8 * np.sin(y / 30), y + 8 * np.cos(x / 30)


def _with_map(photo: Any) -> Sequence[Any]:
    return photo, np.dstack(_waves())


def _npp_remap(npp: Any, out: Any, x: Any, _: Any) -> Any:
    """NPP takes a map for each coordinate."""
    columns, rows = map(npp.upload, _waves())
    step = 4 * out.size.width
    return npp.bind(
        "nppiRemap_8u_C3R_Ctx",
        *(x.pointer, x.size, x.step, x.rect, columns, step, rows, step),
        *(out.pointer, out.step, out.size, _NPP_FILTERS[1]),
    )


CASES = (
    _resize(224, 224),
    _resize(540, 960),
    _resize(720, 1280),
    _resize(2160, 3840),
    *(_resize(720, 1280, kind=kind) for kind in ("grey", "rgba", "float", "deep")),
    _resize(720, 1280, "nearest"),
    _resize(720, 1280, "bicubic"),
    _resize(720, 1280, "bicubic", "float"),
    _resize(1440, 2560, "bicubic"),
    _resize(224, 224, "area"),
    _resize(540, 960, "area"),
    _resize_as_pillow(224, 224),
    _resize_as_pillow(720, 1280),
    _resize_as_pillow(2160, 3840),
    *(_warp(_ROTATION, name) for name in _FILTERS[:3]),
    *(_warp(_ROTATION, kind=kind) for kind in ("grey", "rgba", "float", "deep")),
    *(_warp(_HOMOGRAPHY, name) for name in _FILTERS[:3]),
    Case(
        "remap, bilinear",
        ops.remap,
        _with_map,
        opencv=lambda x, points: cv2.remap(x, points, None, cv2.INTER_LINEAR),
        npp=_npp_remap,
        cvcuda=lambda cvcuda, x, points: cvcuda.remap(
            x, points, cvcuda.Interp.LINEAR, cvcuda.Interp.NEAREST, border=cvcuda.Border.CONSTANT
        ),
        goal="peers",
        is_common=True,
        tolerance=_tolerance("bilinear", "rgb"),
    ),
)
