#include "base/simd.h"
#include "ops/geometry/halve.h"

#ifdef __x86_64__
#include <immintrin.h>

enum {
    WINDOW = 16, /* bytes that one shuffle chooses from */
};

/* Rows have `length` elements, and their pixels `step`. */
PXF_TARGET_AVX2 static void halve_row(const uint8_t *upper, const uint8_t *lower, uint8_t *to,
                                      ptrdiff_t length, int32_t step, __m256i order) {
    const ptrdiff_t run = WINDOW / 2 / step * (ptrdiff_t)step; /* the elements from one window */
    ptrdiff_t i = 0;
    for (; i + run + WINDOW / 2 <= length; i += 2 * run) {
        __m256i sums = _mm256_set1_epi16(2);
        for (int j = 0; j < 2; j++) {
            const uint8_t *from = (j ? lower : upper) + 2 * i;
            const __m256i windows =
                _mm256_loadu2_m128i((const __m128i *)(from + 2 * run), (const __m128i *)from);
            sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(_mm256_shuffle_epi8(windows, order),
                                                               _mm256_set1_epi8(1)));
        }
        const __m256i means = _mm256_srli_epi16(sums, 2);
        const __m128i levels =
            _mm_packus_epi16(_mm256_castsi256_si128(means), _mm256_extracti128_si256(means, 1));
        _mm_storel_pi((__m64 *)(to + i), _mm_castsi128_ps(levels));
        _mm_storeh_pi((__m64 *)(to + i + run), _mm_castsi128_ps(levels));
    }
    for (; i < length; i += step)
        for (ptrdiff_t c = 0, at = 2 * i; c < step; c++, at++)
            to[i + c] =
                (uint8_t)((upper[at] + upper[at + step] + lower[at] + lower[at + step] + 2) / 4);
}

PXF_TARGET_AVX2 void pxf_halve_with_avx2(const pxf_task *task) {
    const pxf_image *in = &task->in, *out = &task->out;
    const int32_t step = (int32_t)in->stride_x;
    uint8_t order[WINDOW]; /* each element's two taps side by side */
    for (int32_t i = 0; i < WINDOW; i++)
        order[i] = (uint8_t)((i / 2 / step * 2 + i % 2) * step + i / 2 % step);
    for (int32_t plane = 0; plane < in->shape.channels; plane += step)
        for (int32_t y = 0; y < out->shape.height; y++) {
            const uint8_t *upper = pxf_element_at(in, 2 * y, 0, plane);
            halve_row(upper, upper + in->stride_y, pxf_element_at(out, y, 0, plane),
                      (ptrdiff_t)out->shape.width * step, step,
                      _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)order)));
        }
}
#endif
