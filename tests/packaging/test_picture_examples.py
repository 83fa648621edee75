"""The examples that draw what a pretrained model sees. Both run their real weights."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
torchvision = pytest.importorskip("torchvision")
torch.set_num_threads(1)  # on a busy machine, several spend their time waiting for each other


@pytest.fixture
def example(root, monkeypatch):
    """Imports an example, and gives it a command line."""
    monkeypatch.syspath_prepend(root / "examples")

    def load(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return importlib.import_module(name)

    return load


def fetch(repository):
    import huggingface_hub

    try:
        for name in ("config.json", "model.safetensors"):
            huggingface_hub.hf_hub_download(repository, name)
    except Exception as error:  # the client lets those of its HTTP library through
        pytest.skip(f"{repository} cannot be had from the Hugging Face Hub: {error!r:.200}")


def found_by_transformers(repository, image):
    processor = transformers.AutoImageProcessor.from_pretrained(repository)
    model = transformers.AutoModelForObjectDetection.from_pretrained(repository)
    with torch.inference_mode():
        outputs = model(**processor(image, return_tensors="pt"))
    found = processor.post_process_object_detection(outputs, 0.8, [image.size[::-1]])[0]
    kept = torchvision.ops.batched_nms(found["boxes"], found["scores"], found["labels"], 0.5)
    names = [model.config.id2label[kind] for kind in found["labels"][kept].tolist()]
    return found["boxes"][kept], names


def test_detect_draws_what_transformers_finds(example, root, tmp_path):
    data = Path(os.environ.get("PIXFEED_TEST_DATA") or root.parent / "shared/data")
    photo = next(data.glob("imagenet/n02835271/*"), None)  # two people on a tandem
    if not photo:
        pytest.skip(f"there is no test data at {data}; set PIXFEED_TEST_DATA")
    detect = example("detect", photo, tmp_path / "found it.jpg")
    fetch(detect.MODEL)
    boxes, labels = detect.main()

    with Image.open(photo) as image:
        expected, names = found_by_transformers(detect.MODEL, image)
    assert {"person", "bicycle"} <= set(names)
    assert [label.rpartition(" ")[0] for label in labels] == names
    np.testing.assert_allclose(boxes.cpu(), expected, rtol=0, atol=0.5)
    # Nothing lies over the last box, whose left side is far from the photo's colours.
    left, top, _, bottom = expected[-1].int().tolist()
    with Image.open(tmp_path / "found it.jpg") as drawn:
        side = np.array(drawn)[top:bottom, left].mean(0)
    color = ImageColor.getrgb(detect.COLORS[(len(names) - 1) % len(detect.COLORS)])
    np.testing.assert_allclose(side, color, rtol=0, atol=15)


def test_segment_keeps_a_ball_sharp_and_blurs_the_rest(example, tmp_path):
    outline = Image.new("1", (400, 260))
    ImageDraw.Draw(outline).ellipse((40, 70, 200, 230), 1)
    ball = np.array(outline)
    grain = np.random.default_rng(0).integers(-25, 26, (*ball.shape, 1))
    photo = (np.where(ball[..., None], (220, 60, 40), (60, 130, 70)) + grain).astype(np.uint8)
    Image.fromarray(photo).save(tmp_path / "ball.png")
    segment = example("segment", tmp_path / "ball.png", tmp_path / "out.jpg", "--point", 0.3, 0.6)
    fetch(segment.MODEL)
    mask = segment.main().to("cpu").numpy()[0] > 0.5

    assert (mask & ball).sum() / (mask | ball).sum() > 0.95
    with Image.open(tmp_path / "out.jpg") as result:
        grey = np.array(result.convert("L"))
    assert grey[110:190, 80:160].std() > 12  # the grain's is 14.7
    assert grey[:, 260:].std() < 2


@pytest.mark.parametrize("name", ["detect", "segment"])
def test_a_bad_file_is_named(example, name, tmp_path):
    (tmp_path / "notes.jpg").write_text("no image")
    with pytest.raises(SystemExit, match="notes.jpg"):
        example(name, tmp_path / "notes.jpg", tmp_path / "out.jpg").main()
