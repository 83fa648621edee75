#include "ops/draw/canvas.h"

#include "ops/math/pack.h"

pxf_status pxf_canvas_make(const pxf_batch_call *call, pxf_batch **canvas) {
    PXF_TRY(pxf_batch_call_check_images(call, 0));
    pxf_batch *wanted = NULL;
    PXF_TRY(pxf_batch_call_output(call, call->inputs[0]->format, &wanted));
    for (size_t place = 0; place < call->count; place++)
        if (call->wanted[place])
            pxf_batch_share_sample(wanted, place, call->inputs[0], place);
    const pxf_status status = pxf_pack(wanted, call->stream, call->threads, canvas);
    pxf_batch_release(wanted);
    return status;
}

pxf_status pxf_colors_input(const pxf_batch_call *call, size_t input, size_t place,
                            pxf_array *colors) {
    PXF_TRY(pxf_array_input(call, input, place, INT32_MAX, colors));
    if (colors->shape[0] && colors->shape[1] != 3 && colors->shape[1] != 4)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "%s has rows of %d numbers; they must have 3 for RGB, or 4 for RGBA",
                        pxf_batch_call_input_name(call, input), colors->shape[1]);
    return PXF_OK;
}
