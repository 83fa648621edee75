#include "ops/annotations/mask.h"

#include "ops/annotations/mask_pixel.h"

/* The value as an element of a mask. */
static pxf_status fill_bits(pxf_dtype dtype, int32_t value, uint64_t *bits) {
    const bool is_signed =
        dtype == PXF_INT8 || dtype == PXF_INT16 || dtype == PXF_INT32 || dtype == PXF_INT64;
    const int width = dtype == PXF_BOOL ? 1 : PXF_MIN(8 * pxf_dtype_size(dtype), 32) - is_signed;
    const int64_t end = (int64_t)1 << width;
    *bits = 0;
    if (dtype == PXF_FLOAT64)
        memcpy(bits, &(double){value}, sizeof *bits);
    else if (pxf_dtype_is_float(dtype))
        *bits = pxf_encode_value(dtype, (float)value);
    else if (value < end && value >= (is_signed ? -end : 0))
        *bits = (uint64_t)(int64_t)value;
    else
        return pxf_fail(PXF_ERROR_ARGUMENT, "mask_fill is %d, which a mask of %s cannot hold",
                        value, pxf_dtype_names[dtype]);
    return PXF_OK;
}

static int find_arg(const pxf_op *op, const char *name) {
    for (size_t i = 0; i < op->info.arg_count; i++)
        if (strcmp(op->args[i].name, name) == 0)
            return (int)i;
    return -1;
}

pxf_status pxf_mask_adapt_args(const pxf_op *op, pxf_call *call, pxf_mask_args *room) {
    call->args = memcpy(room->values, call->args, op->info.arg_count * sizeof *call->args);
    const int interpolation = find_arg(op, "interpolation");
    const char *const *choices = interpolation >= 0 ? op->args[interpolation].choices : NULL;
    for (size_t i = 0; choices && choices[i]; i++)
        if (strcmp(choices[i], "nearest") == 0) {
            room->nearest = (double)i;
            room->values[interpolation] = (pxf_value){1, &room->nearest};
        }

    const int fill = PXF_MAX(find_arg(op, "fill"), find_arg(op, "border_value"));
    const int mask_fill = find_arg(op, "mask_fill");
    if (fill < 0)
        return PXF_OK;
    const pxf_mask_part *part = call->builder->mask;
    uint64_t bits = 0;
    PXF_TRY(fill_bits(part->dtype, mask_fill < 0 ? 0 : pxf_int(&call->args[mask_fill]), &bits));
    for (int32_t channel = 0; channel < PXF_MAX_CHANNELS; channel++)
        room->fill[channel] = (uint8_t)(bits >> 8 * (part->first_byte + channel));
    room->values[fill] = (pxf_value){call->picture->shape.channels, room->fill};
    return PXF_OK;
}

PXF_IMPORT_KERNEL(mask, resize_mask, PXF_PIXEL_THREADS);

static pxf_status resize_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_pixel(work, &resize_mask, tasks, count);
}

static pxf_status resize_on_cpu(const pxf_task *task) {
    const pxf_image in = task->in, out = task->out;
    int64_t *offsets = task->work;
    for (int32_t x = 0; x < out.shape.width; x++)
        offsets[x] = pxf_mask_source(task->params[PXF_X], x, in.shape.width) * in.stride_x;
    for (int32_t y = 0; y < out.shape.height; y++) {
        const int32_t row = pxf_mask_source(task->params[PXF_Y], y, in.shape.height);
        for (int32_t channel = 0; channel < out.shape.channels; channel++) {
            const uint8_t *from = pxf_element_at(&in, row, 0, channel);
            uint8_t *to = pxf_element_at(&out, y, 0, channel);
            for (int32_t x = 0; x < out.shape.width; x++)
                to[x * out.stride_x] = from[offsets[x]];
        }
    }
    return PXF_OK;
}

static const pxf_routine resize_routine = {"resize_mask", resize_on_cpu, resize_on_gpu, NULL};

pxf_status pxf_mask_resize(pxf_call *call, int32_t height, int32_t width) {
    const pxf_shape old = call->picture->shape;
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &resize_routine, (pxf_shape){height, width, old.channels},
                           &instruction));
    instruction->task.params[PXF_Y] = (float)old.height / (float)height;
    instruction->task.params[PXF_X] = (float)old.width / (float)width;
    instruction->work_size = (size_t)width * sizeof(int64_t);
    return PXF_OK;
}
