"""Small, seeded files of every format, from which the fuzzers start."""

import itertools
import struct
import zlib

import avif_writer
import jpeg_writer
import numpy as np
import pngs
import scan_writer
import tiff_writer as tw
from PIL import ExifTags, Image
from samples import SAMPLINGS, between, jpeg, noise, picture, pillow_file, random_jpeg

XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
tw.DATA_OFFSET = 400  # mutations of its padding would be wasted


def small(rng, format, mode, **options):
    """Pillow's file of a picture in that mode."""
    pixels = picture(rng, between(rng, 3, 24), between(rng, 3, 24), 4)
    return pillow_file(pixels, mode, format, **options)


def with_wide_quantisers(file):
    at = file.index(b"\xff\xdb")
    values = np.frombuffer(file, np.uint8, 64, at + 5).astype(">u2")
    return file[:at] + b"\xff\xdb\x00\x83\x10" + values.tobytes() + file[at + 69 :]


def sequential_jpegs(rng):
    for sampling, restart, optimize in itertools.product(SAMPLINGS, (0, 2), (False, True)):
        yield random_jpeg(rng, most=40, sampling=sampling, restart=restart, optimize=optimize)
    # The CPU's own entropy decoder takes only scans of 2 KB and more.
    for sampling, restart in itertools.product(SAMPLINGS, (0, 3)):
        yield jpeg(noise(rng, 48, 56), sampling, 96, restart, optimize=True)
    for orientation in range(2, 9):
        yield small(rng, "JPEG", "RGB", orientation=orientation, optimize=True)
    yield small(rng, "JPEG", "RGB", keep_rgb=True)
    yield with_wide_quantisers(random_jpeg(rng, most=40, sampling="grey"))
    for luma, chroma in (((3, 1), (1, 1)), ((1, 4), (1, 2)), ((4, 2), (1, 1)), ((1, 1), (2, 2))):
        yield jpeg_writer.random_file(rng, 35, 37, [luma, chroma, chroma])
    yield jpeg(np.zeros((200, 300, 3), np.uint8), "420")


def layered_jpegs(rng):
    """Of several scans, or of four components."""
    for sampling, restart in itertools.product(SAMPLINGS, (0, 2)):
        yield random_jpeg(rng, most=50, sampling=sampling, restart=restart, progressive=True)
    for factors in ([(1, 1)], [(2, 2), (1, 1), (1, 1)], [(2, 1), (1, 1), (1, 1), (2, 1)]):
        for progressive in (True, True, True, False):
            script = scan_writer.random_script(rng, factors, progressive)
            yield b"".join(scan_writer.random_parts(rng, 41, 50, factors, script))
    yield jpeg_writer.random_file(rng, 20, 21, [(2, 1)] * 4, markers=jpeg_writer.adobe(2))
    yield small(rng, "JPEG", "CMYK")
    yield small(rng, "JPEG", "CMYK", progressive=True)


def jpeg_gpu(rng):
    yield from sequential_jpegs(rng)
    yield from layered_jpegs(rng)
    # Long enough for several tiles, and then for several spans of short and of long pieces.
    yield jpeg(noise(rng, 96, 96), "420", 100, restart=5)
    yield jpeg(noise(rng, 96, 96), "444", 100)
    yield jpeg(noise(rng, 192, 192), "420", 100)
    # Long enough for several windows of every walk, and for several runs of DC sums.
    yield jpeg(noise(rng, 64, 64), "444", 100, progressive=True)
    yield from (jpeg(picture(rng, 150, 170), "444", 20, n, progressive=True) for n in (0, 45))
    yield jpeg(np.pad(noise(rng, 9, 9), ((150, 40), (99, 99), (0, 0))), "grey", progressive=True)
    # Too long for the parallel kernels to settle.
    yield from (jpeg_writer.unsynchronisable_jpeg(rng, side) for side in (104, 192))


def jpeg_cpu(rng):
    yield from sequential_jpegs(rng)
    yield from layered_jpegs(rng)
    yield jpeg_writer.random_file(rng, 35, 37, [(3, 2), (2, 1), (1, 1)])
    yield small(rng, "JPEG", "RGB", xmp=XMP, comment="a comment")
    yield jpeg(noise(rng, 96, 96), "444", 100)
    yield random_jpeg(rng, most=40).replace(b"\xff\xc0", b"\xff\xc9", 1)  # arithmetic coding
    yield random_jpeg(rng, most=40, progressive=True).replace(b"\xff\xc2", b"\xff\xca", 1)


def pixel_patterns(rng):
    """Bytes that the encoder's target repeats: flat, striped, noisy, saturated and nearly flat."""
    yield from (b"\0", b"\x80", b"\xff", b"\0\xff", bytes(24) + b"\xff" * 24, bytes(500) + b"\xff")
    for levels in (range(256), (0, 255), (127, 128, 129)):
        yield from (rng.choice(levels, size).astype(np.uint8).tobytes() for size in (61, 4001))


def metadata(_):
    for endian in "<>":
        exif = Image.Exif()
        exif.endian = endian
        exif[ExifTags.Base.Make] = "a camera"
        exif[ExifTags.Base.Orientation] = 6
        yield exif.tobytes()
        yield exif.tobytes().removeprefix(b"Exif\0\0")
    yield XMP
    yield b"<tiff:Orientation>3</tiff:Orientation>"


def bmp(rng):
    def file(bits, compression, body, masks=()):
        palette = rng.bytes(4 << bits if bits <= 8 else 0)
        info = struct.pack(f"<IiiHHI20x{len(masks)}I", 40, 9, 5, 1, bits, compression, *masks)
        return struct.pack("<2s8xI", b"BM", 14 + len(info + palette)) + info + palette + body

    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield small(rng, "BMP", mode)
    runs = b"\3\x12\0\4\1\2\3\4\0\0\0\2\2\1\x09\7\0\0\0\1"
    yield from (file(8, 1, runs), file(4, 2, runs), file(4, 0, rng.bytes(40)))
    yield file(16, 3, rng.bytes(100), (0xF800, 0x7E0, 0x1F))
    yield file(32, 6, rng.bytes(180), (0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000))
    yield struct.pack("<2s8xIIHHHH", b"BM", 26, 12, 4, 3, 1, 24) + rng.bytes(36)


def pnm(rng):
    for mode in ("1", "L", "I;16", "RGB", "F"):
        yield small(rng, "PPM", mode)
    yield b"P1 # a comment\n3 2\n010 1 1 0\n"
    yield b"P2\n2 2\n1000\n0 17 999 1000\n"
    yield b"P3\n2 1\n15\n1 2 3 # a comment\n4 5 6\n"
    yield b"P6 3 2 4095\n" + rng.bytes(36)


def animated(rng, format, mode, **options):
    frames = [Image.fromarray(noise(rng, 8, 9, len(mode))) for _ in range(2)]
    return pillow_file(
        noise(rng, 8, 9, 4), mode, format, save_all=True, append_images=frames, **options
    )


def long_pngs(rng):
    """Wide and tall enough for several bands of rows, with pixels of every size. The last are so
    long that a region leaves part of the stream uninflated."""

    def file(kind, depth, interlaced, size, cycle):
        samples = np.resize(
            pngs.random_samples(rng, kind, depth, 1, 7), (*size, pngs.CHANNELS[kind])
        )
        stream = zlib.compress(pngs.scanlines(samples, depth, interlaced, cycle), 9)
        colours = pngs.chunk(b"PLTE", rng.bytes(3 << depth)) if kind == pngs.PALETTE else b""
        return pngs.png(samples, kind, depth, interlaced, colours, stream=stream, piece=200)

    ways = itertools.cycle(itertools.product(([4], [4, 3, 4, 1, 4, 2, 4, 0]), (False, False, True)))
    for (kind, depth), (cycle, interlaced) in zip(pngs.KINDS, ways, strict=False):
        yield file(kind, depth, interlaced, (70, max(100, 200 // depth)), cycle)
    yield from (file(pngs.RGBA, 16, interlaced, (420, 70), [4]) for interlaced in (False, True))


def png(rng):
    chunk = pngs.chunk

    def file(kind, depth, interlaced, chunks=b""):
        """Each byte of its rows names a filter, and is stored, so that any header fits them."""
        rows = zlib.compress(rng.integers(0, 5, 400, np.uint8).tobytes(), 0)
        header = chunk(b"IHDR", struct.pack(">IIBBxxB", 7, 6, depth, kind, interlaced))
        pixels = chunk(b"IDAT", rows[:99]) + chunk(b"IDAT", rows[99:])
        return b"\x89PNG\r\n\x1a\n" + header + chunks + pixels + chunk(b"IEND", b"")

    for mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA"):
        yield small(rng, "PNG", mode, orientation=between(rng, 1, 8))
    for kind, depth in ((0, 2), (0, 16), (2, 8), (2, 16), (3, 4), (4, 16), (6, 16)):
        colours = chunk(b"PLTE", rng.bytes(30)) + chunk(b"tRNS", bytes([0, 1] * 3))
        yield from (file(kind, depth, interlaced, colours) for interlaced in (0, 1))
    exif = next(metadata(rng))
    as_hex = b"\nexif\n%d\n%s" % (len(exif), exif.hex().encode())
    for name, data in (
        (b"tEXt", b"Raw profile type exif\0" + as_hex),
        (b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(as_hex, 0)),
        (b"iTXt", b"XML:com.adobe.xmp\0\1\0en\0\0" + zlib.compress(XMP, 0)),
        (b"fcTL", struct.pack(">5I6x", 0, 3, 4, 2, 1)),
    ):
        yield file(2, 8, 0, chunk(name, data))
    yield animated(rng, "PNG", "RGBA")
    yield from long_pngs(rng)


def gif(rng):
    for mode, interlace in itertools.product(("1", "L", "P"), (False, True)):
        yield small(rng, "GIF", mode, interlace=interlace)
    yield pillow_file(noise(rng, 20, 18, 1) % 4, "P", "GIF", transparency=1, comment="a comment")
    yield pillow_file(noise(rng, 70, 70, 1), "L", "GIF")  # which fills the table of codes
    yield animated(rng, "GIF", "RGB", loop=0, duration=20)


def webp(rng):
    for mode, lossless in itertools.product(("RGB", "RGBA"), (False, True)):
        yield small(rng, "WEBP", mode, lossless=lossless)
        yield small(rng, "WEBP", mode, lossless=lossless, orientation=7, xmp=XMP)
        yield animated(rng, "WEBP", mode, lossless=lossless)
    yield pillow_file(picture(rng, 50, 70, 4), "RGBA", "WEBP", quality=30, alpha_quality=40)
    yield pillow_file(noise(rng, 40, 40) & 0x80, "RGB", "WEBP", lossless=True)


def tiff(rng):
    layouts = itertools.cycle(
        [
            {},
            {"order": ">", "fill_order": 2},
            {"tile": 16},
            {"planar": True, "big": True},
            {"compression": tw.DEFLATE, "orientation": 6},
        ]
    )
    for photometric, samples, dtype, tags in (
        (tw.MIN_IS_WHITE, 1, "u1", {"bits": 2}),
        (tw.MIN_IS_BLACK, 1, "u2", {"bits": 12}),
        (tw.MIN_IS_BLACK, 1, "i2", {"xmp": XMP}),
        (tw.MIN_IS_BLACK, 1, "f4", {}),
        (tw.MIN_IS_BLACK, 2, "u1", {"extra": 1}),
        (tw.PALETTE, 1, "u1", {"bits": 4, "colormap": rng.integers(0, 1 << 16, 48)}),
        (tw.RGB, 3, "u1", {}),
        (tw.RGB, 4, "u2", {"extra": 1}),
        (tw.CMYK, 5, "u1", {"extra": 0}),
        (tw.YCBCR, 3, "u1", {"subsampling": (1, 1)}),
        (tw.LAB, 3, "u1", {}),
    ):
        for layout in itertools.islice(layouts, 3):
            yield tw.tiff(noise(rng, 7, 9, samples).astype(dtype), photometric, **tags, **layout)
    for mode, compression in (
        *(("1", name) for name in ("tiff_ccitt", "group3", "group4")),
        *(("RGB", name) for name in ("tiff_lzw", "packbits", "lzma", "zstd", "jpeg")),
        ("PA", "packbits"),
    ):
        yield small(rng, "TIFF", mode, compression=compression)
    ycbcr = {"width": 19, "height": 12, "samples": 3, "bits": (8, 8, 8), "photometric": tw.YCBCR}
    yield tw.container([rng.bytes(180)] * 2, rows=6, compression=1, subsampling=(2, 2), **ycbcr)
    tile, whole = (jpeg(picture(rng, *size), optimize=True) for size in ((16, 16), (12, 19)))
    yield tw.container([tile] * 2, compression=tw.JPEG, tile_width=16, tile_height=16, **ycbcr)
    old_style = {"compression": 6, "jpeg_offset": tw.DATA_OFFSET, "jpeg_length": len(whole)}
    yield tw.container([whole], **old_style, **ycbcr)


def jpeg2000(rng):
    for mode, bare in itertools.product(("L", "LA", "I;16", "RGB", "RGBA"), (False, True)):
        yield small(rng, "JPEG2000", mode, no_jp2=bare, irreversible=bare)
    yield from (small(rng, "JPEG2000", mode) for mode in ("CMYK", "YCbCr"))
    tiled = {"tile_size": (16, 16), "offset": (3, 5), "tile_offset": (1, 2), "num_resolutions": 2}
    layered = {"quality_layers": [20, 5], "precinct_size": (32, 32), "progression": "RPCL"}
    for options in (tiled, layered, {"signed": True, "plt": True, "mct": 1}):
        yield pillow_file(picture(rng, 20, 24) & 0xC0, "RGB", "JPEG2000", **options)

    file = small(rng, "JPEG2000", "L").replace(b"colr\1\0\0\0\0\0\x11", b"colr\1\0\0\0\0\0\x10")
    palette = struct.pack(">I4sH4B", 26, b"pclr", 4, 3, 7, 7, 7) + rng.bytes(12)
    at = file.index(b"jp2h")
    size = int.from_bytes(file[at - 4 : at], "big") + len(palette)
    yield file[: at - 4] + struct.pack(">I4s", size, b"jp2h") + palette + file[at + 4 :]


def avif(rng):
    quick = {"speed": 10, "max_threads": 1}
    for mode, subsampling in itertools.product(("RGB", "RGBA"), ("4:2:0", "4:4:4", "4:0:0")):
        yield small(rng, "AVIF", mode, subsampling=subsampling, **quick)
    yield small(rng, "AVIF", "RGBA", orientation=5, xmp=XMP, alpha_premultiplied=True, **quick)
    yield animated(rng, "AVIF", "RGBA", **quick)
    for depth, subsampling, matrix in ((10, "420", 9), (12, "422", 1), (10, "444", 0)):
        yield avif_writer.avif(noise(rng, 9, 11, 4), depth, subsampling, matrix=matrix)
    yield avif_writer.avif(np.zeros((64, 128, 3)), grid=(1, 2))
