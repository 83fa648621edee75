"""cvt_color's frames of YUV 4:2:0, against OpenCV, the ITU's formulas and swscale."""

import numpy as np
import pytest
from pointwise import arrays, assert_close, noise, on_device, opencv_color, ragged, view

import pixfeed as pf
from pixfeed import ops

SIZES = [(2, 2), (6, 10), (4, 32), (10, 36), (70, 130), (2, 2100)]
ARRANGEMENTS = ["nv12", "nv21", "i420", "yv12"]
COLORS = ["rgb", "bgr", "rgba", "bgra"]
RED_AND_BLUE = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


def frames(dtype=np.uint8, sizes=SIZES):
    return ragged(1, dtype, [(height * 3 // 2, width) for height, width in sizes])


def planes(i420):
    height, width = len(i420) * 2 // 3, i420.shape[1]
    return i420[:height].reshape(height, width), *i420[height:].reshape(2, height // 2, width // 2)


def joined(luma, chroma):
    return np.concatenate([luma, np.reshape(chroma, (-1, luma.shape[1]))])


def itu_matrix(standard, full_range, dtype):
    """From RGB to YCbCr in levels, and the levels of black."""
    red, blue = RED_AND_BLUE[standard]
    luma, (r, _, b) = np.array([red, 1 - red - blue, blue]), np.eye(3)
    matrix = np.array([luma, (b - luma) / (2 - 2 * blue), (r - luma) / (2 - 2 * red)])
    largest = np.iinfo(dtype).max
    level = (largest + 1) // 256
    if not full_range:
        matrix *= np.array([[219], [224], [224]]) * level / largest
    return matrix, np.array([0 if full_range else 16, 128, 128]) * level


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("colors", COLORS)
def test_frames_decode_to_opencvs_bytes(device, arrangement, colors):
    code = f"yuv2{colors}_{arrangement}"
    result = ops.cvt_color(on_device(frames(), device), code)
    assert_close(result, (opencv_color(frame, code) for frame in frames()))


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("colors", COLORS)
def test_frames_encode_to_opencvs_bytes(device, arrangement, colors):
    images = ragged(len(colors), sizes=SIZES)
    planar = "i420" if arrangement in ("nv12", "i420") else "yv12"
    expected = [opencv_color(image, f"{colors}2yuv_{planar}") for image in images]
    if arrangement != planar:  # OpenCV makes only planes
        expected = [joined(y, np.dstack(chroma)) for y, *chroma in map(planes, expected)]
    assert_close(ops.cvt_color(on_device(images, device), f"{colors}2yuv_{arrangement}"), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("standard", RED_AND_BLUE)
def test_standards_follow_the_itu_formulas(device, standard, full_range, dtype):
    matrix, black = itu_matrix(standard, full_range, dtype)
    largest = np.iinfo(dtype).max
    is_opencvs = (standard, full_range, dtype) == ("bt601", False, np.uint8)
    tolerance = 1 if is_opencvs else 0.52
    options = {"standard": standard, "full_range": full_range}

    (frame,) = frames(dtype, [(30, 44)])
    frame = np.maximum(frame, 16) if is_opencvs else frame
    luma, *chroma = planes(frame)
    yuv = np.dstack([luma, *(own.repeat(2, 0).repeat(2, 1) for own in chroma)])
    expected = ((yuv - black) @ np.linalg.inv(matrix).T).clip(0, largest)
    for code, own in [("i420", frame), ("nv12", joined(luma, np.dstack(chroma))[..., None])]:
        (actual,) = arrays(ops.cvt_color(on_device([own], device), f"yuv2rgba_{code}", **options))
        assert actual.dtype == dtype
        assert np.abs(actual[..., :3] - expected).max() <= tolerance
        assert (actual[..., 3] == largest).all()

    image = noise((30, 44, 3), dtype)
    yuv = image @ matrix.T + black
    for average in (False, True):
        chroma = yuv.reshape(15, 2, 22, 2, 3).mean((1, 3)) if average else yuv[::2, ::2]
        expected = joined(yuv[..., 0], chroma[..., 1:]).clip(0, largest)
        batch = on_device([image], device)
        (actual,) = arrays(ops.cvt_color(batch, "rgb2yuv_nv12", average_chroma=average, **options))
        assert np.abs(actual[..., 0] - expected).max() <= tolerance


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("standard", "name"), [("bt601", "ITU601"), ("bt709", "ITU709")])
def test_swscale_reads_our_frames_as_we_do(standard, name, full_range):
    av = pytest.importorskip("av")
    image = noise((8, 16, 3)).repeat(2, 0).repeat(2, 1)
    frame = ops.cvt_color(pf.as_tensor(image), "rgb2yuv_i420", standard, full_range)
    theirs = av.VideoFrame.from_ndarray(frame.numpy()[..., 0], format="yuv420p").to_ndarray(
        format="rgb24", src_colorspace=name, src_color_range="JPEG" if full_range else "MPEG"
    )
    ours = ops.cvt_color(frame, "yuv2rgb_i420", standard, full_range).numpy()
    assert np.abs(ours.astype(int) - theirs).max() <= 3  # swscale's fast path has few bits
    assert np.abs(ours.astype(int) - image).max() <= 2


@pytest.mark.parametrize("code", ["yuv2rgb_nv12", "yuv2rgb_i420"])
@pytest.mark.parametrize(("left", "width"), [(0, 32), (4, 20), (3, 10)])
def test_a_surface_may_have_padded_rows(device, code, left, width):
    surface = noise((9, 48, 1))
    result = ops.cvt_color(view(surface, surface[:, left : left + width, 0], device, "HW"), code)
    assert result.layout == "HWC"
    expected = opencv_color(surface[:, left : left + width].copy(), code)
    assert np.array_equal(result.to("cpu").numpy(), expected)


def test_each_sample_may_have_its_own_range(device):
    batch = on_device(frames(sizes=[(4, 6)]) * 2, device)
    mixed = arrays(ops.cvt_color(batch, "yuv2rgb_nv12", full_range=[True, False]))
    for index, full_range in enumerate([True, False]):
        alone = arrays(ops.cvt_color(batch, "yuv2rgb_nv12", full_range=full_range))
        assert np.array_equal(mixed[index], alone[index])
    assert not np.array_equal(*mixed)


@pytest.mark.parametrize(
    ("shape", "dtype", "code", "message"),
    [
        ((5, 4, 1), np.uint8, "yuv2rgb_nv12", "5x4.*3 rows for every 2"),
        ((6, 3, 1), np.uint8, "yuv2rgb_i420", "6x3.*even width"),
        ((3, 4, 3), np.uint8, "rgb2yuv_i420", "3x4.*even height"),
        ((6, 4, 3), np.uint8, "yuv2rgb_nv12", "3 channels, and yuv2rgb_nv12 takes 1"),
        ((6, 4, 1), np.float32, "yuv2rgb_nv12", "float32.*uint8 or uint16"),
    ],
)
def test_what_is_no_frame_is_refused(shape, dtype, code, message):
    with pytest.raises((ValueError, pf.DecodeError), match=message):
        ops.cvt_color(pf.as_tensor(noise(shape, dtype)), code)
