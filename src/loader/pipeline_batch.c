/* Making one of a pipeline's batches, on a runner's thread. */
#include "base/trace.h"
#include "loader/pipeline.h"
#include "loader/reader.h"

typedef struct making {
    pxf_pipeline *pipeline;
    const pxf_ticket *ticket;
    pxf_delivery *delivery;
    pxf_flow flow;
    bool has_count, has_numbers;
} making;

static pxf_status check_cancelled(const making *own) {
    return *own->ticket->cancelled ? pxf_fail(PXF_ERROR_ARGUMENT, "the batch was cancelled")
                                   : PXF_OK;
}

/* Waits until `*counter` has reached `least`. */
static pxf_status wait_for(const making *own, const uint64_t *counter, uint64_t least) {
    pxf_pipeline *pipeline = own->pipeline;
    pthread_mutex_lock(&pipeline->lock);
    while (*counter < least && !*own->ticket->cancelled)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
    return check_cancelled(own);
}

static void pass_turn(pxf_pipeline *pipeline, uint64_t *turn) {
    pthread_mutex_lock(&pipeline->lock);
    ++*turn;
    pthread_mutex_unlock(&pipeline->lock);
    pthread_cond_broadcast(&pipeline->changed);
}

static pxf_status read_dataset(making *own, const pxf_vertex *reader, const pxf_sampler *sampler) {
    pxf_flow *flow = &own->flow;
    uint64_t *numbers = own->has_numbers ? calloc(flow->capacity, sizeof *numbers) : flow->numbers;
    const pxf_status status =
        numbers ? pxf_reader_run(sampler, reader, flow, numbers) : pxf_fail_memory("a batch");
    if (own->has_numbers)
        free(numbers);
    own->has_numbers = true;
    return pxf_vertex_blame(reader, status);
}

/* Every fed source gives up a batch or none does, so that they stay in step. */
static pxf_status take_feeds(making *own) {
    pxf_pipeline *pipeline = own->pipeline;
    const pxf_stage *stages = pipeline->schedule.stages.items;
    pthread_mutex_lock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->source_count && !*own->ticket->cancelled; i++) {
        pxf_station *station = &pipeline->stations[i];
        if (!pxf_vertex_is_fed(stages[i].head))
            continue;
        while (station->queue_start == station->queue.count && !*own->ticket->cancelled)
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
        if (station->queue_start < station->queue.count)
            own->flow.cargo[stages[i].head->first].batch =
                station->queue.items[station->queue_start++];
    }
    pthread_mutex_unlock(&pipeline->lock);
    own->delivery->used_feeds = true;
    return check_cancelled(own);
}

static pxf_status run_source(making *own, size_t stage) {
    const pxf_vertex *source = own->pipeline->schedule.stages.items[stage].head;
    if (source->kind == PXF_VERTEX_READER) {
        PXF_TRY(pxf_reader_begin(&own->pipeline->stations[stage].sampler, source, &own->flow));
        return pxf_flow_take_count(&own->flow, own->flow.cargo[source->first + 1].batch,
                                   own->has_count);
    }
    if (!pxf_vertex_is_fed(source))
        return pxf_flow_call_source(&own->flow, source, own->has_count);
    if (!own->delivery->used_feeds)
        PXF_TRY(take_feeds(own));
    return pxf_flow_take_count(&own->flow, own->flow.cargo[source->first].batch, own->has_count);
}

/* Fed sources are the last to start a batch. */
static bool is_fed(const pxf_pipeline *pipeline) {
    return pipeline->source_count &&
           pxf_vertex_is_fed(pipeline->schedule.stages.items[pipeline->source_count - 1].head);
}

static pxf_status run_sources(making *own) {
    pxf_pipeline *pipeline = own->pipeline;
    pxf_flow *flow = &own->flow;
    pxf_position *position = &pipeline->position;
    /* The user may want to change a source between two epochs. */
    if (pipeline->is_between_epochs)
        PXF_TRY(wait_for(own, &pipeline->tickets_asked, own->ticket->number + 1));
    pipeline->is_between_epochs = false;
    flow->epoch = position->epoch;
    flow->iteration = position->iteration;
    flow->first_sample = position->first_sample;
    flow->count = flow->capacity;
    pxf_status status = pxf_flow_init(flow);
    for (size_t i = 0; i < pipeline->source_count && status == PXF_OK; i++) {
        status = pxf_vertex_blame(pipeline->schedule.stages.items[i].head, run_source(own, i));
        own->has_count = true;
    }
    /* A batch that has failed uses up its feeds too, so that they stay in step with the rest. */
    if (status != PXF_OK && status != PXF_END && own->flow.cargo && !own->delivery->used_feeds &&
        is_fed(pipeline))
        take_feeds(own);
    for (size_t i = 0; status == PXF_OK && i < flow->count; i++)
        flow->numbers[i] = flow->first_sample + i;

    *position = (pxf_position){flow->epoch, flow->iteration + 1, flow->first_sample + flow->count};
    if (status == PXF_END)
        *position = (pxf_position){flow->epoch + 1, 0, 0};
    for (size_t i = 0; status == PXF_END && i < pipeline->source_count; i++)
        pipeline->is_between_epochs |=
            pipeline->schedule.stages.items[i].head->function.run != NULL;
    return status;
}

static pxf_status run_stage(making *own, size_t index) {
    const pxf_stage *stage = &own->pipeline->schedule.stages.items[index];
    PXF_TRY(check_cancelled(own));
    pxf_trace_begin(stage->head->name);
    pxf_status status = PXF_OK;
    if (stage->head->kind == PXF_VERTEX_READER)
        status = read_dataset(own, stage->head, &own->pipeline->stations[index].sampler);
    if (status == PXF_OK)
        status = index < own->pipeline->source_count
                     ? pxf_flow_place_outputs(&own->flow, stage->head)
                     : pxf_flow_run_stage(&own->flow, stage);
    pxf_trace_end();
    pxf_flow_tidy(&own->flow, index);
    return status;
}

/* A batch that has failed still takes its turn at each function, for those behind it. */
static pxf_status run_stages(making *own, pxf_status status) {
    pxf_pipeline *pipeline = own->pipeline;
    for (size_t i = 0; i < pipeline->schedule.stages.count; i++) {
        const pxf_vertex *head = pipeline->schedule.stages.items[i].head;
        const bool takes_turns = head->kind == PXF_VERTEX_FUNCTION && !head->function.concurrent;
        if (takes_turns)
            PXF_TRY(wait_for(own, &pipeline->stations[i].turn, own->ticket->number));
        if (status == PXF_OK)
            status = run_stage(own, i);
        if (takes_turns)
            pass_turn(pipeline, &pipeline->stations[i].turn);
    }
    return status;
}

static pxf_status make(making *own) {
    pxf_pipeline *pipeline = own->pipeline;
    pxf_delivery *delivery = own->delivery;
    PXF_TRY(wait_for(own, &pipeline->source_turn, own->ticket->number));
    const pxf_status status = run_sources(own);
    pass_turn(pipeline, &pipeline->source_turn);
    PXF_TRY(run_stages(own, status));
    delivery->outputs = calloc(pipeline->schedule.outputs.count + 1, sizeof(pxf_batch *));
    if (!delivery->outputs)
        return pxf_fail_memory("a batch");
    delivery->output_count = pipeline->schedule.outputs.count;
    return pxf_flow_outputs(&own->flow, delivery->outputs, &delivery->skipped);
}

void pxf_pipeline_make(void *pipeline, const pxf_ticket *ticket, void *delivery) {
    making own = {pipeline, ticket, delivery};
    own.flow = (pxf_flow){.schedule = &own.pipeline->schedule,
                          .threads = pxf_prefetcher_threads(own.pipeline->prefetcher),
                          .cancelled = ticket->cancelled,
                          .lane = ticket->runner,
                          .capacity = own.pipeline->batch_size,
                          .seed = own.pipeline->options.seed};
    pxf_error_capture(&own.delivery->error, make(&own));
    pxf_flow_release(&own.flow);
}

void pxf_delivery_clear(void *delivery) {
    pxf_delivery *own = delivery;
    for (size_t i = 0; i < own->output_count; i++)
        pxf_batch_release(own->outputs[i]);
    free((void *)own->outputs);
    pxf_batch_release(own->skipped);
    pxf_error_clear(&own->error);
}
