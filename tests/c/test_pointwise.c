/* The operators that work on strips, from C, on sizes that end anywhere in a word, a strip or a
 * block. The devices must agree, and the sanitizers see every edge. */
#include "support/batches.h"
#include "support/check.h"

#include <stdlib.h>

typedef struct size {
    int64_t height, width;
} size;

/* Heights suit both a picture and a frame. */
static const size sizes[] = {{6, 2}, {6, 14}, {12, 20}, {6, 32}, {6, 1030}, {66, 146}};

static void *memory[3];

/* Noise that fills its memory exactly, so that reading past it is seen. */
static pxf_batch *noise(int slot, size own, int64_t channels, pxf_dtype dtype, bool is_planar) {
    const size_t count = (size_t)(own.height * own.width * channels);
    const size_t element = dtype == PXF_UINT8 ? 1 : dtype == PXF_UINT16 ? 2 : 4;
    free(memory[slot]);
    memory[slot] = allocate(count * element);
    for (size_t i = 0; i < count; i++)
        if (dtype == PXF_FLOAT32)
            ((float *)memory[slot])[i] = (float)random_between(0, 1000) / 1000;
        else if (dtype == PXF_UINT16)
            ((uint16_t *)memory[slot])[i] = (uint16_t)random_between(0, UINT16_MAX);
        else
            ((uint8_t *)memory[slot])[i] = (uint8_t)random_between(0, UINT8_MAX);
    const pxf_tensor packed = {
        memory[slot], PXF_CPU, dtype, 3, "HWC", {own.height, own.width, channels}};
    const pxf_tensor planar = {
        memory[slot], PXF_CPU, dtype, 3, "CHW", {channels, own.height, own.width}};
    pxf_batch *batch = NULL;
    CHECK_OK(pxf_batch_wrap(is_planar ? &planar : &packed, NULL, &batch));
    return batch;
}

static pxf_batch *run_on(pxf_device device, const pxf_step *step, pxf_batch *const *inputs,
                         size_t count) {
    pxf_batch *moved[3] = {NULL}, *result = NULL;
    for (size_t i = 0; i < count; i++)
        CHECK_OK(pxf_batch_to(inputs[i], device, &moved[i]));
    if (count > 1) {
        CHECK_OK(pxf_op_run(step, moved, count, NULL, &result));
    } else {
        pxf_transform *transform = make_transform(step, 1);
        result = applied(transform, moved[0], NULL);
        pxf_transform_release(transform);
    }
    CHECK(outcome_of(result, 0).status == PXF_OK);
    for (size_t i = 0; i < count; i++)
        pxf_batch_release(moved[i]);
    return result;
}

/* Of several inputs, the last is a mask. `odd` is added to each side. */
static void check_step(pxf_step step, size_t count, int64_t channels, pxf_dtype dtype, int odd) {
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        const size own = {sizes[i / 2].height + odd, sizes[i / 2].width + odd};
        describe_case("%s on %dx%dx%d of dtype %d, planar %zu", step.op, (int)own.height,
                      (int)own.width, (int)channels, dtype, i % 2);
        pxf_batch *inputs[3];
        for (size_t j = 0; j < count; j++)
            inputs[j] = j && j == count - 1 ? noise((int)j, own, 1, PXF_UINT8, false)
                                            : noise((int)j, own, channels, dtype, i % 2);
        pxf_batch *expected = run_on(PXF_CPU, &step, inputs, count);
        pxf_batch *actual = run_on(GPU, &step, inputs, count);
        CHECK(batches_are_equal(actual, expected));
        pxf_batch_release(expected);
        pxf_batch_release(actual);
        for (size_t j = 0; j < count; j++)
            pxf_batch_release(inputs[j]);
    }
}

static void check_code(const char *code, int64_t channels, pxf_dtype dtype, int odd) {
    check_step((pxf_step)PXF_STEP("cvt_color", PXF_TEXT("code", code)), 1, channels, dtype, odd);
}

static void test_frames(void) {
    for (int deep = 0; deep < 2; deep++) {
        const pxf_dtype dtype = deep ? PXF_UINT16 : PXF_UINT8;
        check_code("yuv2rgb_nv12", 1, dtype, 0);
        check_code("yuv2bgra_yv12", 1, dtype, 0);
        check_code("rgb2yuv_i420", 3, dtype, 0);
        check_code("bgra2yuv_nv21", 4, dtype, 0);
    }
}

static void test_colors(void) {
    const char *const codes[] = {"rgb2bgra", "bgr2gray", "rgb2ycrcb", "yuv2bgr",
                                 "rgb2hsv",  "hsv2bgr",  "bgr2lab",   "lab2rgb"};
    for (size_t i = 0; i < COUNT(codes); i++) {
        check_code(codes[i], 3, PXF_UINT8, -1);
        check_code(codes[i], 3, PXF_FLOAT32, -1);
    }
}

static void test_any_dtype(void) {
    const pxf_dtype dtypes[] = {PXF_UINT8, PXF_UINT16, PXF_FLOAT32};
    const double gain = 0.75;
    const pxf_step steps[] = {
        PXF_STEP("color_twist", PXF_NUMBERS("matrix", 1, 0.5, -1, 0, 2, 0, 0.3, 0.3, 0.3)),
        PXF_STEP("channel_reorder", PXF_NUMBERS("order", 2, -1)),
        PXF_STEP("convert_to", PXF_TEXT("dtype", "bfloat16"), PXF_PER_SAMPLE("alpha", &gain, 1)),
        PXF_STEP("brightness_contrast", PXF_PER_SAMPLE("contrast", &gain, 1)),
        PXF_STEP("threshold", PXF_NUMBERS("thresh", 0.5), PXF_TEXT("type", "tozero")),
    };
    for (size_t i = 0; i < COUNT(dtypes); i++) {
        for (size_t j = 0; j < COUNT(steps); j++)
            check_step(steps[j], 1, 3 + (int64_t)(j % 2), dtypes[i], -1);
        check_step((pxf_step){"histogram"}, 2, 3, dtypes[i], -1);
        check_step((pxf_step){"composite"}, 3, 3, dtypes[i], -1);
    }
}

static void test_histograms_of_bytes(void) {
    for (int odd = -1; odd <= 0; odd++) {
        check_step((pxf_step)PXF_STEP("threshold", PXF_TEXT("method", "otsu")), 1, 1, PXF_UINT8,
                   odd);
        for (int64_t channels = 1; channels <= 2; channels++)
            check_step((pxf_step)PXF_STEP("clahe", PXF_NUMBERS("tile_grid_size", 2, 3)), 1,
                       channels, PXF_UINT8, odd);
    }
}

int main(void) {
    announce_gpu();
    RUN(test_frames);
    RUN(test_colors);
    RUN(test_any_dtype);
    RUN(test_histograms_of_bytes);
    for (size_t i = 0; i < COUNT(memory); i++)
        free(memory[i]);
    return 0;
}
