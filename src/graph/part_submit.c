/* Recording a staged part's work, and queueing it on the GPU. */
#include "base/clock.h"
#include "base/trace.h"
#include "graph/part.h"
#include "graph/run.h"

#include <math.h>

enum {
    IMAGE_ALIGNMENT = 16,
};

static pxf_item *item_at(const pxf_part *part, size_t place) {
    return &part->execution->items[part->indices[place]];
}

/* Describes the part's jobs for the engines, and gives them memory that nothing else is using. */
static pxf_status place_planes(pxf_part *part, pxf_engine_job *for_engines) {
    const pxf_execution *execution = part->execution;
    pxf_jpeg_job *jobs = part->jobs.host;
    size_t total = 0;
    for (size_t i = 0; i < part->count; i++) {
        jobs[i] = item_at(part, i)->jpeg;
        total += pxf_jpeg_use_planes(&jobs[i], &item_at(part, i)->encoded.info, NULL);
    }
    PXF_TRY(pxf_pool_take(&execution->request->context->scratch,
                          PXF_MAX(total, execution->reserve.arena_bytes), NULL,
                          part->staging->limit, &part->planes));
    uint8_t *next = part->planes->data;
    for (size_t i = 0; i < part->count; i++) {
        const pxf_item *item = item_at(part, i);
        next += pxf_jpeg_use_planes(&jobs[i], &item_at(part, i)->encoded.info, next);
        for_engines[i] = (pxf_engine_job){item->staged.host, item->encoded.input.size};
        for (uint32_t j = 0; j < jobs[i].component_count; j++) {
            const pxf_jpeg_plane *plane = &jobs[i].planes[j];
            for_engines[i].image.planes[j] = plane->samples;
            for_engines[i].image.pitches[j] = (size_t)plane->blocks.width * PXF_JPEG_BLOCK_SIDE;
        }
    }
    return pxf_buffer_synchronize(part->planes); /* the engines do not keep to stream order */
}

/* Samples that the engines do not decode leave the part, for our own decoder. */
static pxf_status decode_on_engines(pxf_part *part) {
    const pxf_execution *execution = part->execution;
    const pxf_request *request = execution->request;
    pxf_engine_job *for_engines = calloc(part->count, sizeof *for_engines);
    if (!for_engines)
        return pxf_fail_memory("a batch");
    const double share =
        (double)PXF_MAX(request->capacity, request->count) * request->decode->hw_decoder_load;
    pxf_trace_begin("hardware engines");
    pxf_status status = place_planes(part, for_engines);
    if (status == PXF_OK)
        status = pxf_engines_decode(execution->engines, request->decode, (size_t)ceil(share),
                                    for_engines, part->count);
    pxf_trace_end();
    pxf_jpeg_job *jobs = part->jobs.host;
    size_t kept = 0;
    for (size_t i = 0; i < part->count && status == PXF_OK; i++) {
        if (for_engines[i].decoded) {
            jobs[kept] = jobs[i];
            part->indices[kept++] = part->indices[i];
        } else {
            pxf_execution_sample(execution, part->indices[i])->route = PXF_ROUTE_GPU;
        }
    }
    part->count = kept;
    free(for_engines);
    return status;
}

/* Gives each sample's program its input: the CPU's staged pixels, or memory for the decoder's. */
static pxf_status place_inputs(const pxf_part *part, pxf_work *work, pxf_program **programs) {
    size_t size = 0;
    uint8_t *scratch = NULL;
    for (size_t i = 0; i < part->count && part->decoder != PXF_DECODER_CPU; i++)
        pxf_size_append(&size, pxf_target_bytes(&item_at(part, i)->target), IMAGE_ALIGNMENT);
    if (size)
        PXF_TRY(pxf_work_scratch(work, size, &scratch));
    size = 0;
    for (size_t i = 0; i < part->count; i++) {
        pxf_item *item = item_at(part, i);
        const size_t offset =
            pxf_size_append(&size, pxf_target_bytes(&item->target), IMAGE_ALIGNMENT);
        pxf_item_bind(part->execution, item, scratch ? scratch + offset : item->staged.device);
        programs[i] = &item->program;
    }
    return PXF_OK;
}

/* With no steps, the decoded pixels are the result. */
static pxf_status place_in_result(const pxf_part *part, pxf_work *work) {
    PXF_TRY(pxf_work_await(work, part->execution->results[0]));
    for (size_t i = 0; i < part->count; i++) {
        pxf_item *item = item_at(part, i);
        item->target.pixels = pxf_execution_sample(part->execution, part->indices[i])->image.data;
        if (part->decoder == PXF_DECODER_CPU)
            PXF_TRY(pxf_work_copy(work, item->target.pixels, item->staged.device,
                                  pxf_target_bytes(&item->target)));
    }
    return PXF_OK;
}

static pxf_status record_scans(pxf_part *part, pxf_work *work) {
    const pxf_jpeg_scans **scans = calloc(part->count, sizeof(pxf_jpeg_scans *));
    if (!scans)
        return pxf_fail_memory("a batch");
    for (size_t i = 0; i < part->count; i++)
        scans[i] = item_at(part, i)->scans;
    const pxf_status status =
        pxf_jpeg_record_scans(work, part->jobs, scans, part->count, &part->results);
    free((void *)scans);
    return status;
}

static pxf_status record_decoding(pxf_part *part, pxf_work *work) {
    for (size_t i = 0; i < part->count; i++) {
        const pxf_item *item = item_at(part, i);
        pxf_jpeg_job *job = (pxf_jpeg_job *)part->jobs.host + i;
        if (pxf_decoder_is_ours(part->decoder)) {
            *job = item->jpeg;
            job->stream.file = item->staged.device;
        }
        job->target.pixels = item->target.pixels;
    }
    if (part->decoder == PXF_DECODER_SCANS)
        return record_scans(part, work);
    return part->decoder == PXF_DECODER_KERNELS
               ? pxf_jpeg_record(work, part->jobs, part->count, &part->results)
               : pxf_jpeg_record_planes(work, part->jobs, part->count, &part->results);
}

static pxf_status record_samples(pxf_part *part, pxf_work *work, pxf_program **programs) {
    const pxf_execution *execution = part->execution;
    const bool has_steps = execution->request->plan->transform != NULL;
    PXF_TRY(has_steps ? place_inputs(part, work, programs) : place_in_result(part, work));
    if (part->decoder != PXF_DECODER_CPU)
        PXF_TRY(record_decoding(part, work));
    if (has_steps)
        PXF_TRY(pxf_run_record(work, programs, part->count, execution->results));
    if (!pxf_decoder_is_ours(part->decoder))
        return PXF_OK;
    return pxf_work_copy(work, part->results.host, part->results.device,
                         part->count * sizeof(pxf_jpeg_result));
}

static pxf_status record_labels(const pxf_execution *execution, pxf_work *work) {
    const size_t size = execution->request->count * sizeof *execution->request->labels;
    const pxf_sample *first = execution->response->labels->samples;
    pxf_mirror labels;
    PXF_TRY(pxf_staging_reserve(work->staging, size, &labels));
    memcpy(labels.host, execution->request->labels, size);
    PXF_TRY(pxf_work_await(work, first->buffer));
    return pxf_work_copy(work, first->image.data, labels.device, size);
}

static pxf_status record_and_submit(pxf_part *part, pxf_work *work, pxf_program **programs) {
    if (part->count)
        PXF_TRY(record_samples(part, work, programs));
    if (part->has_labels)
        PXF_TRY(record_labels(part->execution, work));
    return pxf_work_submit(work, &part->events);
}

/* Walks last for milliseconds and leave most of the GPU idle. So a loader's go side by side, on
 * lanes where they hold up no other decoding. A part's first file is its largest. */
static pxf_stream choose_walking_lane(const pxf_part *part, pxf_context *context) {
    size_t least = PXF_BACKGROUND_LANES;
    for (size_t lane = least; lane < PXF_LANES; lane++)
        if (context->walked_bytes[lane] < context->walked_bytes[least])
            least = lane;
    context->walked_bytes[least] += item_at(part, 0)->encoded.input.size;
    return context->lanes[least];
}

/* Size hints fix the number of arenas, and so of lanes. */
static pxf_stream choose_lane(pxf_part *part, bool in_background) {
    pxf_context *context = part->execution->request->context;
    const bool is_hinted = part->execution->reserve.arena_bytes != 0;
    part->has_walking_lane =
        in_background && !is_hinted && part->decoder == PXF_DECODER_SCANS && part->count;
    if (part->has_walking_lane)
        return choose_walking_lane(part, context);
    return context->lanes[context->next_lane++ %
                          (in_background || is_hinted ? PXF_BACKGROUND_LANES : PXF_LANES)];
}

pxf_status pxf_part_submit(pxf_part *part) {
    pxf_execution *execution = part->execution;
    pxf_context *context = execution->request->context;
    /* A caller with a thread pool has a CPU budget, and other batches to cover a late wake-up. */
    const bool in_background = execution->request->threads != NULL;
    const size_t arena = execution->reserve.arena_bytes;
    PXF_TRY(pxf_work_events_create(context->gpu, in_background, &part->events));
    if (part->count && part->decoder != PXF_DECODER_CPU)
        PXF_TRY(
            pxf_staging_reserve(part->staging, part->count * sizeof(pxf_jpeg_job), &part->jobs));
    if (part->count && part->decoder == PXF_DECODER_ENGINES)
        PXF_TRY(decode_on_engines(part));
    pxf_program **programs = calloc(part->count + 1, sizeof(pxf_program *));
    if (!programs)
        return pxf_fail_memory("a batch");

    pthread_mutex_lock(&context->lane_lock);
    const double start = pxf_now();
    pxf_trace_begin("queue kernels");
    pxf_work work = {.staging = part->staging,
                     .stream = choose_lane(part, in_background),
                     .arena_size = PXF_MAX(arena, part->scratch_bytes)};
    const pxf_status status = record_and_submit(part, &work, programs);
    pxf_work_release(&work); /* before the next part asks for this lane's scratch memory */
    pxf_trace_end();
    execution->response->costs.cpu_seconds += pxf_now() - start;
    pthread_mutex_unlock(&context->lane_lock);

    free((void *)programs);
    part->submitted = status == PXF_OK;
    return status;
}
