/* The view of one image that operators and kernels work on, and access to its elements. */
#ifndef PXF_DEVICE_IMAGE_H
#define PXF_DEVICE_IMAGE_H

#include "base/portable.h"

#include <pixfeed/batch.h>

#include <string.h>

enum {
    PXF_MAX_CHANNELS = 4,
    PXF_MAX_SIDE = 1 << 20,
    PXF_MAX_PIXELS = 1 << 29, /* so that an image's element count fits in 32 bits */
};

typedef struct pxf_shape {
    int32_t height, width, channels;
} pxf_shape;

typedef struct pxf_rect {
    int32_t top, left, height, width;
} pxf_rect;

/* Strides are in bytes, and say everything about the order in memory. */
typedef struct pxf_image {
    uint8_t *data;
    int64_t stride_y, stride_x, stride_c;
    pxf_shape shape;
    pxf_dtype dtype;
} pxf_image;

enum {
    PXF_DTYPE_COUNT = PXF_UINT64 + 1,
};

PXF_INLINE int32_t pxf_dtype_size(pxf_dtype dtype) {
    /* Two bits for each dtype hold its size's logarithm, so that kernels need no branch or table.
     */
    const uint32_t logarithms = 1U << 2 * PXF_FLOAT16 | 1U << 2 * PXF_BFLOAT16 |
                                1U << 2 * PXF_UINT16 | 1U << 2 * PXF_INT16 | 2U << 2 * PXF_FLOAT32 |
                                2U << 2 * PXF_INT32 | 2U << 2 * PXF_UINT32 | 3U << 2 * PXF_FLOAT64 |
                                3U << 2 * PXF_INT64 | 3U << 2 * PXF_UINT64;
    return 1 << (logarithms >> 2 * (uint32_t)dtype & 3);
}

PXF_INLINE size_t pxf_shape_bytes(pxf_shape shape, pxf_dtype dtype) {
    return (size_t)shape.height * (size_t)shape.width * (size_t)shape.channels *
           (size_t)pxf_dtype_size(dtype);
}

PXF_INLINE uint8_t *pxf_element_at(const pxf_image *image, int32_t y, int32_t x, int32_t channel) {
    return image->data + y * image->stride_y + x * image->stride_x + channel * image->stride_c;
}

/* Whether each row is one run of elements. There may be gaps between rows. */
PXF_INLINE bool pxf_has_packed_pixels(const pxf_image *image) {
    return image->stride_x == image->shape.channels * pxf_dtype_size(image->dtype) &&
           (image->shape.channels == 1 || image->stride_c == pxf_dtype_size(image->dtype));
}

PXF_INLINE bool pxf_is_packed_rgb(const pxf_image *image) {
    return image->dtype == PXF_UINT8 && image->shape.channels == 3 && image->stride_c == 1 &&
           image->stride_x == 3;
}

/* The offsets from `data` of the first byte that an image covers, and of the one after its last. */
PXF_INLINE int64_t pxf_image_reach(const pxf_image *image, bool upwards) {
    const int64_t reaches[] = {image->stride_y * (image->shape.height - 1),
                               image->stride_x * (image->shape.width - 1),
                               image->stride_c * (image->shape.channels - 1)};
    int64_t reach = upwards ? pxf_dtype_size(image->dtype) : 0;
    for (size_t i = 0; i < PXF_COUNT_OF(reaches); i++)
        reach += (reaches[i] > 0) == upwards ? reaches[i] : 0;
    return reach;
}

PXF_INLINE bool pxf_images_overlap(const pxf_image *a, const pxf_image *b) {
    const int64_t apart = (intptr_t)b->data - (intptr_t)a->data;
    return apart + pxf_image_reach(b, false) < pxf_image_reach(a, true) &&
           pxf_image_reach(a, false) < apart + pxf_image_reach(b, true);
}

PXF_INLINE uint32_t pxf_float_bits(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PXF_INLINE float pxf_bits_float(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

enum {
    PXF_FLOAT_INFINITY = 0x7f800000,
    PXF_FLOAT_MAGNITUDE = 0x7fffffff,
    PXF_HALF_INFINITY = 0x7c00,
    PXF_HALF_NAN = 0x7e00,
    PXF_BFLOAT_NAN = 0x7fc0,
    PXF_HALF_DROPPED_BITS = 13,
    PXF_HALF_REBIAS = (127 - 15) << 23,
};

/* Drops the low `count` bits, rounding to nearest with ties to even. */
PXF_INLINE uint32_t pxf_round_off(uint32_t bits, int count) {
    return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

PXF_INLINE uint32_t pxf_float_to_half(float value) {
#ifdef __CUDA_ARCH__
    uint16_t rounded;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
    return value == value ? rounded : (uint32_t)PXF_HALF_NAN;
#else
    const uint32_t sign = (pxf_float_bits(value) >> 16) & 0x8000;
    const uint32_t magnitude = pxf_float_bits(value) & PXF_FLOAT_MAGNITUDE;
    if (magnitude > PXF_FLOAT_INFINITY)
        return PXF_HALF_NAN;
    /* Floats next to 0.5 are spaced as subnormal halves are, so the addition does the rounding. */
    if (pxf_bits_float(magnitude) < 1.0F / (1 << 14))
        return sign | (pxf_float_bits(pxf_bits_float(magnitude) + 0.5F) - pxf_float_bits(0.5F));
    const uint32_t half = pxf_round_off(magnitude - PXF_HALF_REBIAS, PXF_HALF_DROPPED_BITS);
    return sign | PXF_MIN(half, (uint32_t)PXF_HALF_INFINITY);
#endif
}

PXF_INLINE float pxf_half_to_float(uint32_t half) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((uint16_t)half));
    return value;
#else
    const uint32_t magnitude = half & 0x7fff;
    uint32_t bits = magnitude << PXF_HALF_DROPPED_BITS;
    if (magnitude >= PXF_HALF_INFINITY)
        bits |= PXF_FLOAT_INFINITY;
    else if (magnitude < 0x400)
        bits = pxf_float_bits((float)magnitude / (1 << 24));
    else
        bits += PXF_HALF_REBIAS;
    return pxf_bits_float(bits | (half & 0x8000) << 16);
#endif
}

PXF_INLINE bool pxf_dtype_is_float(pxf_dtype dtype) {
    return dtype == PXF_FLOAT16 || dtype == PXF_BFLOAT16 || dtype == PXF_FLOAT32;
}

/* The bits of `value` in `dtype`. uint8 truncates, as PyTorch does, but saturates. uint16, which
 * only resampling writes, rounds. */
PXF_INLINE uint32_t pxf_encode_value(pxf_dtype dtype, float value) {
    const uint32_t bits = pxf_float_bits(value);
    const bool is_nan = (bits & PXF_FLOAT_MAGNITUDE) > PXF_FLOAT_INFINITY;
    switch (dtype) {
    case PXF_UINT8:
        return value >= 255 ? 255 : value > 0 ? (uint32_t)value : 0;
    case PXF_UINT16:
        return value >= 65535 ? 65535 : value > 0 ? (uint32_t)(value + 0.5F) : 0;
    case PXF_FLOAT16:
        return pxf_float_to_half(value);
    case PXF_BFLOAT16:
        return is_nan ? (uint32_t)PXF_BFLOAT_NAN : pxf_round_off(bits, 16);
    default:
        return bits;
    }
}

PXF_INLINE float pxf_decode_value(pxf_dtype dtype, uint32_t bits) {
    switch (dtype) {
    case PXF_UINT8:
    case PXF_UINT16:
        return (float)bits;
    case PXF_FLOAT16:
        return pxf_half_to_float(bits);
    case PXF_BFLOAT16:
        return pxf_bits_float(bits << 16);
    default:
        return pxf_bits_float(bits);
    }
}

/* `value` as a floating-point `dtype` holds it. PyTorch rounds so after every operation. */
PXF_INLINE float pxf_round_to(pxf_dtype dtype, float value) {
    return pxf_decode_value(dtype, pxf_encode_value(dtype, value));
}

PXF_INLINE uint32_t pxf_load_bits(const uint8_t *element, int32_t size) {
    return size == 1   ? *element
           : size == 2 ? *(const uint16_t *)element
                       : *(const uint32_t *)element;
}

/* An element of any dtype. */
PXF_INLINE double pxf_load_number(const uint8_t *element, pxf_dtype dtype) {
    switch (dtype) {
    case PXF_FLOAT64:
        return *(const double *)element;
    case PXF_INT64:
        return (double)*(const int64_t *)element;
    case PXF_UINT64:
        return (double)*(const uint64_t *)element;
    case PXF_INT32:
        return *(const int32_t *)element;
    case PXF_UINT32:
        return *(const uint32_t *)element;
    case PXF_INT16:
        return *(const int16_t *)element;
    case PXF_INT8:
        return *(const int8_t *)element;
    case PXF_BOOL:
        return *element != 0;
    default:
        return pxf_decode_value(dtype, pxf_load_bits(element, pxf_dtype_size(dtype)));
    }
}

PXF_INLINE void pxf_store_bits(uint8_t *element, int32_t size, uint32_t bits) {
    if (size == 1)
        *element = (uint8_t)bits;
    else if (size == 2)
        *(uint16_t *)element = (uint16_t)bits;
    else
        *(uint32_t *)element = bits;
}

PXF_INLINE float pxf_load(const pxf_image *image, int32_t y, int32_t x, int32_t channel) {
    const uint8_t *element = pxf_element_at(image, y, x, channel);
    return pxf_decode_value(image->dtype, pxf_load_bits(element, pxf_dtype_size(image->dtype)));
}

PXF_INLINE void pxf_store(const pxf_image *image, int32_t y, int32_t x, int32_t channel,
                          float value) {
    pxf_store_bits(pxf_element_at(image, y, x, channel), pxf_dtype_size(image->dtype),
                   pxf_encode_value(image->dtype, value));
}

/* Pillow's RGB to L. */
PXF_INLINE uint32_t pxf_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

#endif
