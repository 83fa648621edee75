"""What a video's first frame says of them all. Both decoders go by this, so they agree."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import av

_PLANAR_420_DEPTHS = {"yuv420p": 8, "yuvj420p": 8, "yuv420p10le": 10, "yuv420p12le": 12}
# By ITU-T H.273's numbers. A stream that does not say (2) is BT.601, as it is to FFmpeg.
_STANDARDS = {1: "bt709", 2: "bt601", 3: "bt601", 5: "bt601", 6: "bt601", 9: "bt2020"}
_FULL_RANGE = 2


@dataclass(frozen=True)
class Facts:
    """
    Attributes:
        coded_size: The (height, width) before cropping.
        depth: The bits of a sample if the frames are 4:2:0, and else 0.
        standard: The matrix's name, or None if `cvt_color` does not have it.
        transposes: Whether the upright frame's rows are the stored one's columns.
        steps: For the upright frame's rows and columns, -1 if they come in reverse, and else 1.
    """

    codec: str
    profile: str | None
    height: int
    width: int
    coded_size: tuple[int, int]
    pixel_format: str
    depth: int
    standard: str | None
    full_range: bool
    is_interlaced: bool
    transposes: bool
    steps: tuple[int, int]

    @property
    def is_ours_to_convert(self) -> bool:
        return bool(self.depth and self.standard)


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[int, int]]:
    """The display matrix takes (x, y) to (a x + c y, b x + d y). This is the nearest right turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else struct.unpack_from("5i", bytes(matrix))
    transposes = abs(b) > abs(a)
    down, across = (b, c) if transposes else (d, a)
    return transposes, (-1 if down < 0 else 1, -1 if across < 0 else 1)


def facts_of(frame: av.VideoFrame, stream: av.VideoStream) -> Facts:
    name, decoder = frame.format.name, stream.codec_context
    return Facts(
        decoder.codec.canonical_name,
        decoder.profile,
        frame.height,
        frame.width,
        (max(decoder.coded_height, frame.height), max(decoder.coded_width, frame.width)),
        name,
        _PLANAR_420_DEPTHS.get(name, 0),
        _STANDARDS.get(frame.colorspace),
        frame.color_range == _FULL_RANGE or name.startswith("yuvj"),
        bool(frame.interlaced_frame),
        *_orientation(frame),
    )
