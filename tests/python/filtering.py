"""Images for the neighbourhood filters, and comparing those with a reference on both devices."""

import cv2
import numpy as np

import pixfeed as pf

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "wrap": cv2.BORDER_WRAP,
    "reflect101": cv2.BORDER_REFLECT_101,
}

# Smaller than any window; over one tile either way; with rows that are aligned and that are not.
SIZES = [(1, 1), (2, 7), (37, 5), (18, 48), (5, 181)]


def noise(rng, shape, dtype):
    """Floats run from 0 to 1."""
    if np.issubdtype(dtype, np.floating):
        return rng.random(shape).astype(dtype)
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def images_of(dtype, channels=3, sizes=SIZES):
    rng = np.random.default_rng(channels)
    return [noise(rng, (*size, channels), dtype) for size in sizes]


def without_ipp(function, *arguments, **options):
    """IPP rounds in its own ways."""
    was_used = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    try:
        return function(*arguments, **options)
    finally:
        cv2.ipp.setUseIPP(was_used)


def bordered(function, image, border, margin):
    """function(image, border_type) for any border. OpenCV's filters refuse to wrap."""
    if border != "wrap":
        return function(image, BORDERS[border])
    padded = np.pad(image, ((margin, margin), (margin, margin), (0, 0)), "wrap")
    return function(padded, cv2.BORDER_REPLICATE)[margin:-margin, margin:-margin]


def results(operator, *inputs, layout="HWC"):
    """The operator's arrays for lists of images. Both devices must give the same ones."""
    made = {}
    for device in ("cpu", "gpu"):
        batches = [pf.as_batch(images, layout=layout).to(device) for images in inputs]
        made[device] = [sample.numpy() for sample in operator(*batches).to("cpu")]
    for index, (on_cpu, on_gpu) in enumerate(zip(*made.values(), strict=True)):
        np.testing.assert_array_equal(on_gpu, on_cpu, f"the devices' sample {index}", strict=True)
    return made["cpu"]


def assert_close(actual, expected, tolerance=0):
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(
            ours.astype(np.float64),
            theirs.reshape(ours.shape).astype(np.float64),
            rtol=0,
            atol=tolerance,
            err_msg=f"sample {index}",
        )


def check(operator, reference, images, tolerance=0):
    expected = [without_ipp(reference, image) for image in images]
    assert_close(results(operator, images), expected, tolerance)
