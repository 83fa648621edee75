"""Drawing, and non-maximum suppression."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from pixfeed import ops

from .. import restate
from ..case import Case

RED = (255, 0, 0)
SOLID, FAINT, CLEAR = (*RED, 255), (*RED, 100), (*RED, 0)


def boxes_in(photo: Any, count: int) -> Any:
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, np.subtract(photo.shape[1::-1], 300), (count, 2))
    return np.hstack([corners, corners + rng.uniform(40, 300, (count, 2))]).astype(np.int32)


def with_boxes(count: int) -> Callable[[Any], Any]:
    return lambda photo: (photo, boxes_in(photo, count))


def with_circles(photo: Any) -> Any:
    boxes = boxes_in(photo, 100)
    return photo, np.c_[boxes[:, 2:], (boxes[:, 2] - boxes[:, 0]) // 4].astype(np.int32)


def with_polygons(photo: Any) -> Any:
    angles = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    outline = (100 + 30 * np.sin(5 * angles))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return photo, (boxes_in(photo, 20)[:, None, 2:] + outline).astype(np.int32)


def with_texts(photo: Any) -> Any:
    texts = np.tile(np.frombuffer(b"person 0.98", np.uint8), (100, 1))
    return photo, texts, np.ascontiguousarray(boxes_in(photo, 100)[:, :2])


def with_masks(photo: Any) -> Any:
    masks = np.zeros((4, *photo.shape[:2]), np.uint8)
    for mask, box in zip(masks, boxes_in(photo, 4).tolist(), strict=True):
        cv2.circle(mask, box[2:], 250, 1, -1)
    return photo, masks


def with_scratches(photo: Any) -> Any:
    mask = np.zeros(photo.shape[:2], np.uint8)
    for ends in boxes_in(photo, 30):
        cv2.line(mask, ends[:2], ends[2:], 1, 9)
    return photo, mask[..., None]


def with_a_hole(photo: Any) -> Any:
    return photo, cv2.circle(np.zeros(photo.shape[:2], np.uint8), (900, 500), 150, 1, -1)[..., None]


def detections(count: int) -> Callable[[Any], Any]:
    """A detector proposes each object many times."""

    def make(photo: Any) -> Any:
        rng = np.random.default_rng(0)
        boxes = boxes_in(photo, 100)[rng.integers(0, 100, count)] + rng.normal(0, 6, (count, 4))
        scores = rng.permutation(count) / count
        return boxes.astype(np.float32), scores.astype(np.float32), rng.integers(0, 5, count)

    return make


def as_corner_and_size(boxes: Any) -> Any:
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


@restate.once
def proposals(cvcuda: Any, boxes: Any) -> Any:
    return restate.upload(cvcuda, [as_corner_and_size(own) for own in boxes], "int16", "NWC")


def with_cvcuda(operator: str, container: str, shape: Callable[..., Any]) -> Callable[..., Any]:
    """It takes the shapes as objects on the host. `shape` makes one from a row."""
    shapes = restate.once(
        lambda cvcuda, samples: getattr(cvcuda, container)(
            [[shape(cvcuda, *row) for row in rows] for rows in samples.tolist()]
        )
    )
    return lambda cvcuda, photos, rows: getattr(cvcuda, operator)(photos, shapes(cvcuda, rows))


def cvcuda_boxes(fill: tuple[int, ...]) -> Callable[..., Any]:
    return with_cvcuda(
        "bndbox",
        "BndBoxesI",
        lambda cvcuda, x, y, x2, y2: cvcuda.BndBoxI((x, y, x2 - x, y2 - y), 1, SOLID, fill),
    )


def on_a_copy(draw: Callable[..., Any]) -> Callable[..., Any]:
    """OpenCV draws one shape at a time, in place."""

    def run(photo: Any, *arrays: Any) -> Any:
        canvas = photo.copy()
        for row in zip(*arrays, strict=True):
            draw(canvas, *row)
        return canvas

    return run


def blur_box(canvas: Any, box: Any) -> None:
    part = canvas[box[1] : box[3], box[0] : box[2]]
    cv2.blur(part, (15, 15), part)


def put_text(canvas: Any, text: Any, at: Any) -> None:
    cv2.putText(
        canvas, text.tobytes().decode(), at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, RED, 1, cv2.LINE_AA
    )


CASES = [
    Case(
        "nms, 5,000 boxes",
        lambda boxes, scores, _: ops.nms(boxes, scores, 0.5),
        detections(5000),
        lambda boxes, scores, _: cv2.dnn.NMSBoxes(as_corner_and_size(boxes), scores, -0.0, 0.5),
        # It does less: it sorts nothing, and even a box that goes suppresses others.
        cvcuda=lambda cvcuda, boxes, scores, _: cvcuda.nms(
            proposals(cvcuda, boxes), scores, 0, 0.5
        ),
        tolerance=None,
    ),
    Case(
        "batched_nms, the best 10% of 25,200 boxes",
        lambda *inputs: ops.batched_nms(*inputs, 0.5, score_threshold=0.9),
        detections(25200),
        lambda boxes, scores, classes: cv2.dnn.NMSBoxesBatched(
            as_corner_and_size(boxes), scores, classes.astype(np.int32), 0.9, 0.5
        ),
        tolerance=None,
    ),
    Case(
        "draw_bounding_boxes, 100",
        lambda photos, boxes: ops.draw_bounding_boxes(photos, boxes, colors=RED),
        with_boxes(100),
        on_a_copy(lambda canvas, box: cv2.rectangle(canvas, box[:2], box[2:], RED)),
        cvcuda=cvcuda_boxes(CLEAR),
    ),
    Case(
        "draw_bounding_boxes, 100 filled",
        lambda photos, boxes: ops.draw_bounding_boxes(photos, boxes, fill=True),
        with_boxes(100),
        cvcuda=cvcuda_boxes(FAINT),
    ),
    Case(
        "draw_text, 100 labels",
        lambda *inputs: ops.draw_text(*inputs, colors=RED),
        with_texts,
        on_a_copy(put_text),
        tolerance=None,
    ),
    Case(
        "draw_lines, 100",
        lambda *inputs: ops.draw_lines(*inputs, width=3, colors=RED),
        with_boxes(100),
        on_a_copy(lambda canvas, ends: cv2.line(canvas, ends[:2], ends[2:], RED, 3, cv2.LINE_AA)),
        cvcuda=with_cvcuda(
            "osd", "Elements", lambda cvcuda, *ends: cvcuda.Line(ends[:2], ends[2:], 3, SOLID)
        ),
        tolerance=None,
    ),
    Case(
        "draw_circles, 100",
        lambda *inputs: ops.draw_circles(*inputs, width=3, colors=RED),
        with_circles,
        on_a_copy(lambda canvas, own: cv2.circle(canvas, own[:2], own[2], RED, 3, cv2.LINE_AA)),
        cvcuda=with_cvcuda(
            "osd", "Elements", lambda cvcuda, x, y, r: cvcuda.Circle((x, y), r, 3, SOLID, CLEAR)
        ),
        tolerance=None,
    ),
    Case(
        "draw_polygons, 20 filled, of 50 vertices",
        lambda *inputs: ops.draw_polygons(*inputs, fill=True, colors=RED),
        with_polygons,
        on_a_copy(lambda canvas, points: cv2.fillPoly(canvas, [points], RED, cv2.LINE_AA)),
        cvcuda=with_cvcuda(
            "osd",
            "Elements",
            lambda cvcuda, *points: cvcuda.PolyLine(
                np.array(points, np.int32), 1, True, SOLID, SOLID
            ),
        ),
        tolerance=None,
    ),
    Case("draw_segmentation_masks, 4", ops.draw_segmentation_masks, with_masks, goal="bandwidth"),
    Case(
        "box_blur 15x15, 20 boxes",
        lambda *inputs: ops.box_blur(*inputs, 15),
        with_boxes(20),
        on_a_copy(blur_box),
        cvcuda=with_cvcuda(
            "boxblur",
            "BlurBoxesI",
            lambda cvcuda, x, y, x2, y2: cvcuda.BlurBoxI((x, y, x2 - x, y2 - y), 15),
        ),
        tolerance=None,
    ),
    *(
        Case(
            f"inpaint, {name}",
            ops.inpaint,
            inputs,
            lambda photo, mask: cv2.inpaint(photo, mask, 3, cv2.INPAINT_TELEA),
            cvcuda=lambda cvcuda, photos, masks: cvcuda.inpaint(photos, masks, 3),
            tolerance=None,
        )
        for name, inputs in [("30 scratches", with_scratches), ("a hole 300 wide", with_a_hole)]
    ),
]
