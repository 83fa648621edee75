"""Finding a model's config, and the family that it names."""

from __future__ import annotations

import dataclasses
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import _arguments, _errors
from ._family import Family
from ._settings import Settings
from .convnext import ConvNext
from .detr import Detr
from .internvl import InternVL
from .llava_next import LlavaNext
from .plain import Clip, Siglip, Vit
from .qwen import Qwen
from .siglip2 import Siglip2
from .timm import Timm

_FAMILIES: dict[str, type[Family]] = {
    "BitImageProcessor": Clip,
    "CLIPImageProcessor": Clip,
    "ConvNextImageProcessor": ConvNext,
    "DetrImageProcessor": Detr,
    "GotOcr2ImageProcessor": InternVL,
    "LlavaNextImageProcessor": LlavaNext,
    "Qwen2VLImageProcessor": Qwen,
    "Qwen2_5_VLImageProcessor": Qwen,
    "Siglip2ImageProcessor": Siglip2,
    "SiglipImageProcessor": Siglip,
    "ViTImageProcessor": Vit,
}
_MODEL_TYPES = {
    "BitImageProcessor": ("bit", "dinov2"),
    "CLIPImageProcessor": ("clip",),
    "ConvNextImageProcessor": ("convnext", "convnextv2", "regnet", "resnet"),
    "DetrImageProcessor": ("detr",),
    "GotOcr2ImageProcessor": ("got_ocr2", "internvl"),
    "LlavaNextImageProcessor": ("llava_next",),
    "Qwen2VLImageProcessor": ("qwen2_vl", "qwen2_5_vl", "qwen3_vl"),
    "Siglip2ImageProcessor": ("siglip2",),
    "SiglipImageProcessor": ("siglip",),
    "ViTImageProcessor": ("swin", "swinv2", "vit", "vit_mae", "vit_msn"),
}
"""For an old config that names no processor, and leaves that to the model's config.json."""

_NAMING_KEYS = ("image_processor_type", "feature_extractor_type")
_IDLE_KEYS = (
    *_NAMING_KEYS,
    *("processor_class", "_processor_class", "_valid_processor_keys", "auto_map"),
    *("device", "return_tensors"),  # the call says these
    "vision_token_id",  # a matter of the text
)
_ADVICE = {
    "use_fast": "from_pretrained takes backend='torchvision' for True and backend='pil' for False",
    "trust_remote_code": "a model's own code is never run, so leave it out",
    **dict.fromkeys(("backend", "decoding"), "pass it to from_pretrained"),
    **dict.fromkeys(("device", "dtype", "return_tensors"), "pass it when calling the processor"),
}
"""For keywords that transformers takes, or that are in the wrong place."""
_PROCESSOR, _PREPROCESSOR, _MODEL = (
    "processor_config.json",
    "preprocessor_config.json",
    "config.json",
)
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_MOST_BYTES = 64 << 20  # a classifier's config.json may name and describe 20,000 classes


@dataclasses.dataclass(frozen=True)
class Config:
    """
    Attributes:
        options: The family's defaults under the file's options, in their newest spelling.
    """

    name: str
    origin: str
    family: type[Family]
    backend: str
    options: Mapping[str, Any]

    def overridden(self, given: Mapping[str, Any], whose: str = "") -> Config:
        known = [*self.family.DEFAULTS, *self.family.OLD_NAMES]
        if unknown := given.keys() - known:
            name = min(unknown)
            if name in _ADVICE and not whose:
                raise TypeError(f"{name!r} is no option here: {_ADVICE[name]}")
            raise (ValueError if whose else TypeError)(
                f"{whose}{self.name} has no option {name!r}{_arguments.hint(name, known)}; "
                f"it takes {', '.join(sorted(known))}"
            )
        own = {key: dict(new) if isinstance(new, Mapping) else new for key, new in given.items()}
        options = {**self.options, **self.family.respell(own, self.options)}
        return dataclasses.replace(self, options=options)

    def build(self) -> Family:
        try:
            return self.family(Settings(self.options, self.backend))
        except (TypeError, ValueError) as error:
            raise type(error)(f"{self.name} from {self.origin}: {error}") from None


def _read_json(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{path} has over {_MOST_BYTES >> 20} MiB, and is no config")
    try:
        content = json.loads(path.read_bytes())  # given bytes, it knows byte order marks
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(content, dict):
        raise ValueError(f"{path} holds a {type(content).__name__}, and a config is an object")
    return content


class Repository:
    """A model's JSON files, in a folder or on the hub."""

    def __init__(
        self, model: str | os.PathLike[str], subfolder: str, hub_options: Mapping[str, Any]
    ) -> None:
        self.name = re.sub("^hf[-_]hub:", "", os.fspath(model))  # as timm spells a hub id
        path = Path(self.name).expanduser()
        self.file = path if path.is_file() else None
        self._folder = path.parent if self.file else path / subfolder if path.is_dir() else None
        self._subfolder = "" if self.file else subfolder
        self._hub_options = {**hub_options, "subfolder": subfolder or None}
        self.hub_error: Exception | None = None
        if not self._folder and not (isinstance(model, str) and _HUB_ID.fullmatch(self.name)):
            raise FileNotFoundError(f"there is no folder or file {self.name!r}")

    def _download(self, name: str) -> Path | None:
        try:
            import huggingface_hub
            from huggingface_hub import errors
        except ImportError as error:
            raise ImportError(
                f"there is no folder {self.name!r}, and a hub id needs huggingface_hub: "
                "pip install 'pixfeed[hub]'"
            ) from error
        try:
            return Path(huggingface_hub.hf_hub_download(self.name, name, **self._hub_options))
        except errors.EntryNotFoundError as error:  # also one that is out of reach and not cached
            self.hub_error = error
            return None

    def read(self, name: str) -> dict[str, Any] | None:
        """None if there is no such file."""
        path = self._folder / name if self._folder else self._download(name)
        return _read_json(path) if path and path.is_file() else None

    def read_local_timm(self) -> dict[str, Any] | None:
        """In a folder, transformers prefers a timm config to a preprocessor's."""
        model = self.read(_MODEL) if self._folder else None
        return model if model and "pretrained_cfg" in model else None

    def refuse(self) -> FileNotFoundError:
        place = f"{self.name}/{self._subfolder}" if self._subfolder else self.name
        remote = "" if self._folder else ", or the hub does not give it and the cache lacks it"
        return FileNotFoundError(f"{place} has no {_PREPROCESSOR} and no timm {_MODEL}{remote}")


def _processor_name(repository: Repository, options: Mapping[str, Any]) -> str:
    if custom := [
        key for key in options.get("auto_map") or () if "Image" in key or "Feature" in key
    ]:
        raise ValueError(
            f"{repository.name} brings its own code for {custom[0]}, which is never run"
        )
    name = next(filter(None, map(options.get, _NAMING_KEYS)), None)
    if name is None:
        model = repository.read(_MODEL) or {}
        kind = model.get("model_type")
        by_kind = (name for name, kinds in _MODEL_TYPES.items() if kind in kinds)
        name = model.get("image_processor_type") or next(by_kind, None)
        if name is None:
            raise ValueError(
                f"{repository.name} names no image_processor_type, and none is known for the "
                f"model_type in its {_MODEL}, which is {kind!r:.80}"
            )
    return _known_name(repository.name, name)


def _known_name(origin: str, name: Any) -> str:
    plain = re.sub("(Fast|Pil)$", "", str(name)).replace("FeatureExtractor", "ImageProcessor")
    if plain not in _FAMILIES:
        raise ValueError(
            f"{origin} needs the processor {name!r:.80}, and pixfeed has only "
            f"{', '.join(_FAMILIES)} and timm's"
        )
    return plain


def _find_options(repository: Repository) -> tuple[dict[str, Any], dict[str, Any]]:
    """The image processor's options, and those of the processor that holds it."""
    if repository.file:
        outer = _read_json(repository.file)
        options = outer.get("image_processor", outer)
        if options is outer:
            outer = repository.read(_PROCESSOR) or {}
    else:
        outer = repository.read(_PROCESSOR) or {}
        options = outer.get("image_processor")
        if options is None:
            options = repository.read_local_timm() or repository.read(_PREPROCESSOR)
        if options is None and not Timm.describes(options := repository.read(_MODEL) or {}):
            raise repository.refuse() from repository.hub_error
    if not isinstance(options, dict):
        raise ValueError(f"{repository.name}: image_processor is {options!r:.80}, not an object")
    return options, outer


def read_config(repository: Repository, backend: str | None) -> Config:
    options, outer = _find_options(repository)
    family: type[Family]
    if Timm.describes(options):
        name, family, options = "timm's transform", Timm, Timm.data_options(options)
    else:
        name = _processor_name(repository, options)
        family = _FAMILIES[name]
    blank = Config(name, repository.name, family, backend or family.BACKENDS[0], family.DEFAULTS)
    return _filled(blank, options, outer)


def config_of(class_name: str, options: Mapping[str, Any], backend: str) -> Config:
    """From an image processor that transformers has made."""
    origin = "transformers"
    name = _known_name(f"this object of {origin}", class_name)
    family = _FAMILIES[name]
    return _filled(Config(name, origin, family, backend, family.DEFAULTS), options, {})


def _filled(blank: Config, options: Mapping[str, Any], outer: Mapping[str, Any]) -> Config:
    family = blank.family
    _errors.choice("backend", blank.backend, family.BACKENDS)
    # Whatever a processor lacks, transformers saves as null.
    own = {
        key: value
        for key, value in options.items()
        if key not in (*_IDLE_KEYS, *family.UNUSED_FLAGS)
        and (value is not None or key in family.DEFAULTS)
    }
    own |= {key: outer[key] for key in family.OUTER_NAMES if outer.get(key) is not None}
    return blank.overridden(own, f"{blank.origin}: ")
