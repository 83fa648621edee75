"""The examples run as their comments say."""

import os
import re
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def demo(root, run, with_gpu, tmp_path):
    """It runs as if Pillow were not installed."""
    (tmp_path / "PIL.py").write_text("raise ImportError")
    command = [*with_gpu, sys.executable, root / "examples/train_loader.py", "--seconds=0"]
    environment = {**os.environ, "PYTHONPATH": f"{root / 'python'}:{tmp_path}"}
    return lambda *arguments, **options: run(*command, *arguments, env=environment, **options)


@pytest.mark.parametrize(("device", "name"), [("cpu", "cpu"), ("auto", "cuda:0")])
def test_demo_prints_the_rate_and_draws_a_batch(demo, photos, tmp_path, device, name):
    output = demo(photos, "--device", device, cwd=tmp_path)
    assert f"({name})" in output
    assert "(4, 3, 224, 224)" in output
    assert re.search(r"rate: +[\d,]+ images/s \(4 images", output)
    with Image.open(tmp_path / "demo.png") as picture:
        assert picture.size == (4 * 224, 224)
        assert np.median(picture, axis=(0, 1)) == pytest.approx((200, 40, 40), abs=3)


def test_demo_names_a_missing_folder(demo, tmp_path):
    output = demo(tmp_path / "absent", status=1)
    assert "absent" in output
    assert "Traceback" not in output


def test_c_loader_prints_the_rate(run, with_gpu, build, photos):
    output = run(*with_gpu, build / "examples/train_loader", photos, "0")
    assert re.search(r"rate: +\d+ images/s \(4 images", output)
    assert "8 of 8 decoded on the GPU" in output


def test_c_loader_names_a_missing_folder(run, with_gpu, build, tmp_path):
    assert "absent" in run(
        *with_gpu, build / "examples/train_loader", tmp_path / "absent", status=1
    )


def test_files_become_a_batch_in_under_30_lines(run, with_gpu, root, build, photos):
    program = build / "examples/files_to_batch"
    assert "4 images, float32 NCHW" in run(*with_gpu, program, *photos.glob("*/*.jpg"))
    assert "absent.jpg" in run(*with_gpu, program, "absent.jpg", status=1)
    assert len((root / "examples/files_to_batch.c").read_text().splitlines()) < 30


SAVE = """
import sys
import pixfeed as pf
from pixfeed import ops, transforms as T

@pf.pipeline(batch_size=16, device="cpu", seed=2**63 + 1, framework="numpy")
def train():
    images = ops.decode(ops.external_source([sys.argv[1:]]))
    return T.ToTensor()(T.RandomResizedCrop(24)(images)) * ops.uniform(0.5, 1.5)

pipeline = train()
pipeline.save("saved.json")
pipeline.run().tofile("expected")
"""


def test_c_serves_what_python_saved_on_another_device(run, with_gpu, root, build, photos, tmp_path):
    files = sorted(photos.glob("*/*.jpg"))
    environment = {**os.environ, "PYTHONPATH": str(root / "python")}
    run(sys.executable, "-c", SAVE, *files, env=environment, cwd=tmp_path)
    serve = [*with_gpu, build / "examples/serve_pipeline", tmp_path / "saved.json"]
    run("sh", "-c", '"$@" >served', "sh", *serve, *files, cwd=tmp_path)
    assert (tmp_path / "served").stat().st_size == 4 * 3 * 24 * 24 * 4
    assert (tmp_path / "served").read_bytes() == (tmp_path / "expected").read_bytes()
    assert "absent.jpg" in run(*serve, "absent.jpg", status=1)
