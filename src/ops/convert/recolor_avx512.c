/* The twist for uint8, which has enough arithmetic to gain from wider vectors. */
#include "ops/convert/routines.h"

#ifdef __x86_64__
#include "ops/convert/lanes_avx512.h"

/* As pxf_real_dot and pxf_level_to_clamp. The minimum keeps NaN, which converts to the lowest
 * integer. */
PXF_WIDE_FUNCTION __m512i twisted(const float *row, const __m512 *color) {
    __m512 sum = _mm512_set1_ps(row[3]);
    for (int k = 2; k >= 0; k--)
        sum = _mm512_fmadd_ps(_mm512_set1_ps(row[k]), color[k], sum);
    return _mm512_cvtps_epi32(_mm512_min_ps(_mm512_set1_ps(UINT8_MAX), sum));
}

PXF_TARGET_AVX512 int32_t pxf_twist_avx512(const pxf_task *task, const uint8_t *in, uint8_t *out,
                                           int32_t count) {
    const pxf_recolor own = *pxf_recolor_of(task);
    const int32_t from = task->in.shape.channels, to = task->out.shape.channels;
    const pxf_quarters read = pxf_quarters_for(from), written = pxf_quarters_for(to);
    const pxf_splitter splitter = pxf_splitter_for(from, own.before);
    const pxf_merger merger = pxf_merger_for(to, own.after);
    const int32_t end = count / PXF_WIDE_PIXELS * PXF_WIDE_PIXELS;
    for (int64_t i = 0; i < end; i += PXF_WIDE_PIXELS) {
        const __m512i pixels = pxf_load_quarters(&read, in, i);
        __m512 color[3];
        for (int k = 0; k < 3; k++)
            color[k] = _mm512_cvtepi32_ps(pxf_wide_channel(&splitter, pixels, k));
        const __m512i made[] = {twisted(own.real[0], color), twisted(own.real[1], color),
                                twisted(own.real[2], color),
                                pxf_wide_channel(&splitter, pixels, 3)};
        pxf_store_quarters(&written, pxf_wide_pixels(&merger, made), out, i);
    }
    return end;
}
#endif
