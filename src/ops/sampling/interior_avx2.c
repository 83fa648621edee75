/* Loads are plain ones, since gathers are slow on many processors. */
#include "ops/sampling/interior_avx2.h"

#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2_INLINE PXF_TARGET_AVX2 PXF_SPECIALISED

typedef int32_t integers __attribute__((vector_size(32)));
typedef uint16_t shorts __attribute__((vector_size(16)));

AVX2_INLINE integers rounded(__m256 values) {
    return (integers)_mm256_cvtps_epi32(values);
}

/* As pxf_integer_weights. */
AVX2_INLINE void weigh(int32_t taps, const float *fractions, integers *weights) {
    if (taps == PXF_LINEAR_TAPS) {
        weights[1] = rounded(_mm256_loadu_ps(fractions));
        weights[0] = PXF_FRACTION_ONE - weights[1];
        return;
    }
    const __m256 t = _mm256_loadu_ps(fractions) * (1.0F / PXF_FRACTION_ONE);
    __m256 exact[PXF_CUBIC_TAPS];
    PXF_CUBIC_WEIGHTS(t, exact);
    for (int i = 0; i < PXF_CUBIC_TAPS; i++)
        weights[i] = rounded(exact[i] * (float)(1 << PXF_CUBIC_BITS));
    weights[2] = (1 << PXF_CUBIC_BITS) - weights[0] - weights[1] - weights[3];
}

/* Eight bytes at each of offsets 0, 1, 4 and 5. */
AVX2_INLINE __m256i load_four(const uint8_t *base, const uint32_t *offsets) {
    __m256i words[4];
    for (int i = 0; i < 4; i++)
        words[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(base + offsets[i / 2 * 4 + i % 2]));
    return _mm256_blend_epi32(_mm256_blend_epi32(words[0], words[1], 0x0c),
                              _mm256_blend_epi32(words[2], words[3], 0xc0), 0xf0);
}

/* Adds two neighbouring taps of each pixel to each channel's sum. `weights` has both. */
AVX2_INLINE void add_pair(const uint8_t *base, const uint32_t *offsets, int32_t channels,
                          __m256i weights, integers *sums) {
    const __m256i low = load_four(base, offsets), high = load_four(base, offsets + 2);
    for (int32_t c = 0; c < channels; c += 2) {
        /* In each half, two pixels' taps of channel c as 16-bit numbers, and then of the next. */
        const uint32_t zeros = 0x80008000, pair = zeros + (uint32_t)(c + ((c + channels) << 16));
        const uint32_t next_pixel = 0x80008, next_channel = 0x10001;
        const __m256i order = _mm256_broadcastsi128_si256(
            _mm_setr_epi32((int)pair, (int)(pair + next_pixel), (int)(pair + next_channel),
                           (int)(pair + next_channel + next_pixel)));
        const __m256i a = _mm256_shuffle_epi8(low, order), b = _mm256_shuffle_epi8(high, order);
        sums[c] += (integers)_mm256_madd_epi16(_mm256_unpacklo_epi64(a, b), weights);
        if (c + 1 < channels)
            sums[c + 1] += (integers)_mm256_madd_epi16(_mm256_unpackhi_epi64(a, b), weights);
    }
}

AVX2_INLINE void store_levels(const __m256i *levels, int32_t channels, uint8_t *to) {
    /* Each half has four pixels, a channel after the other. */
    const __m256i planar = _mm256_packus_epi16(_mm256_packs_epi32(levels[0], levels[1]),
                                               _mm256_packs_epi32(levels[2], levels[3]));
    const __m128i order = channels == 3
                              ? _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0)
                              : _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m256i pixels =
        channels == 1 ? planar : _mm256_shuffle_epi8(planar, _mm256_broadcastsi128_si256(order));
    const __m256i joined =
        channels == 4 ? pixels
                      : _mm256_permutevar8x32_epi32(
                            pixels, _mm256_setr_epi32(0, channels == 1 ? 4 : 1, 2, 4, 5, 6, 0, 0));
    if (channels == 1)
        _mm_storeu_si64(to, _mm256_castsi256_si128(joined));
    else if (channels == 4)
        _mm256_storeu_si256((__m256i *)to, joined);
    else
        _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(joined));
    if (channels == 3)
        _mm_storeu_si64(to + sizeof(__m128i), _mm256_extracti128_si256(joined, 1));
}

AVX2_INLINE void filter_levels(const pxf_image *in, int32_t taps, const pxf_pixel_group *group) {
    const int32_t channels = in->shape.channels;
    integers across[PXF_CUBIC_TAPS], down[PXF_CUBIC_TAPS];
    weigh(taps, group->x, across);
    weigh(taps, group->y, down);
    __m256i sums[PXF_MAX_CHANNELS];
    for (int32_t c = 0; c < PXF_MAX_CHANNELS; c++)
        sums[c] = _mm256_set1_epi32(1 << (pxf_sum_bits(taps) - 1));
#pragma GCC unroll 4
    for (int32_t i = 0; i < taps; i++) {
        integers lines[PXF_MAX_CHANNELS] = {{0}};
#pragma GCC unroll 2
        for (int32_t j = 0; j < taps; j += 2)
            add_pair(pxf_element_at(in, i, j, 0), group->offsets, channels,
                     _mm256_blend_epi16((__m256i)across[j],
                                        _mm256_slli_epi32((__m256i)across[j + 1], 16), 0xaa),
                     lines);
        for (int32_t c = 0; c < channels; c++)
            sums[c] =
                _mm256_add_epi32(sums[c], _mm256_mullo_epi32((__m256i)lines[c], (__m256i)down[i]));
    }
    for (int32_t c = 0; c < channels; c++)
        sums[c] = taps == PXF_LINEAR_TAPS ? _mm256_srli_epi32(sums[c], pxf_sum_bits(taps))
                                          : _mm256_srai_epi32(sums[c], pxf_sum_bits(taps));
    store_levels(sums, channels, group->to);
}

/* As pxf_blend. For the linear filter, the first weight is the fraction. */
AVX2_INLINE __m256 blend(int32_t taps, const __m256 *weights, const __m256 *values) {
    if (taps == PXF_LINEAR_TAPS)
        return values[0] + weights[0] * (values[1] - values[0]);
    return values[0] * weights[0] + values[1] * weights[1] + values[2] * weights[2] +
           values[3] * weights[3];
}

/* One tap of all of a group's pixels if they have one channel, and else of two. */
AVX2_INLINE __m256 load_values(const uint8_t *base, const uint32_t *offsets, int32_t channels,
                               pxf_dtype dtype) {
    if (dtype != PXF_FLOAT32) {
        shorts bits = {0};
        if (channels > 1) {
            bits = (shorts)_mm_unpacklo_epi64(_mm_loadu_si64(base + offsets[0]),
                                              _mm_loadu_si64(base + offsets[1]));
        } else {
#pragma GCC unroll 8
            for (int i = 0; i < PXF_GROUP; i++)
                bits[i] = *(const uint16_t *)(base + offsets[i]);
        }
        return dtype == PXF_FLOAT16 ? _mm256_cvtph_ps((__m128i)bits)
                                    : _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32((__m128i)bits));
    }
    if (channels > 1)
        return _mm256_loadu2_m128((const float *)(base + offsets[1]),
                                  (const float *)(base + offsets[0]));
    __m256 values = {0};
#pragma GCC unroll 8
    for (int i = 0; i < PXF_GROUP; i++)
        values[i] = *(const float *)(base + offsets[i]);
    return values;
}

/* As pxf_saturate, for the first `count` values. */
AVX2_INLINE void store_values(__m256 values, size_t count, pxf_dtype dtype, uint8_t *to) {
    __m128i low = (__m128i)_mm256_castps256_ps128(values);
    if (dtype == PXF_FLOAT32) {
        const __m128 high = _mm256_extractf128_ps(values, 1);
        memcpy(to, &low, sizeof low);
        memcpy(to + sizeof low, &high, count * sizeof(float) - sizeof low);
        return;
    }
    const __m256i levels = _mm256_cvtps_epi32(values);
    low = dtype == PXF_FLOAT16 ? _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT)
                               : _mm_packus_epi32(_mm256_castsi256_si128(levels),
                                                  _mm256_extracti128_si256(levels, 1));
    memcpy(to, &low, count * sizeof(uint16_t));
}

/* The weights of the same pixels, for each of their channels. */
AVX2_INLINE void spread_weights(int32_t taps, const float *fractions, int32_t channels,
                                __m256 *weights) {
    const __m256 t = channels == 1 ? _mm256_loadu_ps(fractions)
                                   : _mm256_blend_ps(_mm256_broadcast_ss(fractions),
                                                     _mm256_broadcast_ss(fractions + 1), 0xf0);
    weights[0] = t;
    if (taps == PXF_CUBIC_TAPS)
        PXF_CUBIC_WEIGHTS(t, weights);
}

AVX2_INLINE void filter_values(const pxf_image *in, int32_t taps, const pxf_pixel_group *group) {
    const int32_t channels = in->shape.channels;
    for (int first = 0; first < PXF_GROUP; first += channels == 1 ? PXF_GROUP : 2) {
        __m256 across[PXF_CUBIC_TAPS], down[PXF_CUBIC_TAPS];
        __m256 lines[PXF_CUBIC_TAPS], values[PXF_CUBIC_TAPS];
        spread_weights(taps, group->x + first, channels, across);
        spread_weights(taps, group->y + first, channels, down);
#pragma GCC unroll 4
        for (int32_t i = 0; i < taps; i++) {
#pragma GCC unroll 4
            for (int32_t j = 0; j < taps; j++)
                values[j] = load_values(pxf_element_at(in, i, j, 0), group->offsets + first,
                                        channels, in->dtype);
            lines[i] = blend(taps, across, values);
        }
        __m256 pixels = blend(taps, down, lines);
        if (channels == 3)
            pixels = _mm256_permutevar8x32_ps(pixels, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
        store_values(pixels, channels == 3 ? 6 : PXF_GROUP, in->dtype,
                     group->to + first * in->stride_x);
    }
}

/* Three channels go as four, and the next pixel overwrites the fourth. */
AVX2_INLINE void copy_pixels(const pxf_image *in, const pxf_pixel_group *group) {
    const int64_t spare = in->shape.channels == 3 ? in->stride_c : 0;
    uint8_t *to = group->to;
#pragma GCC unroll 8
    for (int i = 0; i < PXF_GROUP; i++)
        memcpy(to + i * in->stride_x, in->data + group->offsets[i],
               (size_t)(in->stride_x + (i + 1 < PXF_GROUP ? spare : 0)));
}

AVX2_INLINE void filter_group(const pxf_image *in, int32_t taps, const pxf_pixel_group *group) {
    if (in->dtype == PXF_UINT8)
        filter_levels(in, taps, group);
    else
        filter_values(in, taps, group);
}

AVX2_INLINE void filter_as(const pxf_image *plane, pxf_dtype dtype, int32_t channels, int32_t taps,
                           const pxf_pixel_group *group, const pxf_pixel_group *end) {
    const pxf_image in = pxf_dense_plane(plane, 0, dtype, channels);
    for (; taps == PXF_NEAREST_TAPS && group < end; group++)
        copy_pixels(&in, group);
    for (; taps == PXF_LINEAR_TAPS && group < end; group++)
        filter_group(&in, PXF_LINEAR_TAPS, group);
    for (; group < end; group++)
        filter_group(&in, PXF_CUBIC_TAPS, group);
}

AVX2_INLINE void filter_dtype(const pxf_image *plane, pxf_dtype dtype, int32_t taps,
                              const pxf_pixel_group *groups, int32_t count) {
    if (plane->shape.channels == 1)
        filter_as(plane, dtype, 1, taps, groups, groups + count);
    else if (plane->shape.channels == 3)
        filter_as(plane, dtype, 3, taps, groups, groups + count);
    else
        filter_as(plane, dtype, 4, taps, groups, groups + count);
}

PXF_TARGET_AVX2 void pxf_filter_groups(const pxf_image *plane, int32_t taps,
                                       const pxf_pixel_group *groups, int32_t count) {
    if (plane->dtype == PXF_UINT8)
        filter_dtype(plane, PXF_UINT8, taps, groups, count);
    else if (plane->dtype == PXF_UINT16)
        filter_dtype(plane, PXF_UINT16, taps, groups, count);
    else if (plane->dtype == PXF_FLOAT16)
        filter_dtype(plane, PXF_FLOAT16, taps, groups, count);
    else
        filter_dtype(plane, PXF_FLOAT32, taps, groups, count);
}
#endif
