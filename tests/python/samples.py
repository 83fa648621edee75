"""Seeded pictures, and JPEG files of them written by Pillow and OpenCV."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image

SAMPLINGS = ("444", "422", "420", "440", "411", "grey")
FILTERS = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def between(rng, least, most):
    return int(rng.integers(least, most + 1))


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def noise(rng, height, width, channels=3):
    return rng.integers(0, 256, (height, width, channels), dtype=np.uint8)


def picture(rng, height, width, channels=3):
    """Smooth colour, grain and a hard-edged patch: short codes, long codes and clipping."""
    coarse = noise(rng, height // 12 + 2, width // 12 + 2, channels)
    smooth = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    pixels = smooth.reshape(height, width, channels).astype(np.float32)
    pixels += pick(rng, (0, 3, 25)) * rng.standard_normal(pixels.shape, np.float32)
    top, left, rows, columns = random_rect(rng, height, width)
    pixels[top : top + rows // 2, left : left + columns // 2] = 255 * rng.integers(0, 2, channels)
    return pixels.clip(0, 255).astype(np.uint8)


def random_rect(rng, height, width):
    """(top, left, height, width) inside an image."""
    top, left = between(rng, 0, height - 1), between(rng, 0, width - 1)
    return top, left, between(rng, 1, height - top), between(rng, 1, width - left)


def by_argument(rects):
    """Rectangles as the per-sample arguments of a crop."""
    return [list(column) for column in zip(*rects, strict=True)]


def jpeg(pixels, sampling="420", quality=85, restart=0, optimize=False, progressive=False):
    """OpenCV's file. Unlike Pillow, it writes 4:4:0 and 4:1:1."""
    options = [
        *(cv2.IMWRITE_JPEG_QUALITY, quality),
        *(cv2.IMWRITE_JPEG_RST_INTERVAL, restart),
        *(cv2.IMWRITE_JPEG_OPTIMIZE, int(optimize)),
        *(cv2.IMWRITE_JPEG_PROGRESSIVE, int(progressive)),
    ]
    if sampling == "grey":
        return cv2.imencode(".jpg", pixels[..., 0], options)[1].tobytes()
    factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor]
    return cv2.imencode(".jpg", pixels[..., ::-1], options)[1].tobytes()


def for_the_cpu(file):
    """The same JPEG with an empty segment of tables, which the GPU's kernels leave to the CPU."""
    return file[:2] + b"\xff\xc4\0\2" + file[2:]


def pillow_file(pixels, mode="RGB", format="JPEG", orientation=None, **options):
    if orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = orientation
    file = io.BytesIO()
    Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).save(file, format, **options)
    return file.getvalue()


def random_jpeg(rng, least=1, most=90, **fixed):
    options = {
        "sampling": pick(rng, SAMPLINGS),
        "quality": between(rng, 1, 100),
        "restart": pick(rng, (0, 0, 0, 1, 2, 7)),
        "optimize": rng.random() < 0.5,
    }
    pixels = picture(rng, between(rng, least, most), between(rng, least, most))
    return jpeg(pixels, **options | fixed)


def segments(file):
    """(marker, start, end) of each segment, up to the first scan's header."""
    start, marker = 2, None
    while marker != 0xDA:
        marker = file[start + 1]
        end = start + 2 + int.from_bytes(file[start + 2 : start + 4], "big")
        yield marker, start, end
        start = end


def scan_start(file):
    return max(end for _, _, end in segments(file))


def write_classes(root, files):
    """Puts each file in a class of its own, with its index as the label."""
    for index, file in enumerate(files):
        (root / f"{index:04}").mkdir()
        (root / f"{index:04}" / f"image{index}.jpg").write_bytes(file)
    return root
