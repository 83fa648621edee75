#include "device/tensor.h"
#include "ops/batch_call.h"
#include "ops/math/pack.h"

#include <pixfeed/graph.h>
#include <stdio.h>

static const char *const axis_names[] = {"F", "D", NULL};

static pxf_status check_inputs(const pxf_batch_call *call) {
    const pxf_batch *first = call->inputs[0];
    if (pxf_format_ndim(&first->format) >= PXF_MAX_DIMS - 1)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the inputs have %d dimensions; they may have up to %d",
                        pxf_format_ndim(&first->format), PXF_MAX_DIMS - 2);
    for (size_t i = 1; i < call->input_count; i++) {
        const pxf_batch *own = call->inputs[i];
        char name[sizeof "input 18446744073709551615"];
        (void)snprintf(name, sizeof name, "input %zu", i);
        PXF_TRY(pxf_check_same_format(&own->format, name, &first->format, "input 0"));
        for (size_t place = 0; place < call->count; place++) {
            const pxf_dims dims = pxf_batch_dims(own, place), model = pxf_batch_dims(first, place);
            if (call->wanted[place] && memcmp(dims.shape, model.shape, sizeof dims.shape) != 0)
                return pxf_fail(PXF_ERROR_ARGUMENT, "sample %zu: %s is %s, and input 0 is %s",
                                place, name, pxf_describe_shape(own, place).text,
                                pxf_describe_shape(first, place).text);
        }
    }
    return PXF_OK;
}

/* A copy of every sample's inputs in turn. */
static pxf_status pack_inputs(const pxf_batch_call *call, pxf_batch **packed) {
    const pxf_format *format = &call->inputs[0]->format;
    const pxf_format plain = pxf_tensor_format(format->dtype, "", pxf_format_ndim(format));
    pxf_batch *all = NULL;
    PXF_TRY(pxf_batch_create(call->context, plain, call->count * call->input_count, &all));
    for (size_t i = 0; i < all->count; i++) {
        const pxf_batch *input = call->inputs[i % call->input_count];
        const size_t place = i / call->input_count;
        if (call->wanted[place]) {
            pxf_sample_share(&all->samples[i], &input->samples[place]);
            all->dims[i] = pxf_batch_dims(input, place);
        } else {
            all->samples[i].error.status = PXF_ABSENT;
        }
    }
    const pxf_status status = pxf_pack(all, call->stream, call->threads, packed);
    pxf_batch_release(all);
    return status;
}

static pxf_format stacked_format(const pxf_format *format, const char *axis) {
    const char *own = pxf_format_letters(format);
    char letters[PXF_MAX_DIMS + 1] = "";
    if (*own && !strstr(own, axis))
        (void)snprintf(letters, sizeof letters, "%s%s", axis, own);
    return pxf_tensor_format(format->dtype, letters, pxf_format_ndim(format) + 1);
}

static void describe_stack(const pxf_batch *packed, size_t first, size_t count, pxf_dims *dims) {
    const pxf_sample *parts = &packed->samples[first];
    dims->shape[0] = (int64_t)count;
    memcpy(dims->shape + 1, packed->dims[first].shape, packed->format.ndim * sizeof *dims->shape);
    (void)pxf_dims_pack(dims, packed->format.ndim + 1, packed->format.dtype);
    if (count > 1) /* in a ragged batch the parts are aligned, with gaps */
        dims->strides[0] = parts[1].image.data - parts[0].image.data;
}

static pxf_status run_stack(const pxf_batch_call *call, pxf_batch **output) {
    PXF_TRY(check_inputs(call));
    const char *axis = axis_names[pxf_int(call->node->args.shared)];
    PXF_TRY(pxf_batch_call_output(call, stacked_format(&call->inputs[0]->format, axis), output));
    pxf_batch *packed = NULL;
    PXF_TRY(pack_inputs(call, &packed));
    for (size_t place = 0; place < call->count; place++) {
        if (!call->wanted[place])
            continue;
        pxf_sample_share(&(*output)->samples[place], &packed->samples[place * call->input_count]);
        describe_stack(packed, place * call->input_count, call->input_count,
                       &(*output)->dims[place]);
    }
    pxf_batch_release(packed);
    return PXF_OK;
}

static const pxf_input_info stack_inputs[] = {
    {"*inputs",
     "Images or other tensors, with one dtype and layout, and one shape in each sample."},
};

static const pxf_arg_info stack_args[] = {
    {"axis_name",
     "The new dimension's letter: frames of a clip, or slices of a volume. If the inputs have it "
     "already, or have no letters, the result has none.",
     PXF_ARG_CHOICE, .choices = axis_names, PXF_DEFAULT(0)},
};

const pxf_op pxf_op_stack = {
    .info.name = "stack",
    .info.help = "Copies each sample's inputs into one tensor, along a new first dimension, as "
                 "numpy.stack does. So images become a clip or a volume.",
    .info.needs_graph = true,
    .info.inputs = stack_inputs,
    .info.min_inputs = 1,
    .info.max_inputs = PXF_MAX_INPUTS,
    PXF_OP_ARGS(stack_args),
    .run = run_stack,
};
