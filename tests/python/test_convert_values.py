"""color_twist, channel_reorder, convert_to and brightness_contrast."""

import cv2
import numpy as np
import pytest
from pointwise import SIZES, arrays, assert_close, noise, on_device, ragged

import pixfeed as pf
from pixfeed import ops, transforms

DTYPES = [np.uint8, np.uint16, np.float16, np.float32]
DEPTHS = {np.uint8: cv2.CV_8U, np.uint16: cv2.CV_16U, np.float32: cv2.CV_32F}


def white(dtype):
    return np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1


def assert_nearest(batch, exact, dtype):
    """Each value is `exact` in the dtype, but for float32's own roundings."""
    for actual, own in zip(arrays(batch), exact, strict=True):
        assert (actual.dtype, actual.shape) == (dtype, own.shape)
        is_whole = np.issubdtype(dtype, np.integer)
        half_step = 0.5 if is_whole else np.spacing(np.abs(own).astype(dtype)).astype(float) / 2
        error = np.abs(actual - (own.clip(0, white(dtype)) if is_whole else own))
        assert (error <= half_step + 1e-6 * white(dtype)).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [3, 4])
def test_color_twist_with_a_matrix_for_each_sample(device, dtype, channels):
    images = ragged(channels, dtype)
    matrices = (noise((len(images), 3, 4), np.float32) * 1.5 - 0.5) * [1, 1, 1, white(dtype) / 2]
    exact = [
        np.dstack([cv2.transform(image[..., :3].astype(np.float64), matrix), image[..., 3:]])
        for image, matrix in zip(images, matrices, strict=True)
    ]
    assert_nearest(ops.color_twist(on_device(images, device), matrices), exact, dtype)


def test_color_twist_is_within_a_level_of_opencv(device):
    sepia = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
    result = ops.color_twist(on_device(ragged(3), device), sepia)
    assert_close(result, (cv2.transform(image, sepia) for image in ragged(3)), 1)


def test_a_huge_twist_saturates(device):
    image = np.full((3, 5, 3), 200, np.uint8)
    result = ops.color_twist(on_device([image], device), np.diag([3e38, -3e38, 1e5]))
    assert (arrays(result)[0] == [255, 0, 255]).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("channels", "order"),
    [(3, [2, 0, 1]), (4, [3, -1, 0, 0]), (1, [0, -1]), (2, [1, 0, 1]), (4, [2]), (3, [-1, 2])],
)
def test_channel_reorder(device, dtype, channels, order):
    images = ragged(channels, dtype)
    expected = (np.dstack([image, np.zeros_like(image)])[..., order] for image in images)
    assert_close(ops.channel_reorder(on_device(images, device), order), expected)


def test_channel_reorder_for_each_sample(device):
    images, orders = ragged(3), [[0, 1, 2], [2, 1, 0], [1, 1, 1], [2, 0, 1]]
    expected = (image[..., order] for image, order in zip(images, orders, strict=True))
    assert_close(ops.channel_reorder(on_device(images, device), orders), expected)


@pytest.mark.parametrize("source", DTYPES)
@pytest.mark.parametrize("target", DTYPES)
@pytest.mark.parametrize("varies", [False, True])
def test_convert_to(device, source, target, varies):
    images = ragged(3, source)
    gain, offset = 1.3 * white(target) / white(source), -0.1 * white(target)
    gains = [gain * (1 + varies * i / 8) for i in range(len(images))]
    result = ops.convert_to(on_device(images, device), target, gains if varies else gain, offset)
    exact = (own.astype(float) * alpha + offset for own, alpha in zip(images, gains, strict=True))
    assert_nearest(result, exact, target)


@pytest.mark.parametrize("source", DEPTHS)
@pytest.mark.parametrize("target", [np.uint8, np.uint16])
def test_convert_to_rounds_ties_and_saturates_as_opencv(device, source, target):
    image = np.arange(256).reshape(16, 16, 1).astype(source)
    for alpha, beta in [(0.5, 0), (1.5, -20), (-400, 70000.5)]:
        expected = cv2.addWeighted(image, alpha, image, 0, beta, dtype=DEPTHS[target])
        assert_close(ops.convert_to(on_device([image], device), target, alpha, beta), [expected])


def test_convert_to_takes_any_float(device):
    image = np.array([[[np.nan], [np.inf], [-np.inf], [3e38], [-3e38], [-0.0]]], np.float32)
    (actual,) = arrays(ops.convert_to(on_device([image], device), "uint8"))
    assert actual.ravel().tolist() == [0, 255, 0, 255, 0, 0]


def test_convert_to_keeps_the_dtype_by_default(device):
    images = ragged(1, np.uint16)
    assert_close(
        ops.convert_to(on_device(images, device), alpha=-1, beta=65535), map(np.invert, images)
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("center", [None, 0.25])
def test_brightness_contrast(device, dtype, center):
    images, shift = ragged(4, dtype), -0.05 * white(dtype)
    brightness, contrast = [1.2, 0.7, 1, 0.9], [0.6, 1.7, 1.1, -1]
    center = center and center * white(dtype)
    middle = center or {np.uint8: 128, np.uint16: 32768}.get(dtype, 0.5)
    exact = (
        shift + b * (middle + c * (image.astype(float) - middle))
        for image, b, c in zip(images, brightness, contrast, strict=True)
    )
    result = ops.brightness_contrast(on_device(images, device), brightness, contrast, shift, center)
    assert_nearest(result, exact, dtype)


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_values_keep_their_channels_across_strips(device, layout, channels):
    image = noise((75, 131, channels), np.float32)
    mean, std = noise((2, channels), np.float32) + np.float32(0.1)
    axes = (0, 1, 2) if layout == "HWC" else (2, 0, 1)
    tensor = pf.as_tensor(image.transpose(axes).copy(), layout=layout).to(device)
    actual = ops.normalize(tensor, mean, std).to("cpu").numpy()
    assert np.array_equal(actual, ((image - mean) / std).transpose(axes))
    actual = ops.convert_to(tensor, "uint8", 256).to("cpu").numpy()
    assert np.array_equal(actual, np.rint(image * 256).clip(0, 255).transpose(axes))


def test_every_nan_becomes_the_same_half(device):
    nans = np.full((3, 7, 1), 0xFFD12345, np.uint32).view(np.float32)
    halves = ops.to_dtype(pf.as_tensor(nans).to(device), "float16").to("cpu").numpy()
    assert (halves.view(np.uint16) == np.float16("nan").view(np.uint16)).all()


def test_fusing_changes_no_bit(device):
    steps = [
        ops.horizontal_flip,
        lambda x: ops.brightness_contrast(x, 1.1, 0.8),
        lambda x: ops.threshold(x, 90, type="tozero"),
        lambda x: ops.convert_to(x, "float16", 1 / 255, -0.5),
    ]
    batch = expected = on_device(ragged(3, sizes=SIZES[1:]), device)
    for step in steps:
        expected = step(expected)
    assert_close(transforms.Compose(steps)(batch), arrays(expected))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.color_twist(x, np.eye(3)), "1 channel; it must have 3 or 4"),
        (lambda x: ops.color_twist(x, np.ones((2, 5))), "10 numbers; it must be 3x4 or 3x3"),
        (lambda x: ops.channel_reorder(x, [0, 1]), "order holds 1, and the image has 1 channel"),
        (lambda x: ops.brightness_contrast(x, 1e30, 1e30), "past float32"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(pf.as_tensor(noise((4, 4, 1))))
