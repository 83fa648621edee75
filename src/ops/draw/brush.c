#include "ops/draw/brush.h"

#ifdef PXF_TARGET_AVX2
#include <immintrin.h>
#endif

void pxf_brush_load(pxf_brush *brush, const pxf_image *image, pxf_ink ink) {
    const int32_t channels = image->shape.channels;
    brush->image = *image;
    brush->ink = ink;
    brush->is_dense = image->dtype == PXF_UINT8 && pxf_has_packed_pixels(image);
    brush->has_avx2 = pxf_simd_tier() >= PXF_SIMD_AVX2;
    for (int32_t i = 0, pixel = 0; i < PXF_BRUSH_PATTERN; i += channels, pixel++)
        for (int32_t c = 0; c < channels; c++) {
            brush->pattern[i + c] = ink.levels[c];
            brush->pixels[i + c] = (uint8_t)pixel;
        }
}

static void mix_pixel(const pxf_brush *brush, int32_t y, int32_t x, uint32_t alpha) {
    if (brush->image.dtype != PXF_UINT8) {
        pxf_mix_wide(&brush->image, y, x, &brush->ink, alpha);
        return;
    }
    uint8_t *element = pxf_element_at(&brush->image, y, x, 0);
    const int64_t stride = brush->image.stride_c;
    for (int32_t c = 0, channels = brush->image.shape.channels; c < channels; c++)
        element[c * stride] = pxf_mix_bytes(element[c * stride], brush->ink.levels[c], alpha);
}

/* The ends are copies that overlap, as a length that is not constant would cost a call. */
PXF_SPECIALISED void cover_bytes(uint8_t *bytes, int32_t count, const uint8_t *pattern) {
    for (; count > PXF_BRUSH_PATTERN; count -= PXF_BRUSH_PATTERN, bytes += PXF_BRUSH_PATTERN)
        memcpy(bytes, pattern, PXF_BRUSH_PATTERN);
#pragma GCC unroll 6
    for (int32_t piece = 32; piece; piece /= 2)
        if (count >= piece) {
            memcpy(bytes, pattern, (size_t)piece);
            memcpy(bytes + count - piece, pattern + count - piece, (size_t)piece);
            return;
        }
}

/* pxf_mix_bytes, in 16 bits. */
PXF_SPECIALISED void mix_bytes(uint8_t *restrict bytes, int32_t count,
                               const uint8_t *restrict levels, uint16_t alpha) {
    const uint16_t kept = (uint16_t)(PXF_OPAQUE - alpha);
#pragma GCC unroll 1
    for (int32_t i = 0; i < count; i++) {
        const uint16_t sum = (uint16_t)(bytes[i] * kept + levels[i] * alpha + 128);
        bytes[i] = (uint8_t)((uint16_t)(sum + (sum >> 8)) >> 8);
    }
}

static void fill_dense(const pxf_brush *brush, pxf_bounds part, uint32_t alpha) {
    const int32_t count = (part.right - part.left) * brush->image.shape.channels;
    const int64_t stride = brush->image.stride_y;
    uint8_t *row = pxf_element_at(&brush->image, part.top, part.left, 0);
    uint8_t pattern[PXF_BRUSH_PATTERN]; /* which no store can change */
    memcpy(pattern, brush->pattern, sizeof pattern);
    for (int32_t y = 0; alpha == PXF_OPAQUE && y < part.bottom - part.top; y++)
        cover_bytes(row + y * stride, count, pattern);
    for (int32_t y = 0; alpha != PXF_OPAQUE && y < part.bottom - part.top; y++) {
        int32_t done = 0;
        for (; done + PXF_BRUSH_PATTERN <= count; done += PXF_BRUSH_PATTERN)
            mix_bytes(row + y * stride + done, PXF_BRUSH_PATTERN, pattern, (uint16_t)alpha);
        mix_bytes(row + y * stride + done, count - done, pattern, (uint16_t)alpha);
    }
}

void pxf_brush_fill(const pxf_brush *brush, pxf_bounds part, uint32_t alpha) {
    if (!alpha || pxf_bounds_are_empty(part))
        return;
    if (brush->is_dense) {
        fill_dense(brush, part, alpha);
        return;
    }
    for (int32_t y = part.top; y < part.bottom; y++)
        for (int32_t x = part.left; x < part.right; x++)
            mix_pixel(brush, y, x, alpha);
}

#ifdef PXF_TARGET_AVX2
PXF_TARGET_AVX2 static __m256i mix_words(__m256i old, __m256i levels, __m256i alphas) {
    const __m256i kept = _mm256_sub_epi16(_mm256_set1_epi16(PXF_OPAQUE), alphas);
    const __m256i product =
        _mm256_add_epi16(_mm256_mullo_epi16(old, kept), _mm256_mullo_epi16(levels, alphas));
    const __m256i sum = _mm256_add_epi16(product, _mm256_set1_epi16(128));
    return _mm256_srli_epi16(_mm256_add_epi16(sum, _mm256_srli_epi16(sum, 8)), 8);
}

/* Rewrites a whole vector of bytes. Those after the pixels get an alpha of 0, and so stay. */
PXF_TARGET_AVX2 static void dab_with_avx2(const pxf_brush *brush, uint8_t *bytes, int32_t count,
                                          const uint32_t *alphas) {
    const __m256i zero = _mm256_setzero_si256();
    const __m128i words = _mm_packus_epi32(_mm_loadu_si128((const __m128i *)alphas),
                                           _mm_loadu_si128((const __m128i *)alphas + 1));
    const __m256i pixels = _mm256_loadu_si256((const __m256i *)brush->pixels);
    const __m256i spread = _mm256_and_si256(
        _mm256_shuffle_epi8(_mm256_broadcastq_epi64(_mm_packus_epi16(words, words)), pixels),
        _mm256_cmpgt_epi8(_mm256_set1_epi8((char)count), pixels));
    const __m256i old = _mm256_loadu_si256((const __m256i *)bytes);
    const __m256i levels = _mm256_loadu_si256((const __m256i *)brush->pattern);
    const __m256i low =
        mix_words(_mm256_unpacklo_epi8(old, zero), _mm256_unpacklo_epi8(levels, zero),
                  _mm256_unpacklo_epi8(spread, zero));
    const __m256i high =
        mix_words(_mm256_unpackhi_epi8(old, zero), _mm256_unpackhi_epi8(levels, zero),
                  _mm256_unpackhi_epi8(spread, zero));
    _mm256_storeu_si256((__m256i *)bytes, _mm256_packus_epi16(low, high));
}
#endif

void pxf_brush_dab(const pxf_brush *brush, int32_t y, int32_t x, int32_t count,
                   const uint32_t *alphas) {
#ifdef PXF_TARGET_AVX2
    const pxf_shape shape = brush->image.shape;
    if (brush->is_dense && brush->has_avx2 &&
        (shape.width - x) * shape.channels >= (int32_t)sizeof(__m256i)) {
        dab_with_avx2(brush, pxf_element_at(&brush->image, y, x, 0), count, alphas);
        return;
    }
#endif
    for (int32_t i = 0; i < count; i++)
        if (alphas[i])
            mix_pixel(brush, y, x + i, alphas[i]);
}
