"""How one operator is measured. Each module of `cases` lists some as CASES."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Case:
    """
    Attributes:
        name: The operator, its main arguments, and its input unless that is RGB in uint8.
        ours: Takes a pf.Batch for each input.
        inputs: Makes one sample's inputs, as NumPy arrays, from a 1080p RGB photo. Images are HWC.
        opencv: Takes one sample's inputs.
        npp: Takes an `Npp` (npp.py), a `Plane` for the first output, and one for each input. It is
            called once for each sample, and returns a function that queues that sample's work.
        npp_batch: For NPP's call on a whole batch, if it has one; the faster way counts. It is
            called once, with a list of planes in place of each one.
        cvcuda: Takes the module cvcuda, and one of its tensors for each input, which for images is
            NHWC.
        goal: On a GPU: 80% of a copy's bandwidth, or less time than NPP and CV-CUDA.
        is_common: On the CPU it should be within 1.5 times OpenCV's time.
        tolerance: How far the first output may be from OpenCV's; None if they are not alike.
        samples: The batch on a GPU. The default's input is four times the H100's cache.
    """

    name: str
    ours: Callable[..., Any]
    inputs: Callable[[Any], Sequence[Any]] = lambda photo: (photo,)
    opencv: Callable[..., Any] | None = None
    npp: Callable[..., Callable[[], None]] | None = None
    npp_batch: Callable[..., Callable[[], None]] | None = None
    cvcuda: Callable[..., Any] | None = None
    goal: Literal["bandwidth", "peers"] | None = None
    is_common: bool = False
    tolerance: float | None = 0
    samples: int = 32
