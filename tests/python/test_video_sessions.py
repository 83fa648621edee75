"""NVDEC's sessions serve one video after another, and each gets the CPU's frames."""

import numpy as np
import pytest

pytest.importorskip("av", reason="pixfeed.video needs PyAV")

from nvdec import library  # noqa: F401
from videos import STEADY, video

import pixfeed as pf

# ruff: noqa: F811 (fixtures)


@pytest.fixture
def created(library, monkeypatch):
    """An item for each session that is started."""
    pf.clear_pool("gpu")
    calls, create = [], library.CreateDecoder
    monkeypatch.setattr(library, "CreateDecoder", lambda **how: calls.append(how) or create(**how))
    return calls


def check(data, chosen=slice(2, 9)):
    with pf.video.Reader(data, "gpu", backend="nvdec") as reader:
        frames = reader[chosen].to("cpu").numpy()
    assert np.array_equal(frames, pf.video.Reader(data)[chosen].numpy())


def test_one_session_serves_videos_of_one_size(created):
    for encoder in ("h264 fine", "h264 long", "h264", "h264 open pyramid"):
        check(video(encoder), slice(20, 33))
    assert len(created) == 1
    pf.clear_pool("gpu")
    check(video())
    assert len(created) == 2


@pytest.mark.parametrize("encoder", ["h264", "hevc", "vp9"])
def test_a_full_pool_changes_a_sessions_size(encoder, created, monkeypatch):
    monkeypatch.setattr("pixfeed.video._sessions._MOST_IDLE", 1)
    for size in ((144, 176), (150, 202), (250, 146), (250, 146), (144, 176), (150, 202)):
        check(video(encoder, times=STEADY[:14], size=size))
    assert len(created) == 1
    check(video(encoder, times=STEADY[:14], size=(152, 200)))  # the same coded size
    check(video(encoder, times=STEADY[:14], size=(144, 260)))  # more than was reserved
    assert len(created) == 3


def test_as_many_sessions_wait_as_were_in_use_at_once(created, monkeypatch):
    monkeypatch.setattr("pixfeed.video._sessions._MOST_IDLE_PIXELS", 1)
    for _ in range(2):
        readers = [pf.video.Reader(video(), "gpu", backend="nvdec") for _ in range(3)]
        for reader in readers:
            reader[0]
        for reader in readers:
            reader.close()
    assert len(created) == 3
