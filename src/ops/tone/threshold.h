/* Thresholds, and finding them from a histogram, for either device. */
#ifndef PXF_OPS_TONE_THRESHOLD_H
#define PXF_OPS_TONE_THRESHOLD_H

#include "ops/tone/counts.h"

#include <float.h>

typedef enum pxf_threshold_type {
    PXF_THRESHOLD_BINARY,
    PXF_THRESHOLD_BINARY_INV,
    PXF_THRESHOLD_TRUNC,
    PXF_THRESHOLD_TOZERO,
    PXF_THRESHOLD_TOZERO_INV,
} pxf_threshold_type;

typedef enum pxf_threshold_method {
    PXF_THRESHOLD_FIXED,
    PXF_THRESHOLD_OTSU,
    PXF_THRESHOLD_TRIANGLE,
} pxf_threshold_method;

/* A task's parameters. */
typedef struct pxf_threshold {
    pxf_bins bins;
    pxf_threshold_type type;
    pxf_threshold_method method;
    float level; /* whole, for an integer type */
    float maxval;
} pxf_threshold;

/* The work memory of a task whose level is to be found has a count for each level, and then this.
 */
PXF_INLINE int32_t *pxf_found_level(const pxf_task *task) {
    return (int32_t *)task->work + pxf_bins_of(task)->count;
}

/* A value's bits are masked by one of `kept` and joined with one of `set`: the second if it is
 * above the level. For uint8 those hold four bytes. */
typedef struct pxf_threshold_rule {
    float level;
    uint32_t kept[2], set[2];
    uint32_t gaps; /* for uint8, in each half: what takes a byte above the level past 255 */
} pxf_threshold_rule;

PXF_INLINE pxf_threshold_rule pxf_threshold_rule_of(const pxf_task *task) {
    const pxf_threshold *own = PXF_PARAMS_OF(task, const pxf_threshold);
    const pxf_threshold_type type = own->type;
    const pxf_dtype dtype = task->in.dtype;
    const float level = task->work ? (float)*pxf_found_level(task) : own->level;
    const uint32_t bits =
        pxf_real_to_bits(dtype, type == PXF_THRESHOLD_TRUNC ? level : own->maxval) *
        (dtype == PXF_UINT8 ? 0x01010101 : 1);
    const pxf_threshold_rule rule = {
        level,
        {type == PXF_THRESHOLD_TRUNC || type == PXF_THRESHOLD_TOZERO_INV ? UINT32_MAX : 0,
         type == PXF_THRESHOLD_TOZERO ? UINT32_MAX : 0},
        {type == PXF_THRESHOLD_BINARY_INV ? bits : 0,
         type == PXF_THRESHOLD_BINARY || type == PXF_THRESHOLD_TRUNC ? bits : 0},
        (level < 0 ? 1U << 8 : UINT8_MAX - pxf_real_to_bits(PXF_UINT8, level)) * 0x10001};
    return rule;
}

PXF_INLINE uint32_t pxf_threshold_select(const pxf_threshold_rule *rule, uint32_t bits,
                                         uint32_t above) {
    return (((bits & rule->kept[0]) | rule->set[0]) & ~above) |
           (((bits & rule->kept[1]) | rule->set[1]) & above);
}

/* Four values of uint8. */
PXF_INLINE uint32_t pxf_threshold_bytes(const pxf_threshold_rule *rule, uint32_t word) {
    const uint32_t even = (word & 0xff00ff) + rule->gaps, odd = (word >> 8 & 0xff00ff) + rule->gaps;
    const uint32_t carries = (even >> 8 & 0x10001) | (odd & 0x1000100);
    return pxf_threshold_select(rule, word, carries * UINT8_MAX);
}

PXF_INLINE uint32_t pxf_threshold_value(const pxf_threshold_rule *rule, pxf_dtype dtype,
                                        uint32_t bits) {
    return pxf_threshold_select(rule, bits,
                                -(uint32_t)(pxf_bits_to_real(dtype, bits) > rule->level));
}

/* The level that makes the variance between its two classes largest. Rounding decides between
 * equal ones, so the running mean is kept as OpenCV keeps it. */
PXF_INLINE int32_t pxf_otsu_level(const uint32_t *counts, int32_t levels, int32_t pixels) {
    const double share = 1.0 / pixels, least = (double)FLT_EPSILON;
    uint64_t sum = 0;
    for (int32_t level = 0; level < levels; level++)
        sum += (uint64_t)level * counts[level];
    double dark = 0, dark_mean = 0, widest = 0;
    int32_t best = 0;
    for (int32_t level = 0; level < levels; level++) {
        const double own = counts[level] * share;
        dark_mean *= dark;
        dark += own;
        const double light = 1 - dark;
        if (PXF_MIN(dark, light) < least || PXF_MAX(dark, light) > 1 - least)
            continue;
        dark_mean = (dark_mean + level * own) / dark;
        const double apart = dark_mean - ((double)sum * share - dark * dark_mean) / light;
        const double variance = dark * light * apart * apart;
        best = variance > widest ? level : best;
        widest = PXF_MAX(variance, widest);
    }
    return best;
}

/* Zack's method: one step past where the histogram lies farthest under the line from its peak to
 * the end of its longer tail. */
PXF_INLINE int32_t pxf_triangle_level(const uint32_t *counts) {
    const int32_t last = PXF_TABLE_LEVELS - 1;
    int32_t lowest = last, highest = 0, peak = 0;
    for (int32_t level = 0; level <= last; level++) {
        lowest = counts[level] ? PXF_MIN(lowest, level) : lowest;
        highest = counts[level] ? level : highest;
        peak = counts[level] > counts[peak] ? level : peak;
    }
    lowest = PXF_MAX(lowest - 1, 0);
    highest = PXF_MIN(highest + 1, last);
    /* Places count from the side of the longer tail. */
    const bool is_mirrored = peak - lowest < highest - peak;
    const int32_t tail = is_mirrored ? last - highest : lowest;
    const int32_t top = is_mirrored ? last - peak : peak;
    int32_t best = tail;
    int64_t farthest = 0;
    for (int32_t place = tail + 1; place <= top; place++) {
        const int64_t distance = (int64_t)counts[peak] * place -
                                 (int64_t)(top - tail) * counts[is_mirrored ? last - place : place];
        best = distance > farthest ? place : best;
        farthest = PXF_MAX(distance, farthest);
    }
    return is_mirrored ? last - (best - 1) : best - 1;
}

PXF_INLINE void pxf_threshold_find(const pxf_task *task, const uint32_t *counts) {
    *pxf_found_level(task) = PXF_PARAMS_OF(task, const pxf_threshold)->method == PXF_THRESHOLD_OTSU
                                 ? pxf_otsu_level(counts, pxf_bins_of(task)->count,
                                                  task->in.shape.height * task->in.shape.width)
                                 : pxf_triangle_level(counts);
}

#endif
