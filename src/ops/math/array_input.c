#include "ops/math/array_input.h"

static const char *name_of(const pxf_batch_call *call, size_t input) {
    return pxf_batch_call_input_name(call, input);
}

static pxf_status take(const pxf_batch_call *call, size_t input, size_t place, int32_t ndim,
                       pxf_array *array) {
    *array = (pxf_array){NULL};
    if (input >= call->input_count)
        return PXF_OK;
    const pxf_batch *batch = call->inputs[input];
    const pxf_dims dims = pxf_batch_dims(batch, place);
    const int32_t own_ndim = pxf_format_ndim(&batch->format), missing = ndim - own_ndim;
    if (own_ndim && dims.shape[0] == 0)
        return PXF_OK;
    if (missing != 0 && missing != 1)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %d dimensions; it must have %d",
                        name_of(call, input), own_ndim, ndim);
    *array = (pxf_array){batch->samples[place].image.data, {0}, {1, 1, 1}, batch->format.dtype};
    for (int32_t axis = 0; axis < own_ndim; axis++) {
        if (dims.shape[axis] > INT32_MAX)
            return pxf_fail(PXF_ERROR_ARGUMENT, "%s has a dimension of %lld, which is too long",
                            name_of(call, input), (long long)dims.shape[axis]);
        array->shape[missing + axis] = (int32_t)dims.shape[axis];
        array->strides[missing + axis] = dims.strides[axis];
    }
    return PXF_OK;
}

static pxf_status check_rows(const char *name, const pxf_array *array, int32_t most) {
    if (array->shape[0] > most)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %d entries; the limit is %d", name,
                        array->shape[0], most);
    return PXF_OK;
}

pxf_status pxf_array_input(const pxf_batch_call *call, size_t input, size_t place,
                           int32_t most_rows, pxf_array *array) {
    PXF_TRY(take(call, input, place, call->node->op->info.inputs[input].array_ndim, array));
    return check_rows(name_of(call, input), array, most_rows);
}

pxf_status pxf_table_input(const pxf_batch_call *call, size_t input, size_t place,
                           int32_t most_rows, int32_t columns, pxf_array *array) {
    PXF_TRY(pxf_array_input(call, input, place, most_rows, array));
    const int32_t own = array->shape[call->node->op->info.inputs[input].array_ndim - 1];
    if (array->shape[0] && own != columns)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has rows of %d numbers; they must have %d",
                        name_of(call, input), own, columns);
    return PXF_OK;
}

pxf_status pxf_masks_input(const pxf_batch_call *call, size_t input, size_t place,
                           int32_t most_masks, pxf_array *array) {
    PXF_TRY(take(call, input, place, PXF_ARRAY_DIMS, array));
    const pxf_array given = *array;
    const pxf_shape image = call->inputs[0]->samples[place].image.shape;
    /* Any array of three dimensions is wrapped as HWC by default, so its letters are not enough. */
    const bool is_hwc =
        (!strcmp(pxf_format_letters(&call->inputs[input]->format), "HWC") || given.shape[2] == 1) &&
        given.shape[0] == image.height && given.shape[1] == image.width;
    for (int32_t axis = 0; is_hwc && axis < PXF_ARRAY_DIMS; axis++) {
        array->shape[(axis + 1) % PXF_ARRAY_DIMS] = given.shape[axis];
        array->strides[(axis + 1) % PXF_ARRAY_DIMS] = given.strides[axis];
    }
    if (array->shape[0] && (array->shape[1] != image.height || array->shape[2] != image.width))
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s is %dx%d, and %s is %dx%d", name_of(call, input),
                        array->shape[1], array->shape[2], name_of(call, 0), image.height,
                        image.width);
    return check_rows(name_of(call, input), array, most_masks);
}
