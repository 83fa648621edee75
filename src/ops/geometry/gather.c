#include "ops/geometry/gather.h"

#include "ops/geometry/slide.h"
#include "ops/geometry/taps.h"

PXF_IMPORT_KERNEL(gather, gather_as_opencv, PXF_GATHER_THREADS);
PXF_IMPORT_KERNEL(gather, gather_rounding_once, PXF_GATHER_THREADS);

enum {
    SPARSE_SCALE = 6, /* from about here, a sliding strip must be narrowed to fit its buffer */
};

/* NULL if none suits the task. */
static pxf_kernel *kernel_for(const pxf_task *task) {
    const pxf_mapping *mapping = &task->pass.mapping;
    const int32_t step = pxf_dense_pixel_bytes(&task->in);
    const double across = pxf_axis_scale(&mapping->axes[PXF_X]);
    if (task->in.dtype != PXF_UINT8 || step == 0 || step == 2)
        return NULL;
    if (mapping->rounding == PXF_ROUND_ONCE)
        return mapping->filter == PXF_AREA && across > PXF_SLIDE_MOST_TAPS ? &gather_rounding_once
                                                                           : NULL;
    const bool is_sparse = across >= SPARSE_SCALE && pxf_axis_scale(&mapping->axes[PXF_Y]) >= 2;
    return mapping->rounding == PXF_ROUND_AS_OPENCV && is_sparse ? &gather_as_opencv : NULL;
}

pxf_status pxf_gather_record(pxf_work *work, pxf_mirror tasks, size_t count, bool *is_recorded) {
    const pxf_task *host = tasks.host;
    pxf_kernel *kernel = count ? kernel_for(host) : NULL;
    for (size_t i = 1; i < count && kernel; i++)
        kernel = kernel_for(&host[i]) == kernel ? kernel : NULL;
    *is_recorded = kernel;
    if (!kernel)
        return PXF_OK;
    const int32_t rows = kernel == &gather_as_opencv ? PXF_GATHER_ROWS : 1;
    pxf_grid_builder grid;
    PXF_TRY(pxf_grid_begin(work, count, &grid));
    for (size_t i = 0; i < count; i++) {
        const pxf_shape shape = host[i].out.shape;
        const int64_t threads = (int64_t)PXF_DIV_UP(shape.height, rows) * shape.width;
        pxf_grid_add(&grid, (uint32_t)PXF_DIV_UP(threads, PXF_GATHER_THREADS));
    }
    const pxf_task_args args = {tasks.device, grid.grid};
    return pxf_work_launch(work, kernel, args.grid.blocks, &args, sizeof args);
}
