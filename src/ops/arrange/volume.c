#include "ops/arrange/volume.h"

#include "device/tensor.h"
#include "ops/batch_run.h"

__attribute__((flatten)) static pxf_status resize_on_cpu(const pxf_task *shared) {
    const pxf_task task = *shared; /* a copy, which the output cannot alias */
    const pxf_volume volume = *PXF_PARAMS_OF(shared, const pxf_volume);
    for (int32_t z = 0; z < volume.out_size[PXF_VOLUME_D]; z += PXF_VOLUME_RUN)
        for (int32_t y = 0; y < volume.out_size[PXF_VOLUME_H]; y++)
            for (int32_t channel = 0; channel < volume.out_size[PXF_VOLUME_C]; channel++)
                for (int32_t x = 0; x < volume.out_size[PXF_VOLUME_W]; x++)
                    pxf_resize_column(&task, &volume, z, y, x, channel);
    return PXF_OK;
}

PXF_IMPORT_KERNEL(volume, resize_volumes, PXF_VOLUME_THREADS);

static uint32_t column_blocks(const pxf_task *task) {
    const pxf_volume *volume = PXF_PARAMS_OF(task, const pxf_volume);
    const int32_t runs = PXF_DIV_UP(volume->out_size[PXF_VOLUME_D], PXF_VOLUME_RUN);
    return (uint32_t)runs * PXF_DIV_UP(pxf_slice_elements(volume), PXF_VOLUME_THREADS);
}

static pxf_status resize_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, &resize_volumes, column_blocks, tasks, count);
}

static const pxf_routine routine = {"resize_volume", resize_on_cpu, resize_on_gpu, NULL};

enum {
    SIZE,
    INTERPOLATION,
    ALIGN_CORNERS,
};

static const char axis_letters[] = "DHWC";
static const char *const filter_names[] = {"nearest", "nearest-exact", "trilinear", "area", NULL};

/* Which of the format's dimensions an axis is; -1 for channels that it does not have. */
static ptrdiff_t dimension_of(const pxf_format *format, int axis) {
    const char *letter = strchr(format->letters, axis_letters[axis]);
    return letter ? letter - format->letters : -1;
}

static pxf_status check_format(const pxf_format *format, pxf_volume_filter filter) {
    const char *letters = pxf_format_letters(format);
    if (!strchr(letters, 'D') || !strchr(letters, 'H') || !strchr(letters, 'W') ||
        strchr(letters, 'F'))
        return pxf_fail(
            PXF_ERROR_ARGUMENT,
            "the input's layout is \"%s\"; it must be a volume's, such as DHWC, CDHW or "
            "DHW, which as_tensor(array, layout) gives",
            letters);
    const bool fits_float = format->dtype == PXF_FLOAT32 ||
                            (pxf_dtype_size(format->dtype) <= 2 && format->dtype != PXF_BOOL);
    if (filter >= PXF_VOLUME_TRILINEAR && !fits_float)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "the input is %s, which only nearest and nearest-exact take; %s takes "
                        "float32 and numbers of up to 16 bits",
                        pxf_dtype_names[format->dtype], filter_names[filter]);
    return PXF_OK;
}

static pxf_status shape_result(const pxf_batch_call *call, size_t place, pxf_dims *dims) {
    const pxf_batch *input = call->inputs[0];
    pxf_value room[PXF_MAX_ARGS];
    const pxf_value *args = NULL;
    PXF_TRY(pxf_batch_call_args(call, place, room, &args));
    *dims = input->dims[place];
    double elements = 1;
    for (int axis = 0; axis <= PXF_VOLUME_C; axis++) {
        const ptrdiff_t dimension = dimension_of(&input->format, axis);
        if (dimension < 0)
            continue;
        if (dims->shape[dimension] < 1 || dims->shape[dimension] > PXF_MAX_SIDE)
            return pxf_fail(PXF_ERROR_ARGUMENT,
                            "sample %zu is %s; each extent must be from 1 to %d", place,
                            pxf_describe_shape(input, place).text, PXF_MAX_SIDE);
        if (axis != PXF_VOLUME_C)
            dims->shape[dimension] = (int64_t)args[SIZE].numbers[axis % args[SIZE].count];
        elements *= (double)dims->shape[dimension];
    }
    if (elements > INT32_MAX)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "sample %zu: a result of %.0f elements is past the limit of %d", place,
                        elements, INT32_MAX);
    return PXF_OK;
}

static pxf_status make_task(const pxf_batch_call *call, size_t place, const pxf_value *args,
                            void *result, pxf_sample_task *own) {
    const pxf_batch *input = call->inputs[0], *output = result;
    own->routine = &routine;
    own->task.in = (pxf_image){input->samples[place].image.data, .dtype = input->format.dtype};
    own->task.out.data = output->samples[place].image.data;
    pxf_volume *volume = PXF_PARAMS_OF(&own->task, pxf_volume);
    const int32_t aligns = pxf_int(&args[ALIGN_CORNERS]);
    volume->filter = (pxf_volume_filter)pxf_int(&args[INTERPOLATION]);
    volume->centering = volume->filter == PXF_VOLUME_NEAREST || aligns ? 0 : 0.5F;
    volume->out_size[PXF_VOLUME_C] = 1;
    for (int axis = 0; axis <= PXF_VOLUME_C; axis++) {
        const ptrdiff_t dimension = dimension_of(&input->format, axis);
        if (dimension < 0)
            continue;
        volume->in_strides[axis] = input->dims[place].strides[dimension];
        volume->out_strides[axis] = output->dims[place].strides[dimension];
        volume->out_size[axis] = (int32_t)output->dims[place].shape[dimension];
    }
    for (int axis = 0; axis < PXF_VOLUME_C; axis++) {
        volume->in_size[axis] =
            (int32_t)input->dims[place].shape[dimension_of(&input->format, axis)];
        volume->scales[axis] = (float)(volume->in_size[axis] - aligns) /
                               (float)PXF_MAX(volume->out_size[axis] - aligns, 1);
    }
    return PXF_OK;
}

static pxf_status run_resize(const pxf_batch_call *call, pxf_batch **output) {
    const pxf_format *format = &call->inputs[0]->format;
    PXF_TRY(
        check_format(format, (pxf_volume_filter)pxf_int(&call->node->args.shared[INTERPOLATION])));
    PXF_TRY(pxf_batch_call_output(call, *format, output));
    for (size_t place = 0; place < call->count; place++)
        if (call->wanted[place])
            PXF_TRY(shape_result(call, place, &(*output)->dims[place]));
    PXF_TRY(pxf_batch_allocate(*output, call->stream, 0, 0));
    return pxf_batch_run_tasks(call, make_task, *output, output, 1);
}

static pxf_status check_resize(const pxf_value *args) {
    if (args[SIZE].count == 2)
        return pxf_fail(PXF_ERROR_ARGUMENT, "size has 2 numbers; it takes 1 or 3");
    if (pxf_int(&args[ALIGN_CORNERS]) && pxf_int(&args[INTERPOLATION]) != PXF_VOLUME_TRILINEAR)
        return pxf_fail(PXF_ERROR_ARGUMENT, "align_corners needs interpolation to be trilinear");
    return PXF_OK;
}

static const pxf_input_info volume_inputs[] = {
    {"inpt", "Volumes, with the dimensions D, H and W, and any number of channels, in any order."},
};

static const pxf_arg_info volume_args[] = {
    {"size", "(depth, height, width), or one number for all.", PXF_ARG_INT, .min_count = 1,
     .max_count = 3, .min = 1, .max = PXF_MAX_SIDE, .required = true, .per_sample = true},
    {"interpolation", "The filter. Only area antialiases, and the first two take any dtype.",
     PXF_ARG_CHOICE, .choices = filter_names, PXF_DEFAULT(PXF_VOLUME_TRILINEAR)},
    {"align_corners",
     "Whether the centres of the corner voxels stay in place, and not their edges.", PXF_ARG_BOOL,
     PXF_DEFAULT(false)},
};

const pxf_op pxf_op_resize_volume = {
    .info.name = "resize_volume",
    .info.help =
        "Resizes volumes along all three axes, as torch.nn.functional.interpolate does on a CPU; "
        "`resize` takes each slice on its own. The nearest filters are exact. Otherwise float32 is "
        "within 2e-7 of the value range for each voxel of the longest side, and other dtypes are "
        "resampled as float32 and rounded once.",
    PXF_OP_INPUTS(volume_inputs, 1),
    PXF_OP_ARGS(volume_args),
    .check = check_resize,
    .run = run_resize,
};
