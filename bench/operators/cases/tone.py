"""Thresholds, histograms, CLAHE and compositing."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from pixfeed import ops

from ..case import Case
from ..npp import Npp, Plane
from .convert import npp_map, on_gpu

_GRAY_SAMPLES = 96  # as many bytes as 32 in RGB
_LEVEL = 120


def _gray(photo: Any) -> Sequence[Any]:
    return (cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)[..., None],)


def _threshold(kind: str, method: str, **options: Any) -> Case:
    flags = [name.upper() for name in (kind, method) if name != "fixed"]
    opencv_flags = sum(getattr(cv2, f"THRESH_{name}") for name in flags)

    def with_cvcuda(cvcuda: Any, x: Any) -> Any:
        thresh, maxval = (on_gpu(cvcuda, (n,) * x.shape[0], "float64", "N") for n in (_LEVEL, 255))
        own_flags = sum(int(getattr(cvcuda.ThresholdType, name)) for name in flags)
        return cvcuda.threshold(x, thresh, maxval, own_flags)

    return Case(
        f"threshold {flags[-1].lower()}, grey",
        lambda x: ops.threshold(x, _LEVEL, 255, kind, method),
        _gray,
        opencv=lambda x: cv2.threshold(x, _LEVEL, 255, opencv_flags)[1],
        cvcuda=with_cvcuda,
        is_common=True,
        samples=_GRAY_SAMPLES,
        **options,
    )


def _npp_histogram(npp: Npp, out: Plane, src: Plane) -> Callable[[], None]:
    edges, size = 257, ctypes.c_size_t()
    npp.bind("nppiHistogramEvenGetBufferSize_8u_C1R_Ctx", src.size, edges, ctypes.byref(size))()
    scratch = npp.upload(np.zeros(size.value, np.uint8))
    image = src.pointer, src.step, src.size
    return npp.bind("nppiHistogramEven_8u_C1R_Ctx", *image, out.pointer, edges, 0, 256, scratch)


CASES = [
    _threshold("trunc", "fixed", goal="bandwidth", npp=npp_map("Threshold_GT_8u_C1R", _LEVEL)),
    _threshold("binary", "otsu", goal="peers"),
    _threshold("binary", "triangle", goal="peers"),
    Case(
        "histogram, grey",
        ops.histogram,
        _gray,
        opencv=lambda x: cv2.calcHist([x], [0], None, [256], [0, 256]),
        npp=_npp_histogram,
        cvcuda=lambda cvcuda, x: cvcuda.histogram(x),
        goal="peers",
        is_common=True,
        samples=_GRAY_SAMPLES,
    ),
    Case(
        "clahe 8x8, grey",
        lambda x: ops.clahe(x, 2),
        _gray,
        opencv=cv2.createCLAHE(2, (8, 8)).apply,
        cvcuda=lambda cvcuda, x: cvcuda.clahe(x, 2.0, (8, 8)),
        goal="peers",
        is_common=True,
        samples=_GRAY_SAMPLES,
    ),
    Case(
        "composite",
        ops.composite,
        lambda photo: (photo, photo[::-1], _gray(photo)[0][:, ::-1]),
        cvcuda=lambda cvcuda, front, back, mask: cvcuda.composite(front, back, mask, 3),
        goal="bandwidth",
    ),
]
