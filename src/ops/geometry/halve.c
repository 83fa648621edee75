#include "ops/geometry/halve.h"

#include "ops/geometry/slide.h"
#include "ops/routine.h"

PXF_IMPORT_KERNEL(halve, halve_levels, PXF_HALVE_THREADS);

static bool shows_all(const pxf_window *window, int32_t size) {
    return window->size == size && window->origin == 0 && window->step == 1 &&
           window->first_valid <= 0 && window->end_valid >= size;
}

static bool is_halved(const pxf_axis *axis) {
    return shows_all(&axis->before, 2 * axis->resized) && shows_all(&axis->after, axis->resized);
}

bool pxf_only_halves(const pxf_task *task) {
    const pxf_mapping *mapping = &task->pass.mapping;
    const int32_t step = pxf_dense_pixel_bytes(&task->in);
    return mapping->rounding == PXF_ROUND_AS_OPENCV && mapping->filter == PXF_PLAIN_LINEAR &&
           !task->data && is_halved(&mapping->axes[PXF_Y]) && is_halved(&mapping->axes[PXF_X]) &&
           step && step == pxf_dense_pixel_bytes(&task->out);
}

/* The kernel loads two words at a time, and stores one. */
static bool is_aligned(const pxf_image *image, uintptr_t unit) {
    const int64_t offsets = image->stride_y | image->shape.width * image->stride_x |
                            (image->stride_x < image->shape.channels ? image->stride_c : 0);
    return ((uintptr_t)image->data | (uintptr_t)offsets) % unit == 0;
}

static uint32_t count_blocks(const pxf_task *task) {
    const pxf_image *out = &task->out;
    const uint32_t rows = (uint32_t)(out->shape.height * out->shape.channels / out->stride_x);
    return PXF_DIV_UP(rows * pxf_halve_row_threads(out), PXF_HALVE_THREADS);
}

pxf_status pxf_halve_record(pxf_work *work, pxf_mirror tasks, size_t count, bool *is_recorded) {
    const pxf_task *host = tasks.host;
    *is_recorded = true;
    for (const pxf_task *task = host; task < host + count && *is_recorded; task++)
        *is_recorded = pxf_only_halves(task) && task->in.stride_x != 2 &&
                       is_aligned(&task->in, 8) && is_aligned(&task->out, 4);
    return *is_recorded ? pxf_record_per_task(work, &halve_levels, count_blocks, tasks, count)
                        : PXF_OK;
}
