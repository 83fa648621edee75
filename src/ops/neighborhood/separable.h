/* A weighted sum across each row of a window, and then one down those sums. Integers are summed
 * exactly, in any order. Floats are summed with fmaf, from left to right and from top to bottom. */
#ifndef PXF_OPS_NEIGHBORHOOD_SEPARABLE_H
#define PXF_OPS_NEIGHBORHOOD_SEPARABLE_H

#include "ops/neighborhood/window.h"

enum {
    PXF_BYTE_SUM_SHIFT = 24,
    /* For windows of any size: how many neighbouring results a thread makes. The first is odd, so
     * that a warp's reads of shared memory spread over the banks. */
    PXF_ACROSS_RUN = 9,
    PXF_DOWN_RUN = 12,
    PXF_ACROSS_ROWS = 8,
    PXF_ACROSS_LENGTH =
        PXF_TILE_THREADS / 12 * 12 * PXF_ACROSS_RUN, /* whole runs for 1 to 4 channels */
    PXF_DOWN_LENGTH = 32,
    PXF_DOWN_ROWS = PXF_TILE_THREADS / PXF_DOWN_LENGTH * PXF_DOWN_RUN,
};

typedef union pxf_weight {
    uint32_t whole;
    float real;
} pxf_weight;

/* The task's data is a pxf_weight for each column, and then one for each row. */
typedef struct pxf_separable {
    pxf_filter_window window;
    bool is_whole; /* the weights are integers */
    bool is_flat;  /* and all are 1 */
    /* An integer sum becomes (sum + addend) * factor >> shift, or without a factor sum * scale. */
    uint32_t addend, factor, shift;
    float scale;
} pxf_separable;

PXF_INLINE uint32_t pxf_level_of_sum(const pxf_separable *own, uint64_t sum, uint32_t largest) {
    const uint64_t level = own->factor ? (sum + own->addend) * own->factor >> own->shift
                                       : pxf_round_level((float)sum * own->scale, UINT16_MAX);
    return (uint32_t)PXF_MIN(level, (uint64_t)largest);
}

#ifndef __cplusplus
#include "ops/build.h"

pxf_status pxf_separable_on_cpu(const pxf_task *task);

/* The mean of the window, rounded as OpenCV's box filter does. */
pxf_status pxf_build_mean(pxf_call *call, pxf_filter_window window);

/* With real weights: one for each column of the window, and then one for each row. */
pxf_status pxf_build_weighted(pxf_call *call, pxf_filter_window window, const pxf_weight *weights);

/* With OpenCV's weights: in fixed point if `is_whole`, which needs an integer dtype. A sigma of 0
 * comes from the window's size. */
pxf_status pxf_build_gaussian(pxf_call *call, pxf_filter_window window, double sigma_x,
                              double sigma_y, bool is_whole);
#endif

#endif
