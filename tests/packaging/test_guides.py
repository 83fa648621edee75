"""The snippets in the README and the guides run, and give what the pages say."""

import os
import pickle
import re
import sys
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from snippets import blocks, is_for_dali

import pixfeed as pf

PAGES = {
    "README.md": {"python", "sh"},
    "docs/c-api.md": {"c", "sh", "text"},
    "docs/from-cvcuda.md": {"python"},
    "docs/from-dali.md": {"python"},
    "docs/from-torchvision.md": {"python"},
}
"""With the languages of their snippets. A further one needs a test here."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the snippets name: smooth pictures, which every resize gives much alike."""
    folder, rng = tmp_path_factory.mktemp("snippets"), np.random.default_rng(0)
    names = ["cat.jpg", "dog.png", *(f"train/{n // 2}/{n}.jpg" for n in range(4))]
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(rng.integers(0, 256, (4, 5, 3), np.uint8))
        coarse.resize((330 + 17 * number, 280), Image.BICUBIC).save(folder / name)
    return folder


@pytest.fixture
def results_of(root, run, with_gpu, folder):
    def results_of(page):
        script = Path(__file__).with_name("snippets.py")
        environment = {**os.environ, "PYTHONPATH": str(root / "python")}
        run(*with_gpu, sys.executable, script, root / page, env=environment, cwd=folder)
        return pickle.loads((folder / "results.pickle").read_bytes())

    return results_of


def dali_validation_by_torchvision(folder):
    pytest.importorskip("torchvision")
    from torchvision import datasets
    from torchvision import transforms as T

    steps = [T.Resize(256), T.CenterCrop(224), T.ToTensor(), T.Normalize([0.5] * 3, [0.25] * 3)]
    images, labels = zip(*datasets.ImageFolder(folder / "train", T.Compose(steps)), strict=True)
    return np.stack(images), labels


def test_the_readmes_loop_gives_batches(results_of):
    pytest.importorskip("torch")
    loop = results_of("README.md")[0]
    assert (loop["images"].shape, loop["images"].dtype) == ((4, 3, 224, 224), np.float32)
    assert sorted(loop["labels"]) == [0, 0, 1, 1]


def test_each_torchvision_snippet_gives_the_same_both_ways(results_of):
    pytest.importorskip("torchvision")
    results = results_of("docs/from-torchvision.md")
    assert results
    for result in results:
        np.testing.assert_equal(result["ours"], result["theirs"])


def test_the_pipeline_for_dalis_users_gives_torchvisions_batch(results_of, folder):
    images, labels = dali_validation_by_torchvision(folder)
    (result,) = results_of("docs/from-dali.md")
    np.testing.assert_array_equal(np.stack(result["images"]), images, strict=True)
    np.testing.assert_array_equal(np.stack(result["labels"]), labels, strict=True)


def test_dalis_own_snippet_does_that_job_with_other_pixels(root, folder, monkeypatch):
    pytest.importorskip("nvidia.dali", reason="DALI is not installed")
    (code,) = filter(is_for_dali, blocks(root / "docs/from-dali.md", "python"))
    monkeypatch.chdir(folder)
    names = {}
    exec(code, names)
    images, labels = dali_validation_by_torchvision(folder)
    assert names["labels"].as_array().tolist() == [[label] for label in labels]
    levels_apart = np.abs(names["images"].as_array() - images) * 0.25 * 255
    assert 0 < levels_apart.mean() < 2


def test_the_snippets_for_cvcudas_users_follow_opencv(results_of, folder):
    cv2 = pytest.importorskip("cv2")
    eager, chained = results_of("docs/from-cvcuda.md")
    for place, (name, sigma) in enumerate([("cat.jpg", 0.5), ("dog.png", 2)]):
        with Image.open(folder / name) as image:
            small = cv2.resize(np.asarray(image), (224, 224))
        np.testing.assert_array_equal(eager["small"][place], small)
        small = small.astype(np.float32)
        blurred = eager["blurred"][place]
        np.testing.assert_allclose(blurred, cv2.GaussianBlur(small, (5, 5), sigma), rtol=0, atol=1)
        normalised = (blurred.transpose(2, 0, 1) / 255 - 0.5) / 0.25
        np.testing.assert_allclose(eager["batch"][place], normalised, rtol=0, atol=1e-6)

        small = eager["small"][place]
        _, mask = cv2.threshold(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 0, 255, cv2.THRESH_OTSU)
        mixed = np.where(mask[..., None], small, cv2.GaussianBlur(small, (21, 21), 0))
        np.testing.assert_array_equal(chained["result"][place], mixed)
        areas = cv2.connectedComponentsWithStats(mask, connectivity=8)[2][1:, 4]
        assert sorted(chained["stats"][place][:, 4]) == sorted(areas)


def test_the_c_snippets_print_what_their_page_shows(root, build, run, with_gpu, folder):
    page = root / "docs/c-api.md"
    body = "".join(blocks(page, "c"))
    source = f"#include <pixfeed/pixfeed.h>\n#include <stdio.h>\nint main(void) {{\n{body}}}\n"
    compiler = ["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-I", root / "include", "-xc", "-"]
    link = [f"-L{build}", f"-Wl,-rpath,{build}", "-lpixfeed", "-o", folder / "snippets"]
    run(*compiler, *link, input=source)
    assert [run(*with_gpu, folder / "snippets", cwd=folder)] == blocks(page, "text")


@pytest.mark.parametrize("page", PAGES)
def test_no_snippet_is_in_a_language_that_is_not_run(root, page):
    assert set(re.findall(r"^```(\w+)", (root / page).read_text(), re.MULTILINE)) <= PAGES[page]


def exists(scope, name):
    try:
        attrgetter(name)(scope)
    except AttributeError:
        return False
    return True


def absent_names(text, **modules):
    names = set(re.findall(rf"`((?:{'|'.join(modules)})(?:\.\w+)+)", text))
    assert names
    scope = SimpleNamespace(**modules)
    return [name for name in names if not exists(scope, name)]


@pytest.mark.parametrize("guide", ["torchvision", "dali", "cvcuda"])
def test_our_names_exist(root, guide):
    text = (root / f"docs/from-{guide}.md").read_text()
    assert absent_names(text, pf=pf, ops=pf.ops, T=pf.transforms) == []


def test_torchvisions_names_exist(root):
    torchvision = pytest.importorskip("torchvision")
    pytest.importorskip("torchvision.transforms.v2")
    modules = {n: getattr(torchvision, n) for n in ("datasets", "io", "transforms", "tv_tensors")}
    assert absent_names((root / "docs/from-torchvision.md").read_text(), **modules) == []


def test_dalis_names_exist(root):
    fn = pytest.importorskip("nvidia.dali.fn", reason="DALI is not installed")
    assert absent_names((root / "docs/from-dali.md").read_text(), fn=fn) == []


def test_no_link_is_broken_across_lines(root):
    pages = root.glob("docs/*.md")
    assert [page.name for page in pages if re.search(r"\]\([^)\n]*\n", page.read_text())] == []
