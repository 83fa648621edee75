"""What every dataset shares."""

from __future__ import annotations

import io
import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import _calls, _errors, _native

BYTES, PATH, TEXT, JSON, NPY, INT64, FLOAT32, UINT8, STRINGS = range(9)
"""By pxf_field_type."""

_DTYPES = {INT64: "int64", FLOAT32: "float32", UINT8: "uint8"}


def decode_value(value: _native.FieldValue) -> Any:
    kind, shape, data = value
    if kind == BYTES:
        return data
    if kind == PATH:
        return os.fsdecode(data)
    if kind == TEXT:
        return data.decode("utf-8-sig")
    if kind == JSON:
        return json.loads(data)
    if kind == INT64 and not shape:
        return memoryview(data).cast("q")[0]
    if kind == STRINGS:
        start = 8 * shape[0]
        ends = itertools.accumulate(memoryview(data)[:start].cast("Q"), initial=start)
        return [data[begin:end] for begin, end in itertools.pairwise(ends)]
    import numpy as np

    if kind == NPY:
        return np.load(io.BytesIO(data), allow_pickle=False)
    array = np.frombuffer(data, _DTYPES[kind]).reshape(shape)
    return array.copy() if shape else array[()]


class Clips:
    """Clips of a dataset's videos, which a loader leaves to Python to decode."""

    _videos: Dataset

    def _handler(self, device: int, **decoding: Any) -> Callable[..., Any]:
        """What answers a loader's calls, which python/binding/video.c describes."""
        raise NotImplementedError

    def _explain(self, plan: str) -> str:
        """From the plan that a loader of images would have."""
        raise NotImplementedError


class Dataset:
    """Numbered samples. An item is a tuple: the image's path or bytes, and then its targets.

    Attributes:
        fields: The names of what a sample holds.
    """

    _is_annotated = False
    """Whether its targets hold boxes, masks or keypoints, which must follow the image."""

    _has_own_targets = False
    """Whether the user made them, so that we do not know which of them go with the boxes."""

    def __init__(self, handle: _native.DatasetHandle) -> None:
        self._handle = handle
        self._length, self._fields = _native.dataset_describe(handle)
        self.fields = tuple(name for name, _, _ in self._fields)

    def _targets(self, index: int, values: Sequence[_native.FieldValue]) -> tuple[Any, ...]:
        """All of an item but its image, from all the fields but the first."""
        return tuple(
            self._decode(index, name, value)
            for name, value in zip(self.fields[1:], values, strict=True)
        )

    def _decode(self, index: int, name: str, value: _native.FieldValue) -> Any:
        try:
            return decode_value(value)
        except Exception as error:  # NumPy's parser raises many kinds
            source = self.sample_name(index)
            message = f"{source}: the field {name!r} cannot be read: {error}"
            raise _errors.DecodeError(message, "corrupt", source) from None

    def _settle(self) -> None:
        """Waits until the user's code is no longer reading for a loader that has been closed."""

    def sample_name(self, index: int) -> str:
        """The sample's path, or where it lies in its shard."""
        return _native.dataset_sample_name(self._handle, _errors.position(index, self._length))

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        index = _errors.position(index, self._length)
        _calls.start()
        image, *others = _native.dataset_read(self._handle, index)
        return decode_value(image), *self._targets(index, others)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return map(self.__getitem__, range(self._length))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} samples, with {', '.join(self.fields)})"
