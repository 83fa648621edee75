"""The loader's order, results and bookkeeping."""

import numpy as np
import pytest
import torch
import torchvision
from compare import assert_each_same, assert_same, on_host, pillow
from samples import MEAN, STD, for_the_cpu, jpeg, random_jpeg, write_classes

import pixfeed as pf
from pixfeed import transforms as T


def augment(size=16):
    return T.Compose(
        [T.RandomResizedCrop(size), T.RandomHorizontalFlip(), T.ToTensor(), T.Normalize(MEAN, STD)]
    )


def make_loader(root, device="cpu", transform=None, **options):
    defaults = {"batch_size": 8, "shuffle": True, "framework": None, "device": device}
    return pf.Loader(pf.ImageFolder(root), transform or augment(), **defaults | options)


def joined(batches):
    """(images, labels) of a whole pass."""
    return tuple(torch.cat(list(map(on_host, part))) for part in zip(*batches, strict=True))


def assert_same_epoch(actual, expected):
    assert actual[1].tolist() == expected[1].tolist()
    assert_same(actual[0], expected[0])


@pytest.fixture(scope="module")
def epochs(folder):
    """The first three, from the plainest loader."""
    loader = make_loader(folder, batch_size=1, num_threads=1, prefetch=1)
    return [joined(loader) for _ in range(3)]


def assert_evaluation_equals_torchvision(root, device, resize, crop):
    ours, theirs = (
        m.Compose([m.Resize(resize), m.CenterCrop(crop), m.ToTensor(), m.Normalize(MEAN, STD)])
        for m in (T, torchvision.transforms)
    )
    loader = make_loader(root, device, ours, batch_size=32, shuffle=False)
    expected = torch.utils.data.DataLoader(torchvision.datasets.ImageFolder(root, theirs), 32)
    assert len(loader) == len(expected)
    for batch, expected_batch in zip(loader, expected, strict=True):
        assert_same_epoch(joined([batch]), expected_batch)
    assert loader.stats()["routes"][device] == len(loader.dataset)


def test_evaluation_equals_torchvision(folder, device):
    assert_evaluation_equals_torchvision(folder, device, 32, 28)


def test_evaluation_of_photos_equals_torchvision(data, device):
    assert_evaluation_equals_torchvision(data / "imagenet", device, 256, 224)


def test_training_on_photos_is_the_same_on_both_devices(data):
    on_cpu, on_gpu = (
        joined(make_loader(data / "imagenet", device, augment(224), batch_size=256))
        for device in ("cpu", "gpu")
    )
    assert on_cpu[0].shape == (200, 3, 224, 224)
    assert_same_epoch(on_gpu, on_cpu)


@pytest.mark.parametrize(
    ("batch_size", "threads", "prefetch"),
    [(1, 8, None), (5, 1, 1), (8, 8, 2), (37, 3, None), (256, 8, 9)],
)
def test_epochs_depend_on_nothing_but_the_seed(
    folder, epochs, device, batch_size, threads, prefetch
):
    loader = make_loader(
        folder, device, batch_size=batch_size, num_threads=threads, prefetch=prefetch
    )
    for expected in epochs[:2]:
        assert_same_epoch(joined(loader), expected)


@pytest.mark.parametrize("world_size", [2, 5])
def test_ranks_share_an_epoch(folder, epochs, device, world_size):
    for rank in range(world_size):
        loader = make_loader(folder, device, rank=rank, world_size=world_size)
        assert_same_epoch(joined(loader), [part[rank::world_size] for part in epochs[0]])


def test_a_loader_with_no_batches_is_refused(folder):
    for options in ({"rank": 0, "world_size": 40, "batch_size": 1}, {"batch_size": 38}):
        with pytest.raises(ValueError, match=r"37 samples .* no batch"):
            make_loader(folder, last_batch="drop", **options)


def test_torchrun_variables_give_the_rank(folder, epochs, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert_same_epoch(joined(make_loader(folder)), [part[1::3] for part in epochs[0]])
    assert_same_epoch(joined(make_loader(folder, world_size=1)), epochs[0])


@pytest.mark.parametrize(
    ("last_batch", "world_size", "sizes"),
    [
        ("partial", 1, [[10, 10, 10, 7]]),
        ("drop", 1, [[10, 10, 10]]),
        ("partial", 4, [[10], [9], [9], [9]]),
        ("drop", 2, [[10], [10]]),
    ],
)
def test_last_batch(folder, last_batch, world_size, sizes):
    for rank, expected in enumerate(sizes):
        loader = make_loader(
            folder, batch_size=10, last_batch=last_batch, rank=rank, world_size=world_size
        )
        assert [len(images) for images, _ in loader] == expected
        assert len(loader) == len(expected)


def test_each_epoch_has_every_sample_once_and_anew(folder, epochs):
    passes = [*epochs, joined(make_loader(folder, seed=1))]
    for _, labels in passes:
        assert sorted(labels.tolist()) == list(range(37))
    assert len({tuple(labels.tolist()) for _, labels in passes}) == len(passes)
    views = {image.numpy().tobytes() for images, _ in passes for image in images}
    assert len(views) > 0.95 * 37 * len(passes)


def test_shuffling_does_not_change_a_samples_augmentation(folder, epochs):
    images, labels = epochs[0]
    in_order = joined(make_loader(folder, shuffle=False))
    assert_same_epoch(in_order, (images[labels.argsort()], torch.arange(37)))


def test_every_order_is_equally_likely(tmp_path):
    root = write_classes(tmp_path, [jpeg(np.zeros((1, 1, 3), np.uint8))] * 4)
    loader = pf.Loader(pf.ImageFolder(root), batch_size=4, shuffle=True, framework="numpy")
    orders = np.array([labels for _ in range(2400) for _, labels in loader])
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert ((counts - 100) ** 2 / 100).sum() < 49.73  # chi-squared, 23 degrees, p = 0.001


def test_set_epoch(folder, epochs, device):
    loader = make_loader(folder, device)
    for epoch in (2, 0, 0, 1):
        loader.set_epoch(epoch)
        assert_same_epoch(joined(loader), epochs[epoch])
    assert_same_epoch(joined(loader), epochs[2])


def test_a_pass_after_break_is_the_next_epoch(folder, epochs, device):
    loader = make_loader(folder, device)
    abandoned = iter(loader)
    next(abandoned)
    assert_same_epoch(joined(loader), epochs[1])
    with pytest.raises(RuntimeError, match="later pass"):
        next(abandoned)


def test_kept_batches_are_never_overwritten(folder, epochs, device):
    with make_loader(folder, device, batch_size=4, prefetch=2) as loader:
        kept = list(loader)
        one_sample = next(iter(loader))[0][3]
        for _ in range(2):
            for _ in loader:
                pass
    with pytest.raises(ValueError, match="closed"):
        iter(loader)
    list(make_loader(folder, device, batch_size=4, seed=1))
    assert_same_epoch(joined(kept), epochs[0])
    assert_same(one_sample, epochs[1][0][3])


def test_without_a_transform_batches_are_ragged(folder, device):
    dataset = pf.ImageFolder(folder)
    ((images, labels),) = pf.Loader(dataset, None, 37, device=device, framework=None, mode="L")
    assert_each_same(images, [pillow(path, "L") for path, _ in dataset])
    assert (labels.shape, labels.dtype, labels.device) == ((37,), "int64", images.device)
    with pytest.raises(ValueError, match="(?i)resize"):
        next(iter(pf.Loader(dataset, None, 37, device=device, framework="numpy")))


@pytest.fixture
def folder_with_a_cut_file(tmp_path):
    rng = np.random.default_rng(0)
    files = [random_jpeg(rng, least=30, quality=90) for _ in range(12)]
    files[5] = files[5][:-30]
    files[9] = for_the_cpu(files[9])
    return write_classes(tmp_path, files)


def test_it_goes_on_after_an_error(folder_with_a_cut_file, device):
    loader = make_loader(folder_with_a_cut_file, device, batch_size=4, shuffle=False)
    for _ in range(2):
        batches = iter(loader)
        first = next(batches)
        with pytest.raises(pf.DecodeError, match=r"image5\.jpg.*truncated"):
            next(batches)
        assert joined([first, *batches])[1].tolist() == [0, 1, 2, 3, 8, 9, 10, 11]


def test_kept_errors_and_stats(folder_with_a_cut_file, device):
    root = folder_with_a_cut_file
    loader = make_loader(root, device, batch_size=6, shuffle=False, on_error="keep", num_threads=2)
    errors = [error for images, _ in loader for error in images.errors]
    assert [error and error.kind for error in errors] == [None] * 5 + ["truncated"] + [None] * 6
    stats = loader.stats()
    assert (stats["batches"], stats["samples"], stats["threads"]) == (2, 12, 2)
    assert stats["bytes_read"] == sum(path.stat().st_size for path in root.glob("*/*"))
    on_gpu = device == "gpu"
    assert stats["routes"] == {"gpu": 10 * on_gpu, "cpu": 1 if on_gpu else 11, "failed": 1}
    assert stats["fallbacks"]["unsupported"] == on_gpu


def test_a_file_that_vanishes_is_an_error(folder_with_a_cut_file, device):
    dataset = pf.ImageFolder(folder_with_a_cut_file)
    (folder_with_a_cut_file / "0000" / "image0.jpg").unlink()
    with pytest.raises(pf.DecodeError, match=r"image0\.jpg.*No such file"):
        next(iter(pf.Loader(dataset, device=device, framework=None)))


def test_numpy_batches(folder, epochs, device):
    batches = list(make_loader(folder, device, framework="numpy"))
    assert {type(part) for batch in batches for part in batch} == {np.ndarray}
    assert_same_epoch(joined(batches), epochs[0])


def test_torch_batches(folder, epochs, device, cuda_framework):
    if device == "gpu":
        cuda_framework("torch")
    batches = list(make_loader(folder, device, framework="auto"))
    for images, labels in batches:
        assert images.is_cuda == labels.is_cuda == (device == "gpu")
        assert images.is_contiguous()
        assert labels.dtype == torch.int64
    assert_same_epoch(joined(batches), epochs[0])


def test_jax_batches(folder, epochs, device, cuda_framework):
    jax = cuda_framework("jax") if device == "gpu" else pytest.importorskip("jax")
    batches = list(make_loader(folder, device, framework="jax"))
    assert all(isinstance(part, jax.Array) for batch in batches for part in batch)
    assert {found.platform for found in batches[0][0].devices()} == {device}
    assert_same_epoch(joined(batches), epochs[0])


def test_cupy_batches(folder, epochs, cuda_framework):
    cupy = cuda_framework("cupy")
    batches = list(make_loader(folder, "gpu", framework="cupy"))
    assert all(isinstance(part, cupy.ndarray) for batch in batches for part in batch)
    assert_same_epoch(joined([part.get() for part in batch] for batch in batches), epochs[0])


@pytest.mark.parametrize("side_stream", [False, True])
def test_a_busy_consumer_reads_what_it_was_given(folder, epochs, cuda_framework, side_stream):
    """Each batch is dropped long before the work that reads it runs."""
    cuda = cuda_framework("torch").cuda
    loader = make_loader(folder, "gpu", framework="torch", batch_size=2, prefetch=2)
    streams = [cuda.Stream(), cuda.Stream()] if side_stream else [cuda.default_stream()]
    for expected in epochs:
        copies = []
        for index, batch in enumerate(loader):
            with cuda.stream(streams[index % len(streams)]):
                cuda._sleep(20_000_000)
                copies.append([part.clone() for part in batch])
        cuda.synchronize()
        assert_same_epoch(joined(copies), expected)
