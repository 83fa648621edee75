"""Inputs in the form that one of CV-CUDA's operators wants, made outside the timing."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np


def once(restate: Callable[..., Any]) -> Callable[..., Any]:
    """`restate` takes the module cvcuda and NumPy arrays. The result takes its tensors instead."""

    @functools.lru_cache(maxsize=1)
    def cached(cvcuda: Any, *tensors: Any) -> Any:
        torch = importlib.import_module("torch")
        arrays = (torch.as_tensor(own.cuda(), device="cuda").cpu().numpy() for own in tensors)
        return restate(cvcuda, *arrays)

    return cached


def upload(cvcuda: Any, array: Any, dtype: str, layout: str) -> Any:
    torch = importlib.import_module("torch")
    return cvcuda.as_tensor(torch.from_numpy(np.ascontiguousarray(array, dtype)).cuda(), layout)
