/* All of find_homography for one sample, on either device. */
#ifndef PXF_OPS_FEATURES_HOMOGRAPHY_H
#define PXF_OPS_FEATURES_HOMOGRAPHY_H

#include "ops/features/homography_fit.h"
#include "ops/features/homography_ransac.h"

enum {
    PXF_HOMOGRAPHY_REFITS = 4, /* while the inliers keep changing */
};

/* Returns false if the pair's row of `matches` names no point. */
PXF_INLINE bool pxf_homography_gather_pair(const pxf_homography_job *job, int32_t pair) {
    bool exists = true, is_finite = true;
    PXF_ROLLED
    for (int32_t k = 0; k < PXF_PAIR_NUMBERS; k++) {
        const pxf_rows *points = &job->points[k / 2];
        const uint64_t index =
            job->has_matches
                ? pxf_load_integer(pxf_rows_at(&job->matches, pair, k / 2), job->matches.dtype)
                : (uint64_t)pair;
        exists = exists && index < (uint64_t)points->count;
        job->pairs[k][pair] = exists ? pxf_rows_load(points, (int32_t)index, k % 2) : NAN;
        is_finite = is_finite && pxf_is_finite(job->pairs[k][pair]);
    }
    PXF_ROLLED
    for (int32_t k = 0; k < PXF_PAIR_NUMBERS && !is_finite; k++)
        job->pairs[k][pair] = NAN;
    job->inliers[pair] = is_finite;
    return exists;
}

/* Returns whether the inliers have changed. */
PXF_TEAM_FUNCTION bool pxf_homography_mark(const pxf_homography_job *job,
                                           pxf_rough_homography matrix) {
    bool has_changed = false;
    PXF_TEAM_FOR (pair, job->count) {
        const bool is_inlier = pxf_homography_explains(job, &matrix, pair);
        has_changed = has_changed || is_inlier != job->inliers[pair];
        job->inliers[pair] = is_inlier;
    }
    return pxf_team_any(has_changed);
}

typedef struct pxf_homography_memory {
    pxf_fit fit;
    pxf_rough_homography winner;
} pxf_homography_memory;

PXF_TEAM_FUNCTION void pxf_homography_find(const pxf_homography_job *job,
                                           pxf_homography_memory *shared) {
    double bad_match = HUGE_VAL;
    PXF_TEAM_FOR (pair, job->count) {
        if (!pxf_homography_gather_pair(job, pair))
            bad_match = PXF_MIN(bad_match, pair);
    }
    bad_match = pxf_team_least(bad_match);
    if (job->has_matches && pxf_team_rank() == 0)
        *job->bad_match = bad_match < HUGE_VAL ? (int32_t)bad_match : -1;

    const bool uses_ransac = job->uses_ransac && job->count > PXF_HOMOGRAPHY_PAIRS;
    const bool can_fit = !uses_ransac || pxf_ransac_search(job, &shared->winner);
    if (uses_ransac && can_fit)
        pxf_homography_mark(job, shared->winner);
    pxf_homography matrix = {{0}};
    bool is_found = false;
    PXF_ROLLED
    for (int32_t fits = 0; can_fit && fits < PXF_HOMOGRAPHY_REFITS; fits++) {
        if (!pxf_fit_inliers(job, &shared->fit))
            break;
        matrix = pxf_fit_result(&shared->fit);
        is_found = true;
        if (!uses_ransac || !pxf_homography_mark(job, pxf_homography_roughen(&matrix)))
            break;
    }

    PXF_TEAM_FOR (pair, is_found ? 0 : job->count) {
        job->inliers[pair] = false;
    }
    const double last = matrix.of[PXF_HOMOGRAPHY_SIZE - 1], divisor = last != 0 ? last : 1;
    PXF_ROLLED
    for (int i = 0; i < PXF_HOMOGRAPHY_SIZE && pxf_team_rank() == 0; i++)
        pxf_store_double((uint8_t *)&job->matrix[i], PXF_FLOAT64,
                         is_found ? matrix.of[i] / divisor : NAN);
}

#endif
