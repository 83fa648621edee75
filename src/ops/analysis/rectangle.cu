#include "ops/analysis/rectangle.h"

/* A block takes one sample. Its threads sort the points, then take a piece of the hull each, and
 * then an edge each. */
PXF_KERNEL(rectangle_find, pxf_job_args, PXF_TEAM_THREADS) {
    pxf_rectangle_find(&pxf_find_job<pxf_rectangle_job>(args).job);
}
