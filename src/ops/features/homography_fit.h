/* The homography with the least squared distances in the destination, over the inliers. A linear
 * fit starts it, and Levenberg-Marquardt steps finish it. Both work on points that are centred and
 * scaled, where the last entry can safely be fixed at 1. */
#ifndef PXF_OPS_FEATURES_HOMOGRAPHY_FIT_H
#define PXF_OPS_FEATURES_HOMOGRAPHY_FIT_H

#include "ops/features/homography_job.h"

enum {
    PXF_FIT_UNKNOWNS = 8,
    PXF_FIT_STEPS = 50,
    /* Sums are made in this many interleaved parts on either device, so they round alike. */
    PXF_FIT_STRANDS = 128,
    /* The sums are four symmetric 3 x 3 blocks of the normal equations, the gradient, and the cost.
     */
    PXF_FIT_BLOCK = 6,
    PXF_FIT_GRADIENT = 4 * PXF_FIT_BLOCK,
    PXF_FIT_COST = PXF_FIT_GRADIENT + PXF_FIT_UNKNOWNS,
    PXF_FIT_SUMS,
};

typedef enum pxf_fit_pass {
    PXF_FIT_CENTERS,
    PXF_FIT_SPREADS,
    PXF_FIT_LINEAR,
    PXF_FIT_DISTANCES,
} pxf_fit_pass;

/* What the team shares. Only its first member writes anything but the sums. */
typedef struct pxf_fit {
    double strands[PXF_FIT_STRANDS][PXF_FIT_SUMS], sums[PXF_FIT_SUMS];
    double count, centers[PXF_PAIR_NUMBERS], scales[2];
    pxf_homography best, trial;
    double best_sums[PXF_FIT_SUMS], damping;
    double factor[PXF_FIT_UNKNOWNS][PXF_FIT_UNKNOWNS];
    bool has_best;
} pxf_fit;

/* The linear fit is a Gauss-Newton step from zero, in which the partner stands for the projection.
 */
PXF_INLINE void pxf_fit_add_equations(const double *h, bool is_linear, const double *pair,
                                      double *sums) {
    const double w = 1 / (h[6] * pair[0] + h[7] * pair[1] + 1);
    const double point[] = {pair[0] * w, pair[1] * w, w};
    const double x = h[0] * point[0] + h[1] * point[1] + h[2] * w, across = pair[2] - x;
    const double y = h[3] * point[0] + h[4] * point[1] + h[5] * w, down = pair[3] - y;
    const double u = is_linear ? pair[2] : x, v = is_linear ? pair[3] : y;
    const double weights[] = {1, -u, -v, u * u + v * v};
    const double products[] = {point[0] * point[0], point[1] * point[0], point[1] * point[1],
                               w * point[0],        w * point[1],        w * w};
    const double errors[] = {across, down, -u * across - v * down};
    for (int i = 0; i < PXF_FIT_GRADIENT; i++)
        sums[i] += weights[i / PXF_FIT_BLOCK] * products[i % PXF_FIT_BLOCK];
    for (int i = 0; i < PXF_FIT_UNKNOWNS; i++)
        sums[PXF_FIT_GRADIENT + i] += errors[i / 3] * point[i % 3];
    sums[PXF_FIT_COST] += across * across + down * down;
}

PXF_INLINE void pxf_fit_add_pair(const pxf_homography_job *job, const pxf_fit *fit,
                                 pxf_fit_pass pass, int32_t index, double *sums) {
    double pair[PXF_PAIR_NUMBERS];
    for (int k = 0; k < PXF_PAIR_NUMBERS; k++)
        pair[k] = (job->pairs[k][index] - fit->centers[k]) * fit->scales[k / 2];
    if (pass >= PXF_FIT_LINEAR) {
        pxf_fit_add_equations(fit->trial.of, pass == PXF_FIT_LINEAR, pair, sums);
        return;
    }
    for (int k = 0; k < PXF_PAIR_NUMBERS; k++)
        sums[k] += pass == PXF_FIT_CENTERS ? pair[k] : fabs(pair[k]);
    sums[PXF_PAIR_NUMBERS] += 1;
}

PXF_TEAM_FUNCTION void pxf_fit_sum(const pxf_homography_job *job, pxf_fit *fit, pxf_fit_pass pass) {
    const int32_t strands = PXF_MIN(job->count, (int32_t)PXF_FIT_STRANDS);
    PXF_TEAM_FOR (strand, strands) {
        double sums[PXF_FIT_SUMS] = {0};
        PXF_ROLLED
        for (int32_t index = strand; index < job->count; index += PXF_FIT_STRANDS)
            if (job->inliers[index])
                pxf_fit_add_pair(job, fit, pass, index, sums);
        for (int i = 0; i < PXF_FIT_SUMS; i++)
            fit->strands[strand][i] = sums[i];
    }
    pxf_team_wait();
    PXF_TEAM_FOR (i, PXF_FIT_SUMS) {
        double sum = 0;
        for (int32_t strand = 0; strand < strands; strand++)
            sum += fit->strands[strand][i];
        fit->sums[i] = sum;
    }
    pxf_team_wait();
}

/* An entry of the normal equations, with column <= row. */
PXF_INLINE double pxf_fit_entry(const double *sums, int row, int column) {
    const int high = PXF_MAX(row % 3, column % 3), low = PXF_MIN(row % 3, column % 3);
    if (row / 3 == 1 && column / 3 == 0)
        return 0;
    return sums[(row / 3 < 2 ? 0 : 1 + column / 3) * PXF_FIT_BLOCK + high * (high + 1) / 2 + low];
}

/* Sets `trial` to one damped step from `best`, by Cholesky's method. Returns false if the equations
 * are singular. */
PXF_INLINE bool pxf_fit_step(pxf_fit *fit) {
    const double least_pivot = 1e-11 * fit->count;
    double *step = fit->trial.of;
    PXF_ROLLED
    for (int row = 0; row < PXF_FIT_UNKNOWNS; row++) {
        double *factors = fit->factor[row];
        step[row] = fit->best_sums[PXF_FIT_GRADIENT + row];
        PXF_ROLLED
        for (int column = 0; column <= row; column++) {
            double entry = pxf_fit_entry(fit->best_sums, row, column);
            entry += column == row ? entry * fit->damping : 0;
            PXF_ROLLED
            for (int k = 0; k < column; k++)
                entry -= factors[k] * fit->factor[column][k];
            if (column == row && !(entry > least_pivot))
                return false;
            factors[column] = column == row ? 1 / sqrt(entry) : entry * fit->factor[column][column];
            step[row] = column == row ? step[row] * factors[row]
                                      : step[row] - factors[column] * step[column];
        }
    }
    PXF_ROLLED
    for (int row = PXF_FIT_UNKNOWNS - 1; row >= 0; row--) {
        PXF_ROLLED
        for (int k = row + 1; k < PXF_FIT_UNKNOWNS; k++)
            step[row] -= fit->factor[k][row] * step[k];
        step[row] *= fit->factor[row][row];
    }
    for (int i = 0; i < PXF_FIT_UNKNOWNS; i++)
        step[i] += fit->best.of[i];
    return true;
}

/* Acts on the sums of one pass. Returns whether another should follow. */
PXF_INLINE bool pxf_fit_advance(pxf_fit *fit, pxf_fit_pass pass) {
    const double *sums = fit->sums, settled = 1e-12, least_damping = 1e-4;
    if (pass == PXF_FIT_CENTERS) {
        fit->count = sums[PXF_PAIR_NUMBERS];
        for (int k = 0; k < PXF_PAIR_NUMBERS; k++)
            fit->centers[k] = sums[k] / PXF_MAX(fit->count, 1);
        return fit->count >= PXF_HOMOGRAPHY_PAIRS;
    }
    if (pass == PXF_FIT_SPREADS) {
        fit->scales[0] = 2 * fit->count / (sums[0] + sums[1]);
        fit->scales[1] = 2 * fit->count / (sums[2] + sums[3]);
        return fit->scales[0] < HUGE_VAL && fit->scales[1] < HUGE_VAL;
    }
    const double cost = sums[PXF_FIT_COST];
    const double gain = fit->has_best ? fit->best_sums[PXF_FIT_COST] - cost : HUGE_VAL;
    if (gain > 0) {
        fit->best = fit->trial;
        PXF_ROLLED
        for (int i = 0; i < PXF_FIT_SUMS; i++)
            fit->best_sums[i] = sums[i];
        fit->has_best = pass == PXF_FIT_DISTANCES;
    }
    fit->damping = gain > 0 ? fit->damping / 10 : PXF_MAX(fit->damping * 10, least_damping);
    return !(fabs(gain) < settled * (cost + settled * fit->count)) && pxf_fit_step(fit);
}

/* Returns false if the inliers decide no homography. */
PXF_TEAM_FUNCTION bool pxf_fit_inliers(const pxf_homography_job *job, pxf_fit *fit) {
    const bool is_first = pxf_team_rank() == 0;
    pxf_team_wait();
    if (is_first) {
        for (int k = 0; k < PXF_PAIR_NUMBERS; k++)
            fit->centers[k] = 0;
        for (int i = 0; i < PXF_HOMOGRAPHY_SIZE; i++)
            fit->trial.of[i] = i == PXF_FIT_UNKNOWNS;
        fit->scales[0] = fit->scales[1] = 1;
        fit->damping = 0;
        fit->has_best = false;
    }
    pxf_team_wait();
    PXF_ROLLED
    for (int32_t step = 0; step < PXF_FIT_STEPS; step++) {
        const pxf_fit_pass pass = (pxf_fit_pass)PXF_MIN(step, (int32_t)PXF_FIT_DISTANCES);
        pxf_fit_sum(job, fit, pass);
        if (!pxf_team_any(is_first && pxf_fit_advance(fit, pass)))
            break;
    }
    /* Partners on one line are fitted well, by a matrix that flattens the plane. */
    const double *h = fit->best.of, flat = 1e-6;
    return fit->has_best && fabs(h[0] * (h[4] - h[5] * h[7]) - h[1] * (h[3] - h[5] * h[6]) +
                                 h[2] * (h[3] * h[7] - h[4] * h[6])) > flat;
}

/* In the points' own coordinates. */
PXF_CALLED pxf_homography pxf_fit_result(const pxf_fit *fit) {
    pxf_homography matrix = fit->best;
    double *h = matrix.of;
    for (int row = 0; row < PXF_HOMOGRAPHY_SIZE; row += 3) {
        h[row] *= fit->scales[0];
        h[row + 1] *= fit->scales[0];
        h[row + 2] -= h[row] * fit->centers[0] + h[row + 1] * fit->centers[1];
    }
    for (int i = 0; i < 6; i++)
        h[i] = h[i] / fit->scales[1] + fit->centers[2 + i / 3] * h[6 + i % 3];
    return matrix;
}

#endif
