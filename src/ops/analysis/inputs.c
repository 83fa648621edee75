#include "ops/analysis/inputs.h"

pxf_status pxf_input_rows(const pxf_batch_call *call, size_t input, size_t place,
                          int32_t max_columns, pxf_rows *rows) {
    const pxf_batch *batch = call->inputs[input];
    const pxf_dims dims = pxf_batch_dims(batch, place);
    const int32_t ndim = pxf_format_ndim(&batch->format);
    *rows = (pxf_rows){.dtype = batch->format.dtype};
    if (ndim == 1 && dims.shape[0] == 0)
        return PXF_OK;
    if (ndim != 2 && (ndim != 3 || dims.shape[1] != 1))
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %d dimensions; it must be a table with 2",
                        pxf_batch_call_input_name(call, input), ndim);
    const int64_t count = dims.shape[0], columns = dims.shape[ndim - 1];
    if (count > PXF_MAX_TABLE_ROWS || columns > max_columns)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "%s is %lldx%lld; the limits are %d rows and %d columns",
                        pxf_batch_call_input_name(call, input), (long long)count,
                        (long long)columns, PXF_MAX_TABLE_ROWS, max_columns);
    *rows = (pxf_rows){.data = batch->samples[place].image.data,
                       .row_stride = dims.strides[0],
                       .column_stride = dims.strides[ndim - 1],
                       .count = (int32_t)count,
                       .columns = (int32_t)columns,
                       .dtype = batch->format.dtype};
    return PXF_OK;
}

pxf_status pxf_input_points(const pxf_batch_call *call, size_t input, size_t place,
                            pxf_rows *points) {
    PXF_TRY(pxf_input_rows(call, input, place, INT32_MAX, points));
    if (points->count && points->columns != 2 && points->columns != PXF_KEYPOINT_COLUMNS)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "%s has %d columns; it must have 2, for x and y, or the %d of sift's "
                        "keypoints",
                        pxf_batch_call_input_name(call, input), points->columns,
                        PXF_KEYPOINT_COLUMNS);
    return PXF_OK;
}

pxf_status pxf_input_slices(const pxf_batch_call *call, size_t input, size_t place,
                            pxf_slices *slices) {
    const pxf_batch *batch = call->inputs[input];
    const pxf_dims dims = pxf_batch_dims(batch, place);
    const char *letters = pxf_format_letters(&batch->format);
    if (!*letters && pxf_format_ndim(&batch->format) == 2)
        letters = "HW";
    const char *deep = strpbrk(letters, "DF"), *plane = strstr(letters, "HW");
    if (!plane || (deep && (deep > plane || strpbrk(deep + 1, "DF"))))
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "%s has the layout \"%s\"; it must have HW, and may have one of D and F "
                        "before that",
                        pxf_batch_call_input_name(call, input), letters);
    *slices = (pxf_slices){
        .first = {.data = batch->samples[place].image.data, .dtype = batch->format.dtype}};
    const int64_t depth = deep ? dims.shape[deep - letters] : 1;
    if (!pxf_dims_image(&dims, letters, &slices->first) || depth < 1 || depth > PXF_MAX_SIDE)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "%s, as %s, must have 1 to %d channels, sides of 1 to %d, and at most %d "
                        "pixels in an image%s",
                        pxf_batch_call_input_name(call, input), letters, PXF_MAX_CHANNELS,
                        PXF_MAX_SIDE, PXF_MAX_PIXELS,
                        !deep && strchr(letters, 'C')
                            ? "; give a stack of images the layout NHW, and a volume DHW"
                            : "");
    slices->depth = (int32_t)depth;
    slices->stride_z = deep ? dims.strides[deep - letters] : 0;
    return PXF_OK;
}

pxf_status pxf_input_image(const pxf_batch_call *call, size_t input, size_t place,
                           pxf_image *image) {
    const char *letters = pxf_format_letters(&call->inputs[input]->format);
    if (strpbrk(letters, "DF"))
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has the layout \"%s\"; it must be a single image",
                        pxf_batch_call_input_name(call, input), letters);
    pxf_slices slices;
    PXF_TRY(pxf_input_slices(call, input, place, &slices));
    *image = slices.first;
    return PXF_OK;
}

pxf_status pxf_input_mask(const pxf_batch_call *call, size_t place, pxf_slices *mask) {
    if (call->input_count < 2)
        return PXF_OK;
    pxf_slices image;
    PXF_TRY(pxf_input_slices(call, 0, place, &image));
    PXF_TRY(pxf_input_slices(call, 1, place, mask));
    const pxf_shape own = mask->first.shape, wanted = image.first.shape;
    if (own.channels != 1)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has %d channels; it must have 1",
                        pxf_batch_call_input_name(call, 1), own.channels);
    if (own.height != wanted.height || own.width != wanted.width)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s is %dx%d, and %s is %dx%d",
                        pxf_batch_call_input_name(call, 1), own.height, own.width,
                        pxf_batch_call_input_name(call, 0), wanted.height, wanted.width);
    if (mask->depth != image.depth)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s has a depth of %d, and %s of %d",
                        pxf_batch_call_input_name(call, 1), mask->depth,
                        pxf_batch_call_input_name(call, 0), image.depth);
    return PXF_OK;
}
