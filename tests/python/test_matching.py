"""pairwise_match and find_homography."""

import cv2
import numpy as np
import pytest
from findings import arrays, assert_same, batch

import pixfeed as pf
from pixfeed import ops

NORMS = {"l2": cv2.NORM_L2, "l1": cv2.NORM_L1, "hamming": cv2.NORM_HAMMING}
KINDS = [("l2", "float32"), ("l1", "float32"), *((norm, "uint8") for norm in NORMS)]
SHAPES = [(1, 1, 1), (5, 2, 3), (64, 64, 32), (65, 130, 61), (150, 70, 128), (40, 200, 2)]


def descriptor_sets(dtype):
    """Whole numbers, so that distances are exact; short rows have many ties."""
    rng = np.random.default_rng(0)
    return [
        [
            rng.integers(0, 256 if shape[2] > 3 else 6, (shape[side], shape[2])).astype(dtype)
            for shape in SHAPES
        ]
        for side in (0, 1)
    ]


def assert_matches(matches, distances, expected):
    assert (matches.dtype, distances.dtype) == (np.int32, np.float32)
    assert_same(matches, np.reshape([(own.queryIdx, own.trainIdx) for own in expected], (-1, 2)))
    assert_same(distances, [own.distance for own in expected])


def check_against(device, norm, dtype, reference, **arguments):
    queries, trains = descriptor_sets(dtype)
    found = ops.pairwise_match(
        batch(queries, device, ""), batch(trains, device, ""), norm=norm, **arguments
    )
    for query, train, *ours in zip(queries, trains, *arrays(found), strict=True):
        assert_matches(*ours, reference(query, train))


@pytest.mark.parametrize("k", [1, 3, 64])
@pytest.mark.parametrize(("norm", "dtype"), KINDS)
def test_nearest_are_opencvs(device, norm, dtype, k):
    def reference(query, train):
        return [own for row in cv2.BFMatcher(NORMS[norm]).knnMatch(query, train, k) for own in row]

    check_against(device, norm, dtype, reference, k=k)


@pytest.mark.parametrize(("norm", "dtype"), KINDS)
def test_cross_check_is_opencvs(device, norm, dtype):
    check_against(device, norm, dtype, cv2.BFMatcher(NORMS[norm], True).match, cross_check=True)


@pytest.mark.parametrize("ratio", [0.97, [0.97] * len(SHAPES)])
def test_ratio_test(device, ratio):
    def reference(query, train):
        rows = cv2.BFMatcher().knnMatch(query, train, 2)
        return [row[0] for row in rows if row[1:] and row[0].distance < 0.97 * row[1].distance]

    check_against(device, "l2", "float32", reference, ratio=ratio)


@pytest.mark.parametrize("norm", ["l2", "l1"])
def test_fractions_are_near_opencvs_and_equal_on_both_devices(norm):
    rng = np.random.default_rng(1)
    query, train = rng.normal(size=(70, 300)), rng.normal(size=(300, 90)).T
    expected = cv2.BFMatcher(NORMS[norm]).match(np.float32(query), np.float32(train))
    on_cpu, on_gpu = (
        arrays(ops.pairwise_match(query, train, norm=norm, device=own)) for own in ("cpu", "gpu")
    )
    assert_same(on_cpu[0][:, 1], [own.trainIdx for own in expected])
    np.testing.assert_allclose(on_cpu[1], [own.distance for own in expected], rtol=1e-5)
    assert_same(on_gpu[0], on_cpu[0])
    assert_same(on_gpu[1], on_cpu[1])


@pytest.mark.parametrize("arguments", [{}, {"cross_check": True}, {"ratio": 0.8}])
def test_empty_sets_have_no_matches(device, arguments):
    some, none = np.ones((3, 8), np.float32), np.ones((0, 8), np.float32)
    found = ops.pairwise_match([some, none, none], [none, some, none], device=device, **arguments)
    for ours in zip(*arrays(found), strict=True):
        assert_matches(*ours, [])


def test_nan_is_farthest(device):
    found = ops.pairwise_match([[0.0]], [[np.nan], [2], [-1]], k=3, device=device)
    assert_same(arrays(found.matches)[:, 1], [2, 1, 0])
    assert_same(arrays(found.distances), [1, 2, np.inf])


def project(matrix, points):
    return cv2.perspectiveTransform(np.float64(points)[None], matrix)[0]


def scene(seed, count, noise=0.4, outliers=0.0):
    """Points, their partners, and which partners are not wild."""
    rng = np.random.default_rng(seed)
    frame = np.float32([[0, 0], [900, 0], [900, 600], [0, 600]])
    matrix = cv2.getPerspectiveTransform(frame, np.float32(frame + rng.uniform(-120, 120, (4, 2))))
    source = np.concatenate([frame, rng.uniform(0, (900, 600), (count, 2))])[:count]
    target = project(matrix, source) + rng.uniform(-noise, noise, (count, 2))
    is_inlier = rng.random(count) >= outliers
    wild = rng.uniform(30, 300, (count, 2)) * rng.choice([-1, 1], (count, 2))
    return np.float32(source), np.float32(target + wild * ~is_inlier[:, None]), is_inlier


def assert_projects_alike(ours, theirs, points):
    assert np.abs(project(ours, points) - project(theirs, points)).max() < 1e-3


def test_least_squares_is_opencvs(device):
    scenes = [scene(count, count, noise) for count in (4, 5, 30, 129, 2000) for noise in (0, 1, 9)]
    sources, targets, _ = zip(*scenes, strict=True)
    found = arrays(ops.find_homography(list(sources), list(targets), device=device))
    for source, target, matrix, inliers in zip(sources, targets, *found, strict=True):
        assert (matrix.dtype, matrix[2, 2], inliers.all()) == (np.float64, 1, True)
        assert_projects_alike(matrix, cv2.findHomography(source, target, 0)[0], source)


def test_ransac_finds_opencvs_inliers(device):
    scenes = [scene(1, 12, 0.1, 0.2), scene(2, 200, 0.2, 0.5), scene(3, 700, 0.2, 0.7)]
    sources, targets, truths = zip(*scenes, strict=True)
    found = ops.find_homography(list(sources), list(targets), method="ransac", device=device)
    for source, target, truth, *ours in zip(sources, targets, truths, *arrays(found), strict=True):
        expected, mask = cv2.findHomography(source, target, cv2.RANSAC)
        assert_same(ours[1], truth)
        assert_same(ours[1], mask.ravel() != 0)
        assert_projects_alike(ours[0], expected, source)


def test_opencvs_points_and_constants_are_taken(device):
    source, target = (points[:, None] for points in scene(2, 60, 0.2, 0.5)[:2])
    for method in (0, cv2.RANSAC):
        pairs = (source, target) if method else (source, source * 2)
        matrix, inliers = arrays(ops.find_homography(*pairs, method, 5.0, device=device))
        expected, mask = cv2.findHomography(*pairs, method, 5.0)
        assert_same(inliers, mask.ravel() != 0)
        assert_projects_alike(matrix, expected, source[:, 0])
    rows = np.random.default_rng(0).integers(0, 256, (2, 1, 32), np.uint8)
    for norm in (cv2.NORM_L1, cv2.NORM_L2, cv2.NORM_HAMMING):
        distances = arrays(ops.pairwise_match(*rows, norm, device=device).distances)
        assert_same(distances, np.float32([cv2.norm(*rows, norm)]))


def test_a_matrix_that_is_found_is_an_argument_of_a_warp(device):
    image = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
    source = scene(3, 9)[0]

    def align(image, target):
        matrix = ops.find_homography(source, target, device=device).matrix
        return ops.warp_perspective(image, matrix, (20, 30), interpolation="nearest", device=device)

    @pf.pipeline(batch_size=1, device=device)
    def aligned():
        images = ops.external_source(lambda: [image], layout="HW")
        return align(images, ops.external_source(lambda: [source - 3]))

    assert_same(arrays(align(image, source - 3))[:-3, :-3], image[3:, 3:])
    assert_same(arrays(aligned().run())[0][:-3, :-3], image[3:, 3:])
    results = arrays(align([image] * 2, [source - 1, source - 2]))
    for shift, result in enumerate(results, 1):
        assert_same(result[:-shift, :-shift], image[shift:, shift:])


def test_ransac_depends_on_the_seed_alone():
    source, target, _ = scene(4, 150, noise=4, outliers=0.6)
    seeds = [0, 1, 2, 3]
    arguments = {"method": "ransac", "ransac_reproj_threshold": 2, "max_iters": 700}
    matrices, masks = arrays(
        ops.find_homography([source] * 4, target, seed=seeds, device="gpu", **arguments)
    )
    assert len({matrix.tobytes() for matrix in matrices}) > 1
    for seed, matrix, mask in zip(seeds, matrices, masks, strict=True):
        alone = arrays(ops.find_homography(source, target, seed=seed, **arguments))
        assert_same(matrix, alone[0])
        assert_same(mask, alone[1])
        assert_same(mask, np.linalg.norm(project(matrix, source) - target, axis=1) < 2)


@pytest.mark.parametrize("method", ["least_squares", "ransac"])
def test_pairs_that_decide_nothing_give_nan(device, method):
    line = np.float32([(i, 2 * i + 1) for i in range(9)])
    sources = [line[:0], scene(5, 3)[0], line, line[[0] * 6], np.full((6, 2), np.nan, np.float32)]
    targets = [*sources, line]
    sources.append(scene(5, 9)[0])
    found = ops.find_homography(sources, targets, method=method, max_iters=20, device=device)
    for source, matrix, inliers in zip(sources, *arrays(found), strict=True):
        assert np.isnan(matrix).all()
        assert_same(inliers, [False] * len(source))


@pytest.mark.parametrize("method", ["least_squares", "ransac"])
def test_matches_choose_the_pairs_and_those_not_finite_are_left_out(device, method):
    source, target, _ = scene(6, 40)
    order = np.random.default_rng(6).permutation(40)
    source[0, 0], target[1, 1] = np.nan, np.inf
    matches = np.stack([order, np.arange(40)], 1)[:35]
    matrix, inliers = arrays(
        ops.find_homography(source, target[order], matches=matches, method=method, device=device)
    )
    assert_same(inliers, order[:35] > 1)
    used = order[:35][inliers]
    assert_projects_alike(matrix, cv2.findHomography(source[used], target[used])[0], source[used])


def test_refusals(device):
    rows = np.zeros((5, 2), np.float32)
    for function, inputs, arguments, words in [
        (ops.pairwise_match, (rows, rows.T), {}, "query has 2 columns, and train has 5"),
        (ops.pairwise_match, (rows, rows), {"norm": "hamming"}, "needs uint8"),
        (ops.pairwise_match, (rows, rows), {"k": 2, "cross_check": True}, "it must be 1"),
        (ops.pairwise_match, (np.zeros((1, 20000)),) * 2, {}, "16384 columns"),
        (ops.find_homography, (rows, rows[1:]), {}, "5 rows, and dst_points has 4"),
        (ops.find_homography, (rows, rows), {"matches": rows}, "2 of integers"),
        (ops.find_homography, (rows, rows), {"matches": [[0, 0], [1, 5]]}, "row 1 of matches"),
        (ops.find_homography, (rows, rows), {"matches": [[-1, 0]]}, "row 0 of matches"),
    ]:
        with pytest.raises(ValueError, match=words):
            function(*inputs, device=device, **arguments)
