"""Checks of a format's files in every mode, and of what cuts and damage do to them."""

import io
import warnings
from unittest import mock

import numpy as np
from compare import assert_each_same, assert_same, run_on_files
from PIL import Image, ImageFile, ImageOps
from samples import between, by_argument, random_rect

import pixfeed as pf
from pixfeed import ops

BACKGROUND = (200, 30, 90)


def opened(source, allow_truncated=False):
    """Pillow's upright image. An image or an array stands for itself."""
    if isinstance(source, np.ndarray):
        return Image.fromarray(source[..., 0] if source.shape[2:] == (1,) else source)
    if isinstance(source, Image.Image):
        return source
    with (
        mock.patch.object(ImageFile, "LOAD_TRUNCATED_IMAGES", allow_truncated),
        Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image,
    ):
        return ImageOps.exif_transpose(image)


def opened_or_none(source, allow_truncated=False):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return opened(source, allow_truncated)
        except Exception:  # on damaged files, Pillow raises nearly every type
            return None


def in_mode(image, mode, background=None):
    """What `decode` should give in 8 bits. Of 16-bit grey, that is the high byte."""
    if image.mode.startswith("I"):
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    if background:
        image = Image.alpha_composite(
            Image.new("RGBA", image.size, background), image.copy().convert("RGBA")
        )
    if mode == "unchanged":
        return np.atleast_3d(np.array(image.convert("L") if image.mode in ("1", "F") else image))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Palette images with Transparency")
        pixels = np.atleast_3d(np.array(image.copy().convert(mode.replace("BGR", "RGB"))))
    return pixels[..., ::-1] if mode == "BGR" else pixels


def _assert_wide_right(files, images, device, names):
    rgba = pf.decode(files, device, "RGBA", dtype="uint16").to("cpu")
    unchanged = pf.decode(files, device, "unchanged", dtype="uint16").to("cpu")
    luma = pf.decode(files, device, "L", dtype="uint16", background=BACKGROUND).to("cpu")
    for file, image, name, colours, values, greys in zip(
        files, images, names, rgba, unchanged, luma, strict=True
    ):
        levels = in_mode(image, "RGBA").astype(np.uint16) * 257
        if pf.probe(file).bit_depth <= 8:
            assert_same(colours, levels, name)
            assert_same(greys, in_mode(image, "L", BACKGROUND).astype(np.uint16) * 257, name)
            assert_same(values, in_mode(image, "unchanged").astype(np.uint16), name)
        elif image.mode.startswith("I"):
            assert_same(values, np.atleast_3d(np.array(image)).astype(np.uint16), name)
        elif pf.probe(file).bit_depth == 16:
            # Pillow has only 8 bits of these, so a format's own tests check the rest.
            most = 3 * 256 if image.mode == "CMYK" else 256  # ink, black and their product
            assert np.abs(colours.numpy().astype(int) - levels).max() <= most, name


def assert_crops_right(files, wholes, device, names=None, **options):
    """Crops that are fused into the decoder, against the same parts of `wholes`."""
    rng = np.random.default_rng(0)
    for _ in range(3):
        rects = [random_rect(rng, *whole.shape[:2]) for whole in wholes]
        crop = lambda x, rects=rects: ops.crop(x, *by_argument(rects))  # noqa: E731
        parts = [
            whole[top : top + height, left : left + width]
            for whole, (top, left, height, width) in zip(wholes, rects, strict=True)
        ]
        assert_each_same(run_on_files(crop, files, device, **options), parts, names)


def assert_right_in_every_mode(files, format, device, references=None):
    """Checks probe, each mode, uint16, a background and crops against Pillow.

    `files` is a list of bytes or paths, or a dict of them by name. For files that Pillow refuses or
    misreads, `references` lists what is right: a sound file, an upright image or a uint8 array.
    """
    named = files if isinstance(files, dict) else dict(enumerate(files))
    files = list(named.values())
    names = [str(name if isinstance(file, bytes) else file) for name, file in named.items()]
    images = [opened(source) for source in references or files]
    for file, image, name in zip(files, images, names, strict=True):
        info = pf.probe(file)
        size = (info.width, info.height)[:: -1 if info.orientation > 4 else 1]
        assert (info.format, size) == (format, image.size), name
        assert info.channels == len(image.getbands()), name
    for mode, background in [
        *((mode, None) for mode in ("RGB", "BGR", "L", "RGBA", "unchanged")),
        *((mode, BACKGROUND) for mode in ("RGB", "L", "RGBA")),
    ]:
        expected = [in_mode(image, mode, background) for image in images]
        batch = pf.decode(files, device, mode, background=background)
        assert_each_same(batch, expected, [f"{name} in {mode} on {background}" for name in names])
        if mode in ("RGB", "RGBA") and not background:
            assert_crops_right(files, expected, device, names, mode=mode)
    _assert_wide_right(files, images, device, names)


def error_kinds(files, **options):
    """The kind of each file's error, or None. One pixel must fail as the whole image does."""
    corner = lambda x: ops.crop(x, 0, 0, 1, 1)  # noqa: E731
    whole = pf.decode(files, on_error="keep", **options)
    part = run_on_files(corner, files, "cpu", on_error="keep", **options)
    kinds = [error and error.kind for error in whole.errors]
    assert [error and error.kind for error in part.errors] == kinds
    return kinds


def _has_header(file):
    try:
        return bool(pf.probe(file))
    except pf.DecodeError:
        return False


def assert_cuts_right(file, lengths=None):
    """A cut file is truncated unless its pixels are all there, and gives Pillow's partial picture.

    Returns how many partial pictures were compared.
    """
    cuts = [file[:length] for length in lengths or range(1, len(file))]
    whole, compared = in_mode(opened(file), "RGBA"), 0
    partials = pf.decode(cuts, mode="RGBA", on_error="keep", allow_truncated=True)
    for index, (cut, kind) in enumerate(zip(cuts, error_kinds(cuts), strict=True)):
        name = f"cut to {len(cut)} of {len(file)} bytes"
        if kind is None:
            assert_same(pf.decode(cut, mode="RGBA"), whole, name)
            continue
        assert kind == "truncated" and opened_or_none(cut) is None, name
        if _has_header(cut) and (partial := opened_or_none(cut, allow_truncated=True)):
            assert_same(partials[index], in_mode(partial, "RGBA"), name)
            compared += 1
    return compared


def mutations(rng, file, count, start=0):
    """Copies of the file with a bit flipped or a byte replaced, from the index `start` on."""
    for _ in range(count):
        mutant, at = bytearray(file), between(rng, start % len(file), len(file) - 1)
        mutant[at] ^= 1 << between(rng, 0, 7) if rng.random() < 0.5 else between(rng, 1, 255)
        yield bytes(mutant)


def assert_agrees_on_damage(files):
    """Whatever Pillow makes of a file, we make too. Returns the kinds of the files it refuses."""
    batch = pf.decode(files, mode="RGBA", on_error="keep")
    kinds = []
    for index, file in enumerate(files):
        if image := opened_or_none(file):
            assert_same(batch[index], in_mode(image, "RGBA"), f"file {index}")
        else:
            kinds.append(batch.errors[index] and batch.errors[index].kind)
    return kinds


def assert_never_contradicts(files):
    """Where both make a picture of a damaged file, it is the same. We seldom refuse alone."""
    batch = pf.decode(files, mode="RGBA", on_error="keep", max_pixels=1 << 20)
    compared = refused = 0
    for index, (file, error) in enumerate(zip(files, batch.errors, strict=True)):
        if (error and error.kind == "too_large") or not (image := opened_or_none(file)):
            continue
        refused += bool(error)
        if not error:
            assert_same(batch[index], in_mode(image, "RGBA"), f"file {index}")
            compared += 1
    assert compared > 5 * refused
