#include "ops/tone/clahe_deep.h"

static void make_curve(const pxf_task *task, int32_t curve) {
    const pxf_clahe own = *pxf_clahe_of(task);
    uint32_t *counts = memset(pxf_deep_curve(task, curve), 0, PXF_DEEP_LEVELS * sizeof *counts);
    for (int32_t y = 0; y < own.size[PXF_Y]; y++)
        for (int32_t x = 0; x < own.size[PXF_X]; x++)
            counts[pxf_deep_tile_level(task, curve, y, x)]++;
    uint32_t excess = 0, sum = 0;
    for (uint32_t level = 0; level < PXF_DEEP_LEVELS; level++)
        excess += counts[level] - PXF_MIN(counts[level], own.limit);
    for (uint32_t level = 0; level < PXF_DEEP_LEVELS; level++) {
        sum += pxf_clahe_count(&own, PXF_DEEP_LEVELS, level, counts[level], excess);
        counts[level] = pxf_deep_curve_value(&own, sum);
    }
}

static pxf_status run_on_cpu(const pxf_task *task) {
    for (int32_t curve = 0; curve < pxf_clahe_curves(task); curve++)
        make_curve(task, curve);
    for (int32_t y = 0; y < task->in.shape.height; y++)
        for (int32_t x = 0; x < task->in.shape.width; x++)
            pxf_deep_blend_pixel(task, y, x);
    return PXF_OK;
}

static uint32_t count_curves(const pxf_task *task) {
    return (uint32_t)pxf_clahe_curves(task);
}

pxf_status pxf_record_curves(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, kernel, count_curves, tasks, count);
}

PXF_IMPORT_KERNEL(clahe_deep, clahe_deep_curves, PXF_CLAHE_THREADS);
PXF_IMPORT_KERNEL(clahe_deep, clahe_deep_blend, PXF_PIXEL_THREADS);

static pxf_status record(pxf_work *work, pxf_mirror tasks, size_t count) {
    PXF_TRY(pxf_record_curves(work, &clahe_deep_curves, tasks, count));
    return pxf_record_per_pixel(work, &clahe_deep_blend, tasks, count);
}

const pxf_routine pxf_deep_clahe_routine = {"clahe_deep", run_on_cpu, record, NULL};
