#include "ops/neighborhood/declare.h"
#include "ops/neighborhood/difference.h"
#include "ops/neighborhood/separable.h"

#include <math.h>

enum {
    MAX_VALUE,
    ADAPTIVE_METHOD,
    THRESHOLD_TYPE,
    BLOCK_SIZE,
    OFFSET,
};

static const pxf_arg_info threshold_args[] = {
    {"max_value", "The level of the values that are set. The others are 0.", PXF_ARG_FLOAT,
     .min = 0, .max = UINT8_MAX, .per_sample = true, PXF_DEFAULT(UINT8_MAX)},
    {"adaptive_method", "How the window's pixels are weighted.", PXF_ARG_CHOICE,
     .choices = (const char *const[]){"mean", "gaussian", NULL}, PXF_DEFAULT(0)},
    {"threshold_type", "Whether the values over their threshold are set, or the others.",
     PXF_ARG_CHOICE, .choices = (const char *const[]){"binary", "binary_inv", NULL},
     PXF_DEFAULT(0)},
    {"block_size", "The window's side, which must be odd.", PXF_ARG_INT, .min = 3,
     .max = PXF_LONGEST_WINDOW, .per_sample = true, PXF_DEFAULT(3)},
    {"c", "What is taken from the window's mean to give the threshold.", PXF_ANY_FLOAT,
     PXF_DEFAULT(0)},
};

static pxf_status check_threshold(const pxf_value *args) {
    return pxf_check_odd("block_size", &args[BLOCK_SIZE]);
}

static pxf_status threshold_format(const pxf_value *args, pxf_format *format) {
    (void)args;
    if (format->dtype == PXF_UINT8)
        return PXF_OK;
    return pxf_fail(PXF_ERROR_ARGUMENT, "the input must be uint8");
}

static pxf_status build_threshold(pxf_call *call) {
    const pxf_value *args = call->args;
    const pxf_filter_window window = pxf_window_of_ksize(&args[BLOCK_SIZE], PXF_BORDER_REPLICATE);
    PXF_TRY(pxf_build_settle(call->builder, call->picture));
    const pxf_picture image = *call->picture;
    PXF_TRY(pxf_int(&args[ADAPTIVE_METHOD]) ? pxf_build_gaussian(call, window, 0, 0, false)
                                            : pxf_build_mean(call, window));
    pxf_picture means = *call->picture;
    *call->picture = image;

    /* OpenCV rounds c up for one type and down for the other. */
    const bool is_inverse = pxf_int(&args[THRESHOLD_TYPE]);
    const double c = fmin(fmax(args[OFFSET].numbers[0], -UINT8_MAX), UINT8_MAX + 1);
    const uint8_t set = (uint8_t)nearbyint(args[MAX_VALUE].numbers[0]);
    return pxf_build_difference(
        call, &means,
        (pxf_difference){.thresholds = true,
                         .limit = (int16_t)(is_inverse ? -floor(c) : -ceil(c)),
                         .above = is_inverse ? 0 : set,
                         .below = is_inverse ? set : 0});
}

const pxf_op pxf_op_adaptive_threshold = {
    .info.name = "adaptive_threshold",
    .info.help = "Compares each value of a uint8 image with the rounded mean of its window, less "
                 "c, as OpenCV's adaptiveThreshold does. Channels are independent. It is exact "
                 "for \"mean\" up to a block_size of 15. Otherwise a mean within 0.001 of halfway "
                 "between two levels may round the other way.",
    PXF_OP_ARGS(threshold_args),
    .check = check_threshold,
    .format = threshold_format,
    .build = build_threshold,
};
