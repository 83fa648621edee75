/* A pool thread reads one clip and transforms it at once, so only as many clips of full size exist
 * as there are threads. The results are then gathered into one tensor. */
#include "loader/clips.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/random.h"
#include "graph/apply.h"

#include <stdio.h>

/* Among a sample's streams of random numbers, one that no step of a transform has. */
static const uint64_t FRAME_CHOICE = UINT64_C(1) << 63;

typedef struct clip_run {
    const pxf_request *request;
    const pxf_videos *videos;
    const pxf_transform *transform;
    pxf_response *response;
    pxf_costs *costs; /* for each sample */
} clip_run;

static pxf_status read_clip(const clip_run *run, size_t i, pxf_batch **clip, pxf_route *route) {
    const pxf_videos *videos = run->videos;
    const pxf_run_options *options = run->request->options;
    const uint64_t key =
        pxf_random_split(pxf_random_key(options->seed, options->epoch, PXF_RANDOM_AUGMENTATION),
                         run->request->numbers[i]);
    const pxf_field_value *video = videos->examples[i]->values;
    run->costs[i].bytes_read = video->type == PXF_FIELD_PATH ? 0 : video->size;
    return videos->reader->read(videos->reader->context, video, pxf_random_split(key, FRAME_CHOICE),
                                clip, route);
}

static pxf_status transform_clip(const clip_run *run, size_t i, pxf_batch *clip, pxf_route route) {
    const pxf_request *request = run->request;
    pxf_report *report = NULL;
    const pxf_run_options options = {.seed = request->options->seed,
                                     .epoch = request->options->epoch,
                                     .first_sample = request->numbers[i],
                                     .stream = request->context->lanes[i % PXF_BACKGROUND_LANES],
                                     .report = request->reports ? &report : NULL};
    pxf_batch *views[PXF_MAX_VIEWS] = {NULL};
    const pxf_status status =
        pxf_apply(run->transform, clip, &options, &(pxf_apply_setting){NULL}, views);
    if (status != PXF_OK) /* the plan was checked, so it is this clip's size that is wrong */
        return status == PXF_ERROR_ARGUMENT ? PXF_ERROR_UNSUPPORTED : status;
    for (size_t view = 0; view < request->plan->views; view++) {
        pxf_batch_share_sample(run->response->images[view], i, views[view], 0);
        run->response->images[view]->samples[i].route = route;
        pxf_batch_release(views[view]);
    }
    if (report) {
        run->response->report->entries[i] = report->entries[0];
        report->entries[0] = (pxf_report_entry){.views = NULL};
        pxf_report_release(report);
    }
    return PXF_OK;
}

static pxf_status make_sample(const clip_run *run, size_t i) {
    const pxf_videos *videos = run->videos;
    if (pxf_call_is_cancelled())
        return pxf_fail(PXF_ERROR_CALLBACK, "it was cancelled");
    const double start = pxf_now();
    PXF_TRY(pxf_dataset_complete(videos->dataset, videos->indices[i], videos->examples[i]));
    const double has_read = pxf_now();
    pxf_batch *clip = NULL;
    pxf_route route = PXF_ROUTE_NONE;
    pxf_status status = read_clip(run, i, &clip, &route);
    if (status == PXF_OK)
        status = transform_clip(run, i, clip, route);
    if (status != PXF_OK)
        pxf_dataset_blame(videos->dataset, videos->indices[i], videos->examples[i]);
    pxf_batch_release(clip);
    run->costs[i].read_seconds = has_read - start;
    run->costs[i].cpu_seconds = pxf_now() - has_read;
    return status;
}

static void load_sample(void *context, size_t i) {
    const clip_run *run = context;
    const atomic_bool *watched = pxf_cancel_watch(run->request->cancelled);
    const pxf_status status = make_sample(run, i);
    for (size_t view = 0; view < run->request->plan->views; view++)
        pxf_error_capture(&run->response->images[view]->samples[i].error, status);
    pxf_cancel_watch(watched);
}

static pxf_format clip_format(const pxf_format *frame) {
    char letters[sizeof frame->letters];
    const int ndim = snprintf(letters, sizeof letters, "F%s", pxf_layout_letters(frame->layout));
    return pxf_tensor_format(frame->dtype, letters, ndim);
}

static pxf_status gather(const clip_run *run) {
    const pxf_request *request = run->request;
    pxf_response *response = run->response;
    for (size_t i = 0; i < request->count; i++) {
        const pxf_error *error = &response->images[0]->samples[i].error;
        if (error->status != PXF_OK && error->status < PXF_ERROR_EMPTY)
            return pxf_error_raise(error);
        response->costs.bytes_read += run->costs[i].bytes_read;
        response->costs.read_seconds += run->costs[i].read_seconds;
        response->costs.cpu_seconds += run->costs[i].cpu_seconds;
    }
    for (size_t view = 0; view < request->plan->views; view++) {
        pxf_batch *whole = NULL;
        PXF_TRY(pxf_batch_copy(response->images[view], request->context,
                               request->decode->memory_limit, &whole));
        pxf_batch_release(response->images[view]);
        response->images[view] = whole;
    }
    return PXF_OK;
}

static pxf_status load_clips(clip_run *run) {
    const pxf_request *request = run->request;
    const pxf_plan *plan = request->plan;
    for (size_t view = 0; view < plan->views; view++)
        PXF_TRY(pxf_batch_create(request->context, clip_format(&plan->out[view]), request->count,
                                 &run->response->images[view]));
    if (request->reports)
        PXF_TRY(pxf_report_create(plan, request->count, &run->response->report));
    pxf_parallel_for(request->threads, request->count, load_sample, run);
    return gather(run);
}

pxf_status pxf_execute_clips(const pxf_request *request, const pxf_videos *videos,
                             pxf_response *response) {
    *response = (pxf_response){.labels = NULL};
    pxf_transform *no_steps = NULL;
    if (!request->plan->transform)
        PXF_TRY(pxf_transform_create(NULL, 0, &no_steps));
    clip_run run = {request, videos, no_steps ? no_steps : request->plan->transform, response,
                    calloc(request->count, sizeof(pxf_costs))};
    const pxf_status status = run.costs ? load_clips(&run) : pxf_fail_memory("a batch");
    if (status != PXF_OK)
        pxf_response_drop_batches(response);
    free(run.costs);
    pxf_transform_release(no_steps);
    return status;
}
