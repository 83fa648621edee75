/* Colours, and mixing them into pixels. */
#ifndef PXF_OPS_DRAW_INK_H
#define PXF_OPS_DRAW_INK_H

#include "ops/math/array.h"
#include "ops/opencv.h"

enum {
    PXF_OPAQUE = 255,
};

/* A colour in the channels of the image that it is for. */
typedef struct pxf_ink {
    uint8_t levels[PXF_MAX_CHANNELS];
    uint32_t alpha;
} pxf_ink;

/* Grey images take the luma. An image's own alpha is painted towards opaque. */
PXF_INLINE pxf_ink pxf_ink_of(uint32_t red, uint32_t green, uint32_t blue, uint32_t alpha,
                              int32_t channels) {
    const pxf_ink color = {{(uint8_t)red, (uint8_t)green, (uint8_t)blue, PXF_OPAQUE}, alpha};
    const pxf_ink grey = {{(uint8_t)pxf_luma(red, green, blue), PXF_OPAQUE, 0, 0}, alpha};
    return channels < 3 ? grey : color;
}

/* The colours that torchvision gives objects by their number. */
PXF_INLINE pxf_ink pxf_palette_ink(int32_t index, int32_t channels) {
    const uint32_t n = (uint32_t)index % 255;
    return pxf_ink_of(n, n * 127 % 255, n * 31 % 255, PXF_OPAQUE, channels);
}

/* Rows of RGB or RGBA are used in turn. With none, it is `usual`. */
PXF_INLINE pxf_ink pxf_ink_at(const pxf_array *colors, int32_t index, int32_t channels,
                              pxf_ink usual) {
    if (!colors->shape[0])
        return usual;
    uint32_t rgba = colors->shape[1] < 4 ? (uint32_t)PXF_OPAQUE << 24 : 0;
    for (int32_t i = 0; i < colors->shape[1]; i++) {
        const double level = pxf_array_number(colors, index % colors->shape[0], i, 0);
        rgba |= pxf_round_level((float)level, UINT8_MAX) << 8 * i;
    }
    return pxf_ink_of(rgba & 0xff, rgba >> 8 & 0xff, rgba >> 16 & 0xff, rgba >> 24, channels);
}

/* Divides by 255 and rounds, as Pillow does. */
PXF_INLINE uint32_t pxf_divide_by_255(uint32_t product) {
    return (product + 128 + ((product + 128) >> 8)) >> 8;
}

PXF_INLINE uint8_t pxf_mix_bytes(uint32_t old, uint32_t level, uint32_t alpha) {
    return (uint8_t)pxf_divide_by_255(old * (PXF_OPAQUE - alpha) + level * alpha);
}

/* What an 8-bit level is in `dtype`. Floats go from 0 to 1. */
PXF_INLINE float pxf_level_in(pxf_dtype dtype, uint32_t level) {
    return dtype == PXF_UINT8    ? (float)level
           : dtype == PXF_UINT16 ? (float)(level * (UINT16_MAX / UINT8_MAX))
                                 : (float)level / UINT8_MAX;
}

/* For any dtype but uint8. */
PXF_INLINE void pxf_mix_wide(const pxf_image *image, int32_t y, int32_t x, const pxf_ink *ink,
                             uint32_t alpha) {
    const float share = (float)alpha / PXF_OPAQUE;
    for (int32_t c = 0; c < image->shape.channels; c++) {
        const float kept = alpha == PXF_OPAQUE ? 0 : pxf_load(image, y, x, c) * (1 - share);
        pxf_store_saturated(image, y, x, c,
                            kept + pxf_level_in(image->dtype, ink->levels[c]) * share);
    }
}

#endif
