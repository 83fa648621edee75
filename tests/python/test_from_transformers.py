"""pixfeed inside transformers' own processors, against those processors as they were."""

import base64
import copy
import pickle

import pytest
from presets import CASES, assert_same, opened, random_files, torch, transformers
from tokenizers import Tokenizer, models

import pixfeed as pf

FILES = random_files(11, count=3)
TOKENS = {
    "image_token": "<i>",
    "video_token": "<v>",
    "context_image_token": "<i>",
    "start_image_token": "<s>",
    "end_image_token": "<e>",
}
WHOLE = {
    "clip": ("CLIP", {}),
    "siglip2": ("Siglip2", {}),
    "qwen2": ("Qwen2VL", {"video_processor": transformers.Qwen2VLVideoProcessor()}),
    "llava-next": ("LlavaNext", {"patch_size": 4}),
    "internvl": (
        "InternVL",
        {"video_processor": transformers.InternVLVideoProcessor(), "image_seq_length": 2},
    ),
}


def image_processor(case, suffix=""):
    family, options = CASES[case]
    return getattr(transformers, f"{family}ImageProcessor{suffix}")(**copy.deepcopy(options))


def whole(case, images):
    words = ["?", *dict.fromkeys(TOKENS.values())]
    vocabulary = models.WordLevel({word: n for n, word in enumerate(words)}, unk_token="?")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(vocabulary), pad_token="?", extra_special_tokens=TOKENS
    )
    name, options = WHOLE[case]
    return getattr(transformers, f"{name}Processor")(images, tokenizer, **options)


@pytest.mark.parametrize("suffix", ["", "Pil"])
@pytest.mark.parametrize("case", WHOLE)
def test_a_whole_processor_gives_the_same_tokens_and_pixels(tmp_path, case, suffix):
    reference = whole(case, image_processor(case, suffix))
    ours = whole(case, pf.from_transformers(reference.image_processor))
    path = tmp_path / "photo.jpg"
    path.write_bytes(FILES[0])
    options = {"text": ["<i>", "<i><i>"], "padding": True, "return_tensors": "pt"}
    expected = reference(images=opened(FILES), **options)
    # transformers alone would refuse the bytes.
    assert_same(ours(images=[[str(path)], [FILES[1], *opened(FILES[2:])]], **options), expected)
    assert ours(images=FILES, text=["<i>"] * 3).keys() == expected.keys()


def test_the_device_is_used_and_a_call_may_name_another(device):
    reference = image_processor("qwen2", "Pil")
    ours = pf.from_transformers(reference, device=device)
    expected = reference(opened(FILES), return_tensors="pt")
    assert_same(ours.preprocess(FILES), expected)
    absent = pf.from_transformers(ours, device="cuda:99")
    with pytest.raises(pf.DeviceError, match="99"):
        absent(FILES)
    assert_same(absent(FILES, device=device), expected)


def test_options_may_be_assigned_and_text_is_fetched_by_transformers():
    reference = image_processor("vit")
    ours = pf.from_transformers(reference)
    for own in (ours, reference):
        assert own.image_mean != (0.1, 0.2, 0.3)
        own.image_mean, own.size = (0.1, 0.2, 0.3), {"height": 9, "width": 12}
    text = base64.b64encode(FILES[0]).decode()
    assert_same(ours(text, return_tensors="pt"), reference(text, return_tensors="pt"))


@pytest.mark.parametrize("suffix", ["", "Pil"])
def test_it_saves_as_the_original_and_pickles(tmp_path, suffix):
    reference = whole("qwen2", image_processor("qwen2", suffix))
    ours = whole("qwen2", pf.from_transformers(reference.image_processor, device="cpu"))
    assert ours.to_json_string() == reference.to_json_string()
    ours.save_pretrained(tmp_path)
    expected = reference.image_processor(opened(FILES), return_tensors="pt")
    copied = pickle.loads(pickle.dumps(ours.image_processor))
    assert_same(copied(FILES, return_tensors="pt"), expected)


def test_a_detection_pipeline_finds_the_same():
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[4], depths=[1], out_features=["stage1"]
    )
    layers = {"encoder_layers": 1, "decoder_layers": 1, "d_model": 32, "num_queries": 3}
    config = transformers.DetrConfig(backbone_config=backbone, **layers)
    model = transformers.DetrForObjectDetection(config).eval()
    reference = image_processor("detr")
    expected, found = (
        transformers.pipeline("object-detection", model, image_processor=own, device="cpu")(
            opened(FILES)[0], threshold=0
        )
        for own in (reference, pf.from_transformers(reference))
    )
    assert len(found) == 3
    assert found == expected


def test_what_it_cannot_stand_in_for_is_refused():
    class CLIPImageProcessor(transformers.CLIPImageProcessor):
        pass

    for given, error, message in [
        ("openai/clip", TypeError, "Processor.from_pretrained"),
        (CLIPImageProcessor(), TypeError, "transformers' own"),
        (whole("clip", image_processor("clip")), TypeError, "pass its image_processor"),
        (transformers.SamImageProcessor(), ValueError, "needs the processor 'SamImageProcessor'"),
        (transformers.CLIPImageProcessor(resample=1), ValueError, "lanczos"),
    ]:
        with pytest.raises(error, match=message):
            pf.from_transformers(given)
    with pytest.raises(TypeError, match="annotations"):
        pf.from_transformers(image_processor("detr"))(FILES, annotations=[])
