"""nvJPEG through ctypes, which releases the GIL. Arguments are all made ahead of the timing."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import io
import os
import sys
from collections.abc import Iterator
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from ..result import UnavailableError

GPU_HYBRID, HARDWARE = 2, 3
"""nvjpegBackend_t"""
_OUTPUT_RGB, _OUTPUT_RGBI = 3, 5
_ARCH_MISMATCH = 7
_ALIGNMENT = 256


class NvjpegError(RuntimeError):
    def __init__(self, function: str, status: int) -> None:
        super().__init__(f"nvjpeg{function} returned status {status}")
        self.status = status


class Planes(ctypes.Structure):
    _fields_ = (("channel", c_void_p * 4), ("pitch", c_size_t * 4))


@functools.cache
def _library() -> ctypes.CDLL:
    major = str(torch.version.cuda).split(".")[0]
    name = f"libnvjpeg.so.{major}"
    candidates = [
        *(path for folder in sys.path for path in Path(folder).glob(f"nvidia/*/lib/{name}")),
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64", name),
        name,
        *(
            path
            for folder in sys.path
            for path in Path(folder).glob(f"torchvision.libs/libnvjpeg*.so.{major}")
        ),
    ]
    for candidate in candidates:
        with contextlib.suppress(OSError):
            return ctypes.CDLL(str(candidate))
    raise UnavailableError(f"{name} is not installed; it is in PyPI's nvidia-nvjpeg")


def call(function: str, *arguments: Any) -> None:
    """A plain int is passed as a C int, so pointers and sizes must be ctypes values."""
    if status := getattr(_library(), "nvjpeg" + function)(*arguments):
        raise NvjpegError(function, status)


def version() -> str:
    parts = [c_int() for _ in range(3)]
    for property_type, part in enumerate(parts):
        call("GetProperty", property_type, byref(part))
    return ".".join(str(part.value) for part in parts)


class Session(contextlib.ExitStack):
    """A library handle, which threads may share, and the objects made with it."""

    def __init__(self, backend: int) -> None:
        super().__init__()
        self.backend = backend
        try:
            self.handle = self.create("CreateEx", "Destroy", backend, None, None, 0)
        except NvjpegError as error:
            if backend == HARDWARE and error.status == _ARCH_MISMATCH:
                raise UnavailableError("this GPU has no JPEG engines that nvJPEG can use") from None
            raise

    def create(self, constructor: str, destructor: str, *arguments: Any) -> c_void_p:
        made = c_void_p()
        call(constructor, *arguments, byref(made))
        self.callback(getattr(_library(), "nvjpeg" + destructor), made)
        return made

    def engines_accept(self, encoded: bytes) -> bool:
        parsed = self.create("JpegStreamCreate", "JpegStreamDestroy", self.handle)
        refusal = c_int(-1)
        with contextlib.suppress(NvjpegError):
            call("JpegStreamParseHeader", self.handle, encoded, c_size_t(len(encoded)), parsed)
            call("DecodeBatchedSupported", self.handle, parsed, byref(refusal))
        return refusal.value == 0


class Decoder:
    """One thread's stream, inputs and outputs. A call decodes all the files and waits for them."""

    def __init__(self, session: Session, files: list[bytes], pinned: bool, planar: bool) -> None:
        self.files = files
        self._handle = session.handle
        self._planar = planar
        self._format = _OUTPUT_RGB if planar else _OUTPUT_RGBI
        self._stream = torch.cuda.Stream()
        self._stream_handle = c_void_p(self._stream.cuda_stream)
        self._place_inputs(pinned)
        self._place_outputs()
        self._prepare(session)

    def _place_inputs(self, pinned: bool) -> None:
        lengths = [len(file) for file in self.files]
        *starts, total = _aligned_offsets(lengths)
        self._input = torch.empty(total, dtype=torch.uint8, pin_memory=pinned)
        addresses = [self._input.data_ptr() + start for start in starts]
        for address, file in zip(addresses, self.files, strict=True):
            ctypes.memmove(address, file, len(file))
        self._addresses = (c_void_p * len(lengths))(*addresses)
        self._lengths = (c_size_t * len(lengths))(*lengths)

    def _place_outputs(self) -> None:
        self._sizes = [_size(file) for file in self.files]
        *self._starts, total = _aligned_offsets([3 * w * h for w, h in self._sizes])
        self._output = torch.zeros(total, dtype=torch.uint8, device="cuda")
        torch.cuda.synchronize()  # the engines do not wait for work that is queued
        self._images = (Planes * len(self.files))()
        for image, start, (width, height) in zip(
            self._images, self._starts, self._sizes, strict=True
        ):
            for plane in range(3 if self._planar else 1):
                image.channel[plane] = self._output.data_ptr() + start + plane * width * height
                image.pitch[plane] = width if self._planar else 3 * width

    def output(self, place: int) -> torch.Tensor:
        """HWC."""
        width, height = self._sizes[place]
        flat = self._output[self._starts[place] :][: 3 * width * height]
        if self._planar:
            return flat.view(3, height, width).permute(1, 2, 0)
        return flat.view(height, width, 3)

    def _prepare(self, session: Session) -> None:
        raise NotImplementedError

    def __call__(self) -> int:
        raise NotImplementedError


class BatchedDecoder(Decoder):
    def _prepare(self, session: Session) -> None:
        self._state = session.create("JpegStateCreate", "JpegStateDestroy", self._handle)
        call("DecodeBatchedInitialize", self._handle, self._state, len(self.files), 1, self._format)

    def __call__(self) -> int:
        self._stream.synchronize()  # gives a new thread the CUDA context, which the engines assume
        call(
            "DecodeBatched",
            self._handle,
            self._state,
            self._addresses,
            self._lengths,
            self._images,
            self._stream_handle,
        )
        self._stream.synchronize()
        return len(self.files)


class PhasedDecoder(Decoder):
    """The API for one image at a time. Only this one decodes a lone image's Huffman on the GPU."""

    def _prepare(self, session: Session) -> None:
        handle = self._handle
        self._decoder = session.create("DecoderCreate", "DecoderDestroy", handle, session.backend)
        pinned = session.create("BufferPinnedCreate", "BufferPinnedDestroy", handle, None)
        device = session.create("BufferDeviceCreate", "BufferDeviceDestroy", handle, None)
        self._state = session.create(
            "DecoderStateCreate", "JpegStateDestroy", handle, self._decoder
        )
        call("StateAttachPinnedBuffer", self._state, pinned)
        call("StateAttachDeviceBuffer", self._state, device)
        self._parsed = session.create("JpegStreamCreate", "JpegStreamDestroy", handle)
        self._options = session.create("DecodeParamsCreate", "DecodeParamsDestroy", handle)
        call("DecodeParamsSetOutputFormat", self._options, self._format)
        self._arguments = [
            (c_void_p(address), c_size_t(length), byref(image))
            for address, length, image in zip(
                self._addresses, self._lengths, self._images, strict=True
            )
        ]

    def __call__(self) -> int:
        decoding = self._handle, self._decoder, self._state
        for address, length, image in self._arguments:
            call("JpegStreamParse", self._handle, address, length, 0, 0, self._parsed)
            call("DecodeJpegHost", *decoding, self._options, self._parsed)
            call("DecodeJpegTransferToDevice", *decoding, self._parsed, self._stream_handle)
            call("DecodeJpegDevice", *decoding, image, self._stream_handle)
            self._stream.synchronize()
        return len(self.files)


@functools.cache
def _size(encoded: bytes) -> tuple[int, int]:
    return Image.open(io.BytesIO(encoded)).size


def _aligned_offsets(lengths: list[int]) -> Iterator[int]:
    """Where each part starts, and then the total."""
    offset = 0
    for length in lengths:
        yield offset
        offset += length + -length % _ALIGNMENT
    yield offset
