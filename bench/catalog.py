"""The measurements. Functions are named as text, so that listing them imports no peer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .workload import ONE_THREAD_BATCH

RATE = "images/s"
CPU_GROUP = "cpu"
GROUPS_WITHOUT_GPU = (
    CPU_GROUP,
    "cpu_recipes",
    "cpu_processors",
    "png",
    "cold",
    "growth",
    "listing",
    "cpu_video",
)


@dataclass(frozen=True)
class Measurement:
    """
    Attributes:
        group: Measurements of one group share a process.
        function: "module:name" within this package. It takes a Workload and gives a Result.
        arguments: Its other arguments.
        needs: The modules it needs beside torch and torchvision.
        setup_seconds: How much longer than others it may take, before it counts as hung.
    """

    group: str
    name: str
    label: str
    function: str
    arguments: dict[str, Any] = field(default_factory=dict)
    unit: str = RATE
    needs: tuple[str, ...] = ()
    setup_seconds: float = 0


_GPU, _CPU = {"device": "gpu"}, {"device": "cpu"}
_PIPELINE = {"as_pipeline": True}
_ONE_THREAD = {**_CPU, "threads": 1, "cores": 1, "batch_size": ONE_THREAD_BATCH}
_DATALOADERS = (
    ("pillow", "Pillow", ()),
    ("torchvision", "torchvision tensors", ()),
    ("opencv", "OpenCV (no antialiasing)", ("cv2",)),
)
_TFRECORD = ("tfrecord",)
_DALI = ("nvidia.dali",)
_OTHER_FORMATS = ("PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")


def _dataloaders(group: str, prefix: str, label: str, function: str) -> list[Measurement]:
    return [
        Measurement(
            group,
            f"{prefix}_{library}",
            label.format(title),
            f"peers.dataloader:{function}",
            {"library": library},
            needs=needs,
        )
        for library, title, needs in _DATALOADERS
    ]


def _growth(group: str, device: str, format: str, size: tuple[int, int]) -> Measurement:
    label = f"{format} on the {device.upper()}, ten times the pixels"
    arguments = {"device": device, "format": format, "size": size}
    return Measurement(group, f"{group}_{format.lower()}", label, "growth:growth", arguments, "x")


def _listing(name: str, label: str, classes: int) -> Measurement:
    function, arguments = "listing:image_folder", {"classes": classes}
    return Measurement("listing", name, label, function, arguments, "x", setup_seconds=300)


def _recipes(group: str, device: str) -> list[Measurement]:
    threads = "" if device == "gpu" else ", 1 thread"
    peer = "DataLoader with Pillow" if device == "gpu" else "Pillow"
    return [
        Measurement(
            group,
            f"{'' if device == 'gpu' else 'cpu_'}{recipe.lower()}{suffix}",
            f"{who}, {recipe}{threads}",
            f"recipes:{function}",
            {"recipe": recipe.lower(), "device": device},
        )
        for who, suffix, function in (("pixfeed", "", "ours"), (peer, "_pillow", "pillow"))
        for recipe in ("DeiT", "DINO")
    ]


def _processors(group: str, device: str) -> list[Measurement]:
    prefix, cores = ("", "") if device == "gpu" else ("cpu_", ", 1 core")
    return [
        Measurement(
            group,
            f"{prefix}qwen{suffix}",
            f"{who}, 1080p to Qwen2-VL patches{cores}",
            f"processors:{function}",
            {"device": device},
            "ms",
            ("transformers",),
        )
        for who, suffix, function in (
            ("pixfeed", "", "ours"),
            ("transformers", "_transformers", "hugging_face"),
        )
    ]


def _web() -> list[Measurement]:
    return [
        Measurement("web", f"{name}{suffix}", f"{who}, {files}", f"web:{function}", {"mix": mix})
        for who, suffix, function in (
            ("pixfeed", "", "ours"),
            ("DataLoader with Pillow", "_pillow", "pillow"),
        )
        for name, files, mix in (
            ("web", "web", "web"),
            ("web_progressive", "progressive files", "progressive"),
        )
    ]


def _encoding(suffix: str, images: str, large: bool) -> list[Measurement]:
    return [
        Measurement(
            "encode", name + suffix, f"{label}, {images}", function, {"large": large} | more
        )
        for name, label, function, more in (
            ("encode", "pixfeed encode", "encoding:ours", {}),
            ("encode_4_callers", "pixfeed encode, 4 callers", "encoding:ours", {"callers": 4}),
            ("encode_nvjpeg", "nvJPEG encode", "peers.nvjpeg_encoder:at_its_best", {}),
        )
    ]


def _video() -> list[Measurement]:
    return [
        Measurement(
            group,
            f"video_{what}{suffix}",
            f"{who}, 720p H.264 {what}",
            f"video:{what}{'' if arguments else '_pyav'}",
            arguments,
            f"{what}/s",
            ("av",),
            setup_seconds=120,
        )
        for group, who, suffix, arguments in (
            ("video", "pixfeed with NVDEC", "", _GPU),
            ("cpu_video", "pixfeed on the CPU", "_cpu", _CPU),
            ("cpu_video", "PyAV", "_pyav", {}),
        )
        for what in ("frames", "clips")
    ]


MEASUREMENTS = (
    Measurement("gpu", "train", "pixfeed train", "speed:loader", _GPU),
    Measurement(
        "gpu", "pipeline", "pixfeed train, as a pipeline", "speed:loader", _GPU | _PIPELINE
    ),
    *(
        Measurement(
            "gpu",
            f"train_{kind}",
            f"pixfeed train, from {label}",
            "speed:loader",
            _GPU | {"stored_as": kind},
            needs=needs,
        )
        for kind, label, needs in (("tar", "tar shards", ()), ("tfrecord", "TFRecords", _TFRECORD))
    ),
    Measurement("gpu", "eval", "pixfeed eval", "speed:loader", {**_GPU, "training": False}),
    Measurement("gpu", "decode", "pixfeed decode", "speed:decode", {"callers": 1}),
    Measurement(
        "gpu", "decode_4_callers", "pixfeed decode, 4 callers", "speed:decode", {"callers": 4}
    ),
    Measurement(
        "gpu",
        "decode_2048",
        "pixfeed decode, batch 2,048",
        "speed:decode",
        {"callers": 1, "batch_size": 2048},
    ),
    Measurement(
        "gpu", "train_2_threads", "pixfeed train, 2 threads", "speed:loader", {**_GPU, "threads": 2}
    ),
    Measurement(
        "gpu",
        "train_2_cores",
        "pixfeed train, pinned to 2 cores",
        "speed:loader",
        {**_GPU, "threads": 2, "cores": 2},
    ),
    Measurement("gpu", "photo", "pixfeed photo", "speed:photo", unit="ms"),
    Measurement("gpu", "ceiling", "The link's ceiling", "ceiling:link"),
    Measurement(
        "gpu",
        "soak",
        "Host memory, second million over first",
        "reading:soak",
        unit="x",
        needs=_TFRECORD,
    ),
    # CUPTI stays attached to a process and slows its launches, so this comes last in its group.
    Measurement("gpu", "kernels", "pixfeed train, device time", "costs:kernels", unit="us/batch"),
    Measurement("nvjpeg", "nvjpeg_hardware", "nvJPEG engines, decode", "peers.nvjpeg:hardware"),
    Measurement("nvjpeg", "nvjpeg_hybrid", "nvJPEG GPU_HYBRID, decode", "peers.nvjpeg:gpu_hybrid"),
    Measurement("nvjpeg", "nvjpeg_photo", "nvJPEG photo, decode", "peers.nvjpeg:photo", unit="ms"),
    Measurement("engines", "train_engines", "pixfeed train, backend nvjpeg", "engines:train"),
    _growth("gpu_growth", "gpu", "JPEG", (4000, 3000)),
    Measurement("memory", "memory", "pixfeed train, device memory", "costs:memory", unit="GB"),
    Measurement("startup", "first_batch", "pixfeed first batch", "costs:first_batch", unit="s"),
    Measurement("resnet", "resnet", "ResNet-50 step, fed over resident", "costs:resnet", unit="x"),
    *_web(),
    *_encoding("", "the photos", large=False),
    *_encoding("_1080p", "1080p", large=True),
    *_recipes("recipes", "gpu"),
    *_processors("processors", "gpu"),
    *_video(),
    *_dataloaders("peers", "dataloader", "DataLoader train, {}", "to_gpu"),
    Measurement(
        "peers", "torchvision_cuda", "torchvision CUDA, decode", "peers.torchvision_cuda:decode"
    ),
    Measurement("peers", "dali_gpu", "DALI train, GPU pipeline", "peers.dali:gpu", needs=_DALI),
    Measurement(CPU_GROUP, "cpu_1_thread", "pixfeed train, 1 thread", "speed:loader", _ONE_THREAD),
    Measurement(
        CPU_GROUP, "cpu_pipeline", "The same as a pipeline", "speed:loader", _ONE_THREAD | _PIPELINE
    ),
    Measurement(CPU_GROUP, "cpu_all_cores", "pixfeed train, all cores", "speed:loader", _CPU),
    Measurement(CPU_GROUP, "cpu_processes", "pixfeed train, a process a core", "speed:processes"),
    *_dataloaders(CPU_GROUP, "cpu", "{}, 1 thread", "one_thread"),
    Measurement(CPU_GROUP, "cpu_dali", "DALI, 1 thread", "peers.dali:one_thread", needs=_DALI),
    *_recipes("cpu_recipes", "cpu"),
    Measurement("cpu_recipes", "eager", "An operator's call from Python", "eager:call", unit="us"),
    *_processors("cpu_processors", "cpu"),
    *(
        Measurement(
            "png",
            f"png_{content}{suffix}",
            f"{who}, PNG {content}, 1 core",
            f"png:{function}",
            {"content": content},
        )
        for content in ("screenshots", "photos")
        for who, suffix, function in (("pixfeed", "", "ours"), ("Pillow", "_pillow", "pillow"))
    ),
    *(
        Measurement(
            "cold",
            f"cold_{kind}",
            f"A cold {kind}, over plain reads",
            "reading:cold",
            {"stored_as": kind},
            "x",
        )
        for kind in ("folder", "tar")
    ),
    _listing("listing_classes", "Listing 1,000 classes, over torchvision", 1000),
    _listing("listing_flat", "Listing one folder, over torchvision", 1),
    _growth("growth", "cpu", "JPEG", (4000, 3000)),
    *(_growth("growth", "cpu", format, (1000, 1000)) for format in _OTHER_FORMATS),
)
