"""Limits on sources, and on the memory that pixfeed holds."""

import os

import numpy as np
import pytest
from compare import assert_each_same, assert_same, pillow
from processes import output_of
from samples import for_the_cpu, jpeg, noise, picture, write_classes
from torchvision.transforms import v2

import pixfeed as pf
from pixfeed import transforms as T

MB = 1 << 20


@pytest.mark.parametrize("limit", ["max_pixels", "max_file_bytes", "max_scans"])
def test_a_limit_lets_through_what_just_meets_it(limit, device, tmp_path):
    file = jpeg(picture(np.random.default_rng(0), 30, 40), progressive=True)
    needed = {"max_pixels": 1200, "max_file_bytes": len(file), "max_scans": file.count(b"\xff\xda")}
    (tmp_path / "a.jpg").write_bytes(file)
    for source in (file, tmp_path / "a.jpg"):
        assert_same(pf.decode(source, device, **{limit: needed[limit]}), pillow(file))
        with pytest.raises(pf.DecodeError, match=f"{limit}.* {needed[limit] - 1}") as raised:
            pf.decode(source, device, **{limit: needed[limit] - 1})
        assert raised.value.kind == "too_large"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"max_pixels": 0}, ValueError, "max_pixels is 0"),
        ({"max_pixels": 1 << 30}, ValueError, "max_pixels is 1073741824"),
        ({"memory_limit": "1GB"}, TypeError, "memory_limit is '1GB'"),
        ({"max_pixel": 5}, TypeError, "no argument 'max_pixel'.*max_pixels"),
        ({"dtype": "float32"}, ValueError, "dtype is 'float32'"),
        ({"background": "white"}, ValueError, "background is 'white'"),
        ({"background": (0, 0, 256)}, ValueError, "background is 256"),
        ({"background": 0, "mode": "unchanged"}, ValueError, "background needs a mode"),
        ({"backend": "dali"}, ValueError, "backend is 'dali'"),
        ({"backend": "nvjpeg"}, ValueError, "the device is the CPU"),
        ({"hw_decoder_load": 65}, ValueError, "hw_decoder_load is 65"),
        ({"preallocate_width_hint": 9}, ValueError, "give both or neither"),
        ({"region": (1, 2, 3)}, ValueError, r"region is \(1, 2, 3\)"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        pf.decode(jpeg(noise(np.random.default_rng(0), 8, 8)), **options)


def test_large_files_are_read_when_their_turn_comes(device, tmp_path):
    rng = np.random.default_rng(1)
    padding = bytes(2 * MB)
    files = [jpeg(picture(rng, 50, 60), progressive=index == 1) + padding for index in range(6)]
    files[2] = files[2][:2] + (b"\xff\xfe\xff\xff" + bytes(65533)) * 5 + files[2][2:]
    files[4] = (
        files[4][:2] + (b"\xff\xfe\xff\xff" + bytes(65533)) * 20 + files[4][2 : -len(padding) - 300]
    )
    paths = [path for path, _ in pf.ImageFolder(write_classes(tmp_path, files)).samples]
    batch = pf.decode(paths, device, on_error="keep")
    assert [error and error.kind for error in batch.errors] == [None] * 4 + ["truncated", None]
    for index in (0, 1, 2, 3, 5):
        assert_same(batch[index], pillow(files[index]))


@pytest.fixture(scope="module")
def assorted(tmp_path_factory):
    """One image takes 1.4 MB once it is decoded, and the others a tenth of that."""
    rng = np.random.default_rng(2)
    sizes = [(600, 800)] + [(200, 240)] * 11
    files = [jpeg(picture(rng, *size), progressive=i == 6) for i, size in enumerate(sizes)]
    files[5] = for_the_cpu(files[5])
    return write_classes(tmp_path_factory.mktemp("assorted"), files)


@pytest.mark.parametrize(
    ("limit", "diverted"), [(8 * MB, 0), (3 * MB, 1), (3 * MB // 2, 1), (MB // 2, 11)]
)
@pytest.mark.parametrize("interpolation", ["bilinear", "lanczos"])
def test_a_memory_limit_changes_no_pixel(assorted, limit, diverted, interpolation):
    paths = sorted(assorted.glob("*/*"))
    idle = pf.decode(paths[0], "gpu")
    del idle
    limit += in_use()
    batch = T.Resize((20, 20), interpolation)(paths, device="gpu", memory_limit=limit)
    assert pf.device_info("gpu").pooled_bytes <= limit
    assert batch.stats()["fallbacks"]["memory"] == diverted
    resize = v2.Resize((20, 20), v2.InterpolationMode(interpolation))
    assert_each_same(batch, [resize(pillow(path)) for path in paths])


def in_use():
    """What other tests still hold. A limit of one byte frees all else."""
    with pytest.raises(MemoryError, match="memory_limit is 1 bytes"):
        pf.decode(jpeg(np.zeros((8, 8, 3), np.uint8)), "gpu", memory_limit=1)
    return pf.device_info("gpu").pooled_bytes


def test_a_loader_prefetches_less_to_keep_within_its_limit(assorted, device):
    program = """
        device, limit = sys.argv[2], 4 << 20
        def run(**options):
            loader = pf.Loader(pf.ImageFolder(sys.argv[1]), T.Resize((256, 256)), 3, device=device,
                               framework=None, prefetch=8, **options)
            with loader:
                return [(images.to("cpu").numpy().tobytes(), pf.device_info(device).pooled_bytes)
                        for _ in range(2) for images, _ in loader]
        limited, free = run(memory_limit=limit), run()
        assert max(used for _, used in limited) <= limit < max(used for _, used in free)
        assert [pixels for pixels, _ in limited] == [pixels for pixels, _ in free]
        try:
            run(memory_limit=1 << 19)
        except MemoryError as error:
            print(error)
    """
    assert "memory_limit is 524288 bytes" in output_of(program, assorted, device)


@pytest.mark.parametrize("hint", [0, 64])
def test_one_huge_image_does_not_raise_the_pool_for_good(device, tmp_path, hint):
    (tmp_path / "small.jpg").write_bytes(jpeg(np.zeros((8, 8, 3), np.uint8)))
    (tmp_path / "huge.jpg").write_bytes(for_the_cpu(jpeg(np.zeros((2500, 3000, 3), np.uint8))))
    program = """
        hints = {f"preallocate_{side}_hint": int(sys.argv[3]) for side in ("width", "height")}
        def held_after(name, calls):
            for _ in range(calls):
                pf.decode(os.path.join(sys.argv[1], name), sys.argv[2], **hints)
            info = pf.device_info(sys.argv[2])
            return (info.pooled_bytes + info.pinned_bytes) >> 20
        raised = held_after("huge.jpg", 1)
        print(held_after("small.jpg", 10), raised)
    """
    after, raised = map(int, output_of(program, tmp_path, device, hint).split())
    assert raised - after > 20
    assert after <= (32 if hint else 0)  # hints keep staging chunks of 8 MB


@pytest.mark.parametrize("transform", ["T.RandomResizedCrop(32)", "None"])
def test_with_size_hints_steady_running_allocates_nothing(assorted, device, transform):
    program = f"""
        loader = pf.Loader(pf.ImageFolder(sys.argv[1]), {transform}, 5, shuffle=True,
                           device=sys.argv[2], framework=None, prefetch=2,
                           preallocate_width_hint=800, preallocate_height_hint=600)
        before = pf.device_info(sys.argv[2]).allocations
        for _ in range(4):
            for batch in loader:
                pass
        print(before > 0, pf.device_info(sys.argv[2]).allocations - before)
    """
    assert output_of(program, assorted, device) == "True 0"


def test_a_file_of_a_terabyte_is_refused_unread(tmp_path):
    path = tmp_path / "sparse.jpg"
    path.write_bytes(jpeg(np.zeros((8, 9, 3), np.uint8)))
    os.truncate(path, 1 << 40)
    assert pf.decode([path], on_error="keep").errors[0].kind == "too_large"
    assert pf.probe(path).width == 9
