"""The bilateral filters, against OpenCV and against their definition."""

import cv2
import numpy as np
import pytest
from filtering import BORDERS, SIZES, assert_close, check, images_of, results, without_ipp

import pixfeed as pf
from pixfeed import ops


def by_definition(image, guide, radius, sigma_color, sigma_space):
    """The joint filter of Petschnigg and others (2004), with OpenCV's window and distance."""
    margins = ((radius, radius), (radius, radius), (0, 0))
    values, colors = (np.pad(own.astype(float), margins, "reflect") for own in (image, guide))
    sums = totals = 0
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if (distance := np.hypot(y - radius, x - radius)) <= radius:
            shifted = np.s_[y : y + image.shape[0], x : x + image.shape[1]]
            difference = np.abs(colors[shifted] - guide).sum(2, keepdims=True)
            weight = np.exp(-((distance / sigma_space) ** 2 + (difference / sigma_color) ** 2) / 2)
            sums, totals = sums + weight * values[shifted], totals + weight
    mean = sums / totals
    return (mean if image.dtype.kind == "f" else np.rint(mean)).astype(image.dtype)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("d", "sigma_space"), [(1, 2), (5, 75), (8, 1.5), (0, 2.2), (17, 6)])
@pytest.mark.parametrize(
    ("dtype", "sigma_color", "tolerance"), [("uint8", 80, 1), ("float32", 0.3, 1e-4)]
)
def test_against_opencv(channels, d, sigma_space, dtype, sigma_color, tolerance):
    check(
        lambda x: ops.bilateral_filter(x, d, sigma_color, sigma_space),
        lambda image: cv2.bilateralFilter(image, d, sigma_color, sigma_space),
        images_of(dtype, channels),
        tolerance,
    )


@pytest.mark.parametrize("border", BORDERS)
def test_borders_and_an_image_that_guides_itself(border):
    images = images_of("uint8")
    made = results(lambda x: ops.bilateral_filter(x, 5, 150, 3, border), images)
    expected = [
        without_ipp(cv2.bilateralFilter, image, 5, 150, 3, borderType=BORDERS[border])
        for image in images
    ]
    assert_close(made, expected, 1)
    wrong = np.concatenate([a.ravel() != b.ravel() for a, b in zip(made, expected, strict=True)])
    assert wrong.mean() < 0.001
    assert_close(
        results(lambda x: ops.joint_bilateral_filter(x, x, 5, 150, 3, border), images), made
    )


@pytest.mark.parametrize(
    ("dtype", "channels", "sigma", "tolerance"),
    [("uint8", 4, 90, 1), ("uint16", 1, 9000, 1), ("float16", 2, 0.2, 1e-3)],
)
def test_images_that_opencv_refuses(dtype, channels, sigma, tolerance):
    check(
        lambda x: ops.bilateral_filter(x, 5, sigma, 2),
        lambda image: by_definition(image, image, 2, sigma, 2),
        images_of(dtype, channels),
        tolerance,
    )


@pytest.mark.parametrize(
    ("dtype", "channels", "guide_channels", "tolerance"),
    [("uint8", 3, 1, 1), ("float32", 1, 3, 1e-5), ("float32", 4, 2, 1e-5)],
)
def test_joint_filter(dtype, channels, guide_channels, tolerance):
    images, guides = images_of(dtype, channels), images_of("uint8", guide_channels)
    radii, sigmas = [1, 2, 8, 3, 2], [10, 30, 50, 70, 200]
    diameters = [2 * radius + 1 for radius in radii]
    assert_close(
        results(
            lambda x, y: ops.joint_bilateral_filter(x, y, diameters, sigmas, 3), images, guides
        ),
        [by_definition(*own, 3) for own in zip(images, guides, radii, sigmas, strict=True)],
        tolerance,
    )


def test_nans_and_infinities_stay_where_they_are():
    image = np.full((7, 9, 1), 0.5, np.float32)
    image[2, 2], image[3, 4], image[5, 5] = np.nan, np.inf, -1e30
    assert_close(results(lambda x: ops.bilateral_filter(x, 5, 0.1, 2), [image]), [image], 1e-6)


def test_refusals():
    first, second = (pf.as_tensor(image) for image in images_of("uint8", sizes=SIZES[1:3]))
    with pytest.raises(ValueError, match="joint is 37x5, and image is 2x7"):
        ops.joint_bilateral_filter(first, second, 3, 10, 10)
    with pytest.raises(ValueError, match="sigma_space is 75; over 42, d must"):
        ops.bilateral_filter(first, 0, 75, 75)
    with pytest.raises(ValueError, match="sigma_color"):
        ops.bilateral_filter(first, 3, 0, 1)
