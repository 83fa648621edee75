"""The public class, and the dict that it returns."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from .. import _device, _errors, _frameworks, _options, _registry, _wrap
from .._tensor import Tensor
from ._config import Config, Repository, read_config
from ._family import DTYPES, Family
from ._images import Images
from ._settings import Settings

_FRAMEWORKS = {None: None, "pt": "torch", "np": "numpy"}
_FIXED_DECODING = ("mode", "dtype", "on_error")


@functools.cache
def _converter(framework: str | None) -> Callable[[Any], Any]:
    """For Tensors, and for the small features, which are NumPy's arrays."""
    convert = _frameworks.converter(framework)

    def convert_either(value: Any) -> Any:
        if isinstance(value, Tensor):
            return convert(value)
        if framework == "torch":
            return sys.modules["torch"].from_numpy(value)
        return value if framework else _wrap.as_tensor(value, "")

    return convert_either


class Features(dict[str, Any]):
    """A dict with the two habits of transformers' BatchFeature: attributes, and `to`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no {name!r}, only {', '.join(self)}") from None

    def to(self, *arguments: Any, **options: Any) -> Features:
        """Calls `to` on pixel_values. The others follow it to its device, and keep their dtypes."""
        if not hasattr(self["pixel_values"], "to"):
            raise TypeError("NumPy's arrays cannot be moved; ask for return_tensors='pt' or None")
        pixels = self["pixel_values"] = self["pixel_values"].to(*arguments, **options)
        self.update({name: value.to(pixels.device) for name, value in self.items()})
        return self


class Processor:
    """Gives what a Hugging Face image processor or timm's evaluation transform gives.

    Make one with `from_pretrained`. Many threads may call it at once, and it pickles.
    docs/processors.md lists the models and their options, which are also its attributes.
    """

    def __init__(self, config: Config, decoding: Mapping[str, Any] | None = None, /) -> None:
        if not isinstance(config, Config):
            raise TypeError("a Processor is made by Processor.from_pretrained(folder or hub id)")
        decoding = decoding or {}
        if fixed := [name for name in _FIXED_DECODING if name in decoding]:
            raise ValueError(f"decoding has {fixed[0]!r}, which a processor does not let change")
        self._config = config
        self._family = config.build()
        self._decoding = dict(decoding)
        self._upright = bool(self._decoding.pop("apply_orientation", True))
        _options.pack(_device.CPU, **self._decoding)  # so that a bad option is reported now

    @classmethod
    def from_pretrained(
        cls,
        model: str | os.PathLike[str],
        *,
        backend: str | None = None,
        decoding: Mapping[str, Any] | None = None,
        subfolder: str | None = None,
        revision: str | None = None,
        token: str | bool | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
        **overrides: Any,
    ) -> Processor:
        """Reads a model's config.

        Args:
            model: A folder, a JSON file, or an id on the Hugging Face hub.
            backend: Which of transformers' back ends to equal: "torchvision", the default, or
                "pil". timm has only "pil".
            decoding: For files, options of `pf.decode`, such as `{"background": 255}`.
            subfolder: Where in the folder or the repository the config is.
            revision: For a hub id, as in huggingface_hub.
            token: Likewise.
            cache_dir: Likewise.
            local_files_only: Likewise.
            **overrides: Options of the config, which replace its own.
        """
        hub_options = {
            "revision": revision,
            "token": token,
            "cache_dir": cache_dir,
            "local_files_only": local_files_only,
        }
        config = read_config(Repository(model, subfolder or "", hub_options), backend)
        return cls(config.overridden(overrides), decoding)

    def _prepare(
        self, images: Any, overrides: Mapping[str, Any], sizes_only: bool = False
    ) -> tuple[Family, Images]:
        family = self._config.overridden(overrides).build() if overrides else self._family
        return family, Images(images, family.reading, self._upright, self._decoding, sizes_only)

    def __call__(
        self,
        images: Any,
        *,
        device: _device.Device = None,
        dtype: Any = None,
        return_tensors: str | None = None,
        **overrides: Any,
    ) -> Features:
        """Decodes and prepares the images, as one batch.

        Args:
            images: Bytes, paths, Pillow images or uint8 arrays: one, a list, or a list of lists.
            device: Where to run. By default that is where the arrays are, or the CPU.
            dtype: Of pixel_values: "float32", the default, "float16" or "bfloat16". "uint8" gives
                the same layout, neither rescaled nor normalised.
            return_tensors: "pt" for PyTorch's tensors, "np" for NumPy's arrays, or None for
                pixfeed's Tensors.
            **overrides: Options of the config, for this call.

        Returns:
            A dict with pixel_values, and whatever else the model takes.
        """
        kind = getattr(return_tensors, "value", return_tensors)  # of transformers' TensorType
        _errors.choice("return_tensors", kind, tuple(_FRAMEWORKS))
        framework = _FRAMEWORKS[kind]
        if dtype is not None:
            dtype = DTYPES[_errors.choice("dtype", _registry.type_name(dtype), DTYPES)]
        if dtype == "bfloat16" and framework == "numpy":
            raise ValueError("dtype is bfloat16, which NumPy lacks; pass return_tensors='pt'")
        family, given = self._prepare(images, overrides)
        if device is not None:
            given.device = _frameworks.device_for(framework, device)
        convert = _converter(framework)
        features = family.features(given, dtype)
        return Features({name: convert(value) for name, value in features.items()})

    preprocess = __call__

    def __getattr__(self, name: str) -> Any:
        config = vars(self).get("_config")  # which is absent while it is unpickled
        if config is None or name not in config.options:
            raise AttributeError(
                f"a Processor has no attribute {name!r}. For the rest of transformers' interface, "
                "pass its image processor to pixfeed.from_transformers"
            )
        return Settings(config.options, config.backend).attribute(name)

    def __setattr__(self, name: str, value: Any) -> None:
        config = vars(self).get("_config")
        if config and (name in config.options or name in config.family.OLD_NAMES):
            config = config.overridden({name: value})
            vars(self).update(_family=config.build(), _config=config)
        else:
            super().__setattr__(name, value)

    def count_tokens(self, images: Any, **overrides: Any) -> list[int]:
        """For each image, the tokens that it becomes. Of a file it reads only the header."""
        family, given = self._prepare(images, overrides, sizes_only=True)
        return given.each(family.count_tokens)

    def __repr__(self) -> str:
        return f"Processor({self._config.name}, from {self._config.origin!r})"
