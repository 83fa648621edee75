/* Warps by OpenCV's matrices. */
#include "ops/geometry/declare.h"
#include "ops/sampling/declare.h"

#include <math.h>

enum {
    MATRIX,
    SIZE,
    SAMPLING,
    INVERSE_MAP = SAMPLING + PXF_SAMPLING_ARG_COUNT,
};

enum {
    AFFINE_NUMBERS = 6,
    MATRIX_NUMBERS = 9,
};

/* Returns false if there is no inverse. */
static bool invert(const double *m, double *inverse) {
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            const double *next = m + (column + 1) % 3 * 3, *last = m + (column + 2) % 3 * 3;
            const int a = (row + 1) % 3, b = (row + 2) % 3;
            inverse[3 * row + column] = next[a] * last[b] - next[b] * last[a];
        }
    const double determinant = m[0] * inverse[0] + m[1] * inverse[3] + m[2] * inverse[6];
    bool is_finite = determinant != 0;
    for (int i = 0; i < MATRIX_NUMBERS && is_finite; i++)
        is_finite = isfinite(inverse[i] /= determinant);
    return is_finite;
}

/* Any multiple of a perspective matrix is the same mapping, but not all fit float32. Scaling by a
 * power of two changes no result. */
static void normalize(double *m) {
    double largest = 0;
    for (int i = 0; i < MATRIX_NUMBERS; i++)
        largest = fmax(largest, fabs(m[i]));
    int exponent = 0;
    (void)frexp(largest, &exponent);
    for (int i = 0; i < MATRIX_NUMBERS; i++)
        m[i] = ldexp(m[i], -exponent);
}

static pxf_status build_warp(pxf_call *call) {
    const pxf_value *args = call->args;
    const bool is_affine = args[MATRIX].count == AFFINE_NUMBERS,
               is_backward = pxf_int(&args[INVERSE_MAP]);
    double given[MATRIX_NUMBERS] = {[MATRIX_NUMBERS - 1] = 1}, inverse[MATRIX_NUMBERS];
    memcpy(given, args[MATRIX].numbers, (size_t)args[MATRIX].count * sizeof *given);
    if (!is_affine)
        normalize(given);
    if (!invert(given, inverse) && (!is_backward || call->picture->marks))
        return pxf_fail(PXF_ERROR_ARGUMENT, "matrix has no inverse%s",
                        is_backward ? " for annotations to follow" : "");

    pxf_shape shape = call->picture->shape;
    if (args[SIZE].count)
        shape = (pxf_shape){pxf_int(&args[SIZE]), pxf_width_of(&args[SIZE]), shape.channels};
    pxf_sampler sampler = {.source = is_affine ? PXF_FROM_AFFINE : PXF_FROM_PERSPECTIVE};
    PXF_TRY(pxf_sampler_configure(&sampler, &args[SAMPLING], shape.channels, call->format.dtype));
    for (int i = 0; i < MATRIX_NUMBERS; i++)
        sampler.matrix[i] = (float)(is_backward ? given : inverse)[i];
    PXF_TRY(pxf_marks_warp_centers(call, is_backward ? inverse : given, shape.height, shape.width));
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &pxf_sampler_routine, shape, &instruction));
    *PXF_PARAMS_OF(&instruction->task, pxf_sampler) = sampler;
    return PXF_OK;
}

/* clang-format off */
#define WARP_ARGS(matrix_help, numbers) \
    {"matrix", matrix_help " It takes (x, y, 1) of the input to the result, where whole numbers " \
     "are the centres of pixels.", PXF_ARG_FLOAT, .min_count = (numbers), .max_count = (numbers), \
     .min = -1e18, .max = 1e18, .required = true, .per_sample = true}, \
    {"size", "The result's (height, width), unlike OpenCV's dsize, or one number for both. By " \
     "default it is the input's.", PXF_EXTENT, .min_count = 1, .max_count = 2}, \
    PXF_SAMPLING_ARGS, \
    {"inverse_map", "Whether the matrix leads from the result to the input, as with " \
     "WARP_INVERSE_MAP.", PXF_ARG_BOOL, PXF_DEFAULT(false)}, \
    PXF_MASK_FILL_ARG
/* clang-format on */

static const pxf_arg_info affine_args[] = {
    WARP_ARGS("2x3, as from cv2.getRotationMatrix2D.", AFFINE_NUMBERS),
};

const pxf_op pxf_op_warp_affine = {
    .info.name = "warp_affine",
    .info.help = "Warps by an affine matrix, as cv2.warpAffine does." PXF_SAMPLING_EXACTNESS,
    PXF_OP_ARGS(affine_args),
    .geometric = true,
    .build = build_warp,
};

static const pxf_arg_info perspective_args[] = {
    WARP_ARGS("3x3, as from cv2.getPerspectiveTransform.", MATRIX_NUMBERS),
};

const pxf_op pxf_op_warp_perspective = {
    .info.name = "warp_perspective",
    .info.help = "Warps by a homography, as cv2.warpPerspective does." PXF_SAMPLING_EXACTNESS,
    PXF_OP_ARGS(perspective_args),
    .geometric = true,
    .build = build_warp,
};
