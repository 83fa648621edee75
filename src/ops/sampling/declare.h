/* The arguments that the warps and remap share. */
#ifndef PXF_OPS_SAMPLING_DECLARE_H
#define PXF_OPS_SAMPLING_DECLARE_H

#include "ops/border_args.h"
#include "ops/sampling/sampler.h"
#include "ops/warp/declare.h"

#define PXF_SAMPLING_ARGS                                                                          \
    PXF_WARP_FILTER_ARG(PXF_WARP_BILINEAR), PXF_BORDER_ARG(PXF_BORDER_CONSTANT),                   \
        PXF_BORDER_VALUE_ARG

/* Their places, from the first of them. */
enum {
    PXF_SAMPLING_FILTER,
    PXF_SAMPLING_BORDER,
    PXF_SAMPLING_BORDER_VALUE,
    PXF_SAMPLING_ARG_COUNT,
};

#define PXF_OPENCV_VERSIONS                                                                        \
    " OpenCV 4 may differ more, as it rounds points to 1/32 of a pixel. A border that reflects "   \
    "or "                                                                                          \
    "wraps goes on for ever, where OpenCV 5.1's bicubic stops at one image's distance."

#define PXF_SAMPLING_EXACTNESS                                                                     \
    " uint8 is within one level of OpenCV 5, and other dtypes within 1e-6 of the value range for " \
    "each pixel of the longest side, since points are float32 there and here. For that reason "    \
    "nearest may also take the other pixel where a point is all but midway." PXF_OPENCV_VERSIONS

/* Sets the filter and the border, for images of `channels` and `dtype`. */
static inline pxf_status pxf_sampler_configure(pxf_sampler *sampler, const pxf_value *args,
                                               int32_t channels, pxf_dtype dtype) {
    static const int32_t taps[] = {[PXF_WARP_NEAREST] = PXF_NEAREST_TAPS,
                                   [PXF_WARP_BILINEAR] = PXF_LINEAR_TAPS,
                                   [PXF_WARP_BICUBIC] = PXF_CUBIC_TAPS};
    sampler->taps = taps[pxf_int(&args[PXF_SAMPLING_FILTER])];
    sampler->border = pxf_int(&args[PXF_SAMPLING_BORDER]);
    return pxf_channel_bits("border_value", &args[PXF_SAMPLING_BORDER_VALUE], channels, dtype,
                            sampler->fill);
}

#endif
