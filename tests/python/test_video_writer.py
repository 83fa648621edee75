"""What the writer wrote, as PyAV plays it."""

from fractions import Fraction

import numpy as np
import pytest

pytest.importorskip("av", reason="pixfeed.video needs PyAV")

import av
import videos
from videos import numbers

import pixfeed as pf

FRAMES = np.stack([videos.picture(number) for number in range(7)])


@pytest.mark.parametrize(
    ("name", "codec", "expected"),
    [
        ("a.mp4", None, "h264"),
        ("a.mov", "hevc", "hevc"),
        ("a.webm", None, "vp9"),
        ("a.MKV", "av1", "av1"),
    ],
)
def test_frames_come_back_in_order_and_in_colour(name, codec, expected, device, tmp_path):
    with pf.video.Writer(tmp_path / name, Fraction(30000, 1001), codec=codec, crf=12) as writer:
        writer.write(pf.as_tensor(FRAMES[0]).to(device))
        writer.write(pf.as_tensor(FRAMES[1:4], "FHWC").to(device))
        writer.write(pf.as_batch(FRAMES[4:6].transpose(0, 3, 1, 2) / np.float32(255), "CHW"))
        writer.write(FRAMES[6:])
    played = videos.played((tmp_path / name).read_bytes())
    assert numbers(videos.as_rgb(played)) == list(range(7))
    assert np.abs(videos.as_rgb(played) - FRAMES.astype(int)).mean() < 3
    assert [frame.time for frame in played] == pytest.approx(np.arange(7) * 1.001 / 30, abs=5e-4)
    assert (played[0].colorspace, played[0].color_range) == (1, 1)
    reader = pf.video.Reader(tmp_path / name)
    assert (reader.codec, len(reader)) == (expected, 7)
    assert reader.fps == pytest.approx(29.97, abs=0.2)


def test_times_give_a_variable_rate(tmp_path):
    times = [0, 0.01, 0.5, 0.52, 0.9, 1.7]
    with pf.video.Writer(tmp_path / "a.mp4", 10) as writer:
        writer.write(FRAMES[:6], times)
        for wrong, message in [
            ([1.7], "after the last"),
            ([2, 3], "2 times for 1"),
            (np.nan, "from 0"),
        ]:
            with pytest.raises(ValueError, match=message):
                writer.write(FRAMES[0], wrong)
        writer.write(FRAMES[6])
    played = videos.played((tmp_path / "a.mp4").read_bytes())
    assert [frame.time for frame in played] == pytest.approx([*times, 1.8])


def test_nvenc_is_used_where_it_starts_and_else_refused_or_passed_over(tmp_path):
    context = av.CodecContext.create("h264_nvenc", "w")
    context.height, context.width, context.pix_fmt = *FRAMES.shape[1:3], "yuv420p"
    context.time_base = Fraction(1, 30)
    try:
        context.open()
    except av.FFmpegError:
        with pytest.raises(pf.DeviceError, match="NVENC cannot encode"):
            pf.video.Writer(tmp_path / "a.mp4", backend="nvenc").write(FRAMES)
    with pf.video.Writer(tmp_path / "a.mp4") as writer:
        writer.write(pf.as_tensor(FRAMES).to("gpu"))
    assert writer.backend == ("nvenc" if context.is_open else "pyav")
    assert numbers(pf.video.Reader(tmp_path / "a.mp4")[:]) == list(range(7))


@pytest.mark.filterwarnings("ignore:.*did not use these options")
def test_a_refusal_loses_nothing(tmp_path):
    (path := tmp_path / "a.mp4").write_bytes(b"precious")
    for options, frames, message in [
        ({}, FRAMES[:, :-1], "even sides"),
        ({}, np.zeros((16, 16, 4), np.uint8), "4 channels"),
        ({"options": {"preset": "none such"}}, FRAMES, "refuses frames of 176x144"),
        ({"options": {"persets": "fast"}}, FRAMES, "has no option 'persets'"),
        ({"codec": "mpeg2"}, FRAMES, "codec is 'mpeg2'"),
        ({"crf": 52}, FRAMES, "crf is 52"),
        ({"fps": 0}, FRAMES, "fps is 0"),
        ({"fps": 5000}, FRAMES, "fps is 5000"),
        ({"codec": "av1"}, FRAMES[:, :8, :8], "sides of at least 16"),
    ]:
        with pytest.raises(ValueError, match=message), pf.video.Writer(path, **options) as writer:
            writer.write(frames)
        assert path.read_bytes() == b"precious"
    with pf.video.Writer(path) as writer:
        writer.write(FRAMES[:2, :, :, 1:2])
        with pytest.raises(ValueError, match="the frames are 100x144, the video 176x144"):
            writer.write(FRAMES[:, :, :100])
    assert numbers(pf.video.Reader(path)[:]) == [0, 1]
    with pytest.raises(ValueError, match="closed"):
        writer.write(FRAMES)
    with pytest.raises(ValueError, match="must end in"):
        pf.video.Writer(tmp_path / "a.m3u8")
    with pytest.raises(ValueError, match="null character"):
        pf.video.Writer(f"{path}\0.mp4")
    with pytest.raises(FileNotFoundError):
        pf.video.Writer(tmp_path / "nowhere" / "a.mp4").write(FRAMES)


def test_a_writer_that_is_dropped_finishes_its_file(tmp_path):
    pf.video.Writer(tmp_path / "a.mp4").write(FRAMES)
    assert len(videos.played((tmp_path / "a.mp4").read_bytes())) == 7
