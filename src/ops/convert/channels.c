/* Operators that make each channel from a pixel's channels. */
#include "ops/convert/routines.h"
#include "ops/op.h"

#include <float.h>

enum {
    LINEAR_COUNT = 9,
    AFFINE_COUNT = 12,
};

static const pxf_arg_info twist_args[] = {
    {"matrix",
     "3x4: a row for each channel of the result, with the weights of the three channels and then "
     "an offset, in the image's own units. 3x3 has no offsets.",
     PXF_ARG_FLOAT, .min_count = LINEAR_COUNT, .max_count = AFFINE_COUNT, .min = -(double)FLT_MAX,
     .max = (double)FLT_MAX, .per_sample = true, .required = true},
};

static pxf_status check_twist(const pxf_value *args) {
    if (args->count != LINEAR_COUNT && args->count != AFFINE_COUNT)
        return pxf_fail(PXF_ERROR_ARGUMENT, "matrix has %d numbers; it must be 3x4 or 3x3",
                        args->count);
    return PXF_OK;
}

static pxf_status build_twist(pxf_call *call) {
    const int32_t channels = call->picture->shape.channels, columns = call->args->count / 3;
    if (channels < 3)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the image has %d channel%s; it must have 3 or 4",
                        channels, channels == 1 ? "" : "s");
    pxf_recolor own = {PXF_RECOLOR_TWIST, channels == 3 ? PXF_SWIZZLE_RGB : PXF_SWIZZLE_SAME,
                       PXF_SWIZZLE_SAME};
    for (int32_t i = 0; i < call->args->count; i++)
        own.real[i / columns][i % columns] = (float)call->args->numbers[i];
    return pxf_build_recolor(call, &own, channels, NULL);
}

const pxf_op pxf_op_color_twist = {
    .info.name = "color_twist",
    .info.help = "Applies an affine transformation to each pixel's colour, in float32, and keeps "
                 "any alpha. Integers are rounded and saturate. It is within one level of "
                 "cv2.transform, which has fewer bits for uint8.",
    PXF_OP_ARGS(twist_args),
    .check = check_twist,
    .build = build_twist,
};

static const pxf_arg_info reorder_args[] = {
    {"order",
     "For each channel of the result, the channel of the input that it is, or -1 for zeros.",
     PXF_ARG_INT, .min = -1, .max = PXF_MAX_CHANNELS - 1, .min_count = 1,
     .max_count = PXF_MAX_CHANNELS, .per_sample = true, .required = true},
};

static pxf_status reorder_format(const pxf_value *args, pxf_format *format) {
    (void)args;
    format->layout = format->layout == PXF_LAYOUT_HW ? PXF_LAYOUT_HWC : format->layout;
    return PXF_OK;
}

static pxf_status build_reorder(pxf_call *call) {
    const int32_t channels = call->picture->shape.channels;
    pxf_recolor own = {PXF_RECOLOR_COPY, 0, PXF_SWIZZLE_SAME};
    for (int32_t i = 0; i < call->args->count; i++) {
        const int32_t source = (int32_t)call->args->numbers[i];
        if (source >= channels)
            return pxf_fail(PXF_ERROR_ARGUMENT, "order holds %d, and the image has %d channel%s",
                            source, channels, channels == 1 ? "" : "s");
        own.before |= (uint32_t)(source < 0 ? PXF_SWIZZLE_ZERO : source) << 4 * i;
    }
    return pxf_build_recolor(call, &own, call->args->count, NULL);
}

const pxf_op pxf_op_channel_reorder = {
    .info.name = "channel_reorder",
    .info.help = "Picks channels in any order, as cv2.mixChannels does. They may be repeated or "
                 "left out. HW becomes HWC.",
    PXF_OP_ARGS(reorder_args),
    .format = reorder_format,
    .build = build_reorder,
};
