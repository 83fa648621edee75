"""One of transformers' own image processors, with pixfeed making its pixels."""

from __future__ import annotations

import copy
import functools
import os
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from .. import _decode, _device, _frameworks
from ._config import config_of
from ._processor import Processor


def _mapped(images: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(images, list | tuple):
        return [_mapped(item, function) for item in images]
    return function(images)


class _Overrides:
    """Stands ahead of transformers' class, which keeps the options, saving and post-processing."""

    # Whatever an instance holds, transformers saves in the config.
    _pixfeed_base: ClassVar[Any]
    _pixfeed_device: ClassVar[_device.Device]

    def _pixfeed_processor(self: Any) -> Processor:
        """Made for each call, since scripts assign to the options."""
        return Processor(config_of(self._pixfeed_base.__name__, self.to_dict(), self.backend))

    def _fetch_text(self, image: Any) -> Any:
        """URLs and base64 are left to transformers."""
        is_text = isinstance(image, str) and not os.path.isfile(image)
        return self._pixfeed_base.fetch_images(self, image) if is_text else image

    def fetch_images(self, image_url_or_urls: Any) -> Any:
        """A whole processor calls this first, and takes only pixels from it."""
        images = _mapped(image_url_or_urls, self._fetch_text)
        files: list[Any] = []
        _mapped(images, lambda image: files.append(image) if _decode.is_source(image) else None)
        if not files:
            return images
        framework = _frameworks.resolve("auto")
        given = "cpu" if self._pixfeed_device is None else self._pixfeed_device
        batch = _decode.decode(files, _device.name(_frameworks.device_for(framework, given)))
        arrays = map(_frameworks.converter(framework), batch)
        planar = (array.swapaxes(0, 2).swapaxes(1, 2) for array in arrays)
        return _mapped(images, lambda image: next(planar) if _decode.is_source(image) else image)

    def preprocess(self: Any, images: Any, **options: Any) -> Any:
        if options.get("device") is None:
            options["device"] = self._pixfeed_device
        if options.get("return_tensors") is None:
            options["return_tensors"] = "np" if self.backend == "pil" else "pt"
        features = self._pixfeed_processor()(_mapped(images, self._fetch_text), **options)
        return sys.modules["transformers"].BatchFeature(dict(features))

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._pixfeed_base, self._pixfeed_device), vars(self)


@functools.cache
def _subclass(base: type, device: _device.Device) -> type:
    """It has the base's name, which is saved as the processor's type."""
    return type(
        base.__name__, (_Overrides, base), {"_pixfeed_base": base, "_pixfeed_device": device}
    )


def _blank(base: type, device: _device.Device) -> Any:
    return object.__new__(_subclass(base, device))


def from_transformers(image_processor: Any, *, device: _device.Device = None) -> Any:
    """A copy of a Hugging Face image processor, of its class, whose pixels pixfeed makes.

    It takes the place of `processor.image_processor`, or goes to `transformers.pipeline`.

    Args:
        image_processor: Of a kind that docs/processors.md lists.
        device: Where to run, unless a call says. By default that is where the arrays are, or the
            CPU.
    """
    base = getattr(image_processor, "_pixfeed_base", type(image_processor))
    if hasattr(image_processor, "image_processor"):
        raise TypeError(f"a {base.__name__} also handles text; pass its image_processor")
    if not (base.__module__.startswith("transformers.") and hasattr(base, "backend")):
        raise TypeError(
            f"{base.__module__}.{base.__name__} is not an image processor of transformers' own, "
            "with a `backend`; for a folder or a hub id, use Processor.from_pretrained"
        )
    if device is not None:
        _device.parse(device)
    made = _blank(base, device)
    vars(made).update(copy.deepcopy(vars(image_processor)))
    made._pixfeed_processor()  # so that what pixfeed cannot do is refused now
    return made
