"""`pixfeed check`: decodes every image, and lists the bad and the odd ones."""

from __future__ import annotations

import argparse
import bisect
import contextlib
import itertools
import os
from collections import Counter
from typing import NamedTuple

from .. import _device, _progress
from .._decode import decode
from .._errors import DecodeError
from . import _datasets, _flags
from ._images import Header, Workers, format_by_name
from ._output import Output, counted, listed

_ODD_KINDS = (
    *("extension", "cmyk", "rotated", "grey", "alpha", "deep"),
    *("huge", "tiny", "cpu_route", "stray"),
)
_HUGE_PIXELS = 25_000_000
_TINY_SIDE = 16
_OPAQUE = 255
_FALLBACKS = {
    "unsupported": "its scans are unfinished, or otherwise unusual",
    "damaged": "its compressed data breaks the format, so its picture may be wrong",
    "overflow": "its coefficients are very large",
    "periodic": "much of its data is flat or periodic",
    "memory": "it does not fit in the GPU's memory",
}


class _Decoded(NamedTuple):
    header: Header
    file_bytes: int
    is_transparent: bool
    fallback: str | None


def _kinds(text: str) -> list[str]:
    kinds = text.split(",")
    if unknown := [kind for kind in kinds if kind not in _ODD_KINDS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(_ODD_KINDS)}")
    return kinds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _datasets.add_arguments(parser)
    parser.add_argument(
        "--ignore",
        type=_kinds,
        action="extend",
        default=[],
        metavar="KIND,...",
        help=f"what is not odd in this dataset: {', '.join(_ODD_KINDS)}",
    )
    _flags.add_device(parser, "cpu")
    _flags.add_threads(parser)


def _decode_whole(image: str | bytes, header: Header, device: str) -> _Decoded:
    is_transparent, fallback = False, None
    if header.format == "jpeg":
        batch = decode([image], device if header.is_gpu_decodable else "cpu")
        fallback = next((why for why, count in batch.stats()["fallbacks"].items() if count), None)
    else:  # a header does not show a colour key, or a palette's alpha
        is_transparent = bool(decode(image, mode="RGBA").numpy()[..., 3].min() < _OPAQUE)
    size = len(image) if isinstance(image, bytes) else os.path.getsize(image)
    return _Decoded(header, size, is_transparent, fallback)


def _why_on_cpu(decoded: _Decoded) -> str | None:
    if decoded.header.format != "jpeg":
        return "it is not a JPEG"
    if not decoded.header.is_gpu_decodable:
        return "it is an unusual kind of JPEG, or has odd markers"
    return decoded.fallback and _FALLBACKS.get(decoded.fallback, decoded.fallback)


def _oddities(name: str, decoded: _Decoded) -> dict[str, str]:
    """The reasons, by kind."""
    header = decoded.header
    size = f"it is {header.width}x{header.height}"
    named, why_on_cpu = format_by_name(name), _why_on_cpu(decoded)
    has_alpha_channel = header.channels in (2, 4) and not header.is_cmyk
    tests = (
        ("extension", named not in (None, header.format), f"it is {header.format}, not {named}"),
        ("cmyk", header.is_cmyk, "it is CMYK"),
        ("rotated", header.orientation != 1, f"its EXIF orientation is {header.orientation}"),
        ("grey", header.is_grey, "it is grey"),
        ("alpha", has_alpha_channel, "it has an alpha channel"),
        ("alpha", decoded.is_transparent, "it has transparent pixels"),
        ("deep", header.bit_depth > 8, f"it has {header.bit_depth} bits a sample"),
        ("huge", header.pixels > _HUGE_PIXELS, size),
        ("tiny", min(header.width, header.height) < _TINY_SIDE, size),
        ("cpu_route", why_on_cpu, f"a GPU would leave it to the CPU: {why_on_cpu}"),
    )
    return {kind: reason for kind, applies, reason in tests if applies}


def _spread(counts: Counter[int]) -> dict[str, int] | None:
    if not counts:
        return None
    values = sorted(counts)
    ranks = list(itertools.accumulate(counts[value] for value in values))
    median = values[bisect.bisect_left(ranks, ranks[-1] / 2)]
    return {"min": values[0], "median": median, "max": values[-1]}


class _Totals:
    """It counts values, and so does not grow with the dataset."""

    def __init__(self) -> None:
        self.odd = self.file_bytes = 0
        self.kinds: Counter[str] = Counter()
        self.formats: Counter[str] = Counter()
        self.heights: Counter[int] = Counter()
        self.widths: Counter[int] = Counter()

    def add(self, decoded: _Decoded, odd_kinds: list[str]) -> None:
        height, width = decoded.header.upright_size
        self.odd += bool(odd_kinds)
        self.file_bytes += decoded.file_bytes
        self.kinds.update(odd_kinds)
        self.formats[decoded.header.format] += 1
        self.heights[height] += 1
        self.widths[width] += 1

    def report(self, samples: _datasets.Samples, output: Output) -> None:
        kinds, formats = dict(self.kinds.most_common()), dict(self.formats.most_common())
        sides = {"width": _spread(self.widths), "height": _spread(self.heights)}
        output.finish(
            {
                "dataset": samples.kind,
                "samples": len(samples),
                "bad": output.bad_count,
                "odd": self.odd,
                "kinds": kinds,
                "formats": formats,
                "bytes": self.file_bytes,
                **sides,
            },
            f"{counted(len(samples), 'sample')} ({samples.kind}): {output.bad_count:,} bad, "
            f"{self.odd:,} odd; the readable ones have {counted(self.file_bytes, 'byte')}",
            *(
                f"{title:<8} {listed(counts)}"
                for title, counts in {"kinds": kinds, "formats": formats, **sides}.items()
                if counts
            ),
        )


def run(arguments: argparse.Namespace, output: Output) -> None:
    device = _device.device_info(arguments.device).device
    samples = _datasets.open_samples(arguments)
    workers, totals = Workers(arguments.threads), _Totals()

    def inspect(index: int) -> _Decoded:
        image, header, _ = samples.read(index)
        with workers.room_for(header):
            return _decode_whole(image, header, device)

    with (
        _progress.showing(None, "Checking", " images") as progress,
        contextlib.closing(workers.map(inspect, range(len(samples)))) as results,
    ):
        for index, result in results:
            name = samples.name(index)
            progress(index + 1, len(samples))
            if isinstance(result, DecodeError):
                totals.kinds[result.kind] += 1
                output.note_bad(name, result)
                continue
            reasons = _oddities(name, result)
            if samples.is_stray(index):
                reasons["stray"] = "it lies beside the class folders, so ImageFolder leaves it out"
            kinds = [kind for kind in reasons if kind not in arguments.ignore]
            for kind in kinds:
                output.note("odd", name, kind, reasons[kind])
            totals.add(result, kinds)
    totals.report(samples, output)
