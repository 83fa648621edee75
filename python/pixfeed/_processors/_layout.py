"""Patches, tiles and padding, as strided views that one copy joins into a tensor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .. import _device, _native, _views
from .._tensor import Tensor


def view(
    tensor: Tensor, shape: Sequence[int], strides: Sequence[int], offset: int = 0, layout: str = ""
) -> Tensor:
    """Strides and the offset are in elements. The C library refuses what reaches outside."""
    address, dtype, _, _, _, read_only = tensor._view()
    address += offset * _views.item_size(dtype)
    described = (address, dtype, layout, tuple(shape), tuple(strides), bool(read_only))
    return Tensor(_native.batch_with_view(tensor._handle, described), "N" in layout)


def concatenate(parts: Sequence[Tensor], shape: Sequence[int], layout: str = "") -> Tensor:
    """The parts' elements in turn, in a new tensor. All parts have as many dimensions."""
    joined = _native.batch_join(*(part._handle for part in parts))
    stream = _device.current_stream(parts[0]._device_number)
    flat = Tensor(_native.batch_concatenate(joined, stream), False)
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return view(flat, shape, strides, layout=layout)


def zeros(count: int, dtype: str, device: str) -> Tensor:
    """A row of them, for views to repeat."""
    import numpy as np

    number = _views.DTYPES.index(dtype)
    row = np.zeros(count, f"u{_views.item_size(number)}")
    return Tensor(_views.wrap_array(row, number, ""), False).to(device)


def tiles(picture: Tensor, size: tuple[int, int]) -> Tensor:
    """A CHW picture as (rows, columns, C, height, width)."""
    (channels, height, width), (per_channel, per_row, per_pixel) = picture.shape, picture.strides
    return view(
        picture,
        (height // size[0], width // size[1], channels, *size),
        (size[0] * per_row, size[1] * per_pixel, per_channel, per_row, per_pixel),
    )


def integers(values: Any, dtype: str = "int64") -> Any:
    """A NumPy array, which reaches a framework far sooner than a Tensor would."""
    import numpy as np

    return np.array(values, dtype)
