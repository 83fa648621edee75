"""Blurs all but a photo's subject, which Segment Anything, from the Hugging Face Hub, cuts out."""

import argparse
import os
import sys
from pathlib import Path

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch
from transformers import SamModel

import pixfeed as pf
from pixfeed import ops
from pixfeed import transforms as T

MODEL = "facebook/sam-vit-base"
SIDE = 1024  # of the square that the model sees, with the photo in its top left corner
NORMALIZE = T.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def segment(image: pf.Tensor, point: list[float]) -> pf.Tensor:
    """From 0 to 1, how surely each pixel belongs to the thing at `point`."""
    height, width = (max(1, round(side * SIDE / max(image.shape[:2]))) for side in image.shape[:2])
    pad = T.Pad([0, 0, SIDE - width, SIDE - height])
    pixels = T.Compose([T.Resize((height, width)), T.ToTensor(), NORMALIZE, pad])(image)
    pixels = torch.from_dlpack(pixels)[None]
    points = pixels.new_tensor([[[[point[0] * width, point[1] * height]]]])
    with torch.inference_mode():
        logits = SamModel.from_pretrained(MODEL).to(pixels.device)(pixels, points).pred_masks[0, 0]
    masks = ops.crop(ops.resize(logits.sigmoid(), (SIDE, SIDE)), 0, 0, height, width)
    # It offers three masks around the point. The subject is the largest that is not the scene.
    shares = torch.from_dlpack(masks).round().mean((1, 2))
    best = int((shares * (shares < 0.75)).argmax())
    return ops.resize(masks[best : best + 1], image.shape[:2])


def main() -> pf.Tensor:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="in any format")
    parser.add_argument("output", type=Path, help="the JPEG to write")
    parser.add_argument(
        "--point",
        type=float,
        nargs=2,
        default=[0.5, 0.5],
        metavar=("X", "Y"),
        help="on the subject, as shares of the width and height (default: the middle)",
    )
    arguments = parser.parse_args()

    try:
        image = pf.decode(arguments.image, device="cuda:0" if torch.cuda.is_available() else "cpu")
        mask = segment(image, arguments.point)
        blurred = ops.gaussian_blur(image, kernel_size=max(image.shape[:2]) // 12 | 1)
        result = ops.composite(image, blurred, mask)
        arguments.output.write_bytes(pf.encode(result, "jpeg", quality=90))
    except (pf.DecodeError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"wrote {arguments.output}")
    return mask


if __name__ == "__main__":
    main()
