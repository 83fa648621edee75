#include "ops/routine.h"

pxf_status pxf_record_per_task(pxf_work *work, pxf_kernel *kernel,
                               uint32_t (*count_blocks)(const pxf_task *task), pxf_mirror tasks,
                               size_t count) {
    pxf_grid_builder grid;
    PXF_TRY(pxf_grid_begin(work, count, &grid));
    for (size_t i = 0; i < count; i++)
        pxf_grid_add(&grid, count_blocks((const pxf_task *)tasks.host + i));
    const pxf_task_args args = {tasks.device, grid.grid};
    return pxf_work_launch(work, kernel, args.grid.blocks, &args, sizeof args);
}

static uint32_t pixel_blocks(const pxf_task *task) {
    return (uint32_t)PXF_DIV_UP(task->out.shape.height * task->out.shape.width, PXF_PIXEL_THREADS);
}

pxf_status pxf_record_per_pixel(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks,
                                size_t count) {
    return pxf_record_per_task(work, kernel, pixel_blocks, tasks, count);
}

pxf_status pxf_record_per_tile(pxf_work *work, pxf_kernel *kernel, int32_t side, pxf_mirror tasks,
                               size_t count) {
    const pxf_task *host = tasks.host;
    pxf_grid_builder tiles;
    PXF_TRY(pxf_grid_begin(work, count, &tiles));
    for (size_t i = 0; i < count; i++)
        pxf_grid_add(&tiles, (uint32_t)(PXF_DIV_UP(host[i].out.shape.height, side) *
                                        PXF_DIV_UP(host[i].out.shape.width, side)));
    const pxf_task_args args = {tasks.device, tiles.grid};
    return pxf_work_launch(work, kernel, args.grid.blocks, &args, sizeof args);
}
