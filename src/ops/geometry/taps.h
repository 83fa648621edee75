/* Resampling weights with Pillow's arithmetic, for both devices. The order of every operation on a
 * double matters, and the build forbids fused multiply-adds. Padding and flips are folded into the
 * taps, so the loops over pixels know nothing of them. */
#ifndef PXF_OPS_GEOMETRY_TAPS_H
#define PXF_OPS_GEOMETRY_TAPS_H

#include "ops/geometry/mapping.h"

#include <math.h>

enum {
    PXF_WEIGHT_BITS = 22,
    PXF_WEIGHT_ONE = 1 << PXF_WEIGHT_BITS,
    PXF_WEIGHT_HALF = PXF_WEIGHT_ONE / 2,
    PXF_OPENCV_WEIGHT_BITS = 11,

    /* The fields of a row of pxf_taps. */
    PXF_TAP_FIRST = 0,
    PXF_TAP_COUNT = 1,
    PXF_TAP_WEIGHTS = 2,
};

typedef struct pxf_range {
    int32_t first, end;
} pxf_range;

PXF_INLINE int32_t *pxf_taps_row(const pxf_taps *taps, int32_t position) {
    return taps->rows + (int64_t)position * taps->pitch;
}

/* What the valid positions of `range` show. */
PXF_INLINE pxf_range pxf_beneath(const pxf_window *window, pxf_range range) {
    const int32_t first = PXF_MAX(range.first, window->first_valid);
    const int32_t count = PXF_MAX(PXF_MIN(range.end, window->end_valid) - first, 0);
    const int32_t start = window->origin + (window->step > 0 ? first : 1 - first - count);
    const pxf_range beneath = {start, start + count};
    return beneath;
}

PXF_INLINE bool pxf_filter_is_nearest(pxf_filter filter) {
    return filter == PXF_NEAREST || filter >= PXF_TORCH_NEAREST;
}

PXF_INLINE bool pxf_axis_is_resized(const pxf_axis *axis) {
    return axis->resized != axis->before.size;
}

PXF_INLINE double pxf_axis_scale(const pxf_axis *axis) {
    return (double)axis->before.size / axis->resized;
}

/* How far the filter reaches to each side, in input positions. For nearest it is only a bound. */
PXF_INLINE double pxf_support(const pxf_axis *axis, pxf_filter filter) {
    const double support = filter == PXF_BOX                                    ? 0.5
                           : filter == PXF_BICUBIC || filter == PXF_PLAIN_CUBIC ? 2
                           : filter == PXF_LANCZOS                              ? 3
                                                                                : 1;
    return support * PXF_MAX(pxf_axis_scale(axis), 1.0);
}

/* The positions of the `before` window that resized position `position` is made from. */
PXF_INLINE pxf_range pxf_reach(const pxf_axis *axis, pxf_filter filter, int32_t position) {
    pxf_range reach = {position, position + 1};
    if (pxf_axis_is_resized(axis)) {
        const double center = (position + 0.5) * pxf_axis_scale(axis);
        const double support = pxf_support(axis, filter);
        reach.first = PXF_MAX((int32_t)(center - support + 0.5), 0);
        reach.end = PXF_MIN((int32_t)(center + support + 0.5), axis->before.size);
    }
    return reach;
}

#ifndef __CUDACC__
/* The GPU's sine differs from the C library's, so only the host evaluates these two filters. */
static inline double pxf_sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static inline double pxf_windowed_sinc(pxf_filter filter, double x) {
    if (filter == PXF_LANCZOS)
        return x >= -3 && x < 3 ? pxf_sinc(x) * pxf_sinc(x / 3) : 0;
    x = fabs(x);
    return x == 0 ? 1 : x < 1 ? pxf_sinc(x) * ((double)0.54F + (double)0.46F * cos(x * M_PI)) : 0;
}
#endif

PXF_INLINE double pxf_filter_at(pxf_filter filter, double x) {
#ifndef __CUDACC__
    if (filter == PXF_HAMMING || filter == PXF_LANCZOS)
        return pxf_windowed_sinc(filter, x);
#endif
    if (filter == PXF_BOX)
        return x > -0.5 && x <= 0.5;
    x = fabs(x);
    if (filter == PXF_BILINEAR)
        return x < 1 ? 1 - x : 0;
    /* Keys's cubic with a = -0.5. */
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

/* Starts a row that reads what `reach` shows, with its first weight one. */
PXF_INLINE void pxf_start_row(const pxf_axis *axis, pxf_range reach, int32_t *row) {
    const pxf_range read = pxf_beneath(&axis->before, reach);
    row[PXF_TAP_COUNT] = read.end - read.first;
    row[PXF_TAP_FIRST] = row[PXF_TAP_COUNT] ? read.first : 0;
    row[PXF_TAP_WEIGHTS] = PXF_WEIGHT_ONE;
}

/* Fills the row of output position `position`. The filter is not nearest. */
PXF_INLINE void pxf_compute_row(const pxf_axis *axis, pxf_filter filter, int32_t position,
                                int32_t *row) {
    const pxf_window *before = &axis->before, *after = &axis->after;
    const int32_t resized = after->origin + after->step * position;
    const bool valid = position >= after->first_valid && position < after->end_valid;
    const pxf_range nothing = {0, 0};
    const pxf_range reach = valid ? pxf_reach(axis, filter, resized) : nothing;
    pxf_start_row(axis, reach, row);
    if (!pxf_axis_is_resized(axis))
        return;

    const double center = (resized + 0.5) * pxf_axis_scale(axis);
    const double squeeze = 1 / PXF_MAX(pxf_axis_scale(axis), 1.0);
    double sum = 0;
    for (int32_t i = reach.first; i < reach.end; i++)
        sum += pxf_filter_at(filter, (i - center + 0.5) * squeeze);
    const int32_t first = row[PXF_TAP_FIRST], count = row[PXF_TAP_COUNT];
    for (int32_t tap = 0; tap < count; tap++) {
        const int32_t i = (first + tap - before->origin) * before->step;
        const double raw = pxf_filter_at(filter, (i - center + 0.5) * squeeze);
        const double weight = sum != 0 ? raw / sum : raw;
        row[PXF_TAP_WEIGHTS + tap] = (int32_t)(weight * PXF_WEIGHT_ONE + (weight < 0 ? -0.5 : 0.5));
    }
}

#ifndef __cplusplus
/* Sets the pitch, and returns the bytes that the axis's rows need. */
size_t pxf_taps_measure(const pxf_mapping *mapping, int axis, pxf_taps *taps);

void pxf_taps_compute(const pxf_mapping *mapping, int axis, const pxf_taps *taps);

static inline bool pxf_taps_need_host(const pxf_mapping *mapping) {
    const pxf_filter filter = mapping->filter;
    return filter == PXF_NEAREST || filter == PXF_HAMMING || filter == PXF_LANCZOS;
}
#endif

#endif
