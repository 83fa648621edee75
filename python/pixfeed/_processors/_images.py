"""The images of one call: files, Pillow images and arrays, as transformers reads each."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from .. import _decode, _device, _errors, _native, _options, _results, _run, _wrap
from .._graph import Trace
from .._tensor import Batch, Tensor
from . import _layout
from ._settings import Size

_FIRST_TRANSPOSING_ORIENTATION = 5
_CHANNEL_COUNTS = (1, 3, 4)
_MOST_NESTING = 2
_NOT_RANDOM = (0, 0, 0, False)
_URLS = ("http://", "https://", "data:")

_Result = TypeVar("_Result")


class Reading(NamedTuple):
    """
    Attributes:
        layout: Of arrays. With None, a Tensor's own or else the shape tells.
        lays_alpha_on_white: For Pillow images. Otherwise alpha is dropped.
        converts_rgb: Whether that holds for an RGB image's colour key too, which is what Pillow's
            `convert("RGB")` leaves of a palette's transparency.
    """

    layout: str | None
    lays_alpha_on_white: bool
    converts_rgb: bool = True


def _flatten(images: Any, depth: int = 0) -> Iterator[Any]:
    images = _decode.gathered(images)
    if isinstance(images, list | tuple | Batch):
        if depth == _MOST_NESTING:
            raise TypeError("images is nested too deeply: at most it is a list of lists")
        for item in images:
            yield from _flatten(item, depth + 1)
    elif len(getattr(images, "shape", ())) == 4:
        yield from (images[index] for index in range(images.shape[0]))
    else:
        yield images


def _pillow_rgb(image: Any, reading: Reading) -> Any:
    if image.mode == "RGB" and not reading.converts_rgb:
        return image
    has_alpha = "A" in image.getbands() or image.info.get("transparency") is not None
    if has_alpha and reading.lays_alpha_on_white:
        pillow = sys.modules["PIL.Image"]
        image = pillow.alpha_composite(
            pillow.new("RGBA", image.size, "white"), image.convert("RGBA")
        )
    return image if image.mode == "RGB" else image.convert("RGB")


def _array_rgb(array: Any, layout: str | None) -> Tensor:
    """A view with three channels, last."""
    tensor = _wrap.as_tensor(array, "")
    shape, strides = tensor.shape, tensor.strides
    if tensor.dtype != "uint8":
        raise TypeError(f"it is an array of {tensor.dtype}, and must be of uint8")
    if len(shape) == 2:
        shape, strides, layout = (*shape, 1), (*strides, 0), "HWC"
    if len(shape) != 3 or 0 in shape:
        raise ValueError(f"it is an array of shape {tensor.shape}, which is no image")
    if tensor.layout in ("HWC", "CHW"):
        layout = tensor.layout
    if layout == "CHW" or (layout is None and shape[0] in _CHANNEL_COUNTS):
        shape, strides = (*shape[1:], shape[0]), (*strides[1:], strides[0])
    if shape[2] not in (1, 3):
        raise ValueError(
            f"it is an array of shape {tensor.shape}, read as {shape[2]} channels, and must have 1 "
            "or 3. Give alpha in a Pillow image, or say where the channels are by input_data_format"
        )
    channel_stride = strides[2] if shape[2] == 3 else 0
    return _layout.view(tensor, (*shape[:2], 3), (*strides[:2], channel_stride), layout="HWC")


def _at_its_place(error: _errors.DecodeError, places: Sequence[int]) -> _errors.DecodeError:
    """Bytes are named by their number in a native call, which may have had only some images."""
    name = re.sub(r"(?<=^<source )\d+", lambda number: str(places[int(number[0])]), error.source)
    return _errors.DecodeError(str(error).replace(error.source, name), error.kind, name)


class Images:
    """
    Attributes:
        sizes: Of the images as they will be decoded. Of files, only the headers have been read.
        device: Where to run.

    With `sizes_only`, Pillow images are not loaded, and nothing can be run.
    """

    def __init__(
        self,
        images: Any,
        reading: Reading,
        upright: bool,
        decoding: Mapping[str, Any],
        sizes_only: bool,
    ) -> None:
        self._upright, self._decoding, self._sizes_only = upright, decoding, sizes_only
        self._items: list[_native.Source | Tensor] = []
        self.sizes: list[Size] = []
        self.device = _device.CPU
        flat = list(_flatten(images))
        try:
            for image in flat:
                self._add(image, reading)
        except _errors.DecodeError as error:
            raise _at_its_place(error, [len(self.sizes)]) from None
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"image {len(self.sizes)}: {error}") from None
        except OSError as error:  # Pillow decodes a file only when its pixels are wanted
            raise OSError(f"image {len(self.sizes)}: {error}") from error
        if not self.sizes and not sizes_only:
            raise ValueError("there are no images")

    def _add(self, image: Any, reading: Reading) -> None:
        if isinstance(image, str) and image.startswith(_URLS):
            raise ValueError(f"{image!r:.80} is a URL; fetch it, and pass its bytes")
        if _decode.is_source(image):
            source = _decode.native_source(image)
            _, width, height, _, _, orientation = _native.probe(source)
            turns = self._upright and orientation >= _FIRST_TRANSPOSING_ORIENTATION
            self._items.append(source)
            self.sizes.append((width, height) if turns else (height, width))
            return
        if _results.is_pillow(image):
            if self._sizes_only and 0 not in image.size:
                self.sizes.append((image.height, image.width))
                return
            image = _wrap.as_tensor(_pillow_rgb(image, reading))
        elif not _wrap.is_array(image):
            raise TypeError(
                f"it is a {type(image).__name__}, not bytes, a path, a Pillow image or an array"
            )
        pixels = _array_rgb(image, reading.layout)
        self._items.append(pixels)
        self.sizes.append((pixels.shape[0], pixels.shape[1]))
        self.device = self.device or pixels._device_number

    def each(self, function: Callable[[Size], _Result]) -> list[_Result]:
        """Calls it on every size. Its refusal comes to name the image."""
        results: list[_Result] = []
        try:
            results.extend(map(function, self.sizes))
        except ValueError as error:
            height, width = self.sizes[len(results)]
            raise ValueError(
                f"image {len(results)}, {width} wide and {height} high: {error}"
            ) from None
        return results

    def _decode(self, trace: Trace | None, sources: Mapping[int, _native.Source]) -> list[Batch]:
        options = _options.pack(self.device, "RGB", self._upright, **self._decoding)
        transform = trace.compiled[0] if trace else None
        try:
            views = _native.transform_decode(transform, (*sources.values(),), options, _NOT_RANDOM)
        except _errors.DecodeError as error:
            raise _at_its_place(error, list(sources)) from None
        return [Batch(view, True) for view in views]

    def run(self, trace: Trace) -> list[Batch]:
        """The trace's views. If all the images are files, it is fused with their decoding."""
        sources = {i: item for i, item in enumerate(self._items) if not isinstance(item, Tensor)}
        if len(sources) == len(self._items):
            return list(trace.arrange(self._decode(trace, sources)))
        decoded = iter(self._decode(None, sources)[0] if sources else ())
        device = _device.name(self.device)
        pixels = [
            item.to(device) if isinstance(item, Tensor) else next(decoded) for item in self._items
        ]
        return list(_run.on_data(trace, _wrap.as_batch(pixels)))
