/* What the operators that follow OpenCV share: its borders, and its rounding. */
#ifndef PXF_OPS_OPENCV_H
#define PXF_OPS_OPENCV_H

#include "device/image.h"

/* What lies beyond the row abcd. The numbers are OpenCV's. */
typedef enum pxf_border {
    PXF_BORDER_CONSTANT,   /* vv|abcd|vv */
    PXF_BORDER_REPLICATE,  /* aa|abcd|dd */
    PXF_BORDER_REFLECT,    /* ba|abcd|dc */
    PXF_BORDER_WRAP,       /* cd|abcd|ab */
    PXF_BORDER_REFLECT101, /* cb|abcd|cb */
} pxf_border;

/* The index inside [0, size) that `index` shows, however far out it is; -1 for the constant. */
PXF_INLINE int32_t pxf_border_index(int32_t index, int32_t size, pxf_border border) {
    if ((uint32_t)index < (uint32_t)size)
        return index;
    if (border == PXF_BORDER_CONSTANT)
        return -1;
    if (border == PXF_BORDER_REPLICATE || size == 1)
        return index < 0 ? 0 : size - 1;
    const int32_t mirror = 2 * size - 1 - (border == PXF_BORDER_REFLECT101);
    const int32_t period =
        border == PXF_BORDER_WRAP ? size : mirror + (border == PXF_BORDER_REFLECT);
    int32_t within = index % period;
    within += within < 0 ? period : 0;
    return within < size ? within : mirror - within;
}

/* `value` clamped to 0..`largest`, which is under 2^22, and rounded with ties to even. NaN is 0. */
PXF_INLINE uint32_t pxf_round_level(float value, float largest) {
    const float whole = 1 << 23; /* floats from here on are whole, so the addition rounds */
    const float clamped = value > 0 ? (value < largest ? value : largest) : 0;
    return pxf_float_bits(clamped + whole) - pxf_float_bits(whole);
}

/* The bits of `value` in `dtype`, as saturate_cast gives them. */
PXF_INLINE uint32_t pxf_saturate(pxf_dtype dtype, float value) {
    return dtype == PXF_UINT8    ? pxf_round_level(value, UINT8_MAX)
           : dtype == PXF_UINT16 ? pxf_round_level(value, UINT16_MAX)
                                 : pxf_encode_value(dtype, value);
}

PXF_INLINE void pxf_store_saturated(const pxf_image *image, int32_t y, int32_t x, int32_t channel,
                                    float value) {
    pxf_store_bits(pxf_element_at(image, y, x, channel), pxf_dtype_size(image->dtype),
                   pxf_saturate(image->dtype, value));
}

#endif
