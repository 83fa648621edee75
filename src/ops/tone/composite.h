/* Blending two images by a mask, for either device. */
#ifndef PXF_OPS_TONE_COMPOSITE_H
#define PXF_OPS_TONE_COMPOSITE_H

#include "ops/convert/reals.h"
#include "ops/convert/strips.h"

/* A task's `in` is the foreground and `other` the background, and its parameters are the mask. */
PXF_INLINE const pxf_image *pxf_composite_mask(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_image);
}

PXF_INLINE pxf_strip_load pxf_composite_load(const pxf_task *task) {
    return pxf_strip_load_of(task->in.shape, 2 * pxf_strip_pixel_bytes(&task->in) +
                                                 pxf_strip_pixel_bytes(pxf_composite_mask(task)));
}

PXF_INLINE bool pxf_composite_has_bytes(const pxf_task *task) {
    return task->in.dtype == PXF_UINT8 && pxf_dtype_size(pxf_composite_mask(task)->dtype) == 1;
}

/* What makes a mask's byte a weight out of 255. */
PXF_INLINE uint32_t pxf_composite_gain(pxf_dtype mask) {
    return mask == PXF_BOOL ? UINT8_MAX : 1;
}

/* Two values at once, each in the low byte of a half, to the nearest level. */
PXF_INLINE uint32_t pxf_composite_halves(uint32_t front, uint32_t back, uint32_t weight) {
    const uint32_t low_bytes = 0xff00ff;
    const uint32_t sums =
        (front & low_bytes) * weight + (back & low_bytes) * (UINT8_MAX - weight) + 0x800080;
    return (sums + (sums >> 8 & low_bytes)) >> 8 & low_bytes; /* over 255 */
}

PXF_INLINE uint32_t pxf_composite_word(uint32_t front, uint32_t back, uint32_t weight) {
    return pxf_composite_halves(front, back, weight) |
           pxf_composite_halves(front >> 8, back >> 8, weight) << 8;
}

PXF_INLINE float pxf_composite_weight(const uint8_t *mask, pxf_dtype dtype, int64_t index) {
    const int32_t size = pxf_dtype_size(dtype);
    const float value = pxf_bits_to_real(dtype, pxf_load_bits(mask + index * size, size));
    return pxf_unit(value / (dtype == PXF_UINT8    ? (float)UINT8_MAX
                             : dtype == PXF_UINT16 ? (float)UINT16_MAX
                                                   : 1));
}

PXF_INLINE float pxf_composite_value(float front, float back, float weight) {
    return front * weight + back * (1 - weight);
}

#endif
