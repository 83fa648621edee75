/* With AVX2: eight packed pixels of uint8 as a vector of int32 for each channel, and back. */
#ifndef PXF_OPS_CONVERT_LANES_AVX2_H
#define PXF_OPS_CONVERT_LANES_AVX2_H

#include "base/simd.h"
#include "ops/convert/words.h"

#include <immintrin.h>

#define PXF_LANE_FUNCTION PXF_TARGET_AVX2 static inline __attribute__((always_inline))

enum {
    PXF_LANE_PIXELS = 8,
    PXF_HALF_VECTOR = 16,   /* bytes, of four pixels or a little more */
    PXF_FETCH_AHEAD = 2048, /* bytes, so that memory is busy during the arithmetic */
};

typedef union pxf_lanes {
    __m256i vectors[PXF_MAX_CHANNELS];
    int32_t of[PXF_MAX_CHANNELS][PXF_LANE_PIXELS];
} pxf_lanes;

typedef struct pxf_splitter {
    __m256i shuffles[PXF_MAX_CHANNELS];
    int64_t channels;
} pxf_splitter;

/* For 3 or 4 channels. The swizzle moves only the first three. */
PXF_LANE_FUNCTION pxf_splitter pxf_splitter_for(int32_t channels, uint32_t swizzle) {
    /* The upper half ends with the last pixel, so that nothing past that is read. */
    const int32_t upper = PXF_LANE_PIXELS * channels - PXF_HALF_VECTOR;
    const int32_t top_bits = (int32_t)0x80808000;
    const __m256i places = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(channels)),
        _mm256_set_m128i(_mm_set1_epi32(top_bits - upper), _mm_set1_epi32(top_bits)));
    pxf_splitter own = {.channels = channels};
    for (int32_t k = 0; k < PXF_MAX_CHANNELS; k++)
        own.shuffles[k] =
            _mm256_add_epi32(places, _mm256_set1_epi32(k < 3 ? pxf_swizzle_source(swizzle, k) : k));
    return own;
}

/* From pixel `first` on. Of three channels, the fourth vector holds anything. */
PXF_LANE_FUNCTION pxf_lanes pxf_split_lanes(const pxf_splitter *own, const uint8_t *packed,
                                            int64_t first) {
    packed += first * own->channels;
    const uint8_t *upper = packed + PXF_LANE_PIXELS * own->channels - PXF_HALF_VECTOR;
    const __m256i pixels = _mm256_loadu2_m128i((const void *)upper, (const void *)packed);
    __builtin_prefetch(packed + PXF_FETCH_AHEAD);
    pxf_lanes lanes;
    for (int32_t k = 0; k < PXF_MAX_CHANNELS; k++)
        lanes.vectors[k] = _mm256_shuffle_epi8(pixels, own->shuffles[k]);
    return lanes;
}

typedef struct pxf_merger {
    __m256i interleave;
    int64_t channels;
} pxf_merger;

/* Likewise. */
PXF_LANE_FUNCTION pxf_merger pxf_merger_for(int32_t channels, uint32_t swizzle) {
    uint8_t places[PXF_HALF_VECTOR] = {0};
    for (int32_t pixel = 0; pixel < 4; pixel++)
        for (int32_t k = 0; k < channels; k++)
            places[pixel * channels + k] =
                (uint8_t)(4 * (k < 3 ? pxf_swizzle_source(swizzle, k) : k) + pixel);
    return (pxf_merger){_mm256_broadcastsi128_si256(_mm_loadu_si128((void *)places)), channels};
}

/* Each half gets four bytes of each vector in turn, clamped to 0..255. */
PXF_LANE_FUNCTION __m256i pxf_pack_lanes(__m256i a, __m256i b, __m256i c, __m256i d) {
    return _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
}

/* The 32 lanes in order, likewise. */
PXF_LANE_FUNCTION __m256i pxf_narrow_lanes(__m256i a, __m256i b, __m256i c, __m256i d) {
    return _mm256_permutevar8x32_epi32(pxf_pack_lanes(a, b, c, d),
                                       _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

PXF_LANE_FUNCTION void pxf_merge_lanes(const pxf_merger *own, const pxf_lanes *lanes,
                                       uint8_t *packed, int64_t first) {
    const __m256i *from = lanes->vectors;
    const __m256i pixels =
        _mm256_shuffle_epi8(pxf_pack_lanes(from[0], from[1], from[2], from[3]), own->interleave);
    packed += first * own->channels;
    __builtin_prefetch(packed + PXF_FETCH_AHEAD, 1);
    if (own->channels == 3) {
        const __m256i joined =
            _mm256_permutevar8x32_epi32(pixels, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        _mm_storeu_si128((void *)packed, _mm256_castsi256_si128(joined));
        _mm_storel_epi64((void *)(packed + PXF_HALF_VECTOR), _mm256_extracti128_si256(joined, 1));
    } else {
        _mm256_storeu_si256((void *)packed, pixels);
    }
}

#endif
