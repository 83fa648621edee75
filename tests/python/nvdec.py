"""Finds NVDEC, or stands in for the part of PyNvVideoCodec that pixfeed calls.

The stand-in decodes with FFmpeg, from nothing but the bytes that it is given, into a few surfaces
of the stand-in GPU that it reuses at once. It tests our side, and proves nothing about NVDEC.
"""

import ctypes
import importlib
import os
import types

import av
import numpy as np
import pytest

import pixfeed as pf
from pixfeed import _native

_DECODERS = {"H264": "h264", "HEVC": "hevc", "VP9": "vp9", "AV1": "libdav1d"}


class _Decoder:
    def __init__(self, gpuid, codec, cudastream, usedevicememory, maxheight, maxwidth):
        assert usedevicememory and cudastream
        self.context = av.CodecContext.create(codec, "r")
        self.context.thread_count = 1
        self.device, self.stream, self.surfaces = gpuid, cudastream, []
        self.room, self.size = (maxheight, maxwidth), None

    def setReconfigParams(self, width, height):  # noqa: N802
        assert height <= self.room[0] and width <= self.room[1]
        self.size, self.surfaces = (height, width), []

    def _deliver(self, place, frame):
        self.size = self.size or (frame.height, frame.width)
        assert self.size == (frame.height, frame.width), "NVDEC would scale it"
        is_deep = "10" in frame.format.name
        y, u, v = (
            np.frombuffer(own, "u2" if is_deep else "u1").reshape(own.height, -1)[:, : own.width]
            for own in frame.planes
        )
        nv12 = np.concatenate([y, np.stack([u, v], -1).reshape(len(u), -1)]) << 6 * is_deep
        packed = nv12.view(np.uint8)
        self.GetHeight, self.GetWidth = lambda: frame.height, lambda: frame.width
        self.GetFrameSize = lambda: packed.size
        if place == len(self.surfaces):
            self.surfaces.append(pf.empty(packed.shape, device=self.device))
        surface = self.surfaces[place]
        pf.ops.reformat(
            pf.as_tensor(packed).to(self.device), "HWC", out=surface, stream=self.stream
        )
        address = _native.batch_view(surface._handle, False)[0]
        return types.SimpleNamespace(timestamp=frame.pts, GetPtrToPlane=lambda plane: address)

    def _pictures(self, data):
        if self.context.name in ("h264", "hevc"):
            parser = av.CodecContext.create(self.context.name, "r")
            return parser.parse(data) + parser.parse(None)
        packet = av.Packet(len(data))
        packet.update(data)
        return [packet]

    def Decode(self, given):  # noqa: N802
        if not given.bsl:
            frames = self.context.decode(None)
            self.context.flush_buffers()
        else:
            packets = self._pictures(ctypes.string_at(given.bsl_data, given.bsl))
            for packet in packets:
                packet.pts = given.pts if packet is packets[0] else -1
            frames = [frame for packet in packets for frame in self.context.decode(packet)]
        return [self._deliver(*pair) for pair in enumerate(frames)]


def _standin():
    limits = {"width_min": 128, "height_min": 128, "width_max": 4096, "height_max": 4096}
    return types.SimpleNamespace(
        cudaVideoCodec=types.SimpleNamespace(**_DECODERS),
        PacketData=types.SimpleNamespace,
        CreateDecoder=_Decoder,
        GetDecoderCaps=lambda gpuid, codec, bitdepth: {"supported": 1, **limits},
    )


def _skipping(capabilities):
    def ask(gpuid, codec, bitdepth):
        found = capabilities(gpuid=gpuid, codec=codec, bitdepth=bitdepth)
        if not found["supported"]:
            pytest.skip(f"this GPU's NVDEC does not decode {codec.name} of {bitdepth} bits")
        return found

    return ask


@pytest.fixture
def library(monkeypatch):
    """What pixfeed.video takes for PyNvVideoCodec during the test."""
    if os.environ.get("PIXFEED_CUDA_DRIVER"):
        module = _standin()
    else:
        try:
            module = importlib.import_module("PyNvVideoCodec")
        except (ImportError, RuntimeError) as error:
            pytest.skip(f"NVDEC needs PyNvVideoCodec and the driver's libraries: {error}"[:200])
        monkeypatch.setattr(module, "GetDecoderCaps", _skipping(module.GetDecoderCaps))
    monkeypatch.setattr("pixfeed.video._nvdec._library", lambda: module)
    return module


@pytest.fixture(params=["cpu", "gpu", "nvdec"])
def route(request):
    """The arguments of a Reader that takes this route or fails."""
    if request.param == "nvdec":
        request.getfixturevalue("library")
        return {"device": "gpu", "backend": "nvdec"}
    return {"device": request.param, "backend": "pyav"}
