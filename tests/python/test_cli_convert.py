"""`pixfeed convert`, against Pillow, tarfile and webdataset."""

import fcntl
import io
import json
import os
import signal
import tarfile

import numpy as np
import pytest
import webdataset
from commands import (
    PETS,
    image_file,
    json_of,
    kinds_by_name,
    read_tree,
    refusal,
    spawn,
    write_coco,
    write_tree,
)
from PIL import Image, ImageOps
from processes import finish
from tars import write_tar
from tfrecords import IMAGE, LABEL, example, framed

import pixfeed as pf

SHARDS = ("--samples-per-shard", 2)
both_layouts = pytest.mark.parametrize("layout", [(), SHARDS], ids=["tree", "shards"])


@pytest.fixture(autouse=True)
def pets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_tree(tmp_path / "pets", PETS)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def convert(*words, code=0):
    return json_of("convert", *words, "--output", "out", code=code)


def counts(*words, code=0):
    result = convert(*words, code=code)
    return result["written"], result["kept"], result["bad"]


def upright(file):
    return ImageOps.exif_transpose(Image.open(io.BytesIO(file)))


def streamed(result):
    return list(webdataset.WebDataset(result["shards"], shardshuffle=False).decode())


def test_a_tree_has_pillows_files(tmp_path, out, device):
    files = {
        "a/deep/wide.JPEG": (image_file(), "RGB", (30, 20)),
        "a/turned.jpg": (image_file(orientation=6), "RGB", (20, 30)),
        "a/small-turned.jpg": (image_file(height=9, width=12, orientation=8), "RGB", (9, 12)),
        "a/grey.jpg": (image_file(mode="L"), "L", (30, 20)),
        "b/inks.jpg": (image_file(mode="CMYK"), "RGB", (30, 20)),
        "b/png.jpg": (image_file(format="PNG"), "RGB", (30, 20)),
        "beside.jpg": (image_file(width=200), "RGB", (50, 10)),
    }
    small = image_file(height=9, width=12)
    sources = {name: data for name, (data, _, _) in files.items()}
    write_tree(tmp_path / "in", {**sources, "b/small.jpg": small, "b/cut.jpg": small[:-30]})
    (tmp_path / "in/a-empty").mkdir()
    (tmp_path / "link").symlink_to("in")
    result = convert("link", "--short-side", 20, "--long-side", 50, "--device", device, code=1)
    assert kinds_by_name(result) == {"cut.jpg": {"truncated"}}
    expected = {"b/small.jpg": small}
    for name, (data, mode, size) in files.items():
        file = io.BytesIO()
        upright(data).convert(mode).resize(size).save(file, "JPEG", quality=90)
        expected[name] = file.getvalue()
    assert read_tree(out) == expected
    assert pf.ImageFolder(out).classes == ["a", "a-empty", "b"]


@both_layouts
def test_a_gpu_takes_batches_and_writes_the_cpus_files(tmp_path, out, layout, monkeypatch):
    layout = layout and ("--samples-per-shard", 100)
    files = {
        f"a/{n:02}.jpg": image_file(height=15 + n, mode="L" if n % 7 == 0 else "RGB")
        for n in range(40)
    }
    write_tree(tmp_path / "in", files | {"a/05.jpg": files["a/05.jpg"][:-30]})
    words = ("in", "--short-side", 20, "--quality", 70, *layout, "--device")
    json_of("convert", *words, "cpu", "--output", "by-cpu", code=1)
    calls = []

    def encode(pixels, *arguments, **options):
        calls.append((pixels.device, len(pixels)))
        return pf.encode(pixels, *arguments, **options)

    monkeypatch.setattr("pixfeed._cli._recoding.encode", encode)
    assert kinds_by_name(convert(*words, "gpu", code=1)) == {"05.jpg": {"truncated"}}
    assert read_tree(out) == read_tree(tmp_path / "by-cpu")
    assert sorted(calls) == [("cuda:0", count) for count in (1, 5, 7, 26)]


def test_a_full_gpu_leaves_the_work_to_the_cpu(tmp_path, out, device):
    json_of("convert", "pets", "--output", "roomy", "--short-side", 20, "--device", "cpu")
    pf.set_memory_limit(1, "gpu")
    try:
        convert("pets", "--short-side", 20, "--device", device)
    finally:
        pf.set_memory_limit(None, "gpu")
    assert read_tree(out) == read_tree(tmp_path / "roomy")


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_other_formats_become_png_with_their_channels(tmp_path, out, mode):
    file = image_file(mode=mode, format="TIFF")
    convert(write_tree(tmp_path, {"a.tif": file}) / "a.tif", "--long-side", 30)
    image = Image.open(out / "a.png")
    assert (image.format, image.mode) == ("PNG", mode)
    # Premultiplying would change the colours that a loader, which drops alpha, gets to see.
    bands = [band.resize((30, 20)) for band in upright(file).split()]
    np.testing.assert_array_equal(image, Image.merge(mode, bands))


def test_png_keeps_16_bits(tmp_path, out):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 65536, (40, 60), np.uint16))
    image.save(tmp_path / "a.tif")
    convert("a.tif")
    np.testing.assert_array_equal(Image.open(out / "a.png"), image)
    json_of("convert", "a.tif", "--output", "small", "--long-side", 30)
    small = np.asarray(Image.open("small/a.png"))
    assert (small.shape, small.dtype) == ((20, 30), np.uint16)


def test_an_image_that_the_format_cannot_hold_costs_only_itself(pets, out):
    write_tree(pets, {"cat/long.png": image_file(height=1, width=16384, format="PNG")})
    result = convert("pets", "--format", "webp", "--quality", 50, code=1)
    assert kinds_by_name(result) == {"long.png": {"unsupported"}}
    assert set(read_tree(out)) == {name.replace(".jpg", ".webp") for name in PETS}
    assert Image.open(out / "cat/0.webp").format == "WEBP"


def test_two_inputs_never_share_a_name(tmp_path, out):
    files = {"a.jpg": image_file(width=20), "a.png": image_file(width=30, format="PNG")}
    write_tree(tmp_path / "in", files | {"b.png": files["a.png"]})
    convert("in", "--format", "jpeg")
    widths = {name: upright(data).width for name, data in read_tree(out).items()}
    assert widths == {"a.jpg": 20, "a.png.jpg": 30, "b.jpg": 30}
    write_tree(tmp_path / "in", {"a.png.jpg": files["a.jpg"]})
    assert "would both become" in refusal("convert", "in", "--format=jpeg", "--output=other")


@both_layouts
def test_the_input_is_never_written(pets, tmp_path, layout):
    (tmp_path / "alias").symlink_to("pets")
    (tmp_path / "view").mkdir()
    (tmp_path / "view/cat").symlink_to(pets / "cat")
    write_tree(tmp_path / "other", {"cat/0.jpg": b"the user's own"})
    for dataset, output, message in [
        *(("pets", own, "folder of the dataset") for own in ("pets", "alias", "alias/cat/new")),
        ("view", "pets/cat/new", "folder of the dataset"),
        ("view", "pets", "file of the dataset"),
        ("pets", ".", "file of the dataset"),
        ("pets/cat/0.jpg", "alias/cat", "file of the dataset"),
        ("pets", "other", "is not empty"),
        ("pets", "other/cat/0.jpg", "cannot be made"),
    ]:
        assert message in refusal("convert", dataset, "--output", output, "--quality=9", *layout)
    assert read_tree(pets) == PETS
    assert sorted(os.listdir(pets)) == ["cat", "dog"]


def test_links_in_the_output_are_not_written_through(pets, out):
    convert("pets", "--quality", 9)
    expected = read_tree(out)
    (out / "cat/0.jpg").unlink()
    (out / "cat/0.jpg").symlink_to(pets / "cat/0.jpg")
    assert counts("pets", "--quality", 9) == (1, 5, 0)
    assert read_tree(out) == expected
    (out / "dog").rename("moved")
    (out / "dog").symlink_to(pets / "dog")
    assert "links are not followed" in refusal("convert", "pets", "--quality=9", "--output=out")
    assert read_tree(pets) == PETS


@both_layouts
def test_a_killed_run_is_finished_by_the_next(tmp_path, out, layout):
    kill_before_fourth_rename = """
def replace(*paths, left=[os.replace] * 3):
    left.pop()(*paths) if left else os.kill(os.getpid(), signal.SIGKILL)
os.replace = replace
del sys.modules["PIL"]
"""
    words = ("pets", "--short-side=20", "--threads=1", *layout)
    process = spawn("convert", *words, "--output=out", prelude=kill_before_fourth_rename)
    finish(process)
    assert process.returncode == -signal.SIGKILL
    assert list(out.rglob("*.part"))
    assert counts(*words) == (4, 2, 0)
    assert not list(out.rglob("*.part"))
    json_of("convert", *words, "--output=whole")
    assert read_tree(out) == read_tree(tmp_path / "whole")


@both_layouts
def test_a_rerun_redoes_what_has_changed_and_reports_what_is_still_bad(pets, out, layout):
    (pets / "cat/0.jpg").write_bytes(b"")
    assert counts("pets", *layout, code=1) == (5, 0, 1)
    assert counts("pets", *layout, code=1) == (0, 5, 1)
    for path in out.rglob("*"):  # older than the change below, however coarse the clock is
        if path.name in ("3.jpg", "shard-000001.tar"):
            os.utime(path, ns=(0, (pets / "dog/3.jpg").stat().st_ctime_ns - 1))
    write_tree(pets, {"cat/0.jpg": image_file(8), "dog/3.jpg": image_file(9)})
    assert counts("pets", *layout) == ((4, 2, 0) if layout else (2, 4, 0))
    json_of("convert", "pets", *layout, "--output=whole")
    assert read_tree(out) == read_tree(out.with_name("whole"))


def test_runs_are_never_mixed(pets, out):
    convert("pets", "--short-side", 20)
    before = read_tree(out)
    again = ("convert", "pets", "--output=out", "--short-side=20")
    assert "short-side 20, not 21" in refusal(*again, "--short-side=21")
    assert "samples-per-shard" in refusal(*again, *SHARDS)
    descriptor = os.open(out, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another conversion" in refusal(*again)
    os.close(descriptor)
    (pets / "cat/0.jpg").unlink()
    assert "another dataset" in refusal(*again)
    (out / ".pixfeed-convert.json").write_text('{"version": 2}')
    assert "version" in refusal(*again)
    assert read_tree(out) == before


def test_a_full_disk_leaves_no_part_of_a_shard(out):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    process = spawn("convert", "pets", "--output=out", *SHARDS, "--json", prelude=limit)
    output, _ = finish(process)
    assert process.returncode == 3
    assert "shard-000000.tar cannot be written" in json.loads(output)["error"]
    assert sorted(os.listdir(out)) == [".pixfeed-convert.json", "classes.json"]


def test_all_readers_agree_on_the_shards(pets, out):
    good = {**PETS, "dog/x.y.jpg": image_file(orientation=6)}
    write_tree(pets, {**good, "cat/!.jpg": b"", "cat/!!.jpg": b"", "beside.jpg": image_file()})
    result = convert("pets", *SHARDS, code=1)
    assert kinds_by_name(result) == {
        "!.jpg": {"empty"},
        "!!.jpg": {"empty"},
        "beside.jpg": {"stray"},
    }
    expected = [(data, int(name[0] == "d")) for name, data in good.items()]
    assert list(pf.WebDataset(result["shards"])) == expected
    samples = streamed(result)
    assert [(own["jpg"], own["cls"]) for own in samples] == expected
    assert [own["source.json"] for own in samples] == list(good)
    with tarfile.open(out / "shard-000001.tar") as tar:
        assert tar.getnames()[:3] == ["000000002.jpg", "000000002.cls", "000000002.source.json"]
    assert json.loads((out / "classes.json").read_text()) == ["cat", "dog"]
    assert json_of("check", "out")["samples"] == 7


def test_a_list_is_shuffled_with_its_labels(tmp_path):
    (tmp_path / "list.txt").write_text("".join(f"{name} {name[4]}\n" for name in PETS))
    dataset = ("list.txt", "--root", "pets")
    assert "give --samples-per-shard" in refusal("convert", *dataset, "--output=out")
    items = list(pf.WebDataset(convert(*dataset, *SHARDS, "--shuffle-seed", 0)["shards"]))
    in_order = [(data, label) for label, data in enumerate(PETS.values())]
    assert items != in_order
    assert sorted(items) == sorted(in_order)


def test_boxes_follow_the_resize(tmp_path):
    path = write_coco(tmp_path / "coco.json")
    first, second = streamed(convert(path, "--root", "pets", "--short-side", 20, *SHARDS))
    assert upright(first["jpg"]).size == (30, 20)
    target = {"boxes": [[5, 2, 15, 17]], "labels": [7], "iscrowd": [0], "area": [100]}
    assert first["json"] == {"image_id": 0, **target}
    assert second["json"]["boxes"] == []


def test_features_are_carried(tmp_path):
    features = {IMAGE: image_file(), LABEL: 4, "a/b": [1.5, 2.5], "name": b"\xff", "n": 9}
    (tmp_path / "records").write_bytes(framed([example(features)]))
    (sample,) = streamed(convert("records", "--fields", ",".join(features), *SHARDS))
    assert (sample["jpg"], sample["cls"], sample["n.id"]) == (image_file(), 4, 9)
    assert (sample["a_b.npy"].tolist(), sample["name.bin"]) == ([1.5, 2.5], b"\xff")


def test_members_are_carried(tmp_path):
    members = {"jpg": image_file(), "txt": "é".encode(), "json": b'{"a": [1]}', "png": b"mask"}
    write_tar(tmp_path / "in.tar", [(f"k.{name}", data) for name, data in members.items()])
    dataset = ("in.tar", "--fields", "jpg,txt,json,png,__key__", *SHARDS)
    (sample,) = streamed(convert(*dataset))
    values = [sample[name] for name in (*members, "key.txt")]
    assert values == [image_file(), "é", {"a": [1]}, b"mask", "k"]
    assert "written as .png" in refusal("convert", *dataset, "--format=png", "--output=other")
