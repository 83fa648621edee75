/* Running programs whose inputs and results are already in batches. */
#include "graph/run.h"

typedef struct cpu_run {
    pxf_program *const *programs;
    pxf_error *errors;
} cpu_run;

static void run_one(void *context, size_t index) {
    const cpu_run *run = context;
    pxf_error_capture(&run->errors[index], pxf_run_on_cpu(run->programs[index]));
}

static pxf_status run_on_cpu(pxf_program *const *programs, size_t count, pxf_thread_pool *threads) {
    cpu_run run = {programs, calloc(count, sizeof(pxf_error))};
    if (!run.errors)
        return pxf_fail_memory("a batch");
    pxf_parallel_for(threads, count, run_one, &run);
    pxf_status status = PXF_OK;
    for (size_t i = 0; i < count; i++) {
        if (status == PXF_OK)
            status = pxf_error_raise(&run.errors[i]);
        pxf_error_clear(&run.errors[i]);
    }
    free(run.errors);
    return status;
}

static pxf_status record_programs(pxf_work *work, pxf_program *const *programs, size_t count,
                                  pxf_batch *const *batches, size_t batch_count) {
    for (size_t i = 0; i < batch_count; i++)
        PXF_TRY(pxf_batch_use(batches[i], work));
    for (size_t i = 0; i < count; i++)
        PXF_TRY(pxf_run_stage(work->staging, programs[i]));
    return pxf_run_record(work, programs, count, (pxf_buffer *[]){NULL});
}

pxf_status pxf_run_now(pxf_program *const *programs, size_t count, pxf_batch *const *batches,
                       size_t batch_count, pxf_stream stream, pxf_thread_pool *threads) {
    if (count == 0)
        return PXF_OK;
    if (!batches[0]->context->gpu)
        return run_on_cpu(programs, count, threads);
    pxf_staging staging;
    pxf_staging_init_early(&staging, batches[0]->context, stream, count * sizeof(pxf_task));
    pxf_work work = {.staging = &staging, .stream = stream};
    return pxf_work_finish(&work, record_programs(&work, programs, count, batches, batch_count));
}
