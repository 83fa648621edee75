"""Connected components, extremes and rectangles, and features from SIFT to a homography."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from bench.operators import restate
from bench.operators.case import Case
from bench.operators.npp import Npp, Plane
from pixfeed import ops

_DESCRIPTORS = 4000
_PAIRS = 2000
_NPP_SCRATCH_BYTES = 1 << 20  # far more than a search for extremes asks for
_NPP_NORMS = {8: 0, 4: 1}  # nppiNormInf and nppiNormL1


def _grey(photo: Any) -> tuple[Any]:
    return (cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)[..., None],)


def _grey_floats(photo: Any) -> tuple[Any]:
    return (_grey(photo)[0] / np.float32(255),)


def _bright_half(photo: Any) -> tuple[Any]:
    (grey,) = _grey(photo)
    return ((grey > np.median(grey)).astype(np.uint8),)


def _random_for(photo: Any) -> np.random.Generator:
    return np.random.default_rng(photo[0, :8].ravel())


def _cloud(photo: Any) -> tuple[Any]:
    return (_random_for(photo).normal(500, (150, 60), (_PAIRS, 2)).astype(np.float32),)


def _descriptors(columns: int, dtype: str) -> Callable[[Any], tuple[Any, ...]]:
    shape = (2, _DESCRIPTORS, columns)
    return lambda photo: tuple(_random_for(photo).integers(0, 256, shape).astype(dtype))


def _pairs(outliers: float) -> Callable[[Any], tuple[Any, Any]]:
    def make(photo: Any) -> tuple[Any, Any]:
        random = _random_for(photo)
        source = random.uniform(0, 1000, (_PAIRS, 2))
        target = source @ [[0.9, 0.1], [-0.1, 1]] / (1 + source[:, :1] / 9000)
        target += random.normal(0, 0.3, target.shape)
        is_wild = random.random(_PAIRS) < outliers
        target[is_wild] = random.uniform(0, 1000, (is_wild.sum(), 2))
        return source.astype(np.float32), target.astype(np.float32)

    return make


def _match(norm: str, opencv_norm: int, columns: int, dtype: str) -> Case:
    return Case(
        f"pairwise_match {norm}, {_DESCRIPTORS} x {columns} {dtype}",
        lambda query, train: ops.pairwise_match(query, train, norm=norm),
        _descriptors(columns, dtype),
        opencv=cv2.BFMatcher(opencv_norm).match,
        cvcuda=lambda cvcuda, query, train: cvcuda.match(
            query, train, distances=True, norm_type=getattr(cvcuda.Norm, norm.upper())
        ),
        tolerance=None,
        samples=8,
    )


def _extremes(name: str, inputs: Callable[[Any], tuple[Any]], npp_type: str) -> Case:
    def with_npp(npp: Npp, _: Plane, image: Plane) -> Callable[[], None]:
        return npp.bind(
            f"nppiMinMaxIndx_{npp_type}_C1R_Ctx",
            *(image.pointer, image.step, image.size),
            *(npp.upload(np.zeros(2, np.int32)) for _ in ("min", "max", "min_loc", "max_loc")),
            npp.upload(np.zeros(_NPP_SCRATCH_BYTES, np.uint8)),
        )

    return Case(
        name,
        ops.min_max_loc,
        inputs,
        opencv=cv2.minMaxLoc,
        npp=with_npp,
        cvcuda=lambda cvcuda, image: cvcuda.min_max_loc(image, 1),
        tolerance=None,
    )


@restate.once
def _contours(cvcuda: Any, points: Any) -> tuple[Any, Any, int]:
    counts = restate.upload(cvcuda, [[_PAIRS] * len(points)], "int32", "NW")
    return restate.upload(cvcuda, points, "int16", "NWC"), counts, len(points)


def _label(connectivity: int, stats: bool) -> Case:
    """CV-CUDA has no connectivity of 8. As with NPP, its labels are not consecutive, and the
    background has some too."""

    def with_npp(npp: Npp, out: Plane, image: Plane) -> Callable[[], None]:
        scratch = npp.upload(np.zeros((2, image.size.height, image.size.width), np.int32))
        return npp.bind(
            "nppiLabelMarkersUF_8u32u_C1R_Ctx",
            *(image.pointer, image.step, out.pointer, out.step, image.size),
            *(ctypes.c_int(_NPP_NORMS[connectivity]), scratch),
        )

    def with_cvcuda(cvcuda: Any, image: Any) -> Any:
        return cvcuda.label(image, count=stats, stats=stats)

    opencv = cv2.connectedComponentsWithStats if stats else cv2.connectedComponents
    return Case(
        f"label {connectivity}{' with stats' * stats}, binary",
        lambda image: ops.label(image, connectivity, stats),
        _bright_half,
        opencv=lambda image: opencv(image, connectivity=connectivity),
        npp=None if stats else with_npp,
        cvcuda=with_cvcuda if connectivity == 4 else None,
        is_common=not stats,
        tolerance=None,
    )


CASES = [
    _label(8, False),
    _label(4, False),
    _label(4, True),
    _extremes("min_max_loc, grey", _grey, "8u"),
    _extremes("min_max_loc, grey float32", _grey_floats, "32f"),
    Case(
        f"min_area_rect, {_PAIRS} points",
        ops.min_area_rect,
        _cloud,
        opencv=cv2.minAreaRect,
        cvcuda=lambda cvcuda, points: cvcuda.minarearect(*_contours(cvcuda, points)),
        tolerance=None,
    ),
    Case(
        "sift, grey",
        ops.sift,
        _grey,
        opencv=lambda image: cv2.SIFT.create().detectAndCompute(image, None),
        cvcuda=lambda cvcuda, image: cvcuda.sift(image, contrast_threshold=0.04),
        tolerance=None,
        samples=4,
    ),
    _match("l2", cv2.NORM_L2, 128, "float32"),
    _match("l2", cv2.NORM_L2, 128, "uint8"),
    _match("hamming", cv2.NORM_HAMMING, 32, "uint8"),
    Case(
        f"find_homography, {_PAIRS} pairs",
        ops.find_homography,
        _pairs(0),
        opencv=cv2.findHomography,
        cvcuda=lambda cvcuda, source, target: cvcuda.findhomography(source, target),
        tolerance=None,
    ),
    Case(
        f"find_homography ransac, {_PAIRS} pairs, 60% wild",
        lambda source, target: ops.find_homography(source, target, method="ransac"),
        _pairs(0.6),
        opencv=lambda source, target: cv2.findHomography(source, target, cv2.RANSAC),
        tolerance=None,
    ),
]
