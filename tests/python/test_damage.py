"""Damaged files, and the files that the GPU leaves to the CPU."""

import pickle

import numpy as np
import pytest
from compare import (
    assert_decodes_like_pillow,
    assert_each_same,
    assert_no_fallback,
    assert_same,
    pillow,
    pillow_or_none,
    run_on_files,
)
from jpeg_writer import unsynchronisable_jpeg
from samples import (
    SAMPLINGS,
    between,
    by_argument,
    for_the_cpu,
    jpeg,
    noise,
    pick,
    picture,
    pillow_file,
    random_jpeg,
    random_rect,
    scan_start,
    segments,
)
from torchvision.transforms.v2 import functional as F

import pixfeed as pf
from pixfeed import ops

HEIGHT, WIDTH = 56, 72


def sound_file(rng, **options):
    return jpeg(picture(rng, HEIGHT, WIDTH), **{"sampling": pick(rng, SAMPLINGS)} | options)


def kinds(batch):
    return [error and error.kind for error in batch.errors]


def damage_scan(rng, file, start):
    at = between(rng, start, len(file) - 3)
    return pick(
        rng,
        (
            file[:at] + bytes([file[at] ^ 1 << between(rng, 0, 7)]) + file[at + 1 :],
            file[:at] + rng.bytes(20) + file[at + 20 : -2] + file[-2:],
            file[:at] + bytes(40) + file[at + 40 : -2] + file[-2:],
            file[:at] + file[at + between(rng, 1, 50) : -2] + file[-2:],
            file[:at] + bytes([0xFF, between(rng, 0xD0, 0xD9)]) + file[at:],
            file[:at] + bytes([0xFF, between(rng, 1, 0xFE)]) + file[at:],
            file[:at] + b"\xff\x00" * 6 + file[at:],
            file[:at] + b"\xff\xff\xff\x00" + file[at:],
            file[:at] + file[-2:],
        ),
    )


def damage_header(rng, file):
    at = between(rng, 2, scan_start(file) - 1)
    return file[:at] + bytes([file[at] ^ 1 << between(rng, 0, 7)]) + file[at + 1 :]


def scale_quantisers(file, factor):
    file = bytearray(file)
    for marker, start, end in segments(file):
        if marker == 0xDB:
            file[start + 5 : end] = [min(255, value * factor) for value in file[start + 5 : end]]
    return bytes(file)


def damaged_files(kind):
    """Files and a rectangle for each."""
    rng = np.random.default_rng(0)
    files = []
    for _ in range(150):
        file = sound_file(rng, restart=3 * ("restarts" in kind), progressive="progressive" in kind)
        files.append(damage_scan(rng, file, scan_start(file)))
    return files, [random_rect(rng, HEIGHT, WIDTH) for _ in files]


def whole_and_cropped(files, rects, device):
    return (
        pf.decode(files, device, on_error="keep"),
        run_on_files(lambda x: ops.crop(x, *by_argument(rects)), files, device, on_error="keep"),
    )


@pytest.mark.parametrize("kind", ["baseline", "restarts", "progressive", "progressive restarts"])
def test_damaged_scans_that_pillow_decodes(kind, device):
    files, rects = damaged_files(kind)
    whole, cropped = whole_and_cropped(files, rects, device)
    expected = {index: image for index, file in enumerate(files) if (image := pillow_or_none(file))}
    assert len(expected) > len(files) / 2
    for index, image in expected.items():
        assert_same(whole[index], image, f"file {index}")
        assert_same(cropped[index], F.crop(image, *rects[index]), f"file {index}, {rects[index]}")


@pytest.mark.parametrize("kind", ["baseline", "restarts", "progressive"])
def test_damage_has_one_status_whatever_the_device_and_the_crop(kind):
    files, rects = damaged_files(kind)
    batches = [*whole_and_cropped(files, rects, "cpu"), *whole_and_cropped(files, rects, "gpu")]
    assert [kinds(batch) for batch in batches] == [kinds(batches[0])] * 4


@pytest.mark.parametrize("marker", [0x02, 0xC0, 0xD8])
def test_a_broken_scan_that_pillow_refuses_is_not_passed_off_as_grey(marker, device):
    file = sound_file(np.random.default_rng(1))
    middle = (scan_start(file) + len(file)) // 2
    broken = file[:middle] + bytes([0xFF, marker]) + file[middle:]
    assert pillow_or_none(broken) is None
    for batch in whole_and_cropped([broken], [(0, 0, 2, 2)], device):
        assert kinds(batch) in (["corrupt"], ["truncated"])


def test_damaged_headers():
    rng = np.random.default_rng(1)
    files = [damage_header(rng, sound_file(rng, restart=i % 2, optimize=True)) for i in range(400)]
    on_cpu, on_gpu = (pf.decode(files, device, on_error="keep") for device in ("cpu", "gpu"))
    assert kinds(on_cpu) == kinds(on_gpu)
    assert {None, "corrupt"} <= set(kinds(on_cpu))
    for index, error in enumerate(on_cpu.errors):
        if image := pillow_or_none(files[index]):
            assert_same(on_cpu[index], image, f"file {index}")
        if not error:
            assert_same(on_gpu[index], on_cpu[index], f"file {index}")


@pytest.mark.parametrize("factor", [2, 4, 8, 32, 255])
def test_quantisers_that_overflow(factor, device):
    rng = np.random.default_rng(factor)
    files = [scale_quantisers(random_jpeg(rng, quality=90), factor) for _ in range(20)]
    assert_decodes_like_pillow(files, device)


@pytest.mark.parametrize("side", [80, 240])
def test_a_short_stream_that_never_synchronises_stays_on_the_gpu(side):
    file = unsynchronisable_jpeg(np.random.default_rng(side), side)
    assert_no_fallback(assert_decodes_like_pillow([file], "gpu"), "gpu")


@pytest.mark.parametrize("reason", ["unsupported", "damaged", "overflow", "periodic"])
def test_a_fallback_is_counted_and_costs_one_sample(reason):
    rng = np.random.default_rng(2)
    sound = jpeg(noise(rng, 64, 64), quality=95)
    odd = {
        "unsupported": lambda: for_the_cpu(sound),
        "damaged": lambda: sound[: len(sound) // 2] + sound[-2:],
        "overflow": lambda: scale_quantisers(sound, 255),
        "periodic": lambda: unsynchronisable_jpeg(rng, 2104),
    }[reason]()
    stats = assert_decodes_like_pillow([sound, odd, sound], "gpu").stats()
    assert stats["routes"] == {"gpu": 2, "cpu": 1, "failed": 0}
    assert {why: count for why, count in stats["fallbacks"].items() if count} == {reason: 1}
    resized = pf.transforms.Resize((9, 9))([sound, odd, sound], device="gpu")
    assert_each_same(resized, [F.resize(pillow(file), [9, 9]) for file in (sound, odd, sound)])


@pytest.mark.parametrize("options", [{}, {"restart": 2}, {"progressive": True}], ids=str)
def test_a_cut_file_is_truncated_whatever_the_crop(options, device):
    file = sound_file(np.random.default_rng(3), sampling="420", **options)
    lengths = [*range(1, 30), *range(30, len(file) - 20, 13), *range(len(file) - 20, len(file) - 2)]
    cuts = [file[:length] for length in lengths]
    corner = run_on_files(lambda x: ops.crop(x, 0, 0, 2, 2), cuts, device, on_error="keep")
    for batch in (pf.decode(cuts, device, on_error="keep"), corner):
        assert dict(zip(lengths, kinds(batch), strict=True)) == dict.fromkeys(lengths, "truncated")


@pytest.mark.parametrize("options", [{}, {"restart": 2}, {"progressive": True}], ids=str)
def test_what_follows_the_last_pixel_does_not_matter(options, device):
    rng = np.random.default_rng(4)
    for _ in range(4):
        file = sound_file(rng, **options)
        endings = {
            "no end marker": file[:-2],
            "half an end marker": file[:-1],
            "zeros": file + bytes(5000),
            "random bytes": file + rng.bytes(5000),
            "another JPEG": file + sound_file(rng),
            "fill bytes": file[:-2] + b"\xff\xff\xff" + file[-2:],
            "zeros before the end marker": file[:-2] + bytes(100) + file[-2:],
        }
        batch = pf.decode(list(endings.values()), device)
        assert_each_same(batch, [pillow(file)] * len(endings), list(endings))


def with_frame_bytes(file, offset, replacement):
    at = offset + next(start for marker, start, _ in segments(file) if marker == 0xC0)
    return file[:at] + replacement + file[at + len(replacement) :]


@pytest.fixture
def bad_files(tmp_path):
    """{path: (kind, words of the reason)}"""
    rng = np.random.default_rng(5)
    file = sound_file(rng, sampling="420")
    contents = {
        "empty": (b"", "empty", "empty"),
        "page": (b"<html>404 %s%n</html>", "unknown_format", "<html>404 %s%n"),
        "png": (pillow_file(noise(rng, 4, 4), format="PNG")[:-30], "truncated", "PNG"),
        "12-bit": (with_frame_bytes(file, 4, b"\x0c"), "unsupported", "12 bits"),
        "cut": (file[:-100], "truncated", f"after {len(file) - 100} bytes"),
        "sampling": (with_frame_bytes(file, 11, b"\x00"), "corrupt", "sampling"),
        "huge": (with_frame_bytes(file, 5, b"\xfd\xe8" * 2), "too_large", "65000x65000"),
    }
    files = {tmp_path / "missing.jpg": ("io", "No such file"), tmp_path: ("io", "folder")}
    for index, (content, *expected) in enumerate(contents.values()):
        (tmp_path / f"{index} %s.jpg").write_bytes(content)
        files[tmp_path / f"{index} %s.jpg"] = tuple(expected)
    return files


def test_an_error_names_the_file_and_the_cause(bad_files, device):
    sound = sound_file(np.random.default_rng(6))
    for path, (kind, reason) in bad_files.items():
        for sources in (path, [sound, path, sound]):
            with pytest.raises(pf.DecodeError) as caught:
                pf.decode(sources, device)
            for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
                assert (error.kind, error.source) == (kind, str(path))
                assert str(path) in str(error)
                assert reason in str(error)


def test_the_first_bad_source_is_the_one_raised(device):
    file = sound_file(np.random.default_rng(6))
    with pytest.raises(pf.DecodeError, match="source 1,"):
        pf.decode([file, file[:-20], b""], device)


def test_a_bad_file_costs_one_sample(bad_files, device):
    sound = sound_file(np.random.default_rng(7))
    sources = [source for path in bad_files for source in (path, sound)]
    batch = pf.transforms.Resize((20, 20))(sources, device=device, on_error="keep")
    assert kinds(batch)[::2] == [kind for kind, _ in bad_files.values()]
    assert_each_same(batch[1::2], [F.resize(pillow(sound), [20, 20])] * len(bad_files))
    assert batch.stats()["routes"]["failed"] == len(bad_files)
    assert kinds(ops.hflip(batch).to("cpu")) == kinds(batch)
    with pytest.raises(pf.DecodeError, match="missing"):
        batch[0]
    with pytest.raises(pf.DecodeError, match="missing"):
        batch.to("cpu").numpy()


def test_bad_bytes_are_named_by_their_place(device):
    with pytest.raises(pf.DecodeError, match="source 1, 5 bytes"):
        pf.decode([sound_file(np.random.default_rng(8)), b"hello"], device)


def test_probe_refuses_what_has_no_header(tmp_path):
    file = sound_file(np.random.default_rng(9))
    for source, kind in [
        (b"", "empty"),
        (b"text", "unknown_format"),
        (file[:100], "truncated"),
        (tmp_path / "missing.jpg", "io"),
    ]:
        with pytest.raises(pf.DecodeError) as caught:
            pf.probe(source)
        assert caught.value.kind == kind
