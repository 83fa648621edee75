#include "ops/analysis/inputs.h"
#include "ops/features/sift_run.h"
#include "ops/math/pack.h"
#include "ops/math/result.h"

enum {
    NFEATURES,
    LAYERS,
    CONTRAST_THRESHOLD,
    EDGE_THRESHOLD,
    SIGMA,
    DESCRIPTOR_TYPE,
    PRECISE_UPSCALE,
};

enum {
    OUTPUTS = 2,
    WEIGHTS_FOR_A_BLUR = PXF_SIFT_MAX_RADIUS + 1,
    PITCH_MULTIPLE = 4,
};

/* A pyramid takes 128 bytes for each pixel, so a batch goes through in waves of this much. */
#define WAVE_BYTES ((size_t)2 << 30)

static const pxf_input_info sift_inputs[] = {
    {"image",
     "Grey or RGB. uint16 and floats, which are clamped to 0 to 1, are scaled to 255 levels."},
    {"mask", "Of the image's size. Keypoints are kept only where it is not 0. Unlike in OpenCV, "
             "nfeatures counts only those."},
};

static const char *const descriptor_types[] = {"float32", "uint8", NULL};

static const pxf_arg_info sift_args[] = {
    {"nfeatures",
     "The most keypoints to keep, or 0 for all. OpenCV also keeps any that tie with the last.",
     PXF_ARG_INT, .min = 0, .max = INT32_MAX, .per_sample = true, PXF_DEFAULT(0)},
    {"n_octave_layers", "The scales that are searched in each octave.", PXF_ARG_INT, .min = 1,
     .max = PXF_SIFT_MAX_LAYERS, PXF_DEFAULT(3)},
    {"contrast_threshold", "The least response, times n_octave_layers.", PXF_ARG_FLOAT, .min = 0,
     .max = 1e6, .per_sample = true, PXF_DEFAULT(0.04)},
    {"edge_threshold", "The ratio of the two curvatures from which a point is an edge's.",
     PXF_ARG_FLOAT, .min = 0, .max = 1e6, .per_sample = true, PXF_DEFAULT(10)},
    {"sigma", "The blur of each octave's first layer.", PXF_ARG_FLOAT, .min = 0.25,
     .max = PXF_SIFT_MAX_SIGMA, PXF_DEFAULT(1.6)},
    {"descriptor_type", "Both hold the same whole numbers, and uint8 is quicker to match.",
     PXF_ARG_CHOICE, .choices = descriptor_types, PXF_DEFAULT(0)},
    {"enable_precise_upscale",
     "Whether the first octave has pixel x at 2x. Otherwise keypoints lie a quarter of a pixel too "
     "far right and down, as OpenCV's do by default.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
};

/* Of the blur that makes `layer`. The enlarged image is taken to have a blur of one pixel. */
static double sigma_of(const pxf_value *args, int32_t layer) {
    const double sigma = args[SIGMA].numbers[0], step = exp2(1.0 / pxf_int(&args[LAYERS]));
    const double least_variance = 0.01;
    return layer ? sigma * pow(step, layer - 1) * sqrt(step * step - 1)
                 : sqrt(fmax(sigma * sigma - 1, least_variance));
}

/* As cv2.GaussianBlur chooses it for floats. */
static int32_t radius_of(double sigma) {
    return (int32_t)lrint(8 * sigma + 1) / 2;
}

static void fill_weights(double sigma, float *weights) {
    const int32_t radius = radius_of(sigma);
    double total = 0;
    for (int32_t i = -radius; i <= radius; i++)
        total += exp(-i * i / (2 * sigma * sigma));
    for (int32_t i = 0; i < WEIGHTS_FOR_A_BLUR; i++)
        weights[i] = i <= radius ? (float)(exp(-i * i / (2 * sigma * sigma)) / total) : 0;
}

/* One sample with every blur's weights, on the call's device. */
static pxf_status make_weights(const pxf_batch_call *call, pxf_batch **weights) {
    const pxf_value *args = call->node->args.shared;
    const int32_t layers = pxf_int(&args[LAYERS]) + PXF_SIFT_EXTRA_LAYERS;
    pxf_context *host = NULL;
    pxf_batch *made = NULL;
    PXF_TRY(pxf_context_get(PXF_CPU, &host));
    PXF_TRY(pxf_batch_create(host, pxf_tensor_format(PXF_FLOAT32, "", 1), 1, &made));
    made->dims->shape[0] = layers * WEIGHTS_FOR_A_BLUR;
    pxf_status status = pxf_batch_allocate(made, NULL, 0, 0);
    for (int32_t layer = 0; status == PXF_OK && layer < layers; layer++)
        fill_weights(sigma_of(args, layer),
                     (float *)pxf_result_at(made, 0) + layer * WEIGHTS_FOR_A_BLUR);
    if (status == PXF_OK)
        status = pxf_batch_copy_on(made, call->context, 0, call->stream, weights);
    pxf_batch_release(made);
    return status;
}

static void plan_octaves(pxf_sift_job *job) {
    int32_t height = 2 * job->in.shape.height, width = 2 * job->in.shape.width;
    for (uint32_t places = 0; PXF_MIN(height, width) > 2 * PXF_SIFT_BORDER;
         height /= 2, width /= 2) {
        job->octaves[job->octave_count++] =
            (pxf_sift_octave){NULL, height, width, PXF_ROUND_UP(width, PITCH_MULTIPLE), places};
        places += (uint32_t)(height * width) * (uint32_t)job->layers;
    }
}

static pxf_status describe_sift(const pxf_batch_call *call, size_t place, const pxf_value *args,
                                void *own) {
    pxf_sift_job *job = own;
    pxf_slices mask = {.depth = 0};
    job->in = call->inputs[0]->samples[place].image;
    const pxf_shape shape = job->in.shape;
    if (shape.height * shape.width > PXF_SIFT_MAX_PIXELS)
        return pxf_fail(PXF_ERROR_ARGUMENT, "image is %dx%d; the limit is %d pixels", shape.height,
                        shape.width, PXF_SIFT_MAX_PIXELS);
    PXF_TRY(pxf_input_mask(call, place, &mask));
    job->mask = mask.first;
    job->upscales_precisely = pxf_int(&args[PRECISE_UPSCALE]);
    job->layers = pxf_int(&args[LAYERS]);
    job->max_rows = pxf_int(&args[NFEATURES]) ? pxf_int(&args[NFEATURES]) : INT32_MAX;
    job->sigma = (float)args[SIGMA].numbers[0];
    job->contrast_threshold = (float)args[CONTRAST_THRESHOLD].numbers[0];
    job->least_difference =
        (float)floor(args[CONTRAST_THRESHOLD].numbers[0] / 2 / job->layers * UINT8_MAX);
    job->edge_threshold = (float)args[EDGE_THRESHOLD].numbers[0];
    for (int32_t layer = 0; layer < job->layers + PXF_SIFT_EXTRA_LAYERS; layer++)
        job->blurs[layer] =
            (pxf_sift_blur){radius_of(sigma_of(args, layer)), layer * WEIGHTS_FOR_A_BLUR};
    plan_octaves(job);
    return PXF_OK;
}

static pxf_dtype descriptor_dtype(const pxf_batch_call *call) {
    return pxf_int(&call->node->args.shared[DESCRIPTOR_TYPE]) ? PXF_UINT8 : PXF_FLOAT32;
}

static pxf_status run_wave(pxf_job_list *list, pxf_batch **outputs) {
    PXF_TRY(pxf_job_list_describe(list, describe_sift));
    pxf_batch **weights = &list->batches[list->batch_count++];
    PXF_TRY(make_weights(list->call, weights));
    PXF_FOR_WANTED (place, list) {
        ((pxf_sift_job *)pxf_job_at(list, place))->weights = pxf_result_at(*weights, 0);
    }
    return pxf_sift_run(list, descriptor_dtype(list->call), outputs);
}

/* Marks the samples of the wave that starts at `first`, and returns where the next one does. */
static size_t choose_wave(const pxf_job_list *list, size_t first, bool *wanted) {
    const size_t limit = pxf_device_memory_limit(list->call->context->device, 2 * WAVE_BYTES) / 2;
    memset(wanted, 0, list->call->count * sizeof *wanted);
    size_t place = first;
    for (size_t bytes = 0; place < list->call->count; place++) {
        if (!list->call->wanted[place])
            continue;
        const size_t own = pxf_sift_scratch_size(*(const pxf_sift_job *)pxf_job_at(list, place));
        if (bytes && bytes + own > limit)
            break;
        bytes += own;
        wanted[place] = true;
    }
    return place;
}

/* The first wave's results become the outputs, and later ones lend them their samples. */
static pxf_status add_wave(const pxf_batch_call *wave, pxf_batch **outputs) {
    if (!outputs[0])
        return pxf_with_job_list(wave, sizeof(pxf_sift_job), run_wave, outputs);
    pxf_batch *made[OUTPUTS] = {NULL};
    const pxf_status status = pxf_with_job_list(wave, sizeof(pxf_sift_job), run_wave, made);
    for (size_t i = 0; i < OUTPUTS; i++) {
        for (size_t place = 0; status == PXF_OK && place < wave->count; place++)
            if (wave->wanted[place])
                pxf_batch_share_sample(outputs[i], place, made[i], place);
        pxf_batch_release(made[i]);
    }
    return status;
}

static pxf_status run_waves(pxf_job_list *list, pxf_batch **outputs) {
    PXF_TRY(pxf_job_list_describe(list, describe_sift));
    pxf_batch_call wave = *list->call;
    bool *wanted = calloc(wave.count + 1, sizeof *wanted);
    if (!wanted)
        return pxf_fail_memory("a batch");
    wave.wanted = wanted;
    pxf_status status = PXF_OK;
    size_t waves = 0;
    for (size_t next = 0; status == PXF_OK && (next < wave.count || !waves); waves++) {
        next = choose_wave(list, next, wanted);
        status = add_wave(&wave, outputs);
    }
    free(wanted);
    /* Samples of one size make a tensor only if they are in one buffer. */
    for (size_t i = 0; status == PXF_OK && waves > 1 && i < OUTPUTS; i++) {
        pxf_batch *scattered = outputs[i];
        if ((status = pxf_pack(scattered, wave.stream, wave.threads, &outputs[i])) == PXF_OK)
            pxf_batch_release(scattered);
    }
    return status;
}

static pxf_status run_sift(const pxf_batch_call *call, pxf_batch **outputs) {
    PXF_TRY(pxf_batch_call_check_images(call, 0));
    return pxf_with_job_list(call, sizeof(pxf_sift_job), run_waves, outputs);
}

const pxf_op pxf_op_sift = {
    .info.name = "sift",
    .info.help =
        "Finds SIFT keypoints and their descriptors, as cv2.SIFT does, strongest first. keypoints "
        "is float32, with a row of x, y, size, angle, response and octave for each. The octave is "
        "a plain number from -1. descriptors has a row of 128 for each. On photos, at least 99% of "
        "either's keypoints are the other's too, within 0.01 pixels and 0.1 degrees, and with no "
        "entry of the descriptor off by more than 1. The call waits for the GPU, and takes 128 "
        "bytes for each pixel, for as many images at a time as fit in 2 GiB.",
    PXF_OP_INPUTS(sift_inputs, 1),
    PXF_OP_OUTPUTS("keypoints", "descriptors"),
    PXF_OP_ARGS(sift_args),
    .run = run_sift,
};
