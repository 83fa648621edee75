"""Every way to a frame finds that frame, on every route."""

import io

import numpy as np
import pytest

pytest.importorskip("av", reason="pixfeed.video needs PyAV")

import av
import videos
from nvdec import library, route  # noqa: F401
from videos import COUNT, STEADY, VARYING, numbers, video

import pixfeed as pf

# ruff: noqa: F811 (fixtures)


def cut_at_second_keyframe(packets):
    return packets[[i for i, packet in enumerate(packets) if packet.is_keyframe][1] :]


KINDS = {
    "h264": lambda: video("h264", "mp4", VARYING),
    "h264 open": lambda: video("h264 open", "matroska", VARYING),
    "h264 open pyramid": lambda: video("h264 open pyramid"),
    "h264 fine": lambda: video("h264 fine"),
    "h264 ts": lambda: videos.remuxed(video("h264 open"), "mpegts"),
    "h264 fragments": lambda: videos.remuxed(video(), movflags="frag_keyframe+empty_moov"),
    "h264 edit list": lambda: videos.trimmed(video(), 17),
    "h264 cut": lambda: videos.remuxed(video("h264 open"), "matroska", cut_at_second_keyframe),
    "hevc": lambda: video("hevc", "matroska", VARYING),
    "hevc open": lambda: video("hevc open", "mp4", VARYING),
    "hevc edit list": lambda: videos.trimmed(video("hevc open"), 5),
    "hevc cut": lambda: videos.remuxed(video("hevc open"), "matroska", cut_at_second_keyframe),
    "hevc radl cut": lambda: videos.remuxed(video("hevc radl"), "matroska", cut_at_second_keyframe),
    "vp9": lambda: video("vp9", "webm", VARYING),
    "av1": lambda: video("av1", "mp4", VARYING),
}
KINDS_FOR_PYAV = {
    "raw h264": lambda: videos.remuxed(video("h264 open"), "h264"),
    "h264 avi": lambda: video("h264", "avi"),
    "h264 lossless": lambda: video("h264 lossless"),
    "h264 refresh": lambda: video("h264 refresh"),
    "h264 interlaced": lambda: video("h264 interlaced", "mpegts"),
    "mpeg4 avi": lambda: video("mpeg4", "avi"),
    "vp8": lambda: video("vp8", "webm", VARYING),
}


def check_every_way(reader, data):
    expected = numbers(videos.as_rgb(videos.played(data)))
    assert expected == list(range(expected[0], COUNT))
    assert len(reader) == len(expected)
    whole = reader[:].to("cpu").numpy()
    assert numbers(whole) == expected
    for index in reversed(range(len(reader))):  # each is a seek
        assert np.array_equal(reader[index].to("cpu").numpy(), whole[index]), index
    rng = np.random.default_rng(1)
    for chosen in (rng.integers(len(reader), size=5), slice(2, None, 7), slice(None, 3, -9)):
        assert np.array_equal(reader[chosen].to("cpu").numpy(), whole[chosen]), chosen
    return whole


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("on_nvdec", [False, True], ids=["pyav", "nvdec"])
def test_seeking_is_exact(kind, on_nvdec, request):
    data = KINDS[kind]()
    if not on_nvdec:
        check_every_way(pf.video.Reader(data), data)
        return
    request.getfixturevalue("library")
    whole = check_every_way(pf.video.Reader(data, "gpu", backend="nvdec"), data)
    assert np.array_equal(whole, pf.video.Reader(data)[:].numpy())


@pytest.mark.parametrize("kind", KINDS_FOR_PYAV)
def test_awkward_streams_seek_exactly_too(kind):
    data = KINDS_FOR_PYAV[kind]()
    check_every_way(pf.video.Reader(data), data)


@pytest.mark.parametrize("kind", KINDS_FOR_PYAV)
def test_a_gpu_leaves_awkward_streams_to_pyav(kind, library):
    reader = pf.video.Reader(KINDS_FOR_PYAV[kind](), "gpu")
    assert numbers(reader[[31, 14]]) == [31, 14]
    assert reader.backend == "pyav"
    assert reader.fallback
    with pytest.raises(pf.DecodeError, match="NVDEC cannot decode it") as caught:
        pf.video.Reader(KINDS_FOR_PYAV[kind](), "gpu", backend="nvdec")[31]
    assert caught.value.kind == "unsupported"


def test_the_videos_have_what_they_are_said_to():
    for kind in ("h264", "h264 open", "hevc", "hevc open"):
        assert 3 in [frame.pict_type for frame in videos.played(KINDS[kind]())], "no B-frames"
    assert len(videos.played(KINDS["h264 edit list"]())) == COUNT - 17
    for kind in ("h264 cut", "hevc cut"):  # an open GOP's leading frames are lost
        with av.open(io.BytesIO(KINDS[kind]())) as source:
            packets = sum(packet.size > 0 for packet in source.demux())
        assert len(videos.played(KINDS[kind]())) < packets


@pytest.mark.parametrize("kind", ["h264", "hevc", "vp9", "av1"])
def test_a_time_finds_the_frame_on_show(kind, route):
    reader = pf.video.Reader(KINDS[kind](), **route)
    starts = np.array(VARYING) / 1000
    assert reader.times == pytest.approx(starts, abs=1e-9)
    everything = list(range(COUNT))
    assert reader.index_at(starts).tolist() == everything
    assert reader.index_at(starts + 0.009).tolist() == everything
    assert reader.index_at(starts[1:] - 0.001).tolist() == everything[:-1]
    assert numbers(reader.at(starts[[30, 7, 7]] + 0.005)) == [30, 7, 7]
    assert numbers(reader.at(starts[21])) == 21
    for outside in (-0.001, reader.duration, float("nan")):
        with pytest.raises(IndexError, match="outside"):
            reader.at(outside)


def test_times_start_at_the_first_frame_shown():
    for data in (KINDS["h264 ts"](), KINDS["h264 edit list"](), KINDS_FOR_PYAV["h264 avi"]()):
        reader = pf.video.Reader(data)
        assert reader.times == pytest.approx(np.array(STEADY[: len(reader)]) / 1000)
        assert (reader.fps, reader.duration) == pytest.approx((25, len(reader) / 25))


def test_times_that_the_container_rounded_find_their_frames():
    times = tuple(round(i * 1000 / 30) for i in range(12))
    reader = pf.video.Reader(video("h264", "matroska", times))
    assert reader.index_at(np.arange(12) / 30).tolist() == list(range(12))


def test_two_frames_of_one_time_do_not_move_the_others():
    def repeat(packets):
        packets[20].pts = packets[20].dts = packets[19].pts
        return packets

    reader = pf.video.Reader(videos.remuxed(video("vp9", "webm"), "webm", repeat))
    assert reader.times * 1000 == pytest.approx([*STEADY[:20], STEADY[19], *STEADY[21:]])
    assert numbers(reader[[19, 20]]) == [19, 20]
    assert numbers(reader.at([0.76, 1.2])) == [20, 30]


def test_recordings_that_were_joined_play_one_after_the_other():
    parts = [video("h264", "mpegts", STEADY[:15], first=first) for first in (0, 15)]
    reader = pf.video.Reader(b"".join(parts))
    assert [numbers(reader[i]) for i in reversed(range(30))] == list(reversed(range(30)))
    assert reader.times == pytest.approx(np.arange(30) / 25)


def test_reading_in_order_never_seeks_again(route, monkeypatch):
    reader = pf.video.Reader(KINDS["h264 open"](), **route)
    reader[0]
    monkeypatch.setattr("pixfeed.video._demuxer.Demuxer.move_to", None)
    batches = list(reader.batches(16, start=1))
    assert [batch.layout for batch in batches] == ["NHWC"] * 3
    assert [len(batch) for batch in batches] == [16, 16, 7]
    assert [number for batch in batches for number in numbers(batch)] == list(range(1, COUNT))


def test_seeking_does_not_read_the_file_from_its_start(monkeypatch):
    readers = [pf.video.Reader(make()) for make in KINDS.values()]
    monkeypatch.setattr("pixfeed.video._demuxer.Demuxer.rewind", None)
    assert [numbers(reader[-2]) for reader in readers] == [COUNT - 2] * len(KINDS)
