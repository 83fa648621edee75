"""Clips through the loader."""

import io
import pickle
import tarfile

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("av", reason="pixfeed.video needs PyAV")

import videos
from nvdec import library, route  # noqa: F401
from videos import STEADY, VARYING, numbers, video

import pixfeed as pf
from pixfeed import transforms as T

# ruff: noqa: F811 (fixtures)

SMALL = T.Resize((16, 32))
AUGMENT = T.Compose([T.RandomResizedCrop(12), T.RandomHorizontalFlip()])


@pytest.fixture(scope="module")
def items():
    """The video with the label i starts at the number 40 i."""
    return [(video(first=40 * label), label) for label in range(5)]


def loader_of(dataset, transform=SMALL, batch_size=2, **options):
    options = {"device": "cpu", "framework": "numpy", "num_threads": 2, "prefetch": 1} | options
    return pf.Loader(dataset, transform, batch_size, **options)


def by_label(loader):
    return {int(i): clip for clips, labels in loader for clip, i in zip(clips, labels, strict=True)}


def same(ours, theirs):
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[i], theirs[i]) for i in ours)


def test_each_epoch_takes_a_new_run_from_each_video(items, route):
    dataset = pf.video.ClipDataset(items, 3, 2, backend=route["backend"])
    with loader_of(dataset, device=route["device"], shuffle=True) as loader:
        epochs = [by_label(loader), by_label(loader)]
        routes = loader.stats()["routes"]
    assert routes["gpu" if route["backend"] == "nvdec" else "cpu"] == 10
    for clips in epochs:
        assert sorted(clips) == list(range(5))
        for label, clip in clips.items():
            first = numbers(clip[0])
            assert numbers(clip) == [first, first + 2, first + 4]
            assert 40 * label <= first < 40 * label + 36
    assert not same(*epochs)
    assert len({numbers(clip[0]) % 40 for clip in epochs[0].values()}) > 1


def test_one_augmentation_serves_all_the_frames_of_a_clip(items, route):
    dataset = pf.video.ClipDataset(items, 3, 4, position="start", backend=route["backend"])
    clips, _, reports = next(
        iter(loader_of(dataset, AUGMENT, 5, device=route["device"], report=True))
    )
    boxes = set()
    for (data, _), clip, report in zip(items, clips, reports, strict=True):
        crop, flip = (draw.params for draw in report.draws)
        top, left, height, width = (crop[name] for name in ("top", "left", "height", "width"))
        boxes.add(box := (left, top, left + width, top + height))
        for ours, frame in zip(clip, pf.video.Reader(data)[0:9:4].numpy(), strict=True):
            theirs = np.asarray(Image.fromarray(frame).crop(box).resize((12, 12), Image.BILINEAR))
            assert np.array_equal(ours, theirs[:, ::-1] if flip["applied"] else theirs)
    assert len(boxes) == 5


def test_threads_batch_size_device_and_ranks_change_nothing(items, library):
    dataset = pf.video.ClipDataset(items, 2)
    expected = by_label(loader_of(dataset, AUGMENT, seed=7))
    assert same(by_label(loader_of(dataset, AUGMENT, 5, seed=7, num_threads=1)), expected)
    assert same(by_label(loader_of(dataset, AUGMENT, seed=7, device="gpu", prefetch=3)), expected)
    shares = [
        by_label(loader_of(dataset, AUGMENT, seed=7, shuffle=True, rank=rank, world_size=2))
        for rank in range(2)
    ]
    assert sorted(map(len, shares)) == [2, 3]
    assert same(shares[0] | shares[1], expected)
    assert not same(by_label(loader_of(dataset, AUGMENT, seed=8)), expected)


def test_a_state_resumes_with_the_same_clips(items):
    dataset = pf.video.ClipDataset(items, 2)
    loader = loader_of(dataset, AUGMENT, shuffle=True, seed=3)
    loader.set_epoch(4)
    next(batches := iter(loader))
    state = loader.state_dict()
    resumed = loader_of(pickle.loads(pickle.dumps(dataset)), AUGMENT, shuffle=True)
    resumed.load_state_dict(state)
    assert same(rest := by_label(resumed), by_label(batches))
    assert len(rest) == 3


@pytest.mark.parametrize("policy", ["raise", "skip", "replace", "keep"])
@pytest.mark.filterwarnings("ignore::pixfeed.DecodeWarning")
def test_a_damaged_video_costs_one_sample(policy, items, device, library, tmp_path):
    (path := tmp_path / "bad.mp4").write_bytes(videos.scrambled(items[1][0], 1))
    mixed = [items[0], (path, 1), items[2], items[3], (items[4][0][:3000], 4), (b"", 5)]
    dataset = pf.video.ClipDataset(mixed, 4, position="start")
    loader = loader_of(dataset, device=device, on_error=policy, framework=None)
    batches = iter(loader)
    if policy == "raise":
        with pytest.raises(pf.DecodeError, match=f"{path}: the video is damaged"):
            next(batches)
        taken = [next(batches)]
        with pytest.raises(pf.DecodeError, match="<sample 4>: the video has 3000 of its"):
            next(batches)
    else:
        taken = list(batches)
    found = []
    for clips, labels in taken:
        for i, label in enumerate(labels.to("cpu").numpy().tolist()):
            found.append(None if clips.errors[i] else label)
            assert clips.errors[i] or numbers(clips[i]) == list(range(40 * label, 40 * label + 4))
    if policy == "replace":
        assert [clips.shape for clips, _ in taken] == [(2, 4, 16, 32, 3)] * 3
        assert set(found) == {0, 2, 3}
    else:
        expected = {"raise": [2, 3], "skip": [0, 2, 3], "keep": [0, None, 2, 3, None, None]}
        assert found == expected[policy]
    kinds = {error.index: error.kind for error in loader.errors}
    assert kinds == {1: "corrupt", 4: "truncated", 5: "empty"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"num_frames": 4, "stride": 3, "position": "center"}, [15, 18, 21, 24]),
        ({"num_frames": 1, "segments": 4, "position": "center"}, [5, 15, 25, 35]),
        ({"num_frames": 2, "segments": 3, "position": "start"}, [0, 1, 13, 14, 26, 27]),
        ({"num_frames": 4, "stride": 15}, [0, 15, 30, 39]),
        ({"num_frames": 4, "fps": 5, "position": "start"}, [0, 5, 10, 15]),
        ({"num_frames": 4, "fps": 50, "position": "start"}, [0, 0, 1, 1]),
    ],
    ids=str,
)
def test_which_frames_make_a_clip(options, expected):
    clip, label = pf.video.ClipDataset([(video(), 9)], **options)[0]
    assert (numbers(clip), label) == (expected, 9)


def test_random_runs_reach_both_ends():
    dataset = pf.video.ClipDataset([video(times=STEADY[:5])], 3, size=(16, 32))
    pf.manual_seed(0)
    assert {numbers(dataset[0][0])[0] for _ in range(20)} == {0, 1, 2}


def test_a_rate_follows_a_variable_one():
    dataset = pf.video.ClipDataset([video(times=VARYING)], 8, fps=4, position="start")
    on_show = [sum(time <= 250 * i for time in VARYING) - 1 for i in range(8)]
    assert numbers(dataset[0][0]) == on_show


def test_views_layouts_mixing_and_no_transform(items, device, library):
    dataset = pf.video.ClipDataset(items, 2, size=(16, 32))
    assert next(iter(loader_of(dataset, None, device=device)))[0].shape == (2, 2, 16, 32, 3)
    views = next(iter(loader_of(dataset, T.FiveCrop(8), device=device)))[0]
    assert [view.shape for view in views] == [(2, 2, 8, 8, 3)] * 5
    mixing = T.Compose([T.ToTensor(), T.MixUp(num_classes=5)])
    clips, labels = next(iter(loader_of(dataset, mixing, device=device)))
    assert (clips.shape, clips.dtype, labels.shape) == ((2, 2, 3, 16, 32), np.float32, (2, 5))


def test_the_plan_names_the_decoder(items, device, library):
    plan = loader_of(pf.video.ClipDataset(items, size=64), AUGMENT, device=device).explain()
    decoder = "PyAV" if device == "cpu" else "NVDEC or else PyAV"
    assert plan.splitlines()[1:3] == [
        "1. read the clip's packets",
        f"2. decode to RGB, upright, whole frames by {decoder}, and resize them to 64",
    ]
    assert "random_resized_crop" in plan


def test_shards_and_blends_of_videos(items, tmp_path):
    with tarfile.open(tmp_path / "shard.tar", "w") as shard:
        for data, label in items[:2]:
            for name, content in ((f"{label}.mp4", data), (f"{label}.txt", b"clip %d" % label)):
                member = tarfile.TarInfo(name)
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))
    shards = pf.WebDataset(tmp_path / "shard.tar", fields=("mp4", "txt"))
    ((clips, captions),) = loader_of(pf.video.ClipDataset(shards, 1, position="start"))
    assert (numbers(clips), captions) == ([[0], [40]], ["clip 0", "clip 1"])

    blend = pf.Blend([items[:1], items[1:2]], weights=[3, 1], epoch_size=8)
    ((clips, labels),) = loader_of(pf.video.ClipDataset(blend, 1), batch_size=8)
    assert sorted(labels) == [0] * 6 + [1] * 2
    assert len(set(np.ravel(numbers(clips[labels == 0])))) > 1
    with pytest.raises(TypeError, match="give it a Blend of the videos"):
        pf.Blend([pf.video.ClipDataset(items)])


def test_a_folder_of_classes(items, tmp_path):
    for name in ("run/b.MP4", "run/deep/a.mkv", "jump/c.mp4", "run/._b.mp4", "jump/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(items[0][0])
    (tmp_path / "run/deep/loop").symlink_to(tmp_path)
    dataset = pf.video.ClipDataset(tmp_path, 1)
    assert (dataset.videos.classes, dataset.videos.targets) == (["jump", "run"], [0, 1, 1])
    assert [labels.tolist() for _, labels in loader_of(dataset)] == [[0, 1], [1]]
    assert pf.video.VideoFolder(tmp_path / "jump").classes == ["jump"]
    (tmp_path / "none").mkdir()
    with pytest.raises(FileNotFoundError, match="holds no file that ends in .mp4"):
        pf.video.VideoFolder(tmp_path / "none")


def test_what_does_not_suit_clips_is_refused(items):
    for options, message in [
        ({"num_frames": 0}, "num_frames is 0"),
        ({"stride": 2, "fps": 8}, "give only one"),
        ({"fps": float("nan")}, "fps is nan"),
        ({"position": "end"}, "position is 'end'"),
    ]:
        with pytest.raises(ValueError, match=message):
            pf.video.ClipDataset(items, **options)
    dataset = pf.video.ClipDataset(items, 1)
    with pytest.raises(ValueError, match="clips are RGB"):
        loader_of(dataset, mode="L")
    with pytest.raises(TypeError, match="max_scans is for images"):
        loader_of(dataset, max_scans=3)
    with pytest.raises(ValueError, match="need the videos' image_sizes"):
        loader_of(dataset, buckets=[(8, 8)])
    with pytest.raises(pf.DecodeError, match="<sample 0>: .*crop") as caught:
        next(iter(loader_of(dataset, T.RandomCrop(200))))
    assert caught.value.kind == "unsupported"
