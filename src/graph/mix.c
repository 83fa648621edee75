#include "graph/mix.h"

#include "base/dirichlet.h"
#include "graph/run.h"
#include "ops/policy/mix.h"

#include <inttypes.h>
#include <math.h>

static const double LEAST_ALPHA = 1e-30, MOST_ALPHA = 1e9;

static pxf_status check_method(const char *name, double alpha, double weight) {
    if (!(weight >= 0 && weight < INFINITY))
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s's weight is %g; it must not be negative", name,
                        weight);
    if ((alpha != 0 || weight > 0) && !(alpha >= LEAST_ALPHA && alpha <= MOST_ALPHA))
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s's alpha is %g; it must be from %g to %g", name,
                        alpha, LEAST_ALPHA, MOST_ALPHA);
    return PXF_OK;
}

pxf_status pxf_mix_check(const pxf_mix_options *options, pxf_dtype dtype) {
    PXF_CHECK_RESERVED(options, "pxf_mix_options");
    PXF_TRY(check_method("MixUp", options->mixup_alpha, options->mixup_weight));
    PXF_TRY(check_method("CutMix", options->cutmix_alpha, options->cutmix_weight));
    PXF_TRY(check_method("neither", 1, options->neither_weight));
    if (options->mixup_alpha == 0 && options->cutmix_alpha == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT, "mixing needs an alpha for MixUp or for CutMix");
    if (options->classes < 0)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the number of classes is %d", options->classes);
    if (options->mixup_alpha != 0 && !pxf_dtype_is_float(dtype))
        return pxf_fail(PXF_ERROR_ARGUMENT, "MixUp takes floating-point images, and these are %s",
                        pxf_dtype_names[dtype]);
    return PXF_OK;
}

/* The weights say how the labels mix, also where the images are pasted. */
static pxf_mix_params draw(const pxf_mixing *mixing, pxf_shape shape) {
    const pxf_mix_options *options = mixing->options;
    const pxf_run_options *run = mixing->run;
    const uint64_t key = pxf_random_key(run->seed, run->epoch, PXF_RANDOM_MIXING);
    pxf_random random = {
        pxf_random_split(pxf_random_split(key, run->first_sample), run->first_random_step), 0};
    double mixup = options->mixup_weight, cutmix = options->cutmix_weight;
    if (mixup + cutmix + options->neither_weight == 0) {
        mixup = options->mixup_alpha != 0;
        cutmix = options->cutmix_alpha != 0;
    }
    const double choice = pxf_random_uniform(&random, 0, mixup + cutmix + options->neither_weight);
    if (choice >= mixup + cutmix)
        return (pxf_mix_params){.pastes = true, .own_weight = 1};

    pxf_mix_params params = {.pastes = choice >= mixup};
    double shares[2];
    pxf_random_dirichlet(&random, params.pastes ? options->cutmix_alpha : options->mixup_alpha,
                         shares, 2);
    if (params.pastes) {
        const int32_t y = (int32_t)pxf_random_below(&random, (uint64_t)shape.height);
        const int32_t x = (int32_t)pxf_random_below(&random, (uint64_t)shape.width);
        const int32_t rows = (int32_t)(sqrt(shares[1]) / 2 * shape.height);
        const int32_t columns = (int32_t)(sqrt(shares[1]) / 2 * shape.width);
        const int32_t top = PXF_MAX(y - rows, 0), left = PXF_MAX(x - columns, 0);
        params.box = (pxf_rect){top, left, PXF_MIN(y + rows, shape.height) - top,
                                PXF_MIN(x + columns, shape.width) - left};
        shares[0] =
            1 - (double)params.box.height * params.box.width / ((double)shape.height * shape.width);
    }
    params.own_weight = (float)shares[0];
    params.other_weight = (float)(1 - shares[0]);
    return params;
}

/* Adds a share of sample `index`'s label to `row`. */
static pxf_status add_label(const pxf_batch *labels, size_t index, float share, int64_t classes,
                            float *row) {
    pxf_tensor label;
    PXF_TRY(pxf_batch_sample(labels, index, &label));
    if (label.dtype == PXF_INT64 && label.ndim == 0) {
        const int64_t number = *(const int64_t *)label.data;
        if (number < 0 || number >= classes)
            return pxf_fail(PXF_ERROR_ARGUMENT,
                            "a label is %" PRId64 ", and there are %" PRId64 " classes", number,
                            classes);
        row[number] += share;
        return PXF_OK;
    }
    if (label.dtype != PXF_FLOAT32 || label.ndim != 1 || label.shape[0] != classes)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "each label must be an int64, or a row of %" PRId64 " in float32", classes);
    for (int64_t i = 0; i < classes; i++)
        row[i] += ((const float *)label.data)[i * label.strides[0]] * share;
    return PXF_OK;
}

/* `labels` are on the host. */
static pxf_status mix_labels(const pxf_mixing *mixing, const pxf_batch *labels,
                             const pxf_mix_params *params, pxf_batch **mixed) {
    const size_t count = labels->count;
    pxf_tensor first;
    PXF_TRY(pxf_batch_sample(labels, 0, &first));
    const int64_t classes =
        mixing->options->classes || first.ndim == 0 ? mixing->options->classes : first.shape[0];
    if (classes == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "the number of classes is needed for labels that are indices");
    float *rows = calloc(count, (size_t)classes * sizeof *rows);
    pxf_status status = rows ? PXF_OK : pxf_fail_memory("the mixed labels");
    for (size_t i = 0; i < count && status == PXF_OK; i++) {
        float *row = rows + i * (size_t)classes;
        status = add_label(labels, i, params->own_weight, classes, row);
        if (status == PXF_OK)
            status = add_label(labels, (i + count - 1) % count, params->other_weight, classes, row);
    }
    const pxf_tensor on_host = {rows, PXF_CPU, PXF_FLOAT32, 2, "N", {(int64_t)count, classes}};
    pxf_batch *wrapped = NULL;
    if (status == PXF_OK)
        status = pxf_batch_wrap(&on_host, NULL, &wrapped);
    if (status == PXF_OK)
        status = pxf_batch_copy(wrapped, mixing->labels->context, mixing->memory_limit, mixed);
    pxf_batch_release(wrapped);
    free(rows);
    return status;
}

static void mix_sample(void *tasks, size_t index) {
    pxf_mix_routine.cpu((const pxf_task *)tasks + index);
}

static pxf_status record_tasks(pxf_work *work, const pxf_task *tasks, const pxf_batch *in,
                               const pxf_batch *out) {
    pxf_mirror staged;
    PXF_TRY(pxf_batch_use(in, work));
    PXF_TRY(pxf_batch_use(out, work));
    PXF_TRY(pxf_staging_reserve(work->staging, in->count * sizeof *tasks, &staged));
    memcpy(staged.host, tasks, in->count * sizeof *tasks);
    return pxf_mix_routine.gpu(work, staged, in->count);
}

/* `in` and `out` are frames, of which each sample has as many. */
static pxf_status mix_frames(const pxf_mixing *mixing, const pxf_batch *in,
                             const pxf_mix_params *params, pxf_batch *out) {
    const size_t count = in->count, behind = count - count / pxf_frame_origins(in);
    pxf_stream stream = mixing->run->stream;
    for (size_t i = 0; i < count; i++) {
        out->samples[i].image.shape = in->samples[i].image.shape;
        out->samples[i].route = in->samples[i].route;
    }
    PXF_TRY(pxf_batch_allocate(out, stream, 0, mixing->memory_limit));
    pxf_task *tasks = calloc(count + 1, sizeof *tasks);
    if (!tasks)
        return pxf_fail_memory("a batch");
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (pxf_task){in->samples[i].image, out->samples[i].image,
                              in->samples[(i + behind) % count].image};
        *PXF_PARAMS_OF(&tasks[i], pxf_mix_params) = *params;
    }
    pxf_status status = PXF_OK;
    if (in->context->gpu) {
        pxf_staging staging;
        pxf_staging_init(&staging, in->context, stream, count * sizeof *tasks,
                         mixing->memory_limit);
        pxf_work work = {.staging = &staging, .stream = stream};
        status = pxf_work_finish(&work, record_tasks(&work, tasks, in, out));
    } else {
        pxf_parallel_for(mixing->threads, count, mix_sample, tasks);
    }
    free(tasks);
    return status;
}

static pxf_status check_batches(const pxf_mixing *mixing) {
    const pxf_batch *images = mixing->images;
    if (images->count == 0 || images->count != mixing->labels->count)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "mixing needs a label for each image, and there are %zu for %zu",
                        mixing->labels->count, images->count);
    PXF_TRY(pxf_batch_first_error(images));
    const pxf_dims first = pxf_batch_dims(images, 0);
    for (size_t i = 1; i < images->count; i++)
        if (memcmp(pxf_batch_dims(images, i).shape, first.shape, sizeof first.shape) != 0)
            return pxf_fail(PXF_ERROR_ARGUMENT,
                            "mixing needs images of one size, and sample %zu differs", i);
    return PXF_OK;
}

pxf_status pxf_mix_batch(const pxf_mixing *mixing, pxf_batch **images, pxf_batch **labels) {
    pxf_batch *frames = NULL, *mixed = NULL, *on_host = NULL, *rows = NULL;
    PXF_TRY(check_batches(mixing));
    PXF_TRY(pxf_batch_frames(mixing->images, &frames));
    pxf_status status = pxf_batch_check_images(frames);
    const pxf_mix_params params = status == PXF_OK ? draw(mixing, frames->samples->image.shape)
                                                   : (pxf_mix_params){.pastes = false};
    if (status == PXF_OK)
        status = pxf_batch_to(mixing->labels, PXF_CPU, &on_host);
    if (status == PXF_OK)
        status = mix_labels(mixing, on_host, &params, &rows);
    if (status == PXF_OK)
        status = pxf_batch_create(frames->context, frames->format, frames->count, &mixed);
    if (status == PXF_OK)
        status = mix_frames(mixing, frames, &params, mixed);
    if (status == PXF_OK)
        status = pxf_batch_from_frames(mixing->images, mixed, images);
    if (status == PXF_OK)
        *labels = pxf_batch_retain(rows);
    pxf_batch *const used[] = {frames, mixed, on_host, rows};
    for (size_t i = 0; i < PXF_COUNT_OF(used); i++)
        pxf_batch_release(used[i]);
    return status;
}

pxf_status pxf_mix_samples(pxf_batch *images, pxf_batch *labels, const pxf_mix_options *options,
                           const pxf_run_options *run, pxf_batch **mixed_images,
                           pxf_batch **mixed_labels) {
    static const pxf_run_options defaults;
    PXF_REQUIRE(images);
    PXF_REQUIRE(labels);
    PXF_REQUIRE(options);
    PXF_REQUIRE(mixed_images);
    PXF_REQUIRE(mixed_labels);
    const pxf_mixing mixing = {options, run ? run : &defaults, .images = images, .labels = labels};
    PXF_CHECK_RESERVED(mixing.run, "pxf_run_options");
    PXF_TRY(pxf_mix_check(options, images->format.dtype));
    pxf_context_age(images->context, 0);
    return pxf_mix_batch(&mixing, mixed_images, mixed_labels);
}
