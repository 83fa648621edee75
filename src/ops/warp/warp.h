/* The routine that makes each output pixel from some other place in the input. */
#ifndef PXF_OPS_WARP_WARP_H
#define PXF_OPS_WARP_WARP_H

#include "ops/task.h"

enum {
    PXF_WARP_TILE = 32, /* the side of the square that a thread block makes */
    PXF_WARP_THREADS = 256,
    PXF_BILINEAR_TILE = 64, /* likewise, for the kernel of bilinear.cu */
    PXF_BILINEAR_THREADS = 128,
    PXF_WARP_FIXED_BITS = 16,
};

typedef enum pxf_padding_mode {
    PXF_PAD_CONSTANT,
    PXF_PAD_EDGE,
    PXF_PAD_REFLECT,
    PXF_PAD_SYMMETRIC,
} pxf_padding_mode;

typedef enum pxf_warp_method {
    /* These pick a pixel. */
    PXF_BY_WINDOW,
    PXF_BY_TABLES, /* `data` holds the input column of each column, then the row of each row */
    PXF_BY_FIXED_POINT,
    /* These give a point, for the filter. */
    PXF_BY_AFFINE,
    PXF_BY_PERSPECTIVE,
    PXF_BY_FIELD, /* pairs of floats (dx, dy), in `data` or else packed in `other` */
} pxf_warp_method;

/* A task's parameters. All the mappings go from the output to the input. */
typedef struct pxf_warp {
    union {
        double matrix[8];  /* row by row, without the last 1 */
        uint32_t fixed[6]; /* likewise, in two's complement, and from pixel numbers */
        struct {
            int32_t top, left;
            pxf_padding_mode mode;
        } window;
    };
    float fill[PXF_MAX_CHANNELS];
    uint32_t fill_bytes; /* the same, for uint8, from the lowest byte up */
    pxf_warp_method method;
    pxf_filter filter;
    bool is_like_pillow; /* bytes.h applies, and not values.h */
    bool fades_to_fill;  /* for values.h: a fill was given, if only zero */
} pxf_warp;

typedef struct pxf_pixel_place {
    int32_t y, x;
} pxf_pixel_place;

/* The first pixel reaches from 0 to 1. */
typedef struct pxf_warp_point {
    double y, x;
} pxf_warp_point;

PXF_INLINE const pxf_warp *pxf_warp_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_warp);
}

PXF_INLINE bool pxf_is_within(int32_t position, int32_t size) {
    return (uint32_t)position < (uint32_t)size;
}

/* The position whose value padding repeats. With a constant, it stays outside. */
PXF_INLINE int32_t pxf_fold(int32_t position, int32_t size, pxf_padding_mode mode) {
    if (mode == PXF_PAD_CONSTANT || pxf_is_within(position, size))
        return position;
    if (mode == PXF_PAD_EDGE || size == 1)
        return pxf_clamp(position, 0, size - 1);
    const int32_t repeated = mode == PXF_PAD_SYMMETRIC, period = 2 * (size - 1 + repeated);
    const int32_t phase = (position < 0 ? -position - repeated : position) % period;
    return phase < size ? phase : period - repeated - phase;
}

PXF_INLINE bool pxf_warp_picks(const pxf_warp *warp) {
    return warp->method <= PXF_BY_FIXED_POINT;
}

PXF_INLINE pxf_pixel_place pxf_warp_pick(const pxf_task *task, const pxf_warp *warp, int32_t y,
                                         int32_t x) {
    pxf_pixel_place from;
    if (warp->method == PXF_BY_FIXED_POINT) {
        const uint32_t *m = warp->fixed, row = (uint32_t)y, column = (uint32_t)x;
        from.x = (int32_t)(m[0] * column + m[1] * row + m[2]) >> PXF_WARP_FIXED_BITS;
        from.y = (int32_t)(m[3] * column + m[4] * row + m[5]) >> PXF_WARP_FIXED_BITS;
    } else if (warp->method == PXF_BY_TABLES) {
        from.x = ((const int32_t *)task->data)[x];
        from.y = ((const int32_t *)task->data)[task->out.shape.width + y];
    } else {
        from.x = pxf_fold(x + warp->window.left, task->in.shape.width, warp->window.mode);
        from.y = pxf_fold(y + warp->window.top, task->in.shape.height, warp->window.mode);
    }
    return from;
}

/* Pillow's bytes depend on the order of these sums. */
PXF_INLINE pxf_warp_point pxf_warp_project(const pxf_warp *warp, int32_t y, int32_t x) {
    const double *m = warp->matrix, column = x + 0.5, row = y + 0.5;
    pxf_warp_point from = {m[3] * column + m[4] * row + m[5], m[0] * column + m[1] * row + m[2]};
    if (warp->method == PXF_BY_PERSPECTIVE) {
        const double depth = m[6] * column + m[7] * row + 1;
        from.y /= depth;
        from.x /= depth;
    }
    return from;
}

/* False for NaN. */
PXF_INLINE bool pxf_is_near(pxf_warp_point point, pxf_shape shape, double margin) {
    return point.x >= -margin && point.x < shape.width + margin && point.y >= -margin &&
           point.y < shape.height + margin;
}

PXF_INLINE int32_t pxf_floor(double value) {
    const int32_t whole = (int32_t)value;
    return whole - (value < whole);
}

#ifndef __cplusplus
extern const struct pxf_routine pxf_warp_routine;

/* For packed RGB, like Pillow. Returns false, having done nothing, for a task that it leaves out.
 */
bool pxf_warp_rgb_avx2(const pxf_task *task);
#endif

#endif
