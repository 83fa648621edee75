#include "ops/batch_run.h"
#include "ops/tone/counts_run.h"
#include "ops/tone/masks.h"

#include <float.h>

enum {
    IMAGE,
    MASK,
};

enum {
    HIST_SIZE,
    RANGES,
};

static const pxf_input_info histogram_inputs[] = {
    {"inpt", "The images."},
    {"mask", "One channel of uint8 or bool: only pixels where it is not zero are counted."},
};

static const pxf_arg_info histogram_args[] = {
    {"hist_size", "How many bins, of equal width.", PXF_ARG_INT, .min = 1, .max = 1 << 16,
     PXF_DEFAULT(PXF_TABLE_LEVELS)},
    {"ranges",
     "(low, high): values from low up to, but not including, high are counted. By default all of "
     "an integer type, and for floating point 0 to 1 with both ends.",
     PXF_ARG_FLOAT, .min_count = 2, .max_count = 2, .min = -(double)FLT_MAX, .max = (double)FLT_MAX,
     .per_sample = true},
};

static pxf_status check(const pxf_value *args) {
    const double *range = args[RANGES].numbers;
    if (args[RANGES].count && !((float)range[0] < (float)range[1]))
        return pxf_fail(PXF_ERROR_ARGUMENT, "ranges is (%g, %g); low must be below high", range[0],
                        range[1]);
    return PXF_OK;
}

static pxf_bins bins_for(const pxf_value *args, pxf_dtype dtype) {
    const int32_t count = pxf_int(&args[HIST_SIZE]);
    const double *range = args[RANGES].numbers;
    if (args[RANGES].count) /* in float32, as OpenCV takes them */
        return pxf_equal_bins(count, (double)(float)range[0], (double)(float)range[1]);
    if (!pxf_dtype_is_float(dtype))
        return pxf_equal_bins(count, 0, 1 << 8 * pxf_dtype_size(dtype));
    pxf_bins bins = pxf_equal_bins(count, 0, 1);
    bins.high += DBL_EPSILON;
    return bins;
}

static pxf_status make_task(const pxf_batch_call *call, size_t place, const pxf_value *args,
                            void *context, pxf_sample_task *own) {
    const pxf_batch *result = context;
    own->routine = &pxf_counts_routine;
    own->task.in = call->inputs[IMAGE]->samples[place].image;
    own->task.out.data = result->samples[place].image.data;
    if (call->input_count > MASK)
        own->task.other = call->inputs[MASK]->samples[place].image;
    *PXF_PARAMS_OF(&own->task, pxf_bins) = bins_for(args, own->task.in.dtype);
    return PXF_OK;
}

static pxf_status make_result(const pxf_batch_call *call, pxf_batch **result) {
    const pxf_batch *images = call->inputs[IMAGE];
    const int64_t bins = pxf_int(&call->node->args.shared[HIST_SIZE]);
    const bool has_channels = images->format.layout != PXF_LAYOUT_HW;
    const pxf_format format = pxf_tensor_format(PXF_INT32, "", 1 + has_channels);
    PXF_TRY(pxf_batch_call_output(call, format, result));
    for (size_t i = 0; i < call->count; i++) {
        (*result)->dims[i].shape[0] = images->samples[i].image.shape.channels;
        (*result)->dims[i].shape[has_channels] = bins;
        (*result)->samples[i].image.dtype = PXF_INT32;
    }
    return pxf_batch_allocate(*result, call->stream, 0, 0);
}

static pxf_status run(const pxf_batch_call *call, pxf_batch **outputs) {
    PXF_TRY(pxf_batch_call_check_images(call, IMAGE));
    if (call->input_count > MASK) {
        const pxf_dtype dtype = call->inputs[MASK]->format.dtype;
        if (dtype != PXF_UINT8 && dtype != PXF_BOOL)
            return pxf_fail(PXF_ERROR_ARGUMENT, "mask is %s; it must be uint8 or bool",
                            pxf_dtype_names[dtype]);
        PXF_TRY(pxf_tone_check_mask(call, MASK));
    }
    PXF_TRY(make_result(call, outputs));
    return pxf_batch_run_tasks(call, make_task, *outputs, outputs, 1);
}

const pxf_op pxf_op_histogram = {
    .info.name = "histogram",
    .info.help =
        "Counts each channel's values as cv2.calcHist does with a mask; with none, that may "
        "put a value on an edge into the other bin. A sample's result "
        "is int32, of the shape (channels, hist_size), or (hist_size,) for HW.",
    PXF_OP_INPUTS(histogram_inputs, 1),
    PXF_OP_ARGS(histogram_args),
    .check = check,
    .run = run,
};
