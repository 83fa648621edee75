"""Prints the documentation's table from a GPU report and a CPU report."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

_LEAST_OF_COPY = 0.8
_MOST_OVER_OPENCV = 1.5
_PEERS = ("npp", "cvcuda")


def misses_goal(entry: dict[str, Any]) -> bool:
    if "opencv" in entry:
        return entry["is_common"] and entry["ours"] > _MOST_OVER_OPENCV * entry["opencv"]
    if entry["goal"] == "bandwidth" and "of_copy" in entry:
        return bool(entry["of_copy"] < _LEAST_OF_COPY)
    return entry["goal"] == "peers" and any(entry[p] < entry["ours"] for p in _PEERS if p in entry)


def _figure(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    return f"{microseconds:.1f}" if microseconds < 100 else f"{float(f'{microseconds:.3g}'):,.0f}"


def line(name: str, entry: dict[str, Any]) -> str:
    if "error" in entry:
        return f"{name:44} FAILED: {entry['error']}"
    parts = [f"{name:44} {_figure(entry['ours']):>9} us"]
    if "of_copy" in entry:
        parts.append(f"{entry['of_copy']:4.0%} of a copy")
    parts += [f"{peer} {_figure(entry[peer])}" for peer in (*_PEERS, "opencv") if peer in entry]
    if entry.get("npp_mean_distance", 0) > 1:
        parts.append(f"(NPP differs by {entry['npp_mean_distance']:.3g})")
    parts += [f"{key}: {entry[key]}" for key in entry if key == "wrong" or key.endswith("_error")]
    return "  ".join([*parts, *["MISSES ITS GOAL"] * misses_goal(entry)])


def _ours(entry: dict[str, Any]) -> str:
    figure = _figure(entry.get("ours"))
    return f"**{figure}**" if figure and misses_goal(entry) else figure


def markdown(gpu: dict[str, Any], cpu: dict[str, Any]) -> str:
    rows = [["operator", "GPU", "of a copy", "NPP", "CV-CUDA", "CPU", "OpenCV"], ["---"] * 7]
    for name in gpu | cpu:
        on_gpu, on_cpu = gpu.get(name, {}), cpu.get(name, {})
        share = f"{on_gpu['of_copy']:.0%}" if "of_copy" in on_gpu else ""
        peers = [_figure(on_gpu.get(peer)) for peer in _PEERS]
        rows.append(
            [name, _ours(on_gpu), share, *peers, _ours(on_cpu), _figure(on_cpu.get("opencv"))]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.operators.table", description=__doc__)
    parser.add_argument("gpu", type=Path)
    parser.add_argument("cpu", type=Path)
    options = parser.parse_args()
    print(markdown(*(json.loads(own.read_text())["cases"] for own in (options.gpu, options.cpu))))


if __name__ == "__main__":
    main()
