"""Blur, noise, JPEG distortion and erasing, against torchvision."""

import pickle

import numpy as np
import pytest
import torch
from compare import assert_each_same, assert_same, on_host
from PIL import Image
from processes import output_of
from samples import by_argument, noise, picture
from test_random import DRAWS, kolmogorov_smirnov
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

import pixfeed as pf
from pixfeed import ops
from pixfeed import transforms as T

CRITICAL = 2.23 * (2 / DRAWS) ** 0.5  # p = 0.0001
FLOATS = [torch.float32, torch.float16, torch.bfloat16]


def planes_of(pixels, dtype=torch.uint8):
    return F.to_dtype(torch.from_numpy(pixels).permute(2, 0, 1).contiguous(), dtype, scale=True)


def in_every_layout(function, planes, device):
    """The result for CHW, which interleaved and strided input, and the CPU, must give too."""
    spread = planes.repeat_interleave(2, dim=2)[:, :, ::2]
    interleaved = planes.permute(1, 2, 0).contiguous()
    results = []
    for image, layout, where in (
        (planes, "CHW", "cpu"),
        (planes, "CHW", device),
        (spread, "CHW", device),
        (interleaved, "HWC", device),
    ):
        pf.manual_seed(0)
        result = on_host(function(pf.as_tensor(image, layout).to(where)))
        results.append(result.permute(2, 0, 1) if layout == "HWC" else result)
        assert_same(results[-1], results[0], layout)
    return results[0]


def copies(image, layout="CHW", count=DRAWS):
    pf.manual_seed(0)
    torch.manual_seed(0)
    return pf.as_tensor(image.expand(count, *image.shape), "N" + layout)


BLURS = [
    (9, 0.1),
    (9, 0.4),
    (23, 2.0),
    ([5, 9], None),
    ([1, 7], [1.0, 3.0]),
    ([33, 3], [50.0, 0.7]),
    (33, 1e4),
    ([61, 45], [12.0, 5.0]),
]


@pytest.mark.parametrize(("kernel_size", "sigma"), BLURS, ids=str)
def test_blur(kernel_size, sigma, device):
    rng = np.random.default_rng(0)
    for shape, dtype, tolerance in (
        ((45, 70, 3), torch.uint8, 1),
        ((64, 32, 1), torch.uint8, 1),
        ((33, 31, 2), torch.uint8, 1),
        ((31, 33, 4), torch.uint8, 1),
        ((31, 37, 3), torch.float32, 1e-5),
    ):
        planes = planes_of(noise(rng, *shape).reshape(shape), dtype)
        actual = in_every_layout(lambda x: ops.gaussian_blur(x, kernel_size, sigma), planes, device)
        error = (actual.float() - F.gaussian_blur(planes, kernel_size, sigma).float()).abs()
        assert error.max() <= tolerance and error.mean() < tolerance / 10, shape


@pytest.mark.parametrize("kernel_size", [[9, 5], [33, 3], [1025, 1]], ids=str)
def test_blur_of_rows_longer_than_a_tile(kernel_size, device):
    planes = planes_of(noise(np.random.default_rng(0), 3, 521))
    actual = in_every_layout(lambda x: ops.gaussian_blur(x, kernel_size), planes, device)
    error = (actual.float() - F.gaussian_blur(planes, kernel_size).float()).abs()
    assert error.max() <= 1 and error.mean() < 0.1


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float16, 2**-11), (torch.bfloat16, 2**-8), (torch.uint16, 1)]
)
def test_blur_of_16_bits_rounds_once(dtype, tolerance, device):
    planes = planes_of(noise(np.random.default_rng(0), 20, 25), dtype)
    actual = on_host(ops.gaussian_blur(pf.as_tensor(planes, "CHW").to(device), 7))
    assert (actual.float() - F.gaussian_blur(planes.float(), 7)).abs().max() <= tolerance


def test_blur_of_images_smaller_than_the_kernel(device):
    rng = np.random.default_rng(0)
    images = [noise(rng, *shape) for shape in ((1, 1), (1, 9), (2, 3), (40, 4))]
    sigmas = [[1.0], [2.0], [3.0], [9.0]]
    batch = ops.gaussian_blur(pf.as_batch(images).to(device), 41, sigmas).to("cpu")
    for image, sigma, actual in zip(images, sigmas, batch, strict=True):
        padded = planes_of(np.pad(image, ((20, 20), (20, 20), (0, 0)), "reflect"))
        expected = F.gaussian_blur(padded, 41, sigma)[:, 20:-20, 20:-20].permute(1, 2, 0)
        assert (on_host(actual).int() - expected).abs().max() <= 1


def test_sigmas_have_torchvisions_distribution():
    dot = F.pad(torch.ones(1, 1, 1), [3])
    ours = on_host(T.GaussianBlur(5, (0.3, 2))(copies(dot)))[:, 0, 3, 3]
    blur = v2.GaussianBlur(5, (0.3, 2))
    theirs = torch.stack([blur(dot)[0, 3, 3] for _ in range(DRAWS)])
    assert kolmogorov_smirnov(ours.numpy(), theirs.numpy()) < CRITICAL


@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg(channels, device):
    rng = np.random.default_rng(0)
    shapes = [(1, 1), (2, 4), (9, 5), (16, 16), (8, 24), (18, 3), (97, 130)]
    shapes += rng.integers(1, 50, (93, 2)).tolist()
    images = [
        (picture, noise, lambda *a: noise(*a) // 128 * 255)[index % 3](rng, *shape)[..., :channels]
        for index, shape in enumerate(shapes)
    ]
    qualities = (rng.permutation(100) + 1).tolist()
    batch = ops.jpeg(pf.as_batch(images).to(device), qualities)
    pictures = [Image.fromarray(image if channels == 3 else image[..., 0]) for image in images]
    assert_each_same(
        batch, map(F.jpeg, pictures, qualities), list(zip(shapes, qualities, strict=True))
    )
    planes = planes_of(images[6])
    assert_same(in_every_layout(lambda x: ops.jpeg(x, 30), planes, device), F.jpeg(planes, 30))


def test_every_quality_of_a_range_is_as_likely():
    planes = planes_of(noise(np.random.default_rng(0), 8, 8))
    ours = on_host(T.JPEG((20, 23))(copies(planes)))
    counts = [int((ours == F.jpeg(planes, q)).flatten(1).all(1).sum()) for q in range(20, 24)]
    assert sum(counts) == DRAWS
    assert max(abs(count - DRAWS / 4) for count in counts) < 4 * (DRAWS * 3 / 16) ** 0.5


@pytest.mark.parametrize("dtype", [torch.uint8, *FLOATS], ids=str)
@pytest.mark.parametrize("clip", [True, False])
def test_noise_has_torchvisions_distribution(dtype, clip, device):
    planes = planes_of(np.full((DRAWS // 100, 100, 3), (10, 128, 250), np.uint8), dtype)
    ours = in_every_layout(T.GaussianNoise(0.02, 0.05, clip), planes, device)
    torch.manual_seed(0)
    theirs = v2.GaussianNoise(0.02, 0.05, clip)(planes)
    for channels in zip(ours.float().flatten(1), theirs.float().flatten(1), strict=True):
        assert kolmogorov_smirnov(*(channel.numpy() for channel in channels)) < CRITICAL


def test_noise_is_normal_and_independent():
    values = on_host(ops.gaussian_noise(copies(torch.zeros(3, 300, 600), count=2), 0, 1, False))
    count = values.numel()
    for limit in (-4, -3, -1, 0, 0.5, 2, 3, 4):
        share = float(torch.special.ndtr(torch.tensor(limit, dtype=torch.float64)))
        spread = (count * share * (1 - share)) ** 0.5
        assert abs(int((values < limit).sum()) - count * share) < 4 * spread, limit
    for axis in range(4):
        for own in (values, (values**2 - 1) / 2**0.5):
            assert abs((own * own.roll(1, axis)).mean()) < 4 * (2 / count) ** 0.5, axis


def test_noise_in_levels_is_rounded_towards_zero(device):
    planes = planes_of(noise(np.random.default_rng(0), 9, 11))
    for mean in (0.05, -0.05):
        actual = ops.gaussian_noise(pf.as_tensor(planes, "CHW").to(device), mean, 0)
        assert_same(actual, F.gaussian_noise(planes, mean, 0))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.uint16, *FLOATS], ids=str)
def test_erase(dtype, device):
    planes = planes_of(noise(np.random.default_rng(0), 61, 103), dtype)
    for rect in ((3, 5, 20, 31), (50, 90, 40, 40), (0, 0, 61, 103), (4, 4, 0, 9), (70, 0, 5, 5)):
        for value in (torch.tensor(7.9), torch.tensor([0.3, 1.7, 200])[:, None, None]):
            actual = in_every_layout(lambda x, r=rect, v=value: ops.erase(x, *r, v), planes, device)
            assert_same(actual, F.erase(planes, *rect, value), rect)


def test_erase_with_arguments_for_each_sample(device):
    rng = np.random.default_rng(0)
    images = [noise(rng, *shape) for shape in ((9, 7), (80, 90), (3, 3))]
    rects, values = [(1, 2, 3, 4), (40, 0, 9, 88), (0, 0, 0, 0)], [[1], [2], [3]]
    batch = ops.erase(pf.as_batch(images).to(device), *by_argument(rects), values)
    cases = zip(images, rects, values, strict=True)
    assert_each_same(batch, [F.erase(Image.fromarray(x), *rect, v) for x, rect, (v,) in cases])


@pytest.mark.parametrize(
    "options", [{}, {"p": 0.9, "scale": (0.5, 1), "ratio": (1, 4), "value": [0.5]}], ids=str
)
def test_rectangles_have_torchvisions_distribution(options):
    def measures(results):
        erased = (results[:, 0] != 1).int()
        lines = [erased.amax(2), erased.amax(1)]
        return [m.numpy() for own in lines for m in (own.argmax(1), own.sum(1))]

    image = torch.ones(1, 24, 40)
    ours = on_host(T.RandomErasing(**options)(copies(image)))
    erasing = v2.RandomErasing(**options)
    theirs = torch.stack([erasing(image) for _ in range(DRAWS)])
    assert set(ours.unique().tolist()) == set(theirs.unique().tolist())
    assert max(map(kolmogorov_smirnov, measures(ours), measures(theirs))) < CRITICAL


@pytest.mark.parametrize("dtype", [torch.uint8, *FLOATS], ids=str)
def test_erasing_with_noise(dtype, device):
    planes = torch.full((3, 40, 600), 100, dtype=dtype)
    options = {"p": 1, "scale": (0.4, 0.5), "ratio": (0.06, 0.07), "value": "random"}
    ours = in_every_layout(T.RandomErasing(**options), planes, device)
    torch.manual_seed(0)
    theirs = v2.RandomErasing(**options)(planes)
    values = [own[own != 100][:DRAWS].float().numpy() for own in (ours, theirs)]
    assert len(values[0]) == DRAWS and kolmogorov_smirnov(*values) < CRITICAL


@pytest.mark.parametrize(
    ("name", "argument", "tolerance"),
    [("GaussianBlur", 9, 1), ("JPEG", (5, 95), 0), ("RandomErasing", 0.7, 0)],
)
def test_torchvision_repeats_a_result_from_its_report(name, argument, tolerance):
    rng = np.random.default_rng(0)
    images = [noise(rng, *rng.integers(5, 40, 2)) for _ in range(12)]
    pf.manual_seed(0)
    results, reports = getattr(T, name)(argument)(images, report=True)
    theirs = getattr(v2, name)(argument)
    for pixels, result, report in zip(images, results, reports, strict=True):
        (draw,) = report.draws
        expected = Image.fromarray(pixels)
        if draw.params.get("applied", True):
            params = {key: value for key, value in draw.params.items() if key != "applied"}
            expected = theirs.transform(expected, params | ({"v": 0} if "i" in params else {}))
        assert (on_host(result).int() - on_host(expected)).abs().max() <= tolerance


def test_plain_c_gives_the_bytes_of_the_best_tier():
    program = """
        import hashlib, numpy as np
        image = np.random.default_rng(0).integers(0, 256, (37, 150, 3), np.uint8)
        for step in (T.GaussianBlur(23, 1.5), T.JPEG(60), T.GaussianNoise()):
            pf.manual_seed(0)
            print(hashlib.sha256(step(image).numpy().tobytes()).hexdigest())
    """
    assert output_of(program, PIXFEED_SIMD="c") == output_of(program, PIXFEED_SIMD="avx512")


def test_transforms_pickle():
    steps = [
        T.JPEG([5, 9]),
        T.GaussianBlur(3),
        T.GaussianNoise(),
        T.RandomErasing(1, value="random"),
    ]
    image, results = noise(np.random.default_rng(0), 20, 20), []
    for transform in (T.Compose(steps), pickle.loads(pickle.dumps(T.Compose(steps)))):
        pf.manual_seed(0)
        results.append(transform(image))
    assert_same(*results)


RGBA = np.zeros((9, 9, 4), np.uint8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: T.GaussianBlur((3, 4)), "kernel_size holds 4; it must be odd"),
        (lambda: T.GaussianBlur(3, (2, 1)), r"sigma is \(2, 1\)"),
        (lambda: T.GaussianBlur(3, 0), "sigma is 0"),
        (lambda: T.GaussianNoise(sigma=-1), "sigma is -1"),
        (lambda: ops.gaussian_noise(RGBA.astype(np.uint16)), "the input is uint16"),
        (lambda: T.JPEG((90, 10)), r"quality is \(90, 10\)"),
        (lambda: T.JPEG(0), "quality is 0"),
        (lambda: ops.jpeg(RGBA, 50), "has 4 channels, and must have 1 or 3"),
        (lambda: ops.jpeg(RGBA.astype(np.float32), 50), "the input is float32"),
        (lambda: T.RandomErasing(value="noise"), "value is 'noise'"),
        (lambda: T.RandomErasing(ratio=(3, 1)), r"ratio is \(3, 1\)"),
        (lambda: T.RandomErasing(value=(1, 2, 3))(RGBA), "value has 3 numbers"),
    ],
)
def test_a_bad_call(call, message):
    with pytest.raises(ValueError, match=message):
        call()
