/* The formulas in floating point, for either device. */
#ifndef PXF_OPS_CONVERT_RECOLOR_REAL_H
#define PXF_OPS_CONVERT_RECOLOR_REAL_H

#include "ops/convert/recolor.h"

#include <float.h>

typedef struct pxf_real_color {
    float a, b, c;
} pxf_real_color;

PXF_FORMULA pxf_real_color pxf_real_color_of(float a, float b, float c) {
    const pxf_real_color color = {a, b, c};
    return color;
}

PXF_FORMULA float pxf_real_dot(const float *row, pxf_real_color in) {
    return fmaf(row[0], in.a, fmaf(row[1], in.b, fmaf(row[2], in.c, row[3])));
}

PXF_FORMULA pxf_real_color pxf_real_twist(const pxf_recolor *own, pxf_real_color in) {
    return pxf_real_color_of(pxf_real_dot(own->real[0], in), pxf_real_dot(own->real[1], in),
                             pxf_real_dot(own->real[2], in));
}

PXF_FORMULA pxf_real_color pxf_real_to_yuv(const pxf_recolor *own, pxf_real_color in) {
    const float y = pxf_real_dot(own->real[0], in);
    return pxf_real_color_of(y, (in.c - y) * own->real[1][0] + 0.5F,
                             (in.a - y) * own->real[1][1] + 0.5F);
}

PXF_FORMULA pxf_real_color pxf_real_from_yuv(const pxf_recolor *own, pxf_real_color in) {
    const float u = in.b - 0.5F, v = in.c - 0.5F, *weights = own->real[0];
    return pxf_real_color_of(in.a + v * weights[0], in.a + u * weights[1] + v * weights[2],
                             in.a + u * weights[3]);
}

/* Hue is in degrees. */
PXF_FORMULA pxf_real_color pxf_real_to_hsv(pxf_real_color in) {
    const float r = in.a, g = in.b, b = in.c;
    const float higher = PXF_MAX(r, g), lower = PXF_MIN(r, g), value = PXF_MAX(higher, b);
    const float range = value - PXF_MIN(lower, b);
    const float offset = value == r ? g - b : value == g ? b - r : r - g;
    const float primary = value == r ? 0.0F : value == g ? 120.0F : 240.0F;
    const float hue = fmaf(offset, 60 / (range + FLT_EPSILON), primary);
    return pxf_real_color_of(hue < 0 ? hue + 360 : hue, range / (fabsf(value) + FLT_EPSILON),
                             value);
}

/* A quotient under 256, to the nearest PXF_HSV_SHIFT bits of fraction. Over 0 it is merely finite.
 * None of HSV's is near enough to a tie for the GPU's rougher division to matter. */
PXF_FORMULA float pxf_over_level(float dividend, float level) {
    const float rounder = PXF_ROUNDER / (1 << PXF_HSV_SHIFT), divisor = level + 1e-20F;
#ifdef __CUDA_ARCH__
    return fmaf(dividend, pxf_rough_inverse(divisor), rounder) - rounder;
#else
    return (dividend / divisor + rounder) - rounder;
#endif
}

/* Rounded to the nearest, these are what OpenCV's integers give for uint8: every step is exact, and
 * `nudge` sends ties up. `black` has been added to each level of the input. */
PXF_FORMULA pxf_real_color pxf_levels_to_hsv(const pxf_recolor *own, pxf_real_color in,
                                             float black) {
    const float r = in.a, g = in.b, b = in.c, nudge = 0.5F / (1 << PXF_HSV_SHIFT);
    const float highest = pxf_greatest_of(r, g, b), value = highest - black;
    const float range = highest - pxf_least_of(r, g, b), turn = own->real[0][0];
    const float beyond_red = highest == g ? fmaf(2, range, b - r) : fmaf(4, range, r - g);
    const float hue =
        fmaf(highest == r ? g - b : beyond_red, pxf_over_level(own->real[0][1], range), nudge);
    return pxf_real_color_of(hue < -0.5F ? hue + turn : hue,
                             fmaf(range, pxf_over_level(UINT8_MAX, value), nudge), value);
}

/* Each colour falls from the value as the hue nears its opposite. */
PXF_FORMULA pxf_real_color pxf_real_from_hsv(float turns, float range, float value) {
    const float sixths = 6 * (turns - ((turns + PXF_ROUNDER) - PXF_ROUNDER)); /* from -3 to 3 */
    return pxf_real_color_of(value - range * pxf_unit(fabsf(sixths) - 1),
                             value - range * pxf_unit(2 - fabsf(sixths + 1)),
                             value - range * pxf_unit(2 - fabsf(sixths - 1)));
}

/* Both are worked out, so that there is no branch. */
PXF_FORMULA float pxf_real_select(bool condition, float yes, float no) {
    const uint32_t mask = -(uint32_t)condition;
    return pxf_bits_float((pxf_float_bits(yes) & mask) | (pxf_float_bits(no) & ~mask));
}

/* 1 - x * root ^ degree, for a degree from 3 to 5. */
PXF_FORMULA float pxf_root_miss(float x, uint32_t degree, float root) {
    const float square = root * root;
    return degree == 3 ? fmaf(-(x * square), root, 1)
                       : fmaf(-(x * (degree == 4 ? square : root)),
                              degree == 4 ? square : square * square, 1);
}

/* x ^ (-1 / degree), within 0.1%. The devices' powf differ, so this guesses from the exponent,
 * within 4%, and corrects that with two terms of a series. */
PXF_FORMULA float pxf_inverse_root(float x, uint32_t degree) {
    const uint32_t about_one = 0x3f7a3bea;
    const float guess = pxf_bits_float(about_one + about_one / degree - pxf_float_bits(x) / degree);
    const float miss = pxf_root_miss(x, degree, guess), share = 1 / (float)degree;
    return fmaf(guess * miss, fmaf(miss, share * (share + 1) / 2, share), guess);
}

/* Corrects a product that has such a root `times` times in it, with one more term. */
PXF_FORMULA float pxf_refined(float product, float times, float x, uint32_t degree, float root) {
    return fmaf(product * (times / (float)degree), pxf_root_miss(x, degree, root), product);
}

PXF_FORMULA float pxf_cube_root(float x) {
    const float inverse = pxf_inverse_root(x, 3);
    return pxf_refined(x * (inverse * inverse), 2, x, 3, inverse);
}

/* sRGB's curve, by IEC 61966-2-1. */
PXF_FORMULA float pxf_without_gamma(float value) {
    const float base = fmaf(value, 1 / 1.055F, 0.055F / 1.055F);
    const float inverse = pxf_inverse_root(base, 5), part = base * inverse;
    return pxf_real_select(value > 0.04045F, pxf_refined(part * part * part, 3, base, 5, inverse),
                           value * (1 / 12.92F));
}

PXF_FORMULA float pxf_with_gamma(float value) {
    const float third = pxf_cube_root(value);
    const float inverse = pxf_inverse_root(third, 4), part = third * inverse;
    const float power = pxf_refined(part * part * inverse, 3, third, 4, inverse);
    return pxf_real_select(value > 0.0031308F, fmaf(power, 1.055F, -0.055F), value * 12.92F);
}

/* CIE's cube root, which turns into a line near black. */
#define PXF_LAB_KNEE (6.0F / 29)
#define PXF_LAB_BLACK (4.0F / 29)
#define PXF_LAB_SLOPE (3 * PXF_LAB_KNEE * PXF_LAB_KNEE)

PXF_FORMULA float pxf_lab_root(float x) {
    const bool is_curved = x > PXF_LAB_KNEE * PXF_LAB_KNEE * PXF_LAB_KNEE;
    return pxf_real_select(is_curved, pxf_cube_root(x), fmaf(x, 1 / PXF_LAB_SLOPE, PXF_LAB_BLACK));
}

PXF_FORMULA float pxf_lab_cube(float root) {
    return pxf_real_select(root > PXF_LAB_KNEE, root * root * root,
                           (root - PXF_LAB_BLACK) * PXF_LAB_SLOPE);
}

PXF_FORMULA pxf_real_color pxf_real_to_lab(const pxf_recolor *own, pxf_real_color in) {
    const pxf_real_color linear = {pxf_without_gamma(pxf_unit(in.a)),
                                   pxf_without_gamma(pxf_unit(in.b)),
                                   pxf_without_gamma(pxf_unit(in.c))};
    const float x = pxf_lab_root(pxf_real_dot(own->real[0], linear));
    const float y = pxf_lab_root(pxf_real_dot(own->real[1], linear));
    const float z = pxf_lab_root(pxf_real_dot(own->real[2], linear));
    return pxf_real_color_of(116 * (y - PXF_LAB_BLACK), 500 * (x - y), 200 * (y - z));
}

PXF_FORMULA pxf_real_color pxf_real_from_lab(const pxf_recolor *own, pxf_real_color in) {
    const float y = in.a * (1.0F / 116) + PXF_LAB_BLACK;
    const pxf_real_color xyz = {pxf_lab_cube(y + in.b * (1.0F / 500)), pxf_lab_cube(y),
                                pxf_lab_cube(y - in.c * (1.0F / 200))};
    return pxf_real_color_of(pxf_with_gamma(pxf_unit(pxf_real_dot(own->real[0], xyz))),
                             pxf_with_gamma(pxf_unit(pxf_real_dot(own->real[1], xyz))),
                             pxf_with_gamma(pxf_unit(pxf_real_dot(own->real[2], xyz))));
}

#endif
