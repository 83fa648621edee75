/* Dense planes on the CPU. The points of a whole run of pixels are found before any is filtered,
 * because two short chains of dependent instructions overlap better than one long one. */
#include "base/simd.h"
#include "ops/sampling/interior_avx2.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2_INLINE PXF_TARGET_AVX2 PXF_SPECIALISED

enum {
    GROUP = PXF_GROUP,
    ALL_LANES = (1 << GROUP) - 1,
    RUN = 32 * GROUP,
};

typedef struct points {
    __m256 x, y;
} points;

/* One plane's share of a task. */
typedef struct job {
    pxf_image in, out, map;
    pxf_sampler sampler;
    const uint32_t *fill;
    float start, right, bottom;                               /* of the interior */
    uint8_t filled[GROUP * PXF_MAX_CHANNELS * sizeof(float)]; /* a group of the constant border */
} job;

/* As pxf_point_at, for `count` pixels. The other lanes are arbitrary. */
AVX2_INLINE points points_at(const pxf_sampler *sampler, const pxf_image *map, int32_t y, int32_t x,
                             int32_t count) {
    const float *m = sampler->matrix, row = (float)y;
    const __m256 columns = (float)x + (__m256){0, 1, 2, 3, 4, 5, 6, 7};
    if (sampler->source < PXF_FROM_MAP) {
        const points own = {m[0] * columns + (m[1] * row + m[2]),
                            m[3] * columns + (m[4] * row + m[5])};
        if (sampler->source == PXF_FROM_AFFINE)
            return own;
        const __m256 scale = 1 / (m[6] * columns + (m[7] * row + m[8]));
        return (points){own.x * scale, own.y * scale};
    }
    float copy[GROUP][2];
    const float *pairs = (const float *)pxf_element_at(map, y, x, 0);
    if (count < GROUP || map->stride_c != sizeof(float) || map->stride_x != sizeof *copy) {
        for (int32_t i = 0; i < GROUP; i++)
            for (int32_t c = 0; c < 2; c++)
                copy[i][c] = *(const float *)pxf_element_at(map, y, x + PXF_MIN(i, count - 1), c);
        pairs = (const float *)copy;
    }
    const __m256 low = _mm256_loadu2_m128(pairs + 8, pairs),
                 high = _mm256_loadu2_m128(pairs + 12, pairs + 4);
    const points own = {_mm256_shuffle_ps(low, high, 0x88), _mm256_shuffle_ps(low, high, 0xdd)};
    return sampler->source == PXF_FROM_MAP ? own : (points){own.x + columns, own.y + row};
}

AVX2_INLINE int lanes_between(points own, float start, float right, float bottom) {
    return _mm256_movemask_ps(
        (__m256)((own.x >= start) & (own.x < right) & (own.y >= start) & (own.y < bottom)));
}

/* The whole part of each position, whose fraction goes to `fractions`. */
AVX2_INLINE __m256i split(__m256 positions, int32_t taps, bool is_fixed, float *fractions) {
    if (taps == PXF_NEAREST_TAPS)
        return _mm256_cvtps_epi32(positions);
    if (is_fixed) {
        const __m256i fixed = _mm256_cvtps_epi32(positions * (float)PXF_FRACTION_ONE);
        _mm256_storeu_ps(fractions, _mm256_cvtepi32_ps(_mm256_and_si256(
                                        fixed, _mm256_set1_epi32(PXF_FRACTION_ONE - 1))));
        return _mm256_srai_epi32(fixed, PXF_FRACTION_BITS);
    }
    const __m256i whole = _mm256_cvttps_epi32(positions);
    _mm256_storeu_ps(fractions, positions - _mm256_cvtepi32_ps(whole));
    return whole;
}

AVX2_INLINE void sample_each(const job *own, pxf_dtype dtype, int32_t taps, const points *at,
                             int32_t count, uint8_t *to) {
    const pxf_image in = pxf_dense_plane(&own->in, 0, dtype, own->in.shape.channels);
    for (int32_t i = 0; i < count; i++, to += in.stride_x)
        pxf_sample(&in, taps, (pxf_border)own->sampler.border, own->fill,
                   (pxf_point){at->x[i], at->y[i]}, to, in.stride_c);
}

AVX2_INLINE void sample_with_filter(const job *own, pxf_dtype dtype, const points *at,
                                    int32_t count, uint8_t *to) {
    if (own->sampler.taps == PXF_NEAREST_TAPS)
        sample_each(own, dtype, PXF_NEAREST_TAPS, at, count, to);
    else if (own->sampler.taps == PXF_LINEAR_TAPS)
        sample_each(own, dtype, PXF_LINEAR_TAPS, at, count, to);
    else
        sample_each(own, dtype, PXF_CUBIC_TAPS, at, count, to);
}

/* For a group that is not whole, or not all in the interior. */
PXF_TARGET_AVX2 __attribute__((flatten, noinline)) static void
sample_edge(const job *own, int32_t y, int32_t x, int32_t count) {
    const points at = points_at(&own->sampler, &own->map, y, x, count);
    const float reach = PXF_CUBIC_TAPS;
    uint8_t *to = pxf_element_at(&own->out, y, x, 0);
    if (own->sampler.border == PXF_BORDER_CONSTANT &&
        !lanes_between(at, -reach, (float)own->in.shape.width + reach,
                       (float)own->in.shape.height + reach))
        memcpy(to, own->filled, (size_t)(count * own->out.stride_x));
    else if (own->in.dtype == PXF_UINT8)
        sample_with_filter(own, PXF_UINT8, &at, count, to);
    else
        sample_with_filter(own, own->in.dtype, &at, count, to);
}

AVX2_INLINE bool is_interior(const job *own, points at) {
    return lanes_between(at, own->start, own->right, own->bottom) == ALL_LANES;
}

/* Up to RUN pixels of row `y`. */
AVX2_INLINE void sample_run(const job *own, pxf_point_source source, int32_t taps, bool is_fixed,
                            int32_t y, int32_t left, int32_t right) {
    pxf_sampler sampler = own->sampler;
    sampler.source = source;
    const int32_t pitch = (int32_t)own->in.stride_y, step = (int32_t)own->in.stride_x;
    const __m256i pitches = _mm256_set1_epi32(pitch), steps = _mm256_set1_epi32(step);
    const __m256i before = _mm256_set1_epi32(taps == PXF_CUBIC_TAPS);
    /* Rounded or not, an affine mapping never turns back. */
    const bool is_inside = source == PXF_FROM_AFFINE &&
                           is_interior(own, points_at(&sampler, NULL, y, left, GROUP)) &&
                           is_interior(own, points_at(&sampler, NULL, y, right - GROUP, GROUP));
    pxf_pixel_group groups[RUN / GROUP], *next = groups;
    int32_t edges[RUN / GROUP], edge_count = 0, x = left;
    uint8_t *to = pxf_element_at(&own->out, y, left, 0);
    for (; x + GROUP <= right; x += GROUP, to += (ptrdiff_t)GROUP * step) {
        const points at = points_at(&sampler, &own->map, y, x, GROUP);
        if (!is_inside && !is_interior(own, at)) {
            edges[edge_count++] = x;
            continue;
        }
        const __m256i rows = _mm256_sub_epi32(split(at.y, taps, is_fixed, next->y), before),
                      columns = _mm256_sub_epi32(split(at.x, taps, is_fixed, next->x), before);
        _mm256_storeu_si256((__m256i *)next->offsets,
                            _mm256_add_epi32(_mm256_mullo_epi32(rows, pitches),
                                             _mm256_mullo_epi32(columns, steps)));
        next++->to = to;
    }
    pxf_filter_groups(&own->in, taps, groups, (int32_t)(next - groups));
    for (int32_t i = 0; i < edge_count; i++)
        sample_edge(own, y, edges[i], GROUP);
    if (x < right)
        sample_edge(own, y, x, right - x);
}

AVX2_INLINE void sample_plane(const job *own, int32_t taps, bool is_fixed) {
    const pxf_shape shape = own->out.shape;
    for (int32_t y = 0; y < shape.height; y++)
        for (int32_t left = 0; left < shape.width; left += RUN) {
            const int32_t right = PXF_MIN(left + RUN, shape.width);
            if (own->sampler.source == PXF_FROM_AFFINE)
                sample_run(own, PXF_FROM_AFFINE, taps, is_fixed, y, left, right);
            else
                sample_run(own, own->sampler.source, taps, is_fixed, y, left, right);
        }
}

static job job_of(const pxf_task *task, int32_t plane, int32_t channels) {
    const pxf_sampler *sampler = pxf_sampler_of(task);
    const pxf_image in = pxf_dense_plane(&task->in, plane, task->in.dtype, channels);
    /* The loads must stay within the image, so its last rows are not interior. */
    const int32_t spare_rows =
        in.stride_y ? (int32_t)PXF_DIV_UP(PXF_OVER_READ, in.stride_y) : in.shape.height;
    job own = {in,
               pxf_dense_plane(&task->out, plane, in.dtype, channels),
               task->other,
               *sampler,
               sampler->fill + plane,
               pxf_interior_start(sampler->taps),
               pxf_interior_end(sampler->taps, in.shape.width),
               pxf_interior_end(sampler->taps, in.shape.height - spare_rows)};
    for (int32_t i = 0; i < GROUP * channels; i++)
        memcpy(own.filled + i * in.stride_c, &own.fill[i % channels], (size_t)in.stride_c);
    return own;
}

PXF_TARGET_AVX2 void pxf_sample_with_avx2(const pxf_task *task, int32_t planes) {
    for (int32_t plane = 0; plane < planes; plane++) {
        const job own = job_of(task, plane, task->in.shape.channels / planes);
        if (own.sampler.taps == PXF_NEAREST_TAPS)
            sample_plane(&own, PXF_NEAREST_TAPS, false);
        else if (own.sampler.taps == PXF_LINEAR_TAPS && own.in.dtype == PXF_UINT8)
            sample_plane(&own, PXF_LINEAR_TAPS, true);
        else
            sample_plane(&own, own.sampler.taps, own.in.dtype == PXF_UINT8);
    }
}
#endif
