#include "ops/draw/canvas.h"
#include "ops/draw/inpaint_run.h"

pxf_status pxf_check_shells(const uint32_t *sizes) {
    for (int32_t shell = PXF_INPAINT_DEEPEST * PXF_SHELLS_A_PIXEL + 1; shell < PXF_SHELLS; shell++)
        if (sizes[shell])
            return pxf_fail(PXF_ERROR_ARGUMENT,
                            "mask has a pixel that is more than %d from any outside it",
                            PXF_INPAINT_DEEPEST);
    return PXF_OK;
}

static const pxf_input_info inpaint_inputs[] = {
    {"image", "It is not changed: the result is a copy."},
    {"mask",
     "(H, W) or (H, W, 1), and not zero where pixels are to be replaced. None of those may be more "
     "than 2,048 "
     "from one that stays. If none stays, none is replaced.",
     2},
};

static const pxf_arg_info inpaint_args[] = {
    {"inpaint_radius", "How far a pixel looks. It is rounded.", PXF_ARG_FLOAT, .min = 1, .max = 100,
     PXF_DEFAULT(3), .per_sample = true},
};

static pxf_status read_job(const pxf_batch_call *call, size_t place, const pxf_value *args,
                           void *jobs) {
    pxf_inpaint_job *job = (pxf_inpaint_job *)jobs + place;
    job->radius = (int32_t)lrint(args->numbers[0]);
    PXF_TRY(pxf_masks_input(call, 1, place, 1, &job->mask));
    return job->mask.shape[0] ? PXF_OK : pxf_fail(PXF_ERROR_ARGUMENT, "mask is empty");
}

static pxf_status run_job(void *jobs, size_t place) {
    return pxf_inpaint_on_cpu(((const pxf_inpaint_job *)jobs)[place]);
}

static pxf_status fill(const pxf_batch_call *call, pxf_inpaint_job *jobs, pxf_batch *canvas) {
    PXF_TRY(pxf_batch_call_visit(call, read_job, jobs));
    for (size_t place = 0; place < call->count; place++)
        if (call->wanted[place])
            jobs[place].image = canvas->samples[place].image;
    return call->context->gpu ? pxf_inpaint_on_gpu(call, jobs, canvas)
                              : pxf_batch_run_each(call, run_job, jobs);
}

static pxf_status run_inpaint(const pxf_batch_call *call, pxf_batch **output) {
    PXF_TRY(pxf_canvas_make(call, output));
    pxf_inpaint_job *jobs = calloc(call->count + 1, sizeof *jobs);
    const pxf_status status = jobs ? fill(call, jobs, *output) : pxf_fail_memory("a batch");
    free(jobs);
    return status;
}

const pxf_op pxf_op_inpaint = {
    .info.name = "inpaint",
    .info.help = "Fills holes from their edges inwards, with the weights of cv2.INPAINT_TELEA. It "
                 "is not equal to that: pixels are filled in parallel, in order of their exact "
                 "depth, and OpenCV's gradient term of up to 1.4 levels is left out. In photos "
                 "with holes up to 80 pixels wide, filled pixels differ from OpenCV's by 2 to 5 "
                 "levels of 255 on average, and single ones by over 100. They are on average no "
                 "further from the true pixels than OpenCV's. It waits for the GPU.",
    PXF_OP_INPUTS(inpaint_inputs, 2),
    PXF_OP_ARGS(inpaint_args),
    .run = run_inpaint,
};
