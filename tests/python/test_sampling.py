"""warp_affine, warp_perspective and remap, against OpenCV."""

import numpy as np
import pytest
from pointwise import arrays, assert_close, noise, on_device, ragged, view
from processes import output_of

import pixfeed as pf
from pixfeed import ops

cv2 = pytest.importorskip("cv2")

FILTERS = ["nearest", "bilinear", "bicubic"]
BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect101"]
FILL = (7, 250, 100, 31)
needs_opencv_5 = pytest.mark.skipif(
    int(cv2.__version__.split(".")[0]) < 5, reason="OpenCV 4 rounds points to 1/32 of a pixel"
)
# Its points are whole 32nds of a pixel and never midway, so that every OpenCV reads the same taps.
EXACT_MATRIX = np.array([[14, 5, -90.5], [-4, 17, 22.5]]) / 16
SLANTED = np.array([[0.93, 0.21, -3.3], [-0.17, 1.08, 4.7], [1.1e-3, -0.8e-3, 1]])


@pytest.fixture(autouse=True)
def without_ipp():
    """IPP has rules of its own at the edges."""
    was_used = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    yield
    cv2.ipp.setUseIPP(was_used)


def tolerance_of(dtype, name):
    if name == "nearest":
        return 0
    return {"uint8": 1, "uint16": 1, "float32": 1e-5, "float16": 1e-3}[np.dtype(dtype).name]


def by_opencv(function, image, *arguments, **named):
    wide = image.astype(np.float32) if image.dtype == np.float16 else image
    return function(wide, *arguments, **named).astype(image.dtype)


def opencv_affine(image, matrix, size, name, fill=FILL):
    flags = FILTERS.index(name) | cv2.WARP_INVERSE_MAP
    named = {"flags": flags, "borderValue": fill}
    return by_opencv(cv2.warpAffine, image, matrix, size[::-1], **named)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.uint16, np.float16])
def test_every_dtype_and_number_of_channels(device, dtype, name):
    for channels in (1, 2, 3, 4):
        images = ragged(channels, dtype)
        fill = np.array(FILL[:channels]) / (256 if np.issubdtype(dtype, np.floating) else 1)
        actual = ops.warp_affine(
            on_device(images, device), EXACT_MATRIX, (37, 83), name, "constant", fill.tolist(), True
        )
        expected = (opencv_affine(i, EXACT_MATRIX, (37, 83), name, fill=fill) for i in images)
        assert_close(actual, expected, tolerance_of(dtype, name))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("border", BORDERS[1:])
def test_borders(device, border, name):
    images = ragged(3)
    actual = ops.warp_affine(
        on_device(images, device), EXACT_MATRIX, (20, 70), name, border, inverse_map=True
    )
    # The border is made first, because OpenCV 5.1's bicubic loses its place far outside.
    framed = (cv2.copyMakeBorder(image, *[80] * 4, BORDERS.index(border)) for image in images)
    matrix = np.add(EXACT_MATRIX, [0, 0, 80])
    expected = (opencv_affine(image, matrix, (20, 70), name) for image in framed)
    assert_close(actual, expected, tolerance_of(np.uint8, name))


@needs_opencv_5
@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("rows", [2, 3])
def test_any_matrix_in_either_direction(device, rows, dtype, name):
    ours = ops.warp_affine if rows == 2 else ops.warp_perspective
    theirs = cv2.warpAffine if rows == 2 else cv2.warpPerspective
    image = noise((60, 150, 3), dtype)
    for is_inverse in (False, True):
        tensor = pf.as_tensor(image).to(device)
        actual = ours(tensor, SLANTED[:rows], interpolation=name, inverse_map=is_inverse)
        flags = FILTERS.index(name) | is_inverse * cv2.WARP_INVERSE_MAP
        expected = theirs(image, SLANTED[:rows], (150, 60), flags=flags)
        distance = np.abs(actual.to("cpu").numpy().astype(np.float64) - expected)
        if name == "nearest":
            assert distance.any(axis=2).mean() < 0.01
        else:
            assert distance.max() <= (1 if dtype == np.uint8 else 150e-6)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_every_path_gives_the_same_bits(device, dtype, name):
    """Two of three channels are not dense, and so take the general code."""
    whole = noise((50, 140, 3), dtype)
    planes = np.ascontiguousarray(whole.transpose(2, 0, 1))

    def warp(tensor, channels=3):
        result = ops.warp_perspective(tensor, SLANTED, (45, 133), name, 0, FILL[:channels])
        return result.to("cpu").numpy()

    general = warp(pf.as_tensor(whole[..., :2]), 2)
    dense = warp(pf.as_tensor(whole).to(device))
    assert np.array_equal(dense[..., :2], general)
    assert np.array_equal(warp(view(whole, whole[..., :2], device), 2), general)
    assert np.array_equal(warp(pf.as_tensor(planes, "CHW").to(device)), dense.transpose(2, 0, 1))
    for part in (whole[3:, 1:-2], whole[::-1, ::2]):
        assert np.array_equal(warp(view(whole, part, device)), warp(pf.as_tensor(part.copy())))


def test_the_plain_tier_gives_the_same_bits(tmp_path):
    image = noise((40, 90, 3))
    np.save(tmp_path / "in.npy", image)
    program = f"""
        import numpy as np
        image = np.load(sys.argv[1])
        warp = lambda name: pf.ops.warp_perspective(image, {SLANTED.tolist()}, None, name).numpy()
        np.save(sys.argv[2], [warp(name) for name in {FILTERS}])
    """
    output_of(program, tmp_path / "in.npy", tmp_path / "out.npy", PIXFEED_SIMD="c")
    for name, plain in zip(FILTERS, np.load(tmp_path / "out.npy"), strict=True):
        assert np.array_equal(ops.warp_perspective(image, SLANTED, None, name).numpy(), plain)


def test_a_matrix_and_a_size_for_each_sample(device):
    images = ragged(3)
    shifts = np.arange(4).reshape(4, 1, 1) * [0, 0, 1.25]
    matrices, sizes = EXACT_MATRIX + shifts, [(3, 4), (1, 1), (33, 65), (8, 200)]
    actual = ops.warp_affine(on_device(images, device), matrices, sizes, inverse_map=True)
    expected = [
        opencv_affine(*own, "bilinear", fill=0) for own in zip(images, matrices, sizes, strict=True)
    ]
    assert_close(actual, expected, 1)


@pytest.mark.parametrize("name", FILTERS)
def test_the_identity_at_any_scale_changes_nothing(device, name):
    images = ragged(3)
    for scale in (1, -1, 2.0**-200, 2.0**50):
        actual = ops.warp_perspective(on_device(images, device), np.eye(3) * scale, None, name)
        assert_close(actual, images)


def test_opencvs_constants_keep_their_meaning():
    image = noise((20, 30, 3))
    actual = ops.warp_affine(image, SLANTED[:2], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT_101)
    expected = ops.warp_affine(image, SLANTED[:2], None, "bicubic", "reflect101")
    assert np.array_equal(actual.numpy(), expected.numpy())
    with pytest.raises(ValueError, match="interpolation"):
        ops.warp_affine(image, SLANTED[:2], interpolation=cv2.INTER_LANCZOS4)


def test_wrong_matrices():
    image = noise((5, 5, 3))
    with pytest.raises(ValueError, match="warp_affine.*matrix has no inverse"):
        ops.warp_affine(image, [[1, 2, 0], [2, 4, 0]])
    with pytest.raises(ValueError, match="matrix"):
        ops.warp_perspective(image, EXACT_MATRIX)
    with pytest.raises(ValueError, match="matrix"):
        ops.warp_affine(image, [[1, 0, np.nan], [0, 1, 0]])
    for transposed in (EXACT_MATRIX.T, [EXACT_MATRIX.T]):
        with pytest.raises(TypeError, match="it is 3x2"):
            ops.warp_affine(image, transposed)
    with pytest.raises(ValueError, match="border_value has 2 numbers"):
        ops.warp_affine(image, EXACT_MATRIX, border_value=(1, 2))
    flat = ops.warp_affine(image, [[0, 0, 2], [0, 0, 1]], inverse_map=True)
    assert (flat.numpy() == image[1, 2]).all()


def random_map(height, width, reach, seed=0):
    """In 32nds of a pixel, as every OpenCV takes them."""
    generator = np.random.default_rng(seed)
    return generator.integers(-96, 32 * np.add(reach, 3), (height, width, 2)).astype("f4") / 32


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.uint16])
def test_remap(device, dtype, name):
    # OpenCV 5.0's bicubic never returns from reflect101 on a side of one pixel.
    hangs = name == "bicubic" and cv2.__version__.startswith("5.0.")
    borders = ("wrap", "constant", "reflect" if hangs else "reflect101")
    for channels, border in zip((1, 3, 4), borders, strict=True):
        images = ragged(channels, dtype)
        sizes = [(2, 9), (1, 1), (5, 16), (35, 77)]
        maps = [random_map(*s, i.shape[1::-1]) for s, i in zip(sizes, images, strict=True)]
        actual = ops.remap(on_device(images, device), maps, name, border, 1)
        named = {"borderMode": BORDERS.index(border), "borderValue": (1,) * 4}
        expected = (
            cv2.remap(image, own, None, FILTERS.index(name), **named)
            for image, own in zip(images, maps, strict=True)
        )
        assert_close(actual, expected, tolerance_of(dtype, name))


def test_one_map_in_any_form_serves_all_samples(device):
    images = [noise((30, 40, 3), seed=seed) for seed in range(3)]
    batch, points = on_device(images, device), random_map(21, 34, (40, 30))
    expected = [cv2.remap(image, points, None, cv2.INTER_LINEAR) for image in images]
    places = np.dstack(np.meshgrid(np.arange(34), np.arange(21))).astype(np.float32)
    assert_close(ops.remap(batch, points), expected, 1)
    assert_close(ops.remap(batch, points.astype(np.float64)), expected, 1)
    assert_close(ops.remap(batch, np.asfortranarray(points)), expected, 1)
    assert_close(ops.remap(batch, ops.merge(points[..., 0], points[..., 1])), expected, 1)
    assert_close(ops.remap(batch, points - places, relative=True), expected, 1)


@pytest.mark.parametrize("name", FILTERS)
def test_points_that_are_nowhere(device, name):
    image = noise((9, 9, 3))
    batch = on_device([image], device)
    points = np.tile(np.float32([np.nan, np.inf, -np.inf, 3e38, -2e9]), (2, 16)).reshape(2, 40, 2)
    assert (arrays(ops.remap(batch, points, name, border_value=9))[0] == 9).all()
    for border in BORDERS[1:]:
        pixels = arrays(ops.remap(batch, points, name, border))[0].reshape(-1, 1, 3)
        assert (pixels == image.reshape(1, -1, 3)).all(axis=2).any(axis=1).all()


def test_a_wrong_map():
    for shape in ((4, 4, 3), (4, 4), (0, 4, 2)):
        with pytest.raises(ValueError, match="remap: sample 0: map is .* it must be HxWx2"):
            ops.remap(noise((5, 5, 3)), np.zeros(shape, np.float32))


def test_annotations_follow(device):
    from annotated import applied, assert_same_target, random_sample
    from torchvision.transforms.v2 import functional as F

    image, target = random_sample(np.random.default_rng(1))
    mirror = [[-1, 0, image.shape[2] - 1], [0, 1, 0]]
    _, actual = ops.warp_affine((image, target), mirror, device=device)
    assert_same_target(actual, applied(F.hflip, target))

    del target["masks"]  # uint8 cannot hold -1
    named = {"border_value": 9, "mask_fill": -1, "device": device}
    _, actual = ops.warp_perspective((image, target), SLANTED, 70, **named)
    points = cv2.perspectiveTransform(target["points"].numpy(), SLANTED)
    assert np.allclose(actual["points"].numpy(), points, atol=1e-4)
    labels = target["map"].numpy().astype(np.float32)
    mask = cv2.warpPerspective(labels, SLANTED, (70, 70), flags=cv2.INTER_NEAREST, borderValue=-1)
    assert (actual["map"].cpu().numpy() != mask).mean() < 0.002

    _, actual = ops.copy_make_border((image, target), 1, 2, 3, 4, **named)
    assert_same_target(actual, applied(lambda x: F.pad(x, [3, 1, 4, 2], -1), target))


def test_in_a_pipeline_with_other_nodes_as_matrices_and_maps(device):
    images = ragged(3)
    matrices = [np.add(EXACT_MATRIX, [0, 0, 1.25 * i]) for i in range(4)]
    maps = [random_map(3 + i, 9, (20, 20), i) for i in range(4)]

    @pf.pipeline(batch_size=4, device=device)
    def graph():
        image, matrix, points = (ops.external_source([own]) for own in (images, matrices, maps))
        warped = ops.warp_affine(image.to(device), matrix, (20, 24), inverse_map=True)
        framed = ops.copy_make_border(ops.merge(ops.split(warped)[::-1]), 1, 2, 3, 4, "wrap")
        return ops.remap(framed, points.to(device), "nearest")

    def by_hand(image, matrix, points):
        warped = opencv_affine(image, matrix, (20, 24), "bilinear", 0)[..., ::-1].copy()
        framed = cv2.copyMakeBorder(warped, 1, 2, 3, 4, cv2.BORDER_WRAP)
        return cv2.remap(framed, points, None, cv2.INTER_NEAREST)

    assert_close(graph().run(), map(by_hand, images, matrices, maps), 1)
