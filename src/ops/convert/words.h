/* A pixel of uint8 as one word, with its first channel in the lowest byte. */
#ifndef PXF_OPS_CONVERT_WORDS_H
#define PXF_OPS_CONVERT_WORDS_H

#include "device/image.h"

/* A swizzle has a hexadecimal digit for each channel of its result, from the lowest up: the number
 * of a channel to take, or one of these two. */
enum {
    PXF_SWIZZLE_ZERO = 4,
    PXF_SWIZZLE_OPAQUE = 5,
    PXF_SWIZZLE_CONSTANTS = 0xff00, /* their bytes */
    PXF_SWIZZLE_SAME = 0x3210,
    PXF_SWIZZLE_RGB = 0x5210, /* opaque */
};

PXF_INLINE int32_t pxf_swizzle_source(uint32_t swizzle, int32_t channel) {
    return (int32_t)(swizzle >> 4 * channel & 0xf);
}

PXF_INLINE int32_t pxf_word_byte(uint32_t word, int32_t index) {
#ifdef __CUDA_ARCH__
    return (int32_t)__byte_perm(word, 0, 0x4440 + index);
#else
    return (int32_t)(word >> 8 * index & 0xff);
#endif
}

/* For the CPU: between packed pixels of any numbers of channels, of which words have four. */
void pxf_swizzle_bytes(uint8_t *to, int32_t to_channels, const uint8_t *from, int32_t from_channels,
                       int32_t count, uint32_t swizzle);

#endif
