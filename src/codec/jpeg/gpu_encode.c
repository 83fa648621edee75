/* A batch goes in waves that bound its scratch memory. The host waits for a wave's symbols' counts,
 * to fit tables, and for its runs' lengths, to place them. The next wave is queued before that, so
 * that the GPU has work meanwhile, and downloads overlap later waves. */
#include "codec/jpeg/gpu_encode.h"

#include "base/thread_pool.h"
#include "codec/jpeg/encode_file.h"
#include "codec/jpeg/gpu_encode_job.h"
#include "device/batch.h"
#include "device/work.h"

PXF_IMPORT_KERNEL(gpu_encode, jpeg_encode_runs, PXF_JPEG_RUN_THREADS);
PXF_IMPORT_KERNEL(gpu_encode, jpeg_join_runs, PXF_JPEG_JOIN_THREADS);

enum {
    SLOT_BYTES = PXF_JPEG_SLOT_WORDS * sizeof(uint32_t),
    WAVE_BYTES = 64 << 20,
    MOST_PINNED_BYTES = 256 << 20,
    WAVE_SHARE_OF_ROOM = 4, /* under a memory limit: two waves, and their joined scans */
    GREY = 0,
    COLOR = 1,
    KINDS = 2,
};

typedef struct encoder {
    const pxf_batch *images;
    const pxf_encode_options *options;
    pxf_encoded_file *files;
    size_t pinned_bytes, settled_files;
    pxf_jpeg_model models[KINDS];
} encoder;

typedef struct wave {
    encoder *encoder; /* NULL unless the wave is under way */
    size_t first, count;
    pxf_staging staging;
    pxf_mirror jobs;
    pxf_mirror counts, codes;   /* for each image, if tables are fitted */
    pxf_jpeg_code_lists *lists; /* likewise */
    pxf_grid_builder runs;
    pxf_buffer *slots, *coded, *downloaded;
} wave;

static int kind_of(const pxf_image *image) {
    return image->shape.channels == 1 ? GREY : COLOR;
}

static pxf_jpeg_encode_job describe(const encoder *own, size_t index) {
    const pxf_subsampling asked = own->options->subsampling;
    pxf_jpeg_encode_job job = {.image = own->images->samples[index].image};
    job.sampling = kind_of(&job.image) == GREY    ? PXF_JPEG_SAMPLED_GREY
                   : asked == PXF_SUBSAMPLING_444 ? PXF_JPEG_SAMPLED_444
                   : asked == PXF_SUBSAMPLING_422 ? PXF_JPEG_SAMPLED_422
                                                  : PXF_JPEG_SAMPLED_420;
    const pxf_shape shape = job.image.shape;
    job.mcus_wide = PXF_DIV_UP(shape.width, pxf_jpeg_mcu_width(job.sampling));
    job.mcus = job.mcus_wide * PXF_DIV_UP(shape.height, pxf_jpeg_mcu_height(job.sampling));
    return job;
}

static uint32_t runs_of(pxf_jpeg_encode_job job) {
    return (uint32_t)PXF_DIV_UP(job.mcus, pxf_jpeg_run_mcus(job.sampling));
}

/* A model's tables as the kernel reads them. */
typedef struct tables {
    pxf_jpeg_by_symbol codes;
    uint8_t quantizers[PXF_JPEG_TABLE_PAIRS * PXF_JPEG_COEFFICIENTS];
} tables;

static pxf_status stage_tables(wave *own, const pxf_image *image, const tables **on_device) {
    pxf_jpeg_model *model = &own->encoder->models[kind_of(image)];
    if (!model->file.size)
        PXF_TRY(pxf_jpeg_model_make(own->encoder->options, image->shape.channels, model));
    pxf_mirror staged;
    PXF_TRY(pxf_staging_reserve(&own->staging, sizeof(tables), &staged));
    tables *made = staged.host;
    pxf_jpeg_assign_codes(&model->lists, &made->codes);
    memcpy(made->quantizers, model->quantizers, sizeof made->quantizers);
    *on_device = staged.device;
    return PXF_OK;
}

/* It also makes the stream wait for the pixels. */
static pxf_status stage_jobs(wave *own, pxf_work *work) {
    const pxf_batch *images = own->encoder->images;
    const tables *of_kind[KINDS] = {NULL};
    PXF_TRY(
        pxf_staging_reserve(&own->staging, own->count * sizeof(pxf_jpeg_encode_job), &own->jobs));
    PXF_TRY(pxf_grid_begin(work, own->count, &own->runs));
    for (size_t i = 0; i < own->count; i++) {
        pxf_jpeg_encode_job job = describe(own->encoder, own->first + i);
        const tables **shared = &of_kind[kind_of(&job.image)];
        if (!*shared)
            PXF_TRY(stage_tables(own, &job.image, shared));
        job.quantizers = (*shared)->quantizers;
        job.codes = &(*shared)->codes;
        ((pxf_jpeg_encode_job *)own->jobs.host)[i] = job;
        pxf_grid_add(&own->runs, runs_of(job));
        pxf_buffer *pixels = i ? pxf_batch_new_buffer_at(images, own->first + i)
                               : images->samples[own->first].buffer;
        if (pixels)
            PXF_TRY(pxf_work_await(work, pixels));
    }
    return PXF_OK;
}

static pxf_status record_counting(wave *own, pxf_work *work) {
    const size_t size = own->count * sizeof(pxf_jpeg_by_symbol);
    PXF_TRY(stage_jobs(own, work));
    PXF_TRY(pxf_staging_reserve(&own->staging, size, &own->counts));
    memset(own->counts.host, 0, size);
    const pxf_jpeg_encode_args args = {own->jobs.device, own->runs.grid,
                                       .counts = own->counts.device};
    PXF_TRY(pxf_work_launch(work, &jpeg_encode_runs, args.runs.blocks, &args, sizeof args));
    return pxf_work_copy(work, own->counts.host, own->counts.device, size);
}

static void fit_tables(void *context, size_t index) {
    const wave *own = context;
    pxf_jpeg_fit_lists((const pxf_jpeg_by_symbol *)own->counts.host + index, &own->lists[index]);
    pxf_jpeg_assign_codes(&own->lists[index], (pxf_jpeg_by_symbol *)own->codes.host + index);
}

static pxf_status record_coding(wave *own, pxf_work *work) {
    PXF_TRY(stage_jobs(own, work));
    if (own->lists) {
        PXF_TRY(pxf_staging_reserve(&own->staging, own->count * sizeof(pxf_jpeg_by_symbol),
                                    &own->codes));
        pxf_parallel_for(NULL, own->count, fit_tables, own);
        for (size_t i = 0; i < own->count; i++)
            ((pxf_jpeg_encode_job *)own->jobs.host)[i].codes =
                (const pxf_jpeg_by_symbol *)own->codes.device + i;
    }
    const size_t runs = own->runs.grid.blocks;
    pxf_context *context = own->staging.context;
    /* The kernel writes these to the host itself: a copy would wait behind whole downloads. */
    PXF_TRY(pxf_pool_take(&context->pinned, runs * sizeof(pxf_jpeg_coded_run), work->stream, 0,
                          &own->coded));
    PXF_TRY(pxf_work_use(work, own->coded));
    PXF_TRY(pxf_pool_take(&context->scratch, runs * SLOT_BYTES, work->stream, 0, &own->slots));
    PXF_TRY(pxf_work_await(work, own->slots));
    const pxf_jpeg_encode_args args = {own->jobs.device, own->runs.grid, NULL,
                                       (uint32_t *)own->slots->data,
                                       (pxf_jpeg_coded_run *)own->coded->data};
    return pxf_work_launch(work, &jpeg_encode_runs, args.runs.blocks, &args, sizeof args);
}

/* Writes the headers and the sizes of the rests, which lie one after another. */
static pxf_status place_files(wave *own, pxf_jpeg_placed_run *placed, size_t *size) {
    const pxf_jpeg_coded_run *coded = (const pxf_jpeg_coded_run *)own->coded->data;
    for (size_t i = 0; i < own->count; i++) {
        const pxf_jpeg_encode_job *job = (const pxf_jpeg_encode_job *)own->jobs.host + i;
        const pxf_jpeg_model *model = &own->encoder->models[kind_of(&job->image)];
        pxf_encoded_file *file = &own->encoder->files[own->first + i];
        const size_t first = own->runs.first_block[i];
        const size_t end = pxf_jpeg_place_runs(coded + first, runs_of(*job), *size, placed + first);
        file->rest_size = end + PXF_JPEG_MARKER_BYTES - *size;
        *size += file->rest_size;
        if (!pxf_jpeg_write_header(model, own->lists ? &own->lists[i] : &model->lists,
                                   job->image.shape, &file->start))
            return pxf_fail_memory("encoding a JPEG");
        placed[first + runs_of(*job) - 1].ends_file = true;
    }
    return PXF_OK;
}

static pxf_status record_joining(wave *own, pxf_work *work) {
    const uint32_t count = own->runs.grid.blocks;
    pxf_mirror runs;
    uint8_t *scans = NULL;
    size_t size = 0;
    PXF_TRY(pxf_staging_reserve(&own->staging, count * sizeof(pxf_jpeg_placed_run), &runs));
    PXF_TRY(place_files(own, runs.host, &size));
    PXF_TRY(pxf_work_scratch(work, size, &scans));
    PXF_TRY(pxf_pool_take(&own->staging.context->pinned, size, work->stream, 0, &own->downloaded));
    const uint8_t *rest = own->downloaded->data;
    for (size_t i = 0; i < own->count; i++) {
        pxf_encoded_file *file = &own->encoder->files[own->first + i];
        file->pinned = pxf_buffer_retain(own->downloaded);
        file->rest = rest;
        rest += file->rest_size;
    }
    own->encoder->pinned_bytes += size;
    PXF_TRY(pxf_work_use(work, own->slots));
    PXF_TRY(pxf_work_use(work, own->downloaded));
    const pxf_jpeg_join_args args = {runs.device, (const uint32_t *)own->slots->data, scans};
    PXF_TRY(pxf_work_launch(work, &jpeg_join_runs, count, &args, sizeof args));
    return pxf_work_copy(work, own->downloaded->data, scans, size);
}

static pxf_status queue_step(wave *own, pxf_status (*record)(wave *, pxf_work *)) {
    pxf_work work = {.staging = &own->staging, .stream = own->staging.stream};
    pxf_status status = record(own, &work);
    if (status == PXF_OK)
        status = pxf_work_submit(&work, NULL);
    pxf_work_release(&work);
    return status;
}

static pxf_status start_wave(encoder *own, size_t first, size_t count, wave *made) {
    static atomic_uint waves;
    pxf_context *context = own->images->context;
    const unsigned lane = PXF_BACKGROUND_LANES + waves++ % (PXF_LANES - PXF_BACKGROUND_LANES);
    *made = (wave){.encoder = own, .first = first, .count = count};
    pxf_staging_init(&made->staging, context, context->lanes[lane], 0, 0);
    if (!own->options->optimize)
        return queue_step(made, record_coding);
    made->lists = calloc(count, sizeof *made->lists);
    return made->lists ? queue_step(made, record_counting) : pxf_fail_memory("encoding a JPEG");
}

static void release_wave(wave *own) {
    pxf_staging_release(&own->staging);
    pxf_buffer_release(own->slots);
    pxf_buffer_release(own->coded);
    pxf_buffer_release(own->downloaded);
    free(own->lists);
    own->encoder = NULL;
}

/* Leaves its download queued. A wave that fails is still under way. */
static pxf_status finish_wave(wave *own) {
    if (!own->encoder)
        return PXF_OK;
    if (own->lists) {
        PXF_TRY(pxf_stream_synchronize(own->staging.context->gpu, own->staging.stream));
        PXF_TRY(queue_step(own, record_coding));
    }
    PXF_TRY(pxf_buffer_synchronize(own->coded));
    PXF_TRY(queue_step(own, record_joining));
    PXF_TRY(pxf_staging_fence(&own->staging));
    release_wave(own);
    return PXF_OK;
}

/* Neither its pixels nor its own memory are fenced. */
static void abandon_wave(wave *own) {
    if (!own->encoder)
        return;
    pxf_stream_synchronize(own->staging.context->gpu, own->staging.stream);
    release_wave(own);
}

static pxf_status bound_pinned_memory(encoder *own, size_t finished_files) {
    if (own->pinned_bytes <= MOST_PINNED_BYTES)
        return PXF_OK;
    const size_t first = own->settled_files;
    own->pinned_bytes = 0;
    own->settled_files = finished_files;
    return pxf_encoded_files_settle(own->files + first, finished_files - first);
}

/* Waves are about equal, so that they can reuse each other's memory. */
static size_t runs_in_a_wave(const encoder *own) {
    pxf_pool *scratch = &own->images->context->scratch;
    const size_t limit = pxf_pool_limit(scratch, 0);
    const size_t room = limit ? pxf_pool_room(scratch, limit) / WAVE_SHARE_OF_ROOM : SIZE_MAX;
    const size_t most = PXF_MIN(room, (size_t)WAVE_BYTES) / SLOT_BYTES + 1;
    size_t total = 1, largest = 0;
    for (size_t i = 0; i < own->images->count; i++) {
        const size_t runs = runs_of(describe(own, i));
        total += runs;
        largest = PXF_MAX(largest, runs);
    }
    return PXF_MIN(total / PXF_DIV_UP(total, most) + largest, most);
}

static pxf_status encode_waves(encoder *own, wave *earlier, wave *later) {
    const size_t most = runs_in_a_wave(own), count = own->images->count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t runs = runs_of(describe(own, end++));
        while (end < count && runs + runs_of(describe(own, end)) <= most)
            runs += runs_of(describe(own, end++));
        if (earlier->runs.grid.blocks + runs > 2 * most) /* an image may exceed a wave */
            PXF_TRY(finish_wave(earlier));
        PXF_TRY(start_wave(own, first, end - first, later));
        PXF_TRY(finish_wave(earlier));
        PXF_TRY(bound_pinned_memory(own, first));
        wave *spare = earlier;
        earlier = later;
        later = spare;
    }
    return finish_wave(earlier);
}

pxf_status pxf_jpeg_encode_on_gpu(const pxf_batch *images, const pxf_encode_options *options,
                                  pxf_encoded_file *files) {
    encoder own = {images, options, files};
    pxf_context_age(images->context, 0);
    wave waves[2] = {0};
    const pxf_status status = encode_waves(&own, &waves[0], &waves[1]);
    abandon_wave(&waves[0]);
    abandon_wave(&waves[1]);
    for (int kind = 0; kind < KINDS; kind++)
        free(own.models[kind].file.data);
    return status;
}
