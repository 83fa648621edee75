/* Measuring and matching from C, on awkward sizes. The devices must agree in every bit. */
#include "support/batches.h"
#include "support/check.h"

#include <math.h>

enum {
    MOST_OUTPUTS = 4,
    MOST_INPUTS = 3,
};

static const int sizes[][2] = {{1, 1}, {1, 67}, {45, 1}, {6, 6}, {17, 32}, {23, 113}, {70, 33}};

/* Whole numbers up to `most`, in memory of the exact size, so that a sanitizer sees any overrun. */
static pxf_batch *numbers(pxf_dtype dtype, const char *layout, int depth, int rows, int columns,
                          int most) {
    const size_t count = (size_t)(depth ? depth : 1) * (size_t)rows * (size_t)columns;
    void *data = allocate(count * (dtype == PXF_UINT8 ? 1 : sizeof(float)));
    for (size_t i = 0; i < count; i++) {
        const int value = random_between(0, most);
        if (dtype == PXF_FLOAT32)
            ((float *)data)[i] = random_between(0, 2000) ? (float)value : NAN;
        else if (dtype == PXF_INT32)
            ((int32_t *)data)[i] = value;
        else
            ((uint8_t *)data)[i] = (uint8_t)value;
    }
    pxf_tensor tensor = depth ? (pxf_tensor){data, PXF_CPU, dtype, 3, "", {depth, rows, columns}}
                              : (pxf_tensor){data, PXF_CPU, dtype, 2, "", {rows, columns}};
    snprintf(tensor.layout, sizeof tensor.layout, "%s", layout);
    pxf_batch *made = NULL;
    CHECK_OK(pxf_batch_wrap(&tensor, &(pxf_wrap_options){.release = free, .context = data}, &made));
    return made;
}

static void run_on(pxf_device device, const pxf_step *step, pxf_batch **inputs,
                   pxf_batch **outputs) {
    size_t count = 0;
    for (; count < MOST_INPUTS && inputs[count]; count++) {
        pxf_batch *given = inputs[count];
        CHECK_OK(pxf_batch_to(given, device, &inputs[count]));
        pxf_batch_release(given);
    }
    CHECK_OK(pxf_op_run(step, inputs, count, NULL, outputs));
}

/* Takes the inputs. Returns the length of the last output's first sample. */
static int64_t compare_devices(pxf_step step, pxf_batch **inputs) {
    pxf_batch *expected[MOST_OUTPUTS] = {NULL}, *actual[MOST_OUTPUTS] = {NULL};
    pxf_tensor last = {NULL};
    run_on(PXF_CPU, &step, inputs, expected);
    run_on(GPU, &step, inputs, actual);
    for (size_t i = 0; i < MOST_OUTPUTS && expected[i]; i++) {
        CHECK(batches_are_equal(expected[i], actual[i]));
        CHECK_OK(pxf_batch_sample(actual[i], 0, &last));
        pxf_batch_release(expected[i]);
        pxf_batch_release(actual[i]);
    }
    for (size_t i = 0; i < MOST_INPUTS; i++)
        pxf_batch_release(inputs[i]);
    return last.shape[0];
}

#define COMPARE(step, ...) compare_devices((pxf_step)step, (pxf_batch *[MOST_INPUTS]){__VA_ARGS__})

static void labels_and_extremes(void) {
    int64_t components = 0;
    for (int i = 0; i < 4 * (int)COUNT(sizes); i++) {
        const int height = sizes[i / 4][0], width = sizes[i / 4][1], depth = i % 2 * 3;
        const char *layout = depth ? "DHW" : "HW";
        const pxf_dtype dtype = i % 3 ? PXF_UINT8 : PXF_FLOAT32;
        const int connectivities[] = {4, 6, 8, 26};
        describe_case("%dx%dx%d, dtype %d", depth, height, width, dtype);
        components += COMPARE(PXF_STEP("label", PXF_NUMBERS("connectivity", connectivities[i % 4]),
                                       PXF_NUMBERS("stats", 1), PXF_NUMBERS("min_size", i % 5),
                                       PXF_NUMBERS("by_value", random_between(0, 1))),
                              numbers(dtype, layout, depth, height, width, random_between(1, 9)),
                              numbers(PXF_UINT8, layout, depth, height, width, i % 2));
        CHECK(COMPARE(PXF_STEP("min_max_loc", PXF_NUMBERS("max_locations", 1 + i)),
                      numbers(dtype, "NHW", 2, 3 * height, 3 * width, 20)) > 0);
    }
    CHECK(components > 1000);
}

static void features(void) {
    int64_t keypoints = 0;
    for (int i = 0; i < (int)COUNT(sizes); i++) {
        const int height = sizes[i][0], width = sizes[i][1];
        const double layers[] = {3, 8, 1}, sigmas[] = {1.6, 0.25, 8};
        describe_case("%dx%d", height, width);
        for (size_t k = 0; k < COUNT(layers); k++)
            keypoints += COMPARE(PXF_STEP("sift", PXF_NUMBERS("n_octave_layers", layers[k]),
                                          PXF_NUMBERS("sigma", sigmas[k]),
                                          PXF_NUMBERS("contrast_threshold", 0)),
                                 numbers(PXF_UINT8, "HW", 0, height, width, 255),
                                 numbers(PXF_UINT8, "HW", 0, height, width, 9));
    }
    CHECK(keypoints > 50);
}

static void tables(void) {
    const int counts[] = {0, 1, 4, 17, 64, 129, 513};
    const char *const norms[] = {"l2", "l1", "hamming"};
    for (int i = 0; i < 3 * (int)COUNT(counts); i++) {
        const int rows = counts[i / 3], others = counts[random_between(0, 5)];
        const int columns = random_between(1, 70), k = random_between(1, 5);
        const pxf_dtype dtype = i % 3 == 2 || i % 2 ? PXF_UINT8 : PXF_FLOAT32;
        describe_case("%d and %d rows of %d, dtype %d", rows, others, columns, dtype);
        CHECK(COMPARE(
                  PXF_STEP("pairwise_match", PXF_TEXT("norm", norms[i % 3]), PXF_NUMBERS("k", k)),
                  numbers(dtype, "", 0, rows, columns, 255),
                  numbers(dtype, "", 0, others, columns, 255)) == rows * (k < others ? k : others));
        COMPARE(PXF_STEP("pairwise_match", PXF_NUMBERS("cross_check", 1), PXF_NUMBERS("ratio", 1)),
                numbers(dtype, "", 0, rows, columns, 9), numbers(dtype, "", 0, others, columns, 9));
        COMPARE(PXF_STEP("min_area_rect", PXF_NUMBERS("corners", i % 2)),
                numbers(dtype, "N", 2, rows, 2, i * i / 2));
        CHECK(COMPARE(PXF_STEP("find_homography", PXF_NUMBERS("max_iters", 30),
                               PXF_TEXT("method", i % 3 ? "ransac" : "least_squares")),
                      numbers(dtype, "", 0, 50, 2, 30), numbers(PXF_FLOAT32, "", 0, 50, 6, 30),
                      numbers(PXF_INT32, "", 0, rows, 2, 49)) == rows);
    }
}

int main(void) {
    announce_gpu();
    RUN(labels_and_extremes);
    RUN(features);
    RUN(tables);
    return 0;
}
