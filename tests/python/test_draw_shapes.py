"""Lines, circles and polygons against OpenCV, and text against Pillow."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from drawing import fetched, noise, placed
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageFont
from processes import output_of

import pixfeed as pf
from pixfeed import ops

SIZE = (70, 100)
FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
STAR = [[50, 4], [72, 64], [16, 26], [86, 26], [28, 64]]


def drawn(operator, *shapes, on=None, **options):
    """Both devices must give the same bits."""
    image = np.zeros(SIZE, np.uint8) if on is None else on
    results = [fetched(operator(placed(image, d), *shapes, **options)) for d in ("cpu", "gpu")]
    assert_array_equal(*results)
    return results[0]


def assert_within_a_pixel(actual, expected):
    """Neither reaches further than a pixel beyond the other."""
    assert set(np.unique(actual)) == {0, 255}
    for one, other in ((actual, expected), (expected, actual)):
        assert (one <= cv2.dilate(other, np.ones((3, 3), np.uint8))).all()


def blank():
    return np.zeros(SIZE, np.uint8)


@pytest.mark.parametrize("width", [1, 2, 5, 12])
def test_lines(width):
    lines = [*(noise((6, 4), width) % 70).tolist(), [9, 9, 9, 9], [-20, 30, 130, 30]]
    for line in lines:
        expected = cv2.line(blank(), line[:2], line[2:], 255, width)
        assert_within_a_pixel(drawn(ops.draw_lines, line, width=width, antialias=False), expected)


@pytest.mark.parametrize(("fill", "width"), [(True, 1), (False, 1), (False, 4)])
def test_circles(fill, width):
    for x, y, radius in [(50, 35, 30), (3, 60, 17), (20, 20, 1), (20, 20, 0), (150, 35, 120)]:
        expected = cv2.circle(blank(), (x, y), radius, 255, -1 if fill else width)
        actual = drawn(ops.draw_circles, [x, y, radius], fill=fill, width=width, antialias=False)
        assert_within_a_pixel(actual, expected)


def test_polygons():
    wavy = [
        [50 + (25 + 8 * math.sin(7 * t)) * f(t) for f in (math.cos, math.sin)]
        for t in np.linspace(0, 2 * math.pi, 75, endpoint=False)
    ]
    for points in (np.int32(STAR), np.int32(wavy), np.int32([[9, 9], [60, 9], [60, 40], [9, 40]])):
        filled = drawn(ops.draw_polygons, points, fill=True, antialias=False)
        assert_within_a_pixel(filled, cv2.fillPoly(blank(), [points], 255))
        for closed in (False, True):
            outline = drawn(ops.draw_polygons, points, width=3, closed=closed, antialias=False)
            assert_within_a_pixel(outline, cv2.polylines(blank(), [points], closed, 255, 3))


def test_smooth_shapes_cover_their_area_about_their_centre():
    triangle = np.float32([[10.3, 8.1], [90.6, 20.4], [40.2, 61.7]])
    for alphas, area, centre in [
        (drawn(ops.draw_circles, [40.3, 30.6, 20], True, 0), math.pi * 400, (40.3, 30.6)),
        (drawn(ops.draw_circles, [40.3, 30.6, 20], False, 3), math.pi * 120, (40.3, 30.6)),
        (drawn(ops.draw_lines, [10.5, 9, 70.5, 54], 4), 75 * 4 + math.pi * 4, (40.5, 31.5)),
        (drawn(ops.draw_polygons, triangle, True, 0), cv2.contourArea(triangle), triangle.mean(0)),
    ]:
        moments = cv2.moments(alphas / 255)
        assert moments["m00"] == pytest.approx(area, rel=0.005)
        assert_allclose(
            np.divide([moments["m10"], moments["m01"]], moments["m00"]), centre, 0, 0.05
        )
        assert len(np.unique(alphas)) > 5


def test_a_translucent_outline_is_mixed_once_where_its_edges_meet():
    assert drawn(ops.draw_polygons, STAR, True, 5, colors=(255, 255, 255, 100)).max() == 100


def test_shorter_polygons_are_padded_with_nan():
    nothing = [math.nan] * 2
    expected = drawn(ops.draw_polygons, STAR, on=drawn(ops.draw_polygons, STAR[:3]))
    assert_array_equal(
        drawn(ops.draw_polygons, [[*STAR[:3], nothing, [0, 0]], [nothing] * 5, STAR]), expected
    )


def test_opencv_s_contours_are_taken_as_they_come(device):
    mask = cv2.circle(cv2.rectangle(blank(), (5, 5), (30, 40), 255, -1), (70, 35), 20, 255, -1)
    mask[60, 10] = 255
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    lists = [contour[:, 0].tolist() for contour in contours]
    for polygons in (contours, lists):
        assert_array_equal(drawn(ops.draw_polygons, polygons, True, antialias=False), mask)
    result = ops.draw_polygons(
        placed([blank()] * 3, device), [contours, (), lists], True, 1, 255, False
    )
    assert_array_equal(fetched(result), [mask, blank(), mask])


def test_outlines_may_be_empty_or_pytorch_s():
    outlines = [STAR, STAR[:3]]
    expected = drawn(ops.draw_polygons, outlines, colors=["red", "blue"])
    actual = drawn(ops.draw_polygons, [STAR, [], STAR[:3]], colors=["red", "white", "blue"])
    assert_array_equal(actual, expected)
    tensors = [torch.tensor(outline) for outline in outlines]
    assert_array_equal(drawn(ops.draw_polygons, tensors, colors=["red", "blue"]), expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_the_devices_agree_on_shapes_that_span_the_cpu_s_tiles(channels):
    image, colors = noise((40, 1100, channels)), noise((4, 4))
    points = np.random.default_rng(channels).uniform((-200, -20), (1300, 60), (4, 6, 2))
    points[:2] = points[:2].round()
    for operator, shapes, options in [
        (ops.draw_lines, [points.reshape(-1, 4)], {"width": 4}),
        (ops.draw_polygons, [points], {"fill": True, "fill_alpha": 100}),
        (ops.draw_polygons, [points], {"fill": True, "width": 0, "antialias": False}),
        (ops.draw_text, [["Wag on " * 4] * 2, [[-30, -20], [9, 5]]], {"font_size": 90}),
    ]:
        assert (drawn(operator, *shapes, on=image, colors=colors, **options) != image).any()


def test_plain_c_draws_as_the_vectors_do():
    program = f"""
        import hashlib
        import numpy as np
        from pixfeed import ops

        for channels in (1, 3, 4):
            image = np.random.default_rng(0).integers(0, 256, (70, 83, channels), np.uint8)
            image = ops.draw_polygons(image, [{STAR}], True, colors=(200, 9, 70, 99))
            image = ops.draw_text(image, "Sphinx of quartz", (-3, 9))
            image = ops.box_blur(image, [5, 30, 90, 60], 7)
            print(hashlib.sha256(image.numpy().tobytes()).hexdigest())
    """
    expected = output_of(program).split()
    assert len(set(expected)) == 3
    assert output_of(program, PIXFEED_SIMD="c").split() == expected


def test_wild_coordinates():
    values = [math.nan, math.inf, -1e300, 1e300, 2e6, -1.9e6, 1e-40, 0, 17.5, 60, 33, -3]
    numbers = np.random.default_rng(0).choice(values, (60, 4))
    image, colors = noise((*SIZE, 3)), noise((60, 4))
    for operator, shapes, options in [
        (ops.draw_lines, [numbers], {"width": 3}),
        (ops.draw_circles, [numbers[:, :3]], {"fill": True}),
        (ops.draw_polygons, [numbers.reshape(30, 4, 2)], {"fill": True}),
        (ops.draw_text, [noise((60, 9)), numbers[:, :2]], {"font_size": 40}),
    ]:
        assert (drawn(operator, *shapes, on=image, colors=colors, **options) != image).any()
    assert not drawn(ops.draw_circles, [[9, 9, -1], [9, math.nan, 3]], fill=True).any()
    assert_array_equal(drawn(ops.draw_lines, [-1e30, 5, 1e30, 5])[4:7].T, [[0, 255, 0]] * SIZE[1])


def covered_in_pillow(text, size, shape, zoom=32):
    """Pillow's text at a size where hinting does not count, with no kerning, and then shrunk."""
    font = ImageFont.truetype(FONT, size * zoom, layout_engine=ImageFont.Layout.BASIC)
    exact = ImageFont.truetype(FONT, 2048, layout_engine=ImageFont.Layout.BASIC)
    ascent, _ = ImageFont.truetype(FONT, size).getmetrics()
    image, x = Image.new("L", (shape[1] * zoom, shape[0] * zoom)), 3
    for character in text:
        ImageDraw.Draw(image).text((x * zoom, (2 + ascent) * zoom), character, 255, font, "ls")
        x += exact.getlength(character) * size / 2048
    return np.array(image.reduce(zoom))


@pytest.mark.skipif(not FONT.exists(), reason="it needs Debian's fonts-dejavu-core")
@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("The quick brown fox jumps over 12 lazy dogs: 98% @{~}", 10),
        ("Größe Łódź çà Ωμέγα Жизнь € →", 17),
        ("g&W猫", 32),
    ],
)
def test_text_covers_what_pillow_s_does(text, size):
    image = np.zeros((size * 3 // 2, 330), np.uint8)
    actual = drawn(ops.draw_text, text, (3, 2), size, on=image)
    assert actual.max() > 200
    assert_allclose(actual / 255, covered_in_pillow(text, size, image.shape) / 255, 0, 0.1)


def test_missing_characters_and_broken_utf8_are_boxes():
    boxes = drawn(ops.draw_text, "a猫b猫", (0, 0))
    assert (boxes != drawn(ops.draw_text, "a b ", (0, 0))).any()
    for text in ("a😀b\x07".encode(), b"a\xffb\xe2\x82", b"a\xe0\x80\xafb\x80\0junk"):
        row = np.frombuffer(text, np.uint8)
        assert_array_equal(drawn(ops.draw_text, row, (0, 0)), boxes)


def test_a_nul_does_not_end_a_str_and_accents_join_their_letters():
    written, shown = "Zu\u0308\0rich", "Z\u00fc猫rich"
    expected = drawn(ops.draw_text, shown, (0, 0))
    for text in (written, [written], np.array([written], object)):
        assert_array_equal(drawn(ops.draw_text, text, (0, 0)), expected)
    boxes = [
        drawn(ops.draw_bounding_boxes, [0, 0, 90, 30], [own], "red") for own in (written, shown)
    ]
    assert_array_equal(*boxes)


def test_uneven_lists_are_named():
    with pytest.raises(TypeError, match="draw_bounding_boxes: labels has None among its texts"):
        ops.draw_bounding_boxes(blank(), [[0, 0, 9, 9]] * 2, ["cat", None])
    with pytest.raises(ValueError, match="draw_lines: lines: its items differ in shape"):
        ops.draw_lines(blank(), [[0, 0, 9, 9], [0, 0]])


def test_texts_drawn_together_equal_those_drawn_apart():
    """They share glyphs, and have more than the CPU keeps."""
    rng = np.random.default_rng(0)
    texts = ["car " + "".join(rng.choice(list("0123456789.gWé"), 12)) for _ in range(60)]
    places = rng.integers(-20, 100, (60, 2))
    together = ops.draw_text(apart := noise((130, 400, 3)), texts, places, 24)
    for text, place in zip(texts, places, strict=True):
        apart = ops.draw_text(apart, text, place, 24)
    assert_array_equal(together.numpy(), apart.numpy())


def test_lines_of_text_and_their_background():
    apart = drawn(ops.draw_text, ["one", "two"], [[5, 7], [5, 26]])
    assert_array_equal(drawn(ops.draw_text, "one\r\ntwo", (5, 7)), apart)
    behind = drawn(ops.draw_text, "one\ntwo", (5, 7), background_colors="#404040")
    assert cv2.boundingRect(behind) == (4, 6, 32, 40)  # two lines of 19, and a margin of 1
    assert_allclose(behind[6:46, 4:36], 64 + apart[6:46, 4:36] / 255 * 191, 0, 0.5)


def test_text_is_cut_at_the_image_s_edges():
    whole = drawn(ops.draw_text, "Wg", (0, 0), 50)
    part = drawn(ops.draw_text, "Wg", (-20, -15), 50, on=np.zeros((40, 50), np.uint8))
    assert_array_equal(part, whole[15:55, 20:70])


@pytest.mark.parametrize("fill_labels", [False, True])
def test_a_label_is_text_inside_its_box_s_corner(fill_labels):
    expected = image = noise((*SIZE, 3))
    boxes, labels, colors = [[4, 5, 60, 50], [-30, 12, 90, 60]], ["cat", "dog 9%"], ["red", "lime"]
    for box, label, color, at in zip(boxes, labels, colors, [(7, 8), (1, 15)], strict=True):
        expected = drawn(ops.draw_bounding_boxes, box, on=expected, colors=color, width=2)
        inks = {"colors": "black", "background_colors": color} if fill_labels else {"colors": color}
        expected = drawn(ops.draw_text, label, at, 10, on=expected, **inks)
    options = {"labels": labels, "colors": colors, "fill_labels": fill_labels, "width": 2}
    assert_array_equal(drawn(ops.draw_bounding_boxes, boxes, on=image, **options), expected)


def test_each_sample_has_its_own_labels(device):
    images = [noise((30, 50, 3)), noise((20, 20, 3)), noise((40, 70, 3))]
    boxes, labels = [[[1, 1, 40, 25]], [], [[0, 0, 9, 9], [20, 9, 60, 30]]], [["a"], [], ["", "bc"]]
    result = ops.draw_bounding_boxes(placed(images, device), boxes, labels=labels)
    for actual, *own in zip(fetched(result), images, boxes, labels, strict=True):
        assert_array_equal(actual, ops.draw_bounding_boxes(*own[:2], labels=own[2]).numpy())


def test_a_pipeline_draws_the_same(device):
    images, boxes = [noise((30, 50, 3)), noise((40, 20, 3))], np.float32([[2, 2, 25, 25]])

    @pf.pipeline(batch_size=2, device=device)
    def annotate():
        image = ops.external_source(lambda: images, layout="HWC")
        return ops.draw_bounding_boxes(image, boxes, labels=["cat"], label_colors="red")

    for actual, image in zip(fetched(annotate().run()), images, strict=True):
        expected = ops.draw_bounding_boxes(image, boxes, labels=["cat"], label_colors="red")
        assert_array_equal(actual, expected.numpy())
