"""`pixfeed convert`: resizes and re-encodes a folder, or packs a dataset into tar shards."""

from __future__ import annotations

import argparse

from .. import _device
from . import _datasets, _flags
from ._destination import claim
from ._images import WRITTEN_EXTENSIONS, Workers, built_formats
from ._output import Output, UsageError, counted
from ._packing import Packer
from ._recoding import DEFAULT_QUALITY, Recoder
from ._tree import mirror

_LONGEST_SIDE = 1 << 20
_MOST_PER_SHARD = 1 << 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _datasets.add_arguments(parser)
    parser.add_argument(
        "--output",
        required=True,
        metavar="FOLDER",
        help="a new or empty folder, or that of an earlier run to finish",
    )
    for flag, side in (("--short-side", "shorter"), ("--long-side", "longer")):
        parser.add_argument(
            flag,
            type=_flags.number(1, _LONGEST_SIDE),
            metavar="PIXELS",
            help=f"shrink each image until its {side} side has at most this",
        )
    parser.add_argument(
        "--format",
        choices=WRITTEN_EXTENSIONS,
        help="re-encode every image so (default: JPEG and WebP stay, and the rest become PNG)",
    )
    parser.add_argument(
        "--quality",
        type=_flags.number(0, 100),
        metavar="N",
        help=f"re-encode every JPEG and WebP, from 0 to 100 (default: {DEFAULT_QUALITY}, for those "
        "that must be)",
    )
    parser.add_argument(
        "--samples-per-shard",
        type=_flags.number(1, _MOST_PER_SHARD),
        metavar="N",
        help="write tar shards of this many samples, in place of a tree of files",
    )
    parser.add_argument(
        "--shuffle-seed",
        type=_flags.number(0, _flags.LAST_SEED),
        metavar="N",
        help="shuffle the samples among the shards, for readers that stream them",
    )
    _flags.add_device(parser, "auto")
    _flags.add_threads(parser)


def _check_flags(arguments: argparse.Namespace) -> None:
    if arguments.format and arguments.format not in built_formats():
        raise UsageError(f"--format: this pixfeed was built without {arguments.format}")
    if arguments.format == "png" and arguments.quality is not None:
        raise UsageError("--quality is not for PNG, which is lossless")
    if arguments.shuffle_seed is not None and not arguments.samples_per_shard:
        raise UsageError("--shuffle-seed needs --samples-per-shard")


def run(arguments: argparse.Namespace, output: Output) -> None:
    _check_flags(arguments)
    samples = _datasets.open_samples(arguments)
    per_shard, seed = arguments.samples_per_shard, arguments.shuffle_seed
    if not per_shard and samples.kind not in ("folder", "images"):
        raise UsageError(
            f"a tree of files cannot hold the targets of this kind of dataset ({samples.kind}); "
            "give --samples-per-shard"
        )
    recoder = Recoder(
        arguments.short_side, arguments.long_side, arguments.format, arguments.quality
    )
    settings = {
        **vars(recoder),
        "samples_per_shard": per_shard,
        "shuffle_seed": seed,
        "fields": arguments.fields and list(arguments.fields),
    }
    workers = Workers(arguments.threads, _device.device_info(arguments.device).device)
    with claim(arguments.output, samples, settings) as folder:
        if per_shard:
            packer = Packer(samples, folder, recoder, workers, output)
            written, shards = packer.pack(per_shard, seed)
        else:
            written, shards = mirror(samples, folder, recoder, workers, output), None
    kept = len(samples) - written - output.bad_count
    output.finish(
        {
            "output": folder,
            "shards": shards,
            "written": written,
            "kept": kept,
            "bad": output.bad_count,
        },
        f"wrote {counted(written, 'sample')} to {shards or folder}; {kept:,} kept from an earlier "
        f"run, {output.bad_count:,} bad",
        *([f"fields read: {', '.join(samples.dataset.fields)}"] if samples.is_sharded else []),
    )
