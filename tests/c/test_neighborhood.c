/* Every kernel of the neighbourhood filters, on sizes around their tiles' and on images whose
 * memory ends with their last pixel. A flat image must stay flat, and the devices must agree on
 * noise. */
#include "support/batches.h"
#include "support/check.h"

typedef struct kind {
    pxf_dtype dtype;
    int size; /* of an element */
    const char *layout;
    int channels;
} kind;

static const kind kinds[] = {
    {PXF_UINT8, 1, "HWC", 3},  {PXF_UINT8, 1, "HWC", 1},   {PXF_UINT8, 1, "CHW", 2},
    {PXF_UINT16, 2, "HWC", 2}, {PXF_FLOAT32, 4, "HWC", 4},
};

static const int sizes[][2] = {{1, 1}, {35, 3}, {2, 16}, {3, 175}};

enum {
    FLAT_LEVEL = 96,
};

#define WRAPPED PXF_TEXT("border", "wrap")

/* They leave a flat image as it is. */
static const pxf_step smoothing[] = {
    PXF_STEP("average_blur", PXF_NUMBERS("ksize", 3, 6), PXF_NUMBERS("anchor", 2, 0)),
    PXF_STEP("average_blur", PXF_NUMBERS("ksize", 41, 19), WRAPPED),
    PXF_STEP("gaussian", PXF_NUMBERS("ksize", 3)),
    PXF_STEP("gaussian", PXF_NUMBERS("ksize", 7), WRAPPED),
    PXF_STEP("gaussian", PXF_NUMBERS("ksize", 11)),
    PXF_STEP("gaussian", PXF_NUMBERS("ksize", 1023, 3)),
    PXF_STEP("gaussian_blur", PXF_NUMBERS("kernel_size", 7, 11)),
    PXF_STEP("gaussian_blur", PXF_NUMBERS("kernel_size", 33)),
    PXF_STEP("median_blur", PXF_NUMBERS("ksize", 3)),
    PXF_STEP("median_blur", PXF_NUMBERS("ksize", 5)),
    PXF_STEP("median_blur", PXF_NUMBERS("ksize", 7)),
    PXF_STEP("median_blur", PXF_NUMBERS("ksize", 15, 3)),
    PXF_STEP("bilateral_filter", PXF_NUMBERS("d", 15), PXF_NUMBERS("sigma_color", 50),
             PXF_NUMBERS("sigma_space", 4), WRAPPED),
    PXF_STEP("bilateral_filter", PXF_NUMBERS("d", 17), PXF_NUMBERS("sigma_color", 50),
             PXF_NUMBERS("sigma_space", 4)),
    PXF_STEP("conv2d", PXF_NUMBERS("kernel", 3, 3, 1, -2, 1, 2, -3, 2, 1, -2, 1)),
    PXF_STEP("conv2d", PXF_NUMBERS("kernel", 1, 6, 2, 0, 0, 0, 0, -1), PXF_NUMBERS("anchor", 0)),
    PXF_STEP("laplacian", PXF_NUMBERS("ksize", 7), PXF_NUMBERS("delta", FLAT_LEVEL)),
    PXF_STEP("morphology", PXF_TEXT("op", "open")),
    PXF_STEP("morphology", PXF_TEXT("op", "dilate"), PXF_NUMBERS("iterations", 3)),
    PXF_STEP("morphology", PXF_TEXT("op", "erode"), PXF_NUMBERS("ksize", 31, 17)),
    PXF_STEP("morphology", PXF_TEXT("op", "close"), PXF_NUMBERS("ksize", 15),
             PXF_TEXT("shape", "cross")),
};

/* Noise, unless `level` is at least 0. Its memory is at `*memory`. */
static pxf_batch *make_image(kind own, const int size[2], int level, void **memory) {
    const int count = size[0] * size[1] * own.channels;
    *memory = allocate((size_t)(count * own.size));
    for (int i = 0; i < count; i++) {
        const int value = level < 0 ? random_between(0, UINT8_MAX) : level;
        if (own.dtype == PXF_UINT8)
            ((uint8_t *)*memory)[i] = (uint8_t)value;
        else if (own.dtype == PXF_UINT16)
            ((uint16_t *)*memory)[i] = (uint16_t)value;
        else
            ((float *)*memory)[i] = (float)value;
    }
    pxf_tensor tensor = {*memory, PXF_CPU, own.dtype,
                         4,       "NHWC",  {1, size[0], size[1], own.channels}};
    if (own.layout[0] == 'C')
        tensor = (pxf_tensor){*memory, PXF_CPU, own.dtype,
                              4,       "NCHW",  {1, own.channels, size[0], size[1]}};
    pxf_batch *batch = NULL;
    CHECK_OK(pxf_batch_wrap(&tensor, NULL, &batch));
    return batch;
}

/* With an `expected` level, both devices must give it everywhere. */
static void check_step(const pxf_step *step, kind own, const int size[2], int level, int expected) {
    describe_case("%s on dtype %d, %s, %dx%dx%d", step->op, own.dtype, own.layout, size[0], size[1],
                  own.channels);
    void *memory[2];
    pxf_transform *transform = make_transform(step, 1);
    pxf_batch *image = make_image(own, size, level, &memory[0]), *moved = NULL;
    pxf_batch *flat = make_image(own, size, expected, &memory[1]);
    CHECK_OK(pxf_batch_to(image, GPU, &moved));
    pxf_batch *on_host = applied(transform, image, NULL), *on_gpu = applied(transform, moved, NULL);
    CHECK(batches_are_equal(on_host, on_gpu));
    CHECK(expected < 0 || batches_are_equal(on_host, flat));
    pxf_batch *const all[] = {image, moved, flat, on_host, on_gpu};
    for (size_t i = 0; i < COUNT(all); i++)
        pxf_batch_release(all[i]);
    pxf_transform_release(transform);
    free(memory[0]);
    free(memory[1]);
}

static void check_everywhere(const pxf_step *step, size_t kind_count, int expected) {
    for (const kind *own = kinds; own != kinds + kind_count; own++) {
        for (size_t size = 0; size < COUNT(sizes); size++)
            check_step(step, *own, sizes[size], -1, -1);
        if (own->dtype != PXF_FLOAT32) /* whose weights need not add up exactly */
            check_step(step, *own, sizes[1], FLAT_LEVEL, expected);
    }
}

static void smoothing_filters(void) {
    for (size_t i = 0; i < COUNT(smoothing); i++)
        check_everywhere(&smoothing[i], COUNT(kinds), FLAT_LEVEL);
}

static void differences(void) {
    const size_t kinds_of_uint8 = 3;
    check_everywhere(&(pxf_step)PXF_STEP("morphology", PXF_TEXT("op", "tophat")), COUNT(kinds), 0);
    check_everywhere(&(pxf_step)PXF_STEP("adaptive_threshold", PXF_NUMBERS("c", 1)), kinds_of_uint8,
                     UINT8_MAX);
    check_everywhere(&(pxf_step)PXF_STEP("adjust_sharpness", PXF_NUMBERS("sharpness_factor", 1.7)),
                     kinds_of_uint8, FLAT_LEVEL);
}

static void a_kernel_must_have_its_values(void) {
    const pxf_step steps[] = {PXF_STEP("conv2d", PXF_NUMBERS("kernel", 2, 2, 1, 1, 1)),
                              PXF_STEP("conv2d", PXF_NUMBERS("kernel", 1, 1, 1, 1)),
                              PXF_STEP("conv2d", PXF_NUMBERS("kernel", 0.5, 2, 1))};
    pxf_transform *transform = NULL;
    for (size_t i = 0; i < COUNT(steps); i++)
        CHECK_FAILS(pxf_transform_create(&steps[i], 1, &transform), PXF_ERROR_ARGUMENT,
                    "kernel is");
}

int main(void) {
    announce_gpu();
    RUN(smoothing_filters);
    RUN(differences);
    RUN(a_kernel_must_have_its_values);
}
