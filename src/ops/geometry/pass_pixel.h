/* What the pass's kernels share with the host. */
#ifndef PXF_OPS_GEOMETRY_PASS_PIXEL_H
#define PXF_OPS_GEOMETRY_PASS_PIXEL_H

#include "ops/geometry/taps_variants.h"
#include "ops/task.h"

enum {
    PXF_PASS_TILE = 32, /* a thread block makes a square of output pixels */
    PXF_PASS_THREADS = 256,
    PXF_TAPS_THREADS = 256,
};

/* For a launch with `parts` thread blocks for each axis of each task. */
typedef struct pxf_taps_args {
    const pxf_task *tasks;
    uint32_t parts;
} pxf_taps_args;

/* Floating-point images are resampled in float32 with no rounding between the axes. */
PXF_INLINE void pxf_pass_float_pixel(const pxf_task *task, int32_t y, int32_t x) {
    const int32_t *rows = pxf_taps_row(&task->pass.taps[PXF_Y], y);
    const int32_t *columns = pxf_taps_row(&task->pass.taps[PXF_X], x);
    const float unit = 1.0F / PXF_WEIGHT_ONE;
    /* Only negative zero leaves every value as it is when added to it. */
    const float start = rows[PXF_TAP_COUNT] && columns[PXF_TAP_COUNT] ? -0.0F : 0.0F;
    for (int32_t channel = 0; channel < task->out.shape.channels; channel++) {
        float sum = start;
        for (int32_t i = 0; i < rows[PXF_TAP_COUNT]; i++) {
            float line = start;
            for (int32_t j = 0; j < columns[PXF_TAP_COUNT]; j++)
                line += (float)columns[PXF_TAP_WEIGHTS + j] * unit *
                        pxf_load(&task->in, rows[PXF_TAP_FIRST] + i, columns[PXF_TAP_FIRST] + j,
                                 channel);
            sum += (float)rows[PXF_TAP_WEIGHTS + i] * unit * line;
        }
        pxf_store(&task->out, y, x, channel, sum);
    }
}

/* Whether uint8 keeps more than 8 bits between the axes, as it does in OpenCV. */
PXF_INLINE bool pxf_pass_is_wide(const pxf_mapping *mapping) {
    return mapping->rounding == PXF_ROUND_AS_OPENCV || mapping->rounding == PXF_ROUND_ONCE;
}

/* `corner` is the pixel under the first tap of both axes. Here each must have a tap. */
PXF_INLINE void pxf_opencv_levels(const pxf_image *in, const uint8_t *corner, const int32_t *rows,
                                  const int32_t *columns, int32_t *levels) {
    const int spare_bits = PXF_WEIGHT_BITS - PXF_OPENCV_WEIGHT_BITS;
    const int64_t right = (columns[PXF_TAP_COUNT] - 1) * in->stride_x;
    const int64_t down = (rows[PXF_TAP_COUNT] - 1) * in->stride_y;
    for (int32_t c = 0; c < PXF_MAX_CHANNELS && c < in->shape.channels; c++) {
        int32_t quarters = 2;
        for (int32_t i = 0; i < 2; i++) {
            const uint8_t *left = corner + i * down + c * in->stride_c;
            const int32_t line = left[0] * (columns[PXF_TAP_WEIGHTS] >> spare_bits) +
                                 left[right] * (columns[PXF_TAP_WEIGHTS + 1] >> spare_bits);
            quarters += (line >> 4) * (rows[PXF_TAP_WEIGHTS + i] >> spare_bits) >> 16;
        }
        levels[c] = quarters >> 2;
    }
}

PXF_INLINE void pxf_levels_rounded_once(const pxf_image *in, const uint8_t *corner,
                                        const int32_t *rows, const int32_t *columns,
                                        int32_t *levels) {
    int64_t sums[PXF_MAX_CHANNELS] = {0};
    for (int32_t i = 0; i < rows[PXF_TAP_COUNT]; i++) {
        int32_t line[PXF_MAX_CHANNELS] = {0};
        const uint8_t *pixel = corner + i * in->stride_y;
        for (int32_t j = 0; j < columns[PXF_TAP_COUNT]; j++, pixel += in->stride_x)
            for (int32_t c = 0; c < PXF_MAX_CHANNELS && c < in->shape.channels; c++)
                line[c] += pixel[c * in->stride_c] * columns[PXF_TAP_WEIGHTS + j];
        for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
            sums[c] += (int64_t)line[c] * rows[PXF_TAP_WEIGHTS + i];
    }
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        levels[c] =
            (int32_t)((sums[c] + (int64_t)PXF_WEIGHT_HALF * PXF_WEIGHT_ONE) >> 2 * PXF_WEIGHT_BITS);
}

PXF_INLINE void pxf_pass_wide_pixel(const pxf_task *task, int32_t y, int32_t x) {
    const int32_t *rows = pxf_taps_row(&task->pass.taps[PXF_Y], y);
    const int32_t *columns = pxf_taps_row(&task->pass.taps[PXF_X], x);
    const pxf_table *table = (const pxf_table *)task->data;
    const pxf_image in = task->in, out = task->out;
    const uint8_t *corner = pxf_element_at(&in, rows[PXF_TAP_FIRST], columns[PXF_TAP_FIRST], 0);
    int32_t levels[PXF_MAX_CHANNELS] = {0};
    if (task->pass.mapping.rounding == PXF_ROUND_ONCE)
        pxf_levels_rounded_once(&in, corner, rows, columns, levels);
    else if (rows[PXF_TAP_COUNT] && columns[PXF_TAP_COUNT])
        pxf_opencv_levels(&in, corner, rows, columns, levels);
    for (int32_t c = 0; c < PXF_MAX_CHANNELS && c < in.shape.channels; c++) {
        const uint32_t level = (uint32_t)pxf_clamp(levels[c], 0, UINT8_MAX);
        pxf_store_bits(pxf_element_at(&out, y, x, c), pxf_dtype_size(out.dtype),
                       table ? table->bits[c][level] : level);
    }
}

#endif
