#include "ops/convert/values.h"

pxf_status pxf_record_values(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks, size_t count) {
    pxf_grid_builder blocks;
    PXF_TRY(pxf_grid_begin(work, count, &blocks));
    for (const pxf_task *task = tasks.host; task < (pxf_task *)tasks.host + count; task++) {
        const pxf_task plane = pxf_task_for_plane(task, 0);
        pxf_grid_add(&blocks, (uint32_t)pxf_value_planes(task) *
                                  pxf_strip_count(pxf_strip_load_of_map(&plane)));
    }
    const pxf_task_args args = {tasks.device, blocks.grid};
    return pxf_work_launch(work, kernel, args.grid.blocks, &args, sizeof args);
}
