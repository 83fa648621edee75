/* The statistics of connected components. */
#ifndef PXF_OPS_ANALYSIS_LABEL_STATS_H
#define PXF_OPS_ANALYSIS_LABEL_STATS_H

#include "ops/analysis/label.h"

/* Some pixels of one component. */
typedef struct pxf_label_patch {
    int32_t least[PXF_LABEL_MAX_AXES], greatest[PXF_LABEL_MAX_AXES], area;
    uint64_t sums[PXF_LABEL_MAX_AXES];
} pxf_label_patch;

PXF_INLINE pxf_label_patch pxf_label_patch_of(pxf_label_spot spot, uint32_t run) {
    const int32_t left = spot.x + pxf_lowest_bit(run), area = pxf_count_bits(run);
    const pxf_label_patch patch = {{left, spot.y, spot.z},
                                   {left + area - 1, spot.y, spot.z},
                                   area,
                                   {(uint64_t)(area * (2 * left + area - 1) / 2),
                                    (uint64_t)(area * spot.y), (uint64_t)(area * spot.z)}};
    return patch;
}

PXF_INLINE int32_t *pxf_label_stats_of(const pxf_label_job *job, int32_t component) {
    return job->stats + (int64_t)component * (2 * job->axes + 1);
}

PXF_INLINE uint64_t *pxf_label_sums_of(const pxf_label_job *job, int32_t component) {
    return job->centroids + (int64_t)component * job->axes;
}

PXF_INLINE void pxf_label_clear_stats(const pxf_label_job *job, int32_t component) {
    int32_t *stats = pxf_label_stats_of(job, component);
    PXF_ROLLED
    for (int32_t axis = 0; axis < job->axes; axis++) {
        stats[axis] = INT32_MAX;
        stats[job->axes + axis] = 0;
        pxf_label_sums_of(job, component)[axis] = 0;
    }
    stats[2 * job->axes] = 0;
}

PXF_INLINE void pxf_label_finish_stats(const pxf_label_job *job, int32_t component) {
    int32_t *stats = pxf_label_stats_of(job, component);
    uint64_t *sums = pxf_label_sums_of(job, component);
    PXF_ROLLED
    for (int32_t axis = 0; axis < job->axes; axis++) {
        stats[job->axes + axis] += 1 - stats[axis];
        const double centroid = (double)sums[axis] / stats[2 * job->axes];
        memcpy(&sums[axis], &centroid, sizeof centroid);
    }
}

#endif
