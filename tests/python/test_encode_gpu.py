"""The GPU's JPEG encoder, against Pillow's files."""

import itertools

import numpy as np
import pytest
from PIL import ImageFile
from samples import between, noise, picture, pillow_file

import pixfeed as pf

SUBSAMPLINGS = ["4:4:4", "4:2:2", "4:2:0"]
either_tables = pytest.mark.parametrize("optimize", [False, True])


@pytest.fixture(autouse=True)
def room_for_noise(monkeypatch):
    """Pillow's `optimize` fails on a file that outgrows its guess."""
    monkeypatch.setattr(ImageFile, "MAXBLOCK", 1 << 20)


def assert_pillows_files(images, device, **options):
    files = pf.encode(pf.as_batch(images).to(device), "jpeg", **options)
    for pixels, file in zip(images, files, strict=True):
        mode = "L" if pixels.shape[2] == 1 else "RGB"
        assert file == pillow_file(pixels, mode, **options), (pixels.shape, options)
    return files


@either_tables
@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_every_way_that_an_edge_cuts_an_mcu(subsampling, optimize, device):
    rng = np.random.default_rng(0)
    sides = [1, 2, 7, 8, 9, 10, 15, 16, 17, 24, 26]
    images = [noise(rng, height, width) for height in sides for width in sides]
    assert_pillows_files(images, device, subsampling=subsampling, optimize=optimize)


@either_tables
@pytest.mark.parametrize("subsampling", SUBSAMPLINGS)
def test_ragged_batches_of_long_scans(subsampling, optimize, device):
    rng = np.random.default_rng(1)
    for quality in (1, 75, 100):
        images = [
            make(rng, between(rng, 90, 200), between(rng, 90, 200), channels)
            for make in (picture, noise)
            for channels in (3, 1)
        ]
        images += [noise(rng, 3, 1100), noise(rng, 1100, 3)]
        options = {"quality": quality, "subsampling": subsampling, "optimize": optimize}
        assert_pillows_files(images, device, **options)


@either_tables
def test_flat_images_whose_scans_end_just_after_a_run(optimize, device):
    """A block may take two bits, so that all of a scan's last piece lies inside one byte."""
    for channels, mcu, counts in ((1, 8, (190, 191, 192, 193, 383)), (3, 16, (30, 31, 32, 63))):
        images = [np.full((1, mcu * n, channels), v, np.uint8) for n in counts for v in (128, 255)]
        assert_pillows_files(images, device, optimize=optimize)


@either_tables
def test_the_largest_coefficients_and_the_longest_zero_runs(optimize, device):
    rng = np.random.default_rng(2)
    waves = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8)
    bases = np.einsum("uy,vx->uyvx", waves, waves).reshape(64, 64, 1)
    images = [
        (128 + 100 * bases).astype(np.uint8),
        *(np.where(sign * bases > 0, 255, 0).astype(np.uint8) for sign in (1, -1)),
        np.kron(rng.integers(0, 2, (12, 12, 3)), np.full((8, 8, 1), 255)).astype(np.uint8),
        rng.integers(0, 2, (120, 120, 3), np.uint8) * 255,
    ]
    for quality in (50, 100):
        assert_pillows_files(images, device, quality=quality, subsampling=0, optimize=optimize)


def test_fitted_codes_that_would_be_too_long(device):
    """Blocks with one coefficient each, of 18 symbols whose counts double or nearly so."""
    waves = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8)
    places = [(0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3), (1, 2), (2, 1), (3, 0)]
    blocks = [128 + size * np.outer(waves[u], waves[v]) for size in (20, 80) for u, v in places]
    tiles = np.repeat(blocks, np.ceil(1.7 ** np.arange(18)).astype(int), 0)[: 140 * 140]
    pixels = tiles.round().astype(np.uint8).reshape(140, 140, 8, 8).swapaxes(1, 2)
    (file,) = assert_pillows_files(
        [pixels.reshape(1120, 1120, 1)], device, quality=50, optimize=True
    )
    codes_of_length = file[file.rindex(b"\xff\xc4") + 5 :][:16]
    assert codes_of_length[-1] > 2  # only the limit crowds the last length so


def test_stuffing_where_runs_meet_and_where_a_scan_ends(device):
    """Black and white noise at quality 100 is rich in ones, and each image has several runs."""
    rng = np.random.default_rng(4)
    images = [rng.integers(0, 2, (8, 8 * 191 * 2 + 8 * n, 1), np.uint8) * 255 for n in range(150)]
    files = assert_pillows_files(images, device, quality=100)
    assert any(file.endswith(b"\xff\0\xff\xd9") for file in files)


def test_colours_from_all_over_the_cube(device):
    """Flat blocks at quality 100 keep every level, so one that is off by one shows."""
    colours = np.random.default_rng(5).integers(0, 256, (40, 40, 3), np.uint8)
    colours[0, :8] = list(itertools.product((0, 255), repeat=3))
    assert_pillows_files([colours.repeat(8, 0).repeat(8, 1)], device, quality=100, subsampling=0)


def test_the_longest_sides(device):
    rng = np.random.default_rng(3)
    assert_pillows_files([noise(rng, 1, 65500), noise(rng, 65500, 1)], device)


def test_files_that_several_threads_copy(device):
    rng = np.random.default_rng(6)
    images = [noise(rng, side, side) for side in (1, 500, 9, 2, 260, 1)]
    files = assert_pillows_files(images, device, quality=100, subsampling=0)
    assert sum(map(len, files)) > 1 << 20
