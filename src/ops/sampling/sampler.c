#include "base/simd.h"
#include "ops/routine.h"
#include "ops/sampling/filters.h"

/* Takes a copy, which the output cannot alias. */
PXF_SPECIALISED void sample_each_pixel(pxf_task task, pxf_dtype dtype) {
    task.in.dtype = dtype;
    for (int32_t y = 0; y < task.out.shape.height; y++)
        for (int32_t x = 0; x < task.out.shape.width; x++)
            pxf_sample_pixel(&task, y, x);
}

__attribute__((flatten)) static pxf_status sample_on_cpu(const pxf_task *task) {
#ifdef __x86_64__
    const int32_t planes = pxf_dense_planes(task);
    if (planes && pxf_simd_tier() >= PXF_SIMD_AVX2) {
        pxf_sample_with_avx2(task, planes);
        return PXF_OK;
    }
#endif
    if (task->in.dtype == PXF_UINT8)
        sample_each_pixel(*task, PXF_UINT8);
    else
        sample_each_pixel(*task, task->in.dtype);
    return PXF_OK;
}

PXF_IMPORT_KERNEL(sampler, sample_any, PXF_PIXEL_THREADS);
PXF_IMPORT_KERNEL(sampler, sample_nearest_levels, PXF_SAMPLER_THREADS);
PXF_IMPORT_KERNEL(sampler, sample_linear_levels, PXF_SAMPLER_THREADS);
PXF_IMPORT_KERNEL(sampler, sample_cubic_levels, PXF_SAMPLER_THREADS);
PXF_IMPORT_KERNEL(sampler, sample_nearest_values, PXF_SAMPLER_THREADS);
PXF_IMPORT_KERNEL(sampler, sample_linear_values, PXF_SAMPLER_THREADS);
PXF_IMPORT_KERNEL(sampler, sample_cubic_values, PXF_SAMPLER_THREADS);

/* The first is for any task, and the rest for dense ones. */
static pxf_kernel *const kernels[] = {
    &sample_any,           &sample_nearest_levels, &sample_nearest_values, &sample_linear_levels,
    &sample_linear_values, &sample_cubic_levels,   &sample_cubic_values};

static size_t kernel_for(const pxf_task *task) {
    const int32_t taps = pxf_sampler_of(task)->taps;
    const bool has_interior = PXF_MIN(task->in.shape.height, task->in.shape.width) >= taps;
    const int64_t map_step = task->other.stride_x;
    if (!has_interior || map_step != (int32_t)map_step || !pxf_dense_planes(task))
        return 0;
    return 1 + (size_t)taps / 2 * 2 + (task->in.dtype != PXF_UINT8);
}

static uint32_t blocks_for(const pxf_task *task) {
    const pxf_shape shape = task->out.shape;
    if (!kernel_for(task))
        return (uint32_t)PXF_DIV_UP(shape.height * shape.width, PXF_PIXEL_THREADS);
    const pxf_sampler_tiles tiles = pxf_sampler_tiles_of(shape, pxf_sampler_of(task)->taps);
    return (uint32_t)pxf_dense_planes(task) * tiles.across * tiles.down;
}

/* A launch for each kernel that some task needs, in which the other tasks have no blocks. */
static pxf_status sample_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    const pxf_task *host = tasks.host;
    bool is_needed[PXF_COUNT_OF(kernels)] = {false};
    for (size_t i = 0; i < count; i++)
        is_needed[kernel_for(&host[i])] = true;
    for (size_t kernel = 0; kernel < PXF_COUNT_OF(kernels); kernel++) {
        if (!is_needed[kernel])
            continue;
        pxf_grid_builder grid;
        PXF_TRY(pxf_grid_begin(work, count, &grid));
        for (size_t i = 0; i < count; i++)
            pxf_grid_add(&grid, kernel_for(&host[i]) == kernel ? blocks_for(&host[i]) : 0);
        const pxf_task_args args = {tasks.device, grid.grid};
        PXF_TRY(pxf_work_launch(work, kernels[kernel], args.grid.blocks, &args, sizeof args));
    }
    return PXF_OK;
}

const pxf_routine pxf_sampler_routine = {"sample", sample_on_cpu, sample_on_gpu, NULL};
