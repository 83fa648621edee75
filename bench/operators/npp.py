"""Calling NPP, the CUDA toolkit's image library, through ctypes."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_PARTS = ("ial", "icc", "idei", "if", "ig", "im", "ist", "isu", "itc")
_VERSIONS = (13, 12)


def _integers(*names: str) -> type[ctypes.Structure]:
    return type("Integers", (ctypes.Structure,), {"_fields_": [(n, ctypes.c_int) for n in names]})


Size = _integers("width", "height")
Point = _integers("x", "y")
Rect = _integers("x", "y", "width", "height")


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("processors", ctypes.c_int),
        ("threads_a_processor", ctypes.c_int),
        ("threads_a_block", ctypes.c_int),
        ("shared_bytes_a_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("workspace", ctypes.c_void_p),
    )


@dataclass(frozen=True)
class Plane:
    """One image on the GPU. `step` is a row's bytes."""

    pointer: ctypes.c_void_p
    step: int
    size: Any
    rect: Any

    @staticmethod
    def of(tensor: Any) -> Plane:
        height, width = (*tensor.shape, 1)[:2]
        step = tensor.stride(0) * tensor.element_size()
        pointer = ctypes.c_void_p(tensor.data_ptr())
        return Plane(pointer, step, Size(width, height), Rect(0, 0, width, height))


def _load(part: str) -> ctypes.CDLL:
    for folder in ("", "/usr/local/cuda/lib64/"):
        for version in _VERSIONS:
            with contextlib.suppress(OSError):
                return ctypes.CDLL(f"{folder}libnpp{part}.so.{version}")
    raise ModuleNotFoundError(f"libnpp{part} is not installed")


class Npp:
    """Its work goes on PyTorch's current stream."""

    def __init__(self) -> None:
        import torch

        _load("c")
        self._libraries = [_load(part) for part in _PARTS]
        self._kept: list[Any] = []
        gpu = torch.cuda.get_device_properties(0)
        self._context = _StreamContext(
            torch.cuda.current_stream().cuda_stream,
            0,
            gpu.multi_processor_count,
            gpu.max_threads_per_multi_processor,
            1024,
            gpu.shared_memory_per_block,
            gpu.major,
            gpu.minor,
        )

    def upload(self, array: Any) -> ctypes.c_void_p:
        """A NumPy array on the GPU, such as weights or scratch memory."""
        import torch

        self._kept.append(torch.from_numpy(array).cuda())
        return ctypes.c_void_p(self._kept[-1].data_ptr())

    def bind(self, name: str, *arguments: Any) -> Callable[[], None]:
        """The call of a function that ends in _Ctx, with all its arguments but the context."""
        function = next(getattr(own, name) for own in self._libraries if hasattr(own, name))
        call = functools.partial(function, *arguments, self._context)

        def run() -> None:
            if (status := call()) < 0:
                raise RuntimeError(f"{name} failed with status {status}")

        return run
