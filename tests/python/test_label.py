import cv2
import numpy as np
import pytest
from findings import arrays, assert_same, batch, tensor
from scipy import ndimage

import pixfeed as pf
from pixfeed import ops

SIZES = [(1, 1), (1, 70), (70, 1), (9, 31), (17, 32), (12, 33), (40, 64), (33, 97), (130, 161)]


def reference(foreground, connectivity):
    reach = foreground.ndim if connectivity in (8, 26) else 1
    return ndimage.label(
        foreground != 0, ndimage.generate_binary_structure(foreground.ndim, reach)
    )[0]


def renumbered(labels):
    """From 1, in the raster order of first pixels."""
    values, firsts = np.unique(labels[labels != 0], return_index=True)
    numbers = np.zeros(labels.max() + 1, np.int32)
    numbers[values[np.argsort(firsts)]] = np.arange(1, len(values) + 1)
    return numbers[labels]


def speckles(rng, shape, density):
    return (rng.random(shape) < density) * rng.integers(1, 256, shape, dtype=np.uint8)


def spiral(side):
    image = np.zeros((side, side), np.uint8)
    turns = np.linspace(0, side // 10 * 2 * np.pi, 2000)
    points = side / 2 + 0.78 * turns[:, None] * np.stack([np.cos(turns), np.sin(turns)], 1)
    return cv2.polylines(image, [points.astype(np.int32)], False, 1)


@pytest.mark.parametrize("connectivity", [4, 8])
def test_labels_are_scipys(device, connectivity):
    rng = np.random.default_rng(connectivity)
    images = [speckles(rng, size, density) for size in SIZES for density in (0, 0.4, 0.6, 0.9, 1)]
    checkers = (np.indices((35, 99)).sum(0) % 2).astype(np.uint8)
    comb = np.ones((60, 131), np.uint8)
    comb[:-1, 1::2] = 0
    images += [checkers, comb, spiral(150), 1 - spiral(150)]
    results = arrays(ops.label(batch(images, device), connectivity=connectivity))
    for ours, image in zip(results, images, strict=True):
        assert ours.dtype == np.int32
        assert_same(ours, reference(image, connectivity))


def test_large_images_in_which_many_threads_join_one_component(device):
    rng = np.random.default_rng(0)
    images = [speckles(rng, (2100, 2048), 0.59)]  # where components start to span the image
    labels, stats, _ = arrays(ops.label(batch(images, device), connectivity=4, stats=True))
    expected = reference(images[0], 4)
    assert_same(labels[0], expected)
    assert_same(stats[0][:, 4], np.bincount(expected.ravel())[1:])


@pytest.mark.parametrize("connectivity", [4, 8])
def test_statistics_are_opencvs(device, connectivity):
    rng = np.random.default_rng(1)
    images = [speckles(rng, size, density) for size in SIZES for density in (0, 0.5, 1)]
    found = ops.label(batch(images, device), connectivity=connectivity, stats=True)
    assert found._fields == ("labels", "stats", "centroids")
    for image, labels, stats, centroids in zip(images, *arrays(found), strict=True):
        expected = cv2.connectedComponentsWithStatsWithAlgorithm(
            image, connectivity, cv2.CV_32S, cv2.CCL_SAUF
        )
        assert_same(labels, expected[1])
        assert_same(stats, expected[2][1:])
        assert_same(centroids, expected[3][1:])


@pytest.mark.parametrize(("connectivity", "density"), [(6, 0.35), (26, 0.1), (26, 0.7)])
def test_volumes(device, connectivity, density):
    rng = np.random.default_rng(2)
    shapes = [(1, 1, 1), (9, 1, 40), (7, 9, 1), (1, 8, 8), (6, 11, 32), (8, 13, 70)]
    volumes = [speckles(rng, shape, density) for shape in shapes]
    found = ops.label(batch(volumes, device, "DHW"), connectivity=connectivity, stats=True)
    for volume, labels, stats, centroids in zip(volumes, *arrays(found), strict=True):
        expected = reference(volume, connectivity)
        assert_same(labels, expected)
        assert len(stats) == len(centroids) == expected.max()
        for index, (row, centroid) in enumerate(zip(stats, centroids, strict=True)):
            voxels = np.argwhere(expected == index + 1)[:, ::-1]
            assert_same(row, [*voxels.min(0), *np.ptp(voxels, axis=0) + 1, len(voxels)])
            assert_same(centroid, voxels.mean(0))


def test_the_default_joins_corners_but_not_frames(device):
    stack = speckles(np.random.default_rng(3), (4, 9, 40, 1), 0.3)
    within_frames = np.zeros((3, 3, 3))
    within_frames[1] = 1
    for layout, given, expected in [
        ("HWC", stack[0], reference(stack[0, ..., 0], 8)),
        ("DHWC", stack, reference(stack[..., 0], 26)),
        ("FHWC", stack, ndimage.label(stack[..., 0], within_frames)[0]),
    ]:
        labels = ops.label(tensor(given, device, layout))
        assert labels.layout == layout
        assert_same(arrays(labels), expected[..., None])


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "int64", "float16", "float32", "float64"]
)
def test_any_dtype_and_strides(device, dtype):
    image = np.random.default_rng(4).integers(0, 2, (41, 150)).astype(dtype)
    for view in (image, image[::-1, 3::2], image.T, image[:, 1:]):
        assert_same(arrays(ops.label(tensor(view, device))), reference(view, 8))
    assert_same(arrays(ops.label(tensor(image[None], device, "CHW")))[0], reference(image, 8))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    ("arguments", "is_foreground"),
    [
        ({"background": 3}, lambda x: x != 3),
        ({"background": -1}, lambda x: x >= 0),
        ({"background": 2.5}, lambda x: x >= 0),
        ({"min_threshold": 2.5}, lambda x: x > 2),
        ({"max_threshold": 1}, lambda x: x <= 1),
        ({"min_threshold": 2, "max_threshold": 3}, lambda x: (x == 2) | (x == 3)),
        ({"min_threshold": 300}, lambda x: x > 5),
    ],
)
def test_choosing_the_foreground(device, dtype, arguments, is_foreground):
    image = np.random.default_rng(5).integers(0, 5, (20, 80)).astype(dtype)
    labels = ops.label(tensor(image, device), connectivity=4, **arguments)
    assert_same(arrays(labels), reference(is_foreground(image), 4))


def test_a_threshold_is_rounded_as_the_image_was(device):
    image = np.float32([[0.1, 0.7, np.nan, 0, 0.7]])
    assert_same(arrays(ops.label(tensor(image, device), min_threshold=0.7)), [[0, 1, 0, 0, 2]])
    assert_same(arrays(ops.label(tensor(image, device), background=0.1)), [[0, 1, 1, 1, 1]])


@pytest.mark.parametrize("connectivity", [4, 8, 6, 26])
def test_by_value_keeps_classes_apart(device, connectivity):
    shape, layout = ((40, 100), "HW") if connectivity in (4, 8) else ((5, 9, 70), "DHW")
    classes = np.random.default_rng(6).integers(0, 5, shape)
    apart = sum(
        (reference(classes == value, connectivity) + value * classes.size) * (classes == value)
        for value in range(1, 5)
    )
    for given in (classes.astype(np.uint8), (classes != 0) * (classes + 2**60)):
        labels = ops.label(tensor(given, device, layout), connectivity=connectivity, by_value=True)
        assert_same(arrays(labels), renumbered(apart))


@pytest.mark.parametrize("has_mask", [False, True])
def test_small_islands_go_unless_the_mask_touches_them(device, has_mask):
    rng = np.random.default_rng(7)
    images = [speckles(rng, (50, 100), 0.5) for _ in range(4)]
    sizes = [0, 2, 40, 10**6]
    mask = (rng.random((50, 100)) < 0.02) & has_mask
    found = ops.label(
        batch(images, device),
        mask=tensor(mask, device) if has_mask else None,
        connectivity=4,
        min_size=sizes,
        stats=True,
    )
    for image, least, labels, stats, _ in zip(images, sizes, *arrays(found), strict=True):
        every = reference(image, 4)
        is_kept = np.bincount(every.ravel()) >= least
        is_kept[every[mask]] = True
        expected = renumbered(every * is_kept[every])
        assert_same(labels, expected)
        assert_same(stats[:, 4], np.bincount(expected.ravel())[1:])


def test_refusals(device):
    image = tensor(np.ones((4, 5), np.uint8), device)
    volume = tensor(np.ones((2, 4, 5), np.uint8), device, "DHW")
    for given, arguments, words in [
        (image, {"connectivity": 5}, "connectivity is 5"),
        (image, {"connectivity": 6}, "needs a volume"),
        (volume, {"connectivity": 8}, "6 or 26"),
        (tensor(np.ones((4, 5, 3), np.uint8), device), {}, "3 channels"),
        (image, {"mask": tensor(np.ones((5, 4), np.uint8), device)}, "mask is 5x4"),
        (np.ones((2, 4, 5), np.uint8), {}, "a volume DHW"),
        (volume, {"mask": image}, "mask has a depth of 1"),
    ]:
        with pytest.raises(ValueError, match=words):
            ops.label(given, **arguments)


def test_a_volume_past_the_limit_is_refused_at_once():
    huge = np.broadcast_to(np.uint8(1), (2048, 1024, 1024))
    with pytest.raises(ValueError, match="the limit is 1073741824 voxels"):
        ops.label(pf.as_tensor(huge, layout="DHW"))
