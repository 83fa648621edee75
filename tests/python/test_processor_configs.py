"""Finding and reading the configs of Processor, as transformers and timm do."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from presets import (
    assert_same,
    check,
    files_of,
    loaded,
    opened,
    random_files,
    saved,
    torch,
    transformers,
)
from published import PUBLISHED

import pixfeed as pf

FILES = random_files(0, count=3)
CLIP = {"image_processor_type": "CLIPImageProcessor"}
QWEN = {"image_processor_type": "Qwen2VLImageProcessor"}
LLAVA = {"image_processor_type": "LlavaNextImageProcessor"}


def write(folder, config, name="preprocessor_config.json", encoding="utf-8"):
    (folder / name).write_text(json.dumps(config, indent=2), encoding, newline="\r\n")
    return folder


@pytest.mark.parametrize(
    "config",
    [
        {"feature_extractor_type": "CLIPFeatureExtractor", "size": 40, "crop_size": 33},
        {"feature_extractor_type": "ConvNextFeatureExtractor", "size": 40, "crop_pct": 0.875},
        {"feature_extractor_type": "DetrFeatureExtractor", "size": 40, "max_size": 50},
        {"image_processor_type": "DetrImageProcessor", "size": 40, "format": "coco_detection"},
        {"image_processor_type": "ViTImageProcessor", "size": [20, 30], "image_mean": 0.4},
        {"image_processor_type": "SiglipImageProcessorFast", "do_normalize": None, "device": None},
        {**QWEN, "min_pixels": 9000, "max_pixels": 12000, "processor_class": "Qwen2VLProcessor"},
        {**QWEN, "size": {"min_pixels": 1, "max_pixels": 2}, "min_pixels": 10, "max_pixels": 2000},
        {**QWEN, "size": {"shortest_edge": 10, "longest_edge": 3000}, "max_pixels": None},
        {**QWEN, "vision_token_id": 151654},
        {**LLAVA, "size": 336, "crop_size": 336, "aspect_ratio_setting": "anyres"},
    ],
)
def test_old_spellings(tmp_path, config):
    check(*loaded(write(tmp_path, config)), FILES, given=opened(FILES))


@pytest.mark.parametrize("backend", ["torchvision", "pil"])
@pytest.mark.parametrize("model", PUBLISHED)
def test_published_configs(tmp_path, model, backend):
    files = files_of([(301, 457), (700, 333)])
    reference, ours = loaded(write(tmp_path, PUBLISHED[model]), backend)
    tiling = {"crop_to_patches": True} if model == "InternVL3" else {}
    check(reference, ours, files, given=opened(files), **tiling)
    check(reference, pf.from_transformers(reference), files, given=opened(files), **tiling)


@pytest.mark.parametrize("backend", ["torchvision", "pil"])
@pytest.mark.parametrize("family", ["Qwen2VL", "Siglip2", "GotOcr2", "ConvNext", "Detr"])
def test_a_file_may_ask_for_steps_that_transformers_never_takes(tmp_path, family, backend):
    steps = {"do_pad": True, "do_center_crop": True, "crop_size": 28}
    config = {"image_processor_type": f"{family}ImageProcessor", **steps}
    check(*loaded(write(tmp_path, config), backend), FILES, given=opened(FILES))


@pytest.mark.parametrize("model_type", ["vit", "dinov2", "resnet", "clip", "qwen2_5_vl"])
def test_the_model_type_stands_in_for_a_missing_name(tmp_path, model_type):
    write(tmp_path, {"model_type": model_type}, "config.json")
    check(*loaded(write(tmp_path, {"do_resize": True})), FILES, given=opened(FILES))


def test_a_nested_config_comes_first(tmp_path):
    write(tmp_path, CLIP)
    write(tmp_path, {"image_processor": {**QWEN, "patch_size": 16}}, "processor_config.json")
    reference, ours = loaded(tmp_path)
    assert "image_grid_thw" in check(reference, ours, FILES, given=opened(FILES))
    for same in (
        pf.Processor.from_pretrained(tmp_path / "processor_config.json"),
        pf.Processor.from_pretrained(tmp_path.parent, subfolder=tmp_path.name),
    ):
        check(reference, same, FILES, given=opened(FILES))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Qwen2VLImageProcessorPil", "Qwen2_5_VLImageProcessor"])
def test_files_from_windows_and_other_names(tmp_path, name, encoding):
    reference = saved(tmp_path, "Qwen2VL", max_pixels=5000)[0]
    write(tmp_path, {"image_processor_type": name, "max_pixels": 5e3}, encoding=encoding)
    check(reference, pf.Processor.from_pretrained(str(tmp_path)), FILES, given=opened(FILES))


def test_keywords_override_the_file(tmp_path):
    write(tmp_path, {**QWEN, "min_pixels": 3136, "max_pixels": 12845056})
    reference, ours = loaded(tmp_path, max_pixels=4000, image_std=[1, 2, 3])
    check(reference, ours, FILES, given=opened(FILES))
    by_size = pf.Processor.from_pretrained(tmp_path, size=reference.size, image_std=[1, 2, 3])
    check(reference, by_size, FILES, given=opened(FILES))
    write(tmp_path, CLIP)
    check(*loaded(tmp_path, "pil", size=50, crop_size=45, resample=1), FILES, given=opened(FILES))


@pytest.mark.parametrize(
    ("config", "keywords", "error", "message"),
    [
        ({"image_processor_type": "DonutImageProcessor"}, {}, ValueError, "DonutImageProcessor"),
        ({"size": 224}, {}, ValueError, "names no image_processor_type"),
        ({**CLIP, "auto_map": {"AutoImageProcessor": "a.B"}}, {}, ValueError, "its own code"),
        ({**CLIP, "do_flip_channel_order": True}, {}, ValueError, "'do_flip_channel_order'"),
        (QWEN, {"max_pixel": 9}, TypeError, "'max_pixel' .did you mean 'max_pixels'"),
        (QWEN, {"size": 224}, ValueError, "size is 224; it must have shortest_edge and longest"),
        (QWEN, {"do_center_crop": True}, ValueError, "do_center_crop is true"),
        (QWEN, {"patch_size": 0}, ValueError, "patch_size is 0"),
        (CLIP, {"use_fast": False}, TypeError, "'use_fast'.*backend='pil' for False"),
        (CLIP, {"trust_remote_code": True}, TypeError, "'trust_remote_code'.*never run"),
        (CLIP, {"device": "cpu"}, TypeError, "'device'.*when calling"),
        (CLIP, {"subfolder": "absent"}, FileNotFoundError, "/absent has no preprocessor"),
        (CLIP, {"size": {"longest_edge": 9}}, ValueError, "size is"),
        (CLIP, {"do_resize": "false"}, TypeError, "do_resize is 'false'"),
        (CLIP, {"resample": 1}, ValueError, "lanczos.*backend='pil'"),
        (CLIP, {"image_mean": [0.5, 0.5]}, ValueError, "image_mean is"),
        (CLIP, {"image_std": 0}, ValueError, "image_std holds a zero"),
        (CLIP, {"data_format": "channels_last"}, ValueError, "data_format is"),
        (CLIP, {"backend": "opencv"}, ValueError, "backend is 'opencv'"),
        (CLIP, {"decoding": {"mode": "L"}}, ValueError, "'mode'"),
        (CLIP, {"decoding": {"backgrund": 0}}, TypeError, "'backgrund'"),
        (LLAVA, {}, ValueError, "336, which is no multiple of the tile's 224"),
        (LLAVA, {"size": 336}, ValueError, "one square tile"),
        ({"pretrained_cfg": {"crop_mode": "rrc"}}, {}, ValueError, "crop_mode is 'rrc'"),
        ({"pretrained_cfg": {"input_size": [1, 28, 28]}}, {}, ValueError, "1 channels"),
        ({"pretrained_cfg": {}}, {"backend": "torchvision"}, ValueError, "backend is"),
        ([], {}, ValueError, "holds a list"),
    ],
)
def test_what_is_unknown_is_refused_by_name(tmp_path, config, keywords, error, message):
    with pytest.raises(error, match=message):
        pf.Processor.from_pretrained(write(tmp_path, config), **keywords)


def test_missing_and_broken_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder or file .*absent"):
        pf.Processor.from_pretrained(str(tmp_path / "absent"))
    write(tmp_path, {"model_type": "bert"}, "config.json")
    with pytest.raises(FileNotFoundError, match="has no preprocessor_config.json"):
        pf.Processor.from_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 224,}')
    with pytest.raises(ValueError, match="preprocessor_config.json is not valid JSON.*line 1"):
        pf.Processor.from_pretrained(tmp_path)


def test_limits_of_decoding_hold(tmp_path):
    ours = pf.Processor.from_pretrained(write(tmp_path, QWEN), decoding={"max_pixels": 1000})
    with pytest.raises(pf.DecodeError) as raised:
        ours(files_of([(40, 40)]))
    assert raised.value.kind == "too_large"


def timm_gives(model):
    timm = pytest.importorskip("timm")
    from timm.models import _hub

    load = (
        _hub.load_model_config_from_path
        if isinstance(model, Path)
        else _hub.load_model_config_from_hf
    )
    config = timm.data.resolve_data_config(pretrained_cfg=load(model)[0])
    return {
        "pixel_values": torch.stack(list(map(timm.data.create_transform(**config), opened(FILES))))
    }


@pytest.mark.parametrize(
    "config",
    [
        {"input_size": [3, 40, 40], "interpolation": "bilinear", "labels": ["cat"]},
        {"pretrained_cfg": {"fixed_input_size": True}, "model_args": {"img_size": [32, 48]}},
        {
            "pretrained_cfg": {"fixed_input_size": True, "interpolation": "lanczos"},
            "model_args": {"img_size": 32, "dynamic_img_size": True},
        },
    ],
)
def test_timms_old_configs_and_model_arguments(tmp_path, config):
    if "model_args" in config:
        pytest.importorskip("timm", "1.0.31", "before 1.0.31, timm's transform ignores model_args")
    write(tmp_path, {"architecture": "test_vit", **config}, "config.json")
    assert_same(
        pf.Processor.from_pretrained(tmp_path)(FILES, return_tensors="pt"), timm_gives(tmp_path)
    )


@pytest.mark.parametrize("name", ["TimmWrapperImageProcessor", "ViTImageProcessor"])
def test_in_a_folder_a_timm_config_comes_before_a_preprocessors(tmp_path, name):
    pytest.importorskip("timm")
    own = {"input_size": [3, 40, 40], "crop_pct": 0.9}
    model = {"architecture": "test_resnet", "num_classes": 2, "pretrained_cfg": own}
    write(tmp_path, model, "config.json")
    write(tmp_path, {"image_processor_type": name})
    reference = transformers.AutoImageProcessor.from_pretrained(tmp_path)
    ours = pf.Processor.from_pretrained(tmp_path, subfolder=None)
    check(reference, ours, FILES, given=opened(FILES))


@pytest.fixture(scope="module")
def hub():
    import huggingface_hub

    try:
        url = huggingface_hub.hf_hub_url("microsoft/resnet-50", "config.json")
        huggingface_hub.get_hf_file_metadata(url, timeout=5)
    except Exception as error:
        pytest.skip(f"the Hugging Face hub cannot be reached: {type(error).__name__}")


@pytest.mark.parametrize(
    "name",
    [
        "google/vit-base-patch16-224",
        "microsoft/resnet-50",
        "facebook/dinov2-small",
        "facebook/detr-resnet-50",
    ],
)
def test_real_configs_on_the_hub(hub, name):
    check(*loaded(name), FILES, given=opened(FILES))


@pytest.mark.parametrize("prefix", ["", "hf-hub:"])
def test_a_real_timm_config_on_the_hub(hub, prefix):
    name = "timm/resnet50.a1_in1k"
    assert_same(
        pf.Processor.from_pretrained(prefix + name)(FILES, return_tensors="pt"), timm_gives(name)
    )


def test_a_hub_id_that_the_cache_lacks(tmp_path):
    with pytest.raises(FileNotFoundError, match="some/model has no .* the cache lacks it"):
        pf.Processor.from_pretrained("some/model", local_files_only=True, cache_dir=tmp_path)


def test_it_needs_no_other_package(tmp_path):
    (write(tmp_path, QWEN) / "a.jpg").write_bytes(files_of([(56, 84)])[0])
    script = """if True:
        import sys
        for name in "transformers", "timm", "torch", "huggingface_hub", "PIL":
            sys.modules[name] = None
        import pixfeed as pf
        print(pf.Processor.from_pretrained(".")("a.jpg", return_tensors="np").pixel_values.shape)
        pf.Processor.from_pretrained("some/model")
    """
    environment = {**os.environ, "PYTHONPATH": str(Path(pf.__file__).parents[1])}
    command = [sys.executable, "-c", script]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert done.stdout == "(24, 1176)\n"
    assert "pip install 'pixfeed[hub]'" in done.stderr


@pytest.mark.parametrize("model", PUBLISHED)
def test_options_are_attributes_as_in_transformers(tmp_path, model):
    write(tmp_path, PUBLISHED[model])
    reference, ours = loaded(tmp_path)
    for name in ("image_mean", "image_std", "resample", "do_normalize", "merge_size"):
        assert getattr(ours, name, None) == getattr(reference, name, None), name
    for name in ("size", "crop_size"):
        assert dict(getattr(ours, name) or {}) == dict(getattr(reference, name, None) or {}), name


def test_assigning_to_an_option_changes_the_result(tmp_path):
    write(tmp_path, PUBLISHED["Qwen2-VL"])
    reference, ours = loaded(tmp_path)
    for own in (reference, ours):
        own.size, own.image_std = {"shortest_edge": 784, "longest_edge": 1600}, [0.1, 0.2, 0.3]
    with pytest.raises(ValueError, match="merge_size"):
        ours.merge_size = 0
    with pytest.raises(TypeError, match="assignment"):
        ours.size["longest_edge"] = 9000
    check(reference, ours.preprocess, FILES, given=opened(FILES))
