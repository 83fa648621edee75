"""Polygons written as lists of outlines of any lengths, as OpenCV has them."""

from __future__ import annotations

from typing import Any


def _as_outline(value: Any) -> Any:
    """V x 2, or None if it is no outline on the host."""
    import numpy as np

    try:
        array = np.asarray(value) if isinstance(value, list | tuple) else value
    except (TypeError, ValueError):  # it is ragged, or holds nodes
        return None
    if str(getattr(array, "device", "")) == "cpu" and hasattr(array, "detach"):  # PyTorch's
        array = np.array(array.tolist())
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        return None
    return array.reshape(-1, 2) if array.shape[1:] in ((2,), (1, 2)) else None


def padded(value: Any) -> Any:
    """A list of outlines becomes N x V x 2, and a list of such lists a list of those."""
    if not isinstance(value, list | tuple) or not value:
        return value
    import numpy as np

    # An empty list is an outline beside outlines, and otherwise a sample that has none.
    filled = [i for i, item in enumerate(value) if not isinstance(item, list | tuple) or item]
    outlines = [_as_outline(value[place]) for place in filled]
    if not outlines or any(outline is None for outline in outlines):
        is_nested = all(isinstance(item, list | tuple) for item in value)
        return [padded(item) for item in value] if is_nested else value
    polygons = np.full((len(value), max(map(len, outlines)), 2), np.nan)
    for place, outline in zip(filled, outlines, strict=True):
        polygons[place, : len(outline)] = outline
    return polygons
