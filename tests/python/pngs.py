"""PNG files put together chunk by chunk."""

import struct
import zlib

import numpy as np

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
KINDS = [
    *((kind, depth) for kind in (GREY, PALETTE) for depth in (1, 2, 4)),
    *((kind, 8) for kind in CHANNELS),
    *((kind, 16) for kind in CHANNELS if kind != PALETTE),
]
ADAM7 = (
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
)


def pack_bits(values, bits):
    """Rows of small values as rows of bytes, with the first value in the highest bits."""
    spread = np.unpackbits(values.astype(np.uint8)[..., None], axis=-1)[..., 8 - bits :]
    return np.packbits(spread.reshape(len(values), -1), axis=-1)


def chunk(name, data=b"", crc=None):
    crc = zlib.crc32(name + data) if crc is None else crc
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", crc)


def filtered(samples, depth, cycle=range(5)):
    """One pass, with the filters of `cycle` in turn."""
    flat = samples.reshape(len(samples), -1)
    rows = flat.astype(">u2").view(np.uint8) if depth == 16 else pack_bits(flat, depth)
    step = max(1, samples.shape[2] * depth // 8)
    padded = np.pad(rows.astype(int), ((1, 0), (step, 0)))
    near = left, up, corner = np.stack(
        [padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]]
    )
    paeth = np.choose(np.abs(left + up - corner - near).argmin(0), near)
    filters = np.take(cycle, np.arange(len(rows))[:, None] + rows.shape[1], mode="wrap")
    guesses = np.choose(filters, [0, left, up, (left + up) // 2, paeth])
    return np.hstack([filters, rows - guesses]).astype(np.uint8).tobytes()


def scanlines(samples, depth=8, interlaced=False, cycle=range(5)):
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    parts = [samples[top::down, left::across] for top, left, down, across in passes]
    return b"".join(
        filtered(np.ascontiguousarray(part), depth, cycle) for part in parts if part.size
    )


def png(
    samples, kind=RGB, depth=8, interlaced=False, before=b"", after=b"", stream=None, piece=1 << 30
):
    """`stream` stands in for the compressed pixels, which are cut into IDATs of `piece` bytes."""
    if stream is None:
        stream = zlib.compress(scanlines(samples, depth, interlaced))
    header = struct.pack(">IIBBxxB", *samples.shape[1::-1], depth, kind, interlaced)
    pixels = b"".join(
        chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece)
    )
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + before + pixels + after + chunk(b"IEND")


def random_samples(rng, kind=RGB, depth=8, height=11, width=13):
    return rng.integers(0, 1 << depth, (height, width, CHANNELS[kind]))


def random_png(rng, kind=RGB, depth=8, interlaced=False, size=(11, 13), before=b"", **options):
    if kind == PALETTE:
        before = chunk(b"PLTE", rng.bytes(3 << depth)) + before
    return png(random_samples(rng, kind, depth, *size), kind, depth, interlaced, before, **options)
