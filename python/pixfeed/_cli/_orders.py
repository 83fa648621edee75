"""Recoding many images on threads, and on a GPU in batches."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import TypeAlias, TypeVar

from .._errors import DecodeError
from ._images import Workers, attempt
from ._recoding import Recoded, Recoder, Wanted

T = TypeVar("T")

Order: TypeAlias = tuple[Wanted, Callable[[Recoded], T]]
"""An image, and what to do with its new bytes."""

_GROUP_ON_GPU = 32
_BATCH_PIXELS = 1 << 23


def _batches(images: Mapping[int, Wanted]) -> Iterator[dict[int, Wanted]]:
    """Each is all grey or all in colour, and bounded in pixels."""
    for is_grey in (False, True):
        batch: dict[int, Wanted] = {}
        pixels = 0
        for index, image in images.items():
            if image.header.is_grey == is_grey:
                batch[index] = image
                pixels += image.header.pixels
            if pixels >= _BATCH_PIXELS:
                yield batch
                batch, pixels = {}, 0
        if batch:
            yield batch


def _recode_together(
    recoder: Recoder, workers: Workers, images: Mapping[int, Wanted]
) -> dict[int, Recoded]:
    """What this leaves out is tried alone, which finds the error that is its own."""
    done: dict[int, Recoded] = {}
    for batch in _batches({i: own for i, own in images.items() if recoder.makes_jpeg(own)}):
        room = workers.room_for(*(image.header for image in batch.values()))
        with room, contextlib.suppress(MemoryError, ValueError):
            done |= recoder.recode_to_jpegs(batch, workers.device)
    return done


def carry_out(
    order_of: Callable[[int], Order[T] | None],
    indices: Iterable[int],
    recoder: Recoder,
    workers: Workers,
) -> Generator[tuple[int, T | DecodeError | None], None, None]:
    """Each index in turn, with its order's result, why its file is bad, or None for no order."""
    is_batched = workers.device != "cpu"

    def finish(order: Order[T], recoded: Recoded | None) -> T:
        image, use = order
        if recoded is None:
            with workers.room_for(image.header):
                recoded = recoder.recode(image, workers.device)
        return use(recoded)

    def run(group: list[int]) -> list[tuple[int, T | DecodeError | None]]:
        orders = {index: attempt(order_of, index) for index in group}
        images = {i: order[0] for i, order in orders.items() if isinstance(order, tuple)}
        done = _recode_together(recoder, workers, images) if is_batched else {}
        return [
            (i, attempt(finish, order, done.get(i)) if isinstance(order, tuple) else order)
            for i, order in orders.items()
        ]

    remaining, size = iter(indices), _GROUP_ON_GPU if is_batched else 1
    groups = iter(lambda: list(itertools.islice(remaining, size)), [])
    with contextlib.closing(workers.run(run, groups)) as results:
        yield from itertools.chain.from_iterable(results)
