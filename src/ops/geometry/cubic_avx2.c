/* OpenCV's bicubic resize of uint8 on the CPU, with the bits of pxf_levels_rounded_once. Each input
 * row is resampled across once, and four such lines make an output row. */
#include "base/simd.h"
#include "ops/geometry/slide.h"
#include "ops/geometry/taps_variants.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdlib.h>

enum {
    TAPS = PXF_MOST_PLAIN_TAPS,
    LANES = 8,
    SPARE = 16, /* elements after each buffer, for whole vectors */
};

typedef struct buffers {
    int32_t *lines[TAPS]; /* input row r is line r % TAPS */
    uint8_t *row, *levels;
} buffers;

/* The weights past each row's count become 0. */
static void fill_up(const pxf_taps *taps, int32_t size) {
    for (int32_t i = 0; i < size; i++) {
        int32_t *row = pxf_taps_row(taps, i);
        for (int32_t tap = row[PXF_TAP_COUNT]; tap < TAPS; tap++)
            row[PXF_TAP_WEIGHTS + tap] = 0;
    }
}

/* A pixel's channels are four lanes, and each half of a vector has one of its taps. */
PXF_TARGET_AVX2 static void resample_across(const pxf_taps taps, int32_t width, int32_t step,
                                            const uint8_t *row, int32_t *line) {
    const __m256i halves = _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1), two = _mm256_set1_epi32(2);
    const __m256i zeros = _mm256_set1_epi32((int32_t)0x80808000U); /* for a shuffle */
    const __m256i early =
        _mm256_add_epi32(_mm256_mullo_epi32(halves, _mm256_set1_epi32(step)),
                         _mm256_or_si256(zeros, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3)));
    const __m256i late = _mm256_add_epi32(early, _mm256_set1_epi32(2 * step));
    for (int32_t x = 0; x < width; x++, line += step) {
        const int32_t *own = pxf_taps_row(&taps, x);
        const __m256i span = _mm256_broadcastsi128_si256(
            _mm_loadu_si128((const __m128i *)(row + (ptrdiff_t)own[PXF_TAP_FIRST] * step)));
        const __m256 weights = _mm256_castsi256_ps(
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(own + PXF_TAP_WEIGHTS))));
        const __m256i sums =
            _mm256_add_epi32(_mm256_mullo_epi32(_mm256_shuffle_epi8(span, early),
                                                (__m256i)_mm256_permutevar_ps(weights, halves)),
                             _mm256_mullo_epi32(_mm256_shuffle_epi8(span, late),
                                                (__m256i)_mm256_permutevar_ps(
                                                    weights, _mm256_add_epi32(halves, two))));
        _mm_storeu_si128((__m128i *)line, _mm_add_epi32(_mm256_castsi256_si128(sums),
                                                        _mm256_extracti128_si256(sums, 1)));
    }
}

PXF_TARGET_AVX2 static void resample_down(const buffers own, const int32_t *taps, int32_t length) {
    const int32_t *lines[TAPS];
    __m256i weights[TAPS];
    for (int32_t tap = 0; tap < TAPS; tap++) {
        lines[tap] = own.lines[(taps[PXF_TAP_FIRST] + tap) % TAPS];
        weights[tap] = _mm256_set1_epi32(taps[PXF_TAP_WEIGHTS + tap]);
    }
    for (int32_t i = 0; i < length; i += LANES) {
        __m256i sums[2]; /* of the even elements, and of the odd */
        for (int odd = 0; odd < 2; odd++) {
            sums[odd] = _mm256_set1_epi64x((int64_t)PXF_WEIGHT_HALF * PXF_WEIGHT_ONE);
            for (int32_t tap = 0; tap < TAPS; tap++)
                sums[odd] = _mm256_add_epi64(
                    sums[odd],
                    _mm256_mul_epi32(_mm256_loadu_si256((const __m256i *)(lines[tap] + i + odd)),
                                     weights[tap]));
        }
        const __m256i levels =
            _mm256_srai_epi32(_mm256_blend_epi32(_mm256_srli_epi64(sums[0], 32), sums[1], 0xaa),
                              2 * PXF_WEIGHT_BITS - 32);
        const __m128i narrow =
            _mm_packs_epi32(_mm256_castsi256_si128(levels), _mm256_extracti128_si256(levels, 1));
        _mm_storeu_si64(own.levels + i, _mm_packus_epi16(narrow, narrow));
    }
}

static void slide_down(const pxf_task *task, int32_t plane, int32_t step, const buffers *own) {
    const int32_t width = task->out.shape.width;
    int32_t held[TAPS] = {-1, -1, -1, -1};
    for (int32_t y = 0; y < task->out.shape.height; y++) {
        const int32_t *taps = pxf_taps_row(&task->pass.taps[PXF_Y], y);
        for (int32_t i = 0, row = taps[PXF_TAP_FIRST]; i < taps[PXF_TAP_COUNT]; i++, row++) {
            if (held[row % TAPS] == row)
                continue;
            held[row % TAPS] = row;
            memcpy(own->row, pxf_element_at(&task->in, row, 0, plane),
                   (size_t)task->in.shape.width * (size_t)step);
            resample_across(task->pass.taps[PXF_X], width, step, own->row, own->lines[row % TAPS]);
        }
        resample_down(*own, taps, width * step);
        pxf_slide_store_row(task, y, plane, step, own->levels);
    }
}

bool pxf_cubic_with_avx2(const pxf_task *task) {
    const int32_t step = pxf_dense_pixel_bytes(&task->in);
    if (!step || task->pass.mapping.filter != PXF_PLAIN_CUBIC)
        return false;
    const size_t room = (size_t)task->out.shape.width * (size_t)step + SPARE;
    int32_t *memory = calloc(room * (TAPS * sizeof *memory + 1) +
                                 (size_t)task->in.shape.width * (size_t)step + SPARE,
                             1);
    if (!memory)
        return false;
    buffers own = {.levels = (uint8_t *)(memory + TAPS * room)};
    own.row = own.levels + room;
    for (size_t i = 0; i < TAPS; i++)
        own.lines[i] = memory + i * room;
    fill_up(&task->pass.taps[PXF_Y], task->out.shape.height);
    fill_up(&task->pass.taps[PXF_X], task->out.shape.width);
    for (int32_t plane = 0; plane < task->in.shape.channels; plane += step)
        slide_down(task, plane, step, &own);
    free(memory);
    return true;
}
#endif
