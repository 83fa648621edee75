#include "ops/batch_call.h"

pxf_status pxf_batch_call_args(const pxf_batch_call *call, size_t place, pxf_value *room,
                               const pxf_value **args) {
    const pxf_status status =
        pxf_args_for_sample(call->node->op, &call->node->args, call->values, place, room, args);
    if (status != PXF_OK)
        pxf_prefix_error("sample %zu", place);
    return status;
}

pxf_status pxf_batch_call_visit(const pxf_batch_call *call, pxf_sample_visitor *visit,
                                void *context) {
    for (size_t place = 0; place < call->count; place++) {
        if (!call->wanted[place])
            continue;
        pxf_value room[PXF_MAX_ARGS];
        const pxf_value *args = NULL;
        PXF_TRY(pxf_batch_call_args(call, place, room, &args));
        const pxf_status status = visit(call, place, args, context);
        if (status != PXF_OK) {
            pxf_prefix_error("sample %zu", place);
            return status;
        }
    }
    return PXF_OK;
}

pxf_random pxf_batch_call_random(const pxf_batch_call *call, size_t place) {
    const uint64_t key = pxf_random_split(call->random_key, call->numbers[place]);
    return (pxf_random){pxf_random_split(key, call->node->random_step), 0};
}

pxf_status pxf_batch_call_check_images(const pxf_batch_call *call, size_t input) {
    const pxf_status status = pxf_batch_check_images(call->inputs[input]);
    if (status != PXF_OK)
        pxf_prefix_error("%s", pxf_batch_call_input_name(call, input));
    return status;
}

pxf_status pxf_batch_call_check_sizes(const pxf_batch_call *call, size_t input) {
    PXF_TRY(pxf_batch_call_check_images(call, input));
    for (size_t i = 0; i < call->count; i++) {
        const pxf_shape own = call->inputs[input]->samples[i].image.shape;
        const pxf_shape first = call->inputs[0]->samples[i].image.shape;
        if (call->wanted[i] && (own.height != first.height || own.width != first.width))
            return pxf_fail(PXF_ERROR_ARGUMENT, "sample %zu: %s is %dx%d, and %s is %dx%d", i,
                            pxf_batch_call_input_name(call, input), own.height, own.width,
                            pxf_batch_call_input_name(call, 0), first.height, first.width);
    }
    return PXF_OK;
}

pxf_status pxf_batch_call_images_like(const pxf_batch_call *call, const pxf_batch *like,
                                      pxf_format format, int32_t channels, pxf_batch **output) {
    PXF_TRY(pxf_batch_call_output(call, format, output));
    for (size_t i = 0; i < call->count; i++) {
        pxf_shape shape = like->samples[i].image.shape;
        shape.channels = channels ? channels : shape.channels;
        if (call->wanted[i])
            (*output)->samples[i].image = pxf_image_packed(NULL, shape, format);
    }
    return pxf_batch_allocate(*output, call->stream, 0, 0);
}

pxf_status pxf_batch_call_output(const pxf_batch_call *call, pxf_format format,
                                 pxf_batch **output) {
    PXF_TRY(pxf_batch_create(call->context, format, call->count, output));
    for (size_t i = 0; i < call->count; i++)
        (*output)->samples[i].error.status = call->wanted[i] ? PXF_OK : PXF_ABSENT;
    return PXF_OK;
}
