/* A pipeline often resizes batch after batch in one way. Uploading those taps costs a GPU less than
 * a launch that computes them, so the host keeps the latest. */
#ifndef PXF_OPS_GEOMETRY_TAPS_KEPT_H
#define PXF_OPS_GEOMETRY_TAPS_KEPT_H

#include "device/staging.h"
#include "ops/task.h"

/* If all the tasks resize as those of the call before did, and not as Pillow, it may stage one copy
 * of their taps for them all, and mark those as computed on the host. Any thread may call it. */
pxf_status pxf_taps_stage_kept(pxf_staging *staging, pxf_task *tasks, size_t count);

#endif
