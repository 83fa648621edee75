/* One sample of find_homography, and what its two methods share. */
#ifndef PXF_OPS_FEATURES_HOMOGRAPHY_JOB_H
#define PXF_OPS_FEATURES_HOMOGRAPHY_JOB_H

#include "ops/analysis/team.h"

#include <math.h>

enum {
    PXF_HOMOGRAPHY_PAIRS = 4, /* the fewest that decide one */
    PXF_HOMOGRAPHY_SIZE = 9,
    PXF_PAIR_NUMBERS = 4, /* x and y in the source, and then in the destination */
};

typedef struct pxf_homography_job {
    pxf_rows points[2], matches;
    bool has_matches, uses_ransac;
    int32_t count, max_iters;
    float squared_threshold;
    double confidence;
    uint64_t seed;
    float *pairs[PXF_PAIR_NUMBERS]; /* all NaN for a pair with a number that is not finite */
    int32_t *bad_match;             /* the first row that names no point, or -1 */
    double *matrix;
    uint8_t *inliers;
} pxf_homography_job;

/* By rows. */
typedef struct pxf_homography {
    double of[PXF_HOMOGRAPHY_SIZE];
} pxf_homography;

/* In float32, in which pairs are tested. */
typedef struct pxf_rough_homography {
    float of[PXF_HOMOGRAPHY_SIZE];
} pxf_rough_homography;

/* Scaled so that its largest entry is 1, which keeps the test's squares in range. */
PXF_INLINE pxf_rough_homography pxf_homography_roughen(const pxf_homography *matrix) {
    double largest = 0;
    for (int i = 0; i < PXF_HOMOGRAPHY_SIZE; i++)
        largest = PXF_MAX(fabs(matrix->of[i]), largest);
    const double scale = 1 / largest;
    pxf_rough_homography rough;
    for (int i = 0; i < PXF_HOMOGRAPHY_SIZE; i++)
        rough.of[i] = (float)(matrix->of[i] * scale);
    return rough;
}

/* Both sides are multiplied by the projection's divisor. */
PXF_INLINE bool pxf_homography_explains(const pxf_homography_job *job,
                                        const pxf_rough_homography *matrix, int32_t pair) {
    const float *h = matrix->of, x = job->pairs[0][pair], y = job->pairs[1][pair];
    const float w = h[6] * x + h[7] * y + h[8];
    const float across = h[0] * x + h[1] * y + h[2] - job->pairs[2][pair] * w;
    const float down = h[3] * x + h[4] * y + h[5] - job->pairs[3][pair] * w;
    return across * across + down * down < job->squared_threshold * (w * w);
}

#endif
