/* Steps in floating point that give the same bits on both devices, in the form that is fastest on
 * each. */
#ifndef PXF_OPS_CONVERT_REALS_H
#define PXF_OPS_CONVERT_REALS_H

#include "device/image.h"

#include <math.h>

/* Floats around it are whole, so adding it rounds anything under 2^22, with ties to even. */
#define PXF_ROUNDER 12582912.0F

/* NaN is 0. */
PXF_INLINE float pxf_at_least_zero(float value) {
#ifdef __CUDA_ARCH__
    return fmaxf(value, 0);
#else
    /* A choice would become a branch, with what follows it worked out apart for 0. */
    return pxf_bits_float(pxf_float_bits(value) & -(uint32_t)(value > 0));
#endif
}

/* Clamped to 0..1. NaN is 0. */
PXF_INLINE float pxf_unit(float value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    const int32_t bits = (int32_t)pxf_float_bits(pxf_at_least_zero(value));
    return pxf_bits_float((uint32_t)PXF_MIN(bits, (int32_t)pxf_float_bits(1)));
#endif
}

/* Both are for numbers that are not negative, whose bits sort as they do. */
PXF_INLINE float pxf_greatest_of(float a, float b, float c) {
    const int32_t first = PXF_MAX((int32_t)pxf_float_bits(a), (int32_t)pxf_float_bits(b));
    return pxf_bits_float((uint32_t)PXF_MAX(first, (int32_t)pxf_float_bits(c)));
}

PXF_INLINE float pxf_least_of(float a, float b, float c) {
    const int32_t first = PXF_MIN((int32_t)pxf_float_bits(a), (int32_t)pxf_float_bits(b));
    return pxf_bits_float((uint32_t)PXF_MIN(first, (int32_t)pxf_float_bits(c)));
}

/* Right from -2^22 to 2^22, and above that, at least 2^22. */
PXF_INLINE int32_t pxf_nearest_whole(float value) {
    return (int32_t)(pxf_float_bits(value + PXF_ROUNDER) - pxf_float_bits(PXF_ROUNDER));
}

/* The nearest whole number, for a caller that clamps it to an unsigned type's range. NaN is 0. A
 * GPU does it in one instruction with pxf_pack_bytes. */
PXF_INLINE int32_t pxf_level_to_clamp(float value) {
#ifdef __CUDA_ARCH__
    return __float2int_rn(value);
#else
    return pxf_nearest_whole(pxf_at_least_zero(value));
#endif
}

/* Within one step of the last place, for a normal number. */
PXF_INLINE float pxf_rough_inverse(float value) {
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
    return inverse;
#else
    return 1 / value;
#endif
}

/* As pxf_saturate. */
PXF_INLINE uint32_t pxf_real_to_bits(pxf_dtype dtype, float value) {
    if (!pxf_dtype_is_float(dtype)) {
        const int32_t whole = pxf_nearest_whole(pxf_at_least_zero(value));
        return (uint32_t)PXF_MIN(whole, dtype == PXF_UINT8 ? UINT8_MAX : UINT16_MAX);
    }
    return pxf_encode_value(dtype, value);
}

/* As pxf_decode_value. */
PXF_INLINE float pxf_bits_to_real(pxf_dtype dtype, uint32_t bits) {
    return pxf_dtype_is_float(dtype) ? pxf_decode_value(dtype, bits) : (float)(int32_t)bits;
}

/* For the CPU: between packed elements and floats. */
void pxf_reals_from_elements(float *reals, const uint8_t *elements, pxf_dtype dtype, int32_t count);
void pxf_reals_to_elements(uint8_t *elements, const float *reals, pxf_dtype dtype, int32_t count);

#endif
