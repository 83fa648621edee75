"""BMP files against Pillow, and against the pixels that went in where Pillow fails."""

import itertools
import struct

import numpy as np
import pytest
from compare import needs_pillow_13
from formats import (
    assert_agrees_on_damage,
    assert_cuts_right,
    assert_right_in_every_mode,
    error_kinds,
    mutations,
)
from PIL import Image
from pngs import pack_bits
from samples import between, noise, pillow_file

import pixfeed as pf

RLE8, RLE4, BITFIELDS, ALPHA_BITFIELDS = 1, 2, 3, 6
HEIGHT, WIDTH = 7, 13
ODD_NIBBLES = needs_pillow_13("drops the last pixel of an odd literal in 4-bit runs")
RUN_BITS = [8, pytest.param(4, marks=ODD_NIBBLES)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def bmp(
    body, bits, palette=(), header=40, compression=0, masks=(), height=HEIGHT, gap=0, offset=None
):
    if header == 12:
        info = struct.pack("<IHHHH", header, WIDTH, height, 1, bits)
    else:
        info = struct.pack(
            "<IiiHHI12xI4x", header, WIDTH, height, 1, bits, compression, len(palette)
        )[:header]
        info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    info += b"".join(bytes([*colour[::-1], 0])[: 3 + (header > 12)] for colour in palette)
    info += b"\xee" * gap
    offset = 14 + len(info) if offset is None else offset
    return struct.pack("<2sI4xI", b"BM", 14 + len(info) + len(body), offset) + info + body


def rows(values, bits):
    if bits > 8:
        packed = values.astype("<u4")[..., None].view(np.uint8)[..., : bits // 8]
        packed = packed.reshape(len(values), -1)
    else:
        packed = pack_bits(values, bits)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 4))).tobytes()


def values_of(rng, bits):
    return rng.integers(0, 1 << bits, (HEIGHT, WIDTH))


def colours(rng, count):
    return noise(rng, 1, count)[0]


def plain(rng, bits, **options):
    options.setdefault("palette", colours(rng, 1 << bits) if bits <= 8 else ())
    return bmp(rows(values_of(rng, bits), bits), bits, **options)


def runs(rng, bits, multiple=1):
    """Runs, literals, moves and short rows, with more than enough of them."""
    body = b""
    for _ in range(HEIGHT):
        for _ in range(between(rng, 1, 4)):
            count = between(rng, 3, 7) * multiple
            size = (count * bits + 7) // 8
            literal = bytes([0, count]) + rng.bytes(size + size % 2)
            move = bytes([0, 2, between(rng, 1, 3), rng.random() < 0.2])
            body += [bytes([count]) + rng.bytes(1), literal, move][between(rng, 0, 2)]
        body += b"\0\0"
    compression = RLE8 if bits == 8 else RLE4
    return bmp(body + b"\0\1", bits, colours(rng, 1 << bits), compression=compression)


def indexed(indices, palette):
    image = Image.fromarray(indices[::-1].astype(np.uint8))
    image.putpalette(np.array(palette, np.uint8).tobytes())
    return image


def test_headers_depths_and_directions(rng, device):
    files = {
        (header, bits, height): plain(rng, bits, header=header, height=height)
        for header, bits, height in itertools.product(
            (12, 40, 52, 56, 64, 108, 124), (1, 4, 8, 16, 24, 32), (HEIGHT, -HEIGHT)
        )
        if header > 12 or height > 0
    }
    for mode in ("L", "RGB", "RGBA"):
        files[mode] = pillow_file(noise(rng, 31, 18, len(mode)), mode, "BMP")
    assert_right_in_every_mode(files, "bmp", device)
    depths = [pf.probe(files[40, bits, HEIGHT]).bit_depth for bits in (1, 4, 8, 16, 24, 32)]
    assert depths == [1, 4, 8, 5, 8, 8]


def test_bitfields(rng):
    layouts = [
        (16, (0xF800, 0x7E0, 0x1F, 0)),
        (16, (0x7C00, 0x3E0, 0x1F, 0x8000)),
        (24, (0xFF0000, 0xFF00, 0xFF, 0)),
        (32, (0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
        (32, (0xFF000000, 0xFF0000, 0xFF00, 0xFF)),
        (32, (0xFF000000, 0xFF00, 0xFF, 0xFF0000)),
    ]
    files = [
        plain(rng, bits, header=header, compression=BITFIELDS, masks=masks[: 3 + (header > 52)])
        for bits, masks in layouts
        for header in (40, 52, 56, 124)
    ]
    files.append(plain(rng, 32, header=108, compression=BITFIELDS))
    assert_right_in_every_mode(files, "bmp", "cpu")


def test_odd_palettes_and_offsets(rng):
    ramp = [(level,) * 3 for level in range(256)]
    files = {
        "short": plain(rng, 8, palette=colours(rng, 5)),
        "long": plain(rng, 4, palette=colours(rng, 200)),
        "one colour": plain(rng, 1, palette=colours(rng, 1)),
        "black and white": plain(rng, 1, palette=[ramp[0], ramp[255]]),
        "white and black": plain(rng, 1, palette=[ramp[255], ramp[0]]),
        "short ramp": plain(rng, 8, palette=ramp[:9]),
        "missing": plain(rng, 8, palette=(), gap=8),
        "unused": plain(rng, 24, palette=colours(rng, 7)),
        "gap": plain(rng, 8, gap=101),
        "no offset": plain(rng, 4, offset=0),
        "no offset, masks": plain(rng, 16, offset=0, compression=3, masks=(0xF800, 0x7E0, 0x1F)),
        "offset of the palette": plain(rng, 8, offset=54),
        "no last padding": plain(rng, 24)[:-1],
        "trailing data": plain(rng, 24) + b"more",
    }
    assert_right_in_every_mode(files, "bmp", "cpu")


@needs_pillow_13("reads one bit a pixel as one byte if the only colour is black")
def test_a_palette_of_only_black(rng):
    assert_right_in_every_mode([plain(rng, 1, palette=[(0, 0, 0)])], "bmp", "cpu")


@pytest.mark.parametrize(
    ("bits", "multiple"), [(8, 1), (4, 2), pytest.param(4, 1, marks=ODD_NIBBLES)]
)
def test_runs(rng, bits, multiple, device):
    assert_right_in_every_mode([runs(rng, bits, multiple) for _ in range(15)], "bmp", device)


def test_sound_files_that_pillow_refuses_or_misreads(rng):
    two, sixteen, nibbles = values_of(rng, 1), values_of(rng, 4), values_of(rng, 16)
    palette, ramp = colours(rng, 300), [(level,) * 3 for level in range(16)]
    black_and_white = [(0, 0, 0), (255, 255, 255)]
    rgba = np.stack([(nibbles[::-1] >> shift & 15) * 17 for shift in (8, 4, 0, 12)], -1)
    masks = (0xF00, 0xF0, 0xF, 0xF000)
    started = np.zeros((HEIGHT, WIDTH))
    started[0, :5] = 1, 2, 3, 9, 9
    pairs = [
        (bmp(rows(two, 8), 8, black_and_white), indexed(two, black_and_white)),
        (bmp(rows(sixteen, 4), 4, ramp), indexed(sixteen, ramp)),
        (bmp(rows(sixteen % 4, 2), 2, palette[:4]), indexed(sixteen % 4, palette[:4])),
        (bmp(rows(sixteen, 8), 8, palette), indexed(sixteen, palette[:256])),
        (bmp(rows(sixteen, 4), 4, palette[:16], header=16), indexed(sixteen, palette[:16])),
        (bmp(rows(nibbles, 16), 16, (), 56, BITFIELDS, masks), rgba.astype(np.uint8)),
        (bmp(rows(nibbles, 16), 16, (), 40, ALPHA_BITFIELDS, masks), rgba.astype(np.uint8)),
        (  # runs that start at an odd offset, and end the picture early
            bmp(b"\0\3\1\2\3\0\2\x09\0\1", 8, palette[:16], compression=RLE8, gap=1),
            indexed(started, palette[:16]),
        ),
    ]
    files, references = zip(*pairs, strict=True)
    assert_right_in_every_mode(files, "bmp", "cpu", references)


def test_cuts(rng):
    alpha = {"compression": BITFIELDS, "masks": (0xFF, 0xFF00, 0xFF0000, 0xFF000000), "header": 56}
    for file in (plain(rng, 4), plain(rng, 24, height=-HEIGHT), plain(rng, 32, **alpha)):
        assert assert_cuts_right(file) > 50


@pytest.mark.parametrize("bits", RUN_BITS)
def test_cuts_in_runs(rng, bits):
    assert_cuts_right(runs(rng, bits))


def test_a_cut_in_runs_leaves_the_rest_at_index_zero(rng):
    file = bmp(b"\x0d\5\0\0\2\7\x0b", 8, colours(rng, 8), compression=RLE8)
    expected = np.zeros((HEIGHT, WIDTH, 1), np.uint8)
    expected[-1], expected[-2, :2] = 5, 7
    assert np.array_equal(pf.decode(file, mode="unchanged", allow_truncated=True).numpy(), expected)


def test_refusals(rng):
    cases = {
        b"BMW makes cars, and this is a long note about them.": "unknown_format",
        b"BMI: 22\n": "unknown_format",
        plain(rng, 24, compression=4): "unsupported",
        bmp(bytes(999), 64): "unsupported",
        plain(rng, 24, height=0): "corrupt",
        plain(rng, 24, height=-(1 << 31)): "corrupt",
        plain(rng, 16, compression=BITFIELDS, masks=(0xF0F, 0xF0, 0xF000)): "corrupt",
        plain(rng, 16, compression=BITFIELDS, masks=(0xFF, 0xF0, 0xF000)): "corrupt",
        plain(rng, 24, height=1 << 30): "too_large",
        plain(rng, 24, offset=0xFFFFFFFF): "truncated",
    }
    assert error_kinds(list(cases)) == list(cases.values())


@pytest.mark.parametrize("bits", RUN_BITS)
def test_damaged_runs(rng, bits):
    files = list(mutations(rng, runs(rng, bits), 150, start=-60))
    assert set(assert_agrees_on_damage(files)) <= {None, "truncated"}


@pytest.mark.parametrize("in_4_bit_runs", [False, pytest.param(True, marks=ODD_NIBBLES)])
def test_public_suite(data, in_4_bit_runs, device):
    paths = sorted(data.glob("formats/bmp/*.bmp"))
    paths = [path for path in paths if ("4rle" in path.name) == in_4_bit_runs]
    assert_right_in_every_mode(paths, "bmp", device)
