/* Blurring inside boxes. Integers are summed exactly, so their window can slide. Floats are summed
 * afresh for each pixel, down the columns and then across, so that both devices round alike. */
#ifndef PXF_OPS_DRAW_BOX_BLUR_H
#define PXF_OPS_DRAW_BOX_BLUR_H

#include "ops/draw/bounds.h"
#include "ops/opencv.h"
#include "ops/task.h"

#include <math.h>

enum {
    PXF_BOX_BLUR_THREADS = 256,
    PXF_BOX_BLUR_TILE = 32,
    PXF_BOX_BLUR_LARGEST = 255, /* with which a sum of uint16 just fits in 32 bits */
};

/* A task's parameters. Its `out` starts as a copy of `in`. */
typedef struct pxf_box_blur {
    pxf_array boxes;
    int32_t size;
} pxf_box_blur;

/* Every pixel of which the box covers any part. */
PXF_INLINE pxf_bounds pxf_blurred_bounds(const pxf_task *task, int32_t index) {
    double at[4] = {0, 0, 0, 0};
    if (!pxf_read_row(&PXF_PARAMS_OF(task, const pxf_box_blur)->boxes, index, at))
        return pxf_bounds_of(0, 0, 0, 0);
    return pxf_bounds_within(
        pxf_bounds_of((int32_t)PXF_MIN(at[0], at[2]), (int32_t)PXF_MIN(at[1], at[3]),
                      (int32_t)ceil(PXF_MAX(at[0], at[2])), (int32_t)ceil(PXF_MAX(at[1], at[3]))),
        task->out.shape);
}

PXF_INLINE int32_t pxf_reflected(int32_t index, int32_t size) {
    return pxf_border_index(index, size, PXF_BORDER_REFLECT101);
}

/* `x` is inside the image. */
PXF_INLINE float pxf_sum_floats_down(const pxf_image *image, int32_t y, int32_t x, int32_t channel,
                                     int32_t size) {
    float sum = 0;
    for (int32_t row = y - size / 2; row <= y + size / 2; row++)
        sum += pxf_load(image, pxf_reflected(row, image->shape.height), x, channel);
    return sum;
}

PXF_INLINE float pxf_mean_of_columns(const float *sums, int32_t stride, int32_t size) {
    float sum = 0;
    for (int32_t i = 0; i < size; i++)
        sum += sums[i * stride];
    return sum / (float)(size * size);
}

#endif
