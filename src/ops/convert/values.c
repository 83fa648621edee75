#include "ops/convert/values.h"

static uint32_t count_strips(const pxf_task *task) {
    const pxf_task plane = pxf_task_for_plane(task, 0);
    return (uint32_t)pxf_value_planes(task) * pxf_strip_count(pxf_strip_load_of_map(&plane));
}

pxf_status pxf_record_values(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, kernel, count_strips, tasks, count);
}
