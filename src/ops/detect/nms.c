#include "ops/batch_run.h"
#include "ops/detect/nms_run.h"
#include "ops/math/array_input.h"
#include "ops/math/result.h"

#include <float.h>
#include <math.h>

enum {
    MOST_BOXES = 1 << 18,
};

enum {
    BOXES,
    SCORES,
    IDXS,
};

enum {
    IOU_THRESHOLD,
    SCORE_THRESHOLD,
    MAX_DETECTIONS,
};

/* clang-format off */
#define BOXES_AND_SCORES \
    {"boxes", "(N, 4), as x1, y1, x2, y2. N is at most 262,144.", 2}, {"scores", "(N).", 1}
/* clang-format on */

static const pxf_input_info nms_inputs[] = {BOXES_AND_SCORES};
static const pxf_input_info batched_inputs[] = {BOXES_AND_SCORES,
                                                {"idxs", "(N): each box's class.", 1}};

static const pxf_arg_info nms_args[] = {
    {"iou_threshold",
     "A box goes if its intersection over union with a better box that stays is above this.",
     PXF_ARG_FLOAT, .min = 0, .max = 1, .required = true, .per_sample = true},
    {"score_threshold", "Only boxes with a score above this take part.", PXF_ARG_FLOAT,
     .min = -FLT_MAX, .max = FLT_MAX, .per_sample = true},
    {"max_detections", "No more than this many stay.", PXF_ARG_INT, .min = 1, .max = INT32_MAX,
     .per_sample = true},
};

static pxf_status take_column(const pxf_batch_call *call, size_t input, size_t place, int32_t boxes,
                              pxf_array *column) {
    PXF_TRY(pxf_array_input(call, input, place, MOST_BOXES, column));
    if (column->shape[0] != boxes)
        return pxf_fail(PXF_ERROR_ARGUMENT, "there are %d %s for %d boxes", column->shape[0],
                        pxf_batch_call_input_name(call, input), boxes);
    return PXF_OK;
}

static pxf_status make_job(const pxf_batch_call *call, size_t place, const pxf_value *args,
                           void *jobs) {
    pxf_nms_job *job = (pxf_nms_job *)jobs + place;
    PXF_TRY(pxf_table_input(call, BOXES, place, MOST_BOXES, 4, &job->boxes));
    const int32_t boxes = job->boxes.shape[0];
    PXF_TRY(take_column(call, SCORES, place, boxes, &job->scores));
    if (call->input_count > IDXS)
        PXF_TRY(take_column(call, IDXS, place, boxes, &job->groups));
    /* As in PyTorch, a ratio is compared with the exact threshold, and a score with the threshold
     * as the score's dtype holds it. */
    const double iou = args[IOU_THRESHOLD].numbers[0], score = args[SCORE_THRESHOLD].numbers[0];
    job->iou_threshold = (float)iou > iou ? nextafterf((float)iou, 0) : (float)iou;
    job->has_score_threshold = args[SCORE_THRESHOLD].count;
    job->score_threshold = pxf_dtype_is_float(job->scores.dtype)
                               ? pxf_round_to(job->scores.dtype, (float)score)
                               : score;
    job->most_kept =
        args[MAX_DETECTIONS].count ? PXF_MIN(pxf_int(&args[MAX_DETECTIONS]), boxes) : boxes;
    return PXF_OK;
}

typedef struct suppression {
    size_t count;
    pxf_nms_job *jobs;
    pxf_batch *kept, *kept_counts;
} suppression;

/* The result gets room for every box, and is cut short once the counts are known. */
static pxf_status plan(const pxf_batch_call *call, suppression *own) {
    PXF_TRY(pxf_batch_call_visit(call, make_job, own->jobs));
    for (size_t place = 0; place < call->count; place++)
        if (call->wanted[place])
            own->kept->dims[place].shape[0] = own->jobs[place].most_kept;
    PXF_TRY(pxf_batch_allocate(own->kept, call->stream, 0, 0));
    PXF_TRY(pxf_result_of_shape(call, PXF_INT32, (pxf_value){1, &(double){1}}, &own->kept_counts,
                                &(size_t){0}));
    for (size_t place = 0; place < call->count; place++) {
        own->jobs[place].kept = (int64_t *)own->kept->samples[place].image.data;
        own->jobs[place].kept_count = (int32_t *)own->kept_counts->samples[place].image.data;
    }
    return PXF_OK;
}

static pxf_status run_job(void *context, size_t place) {
    return pxf_nms_on_cpu(&((const suppression *)context)->jobs[place]);
}

static pxf_status record_jobs(void *context, pxf_work *work) {
    const suppression *own = context;
    return pxf_nms_record(work, own->jobs, own->count);
}

static pxf_status suppress(const pxf_batch_call *call, suppression *own) {
    PXF_TRY(plan(call, own));
    PXF_TRY(call->context->gpu ? pxf_batch_run_work(call, record_jobs, own,
                                                    (pxf_batch *[]){own->kept, own->kept_counts}, 2)
                               : pxf_batch_run_each(call, run_job, own));
    pxf_context *host = NULL;
    pxf_batch *counts = NULL;
    PXF_TRY(pxf_context_get(PXF_CPU, &host));
    PXF_TRY(pxf_batch_copy_on(own->kept_counts, host, 0, call->stream, &counts));
    for (size_t place = 0; place < call->count; place++)
        if (own->jobs[place].boxes.shape[0])
            own->kept->dims[place].shape[0] = *(const int32_t *)counts->samples[place].image.data;
    pxf_batch_release(counts);
    return PXF_OK;
}

static pxf_status run_nms(const pxf_batch_call *call, pxf_batch **output) {
    PXF_TRY(pxf_batch_call_output(call, pxf_tensor_format(PXF_INT64, "", 1), output));
    suppression own = {call->count, calloc(call->count + 1, sizeof(pxf_nms_job)), *output, NULL};
    const pxf_status status = own.jobs ? suppress(call, &own) : pxf_fail_memory("a batch");
    free(own.jobs);
    pxf_batch_release(own.kept_counts);
    return status;
}

const pxf_op pxf_op_nms = {
    .info.name = "nms",
    .info.help =
        "Non-maximum suppression. Gives the indices of the boxes that stay, as int64, from "
        "the highest score down, and of equal scores the earlier first. Boxes are read as "
        "float32, for which it equals torchvision.ops.nms on the CPU. It waits for the GPU, "
        "to learn the result's length.",
    PXF_OP_INPUTS(nms_inputs, 2),
    PXF_OP_ARGS(nms_args),
    .run = run_nms,
};

const pxf_op pxf_op_batched_nms = {
    .info.name = "batched_nms",
    .info.help = "As nms, but a box suppresses only those of its own class. It equals "
                 "torchvision.ops.batched_nms, except where that rounds a ratio across the "
                 "threshold by moving the classes apart.",
    PXF_OP_INPUTS(batched_inputs, 3),
    PXF_OP_ARGS(nms_args),
    .run = run_nms,
};
