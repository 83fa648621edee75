"""Encoded images to model-ready tensors, with Pillow's exact pixels, on a GPU or the CPU."""

import importlib as _importlib
import typing as _typing

from . import _native, ops, transforms
from ._annotations import BoundingBoxes, KeyPoints, Mask
from ._blend import Blend
from ._coco import Coco
from ._collate import pad_and_stack
from ._decode import ImageInfo, decode, probe
from ._decorator import pipeline
from ._device import DeviceInfo, clear_pool, device_info, set_memory_limit
from ._encode import encode
from ._errors import DecodeError, DecodeWarning, DeviceError
from ._folders import FileList, ImageFolder
from ._graph import Node
from ._loader import Loader
from ._pipeline import Pipeline
from ._plugins import get_include, load_plugin
from ._processors import Processor, from_transformers
from ._random import manual_seed
from ._remote import Storage
from ._report import Draw, Report
from ._sequence import SequenceDataset
from ._suppliers import BatchInfo, SampleInfo
from ._tensor import Batch, Tensor
from ._tfrecord import Feature, TFRecord
from ._torchvision import from_torchvision
from ._webdataset import WebDataset
from ._wrap import as_batch, as_tensor, empty

if _typing.TYPE_CHECKING:
    from . import video as video
else:

    def __getattr__(name: str) -> _typing.Any:
        """`video` needs an optional package, so it is imported on first use."""
        if name == "video":
            return _importlib.import_module(".video", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__: str = _native.version

__all__ = [
    "Batch",
    "BatchInfo",
    "Blend",
    "BoundingBoxes",
    "Coco",
    "DecodeError",
    "DecodeWarning",
    "DeviceError",
    "DeviceInfo",
    "Draw",
    "Feature",
    "FileList",
    "ImageFolder",
    "ImageInfo",
    "KeyPoints",
    "Loader",
    "Mask",
    "Node",
    "Pipeline",
    "Processor",
    "Report",
    "SampleInfo",
    "SequenceDataset",
    "Storage",
    "TFRecord",
    "Tensor",
    "WebDataset",
    "as_batch",
    "as_tensor",
    "clear_pool",
    "decode",
    "device_info",
    "empty",
    "encode",
    "from_torchvision",
    "from_transformers",
    "get_include",
    "load_plugin",
    "manual_seed",
    "ops",
    "pad_and_stack",
    "pipeline",
    "probe",
    "set_memory_limit",
    "transforms",
]
