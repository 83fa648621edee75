"""Shards on HTTP, S3 and GCS, from servers on loopback."""

import gc
import itertools
import pickle
import sys
import threading
import zipfile

import pytest
from processes import HANG_SECONDS, finish, output_of, start
from remote_shards import (
    ALL,
    FIELDS,
    FILES,
    KB,
    PER_SHARD,
    SAMPLES,
    epoch,
    open_cold,
    open_files_in,
    open_on,
    tar_of,
)
from servers import GcsServer, S3Server

import pixfeed as pf


@pytest.fixture(scope="module")
def moto_port():
    moto = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    yield moto.get_host_and_port()[1]
    moto.stop()


@pytest.fixture(params=["http", "s3", "gcs"])
def server(request, web):
    if request.param == "http":
        yield web
        return
    if request.param == "s3":
        made = S3Server(FILES, request.getfixturevalue("moto_port"))
    else:
        pytest.importorskip("gcsfs")
        made = GcsServer(FILES)
    with made:
        yield made


def test_a_loader_gives_what_it_gives_from_local_shards_and_fetches_each_byte_once(
    server, tmp_path
):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    local, remote = pf.WebDataset(tmp_path / ALL, FIELDS), open_on(server)
    for shuffle in (False, True, "shards"):
        assert epoch(remote, shuffle=shuffle) == epoch(local, shuffle=shuffle)
    assert list(remote) == SAMPLES
    size = sum(map(len, FILES.values()))
    assert size - 3 * 32 * KB < server.sent <= size + len(FILES)  # HTTP gets a size with one byte


def test_wildcards_pickles_and_missing_files(server):
    dataset = open_on(server, "train-*.tar")
    assert dataset.shards == tuple(f"{server.root}/{name}" for name in FILES)
    assert list(pickle.loads(pickle.dumps(dataset))) == SAMPLES
    with pytest.raises(FileNotFoundError, match="train-3.tar: there is no such file"):
        open_on(server, "train-{2..3}.tar")
    with pytest.raises(FileNotFoundError, match="no file matches"):
        open_on(server, "other-*.tar")


def test_failures_that_pass_are_tried_again(server):
    dataset = open_cold(server)
    # gcsfs repeats these itself, after a second or two.
    faults = [503] if isinstance(server, GcsServer) else [503, "drop", "drop", "cut", 429, 500]
    server.reset(faults)
    assert list(dataset) == SAMPLES[:PER_SHARD]
    assert list(server.faults) == []


def test_a_refusal_is_not_tried_again_or_remembered(server):
    dataset = open_cold(server, block_bytes=1024 * KB)
    server.reset(itertools.repeat(403))
    with pytest.raises(pf.DecodeError, match=r"train-0\.tar.*(403|Forbidden)") as caught:
        dataset[0]
    assert caught.value.kind == "io"
    # The read-ahead may be refused before the read has asked. Retrying would make seven requests.
    assert len(server.requests) <= 2
    server.reset()
    assert dataset[0] == SAMPLES[0]


def test_an_object_that_changes_is_not_misread(server):
    dataset = open_cold(server)
    assert dataset[0] == SAMPLES[0]
    backwards = SAMPLES[:PER_SHARD][::-1]
    assert len(tar_of(backwards)) == len(FILES["train-0.tar"])
    server.put("train-0.tar", tar_of(backwards))
    with pytest.raises(
        pf.DecodeError, match="(changed since|replaced after) the dataset was opened"
    ):
        dataset[-1]
    assert list(open_on(server, "train-0.tar")) == backwards


def test_a_stalled_request_times_out_and_is_tried_again(server):
    dataset = open_cold(server, timeout=0.5)
    server.reset(["stall"])
    assert dataset[0] == SAMPLES[0]
    assert server.hung_up.acquire(timeout=HANG_SECONDS)


def test_an_older_version_on_s3_is_read(web, moto_port):
    with S3Server({}, moto_port) as s3:
        s3.client.create_bucket(Bucket="kept")
        s3.client.put_bucket_versioning(
            Bucket="kept", VersioningConfiguration={"Status": "Enabled"}
        )
        older, _ = (
            s3.client.put_object(Bucket="kept", Key="a.tar", Body=FILES[name])["VersionId"]
            for name in ("train-1.tar", "train-0.tar")
        )
        urls = ["s3://kept/a.tar", f"s3://kept/a.tar?versionId={older}"]
        dataset = pf.WebDataset(urls, FIELDS, storage=pf.Storage(options=s3.options))
        assert list(dataset) == SAMPLES[: 2 * PER_SHARD]


def test_the_cache_is_bounded_and_goes_with_its_dataset(web, tmp_path):
    cache = tmp_path / "cache"
    dataset = open_on(web, cache_bytes=64 * KB, block_bytes=8 * KB)
    assert epoch(dataset, shuffle=True) == epoch(SAMPLES, shuffle=True)
    assert list(dataset) == SAMPLES
    (file,) = open_files_in(cache)
    assert 0 < file.stat().st_size <= 64 * KB
    assert file.stat().st_nlink == 0
    del dataset
    gc.collect()
    assert open_files_in(cache) == []


def test_closing_one_loader_in_a_stalled_read_leaves_the_other_its_data(web):
    dataset = open_cold(web, block_bytes=1024 * KB)
    is_released = threading.Event()

    def held(*answer):
        web.stalled.release()
        assert is_released.wait(HANG_SECONDS)
        return answer

    web.reset([held])
    closed, staying = (pf.Loader(dataset, batch_size=4, framework=None, device="cpu") for _ in "ab")
    _, batches = iter(closed), iter(staying)
    assert web.stalled.acquire(timeout=HANG_SECONDS)
    closed.close()
    is_released.set()
    assert sum(len(images) for images, _ in batches) == PER_SHARD
    assert len(web.requests) == 1


def test_dropping_the_dataset_hangs_up(web):
    loader = pf.Loader(open_cold(web, timeout=10 * HANG_SECONDS), framework=None, device="cpu")
    web.reset(itertools.repeat("stall"))
    iter(loader)
    assert web.stalled.acquire(timeout=HANG_SECONDS)
    del loader
    gc.collect()
    assert web.hung_up.acquire(timeout=HANG_SECONDS)


def test_ctrl_c_ends_each_kind_of_stalled_read(web):
    open_on(web, "train-0.tar")
    web.reset(itertools.chain([None], itertools.repeat("stall")))
    program = """
        storage = pf.Storage(timeout=3600)
        reopen = lambda shard: pf.WebDataset(f"{sys.argv[1]}/train-{shard}.tar", storage=storage)
        dataset = reopen(0)
        loader = pf.Loader(dataset, framework=None, device="cpu")
        for wait in (lambda: dataset[0], lambda: next(iter(loader)), lambda: reopen(1)):
            signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                wait()
            except KeyboardInterrupt:
                print("interrupted")
    """
    assert output_of(program, web.url).split() == ["interrupted"] * 3


def test_a_killed_process_leaves_only_indexes(web, tmp_path):
    cache = tmp_path / "cache"
    program = "dataset = pf.WebDataset(sys.argv[1]); dataset[0]; os.kill(os.getpid(), 9)"
    process = start(program, f"{web.url}/{ALL}")
    finish(process)
    assert process.returncode == -9
    assert [path.name for path in cache.iterdir()] == ["indexes"]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_read_beside_their_parent(server):
    import multiprocessing

    dataset = open_on(server, cache_bytes=128 * KB)

    def read_all():
        sys.exit(list(dataset) != SAMPLES)

    workers = [multiprocessing.get_context("fork").Process(target=read_all) for _ in range(2)]
    for worker in workers:
        worker.start()
    assert list(dataset) == SAMPLES
    for worker in workers:
        worker.join(HANG_SECONDS)
        worker.kill()
    assert [worker.exitcode for worker in workers] == [0, 0]
    assert list(dataset) == SAMPLES


def test_other_protocols_and_paths_among_urls(web, tmp_path):
    import fsspec

    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, data in FILES.items():
            (tmp_path / name).write_bytes(data)
            archive.writestr(name, data)
            fsspec.filesystem("memory").pipe(f"/remote/{name}", data)
    for shards in (
        f"file://{tmp_path}/train-?.tar",
        f"memory://remote/{ALL}",
        "memory://remote/*.tar",
        f"zip://*.tar::file://{tmp_path}/all.zip",
        [tmp_path / "train-0.tar", f"{web.url}/train-1.tar", "memory://remote/train-2.tar"],
    ):
        assert list(pf.WebDataset(shards, FIELDS)) == SAMPLES
    with pytest.raises(OSError, match="leave out 'simplecache::'"):
        pf.WebDataset(f"simplecache::{web.url}/train-0.tar", FIELDS)
    dataset = pf.WebDataset("memory://remote/train-0.tar", FIELDS)
    fsspec.filesystem("memory").pipe("/remote/train-0.tar", tar_of(SAMPLES[:PER_SHARD][::-1]))
    with pytest.raises(pf.DecodeError, match="has changed"):
        dataset[0]


@pytest.mark.parametrize(
    ("protocol", "module"), [("s3", "fsspec"), ("http", "aiohttp"), ("s3", "s3fs"), ("gs", "gcsfs")]
)
def test_a_missing_package_is_named(web, monkeypatch, protocol, module):
    monkeypatch.setitem(sys.modules, module, None)
    storage = pf.Storage(options={"endpoint_url": web.url})
    with pytest.raises(ModuleNotFoundError, match=f"pip install {module}"):
        pf.WebDataset(f"{web.url.replace('http', protocol)}/a.tar", storage=storage)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"block_bytes": 100}, "block_bytes is 100"),
        ({"cache_bytes": 8 * KB, "block_bytes": 8 * KB}, "must hold two blocks"),
        ({"cache_bytes": 1e9}, "must be an integer"),
        ({"concurrency": 65}, "concurrency is 65"),
        ({"timeout": 0}, "timeout is 0"),
        ({"options": "anon"}, "must be a dict"),
    ],
)
def test_wrong_settings_are_refused(settings, words):
    with pytest.raises((ValueError, TypeError), match=words):
        pf.Storage(**settings)
