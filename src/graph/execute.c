/* A request takes two steps. First every source's header is read and its shapes are worked out,
 * which lets the batch be allocated. Then the device makes the pixels. */
#include "base/trace.h"
#include "graph/execution.h"

enum {
    TYPICAL_FILE_BYTES = 128 << 10,
};

static void prepare_body(void *execution, size_t index) {
    pxf_item_step(execution, index, pxf_item_prepare);
}

static void finish_body(void *execution, size_t index) {
    pxf_item_step(execution, index, pxf_item_finish_on_cpu);
}

/* Samples fail in the first view. */
static void copy_outcomes(const pxf_response *response, size_t view) {
    for (size_t i = 0; view && i < response->images[0]->count; i++) {
        response->images[view]->samples[i].route = response->images[0]->samples[i].route;
        pxf_error_copy(&response->images[view]->samples[i].error,
                       &response->images[0]->samples[i].error);
    }
}

static pxf_status allocate_view(pxf_execution *execution, size_t view) {
    const pxf_request *request = execution->request;
    pxf_batch *images = execution->response->images[view];
    copy_outcomes(execution->response, view);
    PXF_TRY(pxf_batch_allocate(images, NULL, execution->reserve.result_bytes[view],
                               request->decode->memory_limit));
    for (size_t i = 0; i < request->count; i++) {
        const pxf_sample *sample = &images->samples[i];
        if (sample->buffer)
            execution->results[view] = sample->buffer;
        if (sample->buffer && request->plan->transform)
            pxf_program_result(&execution->items[i].program, view)->task.out = sample->image;
    }
    return PXF_OK;
}

static pxf_status allocate_results(pxf_execution *execution) {
    const pxf_request *request = execution->request;
    pxf_response *response = execution->response;
    const size_t limit = request->decode->memory_limit;
    for (size_t view = 0; view < request->plan->views; view++)
        PXF_TRY(allocate_view(execution, view));
    if (!request->labels)
        return PXF_OK;
    PXF_TRY(pxf_batch_create(request->context, (pxf_format){PXF_INT64, PXF_LAYOUT_SCALAR},
                             request->count, &response->labels));
    for (size_t i = 0; i < request->count; i++)
        response->labels->samples[i].image.shape = (pxf_shape){1, 1, 1};
    return pxf_batch_allocate(response->labels, NULL, request->capacity * sizeof *request->labels,
                              limit);
}

static pxf_status make_pixels(pxf_execution *execution) {
    const pxf_request *request = execution->request;
    PXF_TRY(allocate_results(execution));
    if (request->context->gpu)
        return pxf_execution_run_on_gpu(execution);
    pxf_trace_begin("decode and transform");
    pxf_parallel_for(request->threads, request->count, finish_body, execution);
    pxf_trace_end();
    if (request->labels)
        memcpy(execution->response->labels->samples->image.data, request->labels,
               request->count * sizeof *request->labels);
    return PXF_OK;
}

static pxf_status run(pxf_execution *execution) {
    const pxf_request *request = execution->request;
    pxf_context *context = request->context;
    pxf_trace_begin("read and parse");
    pxf_parallel_for(request->threads, request->count, prepare_body, execution);
    pxf_trace_end();
    PXF_TRY(pxf_execution_check(execution, false));

    /* The room that is left under a limit must not change while the work is cut to fit it. */
    const bool takes_turns = context->gpu && request->decode->memory_limit;
    if (takes_turns)
        pthread_mutex_lock(&context->limit_lock);
    const pxf_status status = make_pixels(execution);
    if (takes_turns)
        pthread_mutex_unlock(&context->limit_lock);
    PXF_TRY(status);

    for (size_t view = 0; view < request->plan->views; view++)
        copy_outcomes(execution->response, view);
    for (size_t i = 0; request->reports && i < request->count; i++)
        if (pxf_execution_sample(execution, i)->error.status != PXF_OK)
            pxf_report_entry_clear(&execution->response->report->entries[i]);
    pxf_costs *costs = &execution->response->costs;
    for (const pxf_item *item = execution->items; item < execution->items + request->count;
         item++) {
        costs->bytes_read += item->encoded.input.size;
        costs->read_seconds += item->read_seconds;
        costs->cpu_seconds += item->cpu_seconds - item->read_seconds;
    }
    /* Only now is it known which bad file comes first. */
    return pxf_execution_check(execution, request->decode->on_error == PXF_ON_ERROR_RAISE);
}

static pxf_status find_engines(const pxf_request *request, pxf_engines **engines) {
    return request->decode->hw_decoder_load > 0 ? pxf_engines_get(request->context, engines)
                                                : PXF_OK;
}

pxf_status pxf_execute_prepare(const pxf_request *request, size_t in_flight) {
    pxf_engines *engines = NULL;
    PXF_TRY(find_engines(request, &engines));
    return pxf_reserve_stock(request, in_flight);
}

static pxf_status start_and_run(pxf_execution *execution) {
    const pxf_request *request = execution->request;
    PXF_TRY(find_engines(request, &execution->engines));
    PXF_TRY(pxf_reserve_measure(request, &execution->reserve));
    pxf_context_age(request->context, execution->reserve.largest_bytes);
    execution->items = calloc(request->count, sizeof(pxf_item));
    if (!execution->items)
        return pxf_fail_memory("a batch");

    for (size_t i = 0; request->wanted && i < request->count; i++)
        pxf_execution_sample(execution, i)->error.status = request->wanted[i] ? PXF_OK : PXF_ABSENT;
    size_t expected_bytes = execution->reserve.arena_bytes ? PXF_STAGING_LARGEST_CHUNK : 0;
    for (size_t i = 0; i < request->count; i++) {
        const bool is_file = request->supplier || request->sources[i].path;
        expected_bytes =
            pxf_size_add(expected_bytes, is_file ? TYPICAL_FILE_BYTES : request->sources[i].size);
    }
    pxf_staging_init(&execution->staging, request->context, request->context->upload_stream,
                     expected_bytes, 0);
    const pxf_status status = run(execution);
    pxf_staging_release(&execution->staging);
    for (size_t i = 0; i < request->count; i++) {
        pxf_program_release(&execution->items[i].program);
        free(execution->items[i].scans);
    }
    free(execution->items);
    return status;
}

void pxf_response_drop_batches(pxf_response *response) {
    for (size_t view = 0; view < PXF_MAX_VIEWS; view++)
        pxf_batch_release(response->images[view]);
    pxf_batch_release(response->labels);
    pxf_report_release(response->report);
    *response = (pxf_response){.costs = response->costs};
}

pxf_status pxf_execute(const pxf_request *request, pxf_response *response) {
    const pxf_plan *plan = request->plan;
    *response = (pxf_response){.labels = NULL};
    pxf_status status = pxf_plan_check_batch_size(plan, request->count);
    for (size_t view = 0; view < plan->views && status == PXF_OK; view++)
        status = pxf_batch_create(request->context, plan->out[view], request->count,
                                  &response->images[view]);
    if (status == PXF_OK && request->reports)
        status = pxf_report_create(plan, request->count, &response->report);
    if (status == PXF_OK && request->count)
        status = start_and_run(&(pxf_execution){.request = request, .response = response});
    if (status != PXF_OK)
        pxf_response_drop_batches(response);
    return status;
}

pxf_status pxf_transform_decode(const pxf_transform *transform, const pxf_source *sources,
                                size_t count, const pxf_decode_options *decode,
                                const pxf_run_options *options, pxf_batch **output) {
    static const pxf_run_options default_options;
    PXF_REQUIRE(output);
    if (count)
        PXF_REQUIRE(sources);
    pxf_decode_options resolved;
    PXF_TRY(pxf_decode_options_resolve(decode, &resolved));
    if (resolved.on_error > PXF_ON_ERROR_KEEP)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "on_error is skip or replace, which only a loader can do");
    pxf_request request = {.decode = &resolved,
                           .options = options ? options : &default_options,
                           .sources = sources,
                           .count = count};
    pxf_plan plan;
    PXF_CHECK_RESERVED(request.options, "pxf_run_options");
    if (request.options->out)
        return pxf_fail(PXF_ERROR_ARGUMENT, "out is for images that are already decoded");
    PXF_TRY(pxf_check_annotations(request.options, count));
    request.reports = request.options->report;
    PXF_TRY(pxf_context_get(request.decode->device, &request.context));
    PXF_TRY(pxf_plan_init_for_decode(&plan, transform, request.decode, !request.options->unfused));
    request.plan = &plan;
    pxf_response response;
    const pxf_status status = pxf_execute(&request, &response);
    for (size_t view = 0; view < plan.views && status == PXF_OK; view++)
        output[view] = response.images[view];
    if (status == PXF_OK && request.reports)
        *request.options->report = response.report;
    return status;
}

pxf_status pxf_decode(const pxf_source *sources, size_t count, const pxf_decode_options *options,
                      pxf_batch **batch) {
    return pxf_transform_decode(NULL, sources, count, options, NULL, batch);
}
