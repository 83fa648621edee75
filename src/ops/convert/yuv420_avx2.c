/* The arithmetic of yuv420.h for uint8, eight cells at a time. */
#include "ops/convert/yuv420_cells.h"

#ifdef __x86_64__
#include "ops/convert/lanes_avx2.h"

PXF_LANE_FUNCTION __m256i times(int32_t weight, __m256i values) {
    return _mm256_mullo_epi32(values, _mm256_set1_epi32(weight));
}

PXF_LANE_FUNCTION __m256i widened(const uint8_t *bytes) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)bytes));
}

PXF_LANE_FUNCTION __m256i tint_of(const int32_t *row, __m256i first, __m256i second) {
    return _mm256_add_epi32(_mm256_add_epi32(times(row[1], first), times(row[2], second)),
                            _mm256_set1_epi32(row[3]));
}

PXF_LANE_FUNCTION __m256i tinted(__m256i luma, __m256i tint) {
    return _mm256_srai_epi32(_mm256_add_epi32(luma, tint), PXF_YUV_SHIFT);
}

PXF_LANE_FUNCTION __m256i row_of(const int32_t *row, const pxf_lanes *colors) {
    const __m256i *of = colors->vectors;
    return tinted(times(row[0], of[0]), tint_of(row, of[1], of[2]));
}

PXF_LANE_FUNCTION void decode(const pxf_yuv420 *own, const pxf_cells *part, int64_t cell,
                              const pxf_merger *merger) {
    __m256i first, second, tints[3];
    if (own->is_planar) {
        first = widened(part->chroma[0] + cell);
        second = widened(part->chroma[1] + cell);
    } else {
        const __m256i both =
            _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(part->chroma[0] + 2 * cell)));
        first = _mm256_and_si256(both, _mm256_set1_epi32(UINT8_MAX));
        second = _mm256_srli_epi32(both, 8);
    }
    for (int i = 0; i < 3; i++)
        tints[i] = tint_of(own->fixed[i], first, second);
    for (int half = 0; half < 2; half++) {
        const __m256i cells = _mm256_add_epi32(_mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3),
                                               _mm256_set1_epi32(4 * half));
        const int64_t x = 2 * cell + (int64_t)half * PXF_LANE_PIXELS;
        for (int row = 0; row < 2; row++) {
            const __m256i luma =
                times(own->fixed[0][0], _mm256_max_epi32(widened(part->luma[row] + x),
                                                         _mm256_set1_epi32(own->lowest_luma)));
            pxf_lanes colors;
            for (int i = 0; i < 3; i++)
                colors.vectors[i] = tinted(luma, _mm256_permutevar8x32_epi32(tints[i], cells));
            colors.vectors[3] = _mm256_set1_epi32(UINT8_MAX);
            pxf_merge_lanes(merger, &colors, part->colors[row], x);
        }
    }
}

/* Its cells are in the order 0, 1, 4, 5, 2, 3, 6, 7. `pixels` are two rows of two halves. */
PXF_LANE_FUNCTION __m256i gather_cells(bool averages, const pxf_lanes *pixels, int channel) {
    const __m256i left = pixels[0].vectors[channel], right = pixels[1].vectors[channel];
    if (averages)
        return _mm256_hadd_epi32(_mm256_add_epi32(left, pixels[2].vectors[channel]),
                                 _mm256_add_epi32(right, pixels[3].vectors[channel]));
    return _mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_castsi256_ps(left), _mm256_castsi256_ps(right), _MM_SHUFFLE(2, 0, 2, 0)));
}

PXF_LANE_FUNCTION void encode(const pxf_yuv420 *own, bool averages, const pxf_cells *part,
                              int64_t cell, const pxf_splitter *splitter) {
    pxf_lanes pixels[4], sums;
    __m256i lumas[4];
    for (int64_t k = 0; k < 4; k++) {
        pixels[k] =
            pxf_split_lanes(splitter, part->colors[k / 2], 2 * cell + k % 2 * PXF_LANE_PIXELS);
        lumas[k] = row_of(own->fixed[0], &pixels[k]);
    }
    _mm256_storeu2_m128i((void *)(part->luma[1] + 2 * cell), (void *)(part->luma[0] + 2 * cell),
                         pxf_narrow_lanes(lumas[0], lumas[1], lumas[2], lumas[3]));
    for (int i = 0; i < 3; i++)
        sums.vectors[i] = gather_cells(averages, pixels, i);
    const __m256i first = row_of(own->fixed[1], &sums), second = row_of(own->fixed[2], &sums);
    const __m128i both = _mm256_castsi256_si128(pxf_narrow_lanes(first, second, first, second));
    if (own->is_planar) {
        const __m128i planes = _mm_shuffle_epi8(
            both, _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15));
        _mm_storel_epi64((void *)(part->chroma[0] + cell), planes);
        _mm_storel_epi64((void *)(part->chroma[1] + cell), _mm_unpackhi_epi64(planes, planes));
    } else {
        _mm_storeu_si128((void *)(part->chroma[0] + 2 * cell),
                         _mm_shuffle_epi8(both, _mm_setr_epi8(0, 8, 1, 9, 4, 12, 5, 13, 2, 10, 3,
                                                              11, 6, 14, 7, 15)));
    }
}

PXF_TARGET_AVX2 int32_t pxf_convert_cells_avx2(pxf_yuv420 own, pxf_cells part) {
    const pxf_splitter splitter = pxf_splitter_for(part.channels, PXF_SWIZZLE_SAME);
    const pxf_merger merger = pxf_merger_for(part.channels, PXF_SWIZZLE_SAME);
    const int32_t end = part.count / PXF_LANE_PIXELS * PXF_LANE_PIXELS;
    if (!own.encodes)
        for (int64_t cell = 0; cell < end; cell += PXF_LANE_PIXELS)
            decode(&own, &part, cell, &merger);
    else if (own.averages)
        for (int64_t cell = 0; cell < end; cell += PXF_LANE_PIXELS)
            encode(&own, true, &part, cell, &splitter);
    else
        for (int64_t cell = 0; cell < end; cell += PXF_LANE_PIXELS)
            encode(&own, false, &part, cell, &splitter);
    return end;
}
#endif
