#ifndef PXF_OPS_TONE_COUNTS_RUN_H
#define PXF_OPS_TONE_COUNTS_RUN_H

#include "ops/routine.h"
#include "ops/tone/counts.h"

/* `count` equal bins from `low` to `high`. */
static inline pxf_bins pxf_equal_bins(int32_t count, double low, double high) {
    const double scale = count / (high - low);
    return (pxf_bins){low, high, scale, -scale * low, count};
}

/* It fills pxf_counts_of. */
extern const pxf_routine pxf_counts_routine;

#endif
