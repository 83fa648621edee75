#include "device/work.h"

enum {
    MAX_ARGS_SIZE = 96,
    SCRATCH_ALIGNMENT = 256,
};

struct pxf_command {
    enum {
        USE,
        AWAIT,
        LAUNCH,
        COPY,
    } kind;
    pxf_buffer *buffer;
    pxf_kernel *kernel;
    uint32_t blocks;
    void *to;
    const void *from;
    size_t size;
    uint64_t args[MAX_ARGS_SIZE / sizeof(uint64_t)];
};

static pxf_status append(pxf_work *work, const pxf_command *command) {
    PXF_TRY(pxf_vector_reserve(&work->commands, 1));
    work->commands.items[work->commands.count++] = *command;
    pxf_buffer_retain(command->buffer);
    return PXF_OK;
}

pxf_status pxf_work_use(pxf_work *work, pxf_buffer *buffer) {
    return append(work, &(pxf_command){.kind = USE, .buffer = buffer});
}

pxf_status pxf_work_await(pxf_work *work, pxf_buffer *buffer) {
    return append(work, &(pxf_command){.kind = AWAIT, .buffer = buffer});
}

static pxf_status take_scratch(pxf_work *work, size_t size, uint8_t **data) {
    pxf_buffer *buffer = NULL;
    PXF_TRY(pxf_pool_take(&work->staging->context->scratch, size, work->stream,
                          work->staging->limit, &buffer));
    *data = buffer->data;
    const pxf_status status = pxf_work_use(work, buffer);
    pxf_buffer_release(buffer);
    return status;
}

pxf_status pxf_work_scratch(pxf_work *work, size_t size, uint8_t **data) {
    size_t used = work->arena_used;
    const size_t offset = pxf_size_append(&used, size, SCRATCH_ALIGNMENT);
    if (!work->arena_size || used > work->arena_size)
        return take_scratch(work, size, data);
    if (!work->arena)
        PXF_TRY(take_scratch(work, work->arena_size, &work->arena));
    work->arena_used = used;
    *data = work->arena + offset;
    return PXF_OK;
}

pxf_status pxf_work_launch(pxf_work *work, pxf_kernel *kernel, uint32_t blocks, const void *args,
                           size_t args_size) {
    if (args_size > MAX_ARGS_SIZE)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the arguments of kernel %s exceed %d bytes",
                        kernel->name, MAX_ARGS_SIZE);
    pxf_command command = {.kind = LAUNCH, .kernel = kernel, .blocks = blocks, .size = args_size};
    memcpy(command.args, args, args_size);
    return blocks ? append(work, &command) : PXF_OK;
}

pxf_status pxf_work_copy(pxf_work *work, void *to, const void *from, size_t size) {
    return append(work, &(pxf_command){.kind = COPY, .to = to, .from = from, .size = size});
}

pxf_status pxf_grid_begin(pxf_work *work, size_t samples, pxf_grid_builder *builder) {
    pxf_mirror table;
    PXF_TRY(pxf_staging_reserve(work->staging, samples * sizeof(uint32_t), &table));
    *builder = (pxf_grid_builder){.grid.first_block = table.device, .first_block = table.host};
    return PXF_OK;
}

pxf_status pxf_work_events_create(pxf_gpu *gpu, bool sleeping, pxf_work_events *events) {
    PXF_TRY(pxf_event_create(gpu, PXF_EVENT_TIMED, &events->upload_start));
    PXF_TRY(pxf_event_create(gpu, PXF_EVENT_TIMED, &events->upload_end));
    PXF_TRY(pxf_event_create(gpu, PXF_EVENT_TIMED, &events->kernels_start));
    return pxf_event_create(gpu, PXF_EVENT_TIMED | (sleeping ? PXF_EVENT_SLEEPING : 0),
                            &events->kernels_end);
}

void pxf_work_events_destroy(pxf_gpu *gpu, pxf_work_events *events) {
    pxf_event_destroy(gpu, events->upload_start);
    pxf_event_destroy(gpu, events->upload_end);
    pxf_event_destroy(gpu, events->kernels_start);
    pxf_event_destroy(gpu, events->kernels_end);
}

static pxf_status queue_commands(const pxf_work *work) {
    pxf_gpu *gpu = work->staging->context->gpu;
    for (size_t i = 0; i < work->commands.count; i++) {
        const pxf_command *command = &work->commands.items[i];
        if (command->buffer)
            PXF_TRY(pxf_buffer_order_before(command->buffer, work->stream));
        else if (command->kind == LAUNCH)
            PXF_TRY(pxf_gpu_launch(gpu, command->kernel, command->blocks, command->args,
                                   command->size, work->stream));
        else
            PXF_TRY(pxf_gpu_copy(gpu, command->to, command->from, command->size, work->stream));
    }
    return PXF_OK;
}

static pxf_status queue_all(const pxf_work *work, const pxf_work_events *events) {
    pxf_gpu *gpu = work->staging->context->gpu;
    if (events)
        PXF_TRY(pxf_event_record(gpu, events->upload_start, work->staging->stream));
    PXF_TRY(pxf_staging_upload(work->staging));
    if (events) {
        PXF_TRY(pxf_event_record(gpu, events->upload_end, work->staging->stream));
        PXF_TRY(pxf_stream_wait(gpu, work->stream, events->upload_end));
        PXF_TRY(pxf_event_record(gpu, events->kernels_start, work->stream));
    }
    PXF_TRY(queue_commands(work));
    if (events)
        PXF_TRY(pxf_event_record(gpu, events->kernels_end, work->stream));
    for (size_t i = 0; i < work->commands.count; i++)
        if (work->commands.items[i].kind == USE)
            PXF_TRY(pxf_buffer_fence(work->commands.items[i].buffer, work->stream));
    return PXF_OK;
}

pxf_status pxf_work_submit(pxf_work *work, const pxf_work_events *events) {
    const pxf_status status = queue_all(work, events);
    if (status != PXF_OK) { /* what was queued has no fence, and its memory is about to be freed */
        pxf_stream_synchronize(work->staging->context->gpu, work->staging->stream);
        pxf_stream_synchronize(work->staging->context->gpu, work->stream);
    }
    return status;
}

void pxf_work_release(pxf_work *work) {
    for (size_t i = 0; i < work->commands.count; i++)
        pxf_buffer_release(work->commands.items[i].buffer);
    free(work->commands.items);
}

pxf_status pxf_work_finish(pxf_work *work, pxf_status recorded) {
    pxf_status status = recorded == PXF_OK ? pxf_work_submit(work, NULL) : recorded;
    if (status == PXF_OK)
        status = pxf_staging_fence(work->staging);
    pxf_work_release(work);
    pxf_staging_release(work->staging);
    return status;
}
