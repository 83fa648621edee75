#include "ops/pixel.cuh"
#include "ops/tone/clahe_deep.h"

constexpr int THREADS = PXF_CLAHE_THREADS;

/* A block counts one channel of one tile, and then makes its curve. */
PXF_KERNEL(clahe_deep_curves, pxf_task_args, THREADS) {
    __shared__ uint32_t partials[THREADS / PXF_WARP];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_clahe own = *pxf_clahe_of(task);
    const int32_t curve = (int32_t)place.part, width = own.size[PXF_X];
    uint32_t *counts = pxf_deep_curve(task, curve);
    for (uint32_t level = threadIdx.x; level < PXF_DEEP_LEVELS; level += THREADS)
        counts[level] = 0;
    __syncthreads();
    for (int32_t i = (int32_t)threadIdx.x; i < own.size[PXF_Y] * width; i += THREADS)
        atomicAdd(&counts[pxf_deep_tile_level(task, curve, i / width, i % width)], 1U);
    __syncthreads();
    /* Each thread has a run of levels, so that one scan serves them all. */
    const uint32_t run = PXF_DEEP_LEVELS / THREADS, first = threadIdx.x * run;
    uint32_t cut = 0, sum = 0;
    for (uint32_t level = threadIdx.x; level < PXF_DEEP_LEVELS; level += THREADS)
        cut += counts[level] - min(counts[level], own.limit);
    const uint32_t excess = pxf_block_sum<THREADS>(cut, partials).total;
    const auto count_of = [&](uint32_t level) {
        return pxf_clahe_count(&own, PXF_DEEP_LEVELS, level, counts[level], excess);
    };
#pragma unroll 4
    for (uint32_t level = first; level < first + run; level++)
        sum += count_of(level);
    sum = pxf_block_sum<THREADS>(sum, partials).before;
#pragma unroll 4
    for (uint32_t level = first; level < first + run; level++)
        counts[level] = pxf_deep_curve_value(&own, sum += count_of(level));
}

PXF_PIXEL_KERNEL(clahe_deep_blend, pxf_deep_blend_pixel)
