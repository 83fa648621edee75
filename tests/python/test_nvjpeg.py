"""The route through nvJPEG's hardware engines, or with no GPU, through a stand-in for them."""

import ctypes
import io
import os

import numpy as np
import pytest
from compare import assert_each_same, assert_same, on_host, pillow
from PIL import Image, ImageOps
from processes import output_of
from samples import for_the_cpu, jpeg, picture, pillow_file, scan_start, write_classes
from torchvision.transforms import v2

import pixfeed as pf
from pixfeed import transforms as T

MEAN_DIFFERENCE = 0.25
"""In levels of luma, which replicated chroma leaves nearly alone and a shift does not."""

only_standin = pytest.mark.skipif(
    not os.environ.get("PIXFEED_CUDA_DRIVER"), reason="it looks inside the stand-in for nvJPEG"
)


@pytest.fixture(scope="module")
def files():
    rng = np.random.default_rng(0)
    samplings = ("444", "420", "422", "grey", "440", "420", "444", "420")
    files = [jpeg(picture(rng, 90 + i, 131 - i), kind, 90) for i, kind in enumerate(samplings)]
    try:
        pf.decode(files[0], "gpu", backend="nvjpeg")
    except pf.DeviceError as error:
        if os.environ.get("PIXFEED_CUDA_DRIVER"):
            raise
        pytest.skip(str(error))
    return files


def assert_close(image, file):
    """With chroma at full size, every value is within a level."""
    expected = pillow(file)
    if len({(h, v) for _, h, v, _ in Image.open(io.BytesIO(file)).layer}) == 1:
        assert (on_host(image).int() - on_host(expected)).abs().max() <= 1
    luma = Image.fromarray(on_host(image).numpy()).convert("L")
    assert (on_host(luma).float() - on_host(expected.convert("L"))).abs().mean() < MEAN_DIFFERENCE


def test_the_engines_give_nearly_pillows_pixels(files):
    assert "nvjpeg" not in pf.decode(files, "gpu").stats()["routes"]
    batch = pf.decode(files, "gpu", backend="nvjpeg")
    assert batch.stats()["routes"] == {"gpu": 0, "cpu": 0, "failed": 0, "nvjpeg": len(files)}
    for image, file in zip(batch, files, strict=True):
        assert_close(image, file)


@pytest.mark.parametrize("share", [0, 0.25, 0.65, 1])
def test_they_take_their_share_of_a_batch(files, share):
    batch = pf.decode(files, "gpu", hw_decoder_load=share)
    assert batch.stats()["routes"].get("nvjpeg", 0) == round(share * len(files))
    for index, file in enumerate(files):
        if batch[index : index + 1].stats()["routes"]["gpu"]:
            assert_same(batch[index], pillow(file))
        assert_close(batch[index], file)


@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA"])
def test_orientation_mode_and_transform_apply_to_what_they_decode(files, mode):
    pixels = picture(np.random.default_rng(1), 75, 101)
    turned = [pillow_file(pixels, orientation=orientation) for orientation in range(1, 9)]
    stored = on_host(pf.decode(turned[0], "gpu", backend="nvjpeg")).numpy()
    expected = []
    for orientation in range(1, 9):
        image = Image.fromarray(stored)
        image.getexif()[0x0112] = orientation
        expected.append(v2.CenterCrop((41, 30))(ImageOps.exif_transpose(image).convert(mode)))
    batch = T.CenterCrop((41, 30))(turned, device="gpu", mode=mode, backend="nvjpeg")
    assert batch.stats()["routes"]["nvjpeg"] == 8
    assert_each_same(batch, expected)


def test_what_they_refuse_takes_the_usual_routes(files):
    pixels = picture(np.random.default_rng(2), 80, 90)
    refused = [jpeg(pixels, "411"), for_the_cpu(files[2]), files[0][:-2]]
    batch = pf.decode(
        [*refused, files[0][:-500], files[1]], "gpu", on_error="keep", backend="nvjpeg"
    )
    assert batch.stats()["routes"] == {"gpu": 2, "cpu": 1, "failed": 1, "nvjpeg": 1}
    assert batch.errors[3].kind == "truncated"
    assert_each_same(batch[:3], map(pillow, [*refused[:2], files[0]]))
    assert_close(batch[4], files[1])


def test_a_damaged_file_spoils_neither_its_batch_nor_the_next(files):
    middle = scan_start(files[0]) + 300
    for damage in (b"\xff\xd3", b"\xff\x00" * 40, bytes(200)):
        damaged = files[0][:middle] + damage + files[0][middle + len(damage) :]
        batch = pf.decode([damaged, *files], "gpu", on_error="keep", backend="nvjpeg")
        for image, file in zip(batch[1:], files, strict=True):
            assert_close(image, file)
        after = pf.decode([files[0], *files], "gpu", backend="nvjpeg")
        assert after.stats()["routes"]["nvjpeg"] == len(after)


@pytest.mark.parametrize(
    "options",
    [{"preallocate_width_hint": 140, "preallocate_height_hint": 100}, {"memory_limit": 1 << 40}],
)
def test_a_loader_with_several_batches_in_flight(files, tmp_path, options):
    dataset = pf.ImageFolder(write_classes(tmp_path, files * 4))
    loader = pf.Loader(
        dataset, None, 6, shuffle=True, device="gpu", framework=None, hw_decoder_load=0.5, **options
    )
    for images, labels in loader:
        for image, label in zip(images, labels.to("cpu").numpy(), strict=True):
            assert_close(image, files[label % len(files)])
    assert loader.stats()["routes"] == {"gpu": 16, "cpu": 0, "failed": 0, "nvjpeg": 16}
    assert "engines take 50%" in loader.explain()


@only_standin
def test_the_hints_reach_nvjpeg(files):
    hints = {"preallocate_width_hint": 640, "preallocate_height_hint": 480}
    pf.decode(files, "gpu", hw_decoder_load=0.5, **hints)
    library = ctypes.CDLL(os.environ["PIXFEED_NVJPEG"])
    assert list((ctypes.c_int * 3).in_dll(library, "standin_preallocated")) == [4, 640, 480]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"PIXFEED_NVJPEG": "/missing/libnvjpeg.so"}, "/missing/libnvjpeg.so"),
        pytest.param({"STANDIN_NO_ENGINES": "1"}, "no JPEG engines", marks=only_standin),
    ],
)
def test_without_them_the_error_gives_the_cause(folder, variables, words):
    program = """
        try:
            pf.Loader(pf.ImageFolder(sys.argv[1]), device="gpu", framework=None, backend="nvjpeg")
        except pf.DeviceError as error:
            print(error)
    """
    assert words in output_of(program, folder, **variables)
