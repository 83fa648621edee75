#include "ops/analysis/rectangle.h"

#include "ops/analysis/inputs.h"
#include "ops/analysis/job_list.h"
#include "ops/analysis/rectangle_cpu.h"

PXF_IMPORT_KERNEL(rectangle, rectangle_find, PXF_TEAM_THREADS);

static const pxf_input_info min_area_rect_inputs[] = {
    {"points", "N x 2: x and y, which are read as float32. Or N x 1 x 2, as OpenCV has them.",
     .array_ndim = 2},
};

static const pxf_arg_info min_area_rect_args[] = {
    {"corners", "Whether to give its corners instead: 4 x 2, in the order of cv2.boxPoints.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
};

static pxf_status describe_rectangle(const pxf_batch_call *call, size_t place,
                                     const pxf_value *args, void *own) {
    pxf_rectangle_job *job = own;
    PXF_TRY(pxf_input_points(call, 0, place, &job->points));
    job->gives_corners = pxf_int(args);
    return PXF_OK;
}

static void carve_rectangle(void *own, pxf_carver *carver) {
    pxf_rectangle_job *job = own;
    for (size_t side = 0; side < PXF_COUNT_OF(job->hull.chains); side++) {
        job->hull.chains[side] = pxf_carve(carver, (size_t)job->points.count, sizeof(uint64_t));
        job->hull.lengths[side] = pxf_carve(
            carver, PXF_DIV_UP((size_t)job->points.count, PXF_HULL_PIECE), sizeof(int32_t));
    }
}

static pxf_status run_rectangle_jobs(pxf_job_list *list, pxf_batch **output) {
    PXF_TRY(pxf_job_list_describe(list, describe_rectangle));
    PXF_TRY(pxf_job_list_scratch(list, carve_rectangle));
    PXF_TRY(pxf_int(list->call->node->args.shared)
                ? pxf_job_list_fixed(list, PXF_FLOAT32, PXF_RECTANGLE_CORNERS, 2, output)
                : pxf_job_list_fixed(list, PXF_FLOAT32, PXF_RECTANGLE_NUMBERS, 0, output));
    PXF_FOR_WANTED (place, list) {
        ((pxf_rectangle_job *)pxf_job_at(list, place))->out = pxf_result_at(*output, place);
    }
    return pxf_job_list_run(list, pxf_rectangle_on_cpu, &(pxf_job_launch){&rectangle_find, NULL, 0},
                            1);
}

static pxf_status run_min_area_rect(const pxf_batch_call *call, pxf_batch **output) {
    return pxf_with_job_list(call, sizeof(pxf_rectangle_job), run_rectangle_jobs, output);
}

const pxf_op pxf_op_min_area_rect = {
    .info.name = "min_area_rect",
    .info.help =
        "Gives the rectangle of least area around the points, as float32: its centre's x and y, "
        "width, height, and angle in degrees from -90 to under 0. That is OpenCV 5's "
        "cv2.minAreaRect, within 1e-5 of the points' extent; some releases of OpenCV 4 add 90 "
        "degrees and swap the sides. Where several rectangles have nearly that area, as around an "
        "acute triangle, it may be another of them. No points give a rectangle of no size at (0, "
        "0), and "
        "a point that is not finite gives NaN.",
    PXF_OP_INPUTS(min_area_rect_inputs, 1),
    PXF_OP_ARGS(min_area_rect_args),
    .run = run_min_area_rect,
};
