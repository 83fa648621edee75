/* Doing the work of an operator on whole batches, once its outputs have their memory. */
#ifndef PXF_OPS_BATCH_RUN_H
#define PXF_OPS_BATCH_RUN_H

#include "ops/batch_call.h"

/* One sample's share. `task.data` is on the host and lasts for the call; `task.work` is set for it.
 */
typedef struct pxf_sample_task {
    const pxf_routine *routine; /* NULL to do nothing */
    pxf_task task;
    size_t data_size, work_size;
} pxf_sample_task;

/* Fills a zeroed `task` from the sample's checked arguments. Samples come in order, on one thread.
 */
typedef pxf_status pxf_task_maker(const pxf_batch_call *call, size_t place, const pxf_value *args,
                                  void *context, pxf_sample_task *task);

/* Runs a task for each wanted sample: on the call's threads, or with one launch for each routine.
 * `outputs` are all the batches, beside the inputs, that the tasks touch. */
pxf_status pxf_batch_run_tasks(const pxf_batch_call *call, pxf_task_maker *make, void *context,
                               pxf_batch *const *outputs, size_t output_count);

/* For the CPU: calls `run` for each wanted sample on the call's threads. A failure names the first
 * sample that had one. */
pxf_status pxf_batch_run_each(const pxf_batch_call *call,
                              pxf_status (*run)(void *context, size_t place), void *context);

/* For a GPU: queues what `record` adds to the work on the call's stream, after all that the inputs
 * and `outputs` wait for. To size a result by values, read those with pxf_batch_copy_on, and queue
 * more work. */
pxf_status pxf_batch_run_work(const pxf_batch_call *call,
                              pxf_status (*record)(void *context, pxf_work *work), void *context,
                              pxf_batch *const *outputs, size_t output_count);

#endif
