"""Flips, crops, layouts and tables with no resize, at every alignment that has its own code."""

import itertools

import numpy as np
import pytest

import pixfeed as pf
from pixfeed import ops
from pixfeed import transforms as T

SIZES = ((1, 1), (3, 4), (7, 9), (5, 44), (91, 100), (33, 67))


def images(dtype, channels, layout):
    rng = np.random.default_rng(channels)
    shapes = [(*size, channels) if layout == "HWC" else (channels, *size) for size in SIZES]
    return [rng.integers(0, 256, shape).astype(dtype) for shape in shapes]


def as_hwc(array, layout):
    return array if layout == "HWC" else array.transpose(1, 2, 0)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_flips_and_layouts_equal_numpy(device, dtype, channels):
    for before, after in itertools.product(("HWC", "CHW"), repeat=2):
        arrays = images(dtype, channels, before)
        batch = pf.as_batch(arrays, before).to(device)
        for axes in ((), (0,), (1,), (0, 1)):
            flips = [(ops.vflip, ops.hflip)[axis] for axis in axes]
            result = T.Compose([*flips, lambda x, to=after: ops.reformat(x, to)])(batch).to("cpu")
            for array, actual in zip(arrays, result, strict=True):
                expected = np.flip(as_hwc(array, before), axes)
                np.testing.assert_array_equal(as_hwc(actual.numpy(), after), expected)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(("left", "width"), [(0, 100), (4, 88), (5, 88), (8, 91)])
def test_a_crop_through_a_table_equals_numpy(device, channels, left, width):
    array = images("uint8", channels, "HWC")[4]
    image = pf.as_tensor(array, "HWC").to(device)
    part = array[2:90, left : left + width]
    for flip, seen in ((ops.vflip, part[::-1]), (ops.hflip, part[:, ::-1])):
        steps = [lambda x: ops.crop(x, 2, left, 88, width), flip]
        for step, expected in (
            (lambda x: ops.to_dtype(x, "float16"), seen.astype(np.float16)),
            (lambda x: ops.to_dtype(x, "float32"), seen.astype(np.float32)),
            (ops.to_tensor, seen.transpose(2, 0, 1).astype(np.float32) / 255),
        ):
            actual = T.Compose([*steps, step])(image).to("cpu").numpy()
            np.testing.assert_array_equal(actual, expected)
        actual = T.Compose([*steps, ops.invert])(image).to("cpu").numpy()
        np.testing.assert_array_equal(actual[..., :3], 255 - seen[..., :3])


@pytest.mark.parametrize("channels", [3, 4])
def test_a_flip_larger_than_the_caches_equals_numpy(channels):
    array = np.arange(1101 * 1283 * channels, dtype=np.float32).reshape(1101, 1283, channels)
    assert np.array_equal(ops.hflip(pf.as_tensor(array, "HWC")).numpy(), array[:, ::-1])
