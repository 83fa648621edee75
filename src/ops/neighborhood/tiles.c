#include "ops/neighborhood/tiles.h"

static int32_t layers_for(const pxf_tiled_kernel *kernel, const pxf_task *task) {
    const int32_t route = PXF_PARAMS_OF(task, const pxf_filter_window)->route;
    return route >= kernel->first_route && route <= kernel->last_route ? pxf_layer_count(task) : 0;
}

static pxf_status record_kernel(pxf_work *work, const pxf_tiled_kernel *kernel, pxf_mirror tasks,
                                size_t count) {
    const pxf_task *host = tasks.host;
    size_t layer_count = 0;
    for (size_t i = 0; i < count; i++)
        layer_count += (size_t)layers_for(kernel, &host[i]);
    if (!layer_count)
        return PXF_OK;
    pxf_mirror layers;
    pxf_grid_builder tiles;
    PXF_TRY(pxf_staging_reserve(work->staging, layer_count * sizeof(pxf_tiled_layer), &layers));
    PXF_TRY(pxf_grid_begin(work, layer_count, &tiles));
    pxf_tiled_layer *next = layers.host;
    for (size_t i = 0; i < count; i++)
        for (int32_t index = 0; index < layers_for(kernel, &host[i]); index++) {
            const pxf_layer layer = pxf_layer_at(&host[i], index);
            const int32_t across = PXF_DIV_UP(layer.length, kernel->length);
            *next++ = (pxf_tiled_layer){layer, (const pxf_task *)tasks.device + i, across};
            pxf_grid_add(&tiles,
                         (uint32_t)(across * PXF_DIV_UP(layer.out.shape.height, kernel->rows)));
        }
    const pxf_tile_args args = {layers.device, tiles.grid};
    return pxf_work_launch(work, kernel->kernel, args.grid.blocks, &args, sizeof args);
}

pxf_status pxf_record_tiled(pxf_work *work, const pxf_tiled_kernel *kernels, size_t kernel_count,
                            pxf_mirror tasks, size_t count) {
    for (size_t i = 0; i < kernel_count; i++)
        PXF_TRY(record_kernel(work, &kernels[i], tasks, count));
    return PXF_OK;
}
