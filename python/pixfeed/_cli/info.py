"""`pixfeed info`: what this installation can do."""

from __future__ import annotations

import argparse

from .. import _device, _native
from .._errors import DeviceError
from ._images import WRITTEN_EXTENSIONS, built_formats
from ._output import Output, counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def _describe_gpu(ordinal: int) -> dict[str, str | None]:
    name = problem = None
    try:
        name = _device.device_info(ordinal).name
    except DeviceError as error:
        problem = str(error).removeprefix("device: ")  # which names an argument in Python
    return {"device": f"cuda:{ordinal}", "name": name, "problem": problem}


def run(arguments: argparse.Namespace, output: Output) -> None:
    threads, simd = _device.device_info("cpu").threads, _native.cpu_simd()
    # With no GPU in sight, asking for the first gives the cause.
    gpus = list(map(_describe_gpu, range(_native.gpu_count() or 1)))
    decodes = built_formats()
    encodes = [format for format in decodes if format in WRITTEN_EXTENSIONS]
    output.finish(
        {
            "version": _native.version,
            "cpu": {"threads": threads, "simd": simd},
            "gpus": gpus,
            "decodes": decodes,
            "encodes": encodes,
        },
        f"pixfeed  {_native.version}",
        f"cpu      {counted(threads, 'thread')}, SIMD: {simd}",
        *(f"{gpu['device']:<8} {gpu['name'] or gpu['problem']}" for gpu in gpus),
        f"decodes  {', '.join(decodes)}",
        f"encodes  {', '.join(encodes)}",
        has_findings=False,
    )
