#include "ops/convert/codes.h"
#include "ops/op.h"

enum {
    CODE,
    STANDARD,
    FULL_RANGE,
    AVERAGE_CHROMA,
};

/* clang-format off */
#define WITH_FRAMES(X, name, space) \
    X("yuv2" name "_nv12", NV12, space) X(name "2yuv_nv12", space, NV12) \
    X("yuv2" name "_nv21", NV21, space) X(name "2yuv_nv21", space, NV21) \
    X("yuv2" name "_i420", I420, space) X(name "2yuv_i420", space, I420) \
    X("yuv2" name "_yv12", YV12, space) X(name "2yuv_yv12", space, YV12)
#define BOTH_WAYS(X, name, space, other_name, other) \
    X(name "2" other_name, space, other) X(other_name "2" name, other, space)
#define WITH_SPACES(X, name, space) \
    BOTH_WAYS(X, name, space, "gray", GRAY) BOTH_WAYS(X, name, space, "hsv", HSV) \
    X(name "2hsv_full", space, HSV_FULL) X("hsv2" name "_full", HSV_FULL, space) \
    BOTH_WAYS(X, name, space, "lab", LAB) BOTH_WAYS(X, name, space, "yuv", YUV) \
    BOTH_WAYS(X, name, space, "ycrcb", YCRCB)
#define CODES(X) \
    BOTH_WAYS(X, "rgb", RGB, "bgr", BGR) BOTH_WAYS(X, "rgba", RGBA, "bgra", BGRA) \
    BOTH_WAYS(X, "rgb", RGB, "rgba", RGBA) BOTH_WAYS(X, "bgr", BGR, "bgra", BGRA) \
    BOTH_WAYS(X, "rgb", RGB, "bgra", BGRA) BOTH_WAYS(X, "bgr", BGR, "rgba", RGBA) \
    BOTH_WAYS(X, "rgba", RGBA, "gray", GRAY) BOTH_WAYS(X, "bgra", BGRA, "gray", GRAY) \
    WITH_SPACES(X, "rgb", RGB) WITH_SPACES(X, "bgr", BGR) \
    WITH_FRAMES(X, "rgb", RGB) WITH_FRAMES(X, "bgr", BGR) \
    WITH_FRAMES(X, "rgba", RGBA) WITH_FRAMES(X, "bgra", BGRA)
/* clang-format on */

#define NAME_OF(name, from, to) name,
#define SPACES_OF(name, from, to) {PXF_SPACE_##from, PXF_SPACE_##to},

static const char *const code_names[] = {CODES(NAME_OF) NULL};
static const pxf_color_space code_spaces[][2] = {CODES(SPACES_OF)};
static const char *const standard_names[] = {"bt601", "bt709", "bt2020", NULL};

static const pxf_arg_info cvt_color_args[] = {
    {"code", "OpenCV's name for the conversion, without COLOR_.", PXF_ARG_CHOICE,
     .choices = code_names, .required = true},
    {"standard", "Whose weights make luma, for gray, YUV, YCrCb and frames.", PXF_ARG_CHOICE,
     .choices = standard_names, PXF_DEFAULT(PXF_BT601)},
    {"full_range", "Whether a frame uses all levels, and not 16 to 235 for luma.", PXF_ARG_BOOL,
     .per_sample = true, PXF_DEFAULT(false)},
    {"average_chroma",
     "In making a frame: whether chroma is that of the mean of 2x2 pixels, and not of the first "
     "of them as in OpenCV.",
     PXF_ARG_BOOL, .per_sample = true, PXF_DEFAULT(false)},
};

static pxf_conversion conversion_of(const pxf_value *args) {
    const pxf_color_space *spaces = code_spaces[pxf_int(&args[CODE])];
    return (pxf_conversion){spaces[0], spaces[1], (pxf_color_standard)pxf_int(&args[STANDARD]),
                            pxf_int(&args[FULL_RANGE]), pxf_int(&args[AVERAGE_CHROMA])};
}

static bool has_no_luma(pxf_color_space space) {
    return space >= PXF_SPACE_HSV && space <= PXF_SPACE_LAB;
}

static pxf_status check(const pxf_value *args) {
    const pxf_conversion own = conversion_of(args);
    if (own.standard != PXF_BT601 && has_no_luma(PXF_MAX(own.from, own.to)))
        return pxf_fail(PXF_ERROR_ARGUMENT, "standard is \"%s\", and %s has no such choice",
                        standard_names[own.standard], code_names[pxf_int(&args[CODE])]);
    return PXF_OK;
}

static pxf_status output_format(const pxf_value *args, pxf_format *format) {
    const pxf_conversion own = conversion_of(args);
    const pxf_color_space other = PXF_MAX(own.from, own.to);
    const char *code = code_names[pxf_int(&args[CODE])], *dtype = pxf_dtype_names[format->dtype];
    if (pxf_space_is_frame(other) && pxf_dtype_is_float(format->dtype))
        return pxf_fail(PXF_ERROR_ARGUMENT, "the input is %s, and %s takes uint8 or uint16", dtype,
                        code);
    if (has_no_luma(other) && format->dtype == PXF_UINT16)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the input is %s, and %s takes uint8 or floating point",
                        dtype, code);
    if (format->layout == PXF_LAYOUT_HW && pxf_space_channels(own.to) > 1)
        format->layout = PXF_LAYOUT_HWC;
    return PXF_OK;
}

static pxf_status build(pxf_call *call) {
    const pxf_conversion own = conversion_of(call->args);
    const int32_t channels = call->picture->shape.channels, needed = pxf_space_channels(own.from);
    const bool is_rgb = pxf_space_is_rgb(own.from);
    if (is_rgb ? channels < 3 : channels != needed)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the image has %d channel%s, and %s takes %s", channels,
                        channels == 1 ? "" : "s", code_names[pxf_int(&call->args[CODE])],
                        is_rgb        ? "3 or 4"
                        : needed == 1 ? "1"
                                      : "3");
    return pxf_space_is_frame(PXF_MAX(own.from, own.to)) ? pxf_build_yuv420(call, &own)
                                                         : pxf_build_spaces(call, &own);
}

const pxf_op pxf_op_cvt_color = {
    .info.name = "cvt_color",
    .info.help =
        "Converts between colour spaces, in OpenCV's units. Integers get the values of "
        "cv2.cvtColor, "
        "but for uint8 from HSV, which gets the nearest level and is within one of OpenCV's. "
        "Floating point is within 1e-6 for gray and YUV, and 1e-4 for HSV. Its Lab is within 1e-3 "
        "of "
        "the CIE's formulas, and so within 0.6 of OpenCV's table. A frame (NV12, NV21, I420, YV12) "
        "is one channel of uint8, or of uint16 with the value in the high bits as in P010, and has "
        "3/2 the picture's height. Where OpenCV has no such standard, range or dtype, a frame is "
        "within 0.52 of a level of the ITU's formulas.",
    PXF_OP_ARGS(cvt_color_args),
    .check = check,
    .format = output_format,
    .build = build,
};
