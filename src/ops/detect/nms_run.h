/* Running non-maximum suppression on each device. */
#ifndef PXF_OPS_DETECT_NMS_RUN_H
#define PXF_OPS_DETECT_NMS_RUN_H

#include "device/work.h"
#include "ops/detect/nms.h"

pxf_status pxf_nms_on_cpu(const pxf_nms_job *job);

/* Jobs with no boxes are passed over. */
pxf_status pxf_nms_record(pxf_work *work, const pxf_nms_job *jobs, size_t count);

#endif
