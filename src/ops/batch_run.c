#include "ops/batch_run.h"

typedef struct each_run {
    const pxf_batch_call *call;
    pxf_status (*run)(void *context, size_t place);
    void *context;
    pxf_error *errors;
} each_run;

static void run_if_wanted(void *context, size_t place) {
    const each_run *own = context;
    if (own->call->wanted[place])
        pxf_error_capture(&own->errors[place], own->run(own->context, place));
}

pxf_status pxf_batch_run_each(const pxf_batch_call *call,
                              pxf_status (*run)(void *context, size_t place), void *context) {
    each_run own = {call, run, context, calloc(call->count + 1, sizeof(pxf_error))};
    if (!own.errors)
        return pxf_fail_memory("a batch");
    pxf_parallel_for(call->threads, call->count, run_if_wanted, &own);
    pxf_status status = PXF_OK;
    for (size_t i = 0; i < call->count; i++) {
        if (status == PXF_OK && (status = pxf_error_raise(&own.errors[i])) != PXF_OK)
            pxf_prefix_error("sample %zu", i);
        pxf_error_clear(&own.errors[i]);
    }
    free(own.errors);
    return status;
}

static pxf_status use_batches(pxf_work *work, pxf_batch *const *batches, size_t count) {
    for (size_t i = 0; i < count; i++)
        PXF_TRY(pxf_batch_use(batches[i], work));
    return PXF_OK;
}

pxf_status pxf_batch_run_work(const pxf_batch_call *call,
                              pxf_status (*record)(void *context, pxf_work *work), void *context,
                              pxf_batch *const *outputs, size_t output_count) {
    pxf_staging staging;
    pxf_staging_init_early(&staging, call->context, call->stream, call->count * sizeof(pxf_task));
    pxf_work work = {.staging = &staging, .stream = call->stream};
    pxf_status status = use_batches(&work, call->inputs, call->input_count);
    if (status == PXF_OK)
        status = use_batches(&work, outputs, output_count);
    if (status == PXF_OK)
        status = record(context, &work);
    return pxf_work_finish(&work, status);
}

typedef struct task_list {
    pxf_sample_task *items;
    size_t count;
    pxf_task_maker *make;
    void *context;
} task_list;

static pxf_status run_task(void *context, size_t place) {
    pxf_sample_task *own = &((task_list *)context)->items[place];
    if (!own->routine)
        return PXF_OK;
    own->task.work = own->work_size ? malloc(own->work_size) : NULL;
    const pxf_status status = own->task.work || !own->work_size
                                  ? own->routine->cpu(&own->task)
                                  : pxf_fail_memory("an operator's work");
    free(own->task.work);
    return status;
}

enum {
    WORK_ALIGNMENT = 256,
};

static pxf_status stage_task(pxf_work *work, const pxf_sample_task *own, pxf_task *staged) {
    *staged = own->task;
    if (own->data_size) {
        pxf_mirror data;
        PXF_TRY(pxf_staging_reserve(work->staging, own->data_size, &data));
        memcpy(data.host, own->task.data, own->data_size);
        staged->data = data.device;
    }
    return own->routine->stage ? own->routine->stage(work->staging, staged) : PXF_OK;
}

/* Records the tasks that have the routine of the one at `first`, and crosses them out. */
static pxf_status record_routine(const task_list *list, size_t first, pxf_work *work) {
    const pxf_routine *routine = list->items[first].routine;
    size_t count = 0, work_size = 0;
    for (size_t i = first; i < list->count; i++)
        if (list->items[i].routine == routine)
            work_size += PXF_ROUND_UP(list->items[i].work_size, WORK_ALIGNMENT);
    uint8_t *scratch = NULL;
    if (work_size)
        PXF_TRY(pxf_work_scratch(work, work_size, &scratch));
    pxf_mirror tasks;
    PXF_TRY(pxf_staging_reserve(work->staging, (list->count - first) * sizeof(pxf_task), &tasks));
    for (size_t i = first; i < list->count; i++) {
        pxf_sample_task *own = &list->items[i];
        if (own->routine != routine)
            continue;
        if (own->work_size) {
            own->task.work = scratch;
            scratch += PXF_ROUND_UP(own->work_size, WORK_ALIGNMENT);
        }
        PXF_TRY(stage_task(work, own, (pxf_task *)tasks.host + count++));
        own->routine = NULL;
    }
    return routine->gpu(work, tasks, count);
}

static pxf_status record_tasks(void *context, pxf_work *work) {
    const task_list *list = context;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].routine)
            PXF_TRY(record_routine(list, i, work));
    return PXF_OK;
}

static pxf_status make_task(const pxf_batch_call *call, size_t place, const pxf_value *args,
                            void *context) {
    const task_list *list = context;
    return list->make(call, place, args, list->context, &list->items[place]);
}

pxf_status pxf_batch_run_tasks(const pxf_batch_call *call, pxf_task_maker *make, void *context,
                               pxf_batch *const *outputs, size_t output_count) {
    task_list list = {calloc(call->count + 1, sizeof(pxf_sample_task)), call->count, make, context};
    pxf_status status =
        list.items ? pxf_batch_call_visit(call, make_task, &list) : pxf_fail_memory("a batch");
    if (status == PXF_OK)
        status = call->context->gpu
                     ? pxf_batch_run_work(call, record_tasks, &list, outputs, output_count)
                     : pxf_batch_run_each(call, run_task, &list);
    free(list.items);
    return status;
}
