"""Running a trace at once, on images or on encoded sources."""

from __future__ import annotations

from typing import Any

from . import _annotations, _decode, _device, _native, _options, _random, _wrap
from ._graph import Trace
from ._report import Reporting
from ._tensor import Data


def as_data(images: Any) -> Data:
    """PyTorch's tensors are CHW, as in torchvision, and other arrays HWC."""
    if isinstance(images, Data):
        return images
    if isinstance(images, list | tuple):
        return _wrap.as_batch([as_data(item) for item in images])
    if not _annotations.is_torch(images):
        return _wrap.as_tensor(images, "HWC")
    is_clip = images.ndim == 4 and _annotations.is_tv_tensor(images, "Video")
    return _wrap.as_tensor(images, "FCHW" if is_clip else "CHW")


def stream_for(data: Data, stream: Any) -> int:
    """None is the current stream."""
    return _device.current_stream(data._device_number) if stream is None else _stream_handle(stream)


def _stream_handle(stream: Any) -> int:
    """Of PyTorch's and CuPy's streams, of any with CUDA's protocol, or the handle itself."""
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return int((protocol() if callable(protocol) else protocol)[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or handle < 0:
        raise TypeError(f"stream is {stream!r:.80}; it must be a CUDA stream or its handle")
    return handle


def on_data(
    trace: Trace,
    data: Data,
    out: Any = None,
    stream: Any = None,
    fuse: bool = True,
    reporting: Reporting | None = None,
) -> Any:
    transform, random_steps = trace.compiled
    seed, first_step = _random.generator.reserve(random_steps) if random_steps else (0, 0)
    handle = stream_for(data, stream)
    targets: tuple[_native.BatchHandle, ...] = ()
    if out is not None:
        given = list(out) if trace.container else [out]
        if len(given) != len(trace.order):
            raise ValueError(
                f"out has {len(given)} items, and there are {len(trace.order)} results"
            )
        targets = tuple(as_data(given[trace.order.index(i)])._handle for i in range(len(given)))
    running = (seed, first_step, handle, not fuse)
    if reporting is None:
        views = _native.transform_apply(transform, data._handle, running, targets)
    else:
        request = reporting.annotations
        views = reporting.take(
            _native.transform_apply(transform, data._handle, running, targets, request)
        )
    return trace.arrange([data._like(view) for view in views]) if out is None else out


def run(
    trace: Trace,
    images: Any,
    device: _device.Device = None,
    *,
    out: Any = None,
    stream: Any = None,
    fuse: bool = True,
    reporting: Reporting | None = None,
    mode: str = "RGB",
    apply_orientation: bool = True,
    on_error: str = "raise",
    **decoding: Any,
) -> Any:
    """Encoded sources go to the CPU if `device` is None."""
    images = _decode.gathered(images)
    first = next(iter(images), b"") if isinstance(images, list | tuple) else images
    if isinstance(first, Data) or not _decode.is_source(first):
        _options.check_names(decoding)
        data = as_data(images) if device is None else as_data(images).to(device)
        return on_data(trace, data, out, stream, fuse, reporting)
    if out is not None:
        raise ValueError("out is for images that are already decoded")
    transform, random_steps = trace.compiled
    number = _device.CPU if device is None else _device.parse(device)
    options = _options.pack(number, mode, apply_orientation, on_error, **decoding)
    running = (*_random.generator.reserve(random_steps), 0, not fuse)
    return trace.arrange(_decode.decode_with(transform, images, options, running, reporting))
