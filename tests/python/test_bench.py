"""The benchmark's report, checks and verdicts. Nothing here asserts on a time."""

import collections
import dataclasses
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import pixfeed as pf

pytest.importorskip("torchvision", reason="the benchmark's reference is torchvision")

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from bench import catalog, chart, feed, reference, runner, speed, targets, web, workload  # noqa: E402


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    random = np.random.default_rng(0)
    for number, shape in enumerate([(90, 120, 3), (131, 77, 3), (64, 64), (40, 1100, 3)]):
        Image.fromarray(random.integers(0, 256, shape, np.uint8)).save(folder / f"{number}.jpg")
    return folder


@pytest.fixture(scope="module")
def work(photos, tmp_path_factory):
    return workload.prepare(workload.find_photos(photos), tmp_path_factory.mktemp("work"), 0.01, 2)


def run_bench(*arguments, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PIXFEED_CUDA_DRIVER"}
    paths = [str(Path(pf.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    return subprocess.run(
        [sys.executable, "-m", "bench", *map(str, arguments)],
        cwd=ROOT,
        env={**environment, "PYTHONPATH": os.pathsep.join(paths), **variables},
        capture_output=True,
        text=True,
        check=False,
    )


def test_cpu_group_reports_every_measurement(photos, tmp_path):
    path = tmp_path / "report.json"
    done = run_bench("--data", photos, "--only", "cpu", "--seconds", 0.01, "--json", path)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(path.read_text())
    assert report["hardware"]["cores"] == pf.device_info("cpu").threads
    assert report["versions"]["pillow"] == Image.__version__
    assert report["workload"]["photos"] == 4

    entries = report["measurements"]
    assert set(entries) == {m.name for m in catalog.MEASUREMENTS if m.group == "cpu"}
    for name, entry in entries.items():
        assert entry["label"] in done.stdout
        if name in ("cpu_dali", "cpu_opencv") and entry["status"] == "unavailable":
            assert "is not installed" in entry["reason"]
        else:
            assert len(entry["runs"]) == 5
            assert entry["value"] == statistics.median(entry["runs"])
    assert entries["cpu_1_thread"]["details"]["exact_samples"] == 16

    verdicts = {target["what"]: target for target in report["targets"]}
    ratio = entries["cpu_1_thread"]["value"] / entries["cpu_pillow"]["value"]
    assert verdicts["CPU: 1 thread / Pillow"]["value"] == ratio
    assert verdicts["train / nvJPEG's best"]["verdict"] == "not measured"

    report["hardware"]["cpu"] = "<b>&"
    words = list(ElementTree.fromstring(chart.draw(report)).itertext())
    assert f"{entries['cpu_pillow']['value']:,.0f}" in words
    assert any(text.endswith("<b>&") for text in words)


@pytest.mark.parametrize("training", [True, False])
def test_check_passes_the_right_batch_and_no_other(work, training):
    with feed.Feed(work, "cpu", training, batch_size=4) as source:
        source.step()
        source.step()
    right = source.latest
    assert speed.check_delivery(work, right, training) == 4

    one_bit_off = right.images.clone()
    one_bit_off.numpy().view(np.uint16)[3, 1, 100, 100] ^= 1
    for images in (one_bit_off, right.images.flip(3), right.images.float()):
        with pytest.raises(reference.WrongOutputError):
            speed.check_delivery(work, dataclasses.replace(right, images=images), training)


def test_the_web_workload_has_its_shares_and_sizes(work):
    files = web.plan("web", 200)
    shares = collections.Counter(kind for kind, _ in files)
    assert shares == {"baseline": 120, "progressive": 50, "png": 20, "webp": 10}
    for kind in shares:
        sides = [side for own, side in files if own == kind]
        assert 256 <= min(sides) < 330
        assert 1530 < max(sides) <= 1600

    saved = web.saved_again(work, "web")
    assert len(pf.ImageFolder(saved.folder)) == work.samples
    for path, (kind, side) in zip(saved.photos, web.plan("web", 4), strict=True):
        with Image.open(path) as image:
            assert max(image.size) == side
            assert image.format == {"png": "PNG", "webp": "WEBP"}.get(kind, "JPEG")
            assert ("progressive" in image.info) == (kind == "progressive")
    with feed.Feed(saved, "cpu", batch_size=4) as source:
        source.step()
    assert speed.check_delivery(saved, source.latest, True) == 4


def test_check_notices_another_epochs_crops(work):
    with feed.Feed(work, "cpu", batch_size=4) as source:
        source.step()
    with pytest.raises(reference.WrongOutputError):
        speed.check_delivery(work, dataclasses.replace(source.latest, epoch=1), True)


def test_a_failure_or_a_missing_peer_costs_one_measurement(work):
    good = next(m for m in catalog.MEASUREMENTS if m.name == "cpu_1_thread")
    absent = dataclasses.replace(good, needs=("no_such.peer",))
    broken = dataclasses.replace(good, arguments={"device": "cpu", "batch_size": 0})
    outcomes = [outcome for _, outcome in runner.run([absent, broken, good], work, None)]
    assert [outcome["status"] for outcome in outcomes] == ["unavailable", "failed", "measured"]
    assert "no_such.peer" in outcomes[0]["reason"]
    assert "batch_size" in outcomes[1]["reason"]


@pytest.mark.parametrize(
    ("engines", "verdict"),
    [
        ({"status": "measured", "value": 10}, "met"),
        ({"status": "measured", "value": 11}, "missed"),
        ({"status": "unavailable"}, "met"),
        ({"status": "failed"}, "not measured"),
    ],
)
def test_train_is_judged_against_nvjpegs_faster_back_end(engines, verdict):
    outcomes = {
        "train": {"status": "measured", "value": 80},
        "nvjpeg_hybrid": {"status": "measured", "value": 5},
        "nvjpeg_hardware": engines,
    }
    assert targets.judge(outcomes, 16)[0]["verdict"] == verdict


def test_refusals_name_their_cause(photos, tmp_path):
    for done, cause in [
        (run_bench("--data", photos, PIXFEED_CUDA_DRIVER="standin.so"), "never timed"),
        (run_bench("--data", tmp_path), "no .jpg or .jpeg file"),
        (run_bench("--data", photos, "--only", "cpu,trian"), "'trian'"),
        (run_bench("--data", photos, "--seconds", 0), "positive"),
    ]:
        assert done.returncode == 2
        assert cause in done.stderr
