"""copy_make_border, split and merge against OpenCV, stack against NumPy, and resize_volume against
PyTorch."""

import numpy as np
import pytest
from pointwise import arrays, assert_close, noise, on_device, ragged, view

import pixfeed as pf
from pixfeed import ops

cv2 = pytest.importorskip("cv2")

BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect101"]
DTYPES = [np.uint8, np.uint16, np.float32]
FILL = (7, 250, 100, 31)


def on_host(tensor):
    return tensor.to("cpu").numpy()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("border", BORDERS)
def test_borders(device, border, dtype):
    sizes = [(1, 1), (7, 13), (3, 750)]
    margins = [(2, 3, 4, 1), (9, 0, 45, 30), (0, 1, 0, 7)]
    for channels in (1, 2, 3, 4):
        images = ragged(channels, dtype, sizes)
        sides = [list(side) for side in zip(*margins, strict=True)]
        actual = ops.copy_make_border(on_device(images, device), *sides, border, FILL[:channels])
        expected = (
            cv2.copyMakeBorder(image, *own, BORDERS.index(border), value=FILL)
            for image, own in zip(images, margins, strict=True)
        )
        assert_close(actual, expected)


@pytest.mark.parametrize("border", ["constant", "reflect"])
def test_a_border_around_planes_and_views(device, border):
    whole = noise((12, 50, 3))

    def check(tensor, image, axes=(0, 1, 2)):
        actual = on_host(ops.copy_make_border(tensor, 1, 2, 21, 4, border, FILL[:3]))
        expected = cv2.copyMakeBorder(image.copy(), 1, 2, 21, 4, BORDERS.index(border), value=FILL)
        assert np.array_equal(actual, expected.transpose(axes))

    check(pf.as_tensor(whole.transpose(2, 0, 1).copy(), "CHW").to(device), whole, (2, 0, 1))
    for part in (whole[2:, 3:-1], whole[::-1], whole[:, ::2], whole[..., ::-1]):
        check(view(whole, part, device), part)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_split_and_merge(device, channels, dtype):
    # Samples of one odd size abut, and so are not aligned.
    for images in (ragged(channels, dtype), ragged(channels, dtype, [(9, 11)] * 3)):
        planes = ops.split(on_device(images, device), channels)
        assert len(planes) == channels
        for index, image in enumerate(images):
            for actual, expected in zip(planes, cv2.split(image), strict=True):
                assert actual[index].layout == "HW"
                assert np.array_equal(on_host(actual[index]), expected)
        assert_close(ops.merge(planes[::-1]), (cv2.merge(cv2.split(i)[::-1]) for i in images))


@pytest.mark.parametrize("dtype", DTYPES)
def test_merging_colours_and_alpha(device, dtype):
    colours, alphas = ragged(3, dtype), ragged(1, dtype, seed=1)
    actual = ops.merge(on_device(colours, device), on_device(alphas, device))
    assert_close(actual, map(cv2.merge, zip(colours, alphas, strict=True)))


def test_splitting_and_merging_planes_and_views(device):
    whole = noise((12, 50, 3))
    planar = pf.as_tensor(whole.transpose(2, 0, 1).copy(), "CHW").to(device)
    assert np.array_equal(np.dstack([on_host(own) for own in ops.split(planar)]), whole)
    for part in (whole[2:, 3:-1], whole[::-1, ::2], whole[..., ::-1]):
        planes = ops.split(view(whole, part, device))
        assert np.array_equal(np.dstack([on_host(own) for own in planes]), part)
    alpha = noise((12, 50))
    rgba, extra = cv2.merge([whole, alpha]), pf.as_tensor(alpha).to(device)
    assert np.array_equal(on_host(ops.merge(pf.as_tensor(whole).to(device), extra)), rgba)
    assert np.array_equal(on_host(ops.merge(planar, extra)), rgba.transpose(2, 0, 1))
    assert np.array_equal(on_host(ops.split(ops.merge(extra), channels=1)), alpha)


def test_channels_that_do_not_fit():
    rgb, grey = noise((4, 5, 3)), noise((4, 5))
    with pytest.raises(ValueError, match="split: sample 0: channels is 4, and the image has 3"):
        ops.split(rgb, 4)
    with pytest.raises(ValueError, match="6 channels in all"):
        ops.merge(rgb, rgb)
    with pytest.raises(ValueError, match="input 1 is 5x4, and input 0 is 4x5"):
        ops.merge(grey, grey.T)
    with pytest.raises(ValueError, match="input 1 is float32, and input 0 is uint8"):
        ops.merge(grey, grey.astype(np.float32))


@pytest.mark.parametrize("sizes", [[(7, 13)] * 2, [(1, 1), (7, 13), (6, 32)]])
def test_stack(device, sizes):
    inputs = [ragged(3, sizes=sizes, seed=seed) for seed in range(5)]
    clips = ops.stack([on_device(own, device) for own in inputs])
    assert clips[0].layout == "FHWC"
    for actual, frames in zip(arrays(clips), zip(*inputs, strict=True), strict=True):
        assert np.array_equal(actual, np.stack(frames))
    assert np.array_equal(arrays(ops.hflip(clips))[1], arrays(clips)[1][:, :, ::-1])


def test_stacking_other_tensors(device):
    whole = noise((6, 10, 2), np.int64)
    parts = [whole[..., 0], whole[::-1, :, 1]]
    volume = ops.stack([view(whole, part, device, "HW") for part in parts], axis_name="D")
    assert volume.layout == "DHW"
    assert np.array_equal(on_host(volume), np.stack(parts))
    twice = ops.stack(volume, volume, axis_name="D")
    assert twice.layout == ""
    assert np.array_equal(on_host(twice), np.stack([parts] * 2))
    with pytest.raises(ValueError, match=r"input 1 is 10x6 \(HW\), and input 0 is 6x10"):
        ops.stack(parts[0], parts[0].T)
    with pytest.raises((TypeError, ValueError), match="input 1.*float32"):
        ops.stack(parts[0], parts[0].astype(np.float32))


def by_torch(volume, size, mode, **named):
    """DHWC, in float32."""
    import torch

    planes = torch.from_numpy(volume.astype(np.float32)).permute(3, 0, 1, 2)[None].contiguous()
    result = torch.nn.functional.interpolate(planes, size, mode=mode, **named)
    return result[0].permute(1, 2, 3, 0).numpy()


VOLUMES = [
    ((1, 1, 1, 1), (2, 3, 4)),
    ((2, 2, 2, 1), (41, 1, 47)),
    ((5, 6, 7, 3), (19, 4, 13)),
    ((40, 9, 10, 6), (7, 9, 1)),
    ((14, 14, 14, 1), (46, 6, 28)),
]


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int16, np.float16])
@pytest.mark.parametrize(
    ("mode", "named"),
    [
        *((mode, {}) for mode in ("nearest", "nearest-exact", "trilinear", "area")),
        ("trilinear", {"align_corners": True}),
    ],
)
def test_volumes(device, mode, named, dtype):
    shift = 20000 if dtype == np.int16 else 0
    volumes = [noise(shape, dtype) - dtype(shift) for shape, _ in VOLUMES]
    sizes = [size for _, size in VOLUMES]
    batch = pf.as_batch(volumes, "DHWC").to(device)
    tolerance = {np.float32: 4e-6, np.uint8: 0.501, np.int16: 0.6, np.float16: 2.5e-4}[dtype]
    resized = arrays(ops.resize_volume(batch, sizes, mode, **named))
    for actual, volume, size in zip(resized, volumes, sizes, strict=True):
        expected = by_torch(volume, size, mode, **named)
        assert (actual.shape, actual.dtype) == (expected.shape, dtype)
        assert np.abs(actual - expected).max() <= (0 if "nearest" in mode else tolerance)
    on_cpu = arrays(ops.resize_volume(batch.to("cpu"), sizes, mode, **named))
    assert all(map(np.array_equal, resized, on_cpu))


def test_volumes_in_other_layouts(device):
    volume = noise((5, 6, 7, 2), np.float32)
    expected = by_torch(volume, (8, 8, 8), "trilinear")
    for layout, axes in (("CDHW", (3, 0, 1, 2)), ("HWDC", (1, 2, 0, 3))):
        tensor = pf.as_tensor(volume.transpose(axes), layout).to(device)
        result = ops.resize_volume(tensor, 8)
        assert result.layout == layout
        assert np.allclose(on_host(result), expected.transpose(axes), atol=1e-6)
    labels = noise((4, 6, 8), np.int64)
    halved = ops.resize_volume(pf.as_tensor(labels, "DHW").to(device), (2, 3, 4), "nearest")
    assert np.array_equal(on_host(halved), labels[::2, ::2, ::2])


def test_wrong_volumes():
    volume = pf.as_tensor(noise((4, 6, 8), np.int32), "DHW")
    with pytest.raises(ValueError, match='layout is "HWC"; it must be a volume'):
        ops.resize_volume(noise((4, 6, 3)), 2)
    with pytest.raises(ValueError, match="int32, which only nearest"):
        ops.resize_volume(volume, 2)
    with pytest.raises(ValueError, match="size has 2 numbers"):
        ops.resize_volume(volume, (2, 2), "nearest")
    with pytest.raises(ValueError, match="align_corners needs"):
        ops.resize_volume(volume, 2, "nearest", align_corners=True)
    with pytest.raises(ValueError, match="each extent must be from 1"):
        ops.resize_volume(pf.as_tensor(np.zeros((0, 2, 2), np.uint8), "DHW"), 2)
    with pytest.raises(ValueError, match="past the limit"):
        ops.resize_volume(volume, 5000, "nearest")
