"""What Processor gives, against transformers and timm."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from presets import (
    CASES,
    PINPOINTS,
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
from samples import between, picture, pillow_file

import pixfeed as pf

BACKENDS = ("torchvision", "pil")


@pytest.fixture(scope="module", autouse=True)
def one_torch_thread():
    """On small images, PyTorch's threads mostly wait for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def qwen(tmp_path):
    return saved(tmp_path, "Qwen2VL")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("case", CASES)
def test_files_give_what_transformers_gives(tmp_path, case, backend, device):
    family, options = CASES[case]
    reference, ours = saved(tmp_path, family, backend, **options)
    files = [*random_files(list(CASES).index(case)), *files_of([(24, 24)])]
    check(reference, ours, files, device, opened(files))
    check(reference, ours, files[0], device, opened(files)[0])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "case", ["clip", "resnet", "detr", "qwen2", "siglip2", "internvl", "llava-next"]
)
def test_many_shapes_of_array(tmp_path, case, backend):
    family, options = CASES[case]
    reference, ours = saved(tmp_path, family, backend, **options)
    rng = np.random.default_rng(1)
    # Multiples of 6 and 14 make ties between grids, and in rounding.
    sizes = [[step * between(rng, 5, 200 // step) for _ in "hw"] for step in (1, 6, 14) * 20]
    check(reference, ours, [picture(rng, *size) for size in sizes])


@pytest.mark.parametrize(
    ("family", "options", "sizes", "key", "expected"),
    [
        ("Qwen2VL", {"max_pixels": 12845056}, [(1080, 1920)], "image_grid_thw", [[1, 78, 138]]),
        ("Qwen2VL", {}, [(70, 98), (98, 126)], "image_grid_thw", [[1, 4, 8], [1, 8, 8]]),
        ("Qwen2VL", {"max_pixels": 3136}, [(31, 639)], "image_grid_thw", [[1, 2, 18]]),
        ("Qwen2VL", {"max_pixels": 3136}, [(16, 2048)], "image_grid_thw", [[1, 2, 44]]),
        ("Siglip2", {}, [(1700, 2200)], "spatial_shapes", [[14, 18]]),
        (
            "GotOcr2",
            {"size": 448, "crop_to_patches": True},
            [(448, 448), (633, 633), (634, 634)],
            "num_patches",
            [1, 1, 5],
        ),
    ],
)
def test_sizes_that_are_easy_to_get_wrong(tmp_path, family, options, sizes, key, expected):
    files = files_of(sizes)
    actual = check(*saved(tmp_path, family, **options), files, given=opened(files))
    assert actual[key].tolist() == expected


@pytest.mark.parametrize("input_size", [(3, 32, 32), (3, 25, 40)])
@pytest.mark.parametrize("crop_mode", ["center", "squash", "border"])
def test_timms_evaluation_transform(tmp_path, crop_mode, input_size, device):
    timm = pytest.importorskip("timm")
    from timm.models._hub import save_config_for_hf

    own = {"input_size": input_size, "crop_mode": crop_mode, "crop_pct": 0.9}
    own |= {"test_input_size": (3, 47, 47), "test_crop_pct": 1.1}
    model = timm.create_model("test_resnet", pretrained_cfg_overlay=own)
    save_config_for_hf(model, tmp_path / "config.json")
    files = random_files(2, count=16)
    for use_test_size in (False, True):
        config = timm.data.resolve_data_config(model=model, use_test_size=use_test_size)
        assert config["crop_mode"] == crop_mode
        expected = torch.stack(list(map(timm.data.create_transform(**config), opened(files))))
        ours = pf.Processor.from_pretrained(tmp_path, use_test_size=use_test_size)
        assert_same(ours(files, device=device, return_tensors="np"), {"pixel_values": expected})


@pytest.mark.parametrize("backend", BACKENDS)
def test_paths_are_turned_upright_and_lose_alpha_as_in_transformers(tmp_path, backend, device):
    rng = np.random.default_rng(3)
    files = [pillow_file(picture(rng, 60, 115), orientation=number) for number in range(1, 9)]
    files.append(pillow_file(picture(rng, 60, 115, 4), "RGBA", "PNG"))
    files.append(pillow_file(picture(rng, 60, 115), format="PNG", orientation=6))
    files.append(pillow_file(picture(rng, 60, 115, 1), "L"))
    paths = [tmp_path / f"{number}.image" for number in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file)
    check(*saved(tmp_path, "Qwen2VL", backend), paths, device, list(map(str, paths)))


@pytest.mark.parametrize("backend", BACKENDS)
def test_pillow_images_stay_as_stored_and_lay_alpha_on_white(tmp_path, backend, device):
    rng = np.random.default_rng(4)
    rgba = Image.fromarray(picture(rng, 50, 90, 4))
    files = [
        pillow_file(picture(rng, 50, 90), orientation=6),
        pillow_file(np.asarray(rgba), "RGBA", "PNG"),
    ]
    keyed = rgba.convert("RGB").convert("P")
    keyed.info["transparency"] = keyed.getpixel((0, 0))
    images = [*opened(files), keyed, *map(rgba.convert, ("L", "LA", "1", "CMYK"))]
    reference, ours = saved(tmp_path, "Qwen2VL", backend)
    check(reference, ours, images, device)

    decoding = {"apply_orientation": False, "background": 255}
    like_pillow = pf.Processor.from_pretrained(tmp_path, backend=backend, decoding=decoding)
    check(reference, like_pillow, files, device, opened(files))


@pytest.mark.parametrize("options", [{}, {"do_convert_rgb": True}, {"do_convert_rgb": None}])
@pytest.mark.parametrize(
    "case",
    ["clip", "siglip", "vit", "resnet", "detr", "qwen2", "siglip2", "internvl", "llava-next"],
)
def test_a_colour_key_turns_white_only_where_transformers_converts(tmp_path, case, options):
    logo = Image.new("P", (60, 50))
    logo.putpalette([200, 30, 90])
    logo.info["transparency"] = 0
    family, own = CASES[case]
    saved(tmp_path, family, **own)
    config = tmp_path / "preprocessor_config.json"
    kept = json.loads(config.read_text())
    kept.pop("do_convert_rgb", None)
    config.write_text(json.dumps(kept | options))
    check(*loaded(tmp_path), logo.convert("RGB"))


def test_arrays_lists_and_mixtures(qwen, device):
    files = files_of([(60, 90), (60, 90), (33, 47)])
    images = opened(files)
    first, second, third = arrays = [np.array(image) for image in images]
    planar = torch.from_numpy(first).permute(2, 0, 1)
    for given in (
        first,
        planar,
        planar.contiguous().numpy(),
        np.stack([first, second]),
        [second[..., :1], third],
        [[images[0]], [], images[1:]],
    ):
        check(*qwen, given, device)
    check(*qwen, first[..., 0], device, first[..., :1])
    check(*qwen, first[:3], device, input_data_format="channels_last")
    check(*qwen, [files[0], images[1], third[::-1]], device, [*arrays[:2], third[::-1].copy()])
    check(*qwen, iter(files), device, images)
    check(*qwen, pf.decode(files, device), None, images)
    check(*qwen, pf.decode(files[:2], device), None, images[:2])
    check(*qwen, pf.decode(files_of([(3, 40)])[0]), None, opened(files_of([(3, 40)])))


@pytest.mark.parametrize("case", ["clip", "detr", "qwen2", "siglip2", "internvl", "llava-next"])
def test_other_dtypes(tmp_path, case, device):
    family, options = CASES[case]
    reference, ours = saved(tmp_path, family, **options)
    files = random_files(5, count=3)
    floats = reference(opened(files), return_tensors="pt")["pixel_values"]
    levels = reference(opened(files), do_rescale=False, do_normalize=False, return_tensors="pt")
    for dtype, expected in [
        (torch.bfloat16, floats.bfloat16()),
        ("float16", floats.half()),
        (np.uint8, levels["pixel_values"]),
    ]:
        pixels = ours(files, device=device, dtype=dtype)["pixel_values"]
        assert pixels.device == pf.device_info(device).device
        actual = torch.from_dlpack(pixels.to("cpu"))
        assert actual.is_contiguous()
        torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_rows_of_patches_of_every_length(qwen):
    image = picture(np.random.default_rng(9), 150, 170)
    for patch_size in range(1, 35):
        check(*qwen, image, patch_size=patch_size)
        check(*qwen, image, patch_size=patch_size, do_rescale=False, do_normalize=False)


def test_the_result_is_used_as_transformers_is(qwen):
    reference, ours = qwen
    files = random_files(6, count=2)
    expected = reference(opened(files), return_tensors="pt")
    actual = ours(files, return_tensors=transformers.TensorType.PYTORCH)
    assert isinstance(actual.pixel_values, torch.Tensor)
    assert_same({**actual}, expected)
    assert_same(pickle.loads(pickle.dumps(actual)), expected)
    assert_same(actual.to("cpu", torch.float16), expected.to("cpu", torch.float16))
    assert ours(files).to("gpu").image_grid_thw.device == "cuda:0"


def test_options_for_one_call(qwen):
    files = random_files(7)
    size = {"shortest_edge": 20000, "longest_edge": 30000}
    check(*qwen, files, given=opened(files), size=size, resample=Image.Resampling.BILINEAR)
    check(*qwen, files, given=opened(files))
    whole = files_of([(56, 84)])
    check(*qwen, whole, given=opened(whole), do_resize=False)


def headers_and_sizes():
    rng = np.random.default_rng(8)
    sizes = [(between(rng, 10, 150), between(rng, 10, 150)) for _ in range(40)]
    files = [pillow_file(picture(rng, width, height), orientation=6) for height, width in sizes]
    return [file[: file.index(b"\xff\xda") + 16] for file in files], sizes


def test_token_counts_need_only_headers(tmp_path):
    headers, sizes = headers_and_sizes()
    blanks = [Image.new("RGB", size[::-1]) for size in sizes]

    reference, ours = saved(tmp_path, "Qwen2VL", max_pixels=9000)
    assert ours.count_tokens(headers) == [
        reference.get_number_of_image_patches(*size) // 4 for size in sizes
    ]
    # Neither can Pillow load these, and it leaves their orientation alone.
    assert ours.count_tokens(opened(headers)) == [
        reference.get_number_of_image_patches(*size[::-1]) // 4 for size in sizes
    ]
    assert ours.count_tokens([]) == []
    with pytest.raises(pf.DecodeError, match="source 0"):
        ours(headers)

    reference, ours = saved(tmp_path, "Siglip2", max_num_patches=50)
    mask = reference(blanks, return_tensors="pt")["pixel_attention_mask"]
    assert ours.count_tokens(headers) == mask.sum(1).tolist()

    reference, ours = saved(tmp_path, "GotOcr2", size=32)
    tiles = reference(blanks, crop_to_patches=True)["num_patches"]
    assert ours.count_tokens(headers, crop_to_patches=True) == [256 * count for count in tiles]
    assert ours.count_tokens(headers[0], image_seq_length=7) == [7]

    with pytest.raises(TypeError, match="the model sets the number"):
        saved(tmp_path, "CLIP")[1].count_tokens(headers)


@pytest.mark.parametrize("strategy", ["default", "full"])
def test_llava_nexts_token_counts(tmp_path, strategy):
    from tokenizers import Tokenizer, models

    headers, sizes = headers_and_sizes()
    words = Tokenizer(models.WordLevel({"<image>": 0, "?": 1}, unk_token="?"))
    images, alone = saved(
        tmp_path, "LlavaNext", size=24, crop_size=24, image_grid_pinpoints=PINPOINTS
    )
    with pytest.raises(TypeError, match="patch_size"):
        alone.count_tokens(headers)
    whole = transformers.LlavaNextProcessor(
        images,
        transformers.PreTrainedTokenizerFast(tokenizer_object=words),
        patch_size=2,
        vision_feature_select_strategy=strategy,
        num_additional_image_tokens=1,
    )
    whole.save_pretrained(tmp_path / "whole")
    expected = whole._get_num_multimodal_tokens(sizes).num_image_tokens
    assert pf.Processor.from_pretrained(tmp_path / "whole").count_tokens(headers) == expected


@pytest.mark.parametrize("case", ["detr", "qwen2"])
def test_threads_share_a_processor_that_was_pickled(tmp_path, case, device):
    family, options = CASES[case]
    reference, ours = saved(tmp_path, family, **options)
    ours = pickle.loads(pickle.dumps(ours))
    batches = [random_files(seed % 6, count=2) for seed in range(24)]
    with ThreadPoolExecutor(6) as threads:
        results = threads.map(
            lambda files: ours(files, device=device, return_tensors="np"), batches
        )
    for files, result in zip(batches, results, strict=True):
        assert_same(result, reference(opened(files), return_tensors="pt"))
