/* Counting an image's values in bins, for either device. */
#ifndef PXF_OPS_TONE_COUNTS_H
#define PXF_OPS_TONE_COUNTS_H

#include "ops/convert/reals.h"
#include "ops/convert/strips.h"

/* A task's parameters start with this. Its `other` is a mask of bytes, or has no data. */
typedef struct pxf_bins {
    double low, high; /* the first is counted, and the second is not */
    double scale, offset;
    int32_t count;
} pxf_bins;

PXF_INLINE const pxf_bins *pxf_bins_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_bins);
}

/* Each channel's counts, one after another: in the task's work memory if it has any. */
PXF_INLINE uint32_t *pxf_counts_of(const pxf_task *task) {
    return (uint32_t *)(task->work ? task->work : (void *)task->out.data);
}

/* Negative if the value is not counted. */
PXF_INLINE int32_t pxf_bin_of(const pxf_bins *bins, float value) {
    if (!((double)value >= bins->low && (double)value < bins->high))
        return -1;
    const double place = (double)value * bins->scale + bins->offset;
    return place >= bins->count ? bins->count - 1 : place > 0 ? (int32_t)place : 0;
}

PXF_INLINE pxf_strip_load pxf_counts_load(const pxf_task *task) {
    return pxf_strip_load_of(task->in.shape,
                             pxf_strip_pixel_bytes(&task->in) + (task->other.data ? 1 : 0));
}

#endif
