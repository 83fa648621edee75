/* The arithmetic of convert_to and brightness_contrast, for one value on either device. */
#ifndef PXF_OPS_CONVERT_SCALE_H
#define PXF_OPS_CONVERT_SCALE_H

#include "ops/convert/reals.h"

/* Indices into a task's `params`. */
enum {
    PXF_SCALE_GAIN,
    PXF_SCALE_OFFSET,
};

PXF_INLINE float pxf_scaled_value(float value, float gain, float offset) {
    return fmaf(value, gain, offset);
}

#endif
