/* With AVX-512: sixteen packed pixels of uint8 as a vector of int32 for each channel, and back.
 * Bytes move only within a quarter of a vector, so on the way each quarter holds four pixels. */
#ifndef PXF_OPS_CONVERT_LANES_AVX512_H
#define PXF_OPS_CONVERT_LANES_AVX512_H

#include "ops/convert/lanes_avx2.h"

#define PXF_WIDE_FUNCTION PXF_TARGET_AVX512 static inline __attribute__((always_inline))

enum {
    PXF_WIDE_PIXELS = 16,
};

/* How to move pixels of some number of channels between memory and quarters. */
typedef struct pxf_quarters {
    __m512i spread, gather;
    int64_t channels;
    __mmask16 words; /* those that the pixels fill in memory */
} pxf_quarters;

PXF_WIDE_FUNCTION pxf_quarters pxf_quarters_for(int32_t channels) {
    int32_t spread[PXF_WIDE_PIXELS] = {0}, gather[PXF_WIDE_PIXELS] = {0};
    for (int32_t quarter = 0; quarter < 4; quarter++)
        for (int32_t word = 0; word < channels; word++) {
            spread[4 * quarter + word] = channels * quarter + word;
            gather[channels * quarter + word] = 4 * quarter + word;
        }
    return (pxf_quarters){_mm512_loadu_si512(spread), _mm512_loadu_si512(gather), channels,
                          (__mmask16)((1U << 4 * channels) - 1)};
}

/* Both are from pixel `first` on, and touch no other memory. */
PXF_WIDE_FUNCTION __m512i pxf_load_quarters(const pxf_quarters *own, const uint8_t *packed,
                                            int64_t first) {
    packed += first * own->channels;
    __builtin_prefetch(packed + PXF_FETCH_AHEAD);
    return _mm512_permutexvar_epi32(own->spread, _mm512_maskz_loadu_epi32(own->words, packed));
}

PXF_WIDE_FUNCTION void pxf_store_quarters(const pxf_quarters *own, __m512i pixels, uint8_t *packed,
                                          int64_t first) {
    packed += first * own->channels;
    __builtin_prefetch(packed + PXF_FETCH_AHEAD, 1);
    _mm512_mask_storeu_epi32(packed, own->words, _mm512_permutexvar_epi32(own->gather, pixels));
}

PXF_WIDE_FUNCTION __m512i pxf_in_each_quarter(__m256i halves) {
    return _mm512_broadcast_i32x4(_mm256_castsi256_si128(halves));
}

/* Channel `k` of pixels in quarters. */
PXF_WIDE_FUNCTION __m512i pxf_wide_channel(const pxf_splitter *own, __m512i pixels, int k) {
    return _mm512_shuffle_epi8(pixels, pxf_in_each_quarter(own->shuffles[k]));
}

/* Four channels as pixels in quarters, clamped to 0..255. */
PXF_WIDE_FUNCTION __m512i pxf_wide_pixels(const pxf_merger *own, const __m512i *channels) {
    const __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32(channels[0], channels[1]),
                                              _mm512_packs_epi32(channels[2], channels[3]));
    return _mm512_shuffle_epi8(bytes, pxf_in_each_quarter(own->interleave));
}

#endif
