"""Devices: the ways of naming one, its current stream, and its pool of memory."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _errors, _native

Device: TypeAlias = Any
"""'cpu', 'gpu', an ordinal, 'cuda:N', a torch.device or 'auto'."""

CPU = 0
_AUTO = -1
_LAST_ORDINAL = 1023
_LARGEST_LIMIT = (1 << 63) - 1

other_pools: list[Callable[[int], None]] = []
"""Each frees what an optional part of the package keeps idle on a device."""


def _active_torch_cuda() -> Any:
    """torch.cuda if the program has started it, else None. It never imports or starts anything."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def _own_gpu(text: str) -> int:
    """Once PyTorch has started CUDA, "cuda" means what it does there."""
    current = current_gpu()
    if current > 1 or (current and text == "cuda"):
        return current
    local_rank = os.environ.get("LOCAL_RANK", "")
    # A launcher may show each rank only its own GPU, or start more ranks than there are GPUs.
    if local_rank.isdecimal() and int(local_rank) and (count := _native.gpu_count()) > 1:
        return int(local_rank) % count + 1
    return _native.device_query(_AUTO)[0] if text == "auto" else 1


def parse(device: Device) -> int:
    """A GPU without an ordinal is the one that PyTorch was told to use, else LOCAL_RANK's."""
    if hasattr(device, "__index__"):
        return _errors.integer("device", device, 0, _LAST_ORDINAL) + 1
    text = str(device).lower()
    if text == "cpu":
        return CPU
    if text in ("gpu", "cuda", "auto"):
        return _own_gpu(text)
    if match := re.fullmatch(r"(?:cuda|gpu):([0-9]{1,3})", text):
        return int(match[1]) + 1
    raise ValueError(
        f"device is {device!r}; it must be 'cpu', 'gpu', 'auto', 'cuda:N', an ordinal or a "
        "torch.device"
    )


def name(device: int) -> str:
    return "cpu" if device == CPU else f"cuda:{device - 1}"


def current_stream(device: int) -> int:
    """PyTorch's current stream on the device, else CuPy's, else the default stream, 0."""
    if device == CPU:
        return 0
    if cuda := _active_torch_cuda():
        # The public call builds a Stream object, which costs more than the rest of an eager call.
        raw = getattr(sys.modules["torch"]._C, "_cuda_getCurrentRawStream", None)
        if stream := raw(device - 1) if raw else cuda.current_stream(device - 1).cuda_stream:
            return int(stream)
    cuda = getattr(sys.modules.get("cupy"), "cuda", None)
    return int(cuda.get_current_stream(device - 1).ptr) if cuda else 0


def current_gpu() -> int:
    """PyTorch's on this thread, or CPU if it has not started CUDA."""
    cuda = _active_torch_cuda()
    return int(cuda.current_device()) + 1 if cuda else CPU


def make_current(device: int) -> None:
    """For PyTorch and CuPy, on a new thread. Such a thread is on the first GPU until it is told."""
    if device <= 1:
        return
    if cuda := _active_torch_cuda():
        cuda.set_device(device - 1)
    if cuda := getattr(sys.modules.get("cupy"), "cuda", None):
        cuda.Device(device - 1).use()


@dataclass(frozen=True)
class DeviceInfo:
    """What `device_info` reports.

    Attributes:
        device: "cpu" or "cuda:N".
        name: "CPU", or the GPU's model.
        threads: The CPU threads that the process's affinity and cgroup quota allow.
        pooled_bytes: Memory that pixfeed holds on the device, in use or idle.
        pinned_bytes: Page-locked host memory that it holds for the device.
        allocations: How often it has had to ask for more of either.
        idle_bytes: The part of pooled_bytes that waits to be reused.
        memory_limit: What `set_memory_limit` has set, or None.
    """

    device: str
    name: str
    threads: int
    pooled_bytes: int
    pinned_bytes: int
    allocations: int
    idle_bytes: int
    memory_limit: int | None

    @property
    def used_bytes(self) -> int:
        """The part of pooled_bytes that is in use."""
        return self.pooled_bytes - self.idle_bytes


def device_info(device: Device = "auto") -> DeviceInfo:
    """Starts a device and describes it. Raises DeviceError, with the cause, for an unusable GPU."""
    facts = _native.device_query(parse(device))
    return DeviceInfo(name(facts[0]), *facts[1:-1], facts[-1] or None)


def set_memory_limit(limit: int | None, device: Device = "auto") -> None:
    """Limits the bytes of the device's pool, in use or idle. None lifts the limit.

    Decoding is done in parts that fit, and a call that cannot fit raises MemoryError. Where a call
    has a `memory_limit` of its own, the smaller holds. Set it before creating a Loader.
    """
    number = 0 if limit is None else _errors.integer("limit", limit, 1, _LARGEST_LIMIT)
    _native.device_set_memory_limit(parse(device), number)


def clear_pool(device: Device = "auto") -> None:
    """Frees the device's idle memory, pinned too, and its idle video decoders."""
    number = parse(device)
    for clear in other_pools:
        clear(number)
    _native.device_clear_pool(number)
