"""The project's targets, judged on the figures of one run."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from .runner import Outcome

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_SCALING_CORES = 16


class _NotMeasuredError(Exception):
    pass


def judge(outcomes: dict[str, Outcome], cores: int) -> list[dict[str, Any]]:
    """Each target with its figure, and a verdict of "met", "missed" or "not measured"."""

    def measured(name: str) -> Outcome:
        if outcomes.get(name, {}).get("status") != "measured":
            raise _NotMeasuredError(f"it needs {name}")
        return outcomes[name]

    def value(name: str) -> float:
        if name != "nvjpeg":
            return float(measured(name)["value"])
        # The slower back end stands alone only on a GPU that has no engines.
        if outcomes.get("nvjpeg_hardware", {}).get("status") == "unavailable":
            return value("nvjpeg_hybrid")
        return max(value("nvjpeg_hardware"), value("nvjpeg_hybrid"))

    def ratio(name: str, other: str) -> Callable[[], float]:
        return lambda: value(name) / value(other)

    def scaling() -> float:
        if cores != _SCALING_CORES:
            raise _NotMeasuredError(f"it needs {_SCALING_CORES} cores, not {cores}")
        return value("cpu_all_cores") / value("cpu_1_thread")

    def growth() -> float:
        return float(measured("memory")["details"]["growth"])

    def listed_bytes() -> float:
        names = ("listing_classes", "listing_flat")
        return max(float(measured(name)["details"]["peak_bytes_a_sample"]) for name in names)

    targets: list[tuple[str, Callable[[], float], str, float]] = [
        ("train / nvJPEG's best", ratio("train", "nvjpeg"), ">=", 8),
        ("train / nvJPEG's best, the goal", ratio("train", "nvjpeg"), ">=", 15),
        ("eval / nvJPEG's best", ratio("eval", "nvjpeg"), ">=", 8),
        ("eval / nvJPEG's best, the goal", ratio("eval", "nvjpeg"), ">=", 15),
        ("decode / nvJPEG's best", ratio("decode", "nvjpeg"), ">=", 8),
        ("decode, 4 callers / nvJPEG's best", ratio("decode_4_callers", "nvjpeg"), ">=", 8),
        ("decode, batch 2,048 / nvJPEG's best", ratio("decode_2048", "nvjpeg"), ">=", 8),
        ("train with 2 threads / nvJPEG's best", ratio("train_2_threads", "nvjpeg"), ">=", 1.5),
        ("train on 2 cores / nvJPEG's best", ratio("train_2_cores", "nvjpeg"), ">=", 1.5),
        ("photo: nvJPEG's time / pixfeed's", ratio("nvjpeg_photo", "photo"), ">=", 3),
        ("ResNet-50 step: fed / resident", lambda: value("resnet"), "<=", 1.05),
        ("device memory, GB", lambda: value("memory"), "<", 1.5),
        ("device memory: second million / first", growth, "<=", 1.01),
        ("first batch, s", lambda: value("first_batch"), "<", 0.3),
        ("CPU: 1 thread / Pillow", ratio("cpu_1_thread", "cpu_pillow"), ">=", 3),
        ("CPU: 1 thread / torchvision tensors", ratio("cpu_1_thread", "cpu_torchvision"), ">=", 2),
        ("CPU: 1 thread / DALI", ratio("cpu_1_thread", "cpu_dali"), ">", 1),
        (f"CPU: {_SCALING_CORES} cores / 1 thread", scaling, ">=", 12),
        ("web / DataLoader", ratio("web", "web_pillow"), ">=", 6),
        ("web / DataLoader, the goal", ratio("web", "web_pillow"), ">=", 20),
        ("progressive / DataLoader", ratio("web_progressive", "web_progressive_pillow"), ">=", 10),
        ("encode / nvJPEG's best", ratio("encode", "encode_nvjpeg"), ">=", 3),
        ("encode 1080p / nvJPEG's best", ratio("encode_1080p", "encode_nvjpeg_1080p"), ">=", 3),
        ("1080p, 4 callers", ratio("encode_4_callers_1080p", "encode_nvjpeg_1080p"), ">=", 3),
        ("PNG screenshots / Pillow", ratio("png_screenshots", "png_screenshots_pillow"), ">=", 2),
        ("PNG photos / Pillow", ratio("png_photos", "png_photos_pillow"), ">=", 2),
        ("DeiT / DataLoader", ratio("deit", "deit_pillow"), ">=", 20),
        ("DINO / DataLoader", ratio("dino", "dino_pillow"), ">=", 20),
        ("CPU: DeiT / Pillow", ratio("cpu_deit", "cpu_deit_pillow"), ">=", 2),
        ("CPU: DINO / Pillow", ratio("cpu_dino", "cpu_dino_pillow"), ">=", 2),
        ("Qwen2-VL: transformers' time / pixfeed's", ratio("qwen_transformers", "qwen"), ">=", 20),
        ("CPU: Qwen2-VL, likewise", ratio("cpu_qwen_transformers", "cpu_qwen"), ">=", 3),
        ("train: pipeline / loader", ratio("pipeline", "train"), ">=", 0.95),
        ("CPU: pipeline / loader", ratio("cpu_pipeline", "cpu_1_thread"), ">=", 0.95),
        ("train: tar shards / folder", ratio("train_tar", "train"), ">=", 1),
        ("train: TFRecords / folder", ratio("train_tfrecord", "train"), ">=", 1),
        ("host memory: second million / first", lambda: value("soak"), "<=", 1.01),
        ("descriptors leaked", lambda: measured("soak")["details"]["leaked_descriptors"], "<=", 0),
        ("an eager call, microseconds", lambda: value("eager"), "<", 15),
        ("listing classes / torchvision", lambda: value("listing_classes"), ">=", 5),
        ("listing one folder / torchvision", lambda: value("listing_flat"), ">=", 5),
        ("listing: peak bytes a sample", listed_bytes, "<", 150),
    ]
    return [_verdict(*target) for target in targets]


def _verdict(
    what: str, figure: Callable[[], float], comparison: str, bound: float
) -> dict[str, Any]:
    target = {"what": what, "comparison": comparison, "bound": bound}
    try:
        value = figure()
    except _NotMeasuredError as reason:
        return {**target, "verdict": "not measured", "reason": str(reason)}
    met = _COMPARISONS[comparison](value, bound)
    return {**target, "value": value, "verdict": "met" if met else "missed"}
