/* Colour adjustments of one uint8 pixel, with Pillow's results. Nothing branches on a pixel's
 * value, so that loops over these functions vectorise. Kernels have the same in words.cuh. */
#ifndef PXF_OPS_COLOR_BYTES_H
#define PXF_OPS_COLOR_BYTES_H

#include "ops/color/chain.h"

typedef struct pxf_bytes {
    int32_t slots[PXF_MAX_CHANNELS];
} pxf_bytes;

/* Image.blend. The factor's limit keeps the sum within int32. */
PXF_INLINE int32_t pxf_blend_level(int32_t base, int32_t level, float factor) {
    return pxf_clamp((int32_t)((float)base + factor * (float)(level - base)), 0, 255);
}

PXF_INLINE pxf_bytes pxf_blend_bytes(int32_t base, pxf_bytes pixel, float factor) {
    for (int slot = 0; slot < PXF_COLORS; slot++)
        pixel.slots[slot] = pxf_blend_level(base, pixel.slots[slot], factor);
    return pixel;
}

PXF_INLINE int32_t pxf_bytes_luma(pxf_bytes pixel) {
    return (int32_t)pxf_luma((uint32_t)pixel.slots[0], (uint32_t)pixel.slots[1],
                             (uint32_t)pixel.slots[2]);
}

/* Exact for a quotient up to 255 and a divisor up to 510, and vector units can divide floats.
 * The half keeps the dividend from being zero, which a GPU treats as a special case. */
PXF_INLINE int32_t pxf_small_quotient(int32_t dividend, int32_t divisor) {
    return (int32_t)(((float)dividend + 0.5F) / (float)divisor);
}

/* Pillow's hue is the exact one rounded down, except that its floating-point sums fall just short
 * of certain whole numbers. Each has a bit here. The tests try every colour. */
PXF_INLINE int32_t pxf_hue_falls_short(int32_t hue) {
    const int32_t word = hue >> 5;
    const uint32_t bits = (word == 0 ? 0xfffffffeU : 0) | (word == 2 ? 0x11000000U : 0) |
                          (word == 3 ? 0x00000111U : 0) | (word == 4 ? 0x222aaaaaU : 0) |
                          (word == 5 ? 0x23232222U : 0) | (word == 6 ? 0x00022222U : 0);
    return (int32_t)(bits >> (hue & 31) & 1);
}

/* From 0 to 254, for a whole turn of 255. */
PXF_INLINE int32_t pxf_hue_of(pxf_bytes pixel, int32_t value, int32_t chroma) {
    const int32_t red = pixel.slots[0], green = pixel.slots[1], blue = pixel.slots[2];
    const int32_t near_red = green - blue + (green < blue ? 6 * chroma : 0);
    const int32_t near_green = 2 * chroma + blue - red, near_blue = 4 * chroma + red - green;
    const int32_t elsewhere = green == value ? near_green : near_blue;
    /* In sixths of a turn times chroma; and 255 / 6 is 85 / 2. */
    const int32_t dividend = 85 * (red == value ? near_red : elsewhere);
    const int32_t divisor = 2 * chroma + (chroma == 0);
    const int32_t hue = pxf_small_quotient(dividend, divisor);
    return hue - (pxf_hue_falls_short(hue) & (hue * divisor == dividend));
}

PXF_INLINE int32_t pxf_hue_sixth(int32_t hue) {
    return (int32_t)((uint32_t)(6 * hue) / 255);
}

/* How far the middle colour is from the greatest to the least, out of 255. */
PXF_INLINE int32_t pxf_hue_fall(int32_t hue) {
    const int32_t sixth = pxf_hue_sixth(hue), past = 6 * hue - 255 * sixth;
    return sixth & 1 ? past : 255 - past;
}

PXF_INLINE pxf_bytes pxf_arrange_for_hue(pxf_bytes pixel, int32_t hue, int32_t greatest,
                                         int32_t middle, int32_t least) {
    /* Red is the greatest in sixths 5 and 0, and the least in 2 and 3. Each next colour is two
     * sixths later. The hue 255 is in sixth 6, which is 0 again. */
    const uint32_t greatest_in = 0x861, least_in = 0x30c; /* a bit a sixth, for two turns */
    for (int slot = 0; slot < PXF_COLORS; slot++) {
        const int32_t own = pxf_hue_sixth(hue) + (6 - 2 * slot) % 6;
        const int32_t lesser = least_in >> own & 1 ? least : middle;
        pixel.slots[slot] = greatest_in >> own & 1 ? greatest : lesser;
    }
    return pixel;
}

/* To 8-bit HSV and back, which changes a pixel a little even with no shift. */
PXF_INLINE pxf_bytes pxf_shift_hue(pxf_bytes pixel, int32_t shift) {
    const int32_t red = pixel.slots[0], green = pixel.slots[1], blue = pixel.slots[2];
    const int32_t value = PXF_MAX(PXF_MAX(red, green), blue);
    const int32_t chroma = value - PXF_MIN(PXF_MIN(red, green), blue);
    const int32_t saturation = pxf_small_quotient(255 * chroma, value + (value == 0));
    const int32_t hue = (pxf_hue_of(pixel, value, chroma) + shift) & 255;
    const int32_t least = (int32_t)((uint32_t)(value * (255 - saturation) + 255 / 2) / 255);
    const int32_t middle =
        (int32_t)((uint32_t)(value * (255 * 255 - saturation * pxf_hue_fall(hue)) + 255 * 255 / 2) /
                  (255 * 255));
    return pxf_arrange_for_hue(pixel, hue, value, middle, least);
}

PXF_INLINE pxf_bytes pxf_grey_bytes(pxf_bytes pixel, const int32_t *weights) {
    const int32_t grey = (weights[0] * pixel.slots[0] + weights[1] * pixel.slots[1] +
                          weights[2] * pixel.slots[2] + (1 << 15)) >>
                         16;
    pixel.slots[0] = pixel.slots[1] = pixel.slots[2] = grey;
    return pixel;
}

PXF_INLINE pxf_bytes pxf_reorder_bytes(pxf_bytes pixel, int32_t sources) {
    uint32_t word = 0;
    for (int slot = 0; slot < PXF_MAX_CHANNELS; slot++)
        word |= (uint32_t)pixel.slots[slot] << 8 * slot;
    for (int slot = 0; slot < PXF_MAX_CHANNELS; slot++)
        pixel.slots[slot] = (int32_t)(word >> 8 * (sources >> 4 * slot & 3) & 255);
    return pixel;
}

/* `kind` is the adjustment's own, given apart so that a caller can make it a constant. */
PXF_INLINE pxf_bytes pxf_adjust_bytes(pxf_adjustment_kind kind, const pxf_adjustment *adjustment,
                                      const pxf_findings *findings, pxf_bytes pixel) {
    switch (kind) {
    case PXF_ADJUST_BRIGHTNESS:
        return pxf_blend_bytes(0, pixel, adjustment->amounts[0]);
    case PXF_ADJUST_SATURATION:
        return pxf_blend_bytes(pxf_bytes_luma(pixel), pixel, adjustment->amounts[0]);
    case PXF_ADJUST_CONTRAST:
        return pxf_blend_bytes((int32_t)findings->mean, pixel, adjustment->amounts[0]);
    case PXF_ADJUST_HUE:
        return pxf_shift_hue(pixel, adjustment->wholes[0]);
    case PXF_ADJUST_GREY:
        return pxf_grey_bytes(pixel, adjustment->wholes);
    case PXF_ADJUST_ORDER:
        return pxf_reorder_bytes(pixel, adjustment->wholes[0]);
    default:
        for (int slot = 0; slot < PXF_COLORS; slot++)
            pixel.slots[slot] = findings->levels[slot][pixel.slots[slot]];
        return pixel;
    }
}

#endif
