/* A routine: code that makes one image from another, on each device. Operators are written in terms
 * of a few of these, and all of a batch's tasks that are due for one routine share a launch. */
#ifndef PXF_OPS_ROUTINE_H
#define PXF_OPS_ROUTINE_H

#include "device/work.h"
#include "ops/task.h"

typedef struct pxf_routine {
    const char *name;
    pxf_status (*cpu)(const pxf_task *task);
    /* Records the launches for `count` staged tasks, which may differ in anything. */
    pxf_status (*gpu)(pxf_work *work, pxf_mirror tasks, size_t count);
    /* Optional: the host's share of one task for the GPU. Any thread may call it. */
    pxf_status (*stage)(pxf_staging *staging, pxf_task *task);
} pxf_routine;

/* Records one launch that takes pxf_task_args, with as many thread blocks as each task needs. */
pxf_status pxf_record_per_task(pxf_work *work, pxf_kernel *kernel,
                               uint32_t (*count_blocks)(const pxf_task *task), pxf_mirror tasks,
                               size_t count);

/* Records one launch of a kernel that PXF_PIXEL_KERNEL defines. */
pxf_status pxf_record_per_pixel(pxf_work *work, pxf_kernel *kernel, pxf_mirror tasks, size_t count);

/* Records one launch with a thread block for each square of `side` by `side` output pixels. */
pxf_status pxf_record_per_tile(pxf_work *work, pxf_kernel *kernel, int32_t side, pxf_mirror tasks,
                               size_t count);

#endif
