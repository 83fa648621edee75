/* The arithmetic of to_dtype, to_tensor and normalize, for one value on either device. */
#ifndef PXF_OPS_FORMAT_RESCALE_H
#define PXF_OPS_FORMAT_RESCALE_H

#include "ops/convert/reals.h"
#include "ops/task.h"

/* (value * factor - mean) / divisor. torchvision divides in one place and multiplies by the
 * reciprocal in another, and the two round differently. */
typedef struct pxf_rescale {
    float factor;
    float means[PXF_MAX_CHANNELS], divisors[PXF_MAX_CHANNELS];
} pxf_rescale;

/* For `count` values, with a mean and a divisor for each. Each step is a loop, so that its choice
 * is made once. PyTorch rounds to the dtype after each, and drops a fraction on the way to uint8.
 */
PXF_INLINE __attribute__((always_inline)) void pxf_rescale_run(float *values, int32_t count,
                                                               pxf_dtype from, pxf_dtype to,
                                                               float factor, const float *means,
                                                               const float *divisors) {
    for (int32_t i = 0; i < count; i++)
        values[i] = values[i] * factor - means[i];
    if (from == PXF_FLOAT16)
        for (int32_t i = 0; i < count; i++)
            values[i] = pxf_round_to(PXF_FLOAT16, values[i]);
    if (from == PXF_BFLOAT16)
        for (int32_t i = 0; i < count; i++)
            values[i] = pxf_round_to(PXF_BFLOAT16, values[i]);
    if (divisors[0] != 1 || divisors[1] != 1 || divisors[2] != 1 || divisors[3] != 1)
        for (int32_t i = 0; i < count; i++)
            values[i] /= divisors[i];
    if (to == PXF_UINT8)
        for (int32_t i = 0; i < count; i++)
            values[i] = truncf(values[i]);
}

#ifndef __cplusplus
#include "ops/build.h"

pxf_status pxf_build_rescale(pxf_call *call, const pxf_rescale *rescale);
#endif

#endif
