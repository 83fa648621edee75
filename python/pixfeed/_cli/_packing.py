"""Packing a dataset into tar shards.

A shard stands for a fixed run of samples, bad ones included, so each can be redone by itself.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import tarfile
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

from .. import _progress
from .._errors import DecodeError
from . import _destination, _members, _writing
from ._datasets import Samples
from ._images import WRITTEN_EXTENSIONS, Workers
from ._orders import Order, carry_out
from ._output import Output, UsageError, to_json
from ._recoding import Recoded, Recoder, Wanted

_SOURCE = "source.json"


def _order(count: int, seed: int | None) -> Sequence[int]:
    import numpy as np

    # Unlike a Generator's, this sequence is the same in every NumPy.
    return range(count) if seed is None else np.random.RandomState(seed).permutation(count).tolist()


def _left_out_path(shard: str) -> str:
    """It lists the shard's bad samples, if there are any, for a rerun to try again."""
    folder, name = os.path.split(shard)
    return os.path.join(folder, f".{name}.left-out")


class Packer:
    def __init__(
        self, samples: Samples, folder: str, recoder: Recoder, workers: Workers, output: Output
    ) -> None:
        self._samples, self._folder, self._recoder = samples, folder, recoder
        self._workers, self._output = workers, output
        self._root = os.path.join(_destination.source_folder(samples), "")
        self._changed_at = _destination.last_change(samples.containers)

    def _order_of(self, index: int) -> Order[dict[str, bytes]]:
        if self._samples.is_stray(index):
            raise DecodeError("it lies beside the class folders, so it has no label", "stray", "")
        image, header, targets = self._samples.read(index)
        wanted = Wanted(image, header, self._recoder.format_for(header.format))
        return wanted, lambda recoded: self._make_members(index, wanted, targets, recoded)

    def _members_of(self, indices: Iterable[int]) -> Generator[tuple[int, Any], None, None]:
        return carry_out(self._order_of, indices, self._recoder, self._workers)

    def _make_members(
        self, index: int, wanted: Wanted, targets: Any, recoded: Recoded
    ) -> dict[str, bytes]:
        height, width = wanted.header.upright_size
        scales = recoded.size[0] / height, recoded.size[1] / width
        members = {WRITTEN_EXTENSIONS[wanted.format]: recoded.data}
        for name, content in _members.of_targets(self._samples, targets, scales):
            if name in members:
                raise UsageError(f"two of --fields would be written as .{name}; leave one out")
            members[name] = content
        source = self._samples.name(index).removeprefix(self._root)
        members.setdefault(_SOURCE, to_json(source).encode())
        return members

    def _keep(self, path: str, indices: Sequence[int]) -> bool:
        """Whether an earlier run's shard is still right. If so, its bad files are noted again."""
        files = () if self._samples.is_sharded else map(self._samples.name, indices)
        changed_at = max(self._changed_at, _destination.last_change(files))
        if not _destination.is_current(path, changed_at):
            return False
        try:
            with open(_left_out_path(path), "rb") as file:
                listed = set(json.load(file))
        except FileNotFoundError:
            return True
        except (ValueError, TypeError):
            return False
        errors = {}
        left_out = (index for index in indices if index in listed)
        with contextlib.closing(self._members_of(left_out)) as results:
            for index, result in results:
                if not isinstance(result, DecodeError):
                    return False
                errors[index] = result
        for index, error in errors.items():
            self._output.note_bad(self._samples.name(index), error)
        return True

    def _write(self, path: str, indices: Sequence[int], advance: Callable[[int], None]) -> int:
        # No shard may stand beside a list that is not its own.
        _writing.remove(path)
        _writing.remove(_left_out_path(path))
        left_out = []
        with (
            _writing.replacing(path) as file,
            tarfile.open(fileobj=file, mode="w") as tar,
            contextlib.closing(self._members_of(indices)) as results,
        ):
            for index, result in results:
                advance(1)
                if isinstance(result, DecodeError):
                    self._output.note_bad(self._samples.name(index), result)
                    left_out.append(index)
                    continue
                for extension, data in result.items():
                    member = tarfile.TarInfo(f"{index:09}.{extension}")
                    member.size = len(data)
                    tar.addfile(member, io.BytesIO(data))
            if left_out:
                with _writing.replacing(_left_out_path(path)) as listing:
                    listing.write(json.dumps(left_out).encode())
        return len(indices) - len(left_out)

    def pack(self, per_shard: int, seed: int | None) -> tuple[int, str]:
        """Returns how many samples it wrote, and the shards' pattern."""
        if classes := getattr(self._samples.dataset, "classes", None):
            with _writing.replacing(os.path.join(self._folder, "classes.json")) as file:
                file.write(to_json(classes).encode())
        order = _order(len(self._samples), seed)
        starts = range(0, len(order), per_shard)
        written = done = 0
        with _progress.showing(None, "Packing", " images") as progress:

            def advance(count: int) -> None:
                nonlocal done
                done += count
                progress(done, len(order))

            for number, start in enumerate(starts):
                path = os.path.join(self._folder, f"shard-{number:06}.tar")
                indices = order[start : start + per_shard]
                if self._keep(path, indices):
                    advance(len(indices))
                else:
                    written += self._write(path, indices, advance)
        return written, os.path.join(self._folder, f"shard-{{000000..{len(starts) - 1:06}}}.tar")
