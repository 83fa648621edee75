"""Measures each operator and its installed peers. Exits with 1 if one fails or is wrong."""

from __future__ import annotations

import argparse
import importlib
import json
import multiprocessing
import os
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import pixfeed as pf

from .. import workload
from . import cases, measure, table
from .case import Case

_HUNG_SECONDS = 60


def _all_cases() -> list[tuple[str, Case]]:
    families = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    return [
        (family, case)
        for family in families
        for case in importlib.import_module(f"{cases.__name__}.{family}").CASES
    ]


def _serve(chosen: Sequence[Case], device: str, photo: Path, results: Connection) -> None:
    bench = (measure.OnGpu if device == "gpu" else measure.OnCpu)(measure.load_photo(photo))
    for case in chosen:
        try:
            outcome = bench.measure(case)
        except Exception as error:
            results.send({"error": f"{type(error).__name__}: {error}"})
            return
        results.send(outcome)


def _outcomes(chosen: list[Case], device: str, photo: Path) -> Iterator[dict[str, Any]]:
    """A failure may spoil the CUDA context, so a new process takes the cases after it."""
    while chosen:
        reader, writer = multiprocessing.Pipe(duplex=False)
        arguments = (chosen, device, photo, writer)
        child = multiprocessing.get_context("fork").Process(target=_serve, args=arguments)
        child.start()
        writer.close()
        outcome: dict[str, Any] = {}
        while chosen and "error" not in outcome:
            try:
                outcome = reader.recv() if reader.poll(_HUNG_SECONDS) else {"error": "it hung"}
            except EOFError:
                outcome = {"error": "its process died"}
            chosen = chosen[1:]
            yield outcome
        child.kill()
        child.join()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench.operators", description=__doc__)
    parser.add_argument("--device", choices=("gpu", "cpu"), default="gpu")
    parser.add_argument(
        "--data",
        type=Path,
        default=workload.default_folder(),
        metavar="FOLDER",
        help="its first JPEG photo is resized to 1080p (default: %(default)s)",
    )
    parser.add_argument(
        "--only", nargs="+", metavar="NAME", help="families, or the starts of cases' names"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="where to write the report")
    return parser


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.device == "gpu" and os.environ.get("PIXFEED_CUDA_DRIVER"):
        parser.error("PIXFEED_CUDA_DRIVER is set, and a stand-in driver is never timed; unset it")
    if not (photos := workload.find_photos(options.data)):
        parser.error(f"there is no .jpg or .jpeg file under {options.data}; pass --data FOLDER")
    chosen = [
        case
        for family, case in _all_cases()
        if not options.only or family in options.only or case.name.startswith(tuple(options.only))
    ]
    if not chosen:
        parser.error(f"--only: no family or case is named {' or '.join(options.only)}")
    if options.device == "gpu":
        importlib.import_module("torch")  # once, for all the processes
    entries: dict[str, Any] = {}
    for case, outcome in zip(chosen, _outcomes(chosen, options.device, photos[0]), strict=True):
        entries[case.name] = {"goal": case.goal, "is_common": case.is_common, **outcome}
        print(table.line(case.name, entries[case.name]), flush=True)
        if options.json:
            report = {"pixfeed": pf.__version__, "device": options.device, "cases": entries}
            options.json.write_text(json.dumps(report, indent=1) + "\n")
    return int(any("error" in entry or "wrong" in entry for entry in entries.values()))


if __name__ == "__main__":
    sys.exit(main())
