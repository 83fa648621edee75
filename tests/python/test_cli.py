"""What all subcommands share, and `info`, `preview` and `bench`."""

import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest
from commands import (
    PETS,
    image_file,
    json_of,
    kinds_by_name,
    read_tree,
    refusal,
    spawn,
    text_of,
    write_coco,
    write_tree,
)
from PIL import Image
from processes import finish

import pixfeed as pf

QUICK = ("--seconds", 0.02, "--batch-size", 2, "--size", 16)


@pytest.fixture
def pets(tmp_path):
    return write_tree(tmp_path / "pets", PETS)


@pytest.mark.parametrize("command", ["", "info", "check", "preview", "bench", "convert"])
def test_help_and_version(command):
    words = command.split()
    assert text_of(*words, "--help")[0].startswith(f"usage: pixfeed {command}")
    assert text_of(*words, "--version")[0] == f"pixfeed {pf.__version__}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("frobnicate", "invalid choice"),
        ("check", "DATASET"),
        ("check absent", "absent: there is no such file"),
        ("check x --thr 2", "unrecognized arguments"),
        ("check x --threads 0", "from 1 to 1024"),
        ("check x --ignore gray", "'gray' is not one of"),
        ("bench x --seconds nan", "not a number"),
        ("bench x --device tpu", "'tpu' is not cpu"),
        ("preview x --output sheet.pdf", "must end in .png"),
        ("preview x --count 1000 --size 2000", "lower --count"),
    ],
)
def test_a_mistake_is_one_line_and_exit_code_2(words, message):
    output, errors = text_of(*words.split(), code=2)
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors
    assert message in refusal(*words.split())


def test_info_with_a_gpu():
    info = json_of("info")
    assert info["version"] == pf.__version__
    assert info["gpus"][0] == {"device": "cuda:0", "name": pf.device_info(0).name, "problem": None}
    assert info["cpu"]["threads"] == pf.device_info("cpu").threads
    formats = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
    assert info["decodes"] == [pf.probe(image_file(format=own)).format for own in formats]
    assert info["encodes"] == ["jpeg", "png", "webp"]


def test_with_no_driver_info_says_why_and_asking_for_a_gpu_fails(pets):
    variables = {"PIXFEED_CUDA_DRIVER": "absent-driver.so", "PIXFEED_SIMD": "c"}
    info, bench = spawn("info", env=variables), spawn("bench", pets, "--device=gpu", env=variables)
    output, errors = finish(info)
    assert (info.returncode, errors) == (0, "")
    assert "absent-driver.so" in output
    assert "cuda:0   cannot use GPU 0: " in output
    assert "SIMD: c\n" in output
    output, errors = finish(bench)
    assert (bench.returncode, output, errors.count("\n")) == (3, "", 1)
    assert "absent-driver.so" in errors


@pytest.mark.parametrize("words", [["info"], ["info", "--json"], ["--help"]])
def test_a_closed_pipe_ends_it_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn(*words, stdout=writer, env={"PYTHONUNBUFFERED": ""})
    os.close(writer)
    assert finish(process)[1] == ""
    assert process.returncode == 141


def test_with_stderr_closed_an_error_is_still_one_json_object(tmp_path):
    process = spawn("check", tmp_path / "absent", "--json", preexec_fn=lambda: os.close(2))
    assert "no such file" in json.loads(finish(process)[0])["error"]
    assert process.returncode == 2


def test_a_terminal_shows_progress_and_ctrl_c_ends_it_quietly(pets):
    screen, terminal = pty.openpty()
    process = spawn("bench", pets, *QUICK, "--seconds=60", "--device=cpu", stderr=terminal)
    os.close(terminal)
    shown = os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    assert finish(process)[0] == ""
    assert process.returncode == -signal.SIGINT
    shown += subprocess.run(["cat"], stdin=screen, capture_output=True, check=False).stdout
    os.close(screen)
    assert b"Warming up: " in shown
    assert b"Traceback" not in shown


def test_names_stay_text(tmp_path):
    names = ["\x1b]0;title\x07.jpg", "a\nbad  b.jpg", os.fsdecode(b"\xff.jpg"), "é\x9b\u202e.jpg"]
    write_tree(tmp_path, dict.fromkeys(names, b""))
    lines = text_of("check", tmp_path, code=1)[0].split("\n")
    assert all(line.isprintable() for line in lines)
    assert sum(line.startswith("bad ") for line in lines) == 4
    assert any("/é\\x9b\\u202e.jpg: the file is empty" in line for line in lines)
    found = kinds_by_name(json_of("check", tmp_path, code=1))
    assert set(found) == {*names[:2], "\\xff.jpg", names[3]}
    assert text_of("check", "\x1b[2J", code=2)[1].strip().isprintable()


def test_preview_has_pillows_pixels(pets, tmp_path):
    (pets / "cat/bad.jpg").write_bytes(b"")
    sheet = tmp_path / "sheet.png"
    words = ("--recipe", "eval", "--size", 28, "--count", 8, "--output", sheet)
    result = json_of("preview", pets, *words, code=1)
    assert kinds_by_name(result) == {"bad.jpg": {"empty"}}
    assert len(result["tiles"]) == 8
    assert sorted(result["tiles"][:6]) == [str(pets / name) for name in PETS]
    pixels = np.asarray(Image.open(sheet))
    assert pixels.shape == (92, 92, 3)
    for place, name in enumerate(result["tiles"]):
        tile = pixels[place // 3 * 32 :, place % 3 * 32 :][:28, :28]
        resized = Image.open(name).resize((48, 32), Image.Resampling.BILINEAR)
        np.testing.assert_array_equal(tile, resized.crop((10, 2, 38, 30)))


@pytest.mark.parametrize("recipe", ["train", "randaugment", "letterbox"])
def test_preview_follows_its_seed(pets, tmp_path, recipe, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = (write_coco(tmp_path / "coco.json"), "--root", pets)
    sheets = []
    for seed in (1, 2, 1):
        text_of("preview", *dataset, "--recipe", recipe, "--size", 16, "--seed", seed)
        sheets.append((tmp_path / "preview.png").read_bytes())
    assert sheets[0] == sheets[2] != sheets[1]


def test_preview_overwrites_no_file_of_the_dataset(pets, tmp_path):
    (tmp_path / "soft.jpg").symlink_to(pets / "cat/0.jpg")
    (tmp_path / "hard.jpg").hardlink_to(pets / "dog/3.jpg")
    for path in (pets / "cat/1.jpg", tmp_path / "soft.jpg", tmp_path / "hard.jpg"):
        assert "is a file of the dataset" in refusal("preview", pets, "--output", path)
    assert read_tree(pets) == PETS


@pytest.mark.parametrize("command", ["preview", "bench"])
def test_a_dataset_of_bad_files_alone_is_refused(tmp_path, command, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"a.jpg": b"", "b.jpg": b""}))
    assert "no image can be decoded" in refusal(command, ".")


def test_bench_counts_what_it_timed(pets, device):
    (pets / "cat/slow.jpg").write_bytes(image_file(format="PNG"))
    result = json_of("bench", pets, *QUICK, "--device", device, "--threads", 1)
    assert result["seconds"] >= 0.02
    assert result["images_per_second"] == result["images"] / result["seconds"]
    assert result["routes"]["gpu"] + result["routes"]["cpu"] == result["images"] >= 16
    assert (result["routes"]["gpu"] > 0) == (result["fallbacks"]["unsupported"] > 0)
    assert (result["routes"]["gpu"] > 0) == (device == "gpu")
    sizes = list(map(len, read_tree(pets).values()))
    assert min(sizes) <= result["bytes_per_second"] / result["images_per_second"] <= max(sizes)
    assert result["threads"] == 1
    assert result["limit"] in ("consumer", "read", "cpu", "link", "gpu")


def test_it_needs_only_numpy(pets, tmp_path):
    processes = [
        spawn("check", pets, "--json"),
        spawn("preview", pets, "--json", "--size=16", "--output", tmp_path / "sheet.webp"),
        spawn("bench", pets, "--json", *QUICK, "--device=cpu"),
        spawn("convert", pets, "--json", "--short-side=20", "--output", tmp_path / "small"),
    ]
    for process in processes:
        output, errors = finish(process)
        assert (process.returncode, errors) == (0, "")
        assert json.loads(output)["findings"] == []
