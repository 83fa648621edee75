/* The Independent JPEG Group's encoding arithmetic, for either device. A quad is the 2 by 2 pixels
 * that share their chroma at 4:2:0. */
#ifndef PXF_CODEC_JPEG_ENCODE_ARITHMETIC_H
#define PXF_CODEC_JPEG_ENCODE_ARITHMETIC_H

#include "base/portable.h"

enum {
    PXF_DCT_LEVEL = 128,
};

/* The encoder fills blocks by repeating the last column of pixels, the last row of luma, and the
 * last row of chroma after it is halved. This is the row of quads that `quad_y` shows. */
PXF_INLINE int32_t pxf_chroma_row(int32_t quad_y, int32_t height) {
    return PXF_MIN(quad_y, (height - 1) / 2);
}

PXF_INLINE int32_t pxf_cb_of(int32_t red, int32_t green, int32_t blue) {
    return (32768 * blue - 11059 * red - 21709 * green + (PXF_DCT_LEVEL << 16) + 32767) >> 16;
}

PXF_INLINE int32_t pxf_cr_of(int32_t red, int32_t green, int32_t blue) {
    return (32768 * red - 27439 * green - 5329 * blue + (PXF_DCT_LEVEL << 16) + 32767) >> 16;
}

/* These round down and up by turns. */
PXF_INLINE uint8_t pxf_pair_mean(int32_t sum, int32_t pair_x) {
    return (uint8_t)((sum + (pair_x & 1)) >> 1);
}

PXF_INLINE uint8_t pxf_quad_mean(int32_t sum, int32_t quad_x) {
    return (uint8_t)((sum + 1 + (quad_x & 1)) >> 2);
}

/* One pass of the accurate integer transform, whose matrix is the transpose of the inverse's. */
PXF_INLINE void pxf_forward_dct(int32_t *v, ptrdiff_t stride, int shift) {
    const int32_t half = 1 << (shift - 1);
    const int32_t s0 = v[0] + v[7 * stride], d0 = v[0] - v[7 * stride];
    const int32_t s1 = v[stride] + v[6 * stride], d1 = v[stride] - v[6 * stride];
    const int32_t s2 = v[2 * stride] + v[5 * stride], d2 = v[2 * stride] - v[5 * stride];
    const int32_t s3 = v[3 * stride] + v[4 * stride], d3 = v[3 * stride] - v[4 * stride];
    v[0] = (8192 * (s0 + s3 + s1 + s2) + half) >> shift;
    v[4 * stride] = (8192 * (s0 + s3 - s1 - s2) + half) >> shift;
    v[2 * stride] = (10703 * (s0 - s3) + 4433 * (s1 - s2) + half) >> shift;
    v[6 * stride] = (4433 * (s0 - s3) - 10704 * (s1 - s2) + half) >> shift;
    v[stride] = (11363 * d0 + 9633 * d1 + 6437 * d2 + 2260 * d3 + half) >> shift;
    v[3 * stride] = (9633 * d0 - 2259 * d1 - 11362 * d2 - 6436 * d3 + half) >> shift;
    v[5 * stride] = (6437 * d0 - 11362 * d1 + 2261 * d2 + 9633 * d3 + half) >> shift;
    v[7 * stride] = (2260 * d0 - 6436 * d1 + 9633 * d2 - 11363 * d3 + half) >> shift;
}

enum {
    PXF_FORWARD_ROW_SHIFT = 11,
    PXF_FORWARD_COLUMN_SHIFT = 15,
    PXF_FORWARD_GAIN = 8,
};

PXF_INLINE float pxf_quantizer_reciprocal(int32_t quantizer) {
    return 1 / (float)(PXF_FORWARD_GAIN * quantizer);
}

#endif
