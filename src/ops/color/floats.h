/* Colour adjustments of one floating-point pixel, whose range is 0 to 1, by torchvision's rules. */
#ifndef PXF_OPS_COLOR_FLOATS_H
#define PXF_OPS_COLOR_FLOATS_H

#include "ops/color/chain.h"

typedef struct pxf_floats {
    float slots[PXF_MAX_CHANNELS];
} pxf_floats;

/* The devices' own operations give NaNs with different bits. */
PXF_INLINE float pxf_plain_nan(float value) {
    const uint32_t nan = (uint32_t)PXF_BFLOAT_NAN << 16, bits = pxf_float_bits(value);
    return pxf_bits_float((bits & PXF_FLOAT_MAGNITUDE) > PXF_FLOAT_INFINITY ? nan : bits);
}

PXF_INLINE pxf_floats pxf_load_floats(const pxf_image *image, int32_t y, int32_t x) {
    pxf_floats pixel;
    for (int slot = 0; slot < PXF_MAX_CHANNELS; slot++)
        pixel.slots[slot] = pxf_load(image, y, x, pxf_channel_in_slot(slot, image->shape.channels));
    return pixel;
}

PXF_INLINE void pxf_store_floats(const pxf_image *image, int32_t y, int32_t x, pxf_floats pixel) {
    for (int slot = 0; slot < PXF_MAX_CHANNELS; slot++)
        if (pxf_slot_is_stored(slot, image->shape.channels))
            pxf_store(image, y, x, pxf_channel_in_slot(slot, image->shape.channels),
                      pxf_plain_nan(pixel.slots[slot]));
}

/* NaN stays NaN. */
PXF_INLINE float pxf_clamp_unit(float value) {
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

PXF_INLINE float pxf_blend_float(float base, float value, float factor) {
    return pxf_clamp_unit(value * factor + base * (1 - factor));
}

PXF_INLINE float pxf_floats_luma(pxf_floats pixel) {
    return 0.2989F * pixel.slots[0] + 0.587F * pixel.slots[1] + 0.114F * pixel.slots[2];
}

/* The level that to_dtype gives. */
PXF_INLINE uint32_t pxf_level_of_float(pxf_dtype dtype, float value) {
    return pxf_encode_value(PXF_UINT8, pxf_round_to(dtype, value * 255.999F));
}

/* For a base that is not negative, to about 1e-6. The devices' own functions differ in their last
 * bits, so this is a series for the logarithm and another for the exponential. */
PXF_INLINE float pxf_power(float base, float exponent) {
    const float smallest_normal = 1.17549435e-38F, ln_2 = 0.69314718F, root_half = 0.70710678F;
    const int32_t fraction_bits = 23, bias = 127;
    const uint32_t bits = pxf_float_bits(base);
    if (exponent == 0 || exponent == 1)
        return exponent == 0 ? 1 : base;
    if (!(base >= 0))
        return pxf_bits_float(PXF_FLOAT_MAGNITUDE);
    if (base < smallest_normal || bits == PXF_FLOAT_INFINITY)
        return base < 1 ? 0 : base;
    const int32_t twos = (int32_t)(bits - pxf_float_bits(root_half)) >> fraction_bits;
    const float near_one = pxf_bits_float(bits - ((uint32_t)twos << fraction_bits));
    const float z = (near_one - 1) / (near_one + 1), zz = z * z;
    const float ln = 2 * z * (1 + zz * (1.0F / 3 + zz * (1.0F / 5 + zz * (1.0F / 7 + zz / 9))));
    const float log2 = exponent * ((float)twos + ln / ln_2);
    if (log2 < (float)(1 - bias) || log2 > (float)bias)
        return log2 < 0 ? 0 : pxf_bits_float(PXF_FLOAT_INFINITY);
    const int32_t biased = (int32_t)(log2 + (float)bias + 0.5F);
    const float rest = (log2 - (float)(biased - bias)) * ln_2;
    float sum = 1;
    for (int term = 7; term > 0; term--)
        sum = 1 + sum * rest * (1 / (float)term);
    return sum * pxf_bits_float((uint32_t)biased << fraction_bits);
}

PXF_INLINE pxf_floats pxf_turn_hue(pxf_floats pixel, float turn) {
    const float red = pixel.slots[0], green = pixel.slots[1], blue = pixel.slots[2];
    const float value = PXF_MAX(PXF_MAX(red, green), blue);
    const float chroma = value - PXF_MIN(PXF_MIN(red, green), blue);
    const float divisor = chroma == 0 ? 1 : chroma;
    const float sixths = 6 * turn + (red == value     ? (green - blue) / divisor
                                     : green == value ? 2 + (blue - red) / divisor
                                                      : 4 + (red - green) / divisor);
    for (int slot = 0; slot < PXF_COLORS; slot++) {
        /* A colour is at its greatest within a sixth of its own hue, and at its least past two. */
        float away = sixths - (float)(2 * slot);
        away = away < 0 ? -away : away;
        away = away > 3 ? PXF_MAX(6 - away, away - 6) : away;
        pixel.slots[slot] = pxf_clamp_unit(value - chroma * pxf_clamp_unit(away - 1));
    }
    return pixel;
}

PXF_INLINE float pxf_adjust_float(const pxf_adjustment *adjustment, const pxf_findings *findings,
                                  pxf_dtype dtype, pxf_floats pixel, int slot) {
    const float value = pixel.slots[slot], *amounts = adjustment->amounts;
    switch (adjustment->kind) {
    case PXF_ADJUST_BRIGHTNESS:
        return pxf_clamp_unit(value * amounts[0]);
    case PXF_ADJUST_SATURATION:
        return pxf_blend_float(pxf_floats_luma(pixel), value, amounts[0]);
    case PXF_ADJUST_CONTRAST:
        return pxf_blend_float(findings->mean, value, amounts[0]);
    case PXF_ADJUST_GREY:
        return amounts[0] * pixel.slots[0] + amounts[1] * pixel.slots[1] +
               amounts[2] * pixel.slots[2];
    case PXF_ADJUST_AUTOCONTRAST: {
        const float low = findings->low[slot], high = findings->high[slot];
        return pxf_clamp_unit(low == high ? value : (value - low) / (high - low));
    }
    case PXF_ADJUST_EQUALIZE:
        return (float)findings->levels[slot][pxf_level_of_float(dtype, value)] * (1.0F / 255);
    case PXF_ADJUST_GAMMA: {
        const float power = pxf_power(value, amounts[0]);
        return amounts[1] == 1 ? power : pxf_clamp_unit(power * amounts[1]);
    }
    case PXF_ADJUST_POSTERIZE: {
        const float level = (float)pxf_encode_value(PXF_UINT8, value * amounts[0]);
        return PXF_MIN(level, amounts[0] - 1) / amounts[0];
    }
    case PXF_ADJUST_SOLARIZE:
        return value >= amounts[0] ? 1 - value : value;
    default:
        return 1 - value;
    }
}

PXF_INLINE pxf_floats pxf_adjust_floats(const pxf_adjustment *adjustment,
                                        const pxf_findings *findings, pxf_dtype dtype,
                                        pxf_floats pixel) {
    pxf_floats result = pixel;
    if (adjustment->kind == PXF_ADJUST_HUE)
        return pxf_turn_hue(pixel, adjustment->amounts[0]);
    if (adjustment->kind != PXF_ADJUST_ORDER) {
        result.slots[0] = pxf_adjust_float(adjustment, findings, dtype, pixel, 0);
        result.slots[1] = pxf_adjust_float(adjustment, findings, dtype, pixel, 1);
        result.slots[2] = pxf_adjust_float(adjustment, findings, dtype, pixel, 2);
        return result;
    }
    /* With constant indices a kernel keeps the slots in registers. */
    for (int slot = 0; slot < PXF_MAX_CHANNELS; slot++)
        for (int source = 0; source < PXF_MAX_CHANNELS; source++)
            if ((adjustment->wholes[0] >> 4 * slot & 3) == source)
                result.slots[slot] = pixel.slots[source];
    return result;
}

/* One pixel's share of a sweep. */
PXF_INLINE pxf_floats pxf_sweep_floats(const pxf_sweep *sweep, const pxf_findings *findings,
                                       int32_t y, int32_t x) {
    pxf_floats pixel = pxf_load_floats(&sweep->from, y, x);
    for (const pxf_adjustment *next = sweep->first; next != sweep->end; next++)
        pixel = pxf_adjust_floats(next, findings, sweep->from.dtype, pixel);
    if (sweep->writes)
        pxf_store_floats(&sweep->to, y, x, pixel);
    return pixel;
}

#endif
