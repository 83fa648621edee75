#include "device/cuda/kernel.cuh"
#include "ops/draw/inpaint.h"

enum {
    ROWS_AT_ONCE = 16, /* which are all loaded before any is needed */
};

/* A thread walks one column down and back up. */
PXF_KERNEL(inpaint_gaps, pxf_inpaint_args, PXF_INPAINT_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_inpaint_job *job = &args.jobs[place.sample];
    const int32_t x = (int32_t)(place.part * PXF_INPAINT_THREADS + threadIdx.x);
    const int32_t height = job->image.shape.height, width = job->image.shape.width;
    if (x >= width)
        return;
    const pxf_array mask = job->mask;
    int16_t *gaps = job->gaps + x, gap = 0;
    bool has_known = false;
    for (int32_t top = 0; top < height; top += ROWS_AT_ONCE) {
        const int32_t rows = min(height - top, (int32_t)ROWS_AT_ONCE);
        uint32_t holes = 0;
        if (pxf_dtype_size(mask.dtype) == 1)
#pragma unroll
            for (int32_t i = 0; i < ROWS_AT_ONCE; i++)
                holes |= (uint32_t)(*pxf_array_element(&mask, 0, top + min(i, rows - 1), x) != 0)
                         << i;
        else
#pragma unroll 1
            for (int32_t i = 0; i < rows; i++)
                holes |= (uint32_t)pxf_array_is_set(&mask, 0, top + i, x) << i;
        for (int32_t i = 0; i < rows; i++) {
            gaps[(top + i) * width] = gap = pxf_gap_downwards(gap, holes >> i & 1);
            has_known |= gap < 0;
        }
    }
    gap = 0;
    for (int32_t bottom = height - 1; bottom >= 0; bottom -= ROWS_AT_ONCE) {
        int16_t own[ROWS_AT_ONCE];
#pragma unroll
        for (int32_t i = 0; i < ROWS_AT_ONCE; i++)
            own[i] = gaps[max(bottom - i, 0) * width];
#pragma unroll
        for (int32_t i = 0; i < ROWS_AT_ONCE; i++)
            if (i <= bottom)
                gaps[(bottom - i) * width] = gap = pxf_gap_upwards(gap, own[i]);
    }
    if (has_known)
        job->shells[0] = 1;
}

/* A block takes one row, and a thread finds some pixels' depths and counts them in their shells. */
PXF_KERNEL(inpaint_depths, pxf_inpaint_args, PXF_INPAINT_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_inpaint_job *job = &args.jobs[place.sample];
    const int32_t width = job->image.shape.width, reach = pxf_inpaint_reach(job);
    const int32_t first = (int32_t)place.part * width;
    if (!job->shells[0])
        return;
    for (int32_t x = (int32_t)threadIdx.x; x < width; x += PXF_INPAINT_THREADS) {
        const float depth = pxf_depth_at(job->gaps + first, width, x, reach);
        job->depths[first + x] = depth;
        if (depth > 0)
            atomicAdd(&job->shells[pxf_shell_of(depth)], 1U);
    }
}

/* Likewise, a thread lists some pixels, each in its shell. The order there does not matter. */
PXF_KERNEL(inpaint_list, pxf_inpaint_args, PXF_INPAINT_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_inpaint_job *job = &args.jobs[place.sample];
    const uint32_t width = (uint32_t)job->image.shape.width, first = place.part * width;
    if (!job->shells[0])
        return;
    for (uint32_t index = first + threadIdx.x; index < first + width; index += PXF_INPAINT_THREADS)
        if (job->gaps[index] > 0)
            args.pixels[atomicAdd(&job->shells[pxf_shell_of(job->depths[index])], 1U)] = {
                place.sample, index};
}

/* One launch fills one shell of every sample, with a thread for each pixel. */
PXF_KERNEL(inpaint_shell, pxf_inpaint_args, PXF_INPAINT_THREADS) {
    const uint32_t entry = blockIdx.x * PXF_INPAINT_THREADS + threadIdx.x;
    if (entry >= args.count)
        return;
    const pxf_hole_pixel pixel = args.pixels[entry];
    const pxf_inpaint_job *job = &args.jobs[pixel.job];
    const pxf_shape shape = job->image.shape;
    pxf_inpaint_pixel(job, (int32_t)pixel.index / shape.width, (int32_t)pixel.index % shape.width,
                      job->image.dtype == PXF_UINT8, shape.channels);
}
