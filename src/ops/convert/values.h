/* Routines that make each value from that value alone. Where both images are planar they take each
 * plane as an image of its own, since strips are quickest where they are packed. */
#ifndef PXF_OPS_CONVERT_VALUES_H
#define PXF_OPS_CONVERT_VALUES_H

#include "ops/convert/strips.h"

PXF_INLINE int32_t pxf_value_planes(const pxf_task *task) {
    return task->in.stride_x == pxf_dtype_size(task->in.dtype) &&
                   task->out.stride_x == pxf_dtype_size(task->out.dtype)
               ? task->in.shape.channels
               : 1;
}

PXF_INLINE pxf_image pxf_value_plane(pxf_image image, int32_t plane, int32_t planes) {
    image.data += plane * image.stride_c;
    image.shape.channels = planes > 1 ? 1 : image.shape.channels;
    return image;
}

#ifndef __cplusplus
#include "ops/routine.h"

/* The task for one of its planes. */
static inline pxf_task pxf_task_for_plane(const pxf_task *task, int32_t plane) {
    pxf_task own = *task;
    own.in = pxf_value_plane(task->in, plane, pxf_value_planes(task));
    own.out = pxf_value_plane(task->out, plane, pxf_value_planes(task));
    return own;
}

/* Records one launch of a kernel that calls pxf_map_values. */
pxf_status pxf_record_values(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks, size_t count);
#endif

#endif
