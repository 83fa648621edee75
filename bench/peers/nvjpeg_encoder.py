"""nvJPEG's encoder, from pixels on the device to files in pinned memory."""

from __future__ import annotations

import ctypes
import functools
from ctypes import byref, c_size_t, c_void_p
from typing import NamedTuple

import torch

from .. import reference, timing
from ..encoding import QUALITY, pictures
from ..result import Result, median_of
from ..workload import Workload
from .nvjpeg_api import GPU_HYBRID, Planes, Session, call, version

_INPUT_RGB, _INPUT_RGBI = 3, 5
_SUBSAMPLING_420 = 2
_HEADER_ROOM = 4096
_IMAGES_A_STEP = 32
_MEAN_ERROR = 12
"""Levels. It only shows that the file is of the right picture."""


class Encoder:
    """One thread's share of the images. nvJPEG encodes an image a call, so each of several streams
    has a state of its own, and is only waited for when that state is needed again."""

    def __init__(
        self, session: Session, images: list[torch.Tensor], quality: int, streams: int, planar: bool
    ) -> None:
        self._handle = handle = session.handle
        self._streams = [torch.cuda.Stream() for _ in range(streams)]
        self._lanes = []
        for stream in self._streams:
            queue, state = c_void_p(stream.cuda_stream), c_void_p()
            call("EncoderStateCreate", handle, byref(state), queue)
            session.callback(call, "EncoderStateDestroy", state)
            self._lanes.append((state, queue))
        self._options = c_void_p()
        call("EncoderParamsCreate", handle, byref(self._options), queue)
        session.callback(call, "EncoderParamsDestroy", self._options)
        call("EncoderParamsSetQuality", self._options, quality, queue)
        call("EncoderParamsSetSamplingFactors", self._options, _SUBSAMPLING_420, queue)
        call("EncoderParamsSetOptimizedHuffman", self._options, 0, queue)

        self._pixels = [(i.permute(2, 0, 1) if planar else i).contiguous() for i in images]
        self._sources = []
        for pixels, image in zip(self._pixels, images, strict=True):
            source, (height, width, _) = Planes(), image.shape
            for plane in range(3 if planar else 1):
                source.channel[plane] = pixels[plane].data_ptr()
                source.pitch[plane] = width if planar else 3 * width
            layout = _INPUT_RGB if planar else _INPUT_RGBI
            self._sources.append((byref(source), layout, width, height))
        self._room = max(image.numel() for image in images) + _HEADER_ROOM
        self._output = torch.empty((streams, self._room), dtype=torch.uint8, pin_memory=True)
        self._files = [c_void_p(row.data_ptr()) for row in self._output]
        self._length = c_size_t()
        torch.cuda.synchronize()

    def _retrieve(self, lane: int) -> None:
        state, queue = self._lanes[lane]
        self._streams[lane].synchronize()
        self._length.value = self._room
        file, length = self._files[lane], byref(self._length)
        call("EncodeRetrieveBitstream", self._handle, state, file, length, queue)

    def __call__(self) -> int:
        count, lanes = len(self._sources), len(self._lanes)
        for place in range(count + lanes):
            if place >= lanes:
                self._retrieve(place % lanes)
            if place < count:
                state, queue = self._lanes[place % lanes]
                source = self._sources[place]
                call("EncodeImage", self._handle, state, self._options, *source, queue)
        for stream in self._streams:
            stream.synchronize()
        return count

    def last_file(self) -> bytes:
        lane = (len(self._sources) - 1) % len(self._lanes)
        return ctypes.string_at(self._files[lane], self._length.value)


class _Setting(NamedTuple):
    threads: int
    streams: int
    planar: bool = False


def _measure(
    images: list[torch.Tensor], setting: _Setting, seconds: float, runs: int
) -> list[float]:
    count = max(_IMAGES_A_STEP, len(images) // setting.threads)
    shares = [
        [images[(thread * count + i) % len(images)] for i in range(count)]
        for thread in range(setting.threads)
    ]
    with Session(GPU_HYBRID) as session:
        encoders = [Encoder(session, s, QUALITY, setting.streams, setting.planar) for s in shares]
        with timing.in_threads(encoders) as await_share:
            rates = timing.rates(await_share, seconds, setting.threads, runs=runs)
        decoded = reference.pixels(reference.decode(encoders[0].last_file()))
    if (error := (decoded.float() - shares[0][-1].cpu()).abs().mean()) > _MEAN_ERROR:
        raise reference.WrongOutputError(f"nvJPEG's file is {error:.1f} levels from its pixels")
    return rates


def at_its_best(workload: Workload, large: bool) -> Result:
    images = [torch.from_numpy(pixels).cuda() for pixels in pictures(workload, large)]
    sweep = timing.Sweep(functools.partial(_measure, images), workload.seconds / 2)
    shapes = [(4, 2), (8, 1), (8, 2), (12, 1)]  # more threads only contend
    best = sweep.try_all([_Setting(*shape) for shape in shapes])
    sweep.try_all([best._replace(planar=True)])
    rates, details = sweep.finish()
    return median_of(rates, version=version(), **details)
