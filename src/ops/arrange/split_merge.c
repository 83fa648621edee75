#include "ops/arrange/channels.h"
#include "ops/batch_run.h"

static pxf_plane plane_of(const pxf_image *image, int32_t channel) {
    return (pxf_plane){pxf_element_at(image, 0, 0, channel), image->stride_y, image->stride_x};
}

static size_t count_planes(const pxf_value *channels) {
    return (size_t)pxf_int(channels);
}

static pxf_status make_split(const pxf_batch_call *call, size_t place, const pxf_value *args,
                             void *outputs, pxf_sample_task *own) {
    own->routine = &pxf_split_routine;
    own->task.in = call->inputs[0]->samples[place].image;
    if (own->task.in.shape.channels != pxf_int(args))
        return pxf_fail(PXF_ERROR_ARGUMENT, "channels is %d, and the image has %d", pxf_int(args),
                        own->task.in.shape.channels);
    for (int32_t c = 0; c < pxf_int(args); c++)
        PXF_PARAMS_OF(&own->task, pxf_planes)->of[c] =
            plane_of(&((pxf_batch **)outputs)[c]->samples[place].image, 0);
    pxf_planes_settle(&own->task);
    return PXF_OK;
}

static pxf_status run_split(const pxf_batch_call *call, pxf_batch **outputs) {
    PXF_TRY(pxf_batch_call_check_images(call, 0));
    const pxf_format format = {call->inputs[0]->format.dtype, PXF_LAYOUT_HW};
    const size_t count = count_planes(call->node->args.shared);
    for (size_t i = 0; i < count; i++)
        PXF_TRY(pxf_batch_call_images_like(call, call->inputs[0], format, 1, &outputs[i]));
    return pxf_batch_run_tasks(call, make_split, outputs, outputs, count);
}

static const pxf_input_info split_inputs[] = {{"inpt", "The images."}};

static const pxf_arg_info split_args[] = {
    {"channels", "How many each image has, which is the number of results.", PXF_ARG_INT, .min = 1,
     .max = PXF_MAX_CHANNELS, PXF_DEFAULT(3)},
};

const pxf_op pxf_op_split = {
    .info.name = "split",
    .info.help = "Copies each channel to an image of its own, in HW, as cv2.split does.",
    PXF_OP_INPUTS(split_inputs, 1),
    PXF_OP_OUTPUTS("first", "second", "third", "fourth"),
    PXF_OP_ARGS(split_args),
    .count_outputs = count_planes,
    .run = run_split,
};

static pxf_status make_merge(const pxf_batch_call *call, size_t place, const pxf_value *args,
                             void *output, pxf_sample_task *own) {
    (void)args;
    own->routine = &pxf_merge_routine;
    own->task.in = ((const pxf_batch *)output)->samples[place].image;
    pxf_plane *next = PXF_PARAMS_OF(&own->task, pxf_planes)->of;
    for (size_t i = 0; i < call->input_count; i++) {
        const pxf_image *image = &call->inputs[i]->samples[place].image;
        for (int32_t c = 0; c < image->shape.channels; c++)
            *next++ = plane_of(image, c);
    }
    pxf_planes_settle(&own->task);
    return PXF_OK;
}

static pxf_status merged_shape(const pxf_batch_call *call, size_t place, pxf_shape *shape) {
    *shape = call->inputs[0]->samples[place].image.shape;
    for (size_t i = 1; i < call->input_count; i++) {
        const pxf_shape own = call->inputs[i]->samples[place].image.shape;
        if (own.height != shape->height || own.width != shape->width)
            return pxf_fail(PXF_ERROR_ARGUMENT,
                            "sample %zu: input %zu is %dx%d, and input 0 is %dx%d", place, i,
                            own.height, own.width, shape->height, shape->width);
        shape->channels += own.channels;
    }
    if (shape->channels > PXF_MAX_CHANNELS)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "sample %zu: the inputs have %d channels in all, and an image at most %d",
                        place, shape->channels, PXF_MAX_CHANNELS);
    return PXF_OK;
}

static pxf_status run_merge(const pxf_batch_call *call, pxf_batch **output) {
    pxf_format format = call->inputs[0]->format;
    for (size_t i = 0; i < call->input_count; i++) {
        const pxf_format own = call->inputs[i]->format;
        PXF_TRY(pxf_batch_call_check_images(call, i));
        if (own.dtype != format.dtype)
            return pxf_fail(PXF_ERROR_ARGUMENT, "input %zu is %s, and input 0 is %s", i,
                            pxf_dtype_names[own.dtype], pxf_dtype_names[format.dtype]);
        format.layout = format.layout == PXF_LAYOUT_HW ? own.layout : format.layout;
    }
    format.layout = format.layout == PXF_LAYOUT_HW ? PXF_LAYOUT_HWC : format.layout;
    PXF_TRY(pxf_batch_call_output(call, format, output));
    for (size_t place = 0; place < call->count; place++) {
        if (!call->wanted[place])
            continue;
        pxf_shape shape;
        PXF_TRY(merged_shape(call, place, &shape));
        (*output)->samples[place].image = pxf_image_packed(NULL, shape, format);
    }
    PXF_TRY(pxf_batch_allocate(*output, call->stream, 0, 0));
    return pxf_batch_run_tasks(call, make_merge, *output, output, 1);
}

static const pxf_input_info merge_inputs[] = {
    {"*inputs", "Images of one size and dtype, with up to 4 channels in all."},
};

const pxf_op pxf_op_merge = {
    .info.name = "merge",
    .info.help =
        "Joins images' channels into one image, as cv2.merge does. It has the layout of the "
        "first input that has a C, or else HWC.",
    .info.needs_graph = true,
    .info.inputs = merge_inputs,
    .info.min_inputs = 1,
    .info.max_inputs = PXF_MAX_CHANNELS,
    .run = run_merge,
};
