#include "ops/neighborhood/declare.h"
#include "ops/neighborhood/separable.h"

#include <math.h>

enum {
    KSIZE,
    ANCHOR,
    AVERAGE_BORDER,
};

static const pxf_arg_info average_args[] = {
    {"ksize", "The window's (width, height), or one number for both.", PXF_PAIR_OF_INTS, .min = 1,
     .max = PXF_LONGEST_WINDOW, .required = true},
    PXF_ANCHOR_ARG,
    PXF_BORDER_ARG(PXF_BORDER_REFLECT101),
};

static pxf_filter_window average_window(const pxf_value *args) {
    return pxf_window_of_ksize(&args[KSIZE], (pxf_border)pxf_int(&args[AVERAGE_BORDER]));
}

static pxf_status check_average(const pxf_value *args) {
    return pxf_check_anchor(&args[ANCHOR], average_window(args));
}

static pxf_status build_average(pxf_call *call) {
    pxf_filter_window window = average_window(call->args);
    PXF_TRY(pxf_set_anchor(&call->args[ANCHOR], &window));
    return pxf_build_mean(call, window);
}

const pxf_op pxf_op_average_blur = {
    .info.name = "average_blur",
    .info.help = "Takes the mean of a window, as OpenCV's blur does. A constant border is 0. uint8 "
                 "is exact for windows of up to 256 pixels, where OpenCV rounds up early if their "
                 "number is a power of two. Other integer results are within one level, and "
                 "float32 within 1e-5 of the value range.",
    PXF_OP_ARGS(average_args),
    .check = check_average,
    .build = build_average,
};

enum {
    SIGMA_X = KSIZE + 1,
    SIGMA_Y,
    GAUSSIAN_BORDER,
    /* A window that comes from sigma reaches so many times as far. */
    BYTE_SIGMAS = 3,
    OTHER_SIGMAS = 4,
    LARGEST_SIZING_SIGMA = PXF_LONGEST_WINDOW / 2 / OTHER_SIGMAS,
};

#define SIGMA .type = PXF_ARG_FLOAT, .min = 0, .max = FLT_MAX, .per_sample = true, PXF_DEFAULT(0)

static const pxf_arg_info gaussian_args[] = {
    {"ksize",
     "The window's (width, height), or one number for both. Each is odd, or 0 to have it come "
     "from a sigma of at most 127.",
     PXF_PAIR_OF_INTS, .min = 0, .max = PXF_LONGEST_WINDOW, PXF_DEFAULT(0)},
    {"sigma_x", "The standard deviation across, or 0 to have it come from ksize.", SIGMA},
    {"sigma_y", "The standard deviation down, or 0 for sigma_x.", SIGMA},
    PXF_BORDER_ARG(PXF_BORDER_REFLECT101),
};

static double sigma_down(const pxf_value *args) {
    return args[args[SIGMA_Y].numbers[0] > 0 ? SIGMA_Y : SIGMA_X].numbers[0];
}

static pxf_status check_side(int32_t size, const char *name, double sigma) {
    if (size || (sigma > 0 && sigma <= LARGEST_SIZING_SIGMA))
        return PXF_OK;
    return pxf_fail(PXF_ERROR_ARGUMENT,
                    "%s is %g; where ksize is 0, it must be over 0 and at most %d", name, sigma,
                    LARGEST_SIZING_SIGMA);
}

static pxf_status check_gaussian(const pxf_value *args) {
    PXF_TRY(pxf_check_odd("ksize", &args[KSIZE]));
    PXF_TRY(check_side(pxf_int(&args[KSIZE]), "sigma_x", args[SIGMA_X].numbers[0]));
    return check_side(pxf_second_int(&args[KSIZE]), "sigma_y", sigma_down(args));
}

static int32_t side_of(int32_t size, double sigma, pxf_dtype dtype) {
    const int sigmas = dtype == PXF_UINT8 ? BYTE_SIGMAS : OTHER_SIGMAS;
    return size ? size : (int32_t)nearbyint(sigma * sigmas * 2 + 1) | 1;
}

static pxf_status build_gaussian(pxf_call *call) {
    const pxf_value *args = call->args;
    const pxf_dtype dtype = call->format.dtype;
    const double sigma_x = args[SIGMA_X].numbers[0], sigma_y = sigma_down(args);
    const pxf_filter_window window =
        pxf_centered_window(side_of(pxf_second_int(&args[KSIZE]), sigma_y, dtype),
                            side_of(pxf_int(&args[KSIZE]), sigma_x, dtype),
                            (pxf_border)pxf_int(&args[GAUSSIAN_BORDER]));
    return pxf_build_gaussian(call, window, sigma_x, sigma_y, !pxf_dtype_is_float(dtype));
}

const pxf_op pxf_op_gaussian = {
    .info.name = "gaussian",
    .info.help = "Blurs as OpenCV's GaussianBlur does; gaussian_blur is torchvision's. A constant "
                 "border is 0. uint8 and uint16 are exact, and float32 is within 1e-5 of the "
                 "value range.",
    PXF_OP_ARGS(gaussian_args),
    .check = check_gaussian,
    .build = build_gaussian,
};
