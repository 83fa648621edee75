/* The two arguments that say what lies beyond an image's edges. */
#ifndef PXF_OPS_BORDER_ARGS_H
#define PXF_OPS_BORDER_ARGS_H

#include "ops/op.h"
#include "ops/opencv.h"

#include <float.h>

extern const char *const pxf_border_names[]; /* by pxf_border; ends with NULL */

/* clang-format off */
#define PXF_BORDER_ARG(usual) \
    {"border", "What lies beyond the edges, by the name of OpenCV's border type.", PXF_ARG_CHOICE, \
     .choices = pxf_border_names, PXF_DEFAULT(usual)}
#define PXF_BORDER_VALUE_ARG \
    {"border_value", "For the border \"constant\": a number for each channel, or one for all. By " \
     "default it is 0.", PXF_ARG_FLOAT, .min_count = 1, .max_count = PXF_MAX_CHANNELS, \
     .min = -FLT_MAX, .max = FLT_MAX, .per_sample = true}
/* clang-format on */

/* The argument `name` as a number for each channel, rounded to what `dtype` holds. It may be
 * absent, which is 0. Fails if it has neither one number nor `channels`. */
pxf_status pxf_channel_values(const char *name, const pxf_value *given, int32_t channels,
                              pxf_dtype dtype, float values[PXF_MAX_CHANNELS]);

/* Likewise, as elements of `dtype`. */
pxf_status pxf_channel_bits(const char *name, const pxf_value *given, int32_t channels,
                            pxf_dtype dtype, uint32_t bits[PXF_MAX_CHANNELS]);

#endif
