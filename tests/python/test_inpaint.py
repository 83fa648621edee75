"""Inpainting against OpenCV's, and against the pixels that were removed."""

import cv2
import numpy as np
import pytest
from drawing import fetched, noise, placed
from numpy.testing import assert_allclose, assert_array_equal

import pixfeed as pf
from pixfeed import ops


def holes(shape, seed, line=0, disc=0):
    mask = np.zeros(shape[:2], np.uint8)
    for ends in np.random.default_rng(seed).integers(0, min(shape[:2]), (3, 4)).tolist():
        if line:
            cv2.line(mask, ends[:2], ends[2:], 255, line)
        if disc:
            cv2.circle(mask, ends[:2], disc, 255, -1)
    return mask


def distances(images, masks, radius, device):
    """In the holes, on average: from ours to OpenCV's, and from each to the truth."""
    damaged = [image * (mask == 0)[..., None] for image, mask in zip(images, masks, strict=True)]
    results, rows = fetched(ops.inpaint(placed(damaged, device), masks, radius)), []
    for ours, given, image, mask in zip(results, damaged, images, masks, strict=True):
        assert_array_equal(ours[mask == 0], image[mask == 0])
        theirs = cv2.inpaint(given, mask, radius, cv2.INPAINT_TELEA)
        pairs = (ours, theirs), (ours, image), (theirs, image)
        rows.append([cv2.absdiff(*pair)[mask > 0].mean() for pair in pairs])
    return np.mean(rows, 0)


@pytest.mark.parametrize("radius", [3, 7])
@pytest.mark.parametrize("kind", [{"line": 1}, {"line": 9}, {"disc": 30}], ids=str)
def test_photos_are_restored_as_well_as_by_opencv(photos, kind, radius):
    images = fetched(ops.resize(pf.decode(photos[::20]), (256, 256)))
    masks = [holes((256, 256), seed, **kind) for seed in range(len(images))]
    apart, our_error, their_error = distances(images, masks, radius, "cpu")
    assert apart < 5
    assert our_error < their_error * 1.01


def test_smooth_images_are_restored_as_well_as_by_opencv(device):
    images = [cv2.resize(noise((4, 4, 3), i), (90, 70), interpolation=2) for i in range(4)]
    masks = [holes((70, 90), seed, 3, 6) for seed in range(len(images))]
    apart, our_error, their_error = distances(images, masks, 3, device)
    assert apart < 5
    assert our_error < their_error * 1.01


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
def test_the_devices_agree_on_a_ragged_batch(dtype):
    shapes = [(50, 140, 4), (1, 1, 4), (1, 40, 4), (37, 1, 4), (40, 40, 4)]
    images = [noise(shape, 0, np.dtype(dtype)) for shape in shapes]
    masks = [(holes(shape, 0, 2, 15) > 0) | (noise(shape[:2]) < 40) for shape in shapes]
    on_cpu, on_gpu = (
        fetched(ops.inpaint(placed(images, device), masks, [3, 1, 2, 9, 1]))
        for device in ("cpu", "gpu")
    )
    for pair in zip(on_cpu, on_gpu, strict=True):
        assert_array_equal(*pair)
    assert (on_cpu[0] != images[0])[masks[0]].mean() > 0.9


@pytest.mark.parametrize("radius", [1, 4])
def test_what_was_in_the_hole_is_never_read(device, radius):
    mask = (holes((60, 70), 1, 5, 22) > 0) | (noise((60, 70)) < 200)
    planes = np.where(mask, np.nan, np.float32([0.25, 0.5, 7])[:, None, None]).astype(np.float32)
    result = fetched(ops.inpaint(placed(planes, device, "CHW"), mask, radius))
    assert_allclose(result / np.float32([0.25, 0.5, 7])[:, None, None], 1, rtol=1e-5)


def test_no_hole_and_nothing_but_hole(device):
    image = noise((20, 30))
    for mask in (np.zeros_like(image), np.ones_like(image)):
        assert_array_equal(fetched(ops.inpaint(placed(image, device), mask)), image)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_deepest_hole(device, axis):
    image, mask = np.expand_dims(noise(2050), axis), np.expand_dims(np.arange(2050) > 0, axis)
    with pytest.raises(ValueError, match="sample 0: mask has a pixel that is more than 2048"):
        ops.inpaint(placed(image, device), mask)
    image, mask = image[:2049, :2049], mask[:2049, :2049]
    assert (fetched(ops.inpaint(placed(image, device), mask)) == image[0, 0]).all()


def test_a_mask_may_have_a_channel(device):
    image, mask = noise((9, 12, 3)), noise((9, 12, 1)) > 200
    expected = fetched(ops.inpaint(image, mask[..., 0]))
    assert_array_equal(fetched(ops.inpaint(placed(image, device), mask)), expected)
    for masks in ([mask] * 2, np.stack([mask] * 2)):
        assert_array_equal(fetched(ops.inpaint(placed([image] * 2, device), masks)), [expected] * 2)


def test_a_mask_of_another_size_is_named():
    with pytest.raises(ValueError, match="mask is 4x6, and image is 4x5"):
        ops.inpaint(noise((4, 5)), noise((4, 6)))
