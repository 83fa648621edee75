"""PBM, PGM, PPM and PFM files against Pillow."""

import cv2
import numpy as np
import pytest
from compare import assert_same
from formats import (
    assert_agrees_on_damage,
    assert_cuts_right,
    assert_right_in_every_mode,
    error_kinds,
    mutations,
)
from pngs import pack_bits

import pixfeed as pf


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def pnm(rng, kind, maxval=255, space=b"\n", height=9, width=11):
    bitmap = kind in (1, 4)
    values = rng.integers(0, 2 if bitmap else maxval + 1, (height, width * (1 if kind % 3 else 3)))
    fields = [b"P%d" % kind, b"%d" % width, b"%d" % height] + [b"%d" % maxval] * (not bitmap)
    if kind <= 3:
        body = space.join(b"%d" % value for value in values.flat) + b"\n"
    elif bitmap:
        body = pack_bits(values, 1).tobytes()
    else:
        body = values.astype(">u2" if maxval > 255 else "u1").tobytes()
    return space.join(fields) + b"\n" + body


def pfm(rng, scale):
    values = rng.uniform(-50, 300, (6, 7))
    values[0, :3] = np.nan, np.inf, -np.inf
    return b"Pf\n7 6\n%s\n" % scale + values.astype("<f4" if b"-" in scale else ">f4").tobytes()


def test_kinds_and_maxvals(rng, device):
    files = {
        (kind, maxval): pnm(rng, kind, maxval)
        for kind in (2, 3, 5, 6)
        for maxval in (1, 2, 6, 100, 254, 255, 256, 510, 1023, 65534, 65535)
    }
    files |= {kind: pnm(rng, kind) for kind in (1, 4)}
    files |= {scale: pfm(rng, scale) for scale in (b"-1.0", b"1", b"-2.5e3")}
    assert_right_in_every_mode(files, "pnm", device)
    depths = [pf.probe(files[key]).bit_depth for key in (4, (5, 100), (6, 256), b"1")]
    assert depths == [1, 8, 16, 32]


def test_spaces_and_comments(rng):
    spaces = (b" ", b"\r\n", b"\t\v\f", b" # 1 2 \xff\n", b"\n#\r#x\n")
    files = [pnm(rng, kind, space=space) for kind in range(1, 7) for space in spaces]
    files += [
        b"P1 3 2 101#0\n010",
        b"P2 2 1 +0255 1#inside a number\n2 007",
        b"P5 2 1 255\n#\n",
        b"P5 2 1 255\r\n a",
        b"P5 2 1 100 \xff\x64",
        pnm(rng, 6) + pnm(rng, 5),
    ]
    assert_right_in_every_mode(files, "pnm", "cpu")


def test_needless_strictness_is_left_out():
    files = [b"P5#note\n2 1 255 ab", b"P1 2 1 10 the end", b"P5 000000000002 1 255 ab"]
    references = [b"P5 2 1 255 ab", b"P1 2 1 10", b"P5 2 1 255 ab"]
    assert_right_in_every_mode(files, "pnm", "cpu", references)


def test_a_header_longer_than_the_first_read(tmp_path):
    for length in range(16370, 16380):
        path = tmp_path / f"{length}.pgm"
        path.write_bytes(b"P5 #" + b"x" * length + b"\n12 10 1023\n" + bytes(240))
        assert pf.probe(path) == pf.ImageInfo("pnm", 12, 10, 1, 16, 1)


@pytest.mark.parametrize("kind", [3, 6])
def test_deep_colour_keeps_its_bits(rng, kind):
    file = pnm(rng, kind, 65535)
    expected = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    assert_same(pf.decode(file, mode="BGR", dtype="uint16"), expected)


def test_cuts(rng):
    for file in (pnm(rng, 4), pnm(rng, 5, 65535), pnm(rng, 6), pfm(rng, b"-1")):
        assert assert_cuts_right(file) > 10
    for file in (pnm(rng, 1), pnm(rng, 2, 9), pnm(rng, 5, 100)):
        assert_cuts_right(file)


@pytest.mark.parametrize("file", [b"P2 2 3 255 7 8 9", b"P5 2 3 85 \2\3\4"])
def test_whole_rows_are_kept_where_pillow_has_no_partial_picture(file):
    rows = pf.decode(file, mode="L", allow_truncated=True).numpy()[..., 0].tolist()
    assert rows == [[7, 8] if file[1:2] == b"2" else [6, 9], [0, 0], [0, 0]]


def test_refusals():
    cases = {
        b"P1 is the highest priority": "unknown_format",
        b"P45 forms": "unknown_format",
        b"P2 3 4 players": "unknown_format",
        b"Pfennig": "unknown_format",
        b"Pf 1 1 0.0 abcd": "unknown_format",
        b"P5 -1 1 255 a": "unknown_format",
        b"P5 0 1 255 a": "corrupt",
        b"P5 1 1 0 a": "corrupt",
        b"P5 1 1 65536 abc": "corrupt",
        b"P1 1 2 0 2": "corrupt",
        b"P2 1 2 9 1 10": "corrupt",
        b"P3 1 1 9 1 2 x": "corrupt",
        b"P5 99999 99999 255 a": "too_large",
        b"P5 4294967297 1 255 a": "too_large",
    }
    assert error_kinds(list(cases)) == list(cases.values())


def test_damage(rng):
    files = [file for kind in range(1, 7) for file in mutations(rng, pnm(rng, kind, 200), 60, 3)]
    assert "corrupt" in assert_agrees_on_damage(files)
