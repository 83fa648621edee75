"""average_blur, gaussian, conv2d, laplacian and adaptive_threshold, against OpenCV."""

import cv2
import numpy as np
import pytest
from filtering import BORDERS, assert_close, bordered, check, images_of, results

import pixfeed as pf
from pixfeed import ops

DTYPES = ["uint8", "uint16", "float32"]


def pair(size):
    return size if isinstance(size, tuple) else (size, size)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("ksize", [1, 2, 3, 5, 7, 9, 15, 16, (2, 1), (1, 6), (40, 3), 35])
def test_average_blur(dtype, ksize):
    is_exact = dtype == "uint8" and np.prod(pair(ksize)) <= 256
    check(
        lambda x: ops.average_blur(x, ksize),
        lambda image: cv2.blur(image, pair(ksize)),
        images_of(dtype),
        0 if is_exact else 1e-5 if dtype == "float32" else 1,
    )


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("ksize", "anchor"), [((4, 3), (0, 2)), ((13, 9), (12, -1))])
def test_average_blur_with_an_anchor(border, ksize, anchor):
    def blur(image, border_type):
        return cv2.blur(image, ksize, anchor=anchor, borderType=border_type)

    check(
        lambda x: ops.average_blur(x, ksize, anchor, border),
        lambda image: bordered(blur, image, border, 13),
        images_of("uint8", 4),
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_the_mean_of_white_is_white(dtype):
    white = [np.full((3, 9, 1), np.iinfo(dtype).max, dtype)] * 5
    sizes = [[2, 1], [2, 2], [15, 15], [16, 16], [1023, 1023]]
    assert_close(results(lambda x: ops.average_blur(x, sizes), white), white)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("ksize", "sigma_x", "sigma_y"),
    [
        *[(size, 0, 0) for size in (1, 3, 5, 7, 9, 11, 15, 33)],
        (5, 1.3, 0),
        (7, 0.1, 2),
        ((3, 9), 0.8, 4),
        ((21, 1), 0, 0),
        (0, 1.1, 0),
        ((0, 3), 6.5, 0.7),
    ],
)
def test_gaussian(dtype, ksize, sigma_x, sigma_y):
    check(
        lambda x: ops.gaussian(x, ksize, sigma_x, sigma_y),
        lambda image: cv2.GaussianBlur(image, pair(ksize), sigmaX=sigma_x, sigmaY=sigma_y),
        images_of(dtype),
        1e-5 if dtype == "float32" else 0,
    )


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("dtype", "channels", "ksize"),
    [("uint8", 1, 3), ("uint8", 2, 7), ("uint8", 1, 19), ("float32", 4, 5), ("float32", 1, 13)],
)
def test_gaussian_borders(border, dtype, channels, ksize):
    def blur(image, border_type):
        return cv2.GaussianBlur(image, (ksize, ksize), 3, borderType=border_type)

    check(
        lambda x: ops.gaussian(x, ksize, 3, border=border),
        lambda image: bordered(blur, image, border, ksize),
        images_of(dtype, channels),
        1e-5 if dtype == "float32" else 0,
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [("uint8", 0), ("float32", 1e-5)])
def test_the_longest_gaussian_over_several_tiles(dtype, tolerance):
    check(
        lambda x: ops.gaussian(x, (1023, 21), 200),
        lambda image: cv2.GaussianBlur(image, (1023, 21), 200),
        images_of(dtype, 4, [(9, 300), (50, 3)]),
        tolerance,
    )


def test_each_sample_has_its_own_gaussian():
    rng = np.random.default_rng(0)
    images = images_of("uint8", sizes=[(9, 11)] * 60)
    sigmas = rng.uniform(0.2, 5, len(images))
    assert_close(
        results(lambda x: ops.gaussian(x, sigma_x=sigmas), images),
        [
            cv2.GaussianBlur(image, (0, 0), sigma)
            for image, sigma in zip(images, sigmas, strict=True)
        ],
    )


def weights(*shape):
    kernel = np.random.default_rng(shape).uniform(-0.4, 1, shape)
    return (kernel / np.abs(kernel).sum()).astype(np.float32)


@pytest.mark.parametrize(("dtype", "tolerance"), [("uint8", 1), ("uint16", 1), ("float32", 1e-5)])
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (5, 5), (7, 7), (2, 5), (1, 33), (17, 16)])
def test_conv2d(dtype, tolerance, shape):
    kernel = weights(*shape)
    check(
        lambda x: ops.conv2d(x, kernel),
        lambda image: cv2.filter2D(image, -1, kernel),
        images_of(dtype),
        tolerance,
    )


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("shape", "anchor"), [((3, 4), (3, 0)), ((9, 5), (1, 8))])
def test_conv2d_of_whole_numbers_is_exact(border, shape, anchor):
    kernel = np.random.default_rng(0).integers(-2, 3, shape) / 4

    def convolve(image, border_type):
        return cv2.filter2D(image, -1, kernel, anchor=anchor, delta=100, borderType=border_type)

    check(
        lambda x: ops.conv2d(x, kernel, anchor, 100, border),
        lambda image: bordered(convolve, image, border, 9),
        images_of("uint8", 1),
    )


@pytest.mark.parametrize("weight", [1e5, -1e5, 1e6, -1e30, 1e-11, 1e-30])
def test_conv2d_of_uint8_with_weights_far_from_one(weight):
    kernel = np.array([[0.5, 0, weight]], np.float32)
    check(
        lambda x: ops.conv2d(x, kernel),
        lambda image: cv2.filter2D(image, cv2.CV_32F, kernel).clip(0, 255).round().astype("uint8"),
        [image * (image > 128) for image in images_of("uint8", sizes=[(9, 40)])],
        1,
    )


def test_a_kernel_must_be_a_matrix():
    with pytest.raises(TypeError, match="must be a matrix"):
        ops.conv2d(images_of("uint8")[1], [1, 2, 1])


def test_each_sample_has_its_own_kernel():
    images = images_of("float32", 4)
    kernels = [weights(3, 3), weights(1, 2), np.zeros((2, 2)), weights(8, 3), weights(5, 5)]
    assert_close(
        results(lambda x: ops.conv2d(x, [own.tolist() for own in kernels], delta=0.5), images),
        [cv2.filter2D(*own, delta=0.5) for own in zip(images, [-1] * 5, kernels, strict=True)],
        1e-5,
    )


def test_a_weight_of_zero_does_not_spread_a_nan():
    image = np.ones((5, 5, 1), np.float32)
    image[2, 2] = np.nan
    (result,) = results(ops.laplacian, [image])
    assert np.argwhere(np.isnan(result[..., 0])).tolist() == [
        [1, 2],
        [2, 1],
        [2, 2],
        [2, 3],
        [3, 2],
    ]


@pytest.mark.parametrize("ksize", [1, 3, 5, 7])
@pytest.mark.parametrize(
    ("dtype", "ddepth"), [("same", -1), (np.float32, cv2.CV_32F), (cv2.CV_16U, cv2.CV_16U)]
)
def test_laplacian_of_uint8(ksize, dtype, ddepth):
    check(
        lambda x: ops.laplacian(x, ksize, dtype=dtype),
        lambda image: cv2.Laplacian(image, ddepth, ksize=ksize),
        images_of("uint8"),
    )


@pytest.mark.parametrize("ksize", [1, 3, 5, 11, 31])
def test_laplacian_of_floats(ksize):
    second, smooth = cv2.getDerivKernels(2, 0, ksize, ktype=cv2.CV_64F)
    scale = 1 / (2 * np.abs(second).sum() * smooth.sum())
    options = {"ksize": ksize, "scale": scale, "delta": 0.25}
    check(
        lambda x: ops.laplacian(x, **options, border="reflect"),
        lambda image: cv2.Laplacian(image, -1, **options, borderType=cv2.BORDER_REFLECT),
        images_of("float32", 1),
        1e-5,
    )


THRESHOLD_TYPES = {"binary": cv2.THRESH_BINARY, "binary_inv": cv2.THRESH_BINARY_INV}


@pytest.mark.parametrize("kind", THRESHOLD_TYPES)
@pytest.mark.parametrize(("size", "c"), [(3, 0), (5, -3.5), (11, 2.5), (15, 300), (7, -1e9)])
def test_adaptive_threshold_by_the_mean(kind, size, c):
    check(
        lambda x: ops.adaptive_threshold(x, 200.5, "mean", THRESHOLD_TYPES[kind], size, c),
        lambda image: cv2.adaptiveThreshold(
            image, 200.5, cv2.ADAPTIVE_THRESH_MEAN_C, THRESHOLD_TYPES[kind], size, c
        ),
        [image // 16 for image in images_of("uint8", 1)] + images_of("uint8", 1),
    )


@pytest.mark.parametrize("size", [3, 7, 11, 25])
@pytest.mark.parametrize("method", ["mean", "gaussian"])
def test_adaptive_threshold_differs_only_at_ties(method, size):
    images = [image // 16 for image in images_of("uint8")]
    made = results(lambda x: ops.adaptive_threshold(x, 255, method, "binary", size, 2), images)
    code = getattr(cv2, f"ADAPTIVE_THRESH_{method.upper()}_C")
    blur, extra = (cv2.blur, ()) if method == "mean" else (cv2.GaussianBlur, (0,))
    for image, result in zip(images, made, strict=True):
        for channel, plane in enumerate(cv2.split(image)):
            expected = cv2.adaptiveThreshold(plane, 255, code, cv2.THRESH_BINARY, size, 2)
            means = blur(plane.astype(float), (size, size), *extra, borderType=cv2.BORDER_REPLICATE)
            is_clear = np.abs(means % 1 - 0.5) > 0.001
            assert np.array_equal(result[..., channel][is_clear], expected[is_clear])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ops.average_blur(x, 3, anchor=(3, 0)), r"anchor \(3, 0\) is outside"),
        (lambda x: ops.average_blur(x, (1, 3), anchor=1), r"anchor \(1, 1\) is outside"),
        (lambda x: ops.average_blur(x, 1024), "ksize"),
        (lambda x: ops.gaussian(x, (3, 4)), "ksize holds 4; it must be odd"),
        (ops.gaussian, "sigma_x is 0; where ksize is 0"),
        (lambda x: ops.gaussian(x, (3, 0), 1, 128), "sigma_y is 128"),
        (lambda x: ops.laplacian(x, 2), "ksize holds 2"),
        (lambda x: ops.conv2d(x, np.ones((128, 1))), "kernel is 128x1"),
        (lambda x: ops.conv2d(x, [[np.nan]]), "kernel"),
        (lambda x: ops.adaptive_threshold(x, block_size=4), "block_size holds 4"),
        (lambda x: ops.adaptive_threshold(ops.to_dtype(x)), "the input must be uint8"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call(pf.as_tensor(np.zeros((4, 4, 3), np.uint8)))
