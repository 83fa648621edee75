/* The curves of Lab in uint8. OpenCV rounds each entry to float32 before it does to an integer, and
 * so do these. */
#include "ops/convert/routines.h"

#include <pthread.h>

static pxf_lab_tables to_lab, from_lab;

static const double knee = 6.0 / 29, black = 4.0 / 29;

static double without_gamma(double value) {
    return value > 0.04045 ? pow((value + 0.055) / 1.055, 2.4) : value / 12.92;
}

static double with_gamma(double value) {
    return value > 0.0031308 ? 1.055 * pow(value, 1 / 2.4) - 0.055 : value * 12.92;
}

/* OpenCV's cube root drops the bits that float32 has no room for. */
static double root_of(double x) {
    if (x <= knee * knee * knee)
        return x / (3 * knee * knee) + black;
    const float root = (float)cbrt(x);
    return (double)((double)root > cbrt(x) ? nextafterf(root, 0) : root);
}

static double cube_of(double root) {
    return root > knee ? root * root * root : (root - black) * 3 * knee * knee;
}

static uint32_t rounded(double value, int32_t scale) {
    return (uint32_t)lrintf((float)value * (float)scale);
}

static void make_tables(void) {
    const int32_t white = UINT8_MAX << PXF_LINEAR_SHIFT;
    for (int32_t i = 0; i < PXF_TABLE_LEVELS; i++) {
        const double share = (double)i / UINT8_MAX, root = share * 100 / 116 + black;
        to_lab.to.linear[i] = (uint16_t)rounded(without_gamma(share), white);
        from_lab.from.lightness[i] =
            rounded(cube_of(root), 1 << PXF_CUBE_SHIFT) | rounded(root, 1 << PXF_CUBE_SHIFT) << 16;
    }
    for (size_t i = 0; i < PXF_COUNT_OF(to_lab.to.roots); i++)
        to_lab.to.roots[i] =
            (uint16_t)rounded(root_of((double)(1 / (float)white * (float)i)), 1 << PXF_ROOT_SHIFT);
    for (size_t i = 0; i < PXF_COUNT_OF(from_lab.from.levels); i++)
        from_lab.from.levels[i] =
            (uint8_t)rounded(with_gamma((double)i / (1 << PXF_GAMMA_SHIFT)), UINT8_MAX);
}

const pxf_lab_tables *pxf_lab_tables_for(pxf_recolor_kind kind) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_tables);
    return kind == PXF_RECOLOR_TO_LAB ? &to_lab : &from_lab;
}
