#include "ops/geometry/move.h"

#include "ops/convert/strips_host.h"
#include "ops/geometry/taps.h"

PXF_IMPORT_KERNEL(move_bytes, move_bytes, PXF_STRIP_THREADS);
PXF_IMPORT_KERNEL(move, move_widening, PXF_MOVE_THREADS);
PXF_IMPORT_KERNEL(move, move_wide, PXF_MOVE_THREADS);

static uint32_t count_blocks(const pxf_task *task) {
    return (uint32_t)PXF_DIV_UP(task->out.shape.height * task->out.shape.width,
                                pxf_move_block_pixels(pxf_dtype_size(task->in.dtype)));
}

static pxf_status record_bytes(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_strips(work, &move_bytes, pxf_strip_load_of_map, tasks, count);
}

static pxf_status record_widening(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, &move_widening, count_blocks, tasks, count);
}

static pxf_status record_wide(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, &move_wide, count_blocks, tasks, count);
}

static bool only_moves(const pxf_axis *axis, int32_t read) {
    const pxf_range shown = pxf_beneath(&axis->after, (pxf_range){0, axis->after.size});
    const pxf_range beneath = pxf_beneath(&axis->before, shown);
    return !pxf_axis_is_resized(axis) && beneath.end - beneath.first == axis->after.size &&
           read == axis->after.size;
}

const pxf_routine *pxf_move_routine(pxf_dtype from, pxf_dtype to, const pxf_mapping *mapping,
                                    pxf_rect read) {
    static const pxf_routine bytes = {"move_bytes", pxf_move_on_cpu, record_bytes, NULL};
    static const pxf_routine widening = {"move_widening", pxf_move_on_cpu, record_widening, NULL};
    static const pxf_routine wide = {"move_wide", pxf_move_on_cpu, record_wide, NULL};
    if (!only_moves(&mapping->axes[PXF_Y], read.height) ||
        !only_moves(&mapping->axes[PXF_X], read.width))
        return NULL;
    return from != PXF_UINT8 ? &wide : to != PXF_UINT8 ? &widening : &bytes;
}
