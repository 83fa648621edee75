"""The colour operators against torchvision: on Pillow images exactly, and on floats closely."""

import os

import cv2
import numpy as np
import pytest
import torch
from compare import assert_each_same, assert_same, on_host
from PIL import Image
from processes import output_of
from samples import MEAN, STD, noise, picture
from torchvision.transforms.v2 import functional as F

import pixfeed as pf
from pixfeed import ops
from pixfeed import transforms as T

FACTORS = [(0,), (0.1,), (0.73,), (1,), (1.9,), (40.3,)]
CALLS = {
    "adjust_brightness": FACTORS,
    "adjust_contrast": FACTORS,
    "adjust_saturation": FACTORS,
    "adjust_sharpness": FACTORS,
    "adjust_hue": [(-0.5,), (-0.07,), (0,), (0.31,), (0.5,)],
    "adjust_gamma": [(0, 0), (0, 0.6), (0.45,), (1,), (2.2,), (2.2, 1.4), (30,)],
    "posterize": [(1,), (4,), (7,), (8,)],
    "solarize": [(0,), (99.5,), (128,), (255,)],
    "autocontrast": [()],
    "equalize": [()],
    "invert": [()],
    "rgb_to_grayscale": [(1,), (3,)],
    "grayscale_to_rgb": [()],
}
KEEP_ALPHA = [name for name in CALLS if "grayscale" not in name]


def as_pillow(pixels):
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def varied(channels):
    """Sizes for whole words, ragged ends and several thread blocks; narrow and flat histograms."""
    rng = np.random.default_rng(channels)
    sizes = [(1, 1), (2, 9), (9, 2), (3, 3), (5, 4), (31, 37), (90, 76)]
    images = [picture(rng, *size, channels) for size in sizes]
    dull = picture(rng, 40, 52, channels) // 3 + noise(rng, 1, 1, channels) // 2
    return [*images, dull, noise(rng, 33, 20, channels), np.full((20, 24, channels), 77, np.uint8)]


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", CALLS)
def test_bytes_equal_pillows(name, channels, device):
    images = varied(channels)
    batch = pf.as_batch(images).to(device)
    for arguments in CALLS[name]:
        expected = [getattr(F, name)(as_pillow(image), *arguments) for image in images]
        assert_each_same(getattr(ops, name)(batch, *arguments), expected)


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("name", KEEP_ALPHA)
def test_alpha_is_kept(name, channels, device):
    images = varied(channels)[-4:]
    arguments = CALLS[name][len(CALLS[name]) // 2]
    colors = [getattr(F, name)(as_pillow(image[..., :-1]), *arguments) for image in images]
    expected = [np.dstack([own, image[..., -1]]) for own, image in zip(colors, images, strict=True)]
    assert_each_same(getattr(ops, name)(pf.as_batch(images).to(device), *arguments), expected)


@pytest.mark.parametrize("name", CALLS)
def test_any_strides(name, device):
    pixels = picture(np.random.default_rng(0), 30, 44)
    arguments = CALLS[name][len(CALLS[name]) // 2]
    for view in (pixels[::-1], pixels[2:, 1:41], pixels[:, ::2, ::-1], pixels.transpose(1, 0, 2)):
        actual = getattr(ops, name)(pf.as_tensor(view).to(device), *arguments)
        assert_same(actual, getattr(F, name)(as_pillow(view), *arguments))
    planes = pf.as_tensor(pixels.transpose(2, 0, 1).copy(), "CHW").to(device)
    expected = F.pil_to_tensor(getattr(F, name)(as_pillow(pixels), *arguments))
    assert_same(getattr(ops, name)(planes, *arguments), expected)


@pytest.mark.parametrize("name", ["adjust_contrast", "autocontrast", "equalize"])
def test_a_survey_of_more_pixels_than_its_blocks_take_at_once(name, device):
    pixels = picture(np.random.default_rng(0), 1030, 1024) // 2 + 9
    pixels[-1, -1] = (1, 200, 250)
    arguments = CALLS[name][-1]
    actual = getattr(ops, name)(pf.as_tensor(pixels).to(device), *arguments)
    assert_same(actual, getattr(F, name)(as_pillow(pixels), *arguments))


@pytest.fixture(scope="module")
def every_color():
    codes = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    return codes[..., :3].copy()


def test_the_hue_of_every_color(every_color, device):
    is_slow = device != "cpu" and "PIXFEED_CUDA_DRIVER" in os.environ
    pixels = every_color[::17].copy() if is_slow else every_color
    actual = ops.adjust_hue(pf.as_tensor(pixels).to(device), 0.1)
    assert_same(actual, F.adjust_hue(as_pillow(pixels), 0.1))


def test_the_other_weights_for_grey(every_color, device):
    pixels = every_color[:: 3 if device == "cpu" else 67].copy()
    image = pf.as_tensor(pixels).to(device)
    expected = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    assert_same(T.Grayscale(weights="opencv")(image), expected)
    eight_bit = (pixels @ np.array([[77], [150], [29]], np.int32) + 128) >> 8
    assert_same(ops.rgb_to_grayscale(image, weights="8-bit"), eight_bit.astype(np.uint8))
    floats = pixels[::20, ::9] / np.float32(255)
    actual = ops.rgb_to_grayscale(pf.as_tensor(floats).to(device), weights="opencv")
    assert (
        np.abs(on_host(actual).numpy()[..., 0] - cv2.cvtColor(floats, cv2.COLOR_RGB2GRAY)).max()
        < 1e-6
    )


def test_the_plain_c_tier(tmp_path):
    pixels = picture(np.random.default_rng(0), 50, 61)
    np.save(tmp_path / "in.npy", pixels)
    calls = {name: CALLS[name][len(CALLS[name]) // 2] for name in CALLS}
    program = f"""
        import numpy as np
        from pixfeed import ops
        image = np.load(sys.argv[1])
        results = {{name: getattr(ops, name)(image, *own) for name, own in {calls}.items()}}
        np.savez(sys.argv[2], **{{name: own.numpy() for name, own in results.items()}})
    """
    output_of(program, tmp_path / "in.npy", tmp_path / "out.npz", PIXFEED_SIMD="c")
    with np.load(tmp_path / "out.npz") as results:
        for name, arguments in calls.items():
            assert_same(results[name], getattr(F, name)(as_pillow(pixels), *arguments), name)


# torchvision rounds to float16 after each operation and we do so once; bfloat16 has only 8 bits.
@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [(torch.float32, 5e-5), (torch.float16, 1 / 255), (torch.bfloat16, 1 / 255)],
    ids=str,
)
@pytest.mark.parametrize("name", CALLS)
def test_floats_are_close_to_torchvisions(name, dtype, tolerance):
    rng = np.random.default_rng(0)
    images = [image for channels in (1, 3) for image in varied(channels)[-4:]]
    for pixels in images:
        smeared = (pixels + rng.random(pixels.shape) * (pixels.min() < pixels.max())) / 256
        image = torch.from_numpy(smeared * 0.99).permute(2, 0, 1).to(dtype).contiguous()
        for given in CALLS[name]:
            arguments = (given[0] / 256,) if name == "solarize" else given
            rounds_first = name in ("equalize", "solarize")
            expected = getattr(F, name)(image if rounds_first else image.float(), *arguments)
            on_cpu, on_gpu = (
                getattr(ops, name)(pf.as_tensor(image, "CHW").to(device), *arguments)
                for device in ("cpu", "gpu")
            )
            assert_same(on_gpu, on_cpu, arguments)
            actual = on_host(on_cpu)
            assert (actual.shape, actual.dtype) == (expected.shape, dtype)
            assert (actual.float() - expected.float()).abs().max() <= tolerance, arguments


def test_gamma_of_unusual_floats(device):
    values = torch.tensor([[[0, 1e-30, 1e-9, 1, 3.7, 255, 1e30, torch.inf, -0.5, torch.nan]]])
    for gamma in (0, 0.3, 1, 2.2):
        actual = on_host(ops.adjust_gamma(pf.as_tensor(values, "CHW").to(device), gamma))
        expected = F.adjust_gamma(values, gamma)
        torch.testing.assert_close(actual, expected, rtol=2e-5, atol=1e-37, equal_nan=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32])
def test_channels_are_moved_exactly(dtype, device):
    rng = np.random.default_rng(0)
    for order in ([0], [1, 0], [2, 0, 1], [0, 1, 2], [1, 1, 0], [3, 0, 2, 1]):
        pixels = rng.uniform(0, 255 if dtype == np.uint8 else 60000, (9, 13, len(order))).astype(
            dtype
        )
        image = pf.as_tensor(pixels).to(device)
        assert_same(ops.permute_channels(image, order), pixels[..., order])
        assert_same(T.RGB()(image), pixels[..., [0, 1, 2] if len(order) > 2 else [0, 0, 0]])


def test_each_sample_has_its_own_argument(device):
    for name in KEEP_ALPHA:
        if amounts := [arguments[0] for arguments in CALLS[name] if arguments]:
            images = varied(3)[-len(amounts) :]
            expected = map(getattr(F, name), map(as_pillow, images), amounts)
            assert_each_same(getattr(ops, name)(pf.as_batch(images).to(device), amounts), expected)


def test_level_maps_join_the_pass_before_them(device):
    def steps(module, image):
        image = module.adjust_brightness(module.resize(image, [20, 24]), 1.2)
        return module.invert(
            module.solarize(module.posterize(module.adjust_gamma(image, 0.8), 5), 200)
        )

    class Steps(T.Compose):
        def _apply(self, images):
            return T.Normalize(MEAN, STD)(T.ToTensor()(steps(ops, images)))

    pixels = picture(np.random.default_rng(0), 40, 50)
    expected = F.normalize(F.pil_to_tensor(steps(F, as_pillow(pixels))) / 255, MEAN, STD)
    assert_same(Steps([])(pixels, device=device), expected)
    assert Steps([]).explain(device).count("one pass") == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.adjust_brightness(x, -0.1), "brightness_factor is -0.1"),
        (lambda x: ops.adjust_hue(x, 0.6), "hue_factor is 0.6"),
        (lambda x: ops.adjust_gamma(x, float("nan")), "gamma is nan"),
        (lambda x: ops.posterize(x, 9), "bits is 9"),
        (lambda x: ops.solarize(x.astype(np.float32), 128), "float32 image it must be at most 1"),
        (lambda x: ops.equalize(x.astype(np.uint16)), "equalize: the input is uint16"),
        (lambda x: ops.permute_channels(x, [1, 0]), "2 numbers, and the image has 3 channels"),
        (lambda x: ops.permute_channels(x, [3, 1, 0]), "holds 3"),
        (lambda x: ops.rgb_to_grayscale(x, weights="bt709"), '"pillow", "opencv", "8-bit"'),
        (lambda _: T.ColorJitter(contrast=(2, 1)), r"contrast is \(2, 1\)"),
        (lambda _: T.ColorJitter(hue=-0.1), "hue is -0.1; a single number"),
        (lambda _: T.RandomInvert(1.5), "p is 1.5"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.zeros((5, 6, 3), np.uint8))
