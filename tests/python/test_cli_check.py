"""`pixfeed check`, and how DATASET is recognised."""

import gzip
import io
import json
import os

import numpy as np
import pytest
from commands import (
    PETS,
    image_file,
    json_of,
    kinds_by_name,
    refusal,
    write_coco,
    write_tree,
)
from PIL import Image
from samples import for_the_cpu, scan_start
from tars import tar_bytes
from tfrecords import IMAGE, LABEL, example, framed

import pixfeed as pf


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def summary(*words, code=0):
    result = json_of("check", *words, code=code)
    return result["dataset"], result["samples"], result["bad"]


def test_each_bad_or_odd_file_has_its_reason(tmp_path):
    palette = Image.open(io.BytesIO(image_file())).quantize(8)
    deep = Image.fromarray(np.full((20, 20), 999, np.uint16))
    cases = {
        "fine.JPEG": (image_file(), ""),
        "empty.jpg": (b"", "empty"),
        "page.jpg": (b"<html>", "unknown_format"),
        "cut.jpg": (image_file()[:-200], "truncated"),
        "cut.png": (image_file(format="PNG")[:-200], "truncated"),
        "png.jpg": (image_file(format="PNG"), "extension cpu_route"),
        "inks.jpg": (image_file(mode="CMYK"), "cmyk"),
        "inks.tif": (image_file(mode="CMYK", format="TIFF"), "cmyk cpu_route"),
        "turned.jpg": (image_file(orientation=6), "rotated"),
        "grey.jpg": (image_file(mode="L"), "grey"),
        "palette.png": (saved(palette, "PNG"), "cpu_route"),
        "palette.bmp": (saved(palette, "BMP"), "cpu_route"),
        "clear.gif": (saved(palette, "GIF", transparency=0), "alpha cpu_route"),
        "opaque.png": (saved(palette.convert("RGBA"), "PNG"), "alpha cpu_route"),
        "both.jp2": (image_file(mode="LA", format="JPEG2000"), "grey alpha cpu_route"),
        "deep.png": (saved(deep, "PNG"), "grey deep cpu_route"),
        "huge.jpg": (saved(Image.new("L", (5001, 5000)), "JPEG"), "grey huge"),
        "tiny.jpg": (image_file(height=15), "tiny"),
        "odd.jpg": (for_the_cpu(image_file()), "cpu_route"),
    }
    write_tree(tmp_path, {f"class/{name}": data for name, (data, _) in cases.items()})
    write_tree(tmp_path, {"beside.jpg": image_file(), "notes.txt": b"not an image"})
    (tmp_path / "class/gone.jpg").symlink_to("absent")
    expected = {name: set(kinds.split()) for name, (_, kinds) in cases.items() if kinds}
    expected |= {"beside.jpg": {"stray"}, "gone.jpg": {"io"}}
    result = json_of("check", tmp_path, "--threads", 3, code=1)
    assert kinds_by_name(result) == expected
    assert (result["samples"], result["bad"], result["odd"]) == (21, 5, 15)
    assert result["kinds"]["grey"] == 4
    assert all(own["reason"] and own["source"] not in own["reason"] for own in result["findings"])
    quieter = json_of("check", tmp_path, "--ignore=cpu_route,grey", "--ignore=huge", code=1)
    assert quieter["kinds"].keys() == result["kinds"].keys() - {"cpu_route", "grey", "huge"}


def test_the_summary_has_formats_and_upright_sizes(tmp_path):
    files = {
        "a.jpg": image_file(height=20, width=90, orientation=6),
        "b.jpg": image_file(height=30, width=50),
        "c.png": image_file(height=40, width=70, format="PNG"),
    }
    result = json_of("check", write_tree(tmp_path, files))
    assert result["formats"] == {"jpeg": 2, "png": 1}
    assert result["width"] == {"min": 20, "median": 50, "max": 70}
    assert result["height"] == {"min": 30, "median": 40, "max": 90}
    assert result["bytes"] == sum(map(len, files.values()))


def test_a_gpu_finds_what_a_header_cannot_show(tmp_path):
    file = image_file()
    middle = scan_start(file) + 50
    write_tree(tmp_path, {"a.jpg": file, "b.jpg": file[:middle] + b"\xff\0" * 8 + file[middle:]})
    assert json_of("check", tmp_path)["findings"] == []
    result = json_of("check", tmp_path, "--device", "gpu")
    assert kinds_by_name(result) == {"b.jpg": {"cpu_route"}}
    assert "breaks the format" in result["findings"][0]["reason"]


def test_files_lists_and_coco_are_known_by_content(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {**PETS, "BMW/0.jpg": image_file()}))
    write_tree(tmp_path, {"photo": image_file(), "empty.jpg": b""})
    assert summary("photo") == ("images", 1, 0)
    assert summary("empty.jpg", "photo", "./photo", code=1) == ("images", 2, 1)
    assert summary("dog/*.jpg") == ("images", 3, 0)
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "list").write_text("BMW/0.jpg 0\ncat/0.jpg 1\ngone.jpg 1\n", encoding)
        assert summary("list", code=1) == ("list", 3, 1)
    (tmp_path / "table").write_text("a,b,c\n1.jpg,x,3.jpg\n2.jpg,y,4.jpg\n")
    assert summary("table", "--root", "dog", "--fields", "c,b") == ("list", 2, 0)
    assert summary(write_coco(tmp_path / "objects"), "--root", ".") == ("coco", 2, 0)
    assert "needs --root" in refusal("check", "objects")
    assert "--root is not for" in refusal("check", "cat", "--root", ".")
    assert "one folder" in refusal("check", "cat", "dog")


def test_annotations_for_another_size_are_as_bad_as_for_a_loader(tmp_path):
    path = write_coco(write_tree(tmp_path, PETS) / "coco.json", width=61)
    with pytest.raises(pf.DecodeError) as caught:
        list(pf.Loader(pf.Coco(tmp_path, path), device="cpu", framework=None))
    result = json_of("check", path, "--root", tmp_path, code=1)
    assert kinds_by_name(result) == {"1.jpg": {caught.value.kind}}


def test_shards_are_known_by_content(tmp_path, monkeypatch):
    good = image_file()
    records = framed([example({IMAGE: good, LABEL: 1}), example({IMAGE: b"junk", LABEL: 2})])
    files = {
        "tars/a0": tar_bytes([("BM.jpg", good), ("BM.cls", b"1")]),
        "tars/a1": tar_bytes([("1.jpg", good), ("1.cls", b"one")]),
        "captions": tar_bytes([("0.bmp", image_file(format="BMP")), ("0.txt", b"\xff")]),
        "mixed": tar_bytes([("0.jpg", good), ("0.cls", b"1"), ("1.jpg", good)]),
        "records": records,
        "zipped": gzip.compress(records),
        "unlabelled": framed([example({IMAGE: good})]),
        "own": framed([example({"photo": good})]),
        "prepared/0.tar": tar_bytes([("0.jpg", good)]),
        "prepared/.nv-meta/split.json": json.dumps(
            {"split_parts": {"train": ["0.tar"], "val": ["0.tar"]}}
        ).encode(),
    }
    monkeypatch.chdir(write_tree(tmp_path, files))
    for words in (["tars"], ["tars/a{0..1}"], ["tars/a*"], ["tars/a0", "tars/a1"]):
        assert summary(*words, code=1) == ("webdataset", 2, 1)
    assert summary("captions") == summary("captions", "--skip-missing") == ("webdataset", 1, 0)
    assert summary("captions", "--fields", "bmp,txt", code=1) == ("webdataset", 1, 1)
    assert "lacks the field 'cls'" in refusal("check", "mixed")
    assert summary("mixed", "--skip-missing") == ("webdataset", 1, 0)
    assert summary("records", code=1) == summary("zipped", code=1) == ("tfrecord", 2, 1)
    assert summary("unlabelled") == summary("own", "--fields", "photo") == ("tfrecord", 1, 0)
    assert "photo" in refusal("check", "own")
    assert "--split" in refusal("check", "prepared")
    assert summary("prepared", "--split", "val") == ("webdataset", 1, 0)


def test_shards_by_url(web, tmp_path):
    pattern = f"{web.root}/train-{{0..2}}.tar?token=very-secret"
    result = json_of("check", pattern)
    assert (result["samples"], result["bad"]) == (72, 0)
    words = ("--seconds", 0.01, "--batch-size", 2, "--size", 8, "--device", "cpu")
    assert json_of("bench", pattern, *words)["images"] >= 16
    words = ("--output", tmp_path / "local", "--samples-per-shard", 100)
    assert json_of("convert", pattern, *words)["written"] == 72
    written = b"".join(path.read_bytes() for path in (tmp_path / "local").iterdir())
    assert b"very-secret" not in written + json.dumps(result).encode()


def test_what_is_no_dataset_is_refused(tmp_path):
    files = {
        "binary": (bytes(range(256)) * 4, "not a tar file"),
        "cut.tar": (tar_bytes([("0.jpg", image_file())])[:900], "cut"),
        "zipped.tar.gz": (gzip.compress(tar_bytes([("0.jpg", image_file())])), "decompress"),
        "pointer.tar": (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        "other.json": (b'{"a": 1', "--root"),
    }
    for name, (data, message) in files.items():
        (tmp_path / name).write_bytes(data)
        assert message in refusal("check", tmp_path / name)
    os.mkfifo(tmp_path / "pipe")
    assert "regular file" in refusal("check", tmp_path / "pipe")
    (tmp_path / "nothing").mkdir()
    assert "holds no images" in refusal("check", tmp_path / "nothing")
