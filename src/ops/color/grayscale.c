/* Between grey and RGB. */
#include "ops/color/chain_build.h"
#include "ops/color/declare.h"
#include "ops/convert/routines.h"

enum {
    CHANNELS,
    WEIGHTS,
};

static const char *const weight_names[] = {"pillow", "opencv", "8-bit", NULL};

/* In the order of their names. OpenCV's integers have 15 bits. */
static const struct {
    pxf_adjustment on_bytes, on_floats;
} weights[] = {
    {{PXF_ADJUST_GREY, .wholes = {19595, 38470, 7471}},
     {PXF_ADJUST_GREY, .amounts = {0.2989F, 0.587F, 0.114F}}},
    {{PXF_ADJUST_GREY, .wholes = {9798 << 1, 19235 << 1, 3735 << 1}},
     {PXF_ADJUST_GREY, .amounts = {0.299F, 0.587F, 0.114F}}},
    {{PXF_ADJUST_GREY, .wholes = {77 << 8, 150 << 8, 29 << 8}},
     {PXF_ADJUST_GREY, .amounts = {77 / 256.0F, 150 / 256.0F, 29 / 256.0F}}},
};

/* Repeats grey, or drops alpha. */
static pxf_status build_channels(pxf_call *call, int32_t channels) {
    const int32_t given = call->picture->shape.channels;
    const pxf_recolor copy = {PXF_RECOLOR_COPY, given < PXF_COLORS ? 0 : PXF_SWIZZLE_SAME,
                              PXF_SWIZZLE_SAME};
    return given == channels ? PXF_OK : pxf_build_recolor(call, &copy, channels, NULL);
}

static pxf_status build_grey(pxf_call *call, int32_t choice, int32_t channels) {
    if (call->picture->shape.channels < PXF_COLORS)
        return build_channels(call, channels);
    const bool has_bytes = call->format.dtype == PXF_UINT8;
    const pxf_adjustment own = has_bytes ? weights[choice].on_bytes : weights[choice].on_floats;
    if (!has_bytes || channels > 1)
        return pxf_build_chain(call, &(pxf_chain){1, .adjustments = {own}}, channels);
    pxf_recolor grey = {PXF_RECOLOR_TO_GRAY, PXF_SWIZZLE_RGB, PXF_SWIZZLE_SAME};
    memcpy(grey.fixed[0], own.wholes, sizeof own.wholes);
    return pxf_build_recolor(call, &grey, 1, NULL);
}

static pxf_status rgb_format(const pxf_value *args, pxf_format *format) {
    (void)args;
    if (format->layout == PXF_LAYOUT_HW)
        format->layout = PXF_LAYOUT_HWC;
    return PXF_OK;
}

static const pxf_arg_info grayscale_args[] = {
    {"num_output_channels", "1, or 3 for three equal channels.", PXF_ARG_INT, .min = 1, .max = 3,
     PXF_DEFAULT(1)},
    {"weights",
     "Whose bytes uint8 gets: Pillow's, cv2.cvtColor's, or (77 R + 150 G + 29 B + 128) >> 8.",
     PXF_ARG_CHOICE, .choices = weight_names, PXF_DEFAULT(0)},
};

static pxf_status check(const pxf_value *args) {
    if (pxf_int(&args[CHANNELS]) == 2)
        return pxf_fail(PXF_ERROR_ARGUMENT, "num_output_channels is 2; it must be 1 or 3");
    return PXF_OK;
}

static pxf_status grayscale_format(const pxf_value *args, pxf_format *format) {
    PXF_TRY(pxf_color_format(args, format));
    return pxf_int(&args[CHANNELS]) > 1 ? rgb_format(args, format) : PXF_OK;
}

static pxf_status build_grayscale(pxf_call *call) {
    return build_grey(call, pxf_int(&call->args[WEIGHTS]), pxf_int(&call->args[CHANNELS]));
}

const pxf_op pxf_op_rgb_to_grayscale = {
    .info.name = "rgb_to_grayscale",
    .info.help = "Turns RGB grey, and drops any alpha. By default uint8 gets Pillow's bytes, and "
                 "floating point gets torchvision's weights, within 1e-6 in float32.",
    PXF_OP_ARGS(grayscale_args),
    .check = check,
    .format = grayscale_format,
    .build = build_grayscale,
};

static pxf_status build_random_grayscale(pxf_call *call) {
    return pxf_color_applies(call) ? build_grey(call, 0, call->picture->shape.channels) : PXF_OK;
}

static const pxf_arg_info random_args[] = {
    PXF_CHANCE_ARG("The probability of turning grey.", 0.1),
};

const pxf_op pxf_op_random_grayscale = {
    .info.name = "random_grayscale",
    .info.help = "Turns RGB into three equal channels of grey at random, for each sample on its "
                 "own." PXF_COLOR_REFERENCE,
    .info.random = true,
    PXF_OP_ARGS(random_args),
    .format = pxf_color_format,
    .build = build_random_grayscale,
};

static pxf_status build_rgb(pxf_call *call) {
    return build_channels(call, PXF_COLORS);
}

const pxf_op pxf_op_grayscale_to_rgb = {
    .info.name = "grayscale_to_rgb",
    .info.help = "Gives three channels, as Pillow's convert(\"RGB\") does: grey is repeated, and "
                 "any alpha is dropped.",
    .format = rgb_format,
    .build = build_rgb,
};
