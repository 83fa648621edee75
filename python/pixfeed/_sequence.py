"""Any Python sequence as a dataset."""

from __future__ import annotations

import contextlib
import hashlib
import os
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

from . import _calls, _dataset, _guards, _items, _native
from ._dataset import Dataset

_TRIES_FOR_LAYOUT = 8
_FINGERPRINTED_ITEMS, _FINGERPRINTED_OF_LISTS = 8, 1024
_FINGERPRINTED_BYTES = 256
_PACKAGE = os.path.dirname(__file__)


def _reason(error: Exception) -> bytes:
    """The exception cannot travel through C, so this says where the user's code raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    last = frames[-1]
    place = "" if last.filename.startswith(_PACKAGE) else f" (at {last.filename}:{last.lineno})"
    return _calls.describe(error) + os.fsencode(place)


class _Fetcher:
    """Answers the library's calls. The user's code sees one thread at a time."""

    def __init__(self, items: Any, keys: Sequence[Any] | None) -> None:
        self.items = items
        self.guard = _guards.guard_of(items)
        with self.guard.lock:
            self.layout = self._find_layout(keys)
            self.fingerprint = self._fingerprint()

    def _find_layout(self, keys: Sequence[Any] | None) -> _items.Layout:
        """By the first good item. If the first few are all bad, the very first says why."""
        for index in range(min(len(self.items), _TRIES_FOR_LAYOUT)):
            with contextlib.suppress(Exception):
                return _items.Layout(_items.item_at(self.items, index), keys)
        return _items.Layout(_items.item_at(self.items, 0), keys)

    def _fingerprint(self) -> int:
        """Loader states hold it, so it must never change."""
        size = len(self.items)
        count = (
            _FINGERPRINTED_OF_LISTS if type(self.items) in (list, tuple) else _FINGERPRINTED_ITEMS
        )
        digest = hashlib.blake2b(digest_size=8)
        for index in range(0, size, -(-size // count)):
            sample = self._take(index)
            (kind, _, image), *targets = [(0, (), b"")] if isinstance(sample, bytes) else sample[0]
            image = os.path.basename(image) if kind == _dataset.PATH else image
            digest.update(b"%d %b" % (len(image), image[-_FINGERPRINTED_BYTES:]))
            digest.update(b"".join(data for own, _, data in targets if own == _dataset.INT64))
        return int.from_bytes(digest.digest(), "little")

    def _take(self, index: int, fetched: Any = None) -> _items.Packed | bytes:
        try:
            return self.layout.pack(
                _items.item_at(self.items, index) if fetched is None else fetched
            )
        except Exception as error:
            return _reason(error)

    def _fetch_together(self, indices: Sequence[int]) -> list[Any]:
        """After a failure they are taken one by one, so that it costs only its own sample."""
        with contextlib.suppress(Exception):
            if len(fetched := list(self.items.__getitems__(list(indices)))) == len(indices):
                return fetched
        return [None] * len(indices)

    def __call__(self, indices: Sequence[int]) -> list[_items.Packed | bytes]:
        with self.guard.lock:
            pairs = (
                zip(indices, self._fetch_together(indices), strict=True)
                if _calls.is_wanted()
                else ()
            )
            return [self._take(*pair) for pair in pairs if _calls.is_wanted()]


class SequenceDataset(Dataset):
    """Any sequence of encoded images. A Loader wraps a plain sequence in this by itself.

    An item is bytes or a path; or a tuple of that and its targets; or a dict, such as a row of a
    Hugging Face dataset with decoding off. An item with no target has the label -1. Items are taken
    on other threads, one at a time, and one that raises is a bad file. Targets must pickle.

    Args:
        items: Anything with a length and indexing.
        fields: The keys of the image and of the targets in each item. By default a dict gives its
            image and its label, or its only other entry.
    """

    _has_own_targets = True

    def __init__(self, items: Any, fields: Sequence[Any] | None = None) -> None:
        is_sequence = hasattr(items, "__len__") and hasattr(items, "__getitem__")
        if not is_sequence or isinstance(items, str | bytes | bytearray | Mapping):
            raise TypeError(
                f"dataset is a {type(items).__name__}; it must be one of pixfeed's, such as "
                "pf.ImageFolder(root), or a sequence of paths or bytes"
            )
        if len(items) == 0:
            raise ValueError("the dataset has no samples")
        self.items = items
        self._keys = None if fields is None else (fields,) if type(fields) is str else tuple(fields)
        self._fetcher = fetcher = _Fetcher(items, self._keys)
        self._is_annotated = fetcher.layout.is_annotated
        handle = _native.dataset_of_handler(
            _calls.register(fetcher),
            len(items),
            fetcher.layout.fields(),
            fetcher.fingerprint,
            self._is_annotated,
        )
        super().__init__(handle)

    def _targets(self, index: int, values: Sequence[_native.FieldValue]) -> tuple[Any, ...]:
        return tuple(map(_items.unpack, values))

    def _settle(self) -> None:
        self._fetcher.guard.settle()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.items, self._keys)


def as_dataset(dataset: Any) -> Dataset:
    if isinstance(dataset, _dataset.Clips):
        raise TypeError(
            "a ClipDataset goes straight to a Loader; for a blend, give it a Blend of the videos"
        )
    _calls.start()
    return dataset if isinstance(dataset, Dataset) else SequenceDataset(dataset)
