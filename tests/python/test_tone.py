"""threshold, histogram, clahe and composite, against OpenCV and Pillow."""

import cv2
import numpy as np
import pytest
from PIL import Image
from pointwise import SIZES, arrays, assert_close, noise, on_device, ragged, view

import pixfeed as pf
from pixfeed import ops

TYPES = ["binary", "binary_inv", "trunc", "tozero", "tozero_inv"]
LARGE = [*SIZES, (150, 170)]


@pytest.fixture(autouse=True)
def opencvs_own_code():
    was_used = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    yield
    cv2.ipp.setUseIPP(was_used)


def flag(name):
    return getattr(cv2, f"THRESH_{name.upper()}")


def scene(size, seed=0):
    """Uneven light, with a histogram of a few hills."""
    generator = np.random.default_rng([seed, *size])
    hills = cv2.resize(generator.uniform(*sorted(generator.uniform(0, 255, 2)), (3, 3)), size[::-1])
    return (
        generator.normal(hills, generator.uniform(0, 12)).clip(0, 255).astype(np.uint8)[..., None]
    )


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize(
    ("dtype", "levels", "maxval"),
    [
        (np.uint8, [127, -0.5, 254.9, 100.7], 200.5),
        (np.uint8, [300, 255, 0, -7], 999),
        (np.uint16, [70000, -1, 999.5, 30000], 50000),
        (np.float32, [0.1, -1, 0.7, 0.5], -2.5),
    ],
)
def test_threshold(device, kind, dtype, levels, maxval):
    images = ragged(3, dtype)
    expected = (
        cv2.threshold(image, level, maxval, flag(kind))[1]
        for image, level in zip(images, levels, strict=True)
    )
    assert_close(ops.threshold(on_device(images, device), levels, maxval, kind), expected)


@pytest.mark.parametrize(
    ("dtype", "level", "white"), [(np.uint8, 9, 255), (np.uint16, 999, 65535), (np.float16, 0.5, 1)]
)
def test_maxval_is_white_by_default(device, dtype, level, white):
    images = ragged(1, dtype)
    expected = (np.where(image > level, white, 0).astype(dtype) for image in images)
    assert_close(ops.threshold(on_device(images, device), level), expected)


@pytest.mark.parametrize("method", ["otsu", "triangle"])
@pytest.mark.parametrize("kind", ["binary_inv", "trunc"])
def test_found_thresholds(device, method, kind):
    images = [scene((20, 31), seed) for seed in range(60)] + [scene(size) for size in LARGE]
    images += [np.full((4, 5, 1), level, np.uint8) for level in (0, 1, 77, 255)]
    images += [np.array([[[10], [60], [110]]], np.uint8), np.array([[[0], [255]]], np.uint8)]
    expected = (cv2.threshold(own, 0, 255, flag(kind) | flag(method))[1] for own in images)
    assert_close(ops.threshold(on_device(images, device), type=kind, method=method), expected)


def deep_scene(size, seed=0):
    """With as many levels as a sensor of 12 bits has."""
    return scene(size, seed) * np.uint16(16) + noise((*size, 1), np.uint16, seed) % 16


@pytest.mark.parametrize("kind", ["binary", "trunc"])
def test_otsu_of_uint16(device, kind):
    images = [deep_scene(size) for size in LARGE] + [noise((40, 50, 1), np.uint16)]
    expected = (cv2.threshold(own, 0, 65535, flag(kind) | flag("otsu"))[1] for own in images)
    assert_close(ops.threshold(on_device(images, device), type=kind, method="otsu"), expected)


def opencv_counts(image, mask, bins, ranges):
    # With no mask, OpenCV 5 puts some values that lie on an edge into the bin below it.
    mask = np.ones(image.shape[:2], np.uint8) if mask is None else mask
    planes = [np.ascontiguousarray(plane) for plane in image.transpose(2, 0, 1)]
    return np.array([cv2.calcHist([own], [0], mask, [bins], ranges).ravel() for own in planes])


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize(
    ("dtype", "channels", "bins", "ranges"),
    [
        *((np.uint8, channels, 256, None) for channels in (1, 2, 3, 4)),
        (np.uint8, 3, 7, (10, 200.5)),
        (np.uint8, 1, 2000, (-5, 300)),
        (np.uint16, 3, 256, None),
        (np.uint16, 1, 5000, (100, 60000)),
        (np.float32, 4, 33, (0.1, 0.9)),
    ],
)
def test_histogram(device, masked, dtype, channels, bins, ranges):
    images = ragged(channels, dtype, LARGE)
    masks = [own // 128 * own for own in ragged(1, sizes=LARGE, seed=1)]
    mask = on_device(masks, device) if masked else None
    result = ops.histogram(on_device(images, device), mask=mask, hist_size=bins, ranges=ranges)
    for actual, image, own in zip(arrays(result), images, masks, strict=True):
        limits = ranges or (0, np.iinfo(dtype).max + 1)
        assert actual.dtype == np.int32
        assert np.array_equal(actual, opencv_counts(image, own if masked else None, bins, limits))


def test_histogram_of_floats_counts_white_and_no_nan(device):
    image = np.array([[0, 0.25, 0.5, 1, 1.01, -0.01, np.nan, np.inf]], np.float16)
    result = ops.histogram(pf.as_tensor(image, layout="HW").to(device), hist_size=4)
    assert result.to("cpu").numpy().tolist() == [1, 1, 1, 1]


def test_one_mask_of_bools_serves_all_samples(device):
    images, mask = noise((3, 9, 11, 1)), noise((9, 11, 1)) > 99
    result = ops.histogram(on_device(images, device), mask=pf.as_tensor(mask).to(device))
    expected = [[np.bincount(image[mask], minlength=256)] for image in images]
    assert np.array_equal(result.to("cpu").numpy(), expected)


@pytest.mark.parametrize(
    ("limit", "grid"), [(40, (8, 8)), (2, (4, 2)), (0, (3, 5)), (0.01, (1, 1)), (3.5, (2, 9))]
)
def test_clahe(device, limit, grid):
    images = [scene(size) for size in [(1, 1), (7, 13), (16, 128), (140, 136), (45, 131)]]
    expected = map(cv2.createCLAHE(limit, grid).apply, images)
    assert_close(ops.clahe(on_device(images, device), limit, grid), expected)


@pytest.mark.parametrize(("limit", "grid"), [(0, (2, 2)), (40, (3, 2)), (300, (1, 2))])
def test_clahe_of_uint16(device, limit, grid):
    images = [deep_scene((1, 1)), deep_scene((45, 131))]
    images.append(np.dstack([deep_scene((60, 48)), noise((60, 48, 1), np.uint16)]))
    clahe = cv2.createCLAHE(limit, grid)
    expected = (cv2.merge([clahe.apply(own) for own in cv2.split(image)]) for image in images)
    assert_close(ops.clahe(on_device(images, device), limit, grid), expected)


def test_clahe_takes_each_channel_and_sample_alone(device):
    images = [np.dstack([scene((24, 64), seed + i) for i in range(3)]) for seed in (0, 3)]
    limits, grids = [2, 5], [(2, 3), (4, 2)]
    expected = [
        cv2.merge([cv2.createCLAHE(limit, grid).apply(own) for own in cv2.split(image)])
        for image, limit, grid in zip(images, limits, grids, strict=True)
    ]
    assert_close(ops.clahe(on_device(images, device), limits, grids), expected)
    planes = pf.as_tensor(images[0].transpose(2, 0, 1).copy(), layout="CHW").to(device)
    actual = ops.clahe(planes, limits[0], grids[0]).to("cpu").numpy()
    assert np.array_equal(actual.transpose(1, 2, 0), expected[0])


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_composite_gives_pillows_bytes(device, mode):
    layers = [ragged(len(mode)), ragged(len(mode), seed=1), ragged(1, seed=2)]

    def pillow(front, back, mask):
        pairs = [(front, mode), (back, mode), (mask, "L")]
        images = (Image.frombytes(kind, own.shape[1::-1], own.tobytes()) for own, kind in pairs)
        return np.array(Image.composite(*images))

    assert_close(ops.composite(*(on_device(own, device) for own in layers)), map(pillow, *layers))


@pytest.mark.parametrize(
    ("dtype", "mask_dtype", "full", "tolerance"),
    [
        (np.float32, np.uint8, 255, 2e-7),
        (np.float16, np.float32, 1, 2.5e-4),
        (np.uint16, np.uint16, 65535, 0.52),
        (np.uint8, np.float16, 1, 0.501),
    ],
)
def test_composite_of_other_dtypes(device, dtype, mask_dtype, full, tolerance):
    layers = [ragged(3, dtype), ragged(3, dtype, seed=1), ragged(1, mask_dtype, seed=2)]
    result = ops.composite(*(on_device(own, device) for own in layers))
    for actual, front, back, mask in zip(arrays(result), *layers, strict=True):
        assert actual.dtype == dtype
        exact = back + (front.astype(float) - back) * mask / full
        assert np.abs(actual - exact).max() <= tolerance


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_composite_of_views_by_bools(device, dtype):
    whole, mask = noise((20, 40, 3), dtype), noise((20, 17, 1)) > 127
    front, back = whole[:, 1:18], whole[::-1, 20:37, ::-1]
    layers = view(whole, front, device), view(whole, back, device), pf.as_tensor(mask).to(device)
    assert np.array_equal(ops.composite(*layers).to("cpu").numpy(), np.where(mask, front, back))


def image(channels, dtype=np.uint8, height=4):
    return pf.as_tensor(noise((height, 5, channels), dtype))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.threshold(image(1)), "thresh is required"),
        (lambda: ops.threshold(image(3), method="otsu"), "3 channels, and the method otsu takes 1"),
        (lambda: ops.threshold(image(1, np.float32), method="triangle"), "float32.*takes uint8"),
        (lambda: ops.threshold(image(1, np.uint16), method="triangle"), "uint16.*takes uint8$"),
        (lambda: ops.histogram(image(1), ranges=(5, 5)), "low must be below high"),
        (lambda: ops.histogram(image(1), mask=image(3)), "mask is 4x5x3; it must be 4x5x1"),
        (lambda: ops.histogram(image(1), mask=image(1, np.float32)), "mask is float32"),
        (lambda: ops.clahe(image(1, np.float32)), "float32; it must be uint8"),
        (lambda: ops.clahe(image(1), 2, 65), "tile_grid_size is 65"),
        (lambda: ops.composite(image(3), image(4), image(1)), "have 3 and 4 channels"),
        (lambda: ops.composite(image(3), image(3, np.uint16), image(1)), "background is uint16"),
        (lambda: ops.composite(image(3), image(3, height=6), image(1)), "background is 6x5"),
        (lambda: ops.composite(image(3), image(3), image(1, height=6)), "mask is 6x5x1"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
