"""Measures pixfeed and each installed peer in one run. Exits with 1 if a measurement fails."""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import machine, runner, table, targets, timing, workload
from .catalog import MEASUREMENTS, Measurement


def _parser() -> argparse.ArgumentParser:
    groups: dict[str, list[str]] = {}
    for measurement in MEASUREMENTS:
        groups.setdefault(measurement.group, []).append(measurement.name)
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="groups and their measurements:\n"
        + "\n".join(f"  {group}: {' '.join(names)}" for group, names in groups.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=workload.default_folder(),
        metavar="FOLDER",
        help="JPEG photos, at any depth (default: %(default)s)",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="groups or measurements, parted by spaces or commas (default: all)",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=0.4,
        help=f"the least length of each of a rate's {timing.RUNS} runs (default: %(default)s)",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="where to write the report")
    return parser


def _select(parser: argparse.ArgumentParser, only: list[str] | None) -> list[Measurement]:
    if only is None:
        return list(MEASUREMENTS)
    names = set(",".join(only).split(","))
    if unknown := names - {name for m in MEASUREMENTS for name in (m.group, m.name)}:
        parser.error(f"--only: {min(unknown)!r} is no group or measurement; --help lists them")
    return [m for m in MEASUREMENTS if names & {m.group, m.name}]


def _show(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)


def _run(
    measurements: list[Measurement], photos: list[Path], scratch: Path, options: argparse.Namespace
) -> dict[str, Any]:
    hardware = machine.hardware()
    work = workload.prepare(photos, scratch, options.seconds, hardware["cores"])
    entries: dict[str, Any] = {}
    report: dict[str, Any] = {
        "hardware": hardware,
        "versions": machine.versions(),
        "workload": {
            "photos": len(photos),
            "mean_file_bytes": work.mean_file_bytes,
            "seconds": work.seconds,
            "runs": timing.RUNS,
        },
        "measurements": entries,
    }
    _show(table.heading(report))
    for measurement, outcome in runner.run(measurements, work, hardware["gpu_problem"]):
        described = {key: getattr(measurement, key) for key in ("group", "label", "unit")}
        entries[measurement.name] = described | outcome
        report["targets"] = targets.judge(entries, work.cores)
        _show(table.measurement(measurement.name, entries[measurement.name]))
        if options.json:  # each time, so that an interrupted run leaves what it had
            options.json.write_text(json.dumps(report, indent=2) + "\n")
    _show(table.targets(report["targets"]))
    return report


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    measurements = _select(parser, options.only)
    if os.environ.get("PIXFEED_CUDA_DRIVER"):
        parser.error("PIXFEED_CUDA_DRIVER is set, and a stand-in driver is never timed; unset it")
    if not 0 < options.seconds < math.inf:
        parser.error(f"--seconds is {options.seconds}; it must be a positive number")
    if options.json and (options.json.is_dir() or not os.access(options.json.parent, os.W_OK)):
        parser.error(f"--json: {options.json} is not a file in a folder that can be written to")
    if not (photos := workload.find_photos(options.data)):
        parser.error(f"there is no .jpg or .jpeg file under {options.data}; pass --data FOLDER")
    with tempfile.TemporaryDirectory(prefix="pixfeed-bench-") as scratch:
        report = _run(measurements, photos, Path(scratch), options)
    return int(any(entry["status"] == "failed" for entry in report["measurements"].values()))


if __name__ == "__main__":
    sys.exit(main())
