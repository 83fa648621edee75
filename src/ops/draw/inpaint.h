/* Telea's inpainting, in a parallel order.
 *
 * Fast marching fills one pixel at a time, from the hole's edge inwards. Here each pixel's depth is
 * its exact distance from the known ones, and the hole is cut into shells half a pixel thick. A
 * pixel reads only known pixels and shallower shells, so a shell's pixels can be made in any order.
 * Shells that thin give every pixel a neighbour, across or down, in an earlier one. */
#ifndef PXF_OPS_DRAW_INPAINT_H
#define PXF_OPS_DRAW_INPAINT_H

#include "device/grid.h"
#include "ops/math/array.h"
#include "ops/opencv.h"

#include <math.h>

enum {
    PXF_INPAINT_THREADS = 128,
    PXF_INPAINT_DEEPEST = 2048,
    PXF_INPAINT_FAR = PXF_INPAINT_DEEPEST + 1, /* stands for any greater distance */
    PXF_SHELLS_A_PIXEL = 2,
    PXF_SHELLS = PXF_INPAINT_FAR * PXF_SHELLS_A_PIXEL + 1, /* shell 0 is what is known */
};

typedef struct pxf_inpaint_job {
    pxf_image image; /* which is filled in place */
    pxf_array mask;
    int32_t radius;
    /* For each pixel, how far along its column the other kind is; negative for a known pixel. */
    int16_t *gaps;
    /* Negative outside the hole, and 0 next to it. It is set only as far out as it is read. */
    float *depths;
    /* For each shell, its size and later where its next pixel is listed. The first entry says
     * whether any pixel is known. */
    uint32_t *shells;
} pxf_inpaint_job;

typedef struct pxf_hole_pixel {
    uint32_t job, index;
} pxf_hole_pixel;

typedef struct pxf_inpaint_args {
    const pxf_inpaint_job *jobs;
    pxf_grid grid;
    pxf_hole_pixel *pixels;
    uint32_t count;
} pxf_inpaint_args;

/* On the way down a column, from the gap of the pixel before, which for the first is 0. */
PXF_INLINE int16_t pxf_gap_downwards(int16_t before, bool is_hole) {
    const int16_t own = (int16_t)(is_hole ? before : -before);
    const int16_t gap = (int16_t)(own < 0                        ? 1
                                  : own && own < PXF_INPAINT_FAR ? own + 1
                                                                 : PXF_INPAINT_FAR);
    return (int16_t)(is_hole ? gap : -gap);
}

/* On the way back, from the finished gap of the pixel below. */
PXF_INLINE int16_t pxf_gap_upwards(int16_t below, int16_t own) {
    const int16_t other = pxf_gap_downwards(below, own > 0);
    return (int16_t)(own > 0 ? PXF_MIN(own, other) : PXF_MAX(own, other));
}

/* Nothing further from the hole than this is read. */
PXF_INLINE int32_t pxf_inpaint_reach(const pxf_inpaint_job *job) {
    return job->radius + 1;
}

/* Looks along the row for the nearest pixel of the other kind. */
PXF_INLINE float pxf_depth_at(const int16_t *gaps, int32_t width, int32_t x, int32_t reach) {
    const int32_t sign = gaps[x] > 0 ? 1 : -1;
    const int32_t own = sign > 0 ? gaps[x] : PXF_MIN(-gaps[x], reach);
    int32_t least = own * own;
    for (int32_t step = 1; step * step < least && (step <= x || x + step < width); step++) {
        const int32_t left = sign * gaps[PXF_MAX(x - step, 0)];
        const int32_t right = sign * gaps[PXF_MIN(x + step, width - 1)];
        const int32_t gap = PXF_MAX(PXF_MIN(left, right), 0);
        least = PXF_MIN(least, step * step + gap * gap);
    }
    return sign > 0 ? sqrtf((float)least) : 1 - sqrtf((float)least);
}

PXF_INLINE int32_t pxf_shell_of(float depth) {
    return (int32_t)ceilf(depth * PXF_SHELLS_A_PIXEL);
}

/* The depth's slope along one axis, from those neighbours that are ready. */
PXF_INLINE float pxf_depth_slope(const float *own, int32_t stride, bool has_before, bool has_after,
                                 float ready) {
    const bool before = has_before && own[-stride] <= ready;
    const bool after = has_after && own[stride] <= ready;
    return (own[after ? stride : 0] - own[before ? -stride : 0]) * (before && after ? 0.5F : 1);
}

/* Telea's weights, as OpenCV has them, favour what is near, at a like depth, and straight towards
 * the edge. `is_bytes` and `channels` repeat what the image says, so that they can be constants. */
PXF_INLINE void pxf_inpaint_pixel(const pxf_inpaint_job *job, int32_t y, int32_t x, bool is_bytes,
                                  int32_t channels) {
    const float sideways = 0.01F, least_direction = 1e-6F;
    const pxf_image image = job->image;
    const int32_t height = image.shape.height, width = image.shape.width, radius = job->radius;
    const float *own = job->depths + y * width + x;
    const float depth = *own, ready = (float)(pxf_shell_of(depth) - 1) / PXF_SHELLS_A_PIXEL;
    const float slope_x = pxf_depth_slope(own, 1, x > 0, x + 1 < width, ready);
    const float slope_y = pxf_depth_slope(own, width, y > 0, y + 1 < height, ready);
    float sums[PXF_MAX_CHANNELS] = {0, 0, 0, 0}, total = 0;
    for (int32_t dy = -PXF_MIN(radius, y); dy <= PXF_MIN(radius, height - 1 - y); dy++) {
        const int32_t half = (int32_t)sqrtf((float)(radius * radius - dy * dy));
        for (int32_t dx = -PXF_MIN(half, x); dx <= PXF_MIN(half, width - 1 - x); dx++) {
            const float other = own[dy * width + dx];
            if (other > ready)
                continue;
            const float square = (float)(dx * dx + dy * dy);
            const float direction = fabsf((float)dx * slope_x + (float)dy * slope_y);
            const float weight = (direction > sideways ? direction : least_direction) /
                                 (square * sqrtf(square) * (1 + depth - other));
            total += weight;
            for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
                if (c < channels)
                    sums[c] +=
                        weight * (is_bytes ? (float)*pxf_element_at(&image, y + dy, x + dx, c)
                                           : pxf_load(&image, y + dy, x + dx, c));
        }
    }
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        if (c < channels)
            pxf_store_saturated(&image, y, x, c, sums[c] / total);
}

#endif
