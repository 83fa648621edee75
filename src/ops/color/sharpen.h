/* ImageEnhance.Sharpness: a blend with a 3x3 smoothing that leaves the border alone. */
#ifndef PXF_OPS_COLOR_SHARPEN_H
#define PXF_OPS_COLOR_SHARPEN_H

#include "ops/color/bytes.h"
#include "ops/color/floats.h"
#include "ops/neighborhood/window.h"

enum {
    PXF_SMOOTH_EXTRA = 4, /* the centre's weight, beyond the 1 that all nine have */
    PXF_SMOOTH_TOTAL = 9 + PXF_SMOOTH_EXTRA,
};

typedef struct pxf_sharpening {
    pxf_filter_window window;
    float factor;
} pxf_sharpening;

PXF_INLINE float pxf_sharpness_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_sharpening)->factor;
}

/* Pillow sums floats, but thirteenths are never near enough to a half for that to show. */
PXF_INLINE int32_t pxf_sharpen_level(int32_t sum_of_nine, int32_t center, float factor) {
    const uint16_t rounded =
        (uint16_t)(sum_of_nine + PXF_SMOOTH_EXTRA * center + PXF_SMOOTH_TOTAL / 2);
    return pxf_blend_level(rounded / PXF_SMOOTH_TOTAL, center, factor);
}

/* `sum_of_nine` is added up row by row. */
PXF_INLINE float pxf_sharpen_float(float sum_of_nine, float center, float factor) {
    const float smooth = (sum_of_nine + (float)PXF_SMOOTH_EXTRA * center) / (float)PXF_SMOOTH_TOTAL;
    return center + (smooth - center) * (1 - factor);
}

#endif
