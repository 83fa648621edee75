/* The arithmetic of yuv420.h for uint8, sixteen cells at a time. */
#include "ops/convert/yuv420_cells.h"

#ifdef __x86_64__
#include "ops/convert/lanes_avx512.h"

PXF_WIDE_FUNCTION __m512i plus_times(__m512i sum, int32_t weight, __m512i values) {
    return _mm512_add_epi32(sum, _mm512_mullo_epi32(values, _mm512_set1_epi32(weight)));
}

PXF_WIDE_FUNCTION __m512i load_bytes(const uint8_t *bytes) {
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)bytes));
}

/* The values are not negative, and saturate. */
PXF_WIDE_FUNCTION void store_bytes(uint8_t *bytes, __m512i values) {
    _mm_storeu_si128((void *)bytes, _mm512_cvtusepi32_epi8(values));
}

PXF_WIDE_FUNCTION __m512i tint_of(const int32_t *row, const __m512i *two) {
    return plus_times(plus_times(_mm512_set1_epi32(row[3]), row[1], two[0]), row[2], two[1]);
}

PXF_WIDE_FUNCTION __m512i weigh(const int32_t *row, __m512i first, __m512i tint) {
    return _mm512_srai_epi32(plus_times(tint, row[0], first), PXF_YUV_SHIFT);
}

PXF_WIDE_FUNCTION __m512i row_of(const int32_t *row, const __m512i *color) {
    return weigh(row, color[0], tint_of(row, color + 1));
}

PXF_WIDE_FUNCTION void decode(const pxf_yuv420 *own, const pxf_cells *part, int64_t cell,
                              const pxf_quarters *quarters, const pxf_merger *merger) {
    const __m512i most = _mm512_set1_epi32(UINT8_MAX);
    __m512i chroma[2], tints[3];
    if (own->is_planar) {
        for (int i = 0; i < 2; i++)
            chroma[i] = load_bytes(part->chroma[i] + cell);
    } else {
        const __m512i pairs =
            _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(part->chroma[0] + 2 * cell)));
        chroma[0] = _mm512_and_si512(pairs, most);
        chroma[1] = _mm512_srli_epi32(pairs, 8);
    }
    for (int i = 0; i < 3; i++)
        tints[i] = tint_of(own->fixed[i], chroma);
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        const int row = k / 2, half = k % 2;
        const __m512i cells =
            _mm512_add_epi32(_mm512_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7),
                             _mm512_set1_epi32(half * PXF_WIDE_PIXELS / 2));
        const int64_t x = 2 * cell + (int64_t)half * PXF_WIDE_PIXELS;
        const __m512i luma =
            _mm512_max_epi32(load_bytes(part->luma[row] + x), _mm512_set1_epi32(own->lowest_luma));
        __m512i color[] = {most, most, most, most};
        for (int i = 0; i < 3; i++)
            color[i] = weigh(own->fixed[0], luma, _mm512_permutexvar_epi32(cells, tints[i]));
        pxf_store_quarters(quarters, pxf_wide_pixels(merger, color), part->colors[row], x);
    }
}

/* Of each two neighbours, the left (0) or the right (1). */
PXF_WIDE_FUNCTION __m512i side_of(const __m512i *halves, int32_t side) {
    const __m512i evens =
        _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return _mm512_permutex2var_epi32(halves[0], _mm512_add_epi32(evens, _mm512_set1_epi32(side)),
                                     halves[1]);
}

PXF_WIDE_FUNCTION void encode(const pxf_yuv420 *own, const pxf_cells *part, int64_t cell,
                              const pxf_quarters *quarters, const pxf_splitter *splitter) {
    __m512i colors[4][3], sums[3];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        const int64_t x = 2 * cell + (int64_t)(k % 2) * PXF_WIDE_PIXELS;
        const __m512i pixels = pxf_load_quarters(quarters, part->colors[k / 2], x);
        for (int i = 0; i < 3; i++)
            colors[k][i] = pxf_wide_channel(splitter, pixels, i);
        store_bytes(part->luma[k / 2] + x, row_of(own->fixed[0], colors[k]));
    }
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const __m512i upper[] = {colors[0][i], colors[1][i]};
        const __m512i both[] = {_mm512_add_epi32(upper[0], colors[2][i]),
                                _mm512_add_epi32(upper[1], colors[3][i])};
        sums[i] = own->averages ? _mm512_add_epi32(side_of(both, 0), side_of(both, 1))
                                : side_of(upper, 0);
    }
    const __m512i first = row_of(own->fixed[1], sums), second = row_of(own->fixed[2], sums);
    if (own->is_planar) {
        store_bytes(part->chroma[0] + cell, first);
        store_bytes(part->chroma[1] + cell, second);
    } else {
        const __m128i a = _mm512_cvtusepi32_epi8(first), b = _mm512_cvtusepi32_epi8(second);
        _mm256_storeu_si256((void *)(part->chroma[0] + 2 * cell),
                            _mm256_set_m128i(_mm_unpackhi_epi8(a, b), _mm_unpacklo_epi8(a, b)));
    }
}

PXF_TARGET_AVX512 int32_t pxf_convert_cells_avx512(pxf_yuv420 own, pxf_cells part) {
    const pxf_quarters quarters = pxf_quarters_for(part.channels);
    const int32_t end = part.count / PXF_WIDE_PIXELS * PXF_WIDE_PIXELS;
    if (own.encodes) {
        const pxf_splitter splitter = pxf_splitter_for(part.channels, PXF_SWIZZLE_SAME);
        for (int64_t cell = 0; cell < end; cell += PXF_WIDE_PIXELS)
            encode(&own, &part, cell, &quarters, &splitter);
    } else {
        const pxf_merger merger = pxf_merger_for(part.channels, PXF_SWIZZLE_SAME);
        for (int64_t cell = 0; cell < end; cell += PXF_WIDE_PIXELS)
            decode(&own, &part, cell, &quarters, &merger);
    }
    return end;
}
#endif
