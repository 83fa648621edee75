/* RANSAC. Trial i depends only on the seed and i, and the trials are judged in order, so a team of
 * any size stops at the same one with the same winner. */
#ifndef PXF_OPS_FEATURES_HOMOGRAPHY_RANSAC_H
#define PXF_OPS_FEATURES_HOMOGRAPHY_RANSAC_H

#include "base/random.h"
#include "ops/features/homography_job.h"

#include <float.h>

enum {
    PXF_RANSAC_MAX_TRIALS = 1 << 20,
    PXF_RANSAC_DRAWS = 32, /* that one trial may make until it has four usable pairs */
};

/* Twice the signed area of the triangle that is left without point `skipped`. Points on one line,
 * or any that are NaN, give 0. */
PXF_INLINE double pxf_ransac_area(const double *x, const double *y, int skipped) {
    const int a = (skipped + 1) % 4, b = (skipped + 2) % 4, c = (skipped + 3) % 4;
    const double first = (x[b] - x[a]) * (y[c] - y[a]), second = (y[b] - y[a]) * (x[c] - x[a]);
    return fabs(first - second) > FLT_EPSILON * (fabs(first) + fabs(second)) ? first - second : 0;
}

/* The homography through four pairs. It takes each of the first three points to its partner times a
 * weight, and the weights are what takes the fourth to its own. Returns false if three points are
 * on a line, or if it would mirror only some triangles, which no two views of a plane do. */
PXF_INLINE bool pxf_ransac_solve(double numbers[PXF_PAIR_NUMBERS][PXF_HOMOGRAPHY_PAIRS],
                                 pxf_homography *matrix) {
    const double *x = numbers[0], *y = numbers[1];
    double from[PXF_HOMOGRAPHY_PAIRS], to[PXF_HOMOGRAPHY_PAIRS];
    int32_t agreement = 0;
    for (int i = 0; i < PXF_HOMOGRAPHY_PAIRS; i++) {
        from[i] = pxf_ransac_area(x, y, i);
        to[i] = pxf_ransac_area(numbers[2], numbers[3], i);
        agreement += (from[i] * to[i] > 0) - (from[i] * to[i] < 0);
    }
    if (agreement != PXF_HOMOGRAPHY_PAIRS && agreement != -PXF_HOMOGRAPHY_PAIRS)
        return false;
    for (int i = 0; i < PXF_HOMOGRAPHY_SIZE; i++)
        matrix->of[i] = 0;
    for (int i = 0; i < 3; i++) {
        const int a = (i + 1) % 3, b = (i + 2) % 3;
        const double weight = to[i] / from[i];
        const double line[] = {y[a] - y[b], x[b] - x[a], x[a] * y[b] - x[b] * y[a]};
        const double partner[] = {weight * numbers[2][i], weight * numbers[3][i], weight};
        for (int k = 0; k < PXF_HOMOGRAPHY_SIZE; k++)
            matrix->of[k] += partner[k / 3] * line[k % 3];
    }
    return true;
}

/* Returns how many pairs the trial's homography explains; 0 if it has none. */
PXF_INLINE int32_t pxf_ransac_try(const pxf_homography_job *job, int32_t trial,
                                  pxf_rough_homography *rough) {
    const uint64_t key = pxf_random_split(job->seed, (uint64_t)trial);
    pxf_homography matrix = {{0}};
    bool is_solved = false;
    PXF_ROLLED
    for (uint64_t draw = 0; draw < PXF_RANSAC_DRAWS && !is_solved; draw++) {
        double numbers[PXF_PAIR_NUMBERS][PXF_HOMOGRAPHY_PAIRS];
        for (uint64_t i = 0; i < PXF_HOMOGRAPHY_PAIRS; i++) {
            const uint64_t bits = pxf_random_split(key, draw * PXF_HOMOGRAPHY_PAIRS + i) >> 32;
            for (int k = 0; k < PXF_PAIR_NUMBERS; k++)
                numbers[k][i] = job->pairs[k][bits * (uint64_t)job->count >> 32];
        }
        is_solved = pxf_ransac_solve(numbers, &matrix);
    }
    if (!is_solved)
        return 0;
    const pxf_rough_homography own = *rough = pxf_homography_roughen(&matrix);
    int32_t score = 0;
    for (int32_t pair = 0; pair < job->count; pair++)
        score += pxf_homography_explains(job, &own, pair);
    return score;
}

/* The fewest trials of which one has only inliers, with the job's confidence. It is found a bit at
 * a time, because a logarithm would differ between the devices. */
PXF_INLINE int32_t pxf_ransac_trials_needed(const pxf_homography_job *job, int32_t inliers) {
    const double share = (double)inliers / job->count, miss = 1 - share * share * share * share;
    double all_miss = 1;
    int32_t too_few = 0;
    PXF_ROLLED
    for (int32_t step = PXF_RANSAC_MAX_TRIALS; step; step /= 2) {
        double power = miss;
        PXF_ROLLED
        for (int32_t exponent = 1; exponent < step; exponent *= 2)
            power *= power;
        if (all_miss * power > 1 - job->confidence) {
            all_miss *= power;
            too_few += step;
        }
    }
    return too_few + 1;
}

/* Returns whether any trial explains four pairs. If so `winner`, which the team shares, is set. */
PXF_TEAM_FUNCTION bool pxf_ransac_search(const pxf_homography_job *job,
                                         pxf_rough_homography *winner) {
    int32_t best = PXF_HOMOGRAPHY_PAIRS - 1, end = job->max_iters;
    for (int32_t first = 0; first < end; first += PXF_TEAM_SIZE) {
        const int32_t trial = first + pxf_team_rank();
        pxf_rough_homography own = {{0}};
        const int32_t score = trial < end ? pxf_ransac_try(job, trial, &own) : 0;
        for (;;) {
            const double next = pxf_team_least(score > best && trial < end ? trial : HUGE_VAL);
            if (next == HUGE_VAL)
                break;
            if (trial == next)
                *winner = own;
            best = pxf_team_add(trial == next ? score : 0).total;
            const int32_t needed = pxf_ransac_trials_needed(job, best);
            end = PXF_MIN(end, needed);
        }
    }
    return best >= PXF_HOMOGRAPHY_PAIRS;
}

#endif
