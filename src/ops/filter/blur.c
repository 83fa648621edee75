#include "ops/filter/blur.h"

#include "ops/geometry/declare.h"
#include "ops/neighborhood/declare.h"
#include "ops/neighborhood/separable.h"
#include "ops/neighborhood/tiles.h"
#include "ops/warp/declare.h"

#include <math.h>

PXF_IMPORT_KERNEL(blur, blur_narrow_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(blur, blur_wide_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(blur, blur_floats_down, PXF_PIXEL_THREADS);
PXF_IMPORT_KERNEL(blur, blur_floats_across, PXF_PIXEL_THREADS);

#define TILES_WITH(margin) (margin), (margin), PXF_SQUARE_ROWS, PXF_BLUR_TILE_LENGTH(margin)

static const pxf_tiled_kernel byte_kernels[] = {
    {&blur_narrow_bytes, TILES_WITH(PXF_BLUR_NARROW_MARGIN)},
    {&blur_wide_bytes, TILES_WITH(PXF_BLUR_WIDE_MARGIN)},
};

PXF_TILED_ROUTINE(blur_bytes, pxf_blur_bytes_on_cpu, byte_kernels)

static pxf_status record_floats(pxf_work *work, pxf_mirror tasks, size_t count) {
    PXF_TRY(pxf_record_per_pixel(work, &blur_floats_down, tasks, count));
    return pxf_record_per_pixel(work, &blur_floats_across, tasks, count);
}

static const pxf_routine floats_routine = {"blur_floats", pxf_blur_floats_on_cpu, record_floats,
                                           NULL};

enum {
    LARGEST_KERNEL = 4095,
};

/* Beyond these many standard deviations, a weight is lost to 15 bits, and to float32. */
static const double byte_reach = 4.5, float_reach = 6.5;

static int32_t radius_of(int32_t kernel_size, double sigma, double reach) {
    const int32_t whole = kernel_size / 2;
    return (int32_t)PXF_MIN(sigma * reach, (double)whole);
}

/* One exponential serves all, as the ratio of neighbouring weights is a geometric series. */
static void compute_weights(int32_t radius, double sigma, float *weights) {
    const double first_ratio = exp(-0.5 / (sigma * sigma));
    double weight = 1, ratio = first_ratio, sum = 1;
    weights[0] = 0.5F;
    for (int32_t k = 1; k <= radius; k++) {
        weight *= ratio;
        ratio *= first_ratio * first_ratio;
        sum += 2 * weight;
        weights[k] = (float)weight;
    }
    for (int32_t k = 0; k <= radius; k++)
        weights[k] /= (float)sum;
}

/* The middle weight takes what rounding leaves over, so that a flat image stays as it is. */
static void set_byte_weights(pxf_blur *blur, int axis, double sigma) {
    float exact[PXF_BLUR_SHORT_RADIUS + 1];
    int16_t *weights = blur->weights[axis];
    compute_weights(blur->radius[axis], sigma, exact);
    weights[0] = 1 << (PXF_BLUR_WEIGHT_BITS - 1);
    for (int32_t k = 1; k <= blur->radius[axis]; k++) {
        weights[k] = (int16_t)(exact[k] * (1 << PXF_BLUR_WEIGHT_BITS) + 0.5F);
        weights[0] = (int16_t)(weights[0] - weights[k]);
    }
    while (weights[blur->radius[axis]] == 0)
        blur->radius[axis]--;
}

static pxf_status build_in_bytes(pxf_call *call, pxf_blur blur, const double sigma[2]) {
    const pxf_shape shape = call->picture->shape;
    for (int axis = 0; axis < 2; axis++)
        set_byte_weights(&blur, axis, sigma[axis]);
    const bool is_narrow = blur.radius[PXF_Y] <= PXF_BLUR_NARROW_RADIUS &&
                           blur.radius[PXF_X] * shape.channels <= PXF_BLUR_NARROW_MARGIN;
    blur.window.border = PXF_BORDER_REFLECT101;
    blur.window.route = is_narrow ? PXF_BLUR_NARROW_MARGIN : PXF_BLUR_WIDE_MARGIN;
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &blur_bytes_routine, shape, &instruction));
    *PXF_PARAMS_OF(&instruction->task, pxf_blur) = blur;
    instruction->work_size = pxf_blur_bytes_work_size(shape);
    return PXF_OK;
}

/* Gives all the window's weights, and returns their number. */
static int32_t spread_weights(int32_t radius, double sigma, pxf_weight *weights) {
    float half[PXF_LONGEST_WINDOW / 2 + 1];
    compute_weights(radius, sigma, half);
    for (int32_t k = 0; k <= radius; k++)
        weights[radius - k].real = weights[radius + k].real = k ? half[k] : 2 * half[0];
    return 2 * radius + 1;
}

static pxf_status build_separable(pxf_call *call, const int32_t radius[2], const double sigma[2]) {
    pxf_weight weights[2 * PXF_LONGEST_WINDOW];
    const int32_t width = spread_weights(radius[PXF_X], sigma[PXF_X], weights);
    const int32_t height = spread_weights(radius[PXF_Y], sigma[PXF_Y], weights + width);
    return pxf_build_weighted(call, pxf_centered_window(height, width, PXF_BORDER_REFLECT101),
                              weights);
}

static pxf_status build_longest(pxf_call *call, pxf_blur blur, const double sigma[2]) {
    const pxf_shape shape = call->picture->shape;
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &floats_routine, shape, &instruction));
    *PXF_PARAMS_OF(&instruction->task, pxf_blur) = blur;
    instruction->work_size = pxf_blur_floats_work_size(shape, &blur);
    void *weights = NULL;
    PXF_TRY(pxf_build_data(
        call, (size_t)(blur.radius[PXF_Y] + blur.radius[PXF_X] + 2) * sizeof(float), &weights));
    compute_weights(blur.radius[PXF_Y], sigma[PXF_Y], weights);
    compute_weights(blur.radius[PXF_X], sigma[PXF_X], (float *)weights + blur.radius[PXF_Y] + 1);
    return PXF_OK;
}

/* `kernel_size` is (width, height) or one number, and `sigma` is by axis. */
static pxf_status build_blur(pxf_call *call, const pxf_value *kernel_size, const double sigma[2]) {
    const int32_t sizes[] = {pxf_width_of(kernel_size), pxf_int(kernel_size)};
    const bool is_uint8 = call->format.dtype == PXF_UINT8;
    pxf_blur blur = {0};
    for (int axis = 0; axis < 2; axis++)
        blur.radius[axis] =
            radius_of(sizes[axis], sigma[axis], is_uint8 ? byte_reach : float_reach);
    const int32_t radius = PXF_MAX(blur.radius[PXF_Y], blur.radius[PXF_X]);
    if (!radius)
        return PXF_OK;
    if (is_uint8 && radius <= PXF_BLUR_SHORT_RADIUS)
        return build_in_bytes(call, blur, sigma);
    return radius <= PXF_LONGEST_WINDOW / 2 ? build_separable(call, blur.radius, sigma)
                                            : build_longest(call, blur, sigma);
}

enum {
    KERNEL_SIZE,
    SIGMA,
};

/* clang-format off */
#define KERNEL_SIZE_ARG \
    {"kernel_size", "(width, height), or one number for both. They must be odd.", PXF_ARG_INT, \
     .min_count = 1, .max_count = 2, .min = 1, .max = LARGEST_KERNEL, .required = true, \
     .per_sample = true}
#define SIGMA_RANGE \
    PXF_ARG_FLOAT, .min_count = 1, .max_count = 2, .min = 1e-30, .max = 1e30, .per_sample = true
/* clang-format on */

static const pxf_arg_info blur_args[] = {
    KERNEL_SIZE_ARG,
    {"sigma",
     "The standard deviation in pixels: (across, down), or one number for both. By default "
     "it is 0.15 kernel_size + 0.35.",
     SIGMA_RANGE},
};

static pxf_status check_blur(const pxf_value *args) {
    for (int32_t i = 0; i < args[KERNEL_SIZE].count; i++)
        if ((int32_t)args[KERNEL_SIZE].numbers[i] % 2 == 0)
            return pxf_fail(PXF_ERROR_ARGUMENT, "kernel_size holds %g; it must be odd",
                            args[KERNEL_SIZE].numbers[i]);
    return PXF_OK;
}

static pxf_status build_given(pxf_call *call) {
    const pxf_value *size = &call->args[KERNEL_SIZE], *sigma = &call->args[SIGMA];
    const double usual[] = {pxf_width_of(size) * 0.15 + 0.35, pxf_int(size) * 0.15 + 0.35};
    return build_blur(call, size,
                      sigma->count ? (double[]){sigma->numbers[sigma->count - 1], sigma->numbers[0]}
                                   : usual);
}

const pxf_op pxf_op_gaussian_blur = {
    .info.name = "gaussian_blur",
    .info.help = "Blurs with torchvision's kernel, reflecting the image at its edges, and again if "
                 "it is smaller than the kernel. uint8 is within one level of torchvision, and "
                 "float32 within 1e-5 of the value range.",
    PXF_OP_ARGS(blur_args),
    .check = check_blur,
    .build = build_given,
};

static const pxf_arg_info random_args[] = {
    KERNEL_SIZE_ARG,
    {"sigma", "The range of the standard deviation, or its one value.", SIGMA_RANGE,
     .default_count = 2, .defaults = {0.1, 2}},
};

static pxf_status check_random(const pxf_value *args) {
    if (args[SIGMA].count == 2)
        PXF_TRY(pxf_check_bounds("sigma", args[SIGMA].numbers));
    return check_blur(args);
}

static pxf_status build_random(pxf_call *call) {
    const pxf_value *range = &call->args[SIGMA];
    const double sigma =
        pxf_random_uniform(&call->random, range->numbers[0], range->numbers[range->count - 1]);
    PXF_RECORD(call, "sigma", sigma, sigma);
    return build_blur(call, &call->args[KERNEL_SIZE], (double[]){sigma, sigma});
}

const pxf_op pxf_op_random_gaussian_blur = {
    .info.name = "random_gaussian_blur",
    .info.help =
        "Blurs each sample with a uniformly drawn sigma, as torchvision's GaussianBlur does.",
    .info.random = true,
    PXF_OP_ARGS(random_args),
    .check = check_random,
    .build = build_random,
};
