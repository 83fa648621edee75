"""Videos that were edited, joined or cut without being encoded again."""

import io
import struct

import numpy as np
import pytest

pytest.importorskip("av", reason="pixfeed.video needs PyAV")

import av
import videos
from nvdec import library, route  # noqa: F401
from videos import STEADY, numbers, video

import pixfeed as pf

# ruff: noqa: F811 (fixtures)

TS_PACKET = 188


def with_edits(data, *spans):
    """An MP4 that ends in its index, now showing these spans of its frames."""
    index = data.rindex(b"moov") - 4
    box = {name: data.index(name, index) - 4 for name in (b"moov", b"trak", b"edts", b"elst")}
    movie_rate, media_rate = (
        struct.unpack_from(">I", data, data.index(name, index) + 16)[0]
        for name in (b"mvhd", b"mdhd")
    )
    size, _, _, count, _, start = struct.unpack_from(">I4sIIIi", data, box[b"elst"])
    assert count == 1
    edits = b"".join(
        struct.pack(">IiI", (end - at) * movie_rate // 25, start + at * media_rate // 25, 1 << 16)
        for at, end in spans
    )
    head = bytearray(data[: box[b"elst"] + 12] + struct.pack(">I", len(spans)) + edits)
    for place in box.values():
        (length,) = struct.unpack_from(">I", head, place)
        struct.pack_into(">I", head, place, length + 16 + len(edits) - size)
    return bytes(head) + data[box[b"elst"] + size :]


def backwards(reader):
    """Each frame is found by a seek."""
    return np.stack([reader[i].to("cpu").numpy() for i in reversed(range(len(reader)))])[::-1]


@pytest.mark.parametrize("encoder", ["h264", "h264 open", "hevc open", "mpeg4"])
@pytest.mark.parametrize("spans", [[(3, 9), (27, 35)], [(26, 33), (5, 16), (14, 20)]], ids=str)
def test_an_edit_list_may_jump_about(encoder, spans, device, library):
    whole = pf.video.Reader(video(encoder))[:].numpy()
    expected = whole[[number for span in spans for number in range(*span)]]
    reader = pf.video.Reader(with_edits(video(encoder), *spans), device)
    assert numbers(reader[:]) == numbers(expected)
    assert np.array_equal(reader[:].to("cpu").numpy(), expected)
    assert np.array_equal(backwards(reader), expected)


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_parameter_sets_that_change_once_hold_after_a_seek(container, device, library):
    first, second = video("h264", container, STEADY[:20]), video("h264 fine", container, first=20)
    with av.open(io.BytesIO(second)) as source:
        record = source.streams.video[0].codec_context.extradata
    length = int.from_bytes(record[6:8], "big")
    picture_set = record[11 + length :][: int.from_bytes(record[9 + length : 11 + length], "big")]
    sets = b"".join(struct.pack(">I", len(own)) + own for own in (record[8:][:length], picture_set))

    def announce(packets):
        old, new = packets[0], av.Packet(sets + bytes(packets[0]))
        new.pts, new.dts, new.duration = old.pts, old.dts, old.duration
        new.time_base, new.is_keyframe = old.time_base, True
        return [new, *packets[1:]]

    data = videos.joined(first, videos.remuxed(second, container, announce), container)
    expected = np.concatenate([pf.video.Reader(part)[:].numpy() for part in (first, second)])
    assert numbers(videos.as_rgb(videos.played(data))) == numbers(expected) == list(range(60))
    assert np.array_equal(backwards(pf.video.Reader(data, device)), expected)


def test_a_stream_that_stops_inside_a_frame_loses_only_that_one():
    data = video("h264 fine", "mpegts")
    whole = pf.video.Reader(data)[:].numpy()
    lengths = set()
    for end in range(len(data) // 2, len(data) * 5 // 8, 7 * TS_PACKET + 1):
        frames = pf.video.Reader(data[:end], allow_truncated=True)[:].numpy()
        assert np.array_equal(frames, whole[: len(frames)])
        lengths.add(len(frames))
    assert len(lengths) > 2


def test_a_gap_in_a_stream_does_not_end_it():
    data = video("h264 fine", "mpegts")
    middle = len(data) // TS_PACKET * 2 // 5 * TS_PACKET
    reader = pf.video.Reader(data[:middle] + data[middle + TS_PACKET :], allow_truncated=True)
    assert numbers(reader[[0, -1]]) == [0, 39]


def test_a_stream_that_ends_in_empty_space_is_damaged_or_cut_short():
    data = video(container="mpegts") + bytes(1 << 20)
    with pytest.raises(pf.DecodeError, match="holds no packets") as caught:
        pf.video.Reader(data)
    assert caught.value.kind == "corrupt"
    assert numbers(pf.video.Reader(data, allow_truncated=True)[:36]) == list(range(36))
