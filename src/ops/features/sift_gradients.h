/* A keypoint's angles and its descriptor, which are both histograms of the gradients around it.
 * Votes are whole numbers, so that their sum does not depend on their order. */
#ifndef PXF_OPS_FEATURES_SIFT_GRADIENTS_H
#define PXF_OPS_FEATURES_SIFT_GRADIENTS_H

#include "ops/features/sift_extrema.h"

#include <float.h>

enum {
    PXF_SIFT_ANGLE_BINS = 36,
    PXF_SIFT_CELLS = 4, /* along a descriptor's side */
    PXF_SIFT_CELL_BINS = 8,
    /* While it is summed, a descriptor has a rim of cells, and a ninth bin for the first. */
    PXF_SIFT_CELL_STEP = PXF_SIFT_CELL_BINS + 1,
    PXF_SIFT_ROW_STEP = (PXF_SIFT_CELLS + 2) * PXF_SIFT_CELL_STEP,
    PXF_SIFT_VOTE_BINS = (PXF_SIFT_CELLS + 2) * PXF_SIFT_ROW_STEP,
    PXF_SIFT_SHARES = 8, /* the bins that one pixel votes for */
};

/* The pixels that vote, as offsets from the keypoint's. */
typedef struct pxf_sift_window {
    const float *middle;
    int32_t pitch, top, bottom, left, right;
    float falloff; /* the weight is two to the power of this times the squared distance */
    float gain;    /* as large as leaves no sum of votes past 31 bits */
    float angle, cosine, sine; /* for a descriptor; the last two are divided by a cell's side */
} pxf_sift_window;

/* No bin's weights add up to more than `side` squared. */
PXF_INLINE pxf_sift_window pxf_sift_window_at(const pxf_sift_job *job, pxf_sift_spot spot,
                                              int32_t radius, float sigma, float side) {
    const pxf_sift_octave *octave = &job->octaves[spot.octave];
    const float steepest = 361; /* 255 along both axes */
    pxf_sift_window window = {pxf_sift_row(octave, spot.layer, spot.y) + spot.x,
                              octave->pitch,
                              -PXF_MIN(radius, spot.y - 1),
                              PXF_MIN(radius, octave->height - 2 - spot.y),
                              -PXF_MIN(radius, spot.x - 1),
                              PXF_MIN(radius, octave->width - 2 - spot.x),
                              (float)(-M_LOG2E / 2) / (sigma * sigma),
                              (float)INT32_MAX / (steepest * side * side),
                              0,
                              0,
                              0};
    return window;
}

typedef struct pxf_sift_gradient {
    float degrees, vote;
} pxf_sift_gradient;

/* The arctangent is the polynomial of OpenCV's fastAtan2, so that votes fall into the same bins.
 * Choices are made by arithmetic, which compilers vectorise. */
PXF_INLINE pxf_sift_gradient pxf_sift_gradient_at(const pxf_sift_window *window, int32_t y,
                                                  int32_t x) {
    const float *pixel = window->middle + y * window->pitch + x;
    const float dx = pixel[1] - pixel[-1], dy = pixel[-window->pitch] - pixel[window->pitch];
    const float across = fabsf(dx), up = fabsf(dy), nearly_zero = (float)DBL_EPSILON;
    const float t = PXF_MIN(across, up) / (PXF_MAX(across, up) + nearly_zero), square = t * t;
    float degrees =
        t * (57.283627F + square * (-18.667446F + square * (8.914001F - square * 2.539725F)));
    degrees = fabsf((across < up ? 90.0F : 0) - degrees);
    degrees = fabsf((dx < 0 ? 180.0F : 0) - degrees);
    degrees = fabsf((dy < 0 ? 360.0F : 0) - degrees);
    const float weight =
        pxf_sift_exp2(((float)x * (float)x + (float)y * (float)y) * window->falloff);
    const pxf_sift_gradient gradient = {degrees, sqrtf(dx * dx + dy * dy) * weight * window->gain};
    return gradient;
}

/* If `stores`, it fills in all of the key's extremum that comes before its angles. */
PXF_INLINE pxf_sift_window pxf_sift_angle_window(const pxf_sift_job *job, int32_t key,
                                                 bool stores) {
    const pxf_sift_spot spot = pxf_sift_key_spot(job, job->keys[key]);
    const pxf_sift_fit fit = pxf_sift_fit_at(job, spot);
    const float scale =
        job->sigma * pxf_sift_exp2(((float)spot.layer + fit.layer) / (float)job->layers);
    if (stores) {
        pxf_sift_extremum *extremum = &job->extrema[key];
        extremum->x = (float)spot.x + fit.x;
        extremum->y = (float)spot.y + fit.y;
        extremum->scale = scale;
        extremum->octave = spot.octave;
        extremum->layer = spot.layer;
    }
    const float sigma = 1.5F * scale, root_of_two_pi = 2.51F;
    return pxf_sift_window_at(job, spot, pxf_sift_round(4.5F * scale), sigma,
                              root_of_two_pi * sigma + 1);
}

PXF_INLINE int32_t pxf_sift_angle_bin(float degrees) {
    const int32_t bin = pxf_sift_round(degrees * (PXF_SIFT_ANGLE_BINS / 360.0F));
    return bin == PXF_SIFT_ANGLE_BINS ? 0 : bin;
}

PXF_INLINE int32_t pxf_sift_bin_beside(int32_t bin, int32_t step) {
    return (bin + step + PXF_SIFT_ANGLE_BINS) % PXF_SIFT_ANGLE_BINS;
}

/* By the binomial filter. */
PXF_INLINE float pxf_sift_smooth(const int32_t *votes, int32_t bin) {
    return (float)votes[pxf_sift_bin_beside(bin, -2)] + (float)votes[pxf_sift_bin_beside(bin, 2)] +
           4 * ((float)votes[pxf_sift_bin_beside(bin, -1)] +
                (float)votes[pxf_sift_bin_beside(bin, 1)]) +
           6 * (float)votes[bin];
}

/* An angle for each peak that is nearly the highest. They grow clockwise, as OpenCV's do. */
PXF_INLINE void pxf_sift_pick_angles(const float *smooth, pxf_sift_extremum *extremum) {
    const float nearly = 0.8F, bin_degrees = 360.0F / PXF_SIFT_ANGLE_BINS;
    float highest = 0;
    for (int32_t bin = 0; bin < PXF_SIFT_ANGLE_BINS; bin++)
        highest = PXF_MAX(highest, smooth[bin]);
    int32_t count = 0;
    PXF_ROLLED
    for (int32_t bin = PXF_SIFT_ANGLE_BINS - 1; bin >= 0; bin--) {
        const float own = smooth[bin];
        if (own < nearly * highest)
            continue;
        const float before = smooth[pxf_sift_bin_beside(bin, -1)];
        const float after = smooth[pxf_sift_bin_beside(bin, 1)];
        if (own <= before || own <= after)
            continue;
        const float peak = (float)bin + (before - after) / (2 * ((before - own) + (after - own)));
        const float angle = 360 - bin_degrees * peak;
        extremum->angles[count++] = angle >= 360 ? angle - 360 : angle;
    }
    extremum->rows = count;
}

PXF_INLINE bool pxf_sift_is_repeat(const pxf_sift_job *job, int32_t key) {
    return key > 0 && job->keys[key] == job->keys[key - 1];
}

/* Gives each extremum its rows of the results. */
PXF_TEAM_FUNCTION void pxf_sift_number_rows(const pxf_sift_job *job) {
    int32_t total = 0;
    for (int32_t first = 0; first < job->key_count; first += PXF_TEAM_SIZE) {
        const int32_t key = first + pxf_team_rank();
        const pxf_team_sum sum = pxf_team_add(key < job->key_count ? job->extrema[key].rows : 0);
        if (key < job->key_count)
            job->extrema[key].first_row = total + sum.before;
        total += sum.total;
    }
    if (pxf_team_rank() == 0)
        job->counts[1] = PXF_MIN(total, job->max_rows);
}

/* By Taylor's series around half a turn, with the same bits on both devices. */
PXF_INLINE void pxf_sift_direction(float degrees, float *cosine, float *sine) {
    const float quarter = (degrees - 180) * (float)(M_PI / 720), square = quarter * quarter;
    float x = 1 - square * (1.F / 2 - square * (1.F / 24 - square * (1.F / 720 - square / 40320)));
    float y = quarter * (1 - square * (1.F / 6 - square * (1.F / 120 - square / 5040)));
    for (int doubling = 0; doubling < 2; doubling++) {
        const float twice_y = 2 * x * y;
        x = x * x - y * y;
        y = twice_y;
    }
    *cosine = -x;
    *sine = -y;
}

PXF_INLINE void pxf_sift_store_keypoint(const pxf_sift_job *job, int32_t key, int32_t row) {
    const pxf_sift_extremum *own = &job->extrema[key];
    const float size = pxf_sift_pixel_size(own->octave);
    float *keypoint = job->keypoints + (int64_t)row * PXF_KEYPOINT_COLUMNS;
    keypoint[0] = own->x * size;
    keypoint[1] = own->y * size;
    keypoint[2] = 2 * own->scale * size;
    keypoint[3] = own->angles[row - own->first_row];
    keypoint[4] = pxf_bits_float(~(uint32_t)(job->keys[key] >> 32));
    keypoint[5] = (float)(own->octave - 1);
}

PXF_INLINE pxf_sift_window pxf_sift_descriptor_window(const pxf_sift_job *job, int32_t key,
                                                      int32_t row) {
    const pxf_sift_extremum *own = &job->extrema[key];
    const float angle = own->angles[row - own->first_row], cell = 3 * own->scale;
    const pxf_sift_spot spot = {own->octave, own->layer, pxf_sift_round(own->y),
                                pxf_sift_round(own->x)};
    const float turn = angle > 0 ? 360 - angle : 0, half_side = (PXF_SIFT_CELLS + 1) / 2.0F;
    float cosine = 0, sine = 0;
    pxf_sift_direction(turn, &cosine, &sine);
    const int32_t radius = pxf_sift_round(cell * half_side * (fabsf(cosine) + fabsf(sine)));
    pxf_sift_window window =
        pxf_sift_window_at(job, spot, radius, cell * PXF_SIFT_CELLS / 2, cell + 2);
    window.angle = turn;
    window.cosine = cosine / cell;
    window.sine = sine / cell;
    return window;
}

/* A pixel's place among the cells, rim included. */
typedef struct pxf_sift_cell {
    float row, column;
} pxf_sift_cell;

PXF_INLINE pxf_sift_cell pxf_sift_cell_at(const pxf_sift_window *window, int32_t y, int32_t x) {
    const float middle = (PXF_SIFT_CELLS + 1) / 2.0F;
    const pxf_sift_cell cell = {(float)x * window->sine + (float)y * window->cosine + middle,
                                (float)x * window->cosine - (float)y * window->sine + middle};
    return cell;
}

PXF_INLINE bool pxf_sift_cell_votes(pxf_sift_cell cell) {
    return PXF_MIN(cell.row, cell.column) > 0 &&
           PXF_MAX(cell.row, cell.column) < PXF_SIFT_CELLS + 1;
}

/* Where share `index` goes, from the first. */
PXF_INLINE int32_t pxf_sift_share_offset(int32_t index) {
    return index / 4 * PXF_SIFT_ROW_STEP + index / 2 % 2 * PXF_SIFT_CELL_STEP + index % 2;
}

/* Splits a pixel's vote between two rows, columns and bins, and returns the first share's bin. */
PXF_INLINE int32_t pxf_sift_split_vote(const pxf_sift_window *window, pxf_sift_cell cell,
                                       pxf_sift_gradient gradient, int32_t *shares) {
    const float turn =
        (gradient.degrees - window->angle) * (PXF_SIFT_CELL_BINS / 360.0F) + PXF_SIFT_CELL_BINS;
    const int32_t row = (int32_t)cell.row, column = (int32_t)cell.column, bin = (int32_t)turn;
    const float lower = gradient.vote * (cell.row - (float)row), upper = gradient.vote - lower;
    const float right = cell.column - (float)column, next = turn - (float)bin;
    const float corners[] = {upper - upper * right, upper * right, lower - lower * right,
                             lower * right};
    for (int32_t i = 0; i < PXF_SIFT_SHARES / 2; i++) {
        shares[2 * i] = (int32_t)(corners[i] - corners[i] * next);
        shares[2 * i + 1] = (int32_t)(corners[i] * next);
    }
    return row * PXF_SIFT_ROW_STEP + column * PXF_SIFT_CELL_STEP + (bin & (PXF_SIFT_CELL_BINS - 1));
}

PXF_INLINE float pxf_sift_entry(const int32_t *votes, int32_t index) {
    const int32_t cell = index / PXF_SIFT_CELL_BINS, bin = index % PXF_SIFT_CELL_BINS;
    const int32_t *bins = votes + (cell / PXF_SIFT_CELLS + 1) * PXF_SIFT_ROW_STEP +
                          (cell % PXF_SIFT_CELLS + 1) * PXF_SIFT_CELL_STEP;
    return (float)(bins[bin] + (bin ? 0 : bins[PXF_SIFT_CELL_BINS]));
}

/* Entries are capped at a fifth of the descriptor's length, and then scaled to a length of 512. */
typedef struct pxf_sift_scaling {
    float cap, factor;
} pxf_sift_scaling;

PXF_INLINE pxf_sift_scaling pxf_sift_scaling_of(const float *entries) {
    float squares = 0, capped_squares = 0;
    PXF_ROLLED
    for (int32_t i = 0; i < PXF_SIFT_DESCRIPTOR; i++)
        squares += entries[i] * entries[i];
    const float cap = sqrtf(squares) / 5;
    PXF_ROLLED
    for (int32_t i = 0; i < PXF_SIFT_DESCRIPTOR; i++)
        capped_squares += PXF_MIN(entries[i], cap) * PXF_MIN(entries[i], cap);
    const pxf_sift_scaling scaling = {cap, squares > 0 ? 512 / sqrtf(capped_squares) : 0};
    return scaling;
}

PXF_INLINE void pxf_sift_store_entry(const pxf_sift_job *job, int32_t row, int32_t index,
                                     float entry, pxf_sift_scaling scaling) {
    const uint32_t level = pxf_round_level(PXF_MIN(entry, scaling.cap) * scaling.factor, UINT8_MAX);
    const int64_t place = (int64_t)row * PXF_SIFT_DESCRIPTOR + index;
    if (job->descriptor_dtype == PXF_UINT8)
        job->descriptors[place] = (uint8_t)level;
    else
        ((float *)job->descriptors)[place] = (float)level;
}

#endif
