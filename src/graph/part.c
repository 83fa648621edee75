/* A part's life on the host: staging it, and learning what became of it. */
#include "graph/part.h"

#include "base/copy.h"
#include "graph/run.h"

enum {
    COPY_SLICE_BYTES = 128 << 10,
};

void pxf_part_init(pxf_part *part, pxf_execution *execution, pxf_decoder decoder, size_t *indices,
                   pxf_part_size size) {
    pxf_context *context = execution->request->context;
    const size_t limit = execution->request->decode->memory_limit;
    const bool is_first = !execution->is_under_way;
    *part = (pxf_part){.execution = execution,
                       .decoder = decoder,
                       .indices = indices,
                       .count = size.count,
                       .scratch_bytes = size.scratch_bytes,
                       .has_labels = is_first && execution->request->labels,
                       .staging = is_first && !limit ? &execution->staging : &part->own_staging};
    pxf_staging_init(&part->own_staging, context, context->upload_stream,
                     limit ? size.staged_bytes : PXF_STAGING_LARGEST_CHUNK, limit);
    execution->is_under_way = true;
}

/* One thread's share of the host's work on a part. */
typedef struct chore {
    enum {
        SUBMIT,
        COPY,
        READ,
        DECODE,
        STAGE_TASKS,
    } kind;
    pxf_part *part;
    size_t index;
    size_t offset; /* of the slice to copy */
    pxf_status status;
} chore;

typedef PXF_VECTOR(chore) chore_list;

/* What a file's scans need shows only now. If that is not what the part was cut for, the file waits
 * for the next round. */
static void read_file(pxf_execution *execution, size_t index) {
    pxf_item *item = &execution->items[index];
    const size_t allowed_bytes = item->jpeg_bytes;
    pxf_item_step(execution, index, pxf_item_read);
    item->must_wait =
        item->encoded.jpeg.has_multiple_scans && (!item->scans || item->jpeg_bytes > allowed_bytes);
}

static void do_chore(void *chores, size_t number) {
    chore *own = (chore *)chores + number;
    pxf_execution *execution = own->part->execution;
    pxf_item *item = &execution->items[own->index];
    const pxf_input *file = &item->encoded.input;
    switch (own->kind) {
    case SUBMIT:
        pxf_error_capture(&own->part->error, pxf_part_submit(own->part));
        break;
    case COPY:
        pxf_copy_for_upload((uint8_t *)item->staged.host + own->offset, file->data + own->offset,
                            PXF_MIN(file->size - own->offset, (size_t)COPY_SLICE_BYTES));
        break;
    case READ:
        read_file(execution, own->index);
        break;
    case DECODE:
        pxf_item_step(execution, own->index, pxf_item_decode);
        break;
    case STAGE_TASKS:
        own->status = pxf_run_stage(own->part->staging, &item->program);
        break;
    }
}

static pxf_status list_chores(pxf_part *part, size_t index, chore_list *chores) {
    pxf_item *item = &part->execution->items[index];
    const size_t size = item->encoded.input.size;
    item->must_wait = false;
    PXF_TRY(pxf_vector_reserve(chores, PXF_DIV_UP(size, COPY_SLICE_BYTES) + 1));
    if (part->decoder == PXF_DECODER_CPU) {
        PXF_TRY(pxf_staging_reserve(part->staging, pxf_target_bytes(&item->target), &item->staged));
        item->target.pixels = item->staged.host;
        chores->items[chores->count++] = (chore){DECODE, part, index};
    } else if (item->is_unread) {
        PXF_TRY(pxf_staging_reserve(part->staging, size, &item->staged));
        chores->items[chores->count++] = (chore){READ, part, index};
    } else if (item->staged_file || part->decoder == PXF_DECODER_ENGINES) {
        item->staged = (pxf_mirror){(void *)item->encoded.input.data, item->staged_file};
    } else {
        PXF_TRY(pxf_staging_reserve(part->staging, size, &item->staged));
        for (size_t offset = 0; offset < size; offset += COPY_SLICE_BYTES)
            chores->items[chores->count++] = (chore){COPY, part, index, offset};
    }
    if (part->staging->limit) /* otherwise that was done with the header */
        chores->items[chores->count++] = (chore){STAGE_TASKS, part, index};
    return PXF_OK;
}

static pxf_status do_chores(pxf_part *part, pxf_part *previous, chore_list *chores) {
    const pxf_request *request = part->execution->request;
    PXF_TRY(pxf_vector_reserve(chores, 1));
    if (previous)
        chores->items[chores->count++] = (chore){SUBMIT, previous};
    for (size_t i = 0; i < part->count; i++)
        PXF_TRY(list_chores(part, part->indices[i], chores));
    if (part->decoder == PXF_DECODER_CPU)
        pxf_long_parallel_for(request->threads, chores->count, do_chore, chores->items);
    else
        pxf_parallel_for(request->threads, chores->count, do_chore, chores->items);
    /* The message stayed on the thread that failed, so this one tries again for its own. */
    for (const chore *own = chores->items; own < chores->items + chores->count; own++)
        if (own->status != PXF_OK)
            PXF_TRY(pxf_run_stage(part->staging, &part->execution->items[own->index].program));
    return previous ? pxf_error_raise(&previous->error) : PXF_OK;
}

pxf_status pxf_part_stage(pxf_part *part, pxf_part *previous) {
    chore_list chores = {NULL, 0, 0};
    const pxf_status status = do_chores(part, previous, &chores);
    free(chores.items);
    PXF_TRY(status);
    size_t alive = 0;
    for (size_t i = 0; i < part->count; i++)
        if (pxf_execution_sample(part->execution, part->indices[i])->error.status == PXF_OK &&
            !part->execution->items[part->indices[i]].must_wait)
            part->indices[alive++] = part->indices[i];
    part->count = alive;
    return pxf_execution_check(part->execution, false);
}

static pxf_status await_outcomes(const pxf_part *part) {
    const pxf_execution *execution = part->execution;
    pxf_gpu *gpu = execution->request->context->gpu;
    const pxf_work_events *events = &part->events;
    PXF_TRY(pxf_event_synchronize(gpu, events->kernels_end));
    pxf_costs *costs = &execution->response->costs;
    costs->link_seconds += pxf_event_seconds(gpu, events->upload_start, events->upload_end);
    const double seconds = pxf_event_seconds(gpu, events->kernels_start, events->kernels_end);
    costs->gpu_seconds += seconds;
    costs->walking_seconds += part->has_walking_lane ? seconds : 0;
    for (size_t i = 0; i < part->count; i++) {
        pxf_sample *sample = pxf_execution_sample(execution, part->indices[i]);
        if (pxf_decoder_is_ours(part->decoder))
            sample->route = pxf_jpeg_route_of((const pxf_jpeg_result *)part->results.host + i);
        execution->items[part->indices[i]].is_done =
            !pxf_decoder_is_ours(part->decoder) || sample->route == PXF_ROUTE_GPU;
    }
    return PXF_OK;
}

pxf_status pxf_part_finish(pxf_part *part) {
    const pxf_status status = part->submitted ? await_outcomes(part) : PXF_OK;
    pxf_work_events_destroy(part->execution->request->context->gpu, &part->events);
    pxf_staging_release(&part->own_staging);
    pxf_buffer_release(part->planes);
    pxf_error_clear(&part->error);
    return status;
}
