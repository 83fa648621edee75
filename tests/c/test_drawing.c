/* Drawing and suppression from C, on awkward sizes and wild numbers. The devices must agree. */
#include "support/batches.h"
#include "support/check.h"

#include <math.h>

enum {
    MOST_INPUTS = 6,
    CASES = 12,
};

/* Its memory has the exact size, so that a sanitizer sees any overrun. */
static pxf_batch *array_of(pxf_tensor tensor, double (*draw)(void)) {
    size_t count = 1;
    for (int32_t axis = 0; axis < tensor.ndim; axis++)
        count *= (size_t)tensor.shape[axis];
    tensor.data = allocate(count * (tensor.dtype == PXF_UINT8 ? 1 : sizeof(float)));
    for (size_t i = 0; i < count; i++)
        if (tensor.dtype == PXF_UINT8)
            ((uint8_t *)tensor.data)[i] = (uint8_t)draw();
        else
            ((float *)tensor.data)[i] = (float)draw();
    pxf_batch *batch = NULL;
    CHECK_OK(pxf_batch_wrap(&tensor, &(pxf_wrap_options){.release = free, .context = tensor.data},
                            &batch));
    return batch;
}

static double any_byte(void) {
    return random_between(0, 255);
}

static double mostly_zero(void) {
    return random_between(0, 2) == 0;
}

static double coordinate(void) {
    const double wild[] = {NAN, INFINITY, -INFINITY, 3e38, -3e38, 2e6, -2e6, 1e-40};
    return random_between(0, 15) ? random_between(-100, 700) / 10.0
                                 : wild[random_between(0, COUNT(wild) - 1)];
}

static pxf_batch *table(int rows, int columns, pxf_dtype dtype, double (*draw)(void)) {
    return array_of((pxf_tensor){NULL, PXF_CPU, dtype, 2, "", {rows, columns}}, draw);
}

static pxf_batch *column(int rows, double (*draw)(void)) {
    return array_of((pxf_tensor){NULL, PXF_CPU, PXF_FLOAT32, 1, "", {rows}}, draw);
}

/* Takes the inputs, which end with NULL. Returns whether the result differs from the first. */
static bool check_devices(pxf_step step, pxf_batch *const *inputs) {
    pxf_batch *results[2] = {NULL}, *moved[MOST_INPUTS];
    size_t count = 0;
    FOR_EACH_DEVICE (device) {
        for (count = 0; inputs[count]; count++)
            CHECK_OK(pxf_batch_to(inputs[count], device, &moved[count]));
        CHECK_OK(pxf_op_run(&step, moved, count, NULL, &results[device != PXF_CPU]));
        for (size_t i = 0; i < count; i++)
            pxf_batch_release(moved[i]);
    }
    CHECK(batches_have_equal_values(results[0], results[1]));
    const bool differs = !batches_have_equal_values(results[0], inputs[0]);
    pxf_batch_release(results[0]);
    pxf_batch_release(results[1]);
    while (count)
        pxf_batch_release(inputs[--count]);
    return differs;
}

#define ON_BOTH(step, ...) check_devices((pxf_step)step, (pxf_batch *[]){__VA_ARGS__, NULL})

static void drawing_on_awkward_images(void) {
    const int sizes[][2] = {{1, 1}, {1, 70}, {67, 1}, {33, 31}, {32, 64}, {45, 67}};
    int changes = 0;
    for (int i = 0; i < CASES; i++) {
        const int height = sizes[i / 2][0], width = sizes[i / 2][1];
        const int channels = i % 2 ? 3 : random_between(1, 4), count = random_between(1, 40);
        const pxf_dtype dtype = i % 4 == 2 ? PXF_FLOAT32 : PXF_UINT8;
        describe_case("%dx%dx%d, dtype %d, %d shapes", height, width, channels, dtype, count);
        pxf_batch *image = array_of(
            i % 3 ? (pxf_tensor){NULL, PXF_CPU, dtype, 4, "NHWC", {2, height, width, channels}}
                  : (pxf_tensor){NULL, PXF_CPU, dtype, 4, "NCHW", {2, channels, height, width}},
            any_byte);
        const pxf_arg fill = PXF_NUMBERS("fill", random_between(0, 1));
        const pxf_arg stroke = PXF_NUMBERS("width", i == CASES - 2 ? 4096 : random_between(1, 6));
        const pxf_arg font =
            PXF_NUMBERS("font_size", i == CASES - 2 ? 1024 : random_between(1, 30));
#define IMAGE pxf_batch_retain(image)
#define SHAPES(columns) table(count, columns, PXF_FLOAT32, coordinate)
#define BYTES(columns) table(count, columns, PXF_UINT8, any_byte)
#define STACK(dtype, draw, ...)                                                                    \
    array_of((pxf_tensor){NULL, PXF_CPU, dtype, 3, "", {__VA_ARGS__}}, draw)
        changes += ON_BOTH(
            PXF_STEP("draw_bounding_boxes", fill, stroke, font, PXF_NUMBERS("fill_labels", 1)),
            IMAGE, SHAPES(4), BYTES(4), BYTES(5));
        changes += ON_BOTH(PXF_STEP("draw_text", font), IMAGE, BYTES(7), SHAPES(2));
        changes += ON_BOTH(PXF_STEP("draw_lines", stroke), IMAGE, SHAPES(4), BYTES(4));
        changes += ON_BOTH(PXF_STEP("draw_circles", fill, stroke), IMAGE, SHAPES(3), BYTES(4));
        changes += ON_BOTH(PXF_STEP("draw_polygons", fill, stroke), IMAGE,
                           STACK(PXF_FLOAT32, coordinate, 3, count, 2), BYTES(4));
        changes += ON_BOTH(PXF_STEP("draw_segmentation_masks", PXF_NUMBERS("alpha", 0.4)), IMAGE,
                           STACK(PXF_UINT8, mostly_zero, 3, height, width), BYTES(4));
        changes +=
            ON_BOTH(PXF_STEP("box_blur", PXF_NUMBERS("kernel_size", i == 7 ? 255 : 2 * i + 1)),
                    IMAGE, SHAPES(4));
        changes +=
            ON_BOTH(PXF_STEP("inpaint", PXF_NUMBERS("inpaint_radius", i == 7 ? 100 : 1 + i % 4)),
                    IMAGE, table(height, width, i % 2 ? PXF_UINT8 : PXF_FLOAT32, mostly_zero));
        pxf_batch_release(image);
    }
    CHECK(changes > 5 * CASES);
}

static void suppression_at_the_edges_of_bands(void) {
    const int counts[] = {1, 31, 128, 129, 1023, 1025, 2049};
    for (size_t i = 0; i < COUNT(counts); i++) {
        const int count = counts[i];
        describe_case("%d boxes", count);
        ON_BOTH(PXF_STEP("nms", PXF_NUMBERS("iou_threshold", 0.3)), SHAPES(4),
                column(count, coordinate));
        ON_BOTH(PXF_STEP("batched_nms", PXF_NUMBERS("iou_threshold", 0.1),
                         PXF_NUMBERS("score_threshold", 3), PXF_NUMBERS("max_detections", 1000)),
                SHAPES(4), column(count, coordinate), column(count, mostly_zero));
    }
}

int main(void) {
    announce_gpu();
    RUN(drawing_on_awkward_images);
    RUN(suppression_at_the_edges_of_bands);
}
