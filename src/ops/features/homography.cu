#include "ops/features/homography.h"

/* A block takes one sample. In RANSAC a thread makes one trial at a time, and in the fit it sums
 * one strand of the pairs. */
PXF_KERNEL(homography_find, pxf_job_args, PXF_TEAM_THREADS) {
    __shared__ pxf_homography_memory memory;
    pxf_homography_find(&pxf_find_job<pxf_homography_job>(args).job, &memory);
}
