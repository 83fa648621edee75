"""Non-maximum suppression against torchvision."""

import numpy as np
import pytest
import torch
import torchvision
from drawing import fetched, noise, random_boxes

from pixfeed import ops


def expected_of(boxes, scores, threshold):
    return torchvision.ops.nms(torch.tensor(boxes), torch.tensor(scores), threshold).tolist()


def kept(boxes, *others, device, operator=ops.nms, **options):
    result = fetched(operator(boxes, *others, device=device, **options))
    return [own.tolist() for own in result] if isinstance(result, list) else result.tolist()


def test_a_ragged_batch_with_a_threshold_for_each_sample(device):
    counts, thresholds = [300, 0, 1, 33, 129, 1024], [0.5, 0.5, 0.3, 0, 1, 0.1]
    boxes = [random_boxes(count, 100, 150, count) for count in counts]
    scores = [noise(count, count, np.float32) - 0.5 for count in counts]
    expected = list(map(expected_of, boxes, scores, thresholds))
    assert kept(boxes, scores, thresholds, device=device) == expected
    assert 1 < len(expected[0]) < counts[0]


@pytest.mark.parametrize("side", [60, 1500], ids=["crowded", "sparse"])
def test_thousands_of_boxes(device, side):
    boxes, scores = random_boxes(3300, side, side), noise(3300, 1, np.float32)
    result = ops.nms(boxes, scores, 0.4, device=device)
    assert result.dtype == "int64"
    assert fetched(result).tolist() == expected_of(boxes, scores, 0.4)


def test_a_chain_in_which_each_box_frees_the_next_but_one(device):
    left = np.arange(1100, dtype=np.float32)
    boxes = np.stack([left, 0 * left, left + 2, 0 * left + 1], 1)
    assert kept(boxes, -left, 0.3, device=device) == list(range(0, 1100, 2))


@pytest.mark.parametrize("threshold", [0.25, 1 / 3, 0.5, 0.6])
def test_equal_scores_and_ratios_at_the_threshold(device, threshold):
    boxes = np.floor(random_boxes(200, 0, 0, largest=5))
    scores = np.array([0.0, -0.0, 0.5, -1], np.float32)[noise(200) % 4]
    assert kept(boxes, scores, threshold, device=device) == expected_of(boxes, scores, threshold)


def test_wild_numbers(device):
    boxes, scores = random_boxes(200, 30, 30), noise(200, 1, np.float32)
    wild = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 0], np.float32)
    boxes.reshape(-1)[::11] = np.resize(wild, 73)
    boxes[::7] = boxes[::7, ::-1]
    scores[::9] = np.resize(wild, 23)
    assert kept(boxes, scores, 0.3, device=device) == expected_of(boxes, scores, 0.3)


def test_the_score_threshold_and_the_most_to_keep(device):
    boxes, scores = random_boxes(1500, 200, 200), noise(1500, 1, np.float32).round(1)
    passing = torch.nonzero(torch.tensor(scores) > 0.1)[:, 0].numpy()
    expected = passing[expected_of(boxes[passing], scores[passing], 0.5)].tolist()
    assert kept(boxes, scores, 0.5, 0.1, device=device) == expected
    assert kept(boxes, scores, 0.5, 0.1, max_detections=70, device=device) == expected[:70]
    assert kept(boxes, scores, 0.5, score_threshold=2, device=device) == []


def test_classes_do_not_suppress_each_other(device):
    boxes, scores, classes = random_boxes(1300, 60, 60), noise(1300, 1, np.float32), noise(1300) % 5
    expected = torchvision.ops.batched_nms(*map(torch.tensor, (boxes, scores, classes)), 0.4)
    result = kept(boxes, scores, classes, 0.4, operator=ops.batched_nms, device=device)
    assert result == expected.tolist() != expected_of(boxes, scores, 0.4)


def test_a_model_s_output_is_read_where_it_lies(device):
    rows = np.stack(
        [np.c_[random_boxes(90, 50, 50, i), noise(90, i, np.float16)] for i in range(3)]
    )
    rows = rows.astype(np.float16)
    expected = [expected_of(own[:, :4], own[:, 4], 0.5) for own in rows.astype(np.float32)]
    assert kept(rows[..., :4], rows[..., 4], 0.5, device=device) == expected


def test_boxes_in_pytorch_on_the_gpu(cuda_framework):
    cuda_framework("torch")
    boxes, scores = random_boxes(30000, 1080, 1920, largest=200), noise(30000, 1, np.float32)
    result = ops.nms(torch.tensor(boxes).cuda(), torch.tensor(scores).cuda(), 0.5)
    assert torch.from_dlpack(result).is_cuda
    assert torch.from_dlpack(result).tolist() == expected_of(boxes, scores, 0.5)


@pytest.mark.parametrize(
    ("boxes", "scores", "words"),
    [
        (np.zeros((3, 5)), np.zeros(3), "boxes has rows of 5 numbers; they must have 4"),
        (np.zeros((3, 4)), np.zeros(2), "2 scores for 3 boxes"),
        (np.zeros((2**18 + 1, 4), np.uint8), np.zeros(1), "the limit is 262144"),
    ],
)
def test_wrong_shapes_are_named(boxes, scores, words):
    with pytest.raises(ValueError, match=words):
        ops.nms(boxes, scores, 0.5)
