"""PNG files against Pillow, and against the samples that went in where Pillow fails."""

import io
import itertools
import struct
import zlib

import numpy as np
import pytest
from compare import assert_same
from formats import (
    assert_agrees_on_damage,
    assert_cuts_right,
    assert_right_in_every_mode,
    error_kinds,
    in_mode,
    mutations,
    opened,
)
from PIL import ExifTags, Image
from pngs import (
    GREY,
    GREY_ALPHA,
    KINDS,
    PALETTE,
    RGB,
    RGBA,
    chunk,
    png,
    random_png,
    random_samples,
    scanlines,
)
from samples import noise, picture, pillow_file

import pixfeed as pf


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation if orientation else ExifTags.Base.XResolution] = orientation
    return tags.tobytes()


def texts(keyword, value):
    packed = zlib.compress(value)
    return [
        chunk(b"tEXt", keyword + b"\0" + value),
        chunk(b"zTXt", keyword + b"\0\0" + packed),
        chunk(b"iTXt", keyword + b"\0\0\0en\0word\0" + value),
        chunk(b"iTXt", keyword + b"\0\1\0\0\0" + packed),
    ]


def exif_chunk(orientation):
    return chunk(b"eXIf", exif(orientation)[6:])


def hex_exif_chunks(orientation):
    lines = exif(orientation).hex("\n", 9).encode()
    return texts(b"Raw profile type exif", b"\nexif\n      32\n" + lines + b"\n")


def xmp_chunks(orientation):
    return texts(b"XML:com.adobe.xmp", b'<x tiff:Orientation="%d"/>' % orientation)


def frame_control(width, height, left=0, top=0):
    return chunk(b"fcTL", struct.pack(">5I2H2x", 0, width, height, left, top, 1, 10))


def test_every_kind_and_interlacing(rng, device):
    files = {
        (kind, depth, interlaced, size): random_png(rng, kind, depth, interlaced, size)
        for kind, depth in KINDS
        for interlaced, size in [(0, (11, 37)), (1, (19, 21)), (1, tuple(rng.integers(1, 6, 2)))]
    }
    files["photo"] = pillow_file(picture(rng, 150, 200), format="PNG")
    assert_right_in_every_mode(files, "png", device)
    assert [pf.probe(files[(*key, 0, (11, 37))]).bit_depth for key in KINDS] == [
        d for _, d in KINDS
    ]


def test_every_kind_when_it_is_streamed(rng):
    """A stream without its checksum leaves the quick route, as a huge image does."""
    files = {}
    for (kind, depth), interlaced in itertools.product(KINDS, (False, True)):
        lines = scanlines(random_samples(rng, kind, depth), depth, interlaced)
        stream = zlib.compress(lines, 0)[:-4]
        files[kind, depth, interlaced] = random_png(rng, kind, depth, interlaced, stream=stream)
    assert_right_in_every_mode(files, "png", "cpu")


@pytest.mark.parametrize("kind", [GREY, GREY_ALPHA, RGB, RGBA])
def test_sixteen_bits_are_kept(rng, kind):
    samples = random_samples(rng, kind, 16).astype(np.uint16)
    expected = samples[..., [0, 0, 0, 1]] if kind == GREY_ALPHA else samples
    for interlaced in (False, True):
        file = png(samples, kind, 16, interlaced)
        assert_same(pf.decode(file, mode="unchanged", dtype="uint16"), expected)


def test_palettes_and_transparency(rng):
    indices, few = random_samples(rng, PALETTE), random_samples(rng, RGB, 1) * 200
    palette, alphas = chunk(b"PLTE", rng.bytes(3 * 256)), chunk(b"tRNS", rng.bytes(99))
    files = {
        "alphas": png(indices, PALETTE, before=palette + alphas),
        "alphas first": png(indices, PALETTE, before=alphas + palette),
        "alphas last": png(indices, PALETTE, before=palette, after=alphas),
        "one clear entry": random_png(rng, PALETTE, 2, before=chunk(b"tRNS", b"\xff\0")),
        "more alphas than colours": random_png(rng, PALETTE, 4, before=alphas),
        "short": png(indices, PALETTE, before=chunk(b"PLTE", rng.bytes(31)) + alphas),
        "long": png(indices % 4, PALETTE, 2, before=palette),
        "missing": png(indices, PALETTE),
        "unused": png(few, before=palette),
        "colour key": png(few, before=chunk(b"tRNS", struct.pack(">3H", 200, 0, 200))),
        "grey key": png(few[..., :1], GREY, before=chunk(b"tRNS", b"\0\xc8")),
        "grey key with high bits": png(few[..., :1], GREY, before=chunk(b"tRNS", b"\1\xc8")),
        "white key": random_png(rng, GREY, 1, before=chunk(b"tRNS", b"\0\1")),
        "black key": random_png(rng, GREY, 1, True, before=chunk(b"tRNS", b"\0\0")),
        "key beside alpha": random_png(rng, RGBA, before=alphas),
    }
    assert_right_in_every_mode(files, "png", "cpu")


@pytest.mark.parametrize(("kind", "depth"), [(GREY, 2), (GREY, 4), (GREY, 16), (RGB, 16)])
def test_keys_are_compared_with_the_stored_samples(rng, kind, depth):
    key = 0x1202 % (1 << depth)
    samples = random_samples(rng, kind, 1) + key
    file = png(samples, kind, depth, before=chunk(b"tRNS", key.to_bytes(2, "big") * (kind + 1)))
    rgba = pf.decode(file, mode="RGBA").numpy()
    assert_same(rgba[..., :3], pf.decode(png(samples, kind, depth)))
    assert_same(rgba[..., 3], np.where((samples == key).all(-1), 0, 255).astype(np.uint8))


def test_orientation(rng, device):
    chunks = [exif_chunk(orientation) for orientation in range(1, 10)]
    chunks += [*hex_exif_chunks(6), *xmp_chunks(8), chunk(b"eXIf", exif(5))]
    chunks += [
        chunk(b"tEXt", b"exif\0" + exif(7)),
        exif_chunk(3) + exif_chunk(6),
        exif_chunk(1) + xmp_chunks(6)[2],
        exif_chunk(0) + hex_exif_chunks(3)[0] + xmp_chunks(6)[2],
    ]
    files = [random_png(rng, **{place: own}) for own in chunks for place in ("before", "after")]
    files.append(random_png(rng, interlaced=True, before=exif_chunk(2), after=exif_chunk(5)))
    files.append(random_png(rng) + exif_chunk(6))
    assert_right_in_every_mode(files, "png", device)


def test_a_file_on_disk_is_searched_to_its_end(rng, tmp_path):
    path = tmp_path / "late.png"
    padding = chunk(b"prVt", bytes(40000))
    late = hex_exif_chunks(6)[1]
    path.write_bytes(
        random_png(rng, PALETTE, size=(200, 300), before=padding, after=late, piece=99)
    )
    assert pf.probe(path) == pf.ImageInfo("png", 300, 200, 1, 8, 6)
    assert_same(pf.decode(path), opened(path).convert("RGB"))


def test_animations_give_their_first_image(rng):
    frames = [Image.fromarray(noise(rng, 9, 8, 4)) for _ in range(3)]
    files = []
    for default_image in (False, True):
        file = io.BytesIO()
        frames[0].save(file, "PNG", append_images=frames[1:], default_image=default_image)
        files.append(file.getvalue())
    small = zlib.compress(scanlines(random_samples(rng, height=4, width=5)))
    control = chunk(b"acTL", struct.pack(">II", 1, 0))
    files.append(random_png(rng, before=control + frame_control(5, 4, 3, 2), stream=small))
    assert_right_in_every_mode(files, "png", "cpu")


def test_oddities_that_pillow_takes(rng):
    samples = np.tile(random_samples(rng, height=5, width=40), (4, 1, 1))
    lines = scanlines(samples)
    stream, plain = zlib.compress(lines), png(samples)
    files = {
        "gamma": png(samples, before=chunk(b"gAMA", struct.pack(">I", 9999))),
        "significant bits": png(samples, before=chunk(b"sBIT", b"\3\3\3")),
        "unknown critical chunk": png(samples, before=chunk(b"WHAT", b"?")),
        "chunk before IHDR": plain[:8] + chunk(b"tEXt", b"a\0b") + plain[8:],
        "tiny and empty IDATs": png(samples, before=chunk(b"IDAT"), piece=1),
        "wrong IDAT CRC": plain[:-16] + bytes(4) + plain[-12:],
        "no IEND": plain[:-12],
        "trailing data": plain + b"more" * 9,
        "no checksum": png(samples, stream=stream[:-4]),
        "bytes behind the stream": png(samples, stream=stream + b"more"),
        "too many rows": png(samples, stream=zlib.compress(lines * 2)),
        "too few rows": png(samples, stream=zlib.compress(lines[: len(lines) // 2])),
        "understated window": png(samples, stream=b"\x08\x1d" + stream[2:]),
    }
    assert_right_in_every_mode(files, "png", "cpu")


def test_damaged_metadata_never_costs_the_pixels(rng, capfd):
    samples, bomb = random_samples(rng), zlib.compress(bytes(20 << 20), 1)
    chunks = [
        chunk(b"tEXt", b"a\0b", crc=1),
        chunk(b"t\xffXt", b"a\0b"),
        chunk(b"zTXt", b"a\0\7b"),
        chunk(b"iCCP", b"a\0\0" + bomb),
        chunk(b"zTXt", b"XML:com.adobe.xmp\0\0" + bomb) * 20,
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\1"),
        chunk(b"tEXt", b"Raw profile type exif\0\n\n\nnot hex"),
        chunk(b"eXIf", b"MM\0*\xff\xff\xff\xff"),
        *(chunk(name, b"\1") for name in (b"tRNS", b"pHYs", b"gAMA", b"acTL", b"fcTL", b"eXIf")),
        frame_control(99, 99),
    ]
    files = [png(samples, **{place: own}) for own in chunks for place in ("before", "after")]
    files.append(png(samples, after=chunk(b"tEXt", b"a\0" * 20))[:-30])
    assert_right_in_every_mode(files, "png", "cpu", [png(samples)] * len(files))
    assert capfd.readouterr().err == ""


def test_a_palette_of_too_many_colours(rng):
    indices, colours, alphas = random_samples(rng, PALETTE), rng.bytes(900), rng.bytes(300)
    long, sound = (
        png(indices, PALETTE, before=chunk(b"PLTE", colours[: 3 * n]) + chunk(b"tRNS", alphas[:n]))
        for n in (300, 256)
    )
    assert_right_in_every_mode([long], "png", "cpu", [sound])


@pytest.mark.parametrize(
    "cycle", [[4], [3], [4, 1, 4, 2, 4, 0, 4], [4, 3, 4, 2, 3, 4, 1, 4, 0]], ids=str
)
def test_images_large_enough_for_bands_of_rows(rng, cycle):
    for (kind, depth), interlaced in zip(KINDS, itertools.cycle([False, False, True])):
        if kind == PALETTE:
            continue
        samples = random_samples(rng, kind, depth, *rng.integers((60, 300), (100, 400)))
        samples[:, ::3] %= 7  # near neighbours make Paeth's ties
        stream = zlib.compress(scanlines(samples, depth, interlaced, cycle), 1)
        file = png(samples, kind, depth, interlaced, stream=stream)
        options = {"mode": "unchanged", "dtype": "uint16"} if depth == 16 else {}
        expected = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
        if depth == 16:
            expected = samples[..., [0, 0, 0, 1] if kind == GREY_ALPHA else slice(None)]
        assert np.array_equal(pf.decode(file, **options).numpy(), expected), (kind, depth)
        part = pf.decode(file, region=(5, 9, 40, 270), **options).numpy()
        assert np.array_equal(part, expected[5:45, 9:279]), (kind, depth)


@pytest.mark.parametrize("level", [0, 6])
@pytest.mark.parametrize("interlaced", [False, True])
def test_rows_below_a_region_are_not_read(rng, level, interlaced):
    samples = picture(rng, 700, 200)
    stream = zlib.compress(scanlines(samples, 8, interlaced), level)
    sound = png(samples, interlaced=interlaced, stream=stream, piece=8192)
    for end in range(1, 700, 31):
        assert_same(pf.decode(sound, region=(0, 0, end, 200)).numpy(), samples[:end])
    damaged = png(samples, interlaced=interlaced, stream=stream[:-999])
    assert pf.decode([damaged], on_error="keep").errors[0].kind == "corrupt"
    assert_same(pf.decode(damaged, region=(3, 0, 50, 200)).numpy(), samples[3:53])
    with pytest.raises(pf.DecodeError, match="truncated"):
        pf.decode(sound[:-999], region=(3, 0, 50, 200))


def test_a_changed_byte_is_noticed_in_a_region(rng):
    """In a stored block, only a checksum can show it."""
    samples = picture(rng, 700, 200)
    file = bytearray(
        png(samples, stream=zlib.compress(scanlines(samples, 8, False), 0), piece=8192)
    )
    file[file.index(b"IDAT") + 99] ^= 1
    with pytest.raises(OSError, match="broken data stream"):
        Image.open(io.BytesIO(file)).load()
    with pytest.raises(pf.DecodeError, match="damaged"):
        pf.decode(file, region=(0, 0, 50, 200))


def test_cuts(rng):
    for kind, depth, interlaced in [(RGBA, 8, False), (PALETTE, 4, True), (GREY, 16, True)]:
        file = random_png(rng, kind, depth, interlaced, (9, 7), piece=40)
        assert assert_cuts_right(file) > 50


def test_refusals(rng):
    samples = random_samples(rng)
    lines, plain = scanlines(samples), png(samples)
    stream, indexed = zlib.compress(lines), random_png(rng, PALETTE)
    cases = {
        plain[:19] + b"\1" + plain[20:]: "corrupt",
        plain[:8] + plain[33:]: "corrupt",
        indexed[:50] + bytes(4) + indexed[54:]: "corrupt",
        indexed.replace(b"PLTE", b"pLTE"): "corrupt",
        png(samples, RGB, 4, stream=stream): "corrupt",
        png(samples, stream=b""): "corrupt",
        png(samples, stream=stream[:-1] + bytes([stream[-1] ^ 1])): "corrupt",
        png(samples, stream=stream[:99]): "corrupt",
        png(samples, stream=zlib.compress(lines[:-1])): "corrupt",
        png(samples, stream=zlib.compress(lines[:-40] + b"\5" + lines[-39:])): "corrupt",
        png(samples[:0], stream=stream): "corrupt",
        png(np.empty((1 << 20, 1 << 20, 0)), stream=stream): "too_large",
        plain[:8] + chunk(b"CgBI", bytes(4)) + plain[8:]: "unsupported",
    }
    assert error_kinds(list(cases)) == list(cases.values())


def test_damage(rng):
    sound = [random_png(rng, kind, depth, depth % 3 == 1, piece=90) for kind, depth in KINDS]
    files = [mutant for file in sound for mutant in mutations(rng, file, 30, 8)]
    assert "corrupt" in assert_agrees_on_damage(files)


def test_public_suite(data, device):
    def has_key_that_pillow_misreads(path):
        info = pf.probe(path)
        keyed = "transparency" in opened(path).info and opened(path).mode != "P"
        return keyed and info.bit_depth not in (1, 8)

    paths = sorted(data.glob("formats/png/*.png"))
    keyed = [path for path in paths if has_key_that_pillow_misreads(path)]
    assert_right_in_every_mode([path for path in paths if path not in keyed], "png", device)
    for path in keyed:
        assert_same(pf.decode(path, device), in_mode(opened(path), "RGB"), path.name)
