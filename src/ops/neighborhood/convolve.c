#include "ops/neighborhood/convolve.h"

#include "ops/neighborhood/declare.h"
#include "ops/neighborhood/tiles.h"

#include <math.h>

enum {
    LARGEST_RADIUS = 3,
    LONGEST_LAPLACIAN = 31,
};

PXF_IMPORT_KERNEL(convolve, convolve_small_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(convolve, convolve_large_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(convolve, convolve_floats, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(convolve, convolve_any, PXF_TILE_THREADS);

static const pxf_tiled_kernel kernels[] = {
    {&convolve_small_bytes, PXF_BYTE_SQUARES(1, 1)},
    {&convolve_large_bytes, PXF_BYTE_SQUARES(2, LARGEST_RADIUS)},
    {&convolve_floats, PXF_FLOAT_SQUARES(1, LARGEST_RADIUS)},
    {&convolve_any, PXF_ANY_FLOATS(PXF_STENCIL_ROWS)},
};

static void weigh_taps(const pxf_line_job *job) {
    pxf_weigh_lines(job, pxf_stencil_weights(job->task),
                    PXF_PARAMS_OF(job->task, const pxf_convolution)->delta);
}

static pxf_status convolve_on_cpu(const pxf_task *task) {
    return pxf_filter_stencil(task, weigh_taps);
}

PXF_TILED_ROUTINE(convolve, convolve_on_cpu, kernels)

typedef struct matrix {
    const double *values;
    int32_t width;
} matrix;

/* Zeros are left out, as in OpenCV, so that they do not spread an infinity or a NaN. */
static bool weight_at(const void *context, int32_t y, int32_t x, float *weight) {
    const matrix *own = context;
    *weight = (float)own->values[y * own->width + x];
    return *weight != 0;
}

/* The kernels for bytes scale these numbers, which must neither overflow nor lose bits. */
static bool can_be_scaled(double number) {
    return number == 0 || (fabs(number) > 0x1p-40 && fabs(number) < 0x1p17);
}

static int32_t choose_route(const pxf_call *call, const pxf_convolution *own,
                            const double *values) {
    const pxf_filter_window *window = &own->stencil.window;
    const pxf_dtype from = call->picture->format.dtype;
    const int32_t radius = PXF_MAX(pxf_window_reach(window), 1), side = 2 * radius + 1;
    /* Squares over 3x3 multiply by zeros too, which is harmless only to integers. */
    if (radius > LARGEST_RADIUS ||
        (radius > 1 && pxf_dtype_is_float(from) && own->stencil.taps < side * side))
        return PXF_FOR_FLOATS + PXF_ANY_WINDOW;
    bool in_bytes = from == PXF_UINT8 && call->format.dtype == from && can_be_scaled(own->delta);
    for (int32_t i = 0; i < window->height * window->width; i++)
        in_bytes &= can_be_scaled(values[i]);
    return in_bytes ? radius : PXF_FOR_FLOATS + radius;
}

static pxf_status build_convolution(pxf_call *call, pxf_filter_window window, const double *values,
                                    const pxf_value *delta) {
    const matrix weights = {values, window.width};
    /* Adding 0 turns a negative zero, which a product of zero would change, into a positive one. */
    pxf_convolution own = {{window}, (float)delta->numbers[0] + 0.0F};
    pxf_stencil_measure(&own.stencil, weight_at, &weights);
    own.stencil.window.route = choose_route(call, &own, values);
    own.stencil.by_columns = own.stencil.window.route == PXF_FOR_FLOATS + PXF_ANY_WINDOW;
    return pxf_build_stencil(call, &convolve_routine, &own.stencil, sizeof own, weight_at,
                             &weights);
}

/* Both operators' last three arguments. */
enum {
    DELTA = 2,
    BORDER,
    DTYPE,
};

static const char *const dtype_names[] = {"same",     "uint8",   "uint16", "float16",
                                          "bfloat16", "float32", NULL};

/* clang-format off */
#define LAST_ARGS \
    {"delta", "What is added to each sum.", PXF_ANY_FLOAT, PXF_DEFAULT(0)}, \
    PXF_BORDER_ARG(PXF_BORDER_REFLECT101), \
    {"dtype", "The result's type, which is OpenCV's ddepth. Integers are rounded and saturate, " \
     "so negative sums need floating point.", PXF_ARG_CHOICE, .choices = dtype_names, \
     PXF_DEFAULT(0)}
/* clang-format on */

static pxf_status result_format(const pxf_value *args, pxf_format *format) {
    const pxf_dtype dtypes[] = {format->dtype, PXF_UINT8,    PXF_UINT16,
                                PXF_FLOAT16,   PXF_BFLOAT16, PXF_FLOAT32};
    format->dtype = dtypes[pxf_int(&args[DTYPE])];
    return PXF_OK;
}

enum {
    KERNEL,
    ANCHOR,
};

static const pxf_arg_info conv2d_args[] = {
    {"kernel", "The matrix of weights, for all channels." PXF_MATRIX_HELP, PXF_MATRIX,
     .required = true},
    PXF_ANCHOR_ARG,
    LAST_ARGS,
};

static pxf_filter_window conv2d_window(const pxf_value *args) {
    return pxf_window_of_matrix(&args[KERNEL], (pxf_border)pxf_int(&args[BORDER]));
}

static pxf_status check_conv2d(const pxf_value *args) {
    PXF_TRY(pxf_check_matrix(&args[KERNEL]));
    return pxf_check_anchor(&args[ANCHOR], conv2d_window(args));
}

static pxf_status build_conv2d(pxf_call *call) {
    const pxf_value *args = call->args;
    pxf_filter_window window = conv2d_window(args);
    PXF_TRY(pxf_set_anchor(&args[ANCHOR], &window));
    return build_convolution(call, window, args[KERNEL].numbers + PXF_MATRIX_HEADER, &args[DELTA]);
}

const pxf_op pxf_op_conv2d = {
    .info.name = "conv2d",
    .info.help = "Weighs each pixel's neighbours with a kernel, which is not mirrored, as OpenCV's "
                 "filter2D does. A constant border is 0. The sums are in float32: within 1e-5 of "
                 "the largest possible one, and so within one level for uint8.",
    PXF_OP_ARGS(conv2d_args),
    .check = check_conv2d,
    .format = result_format,
    .build = build_conv2d,
};

enum {
    KSIZE,
    SCALE,
};

static const pxf_arg_info laplacian_args[] = {
    {"ksize",
     "The side of the Sobel kernels for the second derivatives, which must be odd. 1 takes only "
     "the four nearest neighbours.",
     PXF_ARG_INT, .min = 1, .max = LONGEST_LAPLACIAN, .per_sample = true, PXF_DEFAULT(1)},
    {"scale", "What each sum is multiplied by.", PXF_ARG_FLOAT, .min = -1e12, .max = 1e12,
     .per_sample = true, PXF_DEFAULT(1)},
    LAST_ARGS,
};

static pxf_status check_laplacian(const pxf_value *args) {
    return pxf_check_odd("ksize", &args[KSIZE]);
}

/* Multiplies a polynomial of `degree`, whose higher terms are zero, by 1 + sign x. */
static void multiply_by_binomial(double *terms, int32_t degree, double sign) {
    for (int32_t i = degree + 1; i > 0; i--)
        terms[i] += sign * terms[i - 1];
}

static pxf_status build_laplacian(pxf_call *call) {
    const pxf_value *args = call->args;
    const int32_t ksize = pxf_int(&args[KSIZE]), side = PXF_MAX(ksize, 3);
    double smooth[LONGEST_LAPLACIAN] = {ksize > 1, ksize == 1}, second[LONGEST_LAPLACIAN] = {1};
    for (int32_t degree = 0; degree < side - 1; degree++) {
        multiply_by_binomial(smooth, degree, ksize > 1);
        multiply_by_binomial(second, degree, degree < 2 ? -1 : 1);
    }
    double values[LONGEST_LAPLACIAN * LONGEST_LAPLACIAN];
    for (int32_t y = 0; y < side; y++)
        for (int32_t x = 0; x < side; x++)
            values[y * side + x] =
                (smooth[y] * second[x] + second[y] * smooth[x]) * args[SCALE].numbers[0];
    const pxf_border border = (pxf_border)pxf_int(&args[BORDER]);
    return build_convolution(call, pxf_centered_window(side, side, border), values, &args[DELTA]);
}

const pxf_op pxf_op_laplacian = {
    .info.name = "laplacian",
    .info.help = "Adds the second derivatives across and down, as OpenCV's Laplacian does, whose "
                 "ddepth is the last argument here. A constant border is 0. uint8 is exact up to a "
                 "ksize of 7 with the default scale "
                 "and delta. Otherwise the tolerance is conv2d's.",
    PXF_OP_ARGS(laplacian_args),
    .check = check_laplacian,
    .format = result_format,
    .build = build_laplacian,
};
