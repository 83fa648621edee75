"""Draws the objects that a pretrained DETR, from the Hugging Face Hub, finds in a photo."""

import argparse
import os
import sys
from pathlib import Path

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch
from torchvision.ops import box_convert
from transformers import AutoModelForObjectDetection

import pixfeed as pf
from pixfeed import ops

MODEL = "facebook/detr-resnet-50"
COLORS = ["#ff6b6b", "#ffd93d", "#6bcb77", "#4dc3ff", "#d59bff", "#ff9f45", "#5eead4"]


def detect(image: pf.Tensor, threshold: float) -> tuple[torch.Tensor, list[str]]:
    """The boxes, which stay on the image's device, and their labels."""
    inputs = pf.Processor.from_pretrained(MODEL)(image, return_tensors="pt")
    model = AutoModelForObjectDetection.from_pretrained(MODEL).to(inputs["pixel_values"].device)
    with torch.inference_mode():
        outputs = model(**inputs)
    scores, classes = outputs.logits[0].softmax(1)[:, :-1].max(1)  # the last class is "nothing"
    height, width, _ = image.shape
    boxes = box_convert(outputs.pred_boxes[0], "cxcywh", "xyxy")
    boxes = boxes * boxes.new_tensor([width, height, width, height])

    kept = torch.from_dlpack(ops.batched_nms(boxes, scores, classes, 0.5, threshold))
    found = zip(classes[kept].tolist(), scores[kept].tolist(), strict=True)
    return boxes[kept], [f"{model.config.id2label[kind]} {score:.0%}" for kind, score in found]


def main() -> tuple[torch.Tensor, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="in any format")
    parser.add_argument("output", type=Path, help="the JPEG to write")
    parser.add_argument("--threshold", type=float, default=0.8, help="the score to pass")
    arguments = parser.parse_args()

    try:
        image = pf.decode(arguments.image, device="cuda:0" if torch.cuda.is_available() else "cpu")
        boxes, labels = detect(image, arguments.threshold)
        width = 1 + min(image.shape[:2]) // 250
        style = {"colors": COLORS, "width": width, "font_size": 7 * width + 2, "fill_labels": True}
        drawn = ops.draw_bounding_boxes(image, boxes, labels=labels, **style)
        arguments.output.write_bytes(pf.encode(drawn, "jpeg", quality=90, subsampling="4:4:4"))
    except (pf.DecodeError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"wrote {arguments.output}, with {', '.join(labels) or 'nothing found'}")
    return boxes, labels


if __name__ == "__main__":
    main()
