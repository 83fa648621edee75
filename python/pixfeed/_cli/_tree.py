"""Converting files into a tree like their own."""

from __future__ import annotations

import contextlib
import errno
import os
from collections import Counter
from collections.abc import Callable

from .. import _progress
from .._errors import DecodeError
from . import _destination, _writing
from ._datasets import Samples
from ._images import WRITTEN_EXTENSIONS, Workers, format_by_name
from ._orders import Order, carry_out
from ._output import Output, UsageError
from ._recoding import Recoded, Recoder, Wanted


def _new_names(names: list[str], recoder: Recoder, fold: Callable[[str], str]) -> list[str]:
    """They follow from the names alone, so that a rerun need not read what is done."""

    def renamed(name: str, keeps_extension: bool) -> str:
        named = format_by_name(name)
        if (format := recoder.format_for(named)) == named:
            return name
        stem = name if keeps_extension or not named else os.path.splitext(name)[0]
        return f"{stem}.{WRITTEN_EXTENSIONS[format]}"

    claims = Counter(fold(renamed(name, False)) for name in names)
    new_names = [renamed(name, claims[fold(renamed(name, False))] > 1) for name in names]
    owners: dict[str, str] = {}
    for name, new in zip(names, new_names, strict=True):
        if (owner := owners.setdefault(fold(new), name)) != name:
            raise UsageError(f"{owner} and {name} would both become {new}; rename one")
    return new_names


def _make_folders(folder: str, names: set[str]) -> None:
    for name in sorted(names):
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.realpath(path) != path or not _destination.is_within(path, folder):
            raise UsageError(f"--output: {path} leads elsewhere, and links are not followed")
        os.makedirs(path, exist_ok=True)


def mirror(
    samples: Samples, folder: str, recoder: Recoder, workers: Workers, output: Output
) -> int:
    """Returns how many files it wrote."""
    root = os.path.join(_destination.source_folder(samples), "")
    ignores_case = os.path.exists(os.path.join(folder, _destination.RECORD.upper()))
    names = _new_names(
        [samples.name(index).removeprefix(root) for index in range(len(samples))],
        recoder,
        str.casefold if ignores_case else str,
    )
    # Without a class that has no images, the labels of those behind it would shift.
    classes = getattr(samples.dataset, "classes", ())
    classes = {name for name in classes if os.path.isdir(root + name)}
    _make_folders(folder, classes | set(map(os.path.dirname, names)))

    def order_of(index: int) -> Order[bool] | None:
        path = os.path.join(folder, names[index])
        if _destination.is_current(path, _destination.last_change([samples.name(index)])):
            return None
        try:
            _writing.remove(path)  # if the source has turned bad, its old picture must not stay
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.EISDIR):  # these concern one file
                raise
            raise DecodeError(f"{path} cannot be written: {error.strerror}", "io", "") from None
        image, header, _ = samples.read(index)

        def write(recoded: Recoded) -> bool:
            with _writing.replacing(path, is_synced=False) as file:
                file.write(recoded.data)
            return True

        return Wanted(image, header, recoder.format_for(format_by_name(path))), write

    written = 0
    with (
        _progress.showing(None, "Converting", " images") as progress,
        contextlib.closing(carry_out(order_of, range(len(samples)), recoder, workers)) as results,
    ):
        for index, result in results:
            if isinstance(result, DecodeError):
                output.note_bad(samples.name(index), result)
            else:
                written += bool(result)
            progress(index + 1, len(samples))
    return written
