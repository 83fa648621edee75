"""Filters over a window. Given a choice they replicate the border, as NPP offers no other."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from bench.operators.case import Case
from bench.operators.npp import Npp, Plane, Point, Size
from pixfeed import ops

_NPP_REPLICATE = 2
_NPP_MASK_SIZES = {3: 200, 5: 201, 7: 400}
_EDGE = cv2.BORDER_REPLICATE
_SIGMA_COLOR, _SIGMA_SPACE = 30.0, 3.0


@dataclass(frozen=True)
class _Kind:
    """A kind of image. `npp` is its part of a function's name."""

    words: str
    npp: str
    inputs: Callable[[Any], tuple[Any]]
    is_float: bool = False


_RGB = _Kind("", "8u_C3R", lambda photo: (photo,))
_GREY = _Kind(", grey", "8u_C1R", lambda photo: (photo[..., 1:2].copy(),))
_RGBA = _Kind(", RGBA", "8u_C4R", lambda photo: (np.dstack([photo, photo[..., 1]]),))
_DEEP = _Kind(", uint16", "16u_C3R", lambda photo: (photo.astype(np.uint16) * 257,))
_FLOAT = _Kind(", float32", "32f_C3R", lambda photo: (photo.astype(np.float32),), True)


def _npp(function: str, kind: _Kind, arguments: Callable[[Npp, Plane], tuple[Any, ...]]) -> Any:
    def bind(npp: Npp, out: Plane, image: Plane) -> Callable[[], None]:
        source = image.pointer, image.step, image.size, Point(0, 0)
        rest = *arguments(npp, image), _NPP_REPLICATE
        name = f"nppi{function}_{kind.npp}_Ctx"
        return npp.bind(name, *source, out.pointer, out.step, out.size, *rest)

    return bind


def _window(side: int) -> tuple[Any, Any]:
    return Size(side, side), Point(side // 2, side // 2)


def _case(name: str, side: int, kind: _Kind, *, is_exact: bool = True, **fields: Any) -> Case:
    is_small = side <= 7
    usual = {
        "goal": "peers" if is_small else None,
        "is_common": is_small,
        "tolerance": 0.01 if kind.is_float else 0 if is_exact else 1,
    }
    return Case(f"{name} {side}x{side}{kind.words}", inputs=kind.inputs, **usual | fields)


def _average(side: int, kind: _Kind) -> Case:
    return _case(
        "average_blur",
        side,
        kind,
        is_exact=side < 17,
        ours=lambda x: ops.average_blur(x, side, border="replicate"),
        opencv=lambda image: cv2.blur(image, (side, side), borderType=_EDGE),
        npp=_npp("FilterBoxBorder", kind, lambda *_: _window(side)),
        cvcuda=lambda cv, x: cv.averageblur(x, (side, side), border=cv.Border.REPLICATE),
    )


def _gaussian(side: int, kind: _Kind) -> Case:
    sigma = side / 4
    taps = cv2.getGaussianKernel(side, sigma, cv2.CV_32F)
    return _case(
        "gaussian",
        side,
        kind,
        ours=lambda x: ops.gaussian(x, side, sigma, border="replicate"),
        opencv=lambda image: cv2.GaussianBlur(image, (side, side), sigma, borderType=_EDGE),
        # For small windows NPP has a routine with fixed weights.
        npp=_npp("FilterGaussBorder", kind, lambda *_: (_NPP_MASK_SIZES[side],))
        if side in _NPP_MASK_SIZES
        else _npp("FilterGaussAdvancedBorder", kind, lambda npp, _: (side, npp.upload(taps))),
        cvcuda=lambda cv, x: cv.gaussian(x, (side, side), (sigma, sigma), cv.Border.REPLICATE),
    )


def _gaussian_blur(side: int, kind: _Kind) -> Case:
    """torchvision's, which always reflects."""
    sigma = side / 4
    return replace(
        _gaussian(side, kind),
        name=f"gaussian_blur {side}x{side}{kind.words}",
        ours=lambda x: ops.gaussian_blur(x, side, sigma),
        opencv=lambda image: cv2.GaussianBlur(image, (side, side), sigma),
        tolerance=0.01 if kind.is_float else 2,  # OpenCV's weights have 8 bits
    )


def _median(side: int, kind: _Kind) -> Case:
    def arguments(npp: Npp, image: Plane) -> tuple[Any, ...]:
        size = ctypes.c_uint32()
        name = f"nppiFilterMedianBorderGetBufferSize_{kind.npp}_Ctx"
        npp.bind(name, image.size, Size(side, side), ctypes.byref(size), _NPP_REPLICATE)()
        return *_window(side), npp.upload(np.zeros(max(size.value, 1), np.uint8))

    return _case(
        "median_blur",
        side,
        kind,
        ours=lambda x: ops.median_blur(x, side),
        opencv=lambda image: cv2.medianBlur(image, side),
        npp=_npp("FilterMedianBorder", kind, arguments) if side <= 7 else None,
        cvcuda=(lambda cv, x: cv.median_blur(x, (side, side))) if side <= 7 else None,
    )


def _bilateral(side: int, kind: _Kind) -> Case:
    sigmas = _SIGMA_COLOR, _SIGMA_SPACE
    squares = [ctypes.c_float(sigma**2) for sigma in sigmas]
    return _case(
        "bilateral_filter",
        side,
        kind,
        is_exact=False,
        ours=lambda x: ops.bilateral_filter(x, side, *sigmas, "replicate"),
        opencv=lambda image: cv2.bilateralFilter(image, side, *sigmas, borderType=_EDGE),
        npp=_npp("FilterBilateralGaussBorder", kind, lambda *_: (side // 2, 1, *squares)),
        cvcuda=lambda cv, x: cv.bilateral_filter(x, side, *sigmas, cv.Border.REPLICATE),
    )


def _laplacian(side: int, kind: _Kind) -> Case:
    return _case(
        "laplacian",
        side,
        kind,
        ours=lambda x: ops.laplacian(x, side, border="replicate"),
        opencv=lambda image: cv2.Laplacian(image, -1, ksize=side, borderType=_EDGE),
        npp=_npp("FilterLaplaceBorder", kind, lambda *_: (_NPP_MASK_SIZES[side],)),
        cvcuda=(lambda cv, x: cv.laplacian(x, 3, 1, cv.Border.REPLICATE)) if side == 3 else None,
    )


def _cvcuda_conv2d(kernel: Any) -> Callable[[Any, Any], Any]:
    """It takes only batches of images. The first call, which is not timed, makes them."""
    arguments: list[Any] = []

    def convolve(cv: Any, x: Any) -> Any:
        if not arguments:
            import torch

            images = torch.as_tensor(x.cuda(), device="cuda")
            kernels = torch.from_numpy(kernel).cuda().repeat(len(images), 1, 1)
            anchors = torch.full((len(images), 2), -1, dtype=torch.int32, device="cuda")
            batches = torch.empty_like(images), images, kernels
            arguments.extend(cv.as_images(list(own)) for own in batches)
            arguments.append(cv.as_tensor(anchors, "NC"))
        return cv.conv2d_into(*arguments, cv.Border.REPLICATE)

    return convolve


def _conv2d(side: int, kind: _Kind) -> Case:
    kernel = np.random.default_rng(0).uniform(0, 2 / side**2, (side, side)).astype(np.float32)
    mirrored = kernel[::-1, ::-1].copy()
    function = "FilterBorder" if kind.is_float else "FilterBorder32f"
    return _case(
        "conv2d",
        side,
        kind,
        is_exact=False,
        ours=lambda x: ops.conv2d(x, kernel, border="replicate"),
        opencv=lambda image: cv2.filter2D(image, -1, kernel, borderType=_EDGE),
        npp=_npp(function, kind, lambda npp, _: (npp.upload(mirrored), *_window(side))),
        cvcuda=_cvcuda_conv2d(kernel),
    )


def _erode(side: int, kind: _Kind, shape: str = "rect") -> Case:
    mask = cv2.getStructuringElement(getattr(cv2, f"MORPH_{shape.upper()}"), (side, side))

    def with_cvcuda(cv: Any, x: Any) -> Any:
        erode = cv.MorphologyType.ERODE
        return cv.morphology(x, erode, (side, side), (-1, -1), border=cv.Border.REPLICATE)

    if shape != "rect":
        peer = _npp("ErodeBorder", kind, lambda npp, _: (npp.upload(mask), *_window(side)))
    elif side == 3:
        peer = _npp("Erode3x3Border", kind, lambda *_: ())
    else:
        peer = _npp("FilterMinBorder", kind, lambda *_: _window(side))
    return _case(
        f"morphology erode {shape}",
        side,
        kind,
        ours=lambda x: ops.morphology(x, "erode", side, shape, border="replicate"),
        opencv=lambda image: cv2.erode(image, mask, borderType=_EDGE),
        npp=peer,
        cvcuda=with_cvcuda if shape == "rect" else None,
    )


def _adaptive_threshold(side: int, method: str) -> Case:
    code = f"{method.upper()}_C"
    levels = ctypes.c_float(2), ctypes.c_uint8(255), ctypes.c_uint8(0)
    by_box = _npp("FilterThresholdAdaptiveBoxBorder", _GREY, lambda *_: (Size(side, side), *levels))
    return _case(
        f"adaptive_threshold {method}",
        side,
        _GREY,
        ours=lambda x: ops.adaptive_threshold(x, 255, method, "binary", side, 2),
        opencv=lambda image: cv2.adaptiveThreshold(
            image, 255, getattr(cv2, f"ADAPTIVE_THRESH_{code}"), cv2.THRESH_BINARY, side, 2
        ),
        npp=by_box if method == "mean" else None,
        cvcuda=lambda cv, x: cv.adaptivethreshold(
            x, 255, getattr(cv.AdaptiveThresholdType, code), cv.ThresholdType.BINARY, side, 2
        ),
        tolerance=0 if method == "mean" else None,
    )


def _cases() -> Iterator[Case]:
    for make in (_average, _gaussian, _conv2d, _erode, _median):
        yield from (make(side, _RGB) for side in (3, 5, 7, 15 if make is _conv2d else 31))
        yield from (make(3, kind) for kind in (_GREY, _RGBA, _FLOAT))
    yield from (_gaussian(7, _GREY), _gaussian(7, _FLOAT), _erode(5, _RGB, "ellipse"))
    yield from (_gaussian(5, _DEEP), _erode(3, _DEEP), _median(3, _DEEP), _gaussian(15, _RGB))
    yield from (_gaussian_blur(5, _RGB), _gaussian_blur(23, _RGB), _gaussian_blur(5, _FLOAT))
    yield Case(
        "adjust_sharpness",
        lambda x: ops.adjust_sharpness(x, 2),
        npp=_npp("FilterSharpenBorder", _RGB, lambda *_: ()),
        cvcuda=lambda cv, x: cv.adjust_sharpness(x, 2),
        goal="peers",
    )
    yield from (_laplacian(3, _RGB), _laplacian(5, _RGB), _laplacian(3, _FLOAT))
    yield from (_bilateral(5, _RGB), _bilateral(5, _GREY), _bilateral(9, _RGB))
    yield Case(
        "joint_bilateral_filter 5x5",
        lambda x, guide: ops.joint_bilateral_filter(x, guide, 5, _SIGMA_COLOR, _SIGMA_SPACE),
        lambda photo: (photo, photo[::-1].copy()),
        cvcuda=lambda cv, x, guide: cv.joint_bilateral_filter(
            x, guide, 5, _SIGMA_COLOR, _SIGMA_SPACE, cv.Border.REFLECT101
        ),
        goal="peers",
    )
    yield from (_adaptive_threshold(7, "mean"), _adaptive_threshold(11, "gaussian"))


CASES = list(_cases())
