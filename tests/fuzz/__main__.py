"""Runs the fuzz targets that `make fuzz` has built. docs/fuzzing.md describes them."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

import folder_seeds
import numpy as np
import seeds
import tar_seeds
import tfrecord_seeds


class Target(NamedTuple):
    command: str
    make_seeds: object
    short_runs: int


TARGETS = {
    "jpeg_gpu": Target("fuzz_jpeg_gpu", seeds.jpeg_gpu, 500),
    "jpeg_encode": Target("fuzz_jpeg_encode", seeds.pixel_patterns, 300),
    "jpeg": Target("fuzz_decode --format=jpeg", seeds.jpeg_cpu, 5000),
    "png": Target("fuzz_decode --format=png", seeds.png, 10_000),
    "gif": Target("fuzz_decode --format=gif", seeds.gif, 10_000),
    "webp": Target("fuzz_decode --format=webp", seeds.webp, 10_000),
    "tiff": Target("fuzz_decode --format=tiff", seeds.tiff, 10_000),
    "jpeg2000": Target("fuzz_decode --format=jpeg2000", seeds.jpeg2000, 3000),
    "avif": Target("fuzz_decode --format=avif", seeds.avif, 3000),
    "bmp": Target("fuzz_decode --format=bmp", seeds.bmp, 10_000),
    "pnm": Target("fuzz_decode --format=pnm", seeds.pnm, 10_000),
    "metadata": Target("fuzz_metadata", seeds.metadata, 100_000),
    "file_list": Target("fuzz_file_list", folder_seeds.lists, 5000),
    "coco": Target("fuzz_coco", folder_seeds.coco, 10_000),
    "tar": Target("fuzz_tar", tar_seeds.seeds, 10_000),
    "tfrecord": Target("fuzz_tfrecord", tfrecord_seeds.seeds, 10_000),
}
LIMITS = ("-timeout=60", "-malloc_limit_mb=256", "-rss_limit_mb=2048")
SANITIZER_OPTIONS = {
    # tests/c/CMakeLists.txt gives the reason for the first. Kernels have no use for the second.
    "ASAN_OPTIONS": "intercept_tls_get_addr=0:detect_stack_use_after_return=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def command_for(name, build, seconds):
    """Writes the target's seeds. A long run adds to what earlier long runs found."""
    target, folder = TARGETS[name], build / "runs" / name
    seed_folder = fresh(folder / "seeds")
    for index, file in enumerate(target.make_seeds(np.random.default_rng(0))):
        (seed_folder / f"{index:03}").write_bytes(file)
    program, *flags = target.command.split()
    flags += [*LIMITS, "-print_final_stats=1", f"-artifact_prefix={folder}/"]
    if seconds:
        (folder / "corpus").mkdir(exist_ok=True)
        flags += [f"-max_total_time={seconds}", "-entropic_scale_per_exec_time=1"]
        return [build / program, *flags, folder / "corpus", seed_folder]
    return [build / program, *flags, "-seed=1", f"-runs={target.short_runs}", seed_folder]


def run(name, build, seconds):
    """Prints a line of figures, and any finding. Returns whether there was none."""
    command = command_for(name, build, seconds)
    log_path, start = build / "runs" / name / "log", time.monotonic()
    with log_path.open("w") as file:
        process = subprocess.Popen(command, stderr=file, env=SANITIZER_OPTIONS | os.environ)
        _, status, usage = os.wait4(process.pid, 0)
    log = log_path.read_text(errors="replace")
    inputs = re.findall(r"number_of_executed_units: (\d+)", log) or [0]
    edges = re.findall(r"cov: (\d+)", log) or [0]
    report = (
        f"{name:11} {'FAILED' if status else 'passed'}: {int(inputs[-1]):>11,} inputs, "
        f"{edges[-1]:>5} edges, {time.monotonic() - start:4.0f} s, "
        f"{usage.ru_utime + usage.ru_stime:4.0f} s of CPU time"
    )
    if status:
        report += "\n" + re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC|INFO: |stat::).*\n", "", log)
    print(report, flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(prog="make fuzz ARGS=", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=int, help="for each target, instead of the short pass")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build", type=Path, default=Path("build/fuzz"))
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; there are {', '.join(TARGETS)}")
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(lambda n: run(n, args.build, args.seconds), args.targets or TARGETS))
    sys.exit(not all(passed))


main()
