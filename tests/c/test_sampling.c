/* Warps, remap, resizes and rearrangements from C, on sizes around those of the kernels' tiles, so
 * that the sanitizers see their edges. The devices must agree. */
#include "support/batches.h"
#include "support/check.h"

static const int64_t sizes[][2] = {{1, 1}, {2, 7}, {33, 65}, {5, 277}};
static const char *const filters[] = {"nearest", "bilinear", "bicubic"};
static const char *const borders[] = {"constant", "replicate", "reflect", "wrap", "reflect101"};

/* Its memory has exactly its size. float32 numbers are from -4 to `most`. */
typedef struct input {
    void *data;
    pxf_batch *batch;
} input;

static input make_input(pxf_tensor tensor, int most) {
    size_t count = 1;
    for (int32_t axis = 0; axis < tensor.ndim; axis++)
        count *= (size_t)tensor.shape[axis];
    input own = {tensor.data = allocate(count * (tensor.dtype == PXF_UINT8 ? 1 : sizeof(float)))};
    for (size_t i = 0; i < count; i++)
        if (tensor.dtype == PXF_UINT8)
            ((uint8_t *)own.data)[i] = (uint8_t)random_between(0, UINT8_MAX);
        else
            ((float *)own.data)[i] = (float)random_between(-400, 100 * most) / 100;
    CHECK_OK(pxf_batch_wrap(&tensor, NULL, &own.batch));
    return own;
}

static void release_input(input own) {
    pxf_batch_release(own.batch);
    free(own.data);
}

static void check_step(pxf_batch *images, pxf_step step) {
    pxf_transform *transform = make_transform(&step, 1);
    pxf_batch *moved = NULL;
    CHECK_OK(pxf_batch_to(images, GPU, &moved));
    pxf_batch *expected = applied(transform, images, NULL),
              *actual = applied(transform, moved, NULL);
    CHECK(batches_have_equal_values(actual, expected));
    pxf_batch_release(expected);
    pxf_batch_release(actual);
    pxf_batch_release(moved);
    pxf_transform_release(transform);
}

/* Leaves the CPU's results in `outputs`, if that is not NULL. */
static void check_operator(pxf_step step, pxf_batch *const *inputs, size_t count,
                           pxf_batch **outputs) {
    pxf_batch *moved[4] = {NULL}, *expected[4] = {NULL}, *actual[4] = {NULL};
    for (size_t i = 0; i < count; i++)
        CHECK_OK(pxf_batch_to(inputs[i], GPU, &moved[i]));
    CHECK_OK(pxf_op_run(&step, inputs, count, NULL, expected));
    CHECK_OK(pxf_op_run(&step, moved, count, NULL, actual));
    for (size_t i = 0; i < COUNT(moved); i++) {
        CHECK(!expected[i] || batches_have_equal_values(actual[i], expected[i]));
        pxf_batch_release(moved[i]);
        pxf_batch_release(actual[i]);
        if (outputs)
            outputs[i] = expected[i];
        else
            pxf_batch_release(expected[i]);
    }
}

static void for_each_image(void (*check)(pxf_batch *images, const int64_t *shape)) {
    for (size_t size = 0; size < COUNT(sizes); size++)
        for (int64_t channels = 1; channels <= 4; channels++)
            for (int is_float = 0; is_float < 2; is_float++) {
                const int64_t shape[] = {sizes[size][0], sizes[size][1], channels};
                describe_case("%dx%dx%d, float %d", (int)shape[0], (int)shape[1], (int)channels,
                              is_float);
                const input own = make_input((pxf_tensor){NULL,
                                                          PXF_CPU,
                                                          is_float ? PXF_FLOAT32 : PXF_UINT8,
                                                          4,
                                                          "NHWC",
                                                          {2, shape[0], shape[1], channels}},
                                             1);
                check(own.batch, shape);
                release_input(own);
            }
}

static void check_warps(pxf_batch *images, const int64_t *shape) {
    const input map =
        make_input((pxf_tensor){NULL, PXF_CPU, PXF_FLOAT32, 3, "", {3, 67, 2}}, (int)shape[0] + 4);
    for (size_t i = 0; i < COUNT(filters); i++) {
        const pxf_arg filter = PXF_TEXT("interpolation", filters[i]),
                      border = PXF_TEXT("border", borders[random_between(0, 4)]);
        /* The first reads up to the very last pixel. */
        check_step(images, (pxf_step)PXF_STEP("warp_affine", filter, border,
                                              PXF_NUMBERS("matrix", 1, 0, -0.4, 0, 1, -0.4)));
        check_step(images, (pxf_step)PXF_STEP(
                               "warp_perspective", filter, border, PXF_NUMBERS("size", 9, 70),
                               PXF_NUMBERS("matrix", 1, 0.2, 1, -0.1, 1, 2, 0.03, 0.01, 1)));
        check_operator((pxf_step)PXF_STEP("remap", filter, border),
                       (pxf_batch *[]){images, map.batch}, 2, NULL);
    }
    release_input(map);
}

static void check_resizes(pxf_batch *images, const int64_t *shape) {
    const pxf_arg size = PXF_NUMBERS("size", (double)shape[0] + 1, 259);
    for (size_t i = 0; i < COUNT(filters); i++) {
        const pxf_arg filter = PXF_TEXT("interpolation", filters[i]);
        check_step(images, (pxf_step)PXF_STEP("resize", size, filter));
        check_step(images,
                   (pxf_step)PXF_STEP("resize", size, filter, PXF_TEXT("reference", "opencv")));
    }
}

static void check_rearrangements(pxf_batch *images, const int64_t *shape) {
    for (size_t i = 0; i < COUNT(borders); i++)
        check_step(images, (pxf_step)PXF_STEP("copy_make_border", PXF_NUMBERS("top", 3),
                                              PXF_NUMBERS("left", random_between(0, 20)),
                                              PXF_NUMBERS("right", random_between(0, 20)),
                                              PXF_TEXT("border", borders[i])));
    check_operator((pxf_step){"stack"}, (pxf_batch *[]){images, images, images}, 3, NULL);
    pxf_batch *planes[4], *merged[4];
    check_operator((pxf_step)PXF_STEP("split", PXF_NUMBERS("channels", (double)shape[2])), &images,
                   1, planes);
    check_operator((pxf_step){"merge"}, planes, (size_t)shape[2], merged);
    CHECK(batches_are_equal(merged[0], images));
    pxf_batch_release(merged[0]);
    for (size_t i = 0; i < COUNT(planes); i++)
        pxf_batch_release(planes[i]);
}

static void warps(void) {
    for_each_image(check_warps);
}

static void resizes(void) {
    for_each_image(check_resizes);
}

static void rearrangements(void) {
    for_each_image(check_rearrangements);
}

static void volumes(void) {
    const char *const modes[] = {"nearest", "nearest-exact", "trilinear", "area"};
    for (int i = 0; i < 24; i++) {
        const input own = make_input(
            (pxf_tensor){NULL,
                         PXF_CPU,
                         i % 3 ? PXF_UINT8 : PXF_FLOAT32,
                         4,
                         "DHWC",
                         {random_between(1, 20), random_between(1, 9), random_between(1, 9), 3}},
            1);
        check_operator(
            (pxf_step)PXF_STEP("resize_volume", PXF_TEXT("interpolation", modes[i % 4]),
                               PXF_NUMBERS("size", random_between(1, 40), random_between(1, 12),
                                           random_between(1, 12))),
            &own.batch, 1, NULL);
        release_input(own);
    }
}

int main(void) {
    announce_gpu();
    RUN(warps);
    RUN(resizes);
    RUN(rearrangements);
    RUN(volumes);
}
