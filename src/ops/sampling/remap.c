#include "device/tensor.h"
#include "ops/batch_run.h"
#include "ops/sampling/declare.h"

enum {
    IMAGES,
    MAPS,
};

enum {
    RELATIVE = PXF_SAMPLING_ARG_COUNT,
};

/* A sample's map as an image of two channels, whatever its dimensions are called. */
static pxf_status map_of(const pxf_batch *maps, size_t place, pxf_image *map) {
    const pxf_dims dims = pxf_batch_dims(maps, place);
    const char *letters = strcmp(pxf_format_letters(&maps->format), "CHW") == 0 ? "CHW" : "HWC";
    *map = (pxf_image){.data = maps->samples[place].image.data, .dtype = maps->format.dtype};
    if (pxf_format_ndim(&maps->format) == 3 && pxf_dims_image(&dims, letters, map) &&
        map->shape.channels == 2)
        return PXF_OK;
    return pxf_fail(PXF_ERROR_ARGUMENT,
                    "sample %zu: map is %s; it must be HxWx2, with 1 to %d pixels a side and at "
                    "most %d in all",
                    place, pxf_describe_shape(maps, place).text, PXF_MAX_SIDE, PXF_MAX_PIXELS);
}

static pxf_status make_task(const pxf_batch_call *call, size_t place, const pxf_value *args,
                            void *output, pxf_sample_task *own) {
    own->routine = &pxf_sampler_routine;
    own->task.in = call->inputs[IMAGES]->samples[place].image;
    own->task.out = ((const pxf_batch *)output)->samples[place].image;
    PXF_TRY(map_of(call->inputs[MAPS], place, &own->task.other));
    pxf_sampler *sampler = PXF_PARAMS_OF(&own->task, pxf_sampler);
    sampler->source = pxf_int(&args[RELATIVE]) ? PXF_FROM_RELATIVE_MAP : PXF_FROM_MAP;
    return pxf_sampler_configure(sampler, args, own->task.in.shape.channels, own->task.in.dtype);
}

static pxf_status run_remap(const pxf_batch_call *call, pxf_batch **output) {
    const pxf_batch *images = call->inputs[IMAGES];
    PXF_TRY(pxf_batch_call_check_images(call, IMAGES));
    PXF_TRY(pxf_batch_call_output(call, images->format, output));
    for (size_t place = 0; place < call->count; place++) {
        if (!call->wanted[place])
            continue;
        pxf_image map;
        PXF_TRY(map_of(call->inputs[MAPS], place, &map));
        map.shape.channels = images->samples[place].image.shape.channels;
        (*output)->samples[place].image = pxf_image_packed(NULL, map.shape, images->format);
    }
    PXF_TRY(pxf_batch_allocate(*output, call->stream, 0, 0));
    return pxf_batch_run_tasks(call, make_task, *output, output, 1);
}

static const pxf_input_info remap_inputs[] = {
    {"inpt", "The images."},
    {"map",
     "HxWx2: for each pixel of the result, the point (x, y) of the input that it shows. Whole "
     "numbers are the centres of pixels, and NaN is far outside. float32 is fastest. `merge` makes "
     "one from OpenCV's two maps.",
     3},
};

static const pxf_arg_info remap_args[] = {
    PXF_SAMPLING_ARGS,
    {"relative", "Whether the map is added to each pixel's own place, as with WARP_RELATIVE_MAP.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
};

const pxf_op pxf_op_remap = {
    .info.name = "remap",
    .info.help =
        "Moves pixels by a map, as cv2.remap does. The result has the map's size. uint8 is "
        "within one level of OpenCV 5, float32 within 1e-5 of the value range, and nearest "
        "is exact." PXF_OPENCV_VERSIONS,
    PXF_OP_INPUTS(remap_inputs, 2),
    PXF_OP_ARGS(remap_args),
    .run = run_remap,
};
