"""What the tests of drawing and of detection share."""

import numpy as np

import pixfeed as pf


def noise(shape, seed=0, dtype=np.uint8):
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.floating):
        return rng.random(shape).astype(dtype)
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def random_boxes(count, height, width, seed=0, largest=40):
    """Some reach past the image."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-10, (width, height), (count, 2))
    return np.hstack([corners, corners + rng.uniform(0, largest, (count, 2))]).astype(np.float32)


def placed(images, device, layout=None):
    """An array as a Tensor, or a list of them as a Batch."""
    wrap = pf.as_batch if isinstance(images, list) else pf.as_tensor
    return wrap(images, layout).to(device)


def fetched(result):
    result = result.to("cpu")
    return [own.numpy() for own in result] if isinstance(result, pf.Batch) else result.numpy()
