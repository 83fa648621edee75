"""JPEG files of several scans, or of four components, in the GPU's kernels."""

import numpy as np
import pytest
from compare import assert_each_same, assert_no_fallback, pillow, run_on_files
from jpeg_writer import adobe, random_file, segment
from samples import (
    between,
    by_argument,
    jpeg,
    noise,
    pick,
    picture,
    pillow_file,
    random_jpeg,
    random_rect,
    write_classes,
)
from scan_writer import Scan, random_parts, random_script, write_parts

import pixfeed as pf
from pixfeed import ops

FACTORS = [
    [(1, 1)],
    [(2, 2)],
    [(1, 1)] * 3,
    [(2, 2), (1, 1), (1, 1)],
    [(4, 1), (1, 1), (2, 1)],
    [(1, 1), (3, 2), (1, 2)],
    [(4, 4), (2, 2), (1, 4)],
    [(1, 1)] * 4,
    [(2, 2), (1, 1), (1, 1), (2, 2)],
]


def cropped(image, rect):
    top, left, height, width = rect
    return image.crop((left, top, left + width, top + height))


def assert_kernels_decode(rng, files, names=None, **options):
    """Whole, and a region of each."""
    images = [pillow(file) for file in files]
    rects = [random_rect(rng, image.height, image.width) for image in images]
    whole = pf.decode(files, "gpu", **options)
    parts = run_on_files(lambda x: ops.crop(x, *by_argument(rects)), files, "gpu", **options)
    assert_each_same(whole, images, names)
    assert_each_same(parts, map(cropped, images, rects), names)
    assert_no_fallback(whole, "gpu")
    assert_no_fallback(parts, "gpu")


def fallbacks(batch):
    return {why: count for why, count in batch.stats()["fallbacks"].items() if count}


def test_what_encoders_write():
    rng = np.random.default_rng(0)
    files = [random_jpeg(rng, progressive=True) for _ in range(40)]
    files += [jpeg(noise(rng, 70, 90), "444", 100, progressive=True)]
    files += [jpeg(picture(rng, 250, 330), restart=n, progressive=True) for n in (0, 21)]
    files += [pillow_file(picture(rng, 33, 50), orientation=n, progressive=True) for n in (3, 6)]
    files += [pillow_file(picture(rng, 33, 50), keep_rgb=True, progressive=True)]
    assert_kernels_decode(rng, files)


@pytest.mark.parametrize("progressive", [True, False])
def test_any_order_of_scans(progressive):
    rng = np.random.default_rng(1)
    scripts = [(factors, random_script(rng, factors, progressive)) for factors in FACTORS * 4]
    files = [
        b"".join(random_parts(rng, between(rng, 1, 90), between(rng, 1, 90), factors, script))
        for factors, script in scripts
    ]
    assert_kernels_decode(rng, files, scripts)


def test_long_runs_of_ended_blocks():
    """They pass over many groups of blocks, and in refinements over many correction bits."""
    rng = np.random.default_rng(2)
    plane = np.zeros((30, 40, 64), int)
    plane[5:12, :, 1:] = rng.choice([-3, -2, 2, 3], (7, 40, 63))
    plane[[0, 4, 4, 9, 29], [0, 7, 8, 31, 39], [1, 63, 20, 63, 63]] = 1
    script = [Scan((0,), 0, 0), Scan((0,), 1, 63, 0, 1), Scan((0,), 1, 63, 1, 0)]
    file = b"".join(write_parts(rng, [plane], 240, 320, [(1, 1)], script))
    assert_kernels_decode(rng, [file] * 2)


@pytest.mark.parametrize("mode", ["RGB", "BGR", "L", "RGBA", "unchanged"])
def test_cmyk_and_ycck(mode):
    rng = np.random.default_rng(3)
    files = [pillow_file(picture(rng, 21, 34, 4), "CMYK", progressive=both) for both in (0, 1)]
    files += [
        random_file(rng, 37, 29, factors, markers=markers)
        for factors in FACTORS[-2:]
        for markers in (b"", adobe(0), adobe(2))
    ]
    own = {"BGR": "RGB", "unchanged": "CMYK"}.get(mode, mode)
    images = [
        np.atleast_3d(pillow(file, own))[..., :: -1 if mode == "BGR" else 1] for file in files
    ]
    batch = pf.decode(files, "gpu", mode)
    assert_each_same(batch, images)
    assert_no_fallback(batch, "gpu")


@pytest.mark.parametrize("restart", [0, 100])
def test_four_components_over_several_runs_of_dc_sums(restart):
    rng = np.random.default_rng(4)
    file = pillow_file(picture(rng, 150, 260, 4), "CMYK", quality=30, restart_marker_blocks=restart)
    assert_kernels_decode(rng, [file])


def test_segments_between_scans():
    """A component keeps the quantisers of its first scan, and the colour space is the header's."""
    rng = np.random.default_rng(5)
    files = []
    for progressive in (True, False) * 3:
        factors = FACTORS[3]
        parts = random_parts(rng, 30, 40, factors, random_script(rng, factors, progressive))
        extras = [segment(0xDB, [1, *[2] * 64]), adobe(0), segment(0xFE, b"\xff\xda"), b"\xff\xff"]
        files.append(b"".join([*parts[:2], *extras, *parts[2:], b"behind the end"]))
    assert_kernels_decode(rng, files)


def test_doubtful_progressions_go_to_the_cpu():
    rng = np.random.default_rng(6)
    dc, first, last = Scan((0,), 0, 0), Scan((0,), 1, 63, 0, 1), Scan((0,), 1, 63, 1, 0)
    scripts = {
        "unfinished": [dc, first],
        "a band left out": [dc, Scan((0,), 1, 62)],
        "given twice": [dc, first, first, last],
        "refined twice": [dc, first, last, last],
        "AC before DC": [first, dc, last],
        "too many": [dc._replace(low_bit=1), *(Scan((0,), i, i) for i in range(1, 64))],
    }
    scripts["too many"].append(dc._replace(high_bit=1))
    files = [b"".join(random_parts(rng, 30, 40, [(1, 1)], script)) for script in scripts.values()]
    batch = pf.decode(files, "gpu")
    assert_each_same(batch, pf.decode(files, "cpu"), list(scripts))
    assert fallbacks(batch) == {"unsupported": len(files)}


def test_sums_that_could_wrap_go_to_the_cpu():
    rng = np.random.default_rng(7)
    plane = rng.integers(-900, 900, (3, 4, 64))
    script = random_script(rng, [(1, 1)])
    file = b"".join(write_parts(rng, [plane], 24, 32, [(1, 1)], script))
    batch = pf.decode([file], "gpu")
    assert_each_same(batch, [pillow(file)])
    assert fallbacks(batch) == {"overflow": 1}


def test_a_refinement_that_passes_the_end_of_its_band():
    """It gives the last coefficient a value, though that has one. libjpeg gives it to the next."""
    rng = np.random.default_rng(10)
    script = [Scan((0,), 0, 0), Scan((0,), 6, 63), Scan((0,), 1, 5, 0, 1), Scan((0,), 1, 5, 1, 0)]
    early, late = (
        write_parts(rng, [np.eye(64, dtype=int)[None, [5]] * value], 8, 8, [(1, 1)], script)
        for value in (2, 1)
    )
    file = b"".join([*early[:-2], late[-2], b"\0", late[-1]])
    batch = pf.decode([file], "gpu")
    assert_each_same(batch, [pillow(file)])
    assert fallbacks(batch) == {"damaged": 1}


def damaged(rng, parts):
    """Bytes of one scan are changed, dropped or added."""
    index = between(rng, 1, len(parts) - 2)
    scan = parts[index]
    at = between(rng, pick(rng, (0, scan.rindex(b"\xff\xda"))), len(scan) - 1)
    removed = pick(rng, (0, 1, 1, 1, 3, len(scan)))
    added = pick(rng, (b"", rng.bytes(1), rng.bytes(1), rng.bytes(4), b"\xff\xd1"))
    return b"".join([*parts[:index], scan[:at], added, scan[at + removed :], *parts[index + 1 :]])


def test_damage_gives_the_cpus_pixels_and_errors():
    rng = np.random.default_rng(8)
    files = []
    for factors in FACTORS * 2:
        parts = random_parts(rng, 24, 40, factors, random_script(rng, factors, rng.random() < 0.8))
        files += [damaged(rng, parts) for _ in range(10)]
    for region in (None, (3, 5, 9, 20)):
        on_gpu = pf.decode(files, "gpu", on_error="keep", region=region)
        on_cpu = pf.decode(files, "cpu", on_error="keep", region=region)
        assert [e and e.kind for e in on_gpu.errors] == [e and e.kind for e in on_cpu.errors]
        sound = [index for index, error in enumerate(on_cpu.errors) if not error]
        assert_each_same(pf.as_batch([on_gpu[i] for i in sound]), [on_cpu[i] for i in sound], sound)
        assert min(on_gpu.stats()["routes"].values()) > 0
        assert fallbacks(on_gpu)["damaged"] > 20


@pytest.mark.parametrize("memory_limit", [None, 1 << 40])
def test_a_lone_file_goes_where_it_is_done_sooner(tmp_path, memory_limit):
    rng = np.random.default_rng(11)
    plane = rng.integers(-5, 6, (8, 8, 64))
    script = [Scan((0,), 0, 0), Scan((0,), 1, 63)]
    one_band = tmp_path / "one_band.jpg"
    one_band.write_bytes(b"".join(write_parts(rng, [plane], 64, 64, [(1, 1)], script)))
    refined = jpeg(noise(rng, 64, 64), "444", 100, progressive=True)
    for files, route in (([one_band], "cpu"), ([one_band] * 2, "gpu"), ([refined], "gpu")):
        batch = pf.decode(files, "gpu", memory_limit=memory_limit)
        assert_each_same(batch, map(pillow, files))
        assert (batch.stats()["routes"][route], fallbacks(batch)) == (len(files), {})


def test_files_that_are_read_late(tmp_path):
    """Under a memory limit, only a file's header is known when the batch is cut into parts."""
    rng = np.random.default_rng(9)
    each = [Scan((0,), 0, 0), *(Scan((0,), i, i) for i in range(1, 64))]
    files = [random_jpeg(rng, progressive=True) for _ in range(4)]
    files += [b"".join(random_parts(rng, 30, 40, [(1, 1)], script)) for script in (each, each[:9])]
    paths = sorted(write_classes(tmp_path, files).glob("*/*"))
    batch = pf.decode(paths, "gpu", memory_limit=1 << 40)
    assert_each_same(batch, pf.decode(files, "cpu"))
    assert fallbacks(batch) == {"unsupported": 1}
