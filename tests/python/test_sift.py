import cv2
import numpy as np
import pytest
from findings import arrays, assert_same, batch, tensor
from samples import write_classes

import pixfeed as pf
from pixfeed import ops

OPENCV_NAMES = {
    "n_octave_layers": "nOctaveLayers",
    "contrast_threshold": "contrastThreshold",
    "edge_threshold": "edgeThreshold",
}


def clouds(seed, height, width):
    """Noise with detail at many scales."""
    rng = np.random.default_rng(seed)
    total = sum(
        cv2.GaussianBlur(rng.normal(size=(height, width)), None, sigma) * sigma
        for sigma in (1.2, 3, 8)
    )
    return np.clip(128 + 110 * total, 0, 255).astype(np.uint8)


def grey_photo(path, longest):
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = longest / max(image.shape)
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def opencv(image, mask=None, **arguments):
    renamed = {OPENCV_NAMES.get(name, name): value for name, value in arguments.items()}
    points, descriptors = cv2.SIFT_create(**renamed).detectAndCompute(image, mask)
    rows = [(*p.pt, p.size, p.angle, p.response, (p.octave + 1 & 255) - 1) for p in points]
    return np.reshape(rows, (-1, 6)), descriptors


def count_agreeing(ours, theirs):
    if not len(ours[0]) or not len(theirs[0]):
        return 0
    apart = np.abs(ours[0][:, None] - theirs[0][None])
    apart[..., 3] = np.minimum(apart[..., 3], 360 - apart[..., 3])
    own, other = np.nonzero((apart <= (0.01, 0.01, 0.01, 0.1, 1e-5, 0)).all(2))
    is_alike = np.abs(ours[1][own] - theirs[1][other]).max(1, initial=0) <= 1
    return min(len(set(own[is_alike])), len(set(other[is_alike])))


def assert_agrees(images, device, least, mask=None, **arguments):
    found = arrays(ops.sift(batch(images, "cpu"), mask=mask, device=device, **arguments))
    agreeing = total = 0
    for image, *ours in zip(images, *found, strict=True):
        theirs = opencv(image, mask, **arguments)
        agreeing += count_agreeing(ours, theirs)
        total += max(len(ours[0]), len(theirs[0]))
        assert (np.diff(ours[0][:, 4]) <= 0).all()
    assert total >= least
    assert agreeing >= 0.99 * total


def test_photos_agree_with_opencv(device, photos):
    assert_agrees([grey_photo(path, 250) for path in photos[::40]], device, least=1000)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"enable_precise_upscale": True},
        {"n_octave_layers": 1, "contrast_threshold": 0.02},
        {"n_octave_layers": 2, "edge_threshold": 4},
        {"n_octave_layers": 5, "sigma": 1.2, "contrast_threshold": 0.08},
        {"sigma": 1.95},
    ],
    ids=str,
)
def test_arguments_mean_what_opencvs_do(device, arguments):
    images = [clouds(0, 97, 131), clouds(1, 23, 241), clouds(2, 70, 9)]
    assert_agrees(images, device, least=80, **arguments)


def test_a_mask_keeps_what_opencvs_does(device):
    mask = (clouds(3, 100, 120) > 128).astype(np.uint8)
    assert_agrees([clouds(4, 100, 120)], device, least=100, mask=mask)


def test_both_devices_give_the_same_bits():
    images = [clouds(5, 75, 118), np.random.default_rng(5).integers(0, 256, (40, 50), np.uint8)]
    for arguments in {}, {"n_octave_layers": 4, "sigma": 0.8}, {"sigma": 3.0}:
        on_cpu, on_gpu = (
            arrays(ops.sift(batch(images, own), contrast_threshold=0, **arguments))
            for own in ("cpu", "gpu")
        )
        for ours, expected in zip(on_gpu, on_cpu, strict=True):
            assert_same(np.concatenate(ours), np.concatenate(expected))


def test_more_extrema_than_the_first_search_has_room_for(device):
    image = clouds(6, 64, 80)
    arguments = {"n_octave_layers": 8, "sigma": 1.1, "contrast_threshold": 0}
    assert len(np.unique(opencv(image, **arguments)[0][:, :2], axis=0)) > image.size / 32
    assert_agrees([image], device, least=200, **arguments)


def test_nfeatures_keeps_the_strongest(device):
    image = clouds(7, 60, 70)
    every = arrays(ops.sift(tensor(image, device)))
    limits = [1, 20, 10**6]
    found = ops.sift(batch([image] * 3, device), nfeatures=limits, descriptor_type="uint8")
    for limit, keypoints, descriptors in zip(limits, *arrays(found), strict=True):
        assert descriptors.dtype == np.uint8
        assert_same(keypoints, every[0][:limit])
        assert_same(descriptors, every[1][:limit])


def test_colour_and_other_dtypes_are_read_as_grey_levels(device):
    colour = np.stack([clouds(seed, 50, 60) for seed in (8, 8, 9, 10)], 2)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGBA2GRAY)
    expected = arrays(ops.sift(grey))
    assert len(expected[0]) > 20
    for given in (
        tensor(colour, device),
        tensor(colour[..., :3].transpose(2, 0, 1).copy(), device, "CHW"),
        tensor(grey * np.uint16(257), device),
        tensor(grey / np.float32(255), device),
    ):
        ours = arrays(ops.sift(given))
        assert count_agreeing(ours, expected) == len(ours[0]) == len(expected[0])


def test_images_with_nothing_to_find(device):
    images = [np.full(size, 7, np.float32) for size in [(1, 1), (5, 300), (6, 6), (30, 40)]]
    images.append(np.full((20, 20), np.nan, np.float32))
    for keypoints, descriptors in zip(*arrays(ops.sift(batch(images, device))), strict=True):
        assert (keypoints.shape, descriptors.shape) == ((0, 6), (0, 128))


def test_a_batch_past_the_memory_limit_goes_in_waves(device):
    images = [clouds(11 + index % 2, 90, 100) for index in range(7)]
    expected = arrays(ops.sift(batch(images[:2], device), nfeatures=10).descriptors)
    pf.clear_pool(device)
    pf.set_memory_limit(6 << 20, device=device)
    try:
        found = ops.sift(batch(images, device), nfeatures=10).descriptors
    finally:
        pf.set_memory_limit(None, device=device)
    assert_same(found.to("cpu").numpy(), (expected * 4)[:7])


def test_an_image_past_the_limit_is_refused_at_once():
    with pytest.raises(ValueError, match="the limit is 67108864 pixels"):
        ops.sift(np.broadcast_to(np.uint8(0), (9000, 9000)))


def test_a_warp_is_recovered_on_the_device(device, photos):
    image = grey_photo(photos[2], 240)
    height, width = image.shape
    frame = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    moved = frame + np.float32([[25, 4], [-8, 22], [-20, -5], [6, -18]])
    warped = cv2.warpPerspective(image, cv2.getPerspectiveTransform(frame, moved), (width, height))

    first = ops.sift(tensor(image, device), enable_precise_upscale=True)
    second = ops.sift(batch([warped, image], device), enable_precise_upscale=True)
    matches = ops.pairwise_match(first.descriptors, second.descriptors, ratio=0.8).matches
    found = ops.find_homography(first.keypoints, second.keypoints, matches=matches, method="ransac")

    assert found.matrix.device == second.keypoints.device
    for matrix, inliers, expected in zip(*arrays(found), (moved, frame), strict=True):
        assert inliers.sum() > 50
        assert np.abs(cv2.perspectiveTransform(frame[None], matrix)[0] - expected).max() < 1


def test_in_a_pipeline_a_bad_file_costs_one_sample(device, tmp_path):
    images = [clouds(seed, 60, 50 + seed) for seed in (12, 13)]
    files = [cv2.imencode(".png", image)[1].tobytes() for image in images]
    write_classes(tmp_path, [files[0], files[0][:70], files[1]])

    @pf.pipeline(batch_size=3, device=device)
    def measures():
        paths, _ = ops.read(pf.ImageFolder(tmp_path))
        grey = ops.decode(paths, mode="L", on_error="skip")
        points, descriptors = ops.sift(grey)
        matches, _ = ops.pairwise_match(descriptors, descriptors, cross_check=True)
        threshold = ops.min_max_loc(grey).max_val - 60
        return (
            ops.find_homography(points, points, matches=matches).matrix,
            ops.min_area_rect(points),
            ops.label(grey, min_threshold=threshold, stats=True).stats,
        )

    with pytest.warns(pf.DecodeWarning):
        found = arrays(measures().run())
    for image, matrix, rectangle, stats in zip(images, *found, strict=True):
        np.testing.assert_allclose(matrix, np.eye(3), atol=1e-9)
        assert_same(rectangle, arrays(ops.min_area_rect(ops.sift(image).keypoints)))
        assert stats[:, 4].sum() == (image >= image.max() - 60).sum()
