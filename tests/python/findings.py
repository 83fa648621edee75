"""Moving the inputs and results of the operators that measure and match."""

import numpy as np

import pixfeed as pf


def tensor(array, device, layout=None):
    if layout is None:
        layout = "HW" if array.ndim == 2 else "HWC"
    return pf.as_tensor(array, layout=layout).to(device)


def batch(arrays, device, layout="HW"):
    return pf.as_batch([pf.as_tensor(array, layout=layout) for array in arrays]).to(device)


def arrays(result):
    """A Tensor as an array, a Batch as a list of them, and several results as a tuple of those."""
    if isinstance(result, tuple):
        return tuple(map(arrays, result))
    result = result.to("cpu")
    if isinstance(result, pf.Batch):
        return [np.array(result[i].numpy()) for i in range(len(result))]
    return np.array(result.numpy())


def assert_same(ours, expected):
    assert ours.shape == np.shape(expected)
    np.testing.assert_array_equal(ours, expected)
