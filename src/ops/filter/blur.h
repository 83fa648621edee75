/* A Gaussian blur goes down the columns and then along the rows. Its kernel is symmetric, so weight
 * k multiplies the sum of the two values k away; the middle value counts twice, at half its weight.
 *
 * uint8 with a short kernel, the usual case, takes integer sums, whose order is each device's own
 * choice. Other kernels go to the neighbourhood filters' separable sums, unless they are too long
 * for those. They then take sums in float32, from the middle outwards. */
#ifndef PXF_OPS_FILTER_BLUR_H
#define PXF_OPS_FILTER_BLUR_H

#include "ops/neighborhood/window.h"

enum {
    PXF_BLUR_SHORT_RADIUS = 16,
    PXF_BLUR_WEIGHT_BITS = 15,
    PXF_BLUR_KEPT_BITS = 6, /* of fraction between the axes; two values then add up in an int16 */
    PXF_BLUR_DOWN_SHIFT = PXF_BLUR_WEIGHT_BITS - PXF_BLUR_KEPT_BITS,
    PXF_BLUR_ACROSS_SHIFT = PXF_BLUR_WEIGHT_BITS + PXF_BLUR_KEPT_BITS,
    /* A tile's rows of bytes have a margin at each end, which is blurred down but not across. */
    PXF_BLUR_NARROW_MARGIN = 16,
    PXF_BLUR_NARROW_RADIUS = 5, /* the most that it then has down */
    PXF_BLUR_WIDE_MARGIN = PXF_BLUR_SHORT_RADIUS * PXF_MAX_CHANNELS,
};

#define PXF_BLUR_TILE_LENGTH(margin) (4 * PXF_TILE_THREADS - 2 * (margin))

/* By axis. A blur in floating point has its weights in the task's data instead, PXF_Y's first. */
typedef struct pxf_blur {
    pxf_filter_window window; /* for its border, and its route, which is the margin */
    int32_t radius[2];
    int16_t weights[2][PXF_BLUR_SHORT_RADIUS + 2]; /* zero past the radius */
} pxf_blur;

/* The position that `position` shows, if each edge is a mirror through its own pixels. */
PXF_INLINE int32_t pxf_blur_reflect(int32_t position, int32_t size) {
    const int32_t period = PXF_MAX(2 * size - 2, 1);
    position = position < 0 ? -position : position;
    if (position >= period)
        position %= period;
    return position < size ? position : period - position;
}

PXF_INLINE const float *pxf_blur_float_weights(const pxf_task *task, int axis) {
    const int32_t skipped =
        axis == PXF_Y ? 0 : PXF_PARAMS_OF(task, const pxf_blur)->radius[PXF_Y] + 1;
    return (const float *)task->data + skipped;
}

/* Storing uint8 truncates. */
PXF_INLINE float pxf_blur_rounded(pxf_dtype dtype, float sum) {
    return dtype == PXF_UINT8 ? sum + 0.5F : sum;
}

#ifndef __cplusplus
#include "base/error.h"

/* The work memory of each. */
size_t pxf_blur_bytes_work_size(pxf_shape shape);
size_t pxf_blur_floats_work_size(pxf_shape shape, const pxf_blur *blur);

pxf_status pxf_blur_bytes_on_cpu(const pxf_task *task);
pxf_status pxf_blur_floats_on_cpu(const pxf_task *task);
#endif

#endif
