/* A byte depends on those a pixel to its left and above, so a row alone cannot fill a vector. But
 * if each row lags a pixel behind the one above it, a column of bytes depends only on earlier
 * columns. So a lane takes a row, and tiles of the skewed rows are transposed on the way in and
 * out.
 */
#include "codec/png/bands.h"

#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <png.h>

enum {
    ROWS = PXF_PNG_BAND_ROWS,
    TILE = 16, /* columns; a vector's halves hold a square each */
    MOST_PIXEL_BYTES = 8,
    /* Rough cycles, to choose by. */
    COLUMN_COST = 12,
    SUB_PIXEL_COST = 2,
    AVERAGE_PIXEL_COST = 4,
    PAETH_PIXEL_COST = 9,
};

#define VECTOR_CODE PXF_SPECIALISED PXF_TARGET_AVX2

typedef __m256i column;

/* All ones in the lanes whose filter does so. Paeth's choice among one neighbour and two zeros is
 * that neighbour, so it serves for every filter but the average. */
typedef struct lane_masks {
    column looks_left, looks_up, looks_at_corner, averages;
} lane_masks;

VECTOR_CODE column lanes_with(column filters, char filter) {
    return _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(filter));
}

VECTOR_CODE lane_masks masks_of(column filters) {
    const column paeth = lanes_with(filters, PNG_FILTER_VALUE_PAETH);
    return (lane_masks){paeth | lanes_with(filters, PNG_FILTER_VALUE_SUB),
                        paeth | lanes_with(filters, PNG_FILTER_VALUE_UP), paeth,
                        lanes_with(filters, PNG_FILTER_VALUE_AVG)};
}

VECTOR_CODE column is_at_most_half(column part, column whole) {
    return _mm256_cmpeq_epi8(_mm256_subs_epu8(part, _mm256_subs_epu8(whole, part)),
                             _mm256_setzero_si256());
}

/* The estimate mirrors the corner about the middle of the other two. So the corner is chosen if it
 * lies in the middle third between them, and otherwise the one that is farther from it. */
VECTOR_CODE column paeth(column left, column up, column corner) {
    const column low = _mm256_min_epu8(left, up), high = _mm256_max_epu8(left, up);
    const column over_low = _mm256_subs_epu8(corner, low);
    const column under_high = _mm256_subs_epu8(high, corner);
    const column chosen = _mm256_blendv_epi8(corner, high, is_at_most_half(over_low, under_high));
    return _mm256_blendv_epi8(chosen, low, is_at_most_half(under_high, over_low));
}

VECTOR_CODE column average(column left, column up) {
    return _mm256_sub_epi8(_mm256_avg_epu8(left, up), (left ^ up) & _mm256_set1_epi8(1));
}

/* Each lane gets the byte of the lane before it, and the first gets `top`. */
VECTOR_CODE column shift_down(column bytes, uint8_t top) {
    const column before =
        _mm256_inserti128_si256(_mm256_set1_epi8((char)top), _mm256_castsi256_si128(bytes), 1);
    return _mm256_alignr_epi8(bytes, before, TILE - 1);
}

/* Interleaving the first half of the vectors with the second turns a byte's index by one bit, so
 * four rounds swap row and column. Two at a time need only four vectors, which stay in registers.
 */
VECTOR_CODE void interleave_twice(const column in[4], column *out) {
    const column low0 = _mm256_unpacklo_epi8(in[0], in[2]),
                 high0 = _mm256_unpackhi_epi8(in[0], in[2]);
    const column low1 = _mm256_unpacklo_epi8(in[1], in[3]),
                 high1 = _mm256_unpackhi_epi8(in[1], in[3]);
    out[0] = _mm256_unpacklo_epi8(low0, low1);
    out[1] = _mm256_unpackhi_epi8(low0, low1);
    out[2] = _mm256_unpacklo_epi8(high0, high1);
    out[3] = _mm256_unpackhi_epi8(high0, high1);
}

VECTOR_CODE void interleave_quarter(const column *tile, size_t quarter, column *out) {
    const column *in = tile + quarter;
    interleave_twice((const column[]){in[0], in[4], in[8], in[12]}, out);
}

VECTOR_CODE void load_tile(const uint8_t *const *lines, size_t at, column *columns) {
    column half_way[TILE];
    for (size_t quarter = 0; quarter < 4; quarter++) {
        column rows[4];
        for (size_t i = 0; i < 4; i++) {
            const uint8_t *const *own = lines + quarter + 4 * i;
            rows[i] =
                _mm256_loadu2_m128i((const void *)(own[TILE] + at), (const void *)(*own + at));
        }
        interleave_twice(rows, half_way + 4 * quarter);
    }
    for (size_t quarter = 0; quarter < 4; quarter++)
        interleave_quarter(half_way, quarter, columns + 4 * quarter);
}

VECTOR_CODE void store_tile(const column *columns, uint8_t *first, size_t step) {
    column half_way[TILE];
    for (size_t quarter = 0; quarter < 4; quarter++)
        interleave_quarter(columns, quarter, half_way + 4 * quarter);
    for (size_t quarter = 0; quarter < 4; quarter++) {
        column rows[4];
        interleave_quarter(half_way, quarter, rows);
        for (size_t i = 0; i < 4; i++, first += step)
            _mm256_storeu2_m128i((void *)(first + TILE * step), (void *)first, rows[i]);
    }
}

/* Left of a row's first pixel, filters see zeros. */
VECTOR_CODE void clear_lagging_lanes(column *columns, size_t at, size_t pixel_bytes) {
    const column lanes = _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908,
                                            0x1716151413121110, 0x1f1e1d1c1b1a1918);
    for (size_t i = 0; i < TILE; i++) {
        const uint32_t begun = (uint32_t)(at + i) / (uint32_t)pixel_bytes + 1;
        columns[i] &= _mm256_cmpgt_epi8(_mm256_set1_epi8((char)begun), lanes);
    }
}

VECTOR_CODE void unfilter(pxf_png_band band, lane_masks masks, bool averages) {
    const uint8_t *lines[ROWS];
    for (int32_t y = 0; y < ROWS; y++)
        lines[y] = band.lines + 1 +
                   (y < band.height ? (size_t)y * (band.line_pitch - band.pixel_bytes) : 0);
    /* A tile, behind the last columns of the one before it. */
    column results[MOST_PIXEL_BYTES + TILE] = {0}, corners[MOST_PIXEL_BYTES + TILE] = {0};
    column *const tile = results + MOST_PIXEL_BYTES, *const next_corners =
                                                         corners + MOST_PIXEL_BYTES;
    const column *const lefts = tile - band.pixel_bytes, *const own_corners =
                                                             next_corners - band.pixel_bytes;
    const size_t lag = (size_t)(band.height - 1) * band.pixel_bytes;
    for (size_t at = 0; at < band.count + lag; at += TILE) {
        load_tile(lines, at, tile);
        if (at < lag)
            clear_lagging_lanes(tile, at, band.pixel_bytes);
        for (size_t i = 0; i < TILE; i++) {
            const column left = lefts[i], up = shift_down(left, band.above[at + i]);
            column guess = paeth(left & masks.looks_left, up & masks.looks_up, own_corners[i]);
            if (averages)
                guess |= average(left, up) & masks.averages;
            tile[i] = _mm256_add_epi8(tile[i], guess);
            next_corners[i] = up & masks.looks_at_corner;
        }
        store_tile(tile, band.rows + at, band.row_pitch - band.pixel_bytes);
#pragma GCC unroll 8
        for (size_t i = 0; i < MOST_PIXEL_BYTES; i++) {
            results[i] = results[TILE + i];
            corners[i] = corners[TILE + i];
        }
    }
}

static PXF_TARGET_AVX2 void unfilter_avx2(const pxf_png_band *band, const uint8_t *filters) {
    const lane_masks masks = masks_of(_mm256_loadu_si256((const void *)filters));
    if (_mm256_movemask_epi8(masks.averages))
        unfilter(*band, masks, true);
    else
        unfilter(*band, masks, false);
}

bool pxf_png_unfilter_band(const pxf_png_band *band) {
    static const size_t costs[PNG_FILTER_VALUE_LAST] = {
        [PNG_FILTER_VALUE_SUB] = SUB_PIXEL_COST,
        [PNG_FILTER_VALUE_AVG] = AVERAGE_PIXEL_COST,
        [PNG_FILTER_VALUE_PAETH] = PAETH_PIXEL_COST,
    };
    uint8_t filters[ROWS] = {0};
    size_t by_rows = 0;
    for (int32_t y = 0; y < band->height; y++) {
        filters[y] = band->lines[(size_t)y * band->line_pitch];
        by_rows += costs[filters[y]];
    }
    const size_t columns = band->count + ROWS * band->pixel_bytes;
    if (pxf_simd_tier() < PXF_SIMD_AVX2 ||
        by_rows * band->count <= COLUMN_COST * columns * band->pixel_bytes)
        return false;
    unfilter_avx2(band, filters);
    return true;
}
#else
bool pxf_png_unfilter_band(const pxf_png_band *band) {
    (void)band;
    return false;
}
#endif
