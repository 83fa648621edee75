"""Inputs for the operators that work on strips of pixels, and comparing their results."""

import cv2
import numpy as np

import pixfeed as pf

# One pixel, odd rows, aligned rows, and more than one thread block's share.
SIZES = [(1, 1), (7, 13), (6, 32), (75, 131)]


def noise(shape, dtype=np.uint8, seed=0):
    """Over an integer type's whole range, or from 0 to 1."""
    generator = np.random.default_rng([seed, *shape])
    if np.issubdtype(dtype, np.integer):
        return generator.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return generator.random(shape, np.float32).astype(dtype)


def ragged(channels, dtype=np.uint8, sizes=SIZES, seed=0):
    return [noise((*size, channels), dtype, seed) for size in sizes]


def on_device(images, device):
    return pf.as_batch(list(images)).to(device)


def arrays(batch):
    return [sample.numpy() for sample in batch.to("cpu")]


def assert_close(batch, expected, tolerance=0):
    expected = list(expected)
    assert len(batch) == len(expected) > 0
    for actual, own in zip(arrays(batch), map(np.atleast_3d, expected), strict=True):
        assert (actual.shape, actual.dtype) == (own.shape, own.dtype)
        assert np.abs(actual.astype(np.float64) - own).max() <= tolerance


class _View:
    def __init__(self, whole, part, device):
        self.owner = pf.as_tensor(whole, layout="HWC").to(device)
        start = self.owner.__cuda_array_interface__["data"][0]
        self.__cuda_array_interface__ = {
            **self.owner.__cuda_array_interface__,
            "data": (start + part.ctypes.data - whole.ctypes.data, False),
            "shape": part.shape,
            "strides": part.strides,
        }


def view(whole, part, device, layout="HWC"):
    """`part`, which is a view of the packed array `whole`, with its strides on the device."""
    return pf.as_tensor(part if device == "cpu" else _View(whole, part, device), layout=layout)


def opencv_color(image, code):
    name = next(name for name in dir(cv2) if name.lower() == f"color_{code}")
    return cv2.cvtColor(image, getattr(cv2, name))
