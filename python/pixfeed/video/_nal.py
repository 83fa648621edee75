"""H.264's and HEVC's packets as NVDEC takes them: NAL units behind start codes (Annex B)."""

from __future__ import annotations

from collections.abc import Sequence

from ._source import BadVideoError

CODECS = ("h264", "hevc")
_START = b"\0\0\1"
_HVCC_LENGTH_SIZE, _HVCC_ARRAYS = 21, 22
_SPS_MASK_AND_BITS = {"h264": (0x1F, 7), "hevc": (0x7E, 33 << 1)}  # in a unit's first byte
_SETS = {"h264": (7, 8), "hevc": (32 << 1, 33 << 1, 34 << 1)}  # under the same mask
_H264_SLICE, _H264_IDR, _H264_SEI, _H264_DELIMITER = 1, 5, 6, 9
HEVC_SKIPPED_LEADING, HEVC_RANDOM_ACCESS, _HEVC_PICTURES = (8, 9), range(16, 22), range(32)


def _counted(record: bytes, start: int, count: int, units: list[bytes]) -> int:
    """Appends units that each have a length of two bytes, and returns where they end."""
    for _ in range(count):
        end = start + 2 + int.from_bytes(record[start : start + 2], "big")
        units.append(record[start + 2 : end])
        start = end
    return start


class Units:
    """Splits the packets of one stream. MP4's and Matroska's have lengths for start codes.

    Attributes:
        parameter_sets: Those that the container holds apart from the packets.
    """

    def __init__(self, codec: str, extradata: bytes) -> None:
        self.parameter_sets: list[bytes] = []
        self._length_size = 0
        self._sps_mask, self._sps_bits = _SPS_MASK_AND_BITS[codec]
        self._sets = _SETS[codec]
        try:
            if not extradata or extradata.startswith((_START, b"\0" + _START)):
                self.parameter_sets = self.split(extradata)
            elif codec == "h264":
                self._read_avcc(extradata)
            else:
                self._read_hvcc(extradata)
        except IndexError:
            raise BadVideoError("corrupt", "the video's parameter sets are cut short") from None

    def _read_avcc(self, record: bytes) -> None:
        self._length_size = (record[4] & 3) + 1
        end = _counted(record, 6, record[5] & 31, self.parameter_sets)
        _counted(record, end + 1, record[end], self.parameter_sets)

    def _read_hvcc(self, record: bytes) -> None:
        self._length_size = (record[_HVCC_LENGTH_SIZE] & 3) + 1
        start = _HVCC_ARRAYS + 1
        for _ in range(record[_HVCC_ARRAYS]):
            count = record[start + 1] << 8 | record[start + 2]
            start = _counted(record, start + 3, count, self.parameter_sets)

    def has_new_sequence(self, units: Sequence[bytes]) -> bool:
        """Whether there is a sequence parameter set that is not the container's."""
        return any(
            all(unit.rstrip(b"\0") != own.rstrip(b"\0") for own in self.parameter_sets)
            for unit in units
            if unit[0] & self._sps_mask == self._sps_bits
        )

    def packed_sets(self, units: Sequence[bytes]) -> bytes:
        """Their parameter sets as a packet would hold them, or nothing unless one is an SPS."""
        sets = [own.rstrip(b"\0") for own in units if own and own[0] & self._sps_mask in self._sets]
        if not any(own[0] & self._sps_mask == self._sps_bits for own in sets):
            return b""
        if not self._length_size:
            return join(sets)
        if max(map(len, sets)) >> 8 * self._length_size:
            raise BadVideoError("corrupt", "the video is damaged: a parameter set is too long")
        return b"".join(len(own).to_bytes(self._length_size, "big") + own for own in sets)

    def split(self, packet: bytes) -> list[bytes]:
        if not self._length_size:
            return [unit for unit in packet.split(_START)[1:] if unit]
        units, end = [], 0
        while end < len(packet):
            start = end + self._length_size
            end = start + int.from_bytes(packet[end:start], "big")
            if not start < end <= len(packet):
                raise BadVideoError("corrupt", "the video is damaged: a NAL unit's length is wrong")
            units.append(packet[start:end])
        return units


def join(units: Sequence[bytes]) -> bytes:
    return (b"\0" + _START).join([b"", *units])


def is_h264_disposable(units: Sequence[bytes]) -> bool:
    """Whether the packet holds only a picture that none refers to: nal_ref_idc is 0 throughout."""
    return all(unit[0] in (_H264_SLICE, _H264_SEI, _H264_DELIMITER) for unit in units)


def is_h264_idr(units: Sequence[bytes]) -> bool:
    return any(unit[0] & 31 == _H264_IDR for unit in units)


def is_h264_intra(units: Sequence[bytes]) -> bool:
    """Whether its picture starts with an I slice. With gradual refresh, a keyframe's does not."""
    for unit in units:
        if unit[0] & 31 == _H264_IDR:
            return True
        if unit[0] & 31 == _H264_SLICE and len(unit) > 1:
            # In Exp-Golomb codes: first_mb_in_slice is 0, and slice_type 2 or 7.
            return unit[1] >> 4 == 0b1_011 or unit[1] == 0b1_0001000
    return False


def hevc_picture_type(units: Sequence[bytes]) -> int | None:
    return next((unit[0] >> 1 for unit in units if unit[0] >> 1 in _HEVC_PICTURES), None)
