/* The pass for OpenCV's uint8 when it shrinks a lot. Neighbouring results then share few input
 * pixels or none, so each thread reads its own, as words. */
#ifndef PXF_OPS_GEOMETRY_GATHER_H
#define PXF_OPS_GEOMETRY_GATHER_H

#include "ops/task.h"

enum {
    PXF_GATHER_THREADS = 128,
    PXF_GATHER_ROWS = 4, /* that a thread makes, with two taps */
};

#ifndef __cplusplus
#include "device/work.h"

/* Records the launch, after that of the taps, if one kernel suits all the tasks. */
pxf_status pxf_gather_record(pxf_work *work, pxf_mirror tasks, size_t count, bool *is_recorded);
#endif

#endif
