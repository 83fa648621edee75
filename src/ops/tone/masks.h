#ifndef PXF_OPS_TONE_MASKS_H
#define PXF_OPS_TONE_MASKS_H

#include "ops/batch_call.h"

/* Fails unless each wanted sample of that input has one channel, and the size it has in input 0.
 * Unlike an image, it may be bool. */
static inline pxf_status pxf_tone_check_mask(const pxf_batch_call *call, size_t input) {
    const pxf_batch *mask = call->inputs[input];
    if (mask->format.dtype != PXF_BOOL || mask->format.layout > PXF_LAYOUT_HW)
        PXF_TRY(pxf_batch_call_check_images(call, input));
    for (size_t i = 0; i < call->count; i++) {
        const pxf_shape own = mask->samples[i].image.shape;
        const pxf_shape image = call->inputs[0]->samples[i].image.shape;
        if (call->wanted[i] &&
            (own.height != image.height || own.width != image.width || own.channels != 1))
            return pxf_fail(PXF_ERROR_ARGUMENT, "sample %zu: mask is %dx%dx%d; it must be %dx%dx1",
                            i, own.height, own.width, own.channels, image.height, image.width);
    }
    return PXF_OK;
}

#endif
