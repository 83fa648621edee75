#include "ops/neighborhood/bilateral.h"

#include "ops/batch_run.h"
#include "ops/neighborhood/declare.h"

PXF_IMPORT_KERNEL(bilateral, bilateral_gray, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(bilateral, bilateral_rgb, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(bilateral, bilateral_any, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(bilateral_bytes, bilateral_gray_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(bilateral_bytes, bilateral_rgb_bytes, PXF_TILE_THREADS);
PXF_IMPORT_KERNEL(bilateral_bytes, bilateral_any_bytes, PXF_TILE_THREADS);

static pxf_status record(pxf_work *work, pxf_kernel *kernel, bool in_bytes, pxf_mirror tasks,
                         size_t count) {
    pxf_grid_builder tiles;
    PXF_TRY(pxf_grid_begin(work, count, &tiles));
    for (const pxf_task *task = tasks.host; task < (pxf_task *)tasks.host + count; task++) {
        const int32_t radius = PXF_PARAMS_OF(task, const pxf_filter_window)->left;
        const int32_t rows = in_bytes ? PXF_BILATERAL_BYTE_ROWS : PXF_BILATERAL_TILE_ROWS;
        const int32_t width = in_bytes ? PXF_TILE_THREADS - 2 * radius : PXF_BILATERAL_TILE_WIDTH;
        pxf_grid_add(&tiles, (uint32_t)(PXF_DIV_UP(task->out.shape.height, rows) *
                                        PXF_DIV_UP(task->out.shape.width, width)));
    }
    const pxf_task_args args = {tasks.device, tiles.grid};
    return pxf_work_launch(work, kernel, args.grid.blocks, &args, sizeof args);
}

#define BILATERAL_ROUTINE(kernel, in_bytes)                                                        \
    static pxf_status record_##kernel(pxf_work *work, pxf_mirror tasks, size_t count) {            \
        return record(work, &(kernel), (in_bytes), tasks, count);                                  \
    }                                                                                              \
    static const pxf_routine kernel##_routine = {#kernel, pxf_bilateral_on_cpu, record_##kernel};

BILATERAL_ROUTINE(bilateral_gray, false)
BILATERAL_ROUTINE(bilateral_rgb, false)
BILATERAL_ROUTINE(bilateral_any, false)
BILATERAL_ROUTINE(bilateral_gray_bytes, true)
BILATERAL_ROUTINE(bilateral_rgb_bytes, true)
BILATERAL_ROUTINE(bilateral_any_bytes, true)

/* `channels` is 0 with a guide. */
static const pxf_routine *routine_for(int32_t channels, bool all_uint8, int32_t radius) {
    static const pxf_routine *const routines[2][3] = {
        {&bilateral_gray_routine, &bilateral_rgb_routine, &bilateral_any_routine},
        {&bilateral_gray_bytes_routine, &bilateral_rgb_bytes_routine,
         &bilateral_any_bytes_routine}};
    const bool in_bytes = all_uint8 && radius <= PXF_PATCH_SIDE / 2;
    return routines[in_bytes][channels == 1 ? 0 : channels == 3 ? 1 : 2];
}

enum {
    DIAMETER,
    SIGMA_COLOR,
    SIGMA_SPACE,
    BORDER,
};

enum {
    LARGEST_RADIUS = 63,
};

static const double radius_in_sigmas = 1.5, log2_of_e = 1.4426950408889634;

#define SIGMA .type = PXF_ARG_FLOAT, .min = 1e-6, .max = 1e30, .required = true, .per_sample = true

static const pxf_arg_info bilateral_args[] = {
    {"d",
     "The diameter of the round window, whose radius is d // 2 and at least 1. With 0 or -1 the "
     "radius is 1.5 sigma_space, which must then be at most 42.",
     PXF_ARG_INT, .min = -1, .max = 2 * LARGEST_RADIUS + 1, .required = true, .per_sample = true},
    {"sigma_color",
     "The standard deviation of the weights by colour, in the values' own units. Two colours "
     "differ by the sum of their channels' absolute differences.",
     SIGMA},
    {"sigma_space", "The standard deviation of the weights by distance, in pixels.", SIGMA},
    PXF_BORDER_ARG(PXF_BORDER_REFLECT101),
};

static pxf_status check_bilateral(const pxf_value *args) {
    const double sigma = args[SIGMA_SPACE].numbers[0], largest = LARGEST_RADIUS / radius_in_sigmas;
    if (pxf_int(&args[DIAMETER]) > 0 || sigma <= largest)
        return PXF_OK;
    return pxf_fail(PXF_ERROR_ARGUMENT, "sigma_space is %g; over %g, d must give the window's size",
                    sigma, largest);
}

typedef struct disc {
    int32_t radius;
    double sigma;
} disc;

static disc disc_of(const pxf_value *args) {
    const double sigma = args[SIGMA_SPACE].numbers[0];
    const int32_t diameter = pxf_int(&args[DIAMETER]);
    const int32_t radius =
        diameter > 0 ? diameter / 2 : (int32_t)nearbyint(sigma * radius_in_sigmas);
    return (disc){PXF_MAX(radius, 1), sigma};
}

static bool weight_at(const void *context, int32_t y, int32_t x, float *weight) {
    const disc *own = context;
    const int32_t down = y - own->radius, across = x - own->radius;
    const int32_t square = down * down + across * across;
    const double exponent = -0.5 * log2_of_e * square / (own->sigma * own->sigma);
    *weight = pxf_bilateral_power((float)fmax(exponent, PXF_LEAST_BILATERAL_EXPONENT));
    return square && square <= own->radius * own->radius;
}

static pxf_bilateral params_of(const pxf_value *args, disc window) {
    const int32_t side = 2 * window.radius + 1;
    return (pxf_bilateral){{pxf_centered_window(side, side, (pxf_border)pxf_int(&args[BORDER]))},
                           (float)(sqrt(0.5 * log2_of_e) / args[SIGMA_COLOR].numbers[0])};
}

static pxf_status build_bilateral(pxf_call *call) {
    const disc window = disc_of(call->args);
    const pxf_routine *routine =
        routine_for(call->picture->shape.channels, call->format.dtype == PXF_UINT8, window.radius);
    pxf_bilateral own = params_of(call->args, window);
    return pxf_build_stencil(call, routine, &own.stencil, sizeof own, weight_at, &window);
}

const pxf_op pxf_op_bilateral_filter = {
    .info.name = "bilateral_filter",
    .info.help = "Smooths and keeps edges, by weighing each neighbour by its distance and by its "
                 "difference in colour, as OpenCV's bilateralFilter does. A constant border is 0. "
                 "A NaN stays, and does not spread. uint8 is within one level of OpenCV, and "
                 "float32 within 1e-4 of the value range, if that holds the border.",
    PXF_OP_ARGS(bilateral_args),
    .check = check_bilateral,
    .build = build_bilateral,
};

enum {
    IMAGE,
    JOINT,
};

static const pxf_input_info joint_inputs[] = {
    {"image", "The images to smooth."},
    {"joint",
     "The guides, of the same sizes. Their dtype and channels may differ from the images'."},
};

/* The program only keeps the stencils' memory. */
typedef struct joint_run {
    pxf_batch *output;
    pxf_program stencils;
} joint_run;

static pxf_status make_joint_task(const pxf_batch_call *call, size_t place, const pxf_value *args,
                                  void *context, pxf_sample_task *made) {
    joint_run *run = context;
    const disc window = disc_of(args);
    pxf_bilateral own = params_of(args, window);
    made->data_size = pxf_stencil_measure(&own.stencil, weight_at, &window);
    void *data = NULL;
    PXF_TRY(pxf_program_allocate(&run->stencils, made->data_size, &data));
    pxf_stencil_fill(&own.stencil, weight_at, &window, data);
    made->task =
        (pxf_task){call->inputs[IMAGE]->samples[place].image, run->output->samples[place].image,
                   call->inputs[JOINT]->samples[place].image, data};
    *PXF_PARAMS_OF(&made->task, pxf_bilateral) = own;
    const bool all_uint8 = made->task.in.dtype == PXF_UINT8 && made->task.other.dtype == PXF_UINT8;
    made->routine = routine_for(0, all_uint8, window.radius);
    return PXF_OK;
}

static pxf_status run_joint(const pxf_batch_call *call, pxf_batch **outputs) {
    const pxf_batch *images = call->inputs[IMAGE];
    PXF_TRY(pxf_batch_call_check_images(call, IMAGE));
    PXF_TRY(pxf_batch_call_check_sizes(call, JOINT));
    PXF_TRY(pxf_batch_call_images_like(call, images, images->format, 0, outputs));
    joint_run run = {*outputs};
    const pxf_status status = pxf_batch_run_tasks(call, make_joint_task, &run, outputs, 1);
    pxf_program_release(&run.stencils);
    return status;
}

const pxf_op pxf_op_joint_bilateral_filter = {
    .info.name = "joint_bilateral_filter",
    .info.help = "The bilateral filter with the differences in colour taken from a guide, as in "
                 "OpenCV's ximgproc.jointBilateralFilter, which takes the guide first. uint8 is "
                 "within one level of the definition, and float32 within 1e-5 of the value range.",
    PXF_OP_INPUTS(joint_inputs, 2),
    PXF_OP_ARGS(bilateral_args),
    .check = check_bilateral,
    .run = run_joint,
};
