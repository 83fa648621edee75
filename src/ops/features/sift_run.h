/* Taking SIFT's jobs through their phases. */
#ifndef PXF_OPS_FEATURES_SIFT_RUN_H
#define PXF_OPS_FEATURES_SIFT_RUN_H

#include "ops/analysis/job_list.h"
#include "ops/features/sift.h"

/* The scratch memory of a job that has its arguments, its blurs and its octaves' sizes. */
size_t pxf_sift_scratch_size(pxf_sift_job job);

/* Makes the keypoints and the descriptors. The jobs also have their weights. */
pxf_status pxf_sift_run(pxf_job_list *list, pxf_dtype descriptor_dtype, pxf_batch **outputs);

#endif
