/* The bilateral filter. A neighbour's weight is the product of one for its distance and one for how
 * far the guide's colours differ. The guide is the task's `other`, if that
 * has an address, and otherwise the image itself. */
#ifndef PXF_OPS_NEIGHBORHOOD_BILATERAL_H
#define PXF_OPS_NEIGHBORHOOD_BILATERAL_H

#include "ops/neighborhood/stencil.h"

#include <math.h>

enum {
    PXF_BILATERAL_TILE_WIDTH = 32, /* in pixels */
    PXF_BILATERAL_TILE_ROWS = 16,
    /* For bytes in a window of one patch. Its tile has a column a thread, with the margins. */
    PXF_BILATERAL_BYTE_ROWS = 24,
    /* Lesser powers of two than this would make products that are slow subnormal numbers. */
    PXF_LEAST_BILATERAL_EXPONENT = -40,
};

/* The stencil's weights are those for the distance. It leaves out the pixel itself. */
typedef struct pxf_bilateral {
    pxf_stencil stencil;
    float color_scale; /* a colour's weight is 2 to minus the square of a difference times this */
} pxf_bilateral;

/* 2 to a power from -126 to 0, within 3e-7 of its size. */
PXF_INLINE float pxf_bilateral_power(float exponent) {
    const float rounder = 3 << 22; /* adding it leaves the nearest integer in the low bits */
    const float shifted = exponent + rounder, rest = exponent - (shifted - rounder);
    /* A polynomial fitted to 2^rest from -0.5 to 0.5. */
    float power = fmaf(rest, 1.3264727e-3F, 9.6715126e-3F);
    power = fmaf(rest, power, 5.5507337e-2F);
    power = fmaf(rest, power, 2.4022242e-1F);
    power = fmaf(rest, power, 6.9314698e-1F);
    power = fmaf(rest, power, 1);
    return pxf_bits_float(pxf_float_bits(power) + (pxf_float_bits(shifted) << 23));
}

typedef struct pxf_neighbor {
    float weight;
    uint32_t mask; /* for its values: all ones, or 0 if it does not count */
} pxf_neighbor;

/* `difference` is the sum of the channels' absolute differences. A neighbour does not count if that
 * is a NaN, or too great. */
PXF_INLINE pxf_neighbor pxf_weigh_neighbor(float difference, float color_scale,
                                           float space_weight) {
    const float scaled = difference * color_scale, exponent = -scaled * scaled;
    const uint32_t mask = -(uint32_t)(exponent > (float)PXF_LEAST_BILATERAL_EXPONENT);
    const float by_color = pxf_bits_float(pxf_float_bits(pxf_bilateral_power(exponent)) & mask);
    const pxf_neighbor neighbor = {by_color * space_weight, mask};
    return neighbor;
}

PXF_INLINE float pxf_add_neighbor(pxf_neighbor neighbor, float value, float sum) {
    return fmaf(neighbor.weight, pxf_bits_float(pxf_float_bits(value) & neighbor.mask), sum);
}

#ifndef __cplusplus
pxf_status pxf_bilateral_on_cpu(const pxf_task *task);
#endif

#endif
