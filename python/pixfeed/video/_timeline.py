"""From times to frames."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._index import Index

_HALF_A_MILLISECOND = 0.5e-3
_ROUNDING = 1e-9


def frames_at(index: Index, seconds: NDArray[Any]) -> NDArray[Any]:
    """The frames on show at those times. Before the start or past the end, the nearest.

    Containers round times, Matroska to milliseconds, and 2/30 s must still find frame 2.
    """
    allowance = min(index.tick / 2, _HALF_A_MILLISECOND) + _ROUNDING
    found = index.times[:-1].searchsorted(seconds + allowance, side="right") - 1
    return np.asarray(np.maximum(found, 0))
