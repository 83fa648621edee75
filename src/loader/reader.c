#include "loader/reader.h"

#include "base/cancel.h"

typedef struct reading {
    const pxf_dataset *dataset;
    const atomic_bool *cancelled;
    size_t count;
    uint64_t *indices;
    pxf_example *examples[];
} reading;

pxf_status pxf_reader_init(pxf_sampler *sampler, const pxf_vertex *reader,
                           const pxf_pipeline_options *options) {
    const pxf_reader_options *order = &reader->reader;
    if (order->last_batch == PXF_LAST_BATCH_PAD)
        return pxf_fail(PXF_ERROR_ARGUMENT, "last_batch is pad, which only a loader can flag");
    PXF_TRY(pxf_sampler_init(sampler, reader->dataset,
                             &(pxf_loader_options){.seed = options->seed,
                                                   .batch_size = options->batch_size,
                                                   .rank = order->rank,
                                                   .world_size = order->world_size,
                                                   .last_batch = order->last_batch,
                                                   .shuffle = order->shuffle,
                                                   .shard_local = order->shard_local}));
    return pxf_sampler_check_length(sampler);
}

static void release_reading(void *context) {
    reading *own = context;
    for (size_t i = 0; i < own->count; i++)
        pxf_example_release(own->examples[i]);
    free(own->indices);
    free(own);
}

static void read_sample(void *context, size_t i) {
    const reading *own = context;
    const atomic_bool *watched = pxf_cancel_watch(own->cancelled);
    pxf_example *example = own->examples[i];
    pxf_error_capture(&example->error,
                      pxf_dataset_complete(own->dataset, own->indices[i], example));
    pxf_cancel_watch(watched);
}

static pxf_status read_samples(reading *own, pxf_thread_pool *threads, pxf_source *sources,
                               pxf_batch *labels) {
    PXF_TRY(pxf_dataset_fetch(own->dataset, own->indices, own->count, own->examples));
    for (size_t i = 0; own->dataset->is_remote && i < own->count; i++)
        own->dataset->kind->expect(own->dataset, own->indices[i]);
    for (size_t i = 0; own->dataset->kind->names_are_paths && i < own->count; i++)
        read_sample(own, i);
    if (!own->dataset->kind->names_are_paths)
        pxf_parallel_for(threads, own->count, read_sample, own);
    for (size_t i = 0; i < own->count; i++) {
        const pxf_example *example = own->examples[i];
        const pxf_field_value *image = example->values;
        if (example->error.status != PXF_OK && example->error.status < PXF_ERROR_EMPTY)
            return pxf_error_raise(&example->error);
        sources[i] = image->type == PXF_FIELD_PATH && example->error.status == PXF_OK
                         ? (pxf_source){.path = image->data}
                         : (pxf_source){.data = image->data, .size = image->size};
        *(int64_t *)labels->samples[i].image.data = pxf_dataset_label(own->dataset, example);
    }
    return PXF_OK;
}

/* The batch of files takes `own` over, and lets go of it at once if it has only paths. */
static pxf_status wrap_files(reading *own, const pxf_source *sources, pxf_batch **files) {
    const size_t count = own->count;
    PXF_TRY(pxf_batch_of_sources(
        sources, count, &(pxf_wrap_options){.release = release_reading, .context = own}, files));
    for (size_t i = 0; i < count; i++)
        if (!sources[i].path)
            pxf_error_copy(&(*files)->samples[i].error, &own->examples[i]->error);
    return PXF_OK;
}

static pxf_status make_batches(reading *own, const pxf_vertex *reader, pxf_flow *flow) {
    pxf_batch *labels = flow->cargo[reader->first + 1].batch;
    pxf_source *sources = calloc(own->count, sizeof *sources);
    pxf_status status =
        sources ? read_samples(own, flow->threads, sources, labels) : pxf_fail_memory("a batch");
    if (status == PXF_OK)
        status = wrap_files(own, sources, &flow->cargo[reader->first].batch);
    free(sources);
    return status;
}

static pxf_status find_turn(const pxf_sampler *sampler, const pxf_flow *flow, pxf_turn *turn) {
    const pxf_cursor cursor = {flow->epoch,
                               {flow->iteration * sampler->batch_size * sampler->world_size}};
    return flow->iteration < pxf_sampler_length(sampler) &&
                   pxf_sampler_peek(sampler, &cursor, sampler->rank, turn)
               ? PXF_OK
               : PXF_END;
}

pxf_status pxf_reader_begin(const pxf_sampler *sampler, const pxf_vertex *reader, pxf_flow *flow) {
    pxf_turn turn;
    PXF_TRY(find_turn(sampler, flow, &turn));
    const pxf_tensor shape = {NULL, PXF_CPU, PXF_INT64, 1, "N", {(int64_t)turn.count}};
    return pxf_batch_empty(&shape, NULL, &flow->cargo[reader->first + 1].batch);
}

pxf_status pxf_reader_run(const pxf_sampler *sampler, const pxf_vertex *reader, pxf_flow *flow,
                          uint64_t *numbers) {
    pxf_turn turn;
    PXF_TRY(find_turn(sampler, flow, &turn));
    pxf_sampler_numbers(sampler, &turn, numbers);
    reading *own = calloc(1, sizeof *own + turn.count * sizeof(pxf_example *));
    if (!own)
        return pxf_fail_memory("a batch");
    *own = (reading){reader->dataset, flow->cancelled, turn.count,
                     calloc(turn.count, sizeof *own->indices)};
    for (size_t i = 0; own->indices && i < turn.count; i++)
        own->indices[i] = pxf_index_of(numbers[i]);
    const pxf_status status =
        own->indices ? make_batches(own, reader, flow) : pxf_fail_memory("a batch");
    if (status != PXF_OK)
        release_reading(own);
    return status;
}
