/* The rows of PyTorch's and OpenCV's resizes that have one tap or two, for both devices. */
#ifndef PXF_OPS_GEOMETRY_TAPS_FEW_H
#define PXF_OPS_GEOMETRY_TAPS_FEW_H

#include "ops/geometry/taps.h"

PXF_INLINE bool pxf_has_few_taps(const pxf_mapping *mapping) {
    return pxf_filter_is_nearest(mapping->filter) || mapping->filter == PXF_GROWING_AREA ||
           mapping->rounding == PXF_ROUND_AS_OPENCV;
}

PXF_INLINE double pxf_opencv_scale(const pxf_axis *axis) {
    return 1 / ((double)axis->resized / axis->before.size);
}

/* The result may be past the last position. */
PXF_INLINE int32_t pxf_nearest_to(const pxf_axis *axis, pxf_filter filter, int32_t resized) {
    const float scale = (float)axis->before.size / (float)axis->resized;
    if (filter == PXF_OPENCV_NEAREST)
        return (int32_t)(resized * pxf_opencv_scale(axis));
    if (filter == PXF_TORCH_NEAREST)
        return (int32_t)((float)resized * scale);
    if (filter == PXF_TORCH_SMALL_NEAREST_EXACT)
        return (int32_t)(((float)resized + 0.5F) * scale);
    return (int32_t)((float)((resized + 0.5) * (double)scale - 0.5) + 0.5F);
}

/* The first of OpenCV's two taps, which may lie outside, and the weight of the second. */
PXF_INLINE int32_t pxf_opencv_place(const pxf_axis *axis, pxf_filter filter, int32_t resized,
                                    float *fraction) {
    if (filter == PXF_GROWING_AREA) {
        const int32_t below = (int32_t)(resized * pxf_opencv_scale(axis));
        const float beyond =
            (float)(resized + 1 - (below + 1) * ((double)axis->resized / axis->before.size));
        *fraction = beyond <= 0 ? 0 : beyond - floorf(beyond);
        return below;
    }
    const float place = (float)((resized + 0.5) * pxf_opencv_scale(axis) - 0.5);
    *fraction = place - floorf(place);
    return (int32_t)floorf(place);
}

/* Both of OpenCV's vertical taps may fall on an edge, and it still rounds each product on its own.
 * So under its rounding a row of one tap has a second weight, for the same position. */
PXF_INLINE void pxf_compute_two_taps(const pxf_mapping *mapping, int along, int32_t resized,
                                     int32_t *row) {
    const pxf_axis *axis = &mapping->axes[along];
    const bool as_opencv = mapping->rounding == PXF_ROUND_AS_OPENCV;
    const int32_t last = axis->before.size - 1;
    const int32_t one = as_opencv ? 1 << PXF_OPENCV_WEIGHT_BITS : PXF_WEIGHT_ONE;
    float fraction = 0;
    const int32_t below = pxf_opencv_place(axis, mapping->filter, resized, &fraction);
    const bool on_edge = below < 0 || below >= last;
    if (on_edge && !(as_opencv && along == PXF_Y))
        fraction = 0;
    const int32_t weights[] = {(int32_t)lrintf((1 - fraction) * (float)one) *
                                   (PXF_WEIGHT_ONE / one),
                               (int32_t)lrintf(fraction * (float)one) * (PXF_WEIGHT_ONE / one)};
    const int32_t first = pxf_clamp(below, 0, last);
    const pxf_range reach = {first, first + (on_edge ? 1 : 2)};
    pxf_start_row(axis, reach, row);
    row[PXF_TAP_WEIGHTS + 1] = on_edge ? weights[1] : 0;
    for (int32_t tap = 0; tap < row[PXF_TAP_COUNT]; tap++)
        row[PXF_TAP_WEIGHTS + tap] =
            weights[(row[PXF_TAP_FIRST] + tap - axis->before.origin) * axis->before.step != first];
}

/* Fills the row of output position `position`. The filter is not Pillow's nearest. */
PXF_INLINE void pxf_compute_few_taps(const pxf_mapping *mapping, int along, int32_t position,
                                     int32_t *row) {
    const pxf_axis *axis = &mapping->axes[along];
    const int32_t resized = axis->after.origin + axis->after.step * position;
    pxf_range reach = {0, 0};
    if (position < axis->after.first_valid || position >= axis->after.end_valid) {
        pxf_start_row(axis, reach, row);
    } else if (pxf_filter_is_nearest(mapping->filter)) {
        reach.first =
            PXF_MIN(pxf_nearest_to(axis, mapping->filter, resized), axis->before.size - 1);
        reach.end = reach.first + 1;
        pxf_start_row(axis, reach, row);
    } else {
        pxf_compute_two_taps(mapping, along, resized, row);
    }
}

#endif
