/* The formulas for uint8, with a vector's pixels in registers from first to last. */
#include "ops/convert/recolor_pixel.h"
#include "ops/convert/routines.h"

#ifdef __x86_64__
#include "ops/convert/lanes_avx2.h"

/* As in recolor_avx512.c. The compiler's own rounding takes twice the instructions. */
PXF_LANE_FUNCTION pxf_lanes twisted(const pxf_recolor *own, pxf_lanes lanes) {
    pxf_lanes made = lanes;
    for (int i = 0; i < 3; i++) {
        __m256 sum = _mm256_set1_ps(own->real[i][3]);
        for (int k = 2; k >= 0; k--)
            sum = _mm256_fmadd_ps(_mm256_set1_ps(own->real[i][k]),
                                  _mm256_cvtepi32_ps(lanes.vectors[k]), sum);
        made.vectors[i] = _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), sum));
    }
    return made;
}

PXF_LANE_FUNCTION pxf_lanes recolored(pxf_recolor_kind kind, const pxf_recolor *own,
                                      pxf_lanes lanes) {
    if (kind == PXF_RECOLOR_TWIST)
        return twisted(own, lanes);
#pragma GCC unroll 1 /* so that it is vectorised as a loop */
    for (int i = 0; i < PXF_LANE_PIXELS; i++) {
        const pxf_whole_color given = {lanes.of[0][i], lanes.of[1][i], lanes.of[2][i]};
        const pxf_whole_color made = pxf_recolor_whole(kind, own, NULL, given, 1 << 7);
        lanes.of[0][i] = made.a;
        lanes.of[1][i] = made.b;
        lanes.of[2][i] = made.c;
    }
    lanes.vectors[3] = _mm256_set1_epi32(UINT8_MAX);
    return lanes;
}

PXF_LANE_FUNCTION int32_t to_colors(pxf_recolor_kind kind, const pxf_task *task, const uint8_t *in,
                                    uint8_t *out, int32_t count) {
    const pxf_recolor own = *pxf_recolor_of(task);
    const pxf_splitter splitter = pxf_splitter_for(task->in.shape.channels, own.before);
    const pxf_merger merger = pxf_merger_for(task->out.shape.channels, own.after);
    int64_t i = 0;
    for (; i + PXF_LANE_PIXELS <= count; i += PXF_LANE_PIXELS) {
        const pxf_lanes made = recolored(kind, &own, pxf_split_lanes(&splitter, in, i));
        pxf_merge_lanes(&merger, &made, out, i);
    }
    return (int32_t)i;
}

PXF_LANE_FUNCTION int32_t to_gray(const pxf_task *task, const uint8_t *in, uint8_t *out,
                                  int32_t count) {
    const pxf_recolor own = *pxf_recolor_of(task);
    const pxf_splitter splitter = pxf_splitter_for(task->in.shape.channels, own.before);
    int64_t i = 0;
    for (; i + (int64_t)sizeof(__m256i) <= count; i += (int64_t)sizeof(__m256i)) {
        __m256i grays[4];
#pragma GCC unroll 4
        for (int64_t k = 0; k < 4; k++) {
            const pxf_lanes given = pxf_split_lanes(&splitter, in, i + k * PXF_LANE_PIXELS);
            grays[k] = recolored(PXF_RECOLOR_TO_GRAY, &own, given).vectors[0];
        }
        _mm256_storeu_si256((void *)(out + i),
                            pxf_narrow_lanes(grays[0], grays[1], grays[2], grays[3]));
    }
    return (int32_t)i;
}

PXF_TARGET_AVX2 int32_t pxf_recolor_avx2(const pxf_task *task, const uint8_t *in, uint8_t *out,
                                         int32_t count) {
    switch (pxf_recolor_of(task)->kind) {
    case PXF_RECOLOR_TWIST:
        return to_colors(PXF_RECOLOR_TWIST, task, in, out, count);
    case PXF_RECOLOR_TO_GRAY:
        return to_gray(task, in, out, count);
    case PXF_RECOLOR_TO_YUV:
        return to_colors(PXF_RECOLOR_TO_YUV, task, in, out, count);
    case PXF_RECOLOR_FROM_YUV:
        return to_colors(PXF_RECOLOR_FROM_YUV, task, in, out, count);
    default:
        return 0;
    }
}
#endif
