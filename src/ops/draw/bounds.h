/* Rectangles of pixels, and reading coordinates that may be anything. */
#ifndef PXF_OPS_DRAW_BOUNDS_H
#define PXF_OPS_DRAW_BOUNDS_H

#include "ops/math/array.h"

enum {
    PXF_FARTHEST = 2 * PXF_MAX_SIDE, /* coordinates are clamped to this, either way */
    PXF_MOST_SHAPES = 1 << 16,       /* in one sample */
};

/* `right` and `bottom` are outside it. */
typedef struct __attribute__((aligned(16))) pxf_bounds {
    int32_t left, top, right, bottom;
} pxf_bounds;

PXF_INLINE pxf_bounds pxf_bounds_of(int32_t left, int32_t top, int32_t right, int32_t bottom) {
    const pxf_bounds bounds = {left, top, right, bottom};
    return bounds;
}

PXF_INLINE bool pxf_bounds_are_empty(pxf_bounds bounds) {
    return bounds.left >= bounds.right || bounds.top >= bounds.bottom;
}

PXF_INLINE pxf_bounds pxf_bounds_common(pxf_bounds a, pxf_bounds b) {
    return pxf_bounds_of(PXF_MAX(a.left, b.left), PXF_MAX(a.top, b.top), PXF_MIN(a.right, b.right),
                         PXF_MIN(a.bottom, b.bottom));
}

PXF_INLINE pxf_bounds pxf_bounds_around(pxf_bounds a, pxf_bounds b) {
    return pxf_bounds_of(PXF_MIN(a.left, b.left), PXF_MIN(a.top, b.top), PXF_MAX(a.right, b.right),
                         PXF_MAX(a.bottom, b.bottom));
}

PXF_INLINE bool pxf_bounds_meet(pxf_bounds a, pxf_bounds b) {
    return !pxf_bounds_are_empty(pxf_bounds_common(a, b));
}

PXF_INLINE pxf_bounds pxf_bounds_within(pxf_bounds bounds, pxf_shape shape) {
    return pxf_bounds_common(bounds, pxf_bounds_of(0, 0, shape.width, shape.height));
}

/* Reads `count` coordinates, `stride` bytes apart. Returns false if any is NaN or infinite. */
PXF_INLINE bool pxf_read_coordinates(const uint8_t *first, int64_t stride, pxf_dtype dtype,
                                     int32_t count, double *values) {
    const double farthest = PXF_FARTHEST;
    for (int32_t i = 0; i < count; i++) {
        const double value = pxf_load_number(first + i * stride, dtype);
        if (value * 0 != 0)
            return false;
        values[i] = PXF_MIN(PXF_MAX(value, -farthest), farthest);
    }
    return true;
}

PXF_INLINE bool pxf_read_row(const pxf_array *table, int32_t row, double *values) {
    return pxf_read_coordinates(pxf_array_element(table, row, 0, 0), table->strides[1],
                                table->dtype, table->shape[1], values);
}

#endif
